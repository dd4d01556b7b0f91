use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use iwant_http::pages::TimeZone;
use iwant_offer::LONGEST_RESPONSE_TIME;
use iwant_service::interests::InterestLimits;
use serde::{Deserialize, Deserializer};
use url::Url;

use super::values::{duration, list, web_url};
use crate::{Error, Result};

const DESCRIPTOR_PATH: &str = "/.well-known/intent-holder.json";
/// Where the server's own routes could be mistaken for a descriptor's.
const TAKEN_PATHS: [&str; 7] = [
    "/v1/",
    "/api/",
    "/openapi.json",
    "/offers/",
    "/interest/",
    "/.well-known/iwantfyi/",
    "/.well-known/oauth-",
];

/// The settings of interest in an offer.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct InterestSettings {
    /// The name on pages and mails. Defaults to the public host.
    pub operator_name: Option<String>,
    /// How people reach the operator, such as a postal and an e-mail address.
    pub operator_contact: Option<String>,
    /// In which pages and mails give a time, such as `Europe/Prague`.
    pub time_zone: String,
    /// The sender of mail. Defaults to `no-reply@` the public host.
    pub mail_from: Option<String>,
    /// Hosts of the operator's own offers, besides the public one.
    #[serde(deserialize_with = "list")]
    pub own_hosts: Vec<HostName>,
    /// A folder of templates that replace the built-in ones of the same name.
    pub templates: Option<PathBuf>,
    /// Where the descriptor is served.
    pub descriptor_path: String,
    /// A seller's time to answer, at most 14 days.
    #[serde(deserialize_with = "duration")]
    pub respond_within: Duration,
    /// How much one person may send or be sent.
    pub limits: InterestLimits,
    /// The servers that interests in their offers are forwarded to.
    pub holders: Vec<HolderSettings>,
}

impl Default for InterestSettings {
    fn default() -> Self {
        Self {
            operator_name: None,
            operator_contact: None,
            time_zone: "UTC".into(),
            mail_from: None,
            own_hosts: Vec::new(),
            templates: None,
            descriptor_path: DESCRIPTOR_PATH.into(),
            respond_within: Duration::from_hours(7 * 24),
            limits: InterestLimits::default(),
            holders: Vec::new(),
        }
    }
}

impl InterestSettings {
    pub(crate) fn time_zone(&self) -> Result<TimeZone> {
        let problem = "must be a name from the tz database, such as Europe/Prague";
        TimeZone::get(&self.time_zone).map_err(|_| Error::setting("interests.time_zone", problem))
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.respond_within.is_zero() || self.respond_within > LONGEST_RESPONSE_TIME {
            return Err(Error::setting(
                "interests.respond_within",
                "must be longer than 0s, and at most 14d",
            ));
        }
        let path = &self.descriptor_path;
        let is_plain = path.starts_with('/')
            && path.chars().all(|c| c.is_ascii_alphanumeric() || "/-._~".contains(c));
        let is_a_document = path.starts_with("/.well-known/") || path.ends_with(".json");
        if !is_plain || !is_a_document || TAKEN_PATHS.iter().any(|taken| path.starts_with(taken)) {
            let problem = format!(
                "must be a free path that ends in .json or is under /.well-known/, such as {DESCRIPTOR_PATH}"
            );
            return Err(Error::setting("interests.descriptor_path", problem));
        }
        Ok(())
    }
}

/// A server that holds offers, and that interests in them are forwarded to.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct HolderSettings {
    /// The host of its offers and of its confirmation pages.
    pub host: HostName,
    /// Its MCP endpoint. Defaults to `/mcp` on its host.
    #[serde(default, deserialize_with = "web_url")]
    pub mcp_url: Option<Url>,
    /// Its descriptor. Defaults to our own default path, on the server of its MCP endpoint.
    #[serde(default, deserialize_with = "web_url")]
    pub descriptor_url: Option<Url>,
    /// Your record of when and how it asked to be forwarded to. Without one, nothing is.
    pub request: Option<String>,
}

impl HolderSettings {
    pub(crate) fn has_asked(&self) -> bool {
        self.request.as_deref().is_some_and(|request| !request.trim().is_empty())
    }

    /// Its MCP endpoint and its descriptor.
    pub(crate) fn addresses(&self) -> (Url, Url) {
        let at = |server: &Url, path| {
            let mut url = server.clone();
            url.set_path(path);
            url.set_query(None);
            url
        };
        let mcp = self.mcp_url.clone().unwrap_or_else(|| at(&self.host.0, "/mcp"));
        let descriptor = self.descriptor_url.clone().unwrap_or_else(|| at(&mcp, DESCRIPTOR_PATH));
        (mcp, descriptor)
    }
}

/// A host, with its port if that is not the usual one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostName(Url);

impl FromStr for HostName {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let url = Url::parse(&format!("https://{}", text.trim()))
            .ok()
            .filter(|_| !text.contains(['/', '@', '*', '?', '#']));
        url.map(Self)
            .ok_or_else(|| Error::new(format!("{text:?} is not a bare host, such as shop.example")))
    }
}

impl fmt::Display for HostName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.0.authority())
    }
}

impl<'de> Deserialize<'de> for HostName {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        String::deserialize(input)?.parse().map_err(serde::de::Error::custom)
    }
}
