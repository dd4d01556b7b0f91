//! The kinds of value that settings take.

use std::fmt::{self, Display};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs as _};
use std::str::FromStr;
use std::time::Duration;

use ipnet::IpNet;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use url::Url;

use crate::Error;

/// A value that may hold a password, and so is never printed.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(String);

impl<'de> Deserialize<'de> for Secret {
    /// The usual error would quote the value.
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let problem = "must be text; if it is all digits, put double quotes around it";
        String::deserialize(input).map(Self).map_err(|_| D::Error::custom(problem))
    }
}

impl Secret {
    /// The value itself.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl<T: Into<String>> From<T> for Secret {
    fn from(value: T) -> Self {
        Self(value.into())
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Secret(..)")
    }
}

/// A network in CIDR form, or a single address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Network(pub(crate) IpNet);

impl Network {
    pub(super) fn loopback() -> Vec<Self> {
        let addresses: [IpAddr; 2] = [Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()];
        addresses.map(|address| Self(address.into())).into()
    }
}

impl FromStr for Network {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let network = text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
        network
            .map(Self)
            .map_err(|_| Error::new(format!("{text:?} is not a network such as 10.0.0.0/8")))
    }
}

/// A rate limit for one network, written `10.0.0.0/8=6000`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NetworkRate(pub(crate) IpNet, pub(crate) u32);

impl FromStr for NetworkRate {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let read = |(network, rate): (&str, &str)| {
            Some(Self(network.trim().parse::<Network>().ok()?.0, rate.trim().parse().ok()?))
        };
        let problem =
            || Error::new(format!("{text:?} is not a network and a rate, such as 10.0.0.0/8=6000"));
        text.split_once('=').and_then(read).ok_or_else(problem)
    }
}

/// An array of strings, or one string with commas, as a variable holds it.
pub(crate) fn list<'de, T, D>(input: D) -> Result<Vec<T>, D::Error>
where
    T: FromStr<Err: Display>,
    D: Deserializer<'de>,
{
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a list, or a text with commas")]
    enum List {
        Text(String),
        Array(Vec<String>),
    }

    let entries = match List::deserialize(input)? {
        List::Text(text) => text.split(',').map(str::to_owned).collect(),
        List::Array(entries) => entries,
    };
    let entries = entries.iter().map(|entry| entry.trim()).filter(|entry| !entry.is_empty());
    entries.map(|entry| entry.parse().map_err(D::Error::custom)).collect()
}

/// A length of time with its unit, such as `90s`, `12h` or `30d`.
pub(crate) fn duration<'de, D: Deserializer<'de>>(input: D) -> Result<Duration, D::Error> {
    let duration =
        String::deserialize(input).ok().and_then(|text| humantime::parse_duration(&text).ok());
    duration.ok_or_else(|| {
        D::Error::custom("expected a length of time with its unit, such as 12h or 30d")
    })
}

pub(crate) fn web_url<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Url>, D::Error> {
    let url = Url::parse(&String::deserialize(input)?)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"));
    url.map(Some)
        .ok_or_else(|| D::Error::custom("expected a full URL, such as https://shop.example"))
}

pub(crate) fn socket_address<'de, D: Deserializer<'de>>(input: D) -> Result<SocketAddr, D::Error> {
    let address =
        String::deserialize(input).ok().and_then(|text| text.to_socket_addrs().ok()?.min());
    address
        .ok_or_else(|| D::Error::custom("expected an address and a port, such as 127.0.0.1:8080"))
}

pub(crate) fn optional_address<'de, D: Deserializer<'de>>(
    input: D,
) -> Result<Option<SocketAddr>, D::Error> {
    socket_address(input).map(Some)
}
