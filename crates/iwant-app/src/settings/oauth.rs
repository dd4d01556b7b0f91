use serde::Deserialize;
use url::Url;

use super::values::{list, web_url};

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
