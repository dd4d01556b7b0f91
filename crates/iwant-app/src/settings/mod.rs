//! The operator's settings: `iwant.toml`, overridden by the environment.

mod interests;
pub(crate) mod live;
mod oauth;
pub(crate) mod values;
mod watches;

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use figment::Figment;
use figment::error::Kind;
use figment::providers::{Env, Format as _, Toml};
use iwant_core::Currency;
use iwant_read::ReadingSettings;
use iwant_service::SecretKey;
use iwant_service::wants::Lifetime;
use iwant_store_sql::ConnectOptions;
use serde::Deserialize;
use url::Url;

#[doc(inline)]
pub use self::interests::{HolderSettings, HostName, InterestSettings};
pub use self::live::LiveSettings;
pub use self::oauth::OAuthSettings;
pub use self::values::{Network, NetworkRate, Secret};
use self::values::{duration, list, web_url};
pub use self::watches::WatchSettings;
use crate::{Error, Result};
#[doc(inline)]
pub use iwant_service::interests::InterestLimits;
#[doc(inline)]
pub use iwant_service::registration::RegistrationLimits;

pub(crate) const KEY_FILE: &str = "secret.key";
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// Everything that an operator can set. `docs/settings.md` has the names and the defaults.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// Holds the SQLite database, the index, the key file and unsent mail.
    pub data_dir: PathBuf,
    /// A `postgres://` or `sqlite:` URL, in place of SQLite in the data folder.
    pub database_url: Option<Secret>,
    /// The most connections that a process has to PostgreSQL.
    pub database_connections: u32,
    /// An OpenSearch cluster that keeps the index, in place of the data folder.
    pub opensearch_url: Option<Secret>,
    /// Wraps the keys that seal stored secrets, in place of the key file in the data folder.
    pub secret_key: Option<SecretKey>,
    /// The address to listen on.
    #[serde(deserialize_with = "values::socket_address")]
    pub listen: SocketAddr,
    /// Where outsiders reach the server, with any prefix. Defaults to the listening address.
    #[serde(deserialize_with = "web_url")]
    pub public_url: Option<Url>,
    /// A PEM certificate chain, to serve TLS.
    pub tls_cert: Option<PathBuf>,
    /// The certificate's PEM key.
    pub tls_key: Option<PathBuf>,
    /// A proxy in front of the server ends TLS.
    pub behind_proxy: bool,
    /// The proxies whose forwarded addresses are believed, when behind a proxy.
    #[serde(deserialize_with = "list")]
    pub trusted_proxies: Vec<Network>,
    /// Names that the server answers to, besides the public URL's.
    #[serde(deserialize_with = "list")]
    pub allowed_hosts: Vec<String>,
    /// Origins that may call the API, besides the server's own.
    #[serde(deserialize_with = "list")]
    pub allowed_origins: Vec<Url>,
    /// Requests a minute for a key, or without one for an address; 0 is no limit.
    pub rate_limit_per_minute: u32,
    /// Other rates for keyless callers from these networks.
    #[serde(deserialize_with = "list")]
    pub rate_limit_networks: Vec<NetworkRate>,
    /// Requests that are worked on at once. Further ones are told to retry.
    pub max_concurrent_requests: usize,
    /// Active watches for an agent, or for each of its users.
    pub max_watches_per_agent: u32,
    /// Active watches for an agent and all its users together.
    pub max_watches_per_key: u32,
    /// The currency of an amount that names none. Without it, that of most listings.
    pub default_currency: Option<Currency>,
    /// The sentence model: `off`, a name on Hugging Face, or a folder. Without it, the default one
    /// for the catalogue's language.
    pub meaning: Option<String>,
    /// How long a Want stays open if it names no expiry.
    #[serde(deserialize_with = "duration")]
    pub want_lifetime: Duration,
    /// How long it stays open at most.
    #[serde(deserialize_with = "duration")]
    pub max_want_lifetime: Duration,
    /// The operator attests that its users agreed to their searches going to outside sources.
    pub users_agreed_to_sharing: bool,
    /// Private networks that webhooks may reach.
    #[serde(deserialize_with = "list")]
    pub outbound_allow: Vec<Network>,
    /// A PEM file of further roots to trust.
    pub outbound_ca: Option<PathBuf>,
    /// The SMTP server. Without one, mail is written to the data folder.
    pub smtp_url: Option<Secret>,
    /// The log's level, or a list of `target=level` directives.
    pub log: String,
    /// How log lines are written.
    pub log_format: LogFormat,
    /// An address for metrics and probes, which only the operator's own systems should reach.
    #[serde(deserialize_with = "values::optional_address")]
    pub metrics_listen: Option<SocketAddr>,
    /// Anyone may search and read the catalogue without a key, which the protocol forbids.
    pub keyless_search: bool,
    /// Any agent may make itself a key.
    pub open_registration: bool,
    /// The limits on such keys.
    pub registration: RegistrationLimits,
    /// The least time between two counts of the demand that sellers see.
    #[serde(deserialize_with = "duration")]
    pub demand_update_interval: Duration,
    /// Sign-in for assistants that cannot send a key.
    pub oauth: OAuthSettings,
    /// How long records are kept.
    pub retention: Retention,
    /// The language of the catalogue, and further verticals, spec keys and synonyms.
    pub reading: ReadingSettings,
    /// Standing Wants.
    pub watches: WatchSettings,
    /// Live sources.
    pub live: LiveSettings,
    /// Interest in an offer.
    pub interests: InterestSettings,
    #[serde(skip)]
    pub(crate) is_demo: bool,
}

/// How log lines are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum LogFormat {
    /// For people.
    #[default]
    Text,
    /// One JSON object a line.
    Json,
}

/// How long records are kept.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Retention {
    /// A Want, after it expires.
    #[serde(deserialize_with = "duration")]
    pub wants: Duration,
    /// An outcome.
    #[serde(deserialize_with = "duration")]
    pub outcomes: Duration,
    /// An idempotency token. The protocol asks for 24 hours at least.
    #[serde(deserialize_with = "duration")]
    pub tokens: Duration,
    /// The mark of a removed listing. An index that is further behind is rebuilt.
    #[serde(deserialize_with = "duration")]
    pub tombstones: Duration,
    /// The daily totals of searches.
    #[serde(deserialize_with = "duration")]
    pub search_totals: Duration,
}

impl Default for Retention {
    fn default() -> Self {
        Self {
            wants: 90 * DAY,
            outcomes: 365 * DAY,
            tokens: 2 * DAY,
            tombstones: 7 * DAY,
            search_totals: 365 * DAY,
        }
    }
}

impl Default for Settings {
    fn default() -> Self {
        let platform = directories::ProjectDirs::from("", "", "iwant");
        Self {
            data_dir: platform
                .map_or_else(|| "iwant-data".into(), |folders| folders.data_dir().into()),
            database_url: None,
            database_connections: ConnectOptions::default().connections,
            opensearch_url: None,
            secret_key: None,
            listen: ([127, 0, 0, 1], 8080).into(),
            public_url: None,
            tls_cert: None,
            tls_key: None,
            behind_proxy: false,
            trusted_proxies: Network::loopback(),
            allowed_hosts: Vec::new(),
            allowed_origins: Vec::new(),
            rate_limit_per_minute: 600,
            rate_limit_networks: Vec::new(),
            max_concurrent_requests: 128,
            max_watches_per_agent: 100,
            max_watches_per_key: 100_000,
            default_currency: None,
            meaning: None,
            want_lifetime: 30 * DAY,
            max_want_lifetime: 365 * DAY,
            users_agreed_to_sharing: false,
            outbound_allow: Vec::new(),
            outbound_ca: None,
            smtp_url: None,
            log: "info".into(),
            log_format: LogFormat::default(),
            metrics_listen: None,
            keyless_search: false,
            open_registration: false,
            registration: RegistrationLimits::default(),
            demand_update_interval: DAY,
            oauth: OAuthSettings::default(),
            retention: Retention::default(),
            reading: ReadingSettings::default(),
            watches: WatchSettings::default(),
            live: LiveSettings::default(),
            interests: InterestSettings::default(),
            is_demo: false,
        }
    }
}

impl Settings {
    /// Reads `file` (else `iwant.toml` in the working folder, if there is one) and then the
    /// `IWANT_*` variables, in which `__` steps into a section.
    ///
    /// # Errors
    ///
    /// If a setting is unknown or has a wrong value, or the named file is missing.
    pub fn load(file: Option<&Path>) -> Result<Self> {
        let mut figment = Figment::new();
        let usual = Some(Path::new("iwant.toml")).filter(|path| path.exists());
        if let Some(file) = file.or(usual) {
            figment = figment.merge(Toml::file_exact(file));
        }
        // An empty variable is how a compose file leaves a setting unset.
        let is_set = |key: &str| {
            std::env::var_os(format!("IWANT_{key}")).is_none_or(|value| !value.is_empty())
        };
        let is_setting =
            |key: &str| !matches!(key, "CONFIG" | "API_KEY") && !key.starts_with("TEST_");
        let variables = Env::prefixed("IWANT_")
            .filter(move |key| is_set(key.as_str()) && is_setting(key.as_str()));
        Self::extract(&figment.merge(variables.split("__")))
    }

    /// Reads the text of an `iwant.toml`, and nothing of the environment.
    ///
    /// # Errors
    ///
    /// If a setting is unknown or has a wrong value.
    pub fn from_toml(text: &str) -> Result<Self> {
        Self::extract(&Figment::from(Toml::string(text)))
    }

    fn extract(figment: &Figment) -> Result<Self> {
        figment.extract_lossy().map_err(|error| {
            let problem = match &error.kind {
                Kind::UnknownField(name, known) => {
                    let likeness = |known: &&&str| strsim::sorensen_dice(known, name);
                    let nearest = known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
                    let hint = nearest.map(|nearest| format!("; did you mean {nearest}?"));
                    format!("there is no such setting{}", hint.unwrap_or_default())
                }
                other => other.to_string(),
            };
            match error.path.as_slice() {
                [] => Error::new(format!("cannot read the settings: {error}")),
                path => Error::setting(&path.join("."), problem),
            }
        })
    }

    /// Where outsiders reach the server.
    pub fn public_url(&self) -> Url {
        self.public_url.clone().unwrap_or_else(|| {
            let scheme = if self.tls_cert.is_some() { "https" } else { "http" };
            let mut url = Url::parse(&format!("{scheme}://localhost:{}", self.listen.port()))
                .expect("any port makes a valid URL");
            if !self.listen.ip().is_unspecified() {
                url.set_ip_host(self.listen.ip()).ok();
            }
            url
        })
    }

    /// The file that holds the database, unless a setting names another.
    pub fn sqlite_file(&self) -> PathBuf {
        self.data_dir.join("iwant.db")
    }

    /// The file that holds the secret key, unless a setting does.
    pub fn key_file(&self) -> Option<PathBuf> {
        self.secret_key.is_none().then(|| self.data_dir.join(KEY_FILE))
    }

    pub(crate) fn lifetime(&self) -> Lifetime {
        Lifetime { usual: self.want_lifetime, longest: self.max_want_lifetime }
    }

    /// Checks what no single value shows.
    ///
    /// # Errors
    ///
    /// The first setting that is out of its range.
    pub fn check(&self) -> Result<()> {
        if self.database_connections == 0 {
            return Err(Error::setting("database_connections", "must be at least 1"));
        }
        if self.retention.tokens < DAY {
            return Err(Error::setting("retention.tokens", "the protocol asks for at least 24h"));
        }
        if self.max_concurrent_requests == 0 {
            return Err(Error::setting("max_concurrent_requests", "must be at least 1"));
        }
        if self.demand_update_interval.is_zero() {
            return Err(Error::setting("demand_update_interval", "must be longer than 0s"));
        }
        if self.want_lifetime.is_zero() {
            return Err(Error::setting("want_lifetime", "must be longer than 0s"));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_setting_is_named_with_its_fix() {
        let problem = |text| Settings::from_toml(text).unwrap_err().to_string();
        assert_eq!(
            problem("datadir = 'a'"),
            "datadir (IWANT_DATADIR): there is no such setting; did you mean data_dir?"
        );
        assert!(
            problem("retention.wants = 'long'")
                .starts_with("retention.wants (IWANT_RETENTION__WANTS): ")
        );
        assert!(problem("public_url = 'shop.example'").contains("https://"));
        assert!(!problem("secret_key = 'hunter2'").contains("hunter2"));
        assert!(!problem("smtp_url = 1234").contains("1234"));
    }

    #[test]
    fn a_list_is_an_array_or_is_split_at_commas() {
        let networks = |text| Settings::from_toml(text).unwrap().outbound_allow;
        assert_eq!(
            networks("outbound_allow = '10.0.0.0/8, ::1'"),
            networks("outbound_allow = ['10.0.0.0/8', '::1/128']")
        );
        assert_eq!(networks("outbound_allow = '10.0.0.0/8, ::1'").len(), 2);
    }
}
