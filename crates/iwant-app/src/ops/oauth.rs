//! Sign-in for hosted assistants, through the operator's own OAuth issuer.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use iwant_http::ProtectedResource;
use iwant_service::oauth::{AccessTokens, KeySource, Trust};
use iwant_webhook::outbound::Roots;
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::OnceCell;
use url::Url;

use crate::error::Doing as _;
use crate::settings::values::{list, web_url};
use crate::{Base, Error, Result, Settings};

/// A caller waits for this.
const PATIENCE: Duration = Duration::from_secs(5);
const DOCUMENT_BYTES: usize = 1 << 20;

/// Whose access tokens are accepted beside API keys.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct OAuthSettings {
    /// The issuer, letter for letter as its tokens name it. Without one, OAuth is off.
    pub issuer: Option<String>,
    /// Audiences that mean this server, besides its own URLs.
    #[serde(deserialize_with = "list")]
    pub audiences: Vec<String>,
    /// A scope that clients are told to ask for, and tokens must have.
    pub scope: Option<String>,
    /// Where the issuer's keys are, in place of what its metadata says.
    #[serde(deserialize_with = "web_url")]
    pub jwks_url: Option<Url>,
}

/// What clients are told, if OAuth is on.
pub(crate) fn resource(settings: &Settings) -> Option<ProtectedResource> {
    let (issuer, scope) = (settings.oauth.issuer.clone()?, settings.oauth.scope.clone());
    Some(ProtectedResource { public_url: settings.public_url(), issuer, scope })
}

/// What checks their tokens, if OAuth is on.
pub(super) fn access_tokens(base: &Base) -> Result<Option<AccessTokens>> {
    let OAuthSettings { audiences, scope, jwks_url, .. } = base.settings.oauth.clone();
    let Some(resource) = resource(&base.settings) else {
        let is_half_set = scope.is_some() || jwks_url.is_some() || !audiences.is_empty();
        let problem = Error::setting("oauth.issuer", "is needed beside the other oauth settings");
        return if is_half_set { Err(problem) } else { Ok(None) };
    };
    let url = Url::parse(&resource.issuer).ok().filter(is_secure);
    let url = url.ok_or_else(|| Error::setting("oauth.issuer", "must be an https:// URL"))?;
    if jwks_url.as_ref().is_some_and(|url| !is_secure(url)) {
        return Err(Error::setting("oauth.jwks_url", "must be an https:// URL"));
    }
    let is_scope = |byte: u8| byte.is_ascii_graphic() && !b"\"\\".contains(&byte);
    if scope.as_ref().is_some_and(|scope| scope.is_empty() || !scope.bytes().all(is_scope)) {
        return Err(Error::setting("oauth.scope", "must be one scope, without spaces or quotes"));
    }
    let (name, roots, client) = (resource.issuer.clone(), base.roots()?, OnceCell::new());
    let issuer = Arc::new(Issuer { name, url, jwks_url, roots, client });
    let trust = Trust {
        audiences: [resource.identifiers(), audiences].concat(),
        issuer: resource.issuer,
        scope,
    };
    Ok(Some(AccessTokens::new(trust, base.context.clock.clone(), issuer)))
}

/// Whoever could change the keys on their way could sign in as anyone.
fn is_secure(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https") && iwant_client::wire::is_confidential(url)
}

struct Issuer {
    name: String,
    url: Url,
    jwks_url: Option<Url>,
    roots: Roots,
    client: OnceCell<reqwest::Client>,
}

#[async_trait]
impl KeySource for Issuer {
    async fn fetch(&self) -> iwant_core::Result<Value> {
        let fetch = async {
            match &self.jwks_url {
                Some(url) => self.get(url).await,
                None => self.get(&self.discover_keys().await?).await,
            }
        };
        let keys = tokio::time::timeout(PATIENCE, fetch).await.doing("reach the issuer in time");
        keys.flatten().map_err(iwant_core::Error::unavailable)
    }
}

impl Issuer {
    async fn discover_keys(&self) -> Result<Url> {
        let mut failure = Error::new("the issuer has no metadata");
        for place in metadata_urls(&self.url) {
            match self.get(&place).await {
                Ok(metadata) if metadata["issuer"] != self.name.as_str() => {
                    failure =
                        Error::new(format!("{place} names the issuer {}", metadata["issuer"]));
                }
                Ok(metadata) => match metadata["jwks_uri"].as_str().map(Url::parse) {
                    Some(Ok(keys)) if is_secure(&keys) => return Ok(keys),
                    _ => failure = Error::new(format!("{place} has no https:// jwks_uri")),
                },
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }

    async fn get(&self, url: &Url) -> Result<Value> {
        let connect = async || {
            let builder = self.roots.client_builder().doing("set up TLS")?;
            builder.redirect(reqwest::redirect::Policy::none()).build().doing("set up HTTP")
        };
        let request = self.client.get_or_try_init(connect).await?.get(url.clone());
        let action = format!("fetch {url}");
        let response = request.send().await.and_then(reqwest::Response::error_for_status);
        let mut response =
            response.map_err(|error| root_cause(&error.without_url())).doing(&action)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.doing(&action)? {
            body.extend(chunk);
            if body.len() > DOCUMENT_BYTES {
                return Err("it is over 1 MiB").doing(&action);
            }
        }
        serde_json::from_slice(&body).doing(format_args!("read {url} as JSON"))
    }
}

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
