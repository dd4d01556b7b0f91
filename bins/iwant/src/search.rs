//! `iwant search`: what an agent would be shown, and why.

use anyhow::{Context as _, Result};
use comfy_table::{CellAlignment, Table};
use iwant_app::{App, Settings, process};
use iwant_core::{
    Condition, Currency, Demand, JsonObject, Listing, Match, MatchResponse, ModePreference, Sort,
    limits, wire,
};
use iwant_store::listings::SourcedListing;
use serde_json::{Value, json};

use crate::output;

/// Of each facet. `--json` has more.
const SHOWN_VALUES: usize = 8;

#[derive(clap::Args)]
pub(crate) struct Command {
    /// What is wanted, such as "cordless drill under $150"
    #[arg(required_unless_present = "like", default_value = "", hide_default_value = true)]
    title: String,
    #[command(flatten, next_help_heading = "Rules")]
    rules: Rules,
    /// Find things like this listing
    #[arg(long, value_name = "SOURCE/ID")]
    like: Option<String>,
    /// The order: price_asc, price_desc, distance or newest [default: by score]
    #[arg(long, help_heading = "Output")]
    sort: Option<Sort>,
    /// Count all matches, in total and by kind, brand and attribute
    #[arg(long, help_heading = "Output")]
    facets: bool,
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
    /// Any attribute, such as size=M, voltage=18 or bedrooms=2-3; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = spec)]
    spec: Vec<(String, Value)>,
    /// Where the buyer is: a town or region, such as "Austin, TX"
    #[arg(long, value_name = "NAME", group = "location")]
    place: Option<String>,
    /// Only supply around these coordinates
    #[arg(long, value_name = "LAT,LNG", value_parser = coordinates, allow_hyphen_values = true)]
    #[arg(group = "location")]
    near: Option<(f64, f64)>,
    /// How far around the place or the coordinates
    #[arg(long, value_name = "KM", requires = "location")]
    radius_km: Option<f64>,
    /// A rule that may bend, such as price_max; may be repeated
    #[arg(long, value_name = "RULE")]
    negotiable: Vec<String>,
    /// Leave out listings that do not say whether they meet a rule
    #[arg(long)]
    strict: bool,
    /// Make each variant of a product a match of its own
    #[arg(long)]
    each_variant: bool,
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
        let (lat, lng) = self.near.unzip();
        let location =
            json!({"text": self.place, "lat": lat, "lng": lng, "radius_km": self.radius_km});
        Ok(wire::with_paths(json!({
            "title": title,
            "price_currency": self.currency,
            "mode": self.mode,
            "location": (self.near.is_some() || self.place.is_some()).then_some(location),
            "x_iwant_group": self.each_variant.then_some(false),
            "constraints": {"rules": rules, "negotiable": self.negotiable},
        }))?)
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
        (options.sort, options.facets) = (self.sort, self.facets);
        let demand = match &self.like {
            Some(name) => {
                options.like = Some(named(&app, name).await?);
                demand.validated_beside_a_listing()?
            }
            None => demand.validated()?,
        };
        let found = search.find(&demand, options).await?;
        let (query, reader) = (found.judge.query(), found.judge.reader());
        let explain = |listing: &Listing| query.explain(&reader.read_listing(listing));

        if let Some(name) = &self.listing {
            let listing = named(&app, name).await?.listing;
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
            output::print(
                table(response.matches.iter().map(|shown| (shown, remark(shown)))).trim_fmt(),
            )?;
        }
        print_the_rest(&response)
    }
}

async fn named(app: &App, name: &str) -> Result<SourcedListing> {
    let (source, id) = name.split_once('/').context("name a listing as SOURCE/ID")?;
    let listing = app.store().listing(source, id).await?;
    let listing =
        listing.with_context(|| format!("the source {source:?} has no listing {id:?}"))?;
    Ok(SourcedListing { source: source.to_owned(), listing })
}

fn remark(shown: &Match) -> String {
    let variants = shown.variants.len();
    let remarks = [
        shown.location.clone(),
        shown.regular_price_cents.map(|_| "on sale".into()),
        (variants > 0).then(|| format!("{} variants", variants + 1)),
        (!shown.unverified.is_empty())
            .then(|| format!("unverified: {}", shown.unverified.join(", "))),
    ];
    remarks.into_iter().flatten().collect::<Vec<_>>().join("; ")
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
    if let (Some(total), Some(facets)) = (response.total, &response.facets) {
        let mut table = output::table([]);
        for (name, values) in facets {
            let values = values.iter().take(SHOWN_VALUES);
            let values: Vec<_> = values.map(|it| format!("{} ({})", it.value, it.count)).collect();
            table.add_row([name.clone(), values.join(", ")]);
        }
        output::print(format_args!("\n{total} in all:\n{}", table.trim_fmt()))?;
    }
    for suggestion in &response.suggestions {
        eprintln!("Would find something: {}", suggestion.change);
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
        let period = shown.price_period.map(|period| format!("/{period}")).unwrap_or_default();
        let price = shown.price_currency.map(|it| it.format(shown.price_cents) + &period);
        let score = format!("{:.2}", shown.score);
        table.add_row([score, price.unwrap_or_default(), shown.title.clone(), name(shown), remark]);
    }
    if let Some(prices) = table.column_mut(1) {
        prices.set_cell_alignment(CellAlignment::Right);
    }
    table
}
