use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;

use ipnet::{IpNet, Ipv4Net, Ipv6Net};
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

use crate::Failure;

const fn v4(a: u8, b: u8, c: u8, prefix: u8) -> Ipv4Net {
    Ipv4Net::new_assert(Ipv4Addr::new(a, b, c, 0), prefix)
}

const fn v6(a: u16, b: u16, prefix: u8) -> Ipv6Net {
    Ipv6Net::new_assert(Ipv6Addr::new(a, b, 0, 0, 0, 0, 0, 0), prefix)
}

/// What IANA's special-purpose registry lists as not globally reachable, and multicast.
const SPECIAL_V4: [Ipv4Net; 14] = [
    v4(0, 0, 0, 8),       // this network
    v4(10, 0, 0, 8),      // private
    v4(100, 64, 0, 10),   // carrier-grade NAT
    v4(127, 0, 0, 8),     // loopback
    v4(169, 254, 0, 16),  // link-local, where clouds serve credentials
    v4(172, 16, 0, 12),   // private
    v4(192, 0, 0, 24),    // protocol assignments
    v4(192, 0, 2, 24),    // documentation
    v4(192, 88, 99, 24),  // 6to4 relays
    v4(192, 168, 0, 16),  // private
    v4(198, 18, 0, 15),   // benchmarking
    v4(198, 51, 100, 24), // documentation
    v4(203, 0, 113, 24),  // documentation
    v4(224, 0, 0, 3),     // multicast, reserved and broadcast
];
const GLOBAL_V6: Ipv6Net = v6(0x2000, 0, 3);
/// The special blocks within the global one.
const SPECIAL_V6: [Ipv6Net; 4] = [
    v6(0x2001, 0, 23),     // protocol assignments, Teredo among them
    v6(0x2001, 0xdb8, 32), // documentation
    v6(0x2002, 0, 16),     // 6to4
    v6(0x3fff, 0, 20),     // documentation
];
const NAT64: Ipv6Net = v6(0x64, 0xff9b, 96);

/// Keeps requests to a URL that an outsider chose away from private and local addresses.
#[derive(Clone, Debug, Default)]
pub struct AddressGuard {
    allowed: Arc<[IpNet]>,
}

impl AddressGuard {
    /// A guard that lets these networks through, besides the public internet.
    pub fn allowing(networks: impl IntoIterator<Item = IpNet>) -> Self {
        Self { allowed: networks.into_iter().collect() }
    }

    /// Whether a connection to this address may be made.
    pub fn permits(&self, address: IpAddr) -> bool {
        let address = destination(address);
        is_public(address) || self.allowed.iter().any(|network| network.contains(&address))
    }

    /// Whether a URL may be tried, as far as its text shows. Ask before each request, because a
    /// literal address never reaches the resolver that [`protect`](Self::protect) sets.
    pub fn permits_url(&self, url: &Url) -> bool {
        match url.host() {
            Some(Host::Ipv4(address)) => self.permits(address.into()),
            Some(Host::Ipv6(address)) => self.permits(address.into()),
            Some(Host::Domain(name)) => {
                name.trim_end_matches('.').rsplit('.').next() != Some("localhost")
                    || self.permits(Ipv4Addr::LOCALHOST.into())
                    || self.permits(Ipv6Addr::LOCALHOST.into())
            }
            None => false,
        }
    }

    /// Makes a client connect only to the permitted addresses of a name. It then follows no
    /// redirect and uses no proxy, since either would choose an address behind the guard's back.
    #[doc(hidden)]
    pub fn protect(&self, client: reqwest::ClientBuilder) -> reqwest::ClientBuilder {
        let resolver = Resolver(self.clone());
        client.dns_resolver(resolver).redirect(reqwest::redirect::Policy::none()).no_proxy()
    }
}

/// The IPv4 address that an IPv6 one merely wraps, else the address itself.
fn destination(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V6(wrapper) if NAT64.contains(&wrapper) => {
            let [.., a, b, c, d] = wrapper.octets();
            IpAddr::from([a, b, c, d])
        }
        _ => address.to_canonical(),
    }
}

fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => !SPECIAL_V4.iter().any(|block| block.contains(&address)),
        IpAddr::V6(address) => {
            GLOBAL_V6.contains(&address) && !SPECIAL_V6.iter().any(|block| block.contains(&address))
        }
    }
}

/// Filters the very answer that is connected to. A check made beforehand would see another
/// answer than the client does, if the name's owner wants it so.
struct Resolver(AddressGuard);

impl Resolve for Resolver {
    fn resolve(&self, name: Name) -> Resolving {
        let guard = self.0.clone();
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await;
            let found = found.map_err(|_| Failure::UnknownHost)?;
            let permitted: Vec<SocketAddr> = found.filter(|at| guard.permits(at.ip())).collect();
            if permitted.is_empty() {
                return Err(Failure::PrivateAddress.into());
            }
            Ok(Box::new(permitted.into_iter()) as Addrs)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn permits(guard: &AddressGuard, host: &str) -> bool {
        guard.permits_url(&format!("https://{host}/hook").parse().unwrap())
    }

    #[test]
    fn no_spelling_of_a_private_address_passes() {
        let hosts = "127.0.0.1 127.1 2130706433 0x7f.0.0.1 0177.0.0.1 0.0.0.0 10.1.2.3 172.31.0.1 \
            192.168.0.1 169.254.0.1 100.64.0.1 100.127.255.255 198.19.0.1 224.0.0.1 255.255.255.255 \
            [::] [::1] [::ffff:10.0.0.1] [::10.0.0.1] [64:ff9b::10.0.0.1] [64:ff9b:1::1] \
            [2002:a00:1::] [2001::1] [fd00::1] [fe80::1] [fec0::1] [ff02::1] \
            localhost LOCALHOST. api.localhost shop.example@127.0.0.1";
        for host in hosts.split_whitespace() {
            assert!(!permits(&AddressGuard::default(), host), "{host}");
        }
    }

    #[test]
    fn public_addresses_pass() {
        let hosts = "shop.example localhost.example 11.0.0.1 100.128.0.1 172.32.0.1 223.255.0.1 \
            [2600::1] [::ffff:11.0.0.1] [64:ff9b::11.0.0.1]";
        for host in hosts.split_whitespace() {
            assert!(permits(&AddressGuard::default(), host), "{host}");
        }
    }

    #[test]
    fn a_listed_network_opens_only_itself() {
        let guard = AddressGuard::allowing(["10.1.0.0/16".parse().unwrap()]);
        let hosts = ["10.1.2.3", "[::ffff:10.1.2.3]", "10.2.0.1", "localhost"];
        assert_eq!(hosts.map(|host| permits(&guard, host)), [true, true, false, false]);
    }
}
