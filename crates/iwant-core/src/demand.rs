use schemars::JsonSchema;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use crate::wire::{self, check_length, check_size, is_extension};
use crate::{
    Amount, Category, Constraints, Currency, Error, JsonObject, ListingName, ModePreference,
    Result, limits, text,
};

/// What a buyer asks for: the arguments of a search, and the body of a [`Want`](crate::Want).
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Demand {
    /// The thing wanted, on one line, such as "cordless drill 18V". Limits belong in constraints.
    #[serde(default)]
    #[schemars(!default, length(max = limits::WANT_TITLE_CHARS))]
    pub title: String,
    /// More about the need, in the buyer's words.
    #[schemars(length(max = limits::WANT_DESCRIPTION_CHARS))]
    pub description: Option<String>,
    /// The budget in the currency's minor unit: 15000 is $150.00.
    pub price_cents: Option<Amount>,
    /// ISO 4217 code, such as USD. Listings in other currencies are left out.
    pub price_currency: Option<Currency>,
    /// Leaves out listings that state another category.
    pub category: Option<Category>,
    /// A hint such as tools or vehicles. It never filters.
    pub vertical: Option<String>,
    /// New supply, second-hand supply, or both (the default).
    pub mode: Option<ModePreference>,
    /// Where the buyer is: a town or region such as "Austin, TX", or coordinates.
    #[serde(default, deserialize_with = "location_or_its_name")]
    pub location: Option<Location>,
    /// The buyer's limits.
    #[serde(default, skip_serializing_if = "Constraints::is_empty")]
    pub constraints: Constraints,
    /// The agent that asks, for attribution.
    pub origin: Option<Origin>,
    /// The buyer agrees that the search words and filters may go to outside sources.
    #[serde(rename = "x_iwant_share")]
    pub share: Option<bool>,
    /// False makes each variant of a product, such as each size, a match of its own.
    #[serde(rename = "x_iwant_group")]
    pub group: Option<bool>,
    /// This listing alone, to follow it for a restock or a lower price.
    #[serde(rename = "x_iwant_listing")]
    #[schemars(skip)]
    pub listing: Option<ListingName>,
    /// Fields named `x_*`, kept as sent. Until validation it also holds the unknown fields.
    #[serde(flatten)]
    pub extensions: JsonObject,
}

/// Where a buyer is, and how far they would go.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Location {
    /// A town, region or country.
    pub text: Option<String>,
    /// Latitude in degrees.
    pub lat: Option<f64>,
    /// Longitude in degrees.
    pub lng: Option<f64>,
    /// The greatest distance to supply that cannot be shipped.
    pub radius_km: Option<f64>,
    #[serde(flatten)]
    #[schemars(skip)]
    unknown: JsonObject,
}

/// The agent from which a Want came.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Origin {
    /// A stable identifier. Outcomes are attributed to it.
    pub agent_id: Option<String>,
    /// A name for display.
    pub agent_name: Option<String>,
    /// An opaque reference that groups related Wants.
    pub session_id: Option<String>,
    /// Further fields, kept as sent (§10.2).
    #[serde(flatten)]
    pub extensions: JsonObject,
}

impl Demand {
    /// A demand for a thing, without limits.
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            description: None,
            price_cents: None,
            price_currency: None,
            category: None,
            vertical: None,
            mode: None,
            location: None,
            constraints: Constraints::default(),
            origin: None,
            share: None,
            group: None,
            listing: None,
            extensions: JsonObject::new(),
        }
    }

    /// Sets the budget.
    #[must_use]
    pub fn with_budget(mut self, budget: Amount, currency: Currency) -> Self {
        (self.price_cents, self.price_currency) = (Some(budget), Some(currency));
        self
    }

    /// Whether a product's variants are one match.
    pub fn is_grouped(&self) -> bool {
        self.group != Some(false) && self.listing.is_none()
    }

    /// The highest price: `price_max` if given, else the budget.
    pub fn price_ceiling(&self) -> Option<Amount> {
        self.constraints.rules.price_max.or(self.price_cents)
    }

    /// The currency that listings must be in: the one named, or `default` beside a bare amount.
    pub fn currency(&self, default: Currency) -> Option<Currency> {
        let accept_price =
            self.constraints.auto_accept.as_ref().and_then(|accept| accept.price_lte);
        let names_an_amount =
            self.price_cents.or(accept_price).is_some() || self.constraints.rules.names_an_amount();
        self.price_currency.or(names_an_amount.then_some(default))
    }

    /// The fields that were sent but mean nothing here. Validation drops them.
    #[doc(hidden)]
    pub fn unknown_fields(&self) -> impl Iterator<Item = String> {
        let of_location = self.location.iter().flat_map(|location| location.unknown.keys());
        let own = self.extensions.keys().filter(|key| !is_extension(key)).cloned();
        own.chain(of_location.map(|key| format!("location.{key}")))
    }

    /// Checks the demand against the protocol and the stated limits.
    ///
    /// # Errors
    ///
    /// An `invalid_params` error that names the first wrong field and its fix.
    pub fn validated(self) -> Result<Self> {
        if self.listing.is_none() && text::clean_line(&self.title, 1).is_empty() {
            return Err(Error::invalid("title", "is required; name the thing that is wanted"));
        }
        self.validated_beside_a_listing()
    }

    /// The same for a demand that starts from a listing, and so needs no title.
    ///
    /// # Errors
    ///
    /// An `invalid_params` error that names the first wrong field and its fix.
    pub fn validated_beside_a_listing(mut self) -> Result<Self> {
        self.title.retain(|character| !text::is_c1(character));
        self.title = self.title.trim().to_owned();
        self.extensions.retain(|key, _| is_extension(key));
        self.location.iter_mut().for_each(|location| location.unknown.clear());
        self.validate_texts()?;
        self.constraints.validate()?;
        self.validate_place()?;

        let Constraints { rules, auto_accept, extensions, .. } = &self.constraints;
        if [&self.extensions, extensions].iter().any(|all| all.contains_key("x_iwant_strict")) {
            return Err(Error::invalid("x_iwant_strict", "is a rule; put it in constraints.rules"));
        }
        if rules.price_min.zip(self.price_ceiling()).is_some_and(|(min, max)| min > max) {
            let problem = "is above the highest price; lower it, or raise price_max or price_cents";
            return Err(Error::invalid("constraints.rules.price_min", problem));
        }
        let free_form = [&self.extensions, extensions, &rules.extensions]
            .into_iter()
            .chain(auto_accept.as_ref().map(|accept| &accept.unknown))
            .chain(self.origin.as_ref().map(|origin| &origin.extensions));
        check_size("x_* fields", free_form)?;
        Ok(self)
    }

    fn validate_texts(&self) -> Result<()> {
        if self.title.contains(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}')) {
            let problem =
                "must be one line without control characters; put the rest in description";
            return Err(Error::invalid("title", problem));
        }
        check_length("title", &self.title, limits::WANT_TITLE_CHARS)?;
        let description = self.description.as_deref().unwrap_or_default();
        check_length("description", description, limits::WANT_DESCRIPTION_CHARS)?;

        let origin = self.origin.as_ref();
        let names = [
            ("vertical", self.vertical.as_ref()),
            ("location.text", self.location.as_ref().and_then(|place| place.text.as_ref())),
            ("origin.agent_id", origin.and_then(|origin| origin.agent_id.as_ref())),
            ("origin.agent_name", origin.and_then(|origin| origin.agent_name.as_ref())),
            ("origin.session_id", origin.and_then(|origin| origin.session_id.as_ref())),
        ];
        names.into_iter().try_for_each(|(field, name)| {
            check_length(field, name.map_or("", String::as_str), limits::NAME_CHARS)
        })
    }

    fn validate_place(&self) -> Result<()> {
        let nowhere = Location::default();
        let Location { lat, lng, radius_km, .. } = *self.location.as_ref().unwrap_or(&nowhere);
        check_coordinates(lat, lng)?;
        if radius_km.is_some_and(|radius| radius.is_nan() || radius <= 0.0) {
            return Err(Error::invalid("location.radius_km", "must be more than 0"));
        }
        let is_named = self.location.as_ref().is_some_and(|place| place.text.is_some());
        if self.constraints.rules.local_only == Some(true) && lat.is_none() && !is_named {
            let problem = "needs a place to measure from; send location as a town's name, or with lat and lng";
            return Err(Error::invalid("constraints.rules.local_only", problem));
        }
        Ok(())
    }
}

pub(crate) fn check_coordinates(lat: Option<f64>, lng: Option<f64>) -> Result<()> {
    match (lat, lng) {
        (Some(_), None) | (None, Some(_)) => {
            Err(Error::invalid("location", "give lat and lng together, or neither"))
        }
        (Some(lat), _) if !(-90.0..=90.0).contains(&lat) => {
            Err(Error::invalid("location.lat", "must lie between -90 and 90"))
        }
        (_, Some(lng)) if !(-180.0..=180.0).contains(&lng) => {
            Err(Error::invalid("location.lng", "must lie between -180 and 180"))
        }
        _ => Ok(()),
    }
}

/// Reads an object with a `text` field, or that text alone.
pub(crate) fn location_or_its_name<'de, T, D>(input: D) -> Result<Option<T>, D::Error>
where
    T: serde::de::DeserializeOwned,
    D: Deserializer<'de>,
{
    let object = match Value::deserialize(input)? {
        Value::String(name) => serde_json::json!({ "text": name }),
        other => other,
    };
    wire::with_paths(object).map_err(D::Error::custom)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(value: Value) -> Result<Demand, String> {
        let demand: Demand = wire::with_paths(value).map_err(|error| error.to_string())?;
        demand.validated().map_err(|error| error.to_string())
    }

    #[test]
    fn extensions_stay_and_unknown_fields_go() {
        let sent = json!({"title": " saw ", "location": "Brno", "x_ref": [1], "client_ref": "a"});
        let kept = json!({"title": "saw", "location": {"text": "Brno"}, "x_ref": [1]});
        assert_eq!(json!(read(sent).unwrap()), kept);
    }

    #[test]
    fn errors_name_the_field() {
        let rules = |rules: Value| json!({"title": "saw", "constraints": {"rules": rules}});
        for (sent, start) in [
            (json!({"title": "\u{200B}"}), "title: is required"),
            (json!({"title": "saw", "x_iwant_strict": true}), "x_iwant_strict: is a rule"),
            (json!({"title": "a\nb"}), "title: must be one line"),
            (json!({"title": "é".repeat(201)}), "title: has 201 characters"),
            (json!({"title": "saw", "price_cents": 1.5}), "price_cents: 1.5 is not a whole"),
            (json!({"title": "saw", "price_currency": "$"}), "price_currency: \"$\" is not"),
            (json!({"title": "saw", "location": {"lat": 91, "lng": 0}}), "location.lat: must"),
            (json!({"title": "saw", "location": {"lat": 1}}), "location: give lat and lng"),
            (json!({"title": "saw", "x_a": "a".repeat(8200)}), "x_* fields: 8210 bytes"),
            (json!({"title": "saw", "constraints": {"price_max": 1}}), "constraints.price_max:"),
            (rules(json!({"max_price": 1})), "constraints.rules.max_price: no such rule"),
            (rules(json!({"deadline": "soon"})), "constraints.rules.deadline: \"soon\""),
            (rules(json!({"local_only": true})), "constraints.rules.local_only: needs"),
            (rules(json!({"price_min": 2, "price_max": 1})), "constraints.rules.price_min:"),
            (
                rules(json!({"brand_allowlist": vec!["a"; 501]})),
                "constraints.rules.brand_allowlist: has 501 entries",
            ),
            (
                rules(json!({"condition_min": "good", "condition_exact": "new"})),
                "constraints.rules.condition_exact:",
            ),
        ] {
            let message = read(sent).unwrap_err();
            assert!(message.starts_with(start), "{message:?} should start with {start:?}");
        }
    }

    #[test]
    fn a_bare_amount_takes_the_default_currency() {
        let currency = |sent| read(sent).unwrap().currency(Currency::EUR);
        assert_eq!(currency(json!({"title": "saw"})), None);
        assert_eq!(currency(json!({"title": "saw", "price_cents": 1})), Some(Currency::EUR));
        assert_eq!(currency(json!({"title": "saw", "price_currency": "usd"})), Some(Currency::USD));
    }
}
