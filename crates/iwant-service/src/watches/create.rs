//! Creating a watch, from the form of §16.1 or from the flat one that existing clients send.

use iwant_core::watch::{CreatedWatch, Notify, Transport, Watch};
use iwant_core::{
    Demand, Error, ErrorKind, JsonObject, ListingName, ProtocolVersion, Result, Timestamp, Want,
    WantId, WatchId, limits, text, wire,
};
use iwant_store::listings::SourcedListing;
use iwant_store::watches::{Creation, IncomingWatch, WatchLimits};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::Watches;
use crate::Agent;
use crate::reports::thing_wanted;
use crate::search::ignored_arguments;

const URL_CHARS: usize = 2048;
const REPLAYED: &str = "This client_token was used before, so this is the watch that it made. Its \
    webhook_secret is shown only once; rotate_watch_secret gives a new one.";
const POLLED: &str = "This watch has no webhook. Read its matches with list_watch_events.";
/// What the server sets on a Want, and a caller that sends "a full Want" may repeat.
const SET_BY_SERVER: [&str; 3] = ["id", "created_at", "updated_at"];

#[derive(Deserialize, JsonSchema)]
#[schemars(transform = wire::require_nothing)]
pub(super) struct Arguments {
    #[serde(flatten)]
    #[schemars(with = "Demand")]
    flat: JsonObject,
    /// Follow this listing alone, for a restock or a lower price. No title is needed.
    #[serde(rename = "x_iwant_listing")]
    listing: Option<ListingName>,
    /// An https URL to post matches to. Without one the watch is polled.
    webhook_url: Option<String>,
    /// The least score to announce. The default is 0.5; at 0.8 a match has all that was named.
    #[schemars(range(min = 0, max = 1))]
    min_score: Option<f64>,
    /// The least time between two checks. The default is 60.
    #[schemars(range(min = 5))]
    check_interval_minutes: Option<u32>,
    /// When the watch ends.
    expires_at: Option<Timestamp>,
    /// Makes a retry safe: a call with the same token returns the first call's watch.
    #[schemars(length(max = limits::CLIENT_TOKEN_CHARS))]
    client_token: Option<String>,
    /// The protocol's own form: the Want as one object, in place of title and the rest.
    #[schemars(with = "Option<Demand>")]
    want: Option<JsonObject>,
    /// In place of webhook_url, min_score and check_interval_minutes, and for the transport email.
    notify: Option<NotifyArguments>,
}

#[derive(Default, Deserialize, JsonSchema)]
struct NotifyArguments {
    transport: Option<Transport>,
    url: Option<String>,
    #[schemars(range(min = 0, max = 1))]
    min_score: Option<f64>,
    #[schemars(range(min = Notify::MIN_INTERVAL_SECONDS))]
    check_interval_seconds: Option<u32>,
    #[serde(flatten)]
    #[schemars(skip)]
    unknown: JsonObject,
}

/// A Want in either form.
#[derive(Deserialize)]
struct WantArguments {
    #[serde(flatten, deserialize_with = "wire::with_paths")]
    demand: Demand,
    #[serde(default, deserialize_with = "Timestamp::deserialize_end")]
    expires_at: Option<Timestamp>,
    protocol_version: Option<ProtocolVersion>,
    #[serde(rename = "x_iwant_no_budget")]
    no_budget: Option<bool>,
    #[serde(rename = "x_iwant_any_currency")]
    any_currency: Option<bool>,
}

impl Watches {
    pub(super) async fn create(&self, agent: Agent, arguments: Arguments) -> Result<CreatedWatch> {
        self.with_link(self.create_or_replay(agent, arguments).await?).await
    }

    async fn create_or_replay(
        &self,
        agent: Agent,
        mut arguments: Arguments,
    ) -> Result<CreatedWatch> {
        let replay = |first| CreatedWatch::new(first, None, vec![REPLAYED.into()]);
        // create_want takes the token among the Want's fields, so callers put it there too.
        let in_want = || Some(arguments.want.as_ref()?.get("client_token")?.as_str()?.to_owned());
        let token = agent.token(arguments.client_token.clone().or_else(in_want))?;
        if let Some(token) = &token
            && let Some(first) =
                self.store.watch_by_token(&agent.owner, token, self.context.now()).await?
        {
            return Ok(replay(first));
        }

        let mut notes = Vec::new();
        let (notify, host) = self.read_notify(&mut arguments, &mut notes)?;
        let want = self.read_want(arguments, &mut notes).await?;
        let watch =
            Watch::new(WatchId::from_random_bytes(self.context.random.bytes()), want, notify);
        let (secret, sealed) = self.new_secret();
        let head = self.changes.position().await?.head;
        let thing = thing_wanted(self.search.matcher(), watch.want.title());
        let new = IncomingWatch { thing, watch, host, secret: sealed, head };
        let own = agent.max_watches.unwrap_or(self.policy.max_watches);
        let total = agent.max_total_watches.unwrap_or(self.policy.max_total_watches.max(own));
        let reached = |limit: std::fmt::Arguments<'_>| {
            let fix = "Cancel one, or ask the server's operator for a higher limit.";
            Error::new(ErrorKind::InvalidParams, format!("The limit of {limit} is reached. {fix}"))
        };
        let limits = WatchLimits { own, total };
        match self.store.create_watch(&agent.owner, &new, token.as_deref(), limits).await? {
            Creation::Created => Ok(CreatedWatch::new(new.watch, Some(secret), notes)),
            Creation::Replayed(first) => Ok(replay(*first)),
            Creation::OverLimit => {
                Err(reached(format_args!("{own} watches (max_watches_per_agent)")))
            }
            Creation::OverTotal => Err(reached(format_args!(
                "{total} watches for this key and all its users (max_watches_per_key)"
            ))),
        }
    }

    async fn read_want(&self, arguments: Arguments, notes: &mut Vec<String>) -> Result<Want> {
        let (mut fields, path) = match arguments.want {
            Some(want) => {
                notes.extend(unused("beside want", &arguments.flat));
                (want, "want.")
            }
            None => (arguments.flat, ""),
        };
        fields.retain(|name, _| !SET_BY_SERVER.contains(&name.as_str()));
        let at_path = |problem: &str| {
            Error::new(ErrorKind::InvalidParams, format!("{path}{}", text::excerpt(problem, 400)))
        };
        let WantArguments { mut demand, expires_at, protocol_version, no_budget, any_currency } =
            wire::with_paths(Value::Object(fields)).map_err(|error| at_path(&error.to_string()))?;
        demand.price_cents.take_if(|price| price.0 == 0 && no_budget == Some(true));
        demand
            .price_currency
            .take_if(|_| demand.price_cents.is_none() && any_currency == Some(true));
        notes.extend(ignored_arguments(&demand));
        demand.listing = demand.listing.or(arguments.listing);
        if let Some(name) = demand.listing.clone() {
            let SourcedListing { source, listing } = self.search.listing(name).await?;
            if demand.title.trim().is_empty() {
                demand.title = text::excerpt(
                    &format!("{} at {source}", listing.title),
                    limits::WANT_TITLE_CHARS - 1,
                );
            }
        }
        let demand = demand.validated().map_err(|error| at_path(error.message()))?;

        let (id, now) =
            (WantId::from_random_bytes(self.context.random.bytes()), self.context.now());
        let matcher = self.search.matcher();
        let currency = matcher.currency(&demand);
        notes.extend_from_slice(matcher.read(&demand, now).notes());
        let expires_at =
            self.policy.lifetime.expiry(now, expires_at.or(arguments.expires_at), notes);
        let mut want = Want::new(id, demand, currency, now, expires_at)?;
        want.protocol_version = protocol_version.unwrap_or_default();
        Ok(want)
    }

    /// How to notify, and the host by which sends are capped.
    fn read_notify(
        &self,
        arguments: &mut Arguments,
        notes: &mut Vec<String>,
    ) -> Result<(Notify, Option<String>)> {
        let given = arguments.notify.take().unwrap_or_default();
        notes.extend(unused("in notify", &given.unknown));
        let url = either(("notify.url", given.url), ("webhook_url", arguments.webhook_url.take()));
        let url = url.filter(|(_, url)| !url.trim().is_empty());
        let url = url.map(|(field, url)| self.read_url(field, &url)).transpose()?;
        let mut notify = match &url {
            Some(_) if given.transport.is_some_and(|it| it != Transport::Webhook) => {
                return Err(Error::invalid(
                    "notify.transport",
                    "must be webhook when there is a URL",
                ));
            }
            Some(url) => Notify::webhook(url.as_str()),
            None if given.transport == Some(Transport::Email) => self.notify_by_mail()?,
            None => {
                notes.push(POLLED.into());
                Notify::poll()
            }
        };

        match either(("notify.min_score", given.min_score), ("min_score", arguments.min_score)) {
            Some((_, score @ 0.0..=1.0)) => notify.min_score = score,
            Some((field, _)) => return Err(Error::invalid(field, "must lie between 0 and 1")),
            None => {}
        }
        let minutes = arguments.check_interval_minutes.map(|minutes| minutes.saturating_mul(60));
        match either(
            ("notify.check_interval_seconds", given.check_interval_seconds),
            ("check_interval_minutes", minutes),
        ) {
            Some((_, seconds @ Notify::MIN_INTERVAL_SECONDS..)) => {
                notify.check_interval_seconds = seconds
            }
            Some((field, _)) => {
                return Err(Error::invalid(field, "must be at least 5 minutes (300 seconds)"));
            }
            None => {}
        }
        Ok((notify, url.map(|url| url.origin().ascii_serialization())))
    }

    fn read_url(&self, field: &str, text: &str) -> Result<Url> {
        wire::check_length(field, text, URL_CHARS)?;
        let url = Url::parse(text).ok().filter(|url| url.scheme() == "https").ok_or_else(|| {
            let problem = "must be a full https URL; to develop without one, leave it out and run `iwant listen`";
            Error::invalid(field, problem)
        })?;
        self.transport.admit(&url).map_err(|refusal| Error::invalid(field, refusal))?;
        Ok(url)
    }
}

/// The value of the first of two fields that has one, with that field's name.
fn either<T>(
    first: (&'static str, Option<T>),
    second: (&'static str, Option<T>),
) -> Option<(&'static str, T)> {
    [first, second].into_iter().find_map(|(field, value)| Some((field, value?)))
}

/// A note on fields that mean nothing where they stand.
fn unused(place: &str, fields: &JsonObject) -> Option<String> {
    let names =
        fields.keys().filter(|name| !wire::is_extension(name) && *name != "protocol_version");
    let names: Vec<_> = names.take(5).map(|name| text::excerpt(name, 40)).collect();
    (!names.is_empty())
        .then(|| format!("Not applied, because unknown {place}: {}.", names.join(", ")))
}
