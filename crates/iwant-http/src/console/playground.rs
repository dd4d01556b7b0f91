//! Runs a Want, and shows the request by which an agent would do the same.

use std::time::Instant;

use axum::response::Response;
use iwant_core::{Condition, Currency, Demand, Error, JsonObject, ListingName, Result, wire};
use iwant_service::console::Console;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::input::Fields;
use super::visit::Visitor;

/// A title can set these too, so they are named whether or not a field does.
const RULES_OF_A_TITLE: [&str; 2] = ["price_max", "condition_min"];
const OTHER_BUDGETS_AND_CONDITIONS: [&str; 4] =
    ["price_min", "shipping_max_cents", "total_price_max", "condition_exact"];
/// How the note begins that says when one of them is not set. The operator did not name it.
const UNUSED_NAMES: &str = "negotiable names";

/// The form as it was typed, so that it can be shown again.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct WantForm {
    title: String,
    budget: String,
    currency: String,
    condition: String,
    negotiable: bool,
    place: String,
    sort: String,
    rules: String,
    /// A listing to start from, as its source, a slash and its id.
    like: String,
}

/// It changes nothing, so its form is sent in the address, and can be reloaded or bookmarked.
pub(super) async fn show(visit: Visitor, Fields(form): Fields<WantForm>) -> Response {
    let mut values = form_values(&visit.console, &form);
    if form.title.is_empty() && form.like.is_empty() {
        values["catalogue"] = json!(visit.console.guide.description().await.ok());
        return visit.page("playground.html", values);
    }
    match search(&visit.console, &form, &mut values).await {
        Ok(()) => visit.page("playground.html", values),
        Err(error) => visit.refusal(&error, "playground.html", values),
    }
}

fn form_values(console: &Console, form: &WantForm) -> Value {
    json!({"form": form, "conditions": Condition::ALL, "default_currency": console.search.matcher().usual_currency()})
}

async fn search(console: &Console, form: &WantForm, values: &mut Value) -> Result<()> {
    let mut arguments = form.arguments(console.search.matcher().usual_currency())?;
    let demand: Demand =
        wire::with_paths(arguments.clone()).map_err(|cause| Error::invalid("rules", cause))?;
    let mut options = console.search.options();
    (options.sort, options.facets) = (given(&form.sort).map(str::parse).transpose()?, true);
    arguments["x_iwant_facets"] = true.into();
    if let Some(sort) = options.sort {
        arguments["x_iwant_sort"] = json!(sort);
    }
    let demand = match form.like.split_once('/') {
        Some((source, source_id)) => {
            arguments["x_iwant_like"] = json!({"source": source, "source_id": source_id});
            let name = ListingName { source: source.into(), source_id: source_id.into() };
            options.like = Some(console.search.listing(name).await?);
            demand.validated_beside_a_listing()?
        }
        None => demand.validated()?,
    };
    let began = Instant::now();
    let mut found = console.search.find(&demand, options).await?;
    values["milliseconds"] = (began.elapsed().as_secs_f64() * 1000.0).into();
    found.response.notes.retain(|note| !note.starts_with(UNUSED_NAMES));
    values["result"] = json!(found.response);
    values["request"] = curl(console.context.link(&["v1", "search"]).as_str(), &arguments).into();
    Ok(())
}

impl WantForm {
    fn arguments(&self, default_currency: Currency) -> Result<Value> {
        let mut arguments = json!({"title": self.title});
        let currency = given(&self.currency).map(str::parse::<Currency>).transpose()?;
        if let Some(budget) = given(&self.budget) {
            arguments["price_cents"] =
                minor_units(budget, currency.unwrap_or(default_currency))?.into();
        }
        if let Some(currency) = currency.or(given(&self.budget).and(Some(default_currency))) {
            arguments["price_currency"] = json!(currency);
        }
        if let Some(place) = given(&self.place) {
            arguments["location"] = json!({"text": place});
        }
        let mut rules: JsonObject = serde_json::from_str(given(&self.rules).unwrap_or("{}"))
            .map_err(|cause| {
                Error::invalid("rules", format_args!("must be a JSON object: {cause}"))
            })?;
        rules.extend(given(&self.condition).map(|least| ("condition_min".into(), least.into())));
        if self.negotiable {
            let stated =
                OTHER_BUDGETS_AND_CONDITIONS.into_iter().filter(|rule| rules.contains_key(*rule));
            arguments["constraints"]["negotiable"] =
                RULES_OF_A_TITLE.into_iter().chain(stated).collect();
        }
        if !rules.is_empty() {
            arguments["constraints"]["rules"] = rules.into();
        }
        Ok(arguments)
    }
}

fn given(field: &str) -> Option<&str> {
    Some(field.trim()).filter(|text| !text.is_empty())
}

/// A browser sends the number with a full stop, however its user writes it.
fn minor_units(budget: &str, currency: Currency) -> Result<u64> {
    let amount = budget.parse().ok().and_then(|major| currency.round(major));
    Ok(amount.ok_or_else(|| Error::invalid("budget", "must be an amount such as 149.99"))?.0)
}

fn curl(url: &str, arguments: &Value) -> String {
    let quoted = format!("{arguments:#}").replace('\'', r"'\''");
    format!("curl {url} \\\n  -H \"Authorization: Bearer $KEY\" \\\n  -d '{quoted}'")
}
