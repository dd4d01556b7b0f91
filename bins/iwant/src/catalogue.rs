//! `iwant catalogue`.

use anyhow::Result;
use iwant_app::{App, Settings};
use iwant_service::catalogue::{Description, Values};

use crate::output::{print, print_json, table};

pub(crate) async fn run(mut settings: Settings, json: bool) -> Result<()> {
    // Counting needs no model, nor the vectors that come with one.
    settings.meaning = Some("off".into());
    let app = App::builder(settings).build().await?;
    app.catch_up().await?;
    let description = app.describe_catalogue().await?;
    if json { print_json(&description) } else { show(description) }
}

fn show(description: Description) -> Result<()> {
    let Description { summary, price_currency, kinds, brands, places, attributes, .. } =
        description;
    let mut sold = table(["KIND", "PRODUCTS", "PRICES"]);
    for kind in kinds {
        let prices = kind.price_cents.zip(price_currency);
        let prices =
            prices.map(|(range, currency)| range.map(|it| currency.format(it)).join(" to "));
        sold.add_row([kind.kind, kind.count.to_string(), prices.unwrap_or_default()]);
    }
    let named = [("brand", brands), ("place", places)].into_iter().filter(|it| !it.1.is_empty());
    let named = named.map(|(name, values)| (name.to_owned(), Values::Listed(values)));
    let mut choices = table(["ATTRIBUTE", "VALUES"]);
    for (name, values) in named.chain(attributes) {
        let values = match values {
            Values::Listed(values) => values.join("; "),
            Values::Range { min, max } => format!("{min} to {max}"),
        };
        choices.add_row([name, values]);
    }
    print(format_args!("{summary}\n\n{}\n\n{}", sold.trim_fmt(), choices.trim_fmt()))
}
