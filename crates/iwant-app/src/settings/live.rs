use std::collections::BTreeMap;
use std::time::Duration;

use iwant_client::wire::is_confidential;
use serde::{Deserialize, Deserializer};
use url::Url;

use super::values::{Secret, duration, web_url};
use crate::{Error, Result};

const EBAY_API: &str = "https://api.ebay.com";
/// What eBay grants a new application.
const EBAY_DAILY_CALLS: u32 = 5000;
/// eBay's licence lets a listing be shown for this long after it was fetched.
const EBAY_KEEP_FOR: Duration = Duration::from_secs(6 * 3600);
const LONGEST_DEADLINE: Duration = Duration::from_secs(20);
/// Lets a watch deliver a match before it is forgotten.
const SHORTEST_STORAGE: Duration = Duration::from_secs(300);

/// The live sources, by name. There are none until the operator adds one.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct LiveSettings(pub(crate) BTreeMap<String, SourceSettings>);

impl LiveSettings {
    pub(crate) fn names(&self) -> impl Iterator<Item = String> {
        self.0.keys().cloned()
    }

    /// Who gets a search that may be shared, such as `ebay (api.ebay.com)`.
    pub fn recipients(&self) -> Vec<String> {
        let describe = |(name, source): (&String, &SourceSettings)| {
            Some(format!("{name} ({})", source.url(name).ok()?.host_str()?))
        };
        self.0.iter().filter_map(describe).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Ebay,
    Ucp,
    Iwant,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SourceSettings {
    pub(crate) kind: Kind,
    #[serde(default, deserialize_with = "web_url")]
    url: Option<Url>,
    key: Option<Secret>,
    client_id: Option<String>,
    client_secret: Option<Secret>,
    pub(crate) marketplace: Option<String>,
    pub(crate) country: Option<String>,
    #[serde(default, deserialize_with = "text_or_number")]
    pub(crate) postal_code: Option<String>,
    #[serde(default, deserialize_with = "web_url")]
    pub(crate) profile_url: Option<Url>,
    #[serde(default, deserialize_with = "some_duration")]
    deadline: Option<Duration>,
    #[serde(default = "default_cache_for", deserialize_with = "duration")]
    pub(crate) cache_for: Duration,
    daily_calls: Option<u32>,
    #[serde(default, deserialize_with = "some_duration")]
    keep_for: Option<Duration>,
}

fn default_cache_for() -> Duration {
    Duration::from_secs(120)
}

fn some_duration<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Duration>, D::Error> {
    duration(input).map(Some)
}

/// A variable that holds only digits is read as a number.
fn text_or_number<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    let value = serde_json::Value::deserialize(input)?;
    Ok(Some(value.as_str().map_or_else(|| value.to_string(), str::to_owned)))
}

fn wrong(name: &str, setting: &str, problem: &str) -> Error {
    Error::setting(&format!("live.{name}.{setting}"), problem)
}

impl SourceSettings {
    pub(crate) fn url(&self, name: &str) -> Result<Url> {
        let usual = EBAY_API.parse().ok().filter(|_| self.kind == Kind::Ebay);
        let url = self.url.clone().or(usual).ok_or_else(|| wrong(name, "url", "is required"))?;
        is_confidential(&url).then_some(url).ok_or_else(|| wrong(name, "url", "must be https"))
    }

    pub(crate) fn ebay_keys(&self, name: &str) -> Result<(&str, &str)> {
        let missing =
            |setting| wrong(name, setting, "is required; it is in your eBay application's keyset");
        let id = self.client_id.as_deref().ok_or_else(|| missing("client_id"))?;
        Ok((id, self.client_secret.as_ref().ok_or_else(|| missing("client_secret"))?.expose()))
    }

    pub(crate) fn peer_key(&self, name: &str) -> Result<&str> {
        let missing =
            || wrong(name, "key", "is required; ask that server's operator for an agent's key");
        Ok(self.key.as_ref().ok_or_else(missing)?.expose())
    }

    /// Another server gets a second more, so that it can wait out a source of its own.
    pub(crate) fn deadline(&self) -> Duration {
        self.deadline.unwrap_or(Duration::from_secs(if self.kind == Kind::Iwant { 4 } else { 3 }))
    }

    pub(crate) fn daily_calls(&self) -> Option<u32> {
        self.daily_calls
            .or((self.kind == Kind::Ebay).then_some(EBAY_DAILY_CALLS))
            .filter(|&calls| calls > 0)
    }

    pub(crate) fn keep_for(&self) -> Option<Duration> {
        self.keep_for.or((self.kind == Kind::Ebay).then_some(EBAY_KEEP_FOR))
    }

    pub(crate) fn check(&self, name: &str) -> Result<()> {
        iwant_supply::check_source_name(name).map_err(|cause| Error::setting("live", cause))?;
        let is_ebay = self.kind == Kind::Ebay;
        let foreign = [
            ("key", self.key.is_some() && self.kind != Kind::Iwant),
            ("client_id", self.client_id.is_some() && !is_ebay),
            ("client_secret", self.client_secret.is_some() && !is_ebay),
            ("marketplace", self.marketplace.is_some() && !is_ebay),
            ("postal_code", self.postal_code.is_some() && !is_ebay),
            ("country", self.country.is_some() && self.kind == Kind::Iwant),
            ("profile_url", self.profile_url.is_some() && self.kind != Kind::Ucp),
        ];
        if let Some((setting, _)) = foreign.iter().find(|(_, is_foreign)| *is_foreign) {
            return Err(wrong(name, setting, "means nothing for this kind of source; remove it"));
        }
        let is_code =
            |code: &str| code.len() == 2 && code.bytes().all(|byte| byte.is_ascii_alphabetic());
        if !self.country.as_deref().is_none_or(is_code) {
            return Err(wrong(name, "country", "must be a two-letter code, such as US"));
        }
        if !self
            .marketplace
            .as_ref()
            .is_none_or(|id| id.is_ascii() && id.to_uppercase().starts_with("EBAY_"))
        {
            return Err(wrong(name, "marketplace", "must be one of eBay's ids, such as EBAY_DE"));
        }
        if self.deadline().is_zero() || self.deadline() > LONGEST_DEADLINE {
            return Err(wrong(name, "deadline", "must be more than 0s, and at most 20s"));
        }
        if self
            .keep_for()
            .is_some_and(|limit| limit.saturating_sub(self.cache_for) < SHORTEST_STORAGE)
        {
            return Err(wrong(name, "keep_for", "must be at least 5m longer than cache_for"));
        }
        Ok(())
    }
}
