//! Agents that make their own keys, and the limits that they are held to.
//!
//! Anyone can be such a guest, so its limits are counted in the store, where all servers share them.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use iwant_core::{Error, ErrorKind, Result, wire};
use iwant_store::people::LimitStore;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::operation::{Effect, GuestLimits, Method, Operation};
use crate::people::Secrets;
use crate::{Call, Identity, Keys, network_of};

const REGISTER: &str = "Gives an agent a key of its own, with modest limits, if the operator has opened \
    registration. The key is shown this once. Example: {\"name\": \"my-assistant\"}";
const NAME_CHARS: usize = 64;
const MINUTE: Duration = Duration::from_secs(60);
const DAY: Duration = Duration::from_hours(24);

/// The limits on self-registered keys. But for `max_watches`, 0 is no limit.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct RegistrationLimits {
    /// New keys for one address (IPv6 by /64).
    pub keys_per_address_per_day: u32,
    /// New keys for everyone together.
    pub keys_per_day: u32,
    /// Calls of one key.
    pub rate_limit_per_minute: u32,
    /// Those of its calls that store something, such as a Want.
    pub writes_per_day: u32,
    /// Active watches of one key and all its users together.
    pub max_watches: u32,
}

impl Default for RegistrationLimits {
    fn default() -> Self {
        Self {
            keys_per_address_per_day: 5,
            keys_per_day: 500,
            rate_limit_per_minute: 60,
            writes_per_day: 200,
            max_watches: 10,
        }
    }
}

/// Hands out keys, and rations their calls.
pub struct Registration {
    /// Whether new keys are handed out. Those of earlier times stay under the limits.
    pub is_open: bool,
    /// The operator's limits.
    pub limits: RegistrationLimits,
    /// The API keys.
    pub keys: Keys,
    /// Hashes what is counted.
    pub secrets: Secrets,
    /// Where it is counted.
    pub store: Arc<dyn LimitStore>,
}

#[derive(Deserialize, JsonSchema)]
struct NewAgent {
    /// What the operator will know the agent by.
    #[schemars(length(min = 1, max = NAME_CHARS))]
    name: String,
}

#[derive(Serialize, JsonSchema)]
struct Registered {
    /// Send it as `Authorization: Bearer KEY`. It cannot be shown again.
    api_key: String,
    agent_id: String,
    /// The key's name, by which the operator can raise its limits.
    name: String,
    /// Calls a minute; 0 is no limit.
    rate_limit_per_minute: u32,
    /// Calls a day that store something; 0 is no limit.
    writes_per_day: u32,
    /// Active watches.
    max_watches: u32,
}

/// So many of something in each minute or day of UTC.
struct Ration<'a> {
    of: &'static str,
    subject: &'a str,
    limit: u32,
    period: Duration,
}

impl Registration {
    /// Its route.
    pub fn operation(self: &Arc<Self>) -> Operation {
        Operation::new("demand.register_agent", REGISTER, self, Self::register)
            .route(Method::Post, "/agents")
            .rest_only()
    }

    async fn register(&self, call: Call, NewAgent { name }: NewAgent) -> Result<Registered> {
        if !self.is_open {
            let message =
                "This server does not let agents make their own keys. Ask its operator for one.";
            return Err(Error::new(ErrorKind::Unauthorized, message));
        }
        let (name, limits) = (plain_name(&name)?, self.limits);
        let network = call.address.map(|it| network_of(it).to_string()).unwrap_or_default();
        let daily = |of, subject, limit| Ration { of, subject, limit, period: DAY };
        self.draw(&[
            daily("new keys a day for this address", &network, limits.keys_per_address_per_day),
            daily("new keys a day on this server", "", limits.keys_per_day),
        ])
        .await?;
        let (key, api_key) = self.keys.register(&name).await?;
        let RegistrationLimits { rate_limit_per_minute, writes_per_day, max_watches, .. } = limits;
        let (agent_id, name) = (key.agent, key.name);
        Ok(Registered {
            api_key,
            agent_id,
            name,
            rate_limit_per_minute,
            writes_per_day,
            max_watches,
        })
    }

    /// Takes one of each ration, or of none.
    async fn draw(&self, rations: &[Ration<'_>]) -> Result<()> {
        let (now, rations): (_, Vec<_>) =
            (self.secrets.now(), rations.iter().filter(|ration| ration.limit > 0).collect());
        // A count is for one period of the calendar, so that a refusal can say when it ends.
        let (millis, length) = (now.unix_millis(), |it: &Ration<'_>| it.period.as_millis() as i64);
        let quotas: Vec<_> = (rations.iter())
            .map(|it| {
                let subject = format!("{} {}", it.subject, millis.div_euclid(length(it)));
                self.secrets.quota(it.of, &subject, it.limit, it.period)
            })
            .collect();
        let used_up = self.store.use_quotas(&quotas, &[], now).await?;
        let Some(&ration) = used_up.and_then(|position| rations.get(position)) else {
            return Ok(());
        };
        let (Ration { of, limit, period, .. }, gone) = (ration, millis.rem_euclid(length(ration)));
        let message =
            format!("Over the limit of {limit} {of}. Wait, or ask the server's operator.");
        Err(Error::new(ErrorKind::RateLimited, message)
            .with_retry_after(*period - Duration::from_millis(gone.unsigned_abs())))
    }
}

/// A stranger's name as one word that an operator can safely paste into a shell.
fn plain_name(name: &str) -> Result<String> {
    wire::check_length("name", name, NAME_CHARS)?;
    let is_letter = |c: char| c.is_alphanumeric() && !iwant_core::text::is_invisible(c);
    let words: Vec<_> = name.split(|c| !is_letter(c)).filter(|word| !word.is_empty()).collect();
    match words.is_empty() {
        true => {
            Err(Error::invalid("name", "needs a letter or a digit; say what the agent is called"))
        }
        false => Ok(words.join("-")),
    }
}

impl fmt::Debug for Registration {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Registration").field("limits", &self.limits).finish_non_exhaustive()
    }
}

#[async_trait]
impl GuestLimits for Registration {
    /// Counts a guest's call, and returns the guest under the limits that it has none of its own for.
    async fn admit(&self, mut guest: Identity, effect: Effect) -> Result<Identity> {
        let rate = guest.rate_limit_per_minute.unwrap_or(self.limits.rate_limit_per_minute);
        let writes = if effect == Effect::Writes { self.limits.writes_per_day } else { 0 };
        let own = |of, limit, period| Ration { of, subject: &guest.agent, limit, period };
        self.draw(&[
            own("calls a minute for a self-registered key", rate, MINUTE),
            own("calls a day that store something, for a self-registered key", writes, DAY),
        ])
        .await?;
        let watches = *guest.max_watches.get_or_insert(self.limits.max_watches);
        guest.max_total_watches.get_or_insert(watches);
        Ok(guest)
    }
}
