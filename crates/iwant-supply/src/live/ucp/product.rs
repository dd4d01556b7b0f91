//! A product that a shop's search found.

use iwant_core::{Amount, Currency, Listing, Sale};
use serde::Deserialize;
use url::Url;

use crate::record::option_key;
use crate::value::{html, words};

/// The units that mean one piece.
const PIECES: [&str; 3] = ["C62", "EA", "H87"];

#[derive(Deserialize)]
pub(super) struct Product {
    id: Option<String>,
    #[serde(flatten)]
    shared: Shown,
    variants: Vec<Variant>,
}

/// What a product and a variant both have. A variant's own wins.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Shown {
    title: String,
    description: Description,
    url: Option<String>,
    media: Vec<Media>,
    categories: Vec<Valued>,
}

#[derive(Deserialize)]
struct Variant {
    id: String,
    price: Price,
    list_price: Option<Price>,
    quantity_unit: Option<Unit>,
    #[serde(flatten)]
    own: Shown,
    #[serde(default)]
    barcodes: Vec<Valued>,
    #[serde(default)]
    availability: Availability,
    #[serde(default)]
    options: Vec<Choice>,
}

#[derive(Default, Deserialize)]
struct Description {
    plain: Option<String>,
    markdown: Option<String>,
    html: Option<String>,
}

#[derive(Deserialize)]
struct Price {
    amount: Amount,
    currency: Currency,
}

/// What a price is for, where that is not one piece.
#[derive(Deserialize)]
struct Unit {
    /// A code of UN/ECE Recommendation 20.
    unit: String,
    display_text: Option<String>,
}

#[derive(Deserialize)]
struct Media {
    r#type: String,
    url: String,
}

#[derive(Deserialize)]
struct Valued {
    value: String,
}

#[derive(Default, Deserialize)]
struct Availability {
    available: Option<bool>,
    status: Option<String>,
}

#[derive(Deserialize)]
struct Choice {
    name: String,
    label: String,
}

impl Description {
    fn text(&self) -> Option<String> {
        let text = self.plain.clone().or_else(|| self.html.as_deref().map(html::to_text));
        text.or_else(|| self.markdown.clone()).filter(|text| !text.trim().is_empty())
    }
}

impl Product {
    pub(super) fn listings(self, shop: &Url) -> impl Iterator<Item = Listing> + use<'_> {
        let Self { id, shared, variants } = self;
        let group_id = id.filter(|_| variants.len() > 1);
        let shared_text = shared.description.text();
        variants.into_iter().map(
            move |Variant {
                      id,
                      price,
                      list_price,
                      quantity_unit,
                      own,
                      barcodes,
                      availability,
                      options,
                  }| {
                // A variant's title may be whole, or no more than "Size 10".
                let title = match own.title.as_str() {
                    whole if whole.contains(&shared.title) => whole.to_owned(),
                    "" | "Default Title" => shared.title.clone(),
                    part => format!("{} - {part}", shared.title),
                };
                let unit = quantity_unit.filter(|it| !PIECES.contains(&it.unit.as_str()));
                let unit = unit.map(|it| it.display_text.unwrap_or(it.unit));
                let title = unit.iter().fold(title, |title, unit| format!("{title} (per {unit})"));
                let mut listing = Listing::new(id, title, price.amount, price.currency);
                listing.group_id.clone_from(&group_id);
                let regular = list_price
                    .filter(|it| it.currency == price.currency && it.amount > price.amount);
                listing.sale = regular.map(|regular| Sale::new(price.amount, regular.amount));
                listing.description = own.description.text().or_else(|| shared_text.clone());
                listing.url =
                    own.url.or_else(|| shared.url.clone()).or_else(|| Some(shop.to_string()));
                let images =
                    own.media.iter().chain(&shared.media).filter(|media| media.r#type == "image");
                listing.images = images.map(|image| image.url.clone()).collect();
                let category = own.categories.first().or(shared.categories.first());
                listing.product_type = category.map(|category| category.value.clone());
                listing.gtin = barcodes.iter().find_map(|barcode| words::gtin(&barcode.value));
                let is_promised =
                    matches!(availability.status.as_deref(), Some("preorder" | "backorder"));
                listing.in_stock = availability.available.filter(|_| !is_promised);
                let choices = options
                    .into_iter()
                    .map(|choice| (option_key(&choice.name), choice.label.into()));
                listing.attributes =
                    choices.chain(unit.map(|unit| ("price_per".into(), unit.into()))).collect();
                listing
            },
        )
    }
}
