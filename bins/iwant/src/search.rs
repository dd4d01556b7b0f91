//! `iwant search`: what an agent would be shown, and why.

use anyhow::{Context as _, Result};
use comfy_table::{CellAlignment, Table};
use iwant_app::{Settings, process};
use iwant_core::{
    Condition, Currency, Demand, JsonObject, Listing, Match, MatchResponse, ModePreference, limits,
    wire,
};
use serde_json::{Value, json};

use crate::output;

#[derive(clap::Args)]
pub(crate) struct Command {
    /// What is wanted, such as "cordless drill under $150"
    title: String,
    #[command(flatten, next_help_heading = "Rules")]
    rules: Rules,
    /// Matches to show, at most 50
    #[arg(long, default_value_t = limits::DEFAULT_PAGE_SIZE, help_heading = "Output")]
    limit: usize,
    /// Continue after an earlier page of the same search
    #[arg(long, help_heading = "Output")]
    cursor: Option<String>,
    /// Print the reply that an agent gets
    #[arg(long, help_heading = "Output")]
    json: bool,
    /// Show what each match earned for each word
    #[arg(long, help_heading = "Output")]
    explain: bool,
    /// Explain this listing alone, whether or not it matches
    #[arg(long, value_name = "SOURCE/ID", help_heading = "Output")]
    listing: Option<String>,
}

#[derive(clap::Args)]
struct Rules {
    /// The highest price, such as 149.99
    #[arg(long, value_name = "AMOUNT")]
    max_price: Option<f64>,
    /// The lowest price
    #[arg(long, value_name = "AMOUNT")]
    min_price: Option<f64>,
    /// The currency of prices and listings, such as EUR
    #[arg(long, value_name = "CODE")]
    currency: Option<Currency>,
    /// The worst acceptable condition: new, like-new, good, fair or used
    #[arg(long)]
    condition: Option<Condition>,
    /// The kind of supply: new, used or any
    #[arg(long)]
    mode: Option<ModePreference>,
    /// Only this brand; may be repeated
    #[arg(long)]
    brand: Vec<String>,
    /// Not this brand; may be repeated
    #[arg(long, value_name = "BRAND")]
    not_brand: Vec<String>,
    /// A spec, such as voltage=18 or torque_range_ftlb=25-100; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = spec)]
    spec: Vec<(String, Value)>,
    /// Only supply around these coordinates
    #[arg(long, value_name = "LAT,LNG", value_parser = coordinates, allow_hyphen_values = true)]
    near: Option<(f64, f64)>,
    /// How far around them [default: 50]
    #[arg(long, value_name = "KM", requires = "near")]
    radius_km: Option<f64>,
    /// A rule that may bend, such as price_max; may be repeated
    #[arg(long, value_name = "RULE")]
    negotiable: Vec<String>,
    /// Leave out listings that do not say whether they meet a rule
    #[arg(long)]
    strict: bool,
}

fn spec(text: &str) -> Result<(String, Value)> {
    let (key, value) = text.split_once('=').context("write KEY=VALUE, such as voltage=18")?;
    Ok((key.to_owned(), serde_json::from_str(value).unwrap_or_else(|_| value.into())))
}

fn coordinates(text: &str) -> Result<(f64, f64)> {
    let parsed = text
        .split_once(',')
        .and_then(|(lat, lng)| lat.trim().parse().ok().zip(lng.trim().parse().ok()));
    parsed.context("write latitude and longitude, such as 48.72,21.26")
}

impl Rules {
    fn demand(&self, title: &str, default_currency: Currency) -> Result<Demand> {
        let currency = self.currency.unwrap_or(default_currency);
        let minor_units = |major: Option<f64>| {
            let amount = major.map(|major| {
                currency.round(major).context("a price must be a number such as 149.99")
            });
            amount.transpose()
        };
        let rules = json!({
            "price_max": minor_units(self.max_price)?,
            "price_min": minor_units(self.min_price)?,
            "condition_min": self.condition,
            "brand_allowlist": self.brand,
            "brand_blocklist": self.not_brand,
            "specs": self.spec.iter().cloned().collect::<JsonObject>(),
            "local_only": self.near.is_some(),
            "x_iwant_strict": self.strict,
        });
        let demand: Demand = wire::with_paths(json!({
            "title": title,
            "price_currency": self.currency,
            "mode": self.mode,
            "location": self.near.map(|(lat, lng)| json!({"lat": lat, "lng": lng, "radius_km": self.radius_km})),
            "constraints": {"rules": rules, "negotiable": self.negotiable},
        }))?;
        Ok(demand.validated()?)
    }
}

impl Command {
    pub(crate) async fn run(self, settings: Settings) -> Result<()> {
        let app = process::build(settings).await?;
        app.catch_up().await?;

        let search = app.search();
        let demand =
            self.rules.demand(&self.title, search.matcher().currency(&Demand::new(&self.title)))?;
        let mut options = search.options();
        (options.limit, options.cursor) = (self.limit, self.cursor);
        let found = search.find(&demand, options).await?;
        let (query, reader) = (found.judge.query(), found.judge.reader());
        let explain = |listing: &Listing| query.explain(&reader.read_listing(listing));

        if let Some(name) = &self.listing {
            let (source, id) = name.split_once('/').context("write --listing as SOURCE/ID")?;
            let listing = app.store().listing(source, id).await?;
            let listing =
                listing.with_context(|| format!("the source {source:?} has no listing {id:?}"))?;
            if self.json {
                return output::print_json(&explain(&listing));
            }
            query.notes().iter().for_each(|note| eprintln!("{note}"));
            return output::print(format_args!("{name}: {}\n{}", listing.title, explain(&listing)));
        }

        let response = found.response;
        if self.json {
            let mut reply = json!(response);
            for (index, listing) in found.listings.iter().enumerate().filter(|_| self.explain) {
                reply["matches"][index]["x_iwant_explanation"] = json!(explain(listing));
            }
            return output::print_json(&reply);
        }
        if self.explain {
            output::print(query.relevance().wording())?;
            for (shown, listing) in response.matches.iter().zip(&found.listings) {
                output::print(format_args!(
                    "{}: {}\n{}\n",
                    name(shown),
                    shown.title,
                    explain(listing)
                ))?;
            }
        } else if !response.matches.is_empty() {
            let remark = |shown: &Match| match shown.unverified.as_slice() {
                [] => String::new(),
                rules => format!("unverified: {}", rules.join(", ")),
            };
            output::print(
                table(response.matches.iter().map(|shown| (shown, remark(shown)))).trim_fmt(),
            )?;
        }
        print_the_rest(&response)
    }
}

fn print_the_rest(response: &MatchResponse) -> Result<()> {
    if response.matches.is_empty() {
        eprintln!("No matches.");
    }
    if !response.near_misses.is_empty() {
        let rows = response.near_misses.iter().map(|miss| {
            let details: Vec<_> = miss.broken.iter().map(|rule| rule.detail.as_str()).collect();
            (&miss.listing, details.join(", "))
        });
        output::print(format_args!("\nNear misses:\n{}", table(rows).trim_fmt()))?;
    }
    response.notes.iter().for_each(|note| eprintln!("{note}"));
    if response.next_cursor.is_some() {
        eprintln!("There are more: raise --limit, or page with --json and --cursor.");
    }
    Ok(())
}

fn name(shown: &Match) -> String {
    format!("{}/{}", shown.source, shown.source_id)
}

fn table<'a>(rows: impl Iterator<Item = (&'a Match, String)>) -> Table {
    let mut table = output::table(["SCORE", "PRICE", "TITLE", "LISTING", ""]);
    for (shown, remark) in rows {
        let price = shown.price_currency.map(|currency| currency.format(shown.price_cents));
        let score = format!("{:.2}", shown.score);
        table.add_row([score, price.unwrap_or_default(), shown.title.clone(), name(shown), remark]);
    }
    if let Some(prices) = table.column_mut(1) {
        prices.set_cell_alignment(CellAlignment::Right);
    }
    table
}
