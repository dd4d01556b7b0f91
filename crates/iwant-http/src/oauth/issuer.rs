//! Fetching the keys of the operator's own OAuth issuer.

use std::time::Duration;

use async_trait::async_trait;
use iwant_core::text::is_loopback;
use iwant_core::{Error, Result};
use iwant_service::oauth::KeySource;
use iwant_webhook::outbound::Roots;
use serde_json::Value;
use tokio::sync::OnceCell;
use url::Url;

/// A caller waits for this.
const PATIENCE: Duration = Duration::from_secs(5);
const DOCUMENT_BYTES: usize = 1 << 20;

/// An issuer, reached over HTTP.
#[derive(Debug)]
pub struct Issuer {
    name: String,
    url: Url,
    jwks_url: Option<Url>,
    roots: Roots,
    client: OnceCell<reqwest::Client>,
}

#[async_trait]
impl KeySource for Issuer {
    async fn fetch(&self) -> Result<Value> {
        let fetch = async {
            match &self.jwks_url {
                Some(url) => self.get(url).await,
                None => self.get(&self.discover_keys().await?).await,
            }
        };
        let keys = tokio::time::timeout(PATIENCE, fetch).await;
        keys.unwrap_or_else(|_| Err("the issuer did not answer in time".into()))
            .map_err(Error::unavailable)
    }
}

impl Issuer {
    /// The issuer that tokens name so, or `None` unless that is a [secure](Self::is_secure) URL.
    /// Its keys are at `jwks_url`, or else where its metadata says.
    pub fn new(name: &str, jwks_url: Option<Url>, roots: Roots) -> Option<Self> {
        let url = Url::parse(name).ok().filter(Self::is_secure)?;
        Some(Self { name: name.into(), url, jwks_url, roots, client: OnceCell::new() })
    }

    /// Whoever could change the keys on their way could sign in as anyone.
    pub fn is_secure(url: &Url) -> bool {
        url.scheme() == "https" || url.scheme() == "http" && is_loopback(url)
    }

    async fn discover_keys(&self) -> Result<Url, String> {
        let mut failure = String::new();
        for place in metadata_urls(&self.url) {
            failure = match self.get(&place).await {
                Ok(metadata) if metadata["issuer"] != self.name.as_str() => {
                    format!("{place} names the issuer {}", metadata["issuer"])
                }
                Ok(metadata) => match metadata["jwks_uri"].as_str().map(Url::parse) {
                    Some(Ok(keys)) if Self::is_secure(&keys) => return Ok(keys),
                    _ => format!("{place} has no https:// jwks_uri"),
                },
                Err(cause) => cause,
            };
        }
        Err(failure)
    }

    async fn get(&self, url: &Url) -> Result<Value, String> {
        self.read(url).await.map_err(|cause| format!("cannot fetch {url}: {}", root_cause(&*cause)))
    }

    async fn read(&self, url: &Url) -> Result<Value, Cause> {
        let connect = async || -> Result<_, Cause> {
            Ok(self.roots.client_builder()?.redirect(reqwest::redirect::Policy::none()).build()?)
        };
        let request = self.client.get_or_try_init(connect).await?.get(url.clone());
        let response = request.send().await.and_then(reqwest::Response::error_for_status);
        let (mut response, mut body) = (response.map_err(reqwest::Error::without_url)?, Vec::new());
        while let Some(chunk) = response.chunk().await? {
            body.extend(chunk);
            if body.len() > DOCUMENT_BYTES {
                return Err("it is over 1 MiB".into());
            }
        }
        Ok(serde_json::from_slice(&body).map_err(|cause| format!("it is not JSON: {cause}"))?)
    }
}

type Cause = Box<dyn std::error::Error + Send + Sync>;

fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

/// Where RFC 8414 and OpenID Connect put an issuer's metadata. The last is the most common, so
/// its failure is the one that is reported.
fn metadata_urls(issuer: &Url) -> [Url; 2] {
    let own = issuer.path().trim_end_matches('/');
    let paths = [
        format!("/.well-known/oauth-authorization-server{own}"),
        format!("{own}/.well-known/openid-configuration"),
    ];
    paths.map(|path| {
        let mut url = issuer.clone();
        url.set_path(&path);
        url
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn metadata_is_sought_on_both_sides_of_the_issuers_path() {
        let urls = metadata_urls(&"https://id.example/realms/shop/".parse().unwrap());
        assert_eq!(
            urls.each_ref().map(Url::path),
            [
                "/.well-known/oauth-authorization-server/realms/shop",
                "/realms/shop/.well-known/openid-configuration"
            ]
        );
    }
}
