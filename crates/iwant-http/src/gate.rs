//! What a request passes before it reaches an operation: host, origin, key, rate and load.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::extract::ConnectInfo;
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, Method, header};
use ipnet::IpNet;
use iwant_core::{Error, ErrorKind, Result};
use iwant_service::{Api, Call, Identity};
use tokio::sync::{Semaphore, SemaphorePermit};
use url::{Host, Url};

use crate::ProtectedResource;
use crate::rate_limit::{RateLimits, Subject};

/// The operator's rules for requests.
#[derive(Clone, Debug)]
pub struct Policy {
    /// Where outsiders reach the router. Its host and origin are allowed.
    pub public_url: Url,
    /// Further names that the server answers to.
    pub allowed_hosts: Vec<String>,
    /// Further origins whose pages may call the API.
    pub allowed_origins: Vec<Url>,
    /// The proxies whose `X-Forwarded-For` is believed.
    pub trusted_proxies: Vec<IpNet>,
    /// For a key, or without one for an address; 0 is no limit.
    pub rate_limit_per_minute: u32,
    /// Other rates for keyless callers from these networks. The narrowest network wins.
    pub network_rate_limits: Vec<(IpNet, u32)>,
    /// Requests that are worked on at once. Further ones are told to retry.
    pub max_concurrent_requests: usize,
    /// Where clients sign in, if access tokens are accepted.
    pub oauth: Option<ProtectedResource>,
}

#[derive(Debug)]
pub(crate) struct Gate {
    pub(crate) api: Arc<Api>,
    pub(crate) policy: Policy,
    rate_limits: RateLimits,
    places: Semaphore,
}

impl Gate {
    /// Where outsiders reach one of our paths.
    pub(crate) fn link(&self, path: &str) -> String {
        format!("{}/{path}", self.policy.public_url.as_str().trim_end_matches('/'))
    }

    pub(crate) fn new(api: Arc<Api>, policy: Policy) -> Self {
        let places = Semaphore::new(policy.max_concurrent_requests.min(Semaphore::MAX_PERMITS));
        Self { api, policy, rate_limits: RateLimits::default(), places }
    }

    /// Admits a call of the API.
    pub(crate) async fn admit(&self, request: &Parts) -> Result<Call> {
        self.check_origin(request)?;
        self.admit_page(request).await
    }

    /// Admits a request for a page, which guards its own forms against other origins.
    pub(crate) async fn admit_page(&self, request: &Parts) -> Result<Call> {
        self.check_host(request)?;
        let mut call = Call::anonymous();
        if let Some(identity) = request.extensions.get::<Identity>() {
            call.identity = Ok(identity.clone());
        } else if let Some(token) = token(request) {
            let _place = self.take_place()?;
            call.identity = self.api.identify(&token).await;
        }
        call.address = self.client_address(request);
        crate::proxy::warn_if_unknown(&request.headers, call.address);
        self.count(&call)?;
        call.user = text_header(&request.headers, "X-IWant-User")?;
        call.idempotency_key = text_header(&request.headers, "Idempotency-Key")?;
        call.is_test = request.headers.get("x-isto-test").is_some_and(|value| value != "0");
        Ok(call)
    }

    /// Takes one of the places for work in hand. Refusing at once keeps memory flat under overload.
    pub(crate) fn take_place(&self) -> Result<SemaphorePermit<'_>> {
        self.places.try_acquire().map_err(|_| {
            Error::new(ErrorKind::UpstreamUnavailable, "The server is busy. Try again shortly.")
                .with_retry_after(Duration::from_secs(1))
        })
    }

    /// DNS rebinding needs a name, so any literal address may pass.
    fn check_host(&self, request: &Parts) -> Result<()> {
        let Some(authority) = host_header(request) else { return Ok(()) };
        let host =
            authority.parse::<Authority>().ok().and_then(|host| Host::parse(host.host()).ok());
        let is_ours = host.is_some_and(|host| match host {
            Host::Domain(name) => {
                name == "localhost"
                    || self.policy.public_url.domain() == Some(&name)
                    || self.policy.allowed_hosts.iter().any(|host| host.eq_ignore_ascii_case(&name))
            }
            Host::Ipv4(_) | Host::Ipv6(_) => true,
        });
        is_ours.then_some(()).ok_or_else(|| {
            let fix = "The operator can name it in IWANT_PUBLIC_URL or IWANT_ALLOWED_HOSTS.";
            Error::new(
                ErrorKind::Forbidden,
                format!("This server does not answer to that Host. {fix}"),
            )
        })
    }

    fn check_origin(&self, request: &Parts) -> Result<()> {
        let Some(origin) = request.headers.get(header::ORIGIN) else { return Ok(()) };
        let origin = origin.to_str().ok().and_then(|origin| Url::parse(origin).ok());
        let is_allowed = origin.is_some_and(|origin| {
            let mut allowed = self.policy.allowed_origins.iter().chain([&self.policy.public_url]);
            host_header(request) == Some(origin.authority())
                || allowed.any(|allowed| allowed.origin() == origin.origin())
        });
        is_allowed.then_some(()).ok_or_else(|| {
            let fix = "The operator can list it in IWANT_ALLOWED_ORIGINS.";
            Error::new(
                ErrorKind::Forbidden,
                format!("Pages of that Origin may not call this server. {fix}"),
            )
        })
    }

    fn client_address(&self, request: &Parts) -> Option<IpAddr> {
        let ConnectInfo(peer) = request.extensions.get::<ConnectInfo<SocketAddr>>()?;
        Some(forwarded_client(peer.ip(), &request.headers, &self.policy.trusted_proxies))
    }

    pub(crate) fn count(&self, call: &Call) -> Result<()> {
        let (subject, own_rate) = match (&call.identity, call.address) {
            (Ok(identity), _) => {
                (Subject::Agent(identity.agent.clone()), identity.rate_limit_per_minute)
            }
            (Err(_), Some(address)) => {
                let networks = self.policy.network_rate_limits.iter();
                let own = networks.filter(|(network, _)| network.contains(&address));
                (
                    address.into(),
                    own.max_by_key(|(network, _)| network.prefix_len()).map(|own| own.1),
                )
            }
            (Err(_), None) => (Subject::Unknown, None),
        };
        self.rate_limits.admit(&subject, own_rate.unwrap_or(self.policy.rate_limit_per_minute))
    }
}

fn host_header(request: &Parts) -> Option<&str> {
    let header = request.headers.get(header::HOST).map(|host| host.to_str().unwrap_or_default());
    header.or(request.uri.authority().map(Authority::as_str))
}

/// The bearer token, or on a `GET` the `api_key` parameter (§9.2).
fn token(request: &Parts) -> Option<String> {
    if let Some(authorization) = request.headers.get(header::AUTHORIZATION) {
        let (scheme, token) = authorization.to_str().ok()?.split_once(' ')?;
        return scheme.eq_ignore_ascii_case("bearer").then(|| token.trim().to_owned());
    }
    let query = request.uri.query().filter(|_| request.method == Method::GET)?;
    let mut parameters = url::form_urlencoded::parse(query.as_bytes());
    parameters.find(|(name, _)| name == "api_key").map(|(_, key)| key.into_owned())
}

fn text_header(headers: &HeaderMap, name: &str) -> Result<Option<String>> {
    let read =
        |bytes| str::from_utf8(bytes).map_err(|_| Error::invalid(name, "must be UTF-8 text"));
    headers.get(name).map(|value| read(value.as_bytes()).map(str::to_owned)).transpose()
}

/// Walks `X-Forwarded-For` from its end for as long as each hop is a trusted proxy. Whatever
/// stands further left was written by the client.
fn forwarded_client(peer: IpAddr, headers: &HeaderMap, trusted: &[IpNet]) -> IpAddr {
    let lines = headers.get_all("x-forwarded-for").iter().rev();
    let mut hops =
        lines.flat_map(|line| line.to_str().unwrap_or_default().rsplit(',')).map(str::trim);
    let parse =
        |hop: &str| hop.parse().or_else(|_| hop.parse().map(|hop: SocketAddr| hop.ip())).ok();
    let mut client = peer.to_canonical();
    while trusted.iter().any(|proxy| proxy.contains(&client))
        && let Some(hop) = hops.next().and_then(parse)
    {
        client = IpAddr::to_canonical(&hop);
    }
    client
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forwarded_addresses_are_believed_from_listed_proxies_only() {
        let client = |peer: &str, forwarded: &str| {
            let mut headers = HeaderMap::new();
            headers.insert("x-forwarded-for", forwarded.parse().unwrap());
            forwarded_client(peer.parse().unwrap(), &headers, &["10.0.0.0/8".parse().unwrap()])
                .to_string()
        };
        assert_eq!(client("192.0.2.9", "198.51.100.1"), "192.0.2.9");
        assert_eq!(client("10.0.0.1", "203.0.113.5, 198.51.100.1:443, 10.0.0.2"), "198.51.100.1");
        assert_eq!(client("::ffff:10.0.0.1", "198.51.100.1"), "198.51.100.1");
        assert_eq!(client("10.0.0.1", "nonsense"), "10.0.0.1");
    }
}
