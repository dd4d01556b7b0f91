use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::kinds::words;
use crate::wire::is_false;
use crate::{Amount, Currency, Demand, Error, Result, Timestamp, WantId, limits};

words! {
    /// A version of the demand-side protocol.
    #[derive(Default)]
    #[non_exhaustive]
    ProtocolVersion {
        /// The first version, which 1.1 only adds to.
        V1_0 = "1.0",
        /// The version that we implement.
        #[default]
        V1_1 = "1.1",
    }
}

words! {
    /// Whether a Want still stands.
    #[derive(Default)]
    #[non_exhaustive]
    WantStatus {
        /// The buyer is still looking.
        #[default]
        Open = "open",
        /// A purchase was reported.
        Fulfilled = "fulfilled",
        /// Its time ran out.
        Expired = "expired",
    }
}

/// A buyer's demand, stored under an id (§4).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(transform = require_price)]
#[non_exhaustive]
pub struct Want {
    /// The Want's id.
    pub id: WantId,
    /// The version of the protocol that the Want follows.
    pub protocol_version: ProtocolVersion,
    /// The wire form always has a price and a currency; see [`Want::demand`].
    #[serde(flatten)]
    body: Demand,
    /// When the Want stops being open.
    #[serde(default = "never")]
    pub expires_at: Timestamp,
    /// When it was stored.
    #[serde(default = "unstated")]
    pub created_at: Timestamp,
    /// When its status or budget last changed.
    #[serde(default = "unstated")]
    pub updated_at: Timestamp,
    /// Whether it still stands.
    #[serde(rename = "x_iwant_status", default)]
    pub status: WantStatus,
    /// No budget was named, so a price_cents of 0 is no ceiling.
    #[serde(rename = "x_iwant_no_budget", default, skip_serializing_if = "is_false")]
    no_budget: bool,
    /// Neither a currency nor an amount was named, so price_currency does not filter.
    #[serde(rename = "x_iwant_any_currency", default, skip_serializing_if = "is_false")]
    any_currency: bool,
}

impl Want {
    /// Makes a Want of a [validated](Demand::validated) demand.
    ///
    /// # Errors
    ///
    /// `invalid_params` if the title is too short or the whole too large to store, or the expiry
    /// has passed.
    pub fn new(
        id: WantId,
        mut demand: Demand,
        default_currency: Currency,
        now: Timestamp,
        expires_at: Timestamp,
    ) -> Result<Self> {
        let least = limits::WANT_TITLE_MIN_CHARS;
        if demand.title.chars().count() < least {
            let problem = format!("a stored Want needs at least {least} characters; add a word");
            return Err(Error::invalid("title", problem));
        }
        check_stored_size(&demand)?;
        if expires_at <= now {
            return Err(Error::invalid("expires_at", format_args!("must be later than {now}")));
        }
        let currency = demand.currency(default_currency);
        let no_budget = demand.price_cents.is_none();
        demand.price_cents.get_or_insert(Amount(0));
        demand.price_currency = currency.or(Some(default_currency));
        // These are ours to set, and would otherwise appear twice.
        for own in ["x_iwant_status", "x_iwant_no_budget", "x_iwant_any_currency"] {
            demand.extensions.shift_remove(own);
        }
        Ok(Self {
            id,
            protocol_version: ProtocolVersion::default(),
            body: demand,
            expires_at,
            created_at: now,
            updated_at: now,
            status: WantStatus::Open,
            no_budget,
            any_currency: currency.is_none(),
        })
    }

    /// The thing wanted.
    pub fn title(&self) -> &str {
        &self.body.title
    }

    /// Whether a product's variants are one match.
    pub fn is_grouped(&self) -> bool {
        self.body.is_grouped()
    }

    /// The agent to which outcomes are attributed, if the Want names one.
    pub fn origin_agent(&self) -> Option<&str> {
        self.body.origin.as_ref()?.agent_id.as_deref()
    }

    /// The demand as it was stated, without the price and currency that only the wire form needs.
    pub fn demand(&self) -> Demand {
        self.clone().into_demand()
    }

    /// The same as [`demand`](Self::demand), without a copy.
    pub fn into_demand(self) -> Demand {
        let mut demand = self.body;
        demand.price_cents.take_if(|_| self.no_budget);
        demand.price_currency.take_if(|_| self.any_currency);
        demand
    }

    /// The same Want with another ceiling on the price, in its currency.
    #[must_use]
    pub fn with_budget(mut self, budget: Amount, now: Timestamp) -> Self {
        self.body.price_cents = Some(budget);
        if let Some(ceiling) = &mut self.body.constraints.rules.price_max {
            *ceiling = budget;
        }
        Self { no_budget: false, any_currency: false, updated_at: now, ..self }
    }

    /// The Want as it stands at `now`: never open past its expiry.
    #[must_use]
    pub fn at(mut self, now: Timestamp) -> Self {
        if self.status == WantStatus::Open && self.expires_at <= now {
            (self.status, self.updated_at) = (WantStatus::Expired, self.expires_at);
        }
        self
    }
}

fn check_stored_size(demand: &Demand) -> Result<()> {
    let (size, limit) =
        (serde_json::to_vec(demand).map_or(0, |json| json.len()), limits::WANT_BYTES);
    let problem = || {
        format!(
            "make a Want of {size} bytes; the limit is {limit} (32 KiB). Send fewer specs, or shorter lists"
        )
    };
    (size <= limit).then_some(()).ok_or_else(|| Error::invalid("constraints", problem()))
}

fn never() -> Timestamp {
    Timestamp::MAX
}

/// Another server may leave its timestamps out (§4.2).
fn unstated() -> Timestamp {
    Timestamp::MIN
}

fn require_price(schema: &mut schemars::Schema) {
    crate::wire::require(schema, &["price_cents", "price_currency"]);
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use serde_json::json;

    use super::*;

    fn want(demand: Demand) -> Result<Want> {
        let now = Timestamp::from_unix_millis(0);
        let id = WantId::from_random_bytes([7; 16]);
        Want::new(id, demand, Currency::EUR, now, now + Duration::from_secs(60))
    }

    #[test]
    fn a_want_without_a_price_has_one_only_on_the_wire() {
        let demand = Demand::new("piano");
        let wire = json!(want(demand.clone()).unwrap());
        assert_eq!(wire["price_cents"], 0);
        assert_eq!(wire["price_currency"], "EUR");
        assert_eq!(wire["x_iwant_no_budget"], true);
        assert_eq!(serde_json::from_value::<Want>(wire).unwrap().demand(), demand);
    }

    #[test]
    fn it_is_never_open_past_its_expiry() {
        let want = want(Demand::new("piano")).unwrap();
        let status = |millis| want.clone().at(Timestamp::from_unix_millis(millis)).status;
        assert_eq!((status(59_999), status(60_000)), (WantStatus::Open, WantStatus::Expired));
    }

    #[test]
    fn a_stored_title_has_five_characters() {
        assert!(want(Demand::new("saw")).unwrap_err().message().starts_with("title:"));
    }
}
