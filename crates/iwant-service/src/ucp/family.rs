//! The listings that are variants of one product, and how UCP shows them.
//!
//! A variant's id is `source:source_id`, and that of a product with variants is `source/group_id`.
//! A source's name has neither sign. A listing without variants is its own product.

use iwant_core::{Listing, Match, text};
use serde_json::{Value, json};

use super::reply::{
    Availability, Barcode, Category, Description, Media, OptionValue, Price, PriceRange, Product,
    ProductOption, Variant,
};
use super::request::Selection;
use crate::Context;

/// As in a match. Reading one product gives its whole description.
const DESCRIPTION_CHARS: usize = 300;

pub(super) enum Id<'a> {
    Variant { source: &'a str, source_id: &'a str },
    Product { source: &'a str, group_id: &'a str },
}

impl<'a> Id<'a> {
    pub(super) fn read(id: &'a str) -> Option<Self> {
        let (source, rest) = id.split_at(id.find([':', '/'])?);
        Some(match rest.split_at(1) {
            (":", source_id) => Self::Variant { source, source_id },
            (_, group_id) => Self::Product { source, group_id },
        })
    }
}

pub(super) struct Family {
    source: String,
    /// The product's id.
    pub(super) id: String,
    /// There is at least one. Those that can be bought come first, the cheapest leading.
    pub(super) members: Vec<Listing>,
    /// The attributes in which they differ.
    options: Vec<String>,
}

impl Family {
    /// `indexed` is what the index has of the product. An embedder's catalogue has no index, and
    /// one may lag behind the listing that was `named`.
    pub(super) fn new(source: &str, named: Listing, indexed: Vec<Listing>) -> Self {
        let id = match &named.group_id {
            Some(group_id) if !indexed.is_empty() => format!("{source}/{group_id}"),
            _ => variant_id(source, &named),
        };
        let mut members = indexed;
        members.retain(|member| member.source_id != named.source_id);
        members.push(named);
        members.sort_by_cached_key(|it| (!is_available(it), it.price_cents, it.source_id.clone()));

        let mut options: Vec<_> = members.iter().flat_map(|it| it.attributes.keys()).collect();
        options.sort_unstable();
        options.dedup();
        options.retain(|name| members.iter().any(|it| label(it, name) != label(&members[0], name)));
        Self { source: source.into(), id, options: options.into_iter().cloned().collect(), members }
    }

    pub(super) fn member(&self, source_id: &str) -> Option<&Listing> {
        self.members.iter().find(|member| member.source_id == source_id)
    }

    pub(super) fn options_of(&self, member: &Listing) -> Vec<Selection> {
        let selection =
            |name: &String| Some(Selection { name: name.clone(), label: label(member, name)? });
        self.options.iter().filter_map(selection).collect()
    }

    /// The members that have all of these options.
    pub(super) fn having(&self, selected: &[Selection]) -> impl Iterator<Item = &Listing> {
        self.members.iter().filter(|member| {
            let own = self.options_of(member);
            selected.iter().all(|wanted| own.iter().any(|option| option.is(wanted)))
        })
    }

    /// The product with a featured member and some others.
    pub(super) fn show<'a>(
        &self,
        context: &Context,
        featured: &'a Listing,
        others: impl Iterator<Item = &'a Listing>,
    ) -> Product {
        let others = others.filter(|other| other.source_id != featured.source_id);
        let variants: Vec<_> =
            [featured].into_iter().chain(others).map(|it| self.variant(context, it)).collect();
        let currency = featured.price_currency;
        let comparable = self.members.iter().filter(|member| member.price_currency == currency);
        let prices = comparable.map(|member| member.price_cents);
        let [min, max] = [prices.clone().min(), prices.max()]
            .map(|amount| Price { amount: amount.unwrap_or(featured.price_cents), currency });
        let category = |path: &String| Category { value: path.clone(), taxonomy: "merchant" };
        Product {
            id: self.id.clone(),
            title: self.title(featured),
            description: summary(featured),
            url: variants[0].url.clone(),
            categories: featured.product_type.iter().map(category).collect(),
            price_range: PriceRange { min, max },
            media: featured.images.iter().map(|url| image(url)).collect(),
            options: self.options.iter().map(|name| self.option(name)).collect(),
            selected: None,
            variants,
        }
    }

    /// Says of each option's values whether they go with the rest of a selection.
    pub(super) fn select(&self, product: &mut Product, selected: Vec<Selection>) {
        for ProductOption { name, values } in &mut product.options {
            for value in values {
                let mut changed = selected.clone();
                changed.retain(|other| !other.name.eq_ignore_ascii_case(name));
                changed.push(Selection { name: name.clone(), label: value.label.clone() });
                value.exists = Some(self.having(&changed).next().is_some());
                value.available = Some(self.having(&changed).any(is_available));
            }
        }
        product.selected = Some(selected);
    }

    /// The words that all members' titles share, if those are most of them.
    fn title(&self, featured: &Listing) -> String {
        let bare = |word: &str| word.trim_matches(|it: char| !it.is_alphanumeric()).to_owned();
        let has = |member: &Listing, word| member.title.split(' ').any(|it| bare(it) == bare(word));
        let words = featured.title.split(' ');
        let shared = words.filter(|word| self.members.iter().all(|member| has(member, *word)));
        let shared = shared.collect::<Vec<_>>().join(" ");
        let shared = shared.trim_end_matches([' ', ',', '-', '/']);
        if shared.len() * 2 < featured.title.len() { &featured.title } else { shared }.into()
    }

    fn option(&self, name: &str) -> ProductOption {
        let mut labels: Vec<_> = self.members.iter().filter_map(|it| label(it, name)).collect();
        labels.sort_unstable();
        labels.dedup();
        let value = |label| OptionValue { label, exists: None, available: None };
        ProductOption { name: name.into(), values: labels.into_iter().map(value).collect() }
    }

    fn variant(&self, context: &Context, member: &Listing) -> Variant {
        // By way of a match, which has only what an agent may see.
        let own_page = || context.listing_page(&self.source, &member.source_id).into();
        let shown = Match::new(&self.source, member, 0.0, own_page);
        let facts = [
            ("condition", json!(shown.condition)),
            ("location", json!(shown.location)),
            ("shipping_cents", json!(shown.shipping_cents)),
            ("price_period", json!(shown.price_period)),
        ];
        let mut metadata = shown.attributes;
        let stated = facts.into_iter().filter(|(_, value)| !value.is_null());
        metadata.extend(stated.map(|(name, value)| (name.to_owned(), value)));
        let price = |amount| Price { amount, currency: member.price_currency };
        let status = member.in_stock.map(|is_in| if is_in { "in_stock" } else { "out_of_stock" });
        let barcode = |gtin: &String| Barcode { r#type: "GTIN", value: gtin.clone() };
        Variant {
            id: variant_id(&self.source, member),
            sku: shown.source_id,
            title: shown.title,
            description: summary(member),
            url: shown.url,
            price: price(member.price_cents),
            list_price: shown.regular_price_cents.map(price),
            availability: Availability { available: is_available(member), status },
            options: self.options_of(member),
            barcodes: member.gtin.iter().map(barcode).collect(),
            media: member.images.iter().take(1).map(|url| image(url)).collect(),
            metadata,
            inputs: None,
        }
    }
}

fn variant_id(source: &str, listing: &Listing) -> String {
    format!("{source}:{}", listing.source_id)
}

/// A preorder states no stock, and can be bought.
fn is_available(listing: &Listing) -> bool {
    listing.in_stock != Some(false)
}

fn label(listing: &Listing, option: &str) -> Option<String> {
    match listing.attributes.get(option)? {
        Value::String(text) => Some(text.clone()),
        plain @ (Value::Number(_) | Value::Bool(_)) => Some(plain.to_string()),
        _ => None,
    }
}

/// UCP requires a description.
fn summary(listing: &Listing) -> Description {
    let text = listing.description.as_ref().unwrap_or(&listing.title);
    Description { plain: text::excerpt(text, DESCRIPTION_CHARS) }
}

fn image(url: &str) -> Media {
    Media { r#type: "image", url: url.into() }
}
