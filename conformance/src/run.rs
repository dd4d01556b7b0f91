//! What several checks build on. Each is made once, when it is first needed.

use std::time::{Duration, SystemTime};

use iwant_core::Timestamp;
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use crate::Suite;
use crate::receiver::{Delivered, Receiver};
use crate::server::Server;
use crate::verdict::{Stop, Verdict, skip};

pub(crate) const SEARCH: &str = "demand.search";
pub(crate) const CREATE_WANT: &str = "demand.create_want";

/// Above the price of nearly anything, in any currency, and still within 32 bits.
const BUDGET: u64 = 2_000_000_000;
/// Enough matches to show an order and several pages.
const ENOUGH_MATCHES: usize = 6;
const COMMON_GOODS: &str = "cordless drill, torque wrench, headphones, laptop, shirt, shoes, chair, \
    table, phone, camera, jacket, drill, wrench, knife, light, bicycle, watch, necklace, coffee, \
    black, white, steel";

pub(crate) struct Run {
    pub(crate) server: Server,
    pub(crate) receiver: Option<Receiver>,
    pub(crate) suite: Suite,
    sample: OnceCell<Verdict<Sample>>,
    want: OnceCell<Verdict<Value>>,
    pub(crate) watch: OnceCell<Verdict<Value>>,
    pub(crate) delivered: OnceCell<Verdict<Delivered>>,
}

/// A search that finds something.
pub(crate) struct Sample {
    pub(crate) arguments: Value,
    pub(crate) matches: Vec<Value>,
}

impl Run {
    pub(crate) fn new(server: Server, receiver: Option<Receiver>, suite: Suite) -> Self {
        Self {
            server,
            receiver,
            suite,
            sample: OnceCell::new(),
            want: OnceCell::new(),
            watch: OnceCell::new(),
            delivered: OnceCell::new(),
        }
    }

    pub(crate) async fn search(&self, arguments: Value) -> Verdict<Value> {
        self.server.call(SEARCH, arguments).await?.accepted()
    }

    pub(crate) async fn sample(&self) -> Verdict<&Sample> {
        self.sample.get_or_init(|| self.find_sample()).await.as_ref().map_err(Stop::as_obstacle)
    }

    async fn find_sample(&self) -> Verdict<Sample> {
        let titles =
            self.suite.query.as_deref().map_or(COMMON_GOODS.split(", ").collect(), |own| vec![own]);
        let mut best = Sample { arguments: Value::Null, matches: Vec::new() };
        for title in titles {
            // Most servers search without a price, and so tell us the currency of their supply.
            let found = match self.search(json!({"title": title})).await {
                Err(Stop::Failed(_)) => self.search(demand(title, "USD")).await?,
                found => found?,
            };
            if matches_in(&found).len() > best.matches.len() {
                let currency = found["matches"][0]["price_currency"].as_str().unwrap_or("USD");
                let arguments = demand(&format!("{title:.<5}"), currency);
                let matches = matches_in(&self.search(arguments.clone()).await?).to_vec();
                best = Sample { arguments, matches };
            }
            if best.matches.len() >= ENOUGH_MATCHES {
                break;
            }
        }
        if best.matches.is_empty() {
            return skip(
                "no search found a match; name something that the server has with --query",
            );
        }
        Ok(best)
    }

    /// The arguments of a valid Want, which has matches if any search had.
    pub(crate) async fn want_arguments(&self) -> Value {
        let arguments = self.sample().await.map(|sample| sample.arguments.clone());
        let expires_at = Timestamp::from(SystemTime::now()) + Duration::from_secs(3600);
        with(
            arguments.unwrap_or_else(|_| demand("Torque wrench", "USD")),
            json!({"expires_at": expires_at}),
        )
    }

    /// The reply to the creation of a Want.
    pub(crate) async fn created_want(&self) -> &Verdict<Value> {
        let create =
            async || self.server.call(CREATE_WANT, self.want_arguments().await).await?.accepted();
        self.want.get_or_init(create).await
    }

    pub(crate) async fn want(&self) -> Verdict<&Value> {
        self.created_want().await.as_ref().map_err(Stop::as_obstacle)
    }

    /// Skips a check of what 1.1 added, if the server shows no sign of that version.
    pub(crate) async fn needs_1_1(&self) -> Verdict {
        let has_new_tool = ["demand.capabilities", "demand.create_watch"]
            .map(|name| self.server.tool(name).is_some());
        if has_new_tool.contains(&true) || self.want().await?["want"]["protocol_version"] == "1.1" {
            Ok(())
        } else {
            skip("the server is of version 1.0")
        }
    }
}

fn demand(title: &str, currency: &str) -> Value {
    json!({"title": title, "price_cents": BUDGET, "price_currency": currency})
}

/// The object with these fields set, or removed where they are null.
pub(crate) fn with(mut object: Value, fields: Value) -> Value {
    if let (Some(object), Value::Object(fields)) = (object.as_object_mut(), fields) {
        object.extend(fields);
        object.retain(|_, value| !value.is_null());
    }
    object
}

pub(crate) fn matches_in(response: &Value) -> &[Value] {
    response["matches"].as_array().map_or(&[], Vec::as_slice)
}
