//! What records mean. Every reader fills a [`Record`], and one function makes a listing of it.

mod fields;
mod listing;
mod nested;
mod schema_org;
mod shopify;
mod vocabulary;
mod woocommerce;

use serde::{Deserialize, Serialize};

pub(crate) use self::fields::Field;
pub(crate) use self::nested::{member, variants};
pub(crate) use self::schema_org::products as schema_org_products;
pub(crate) use self::shopify::ShopifyRows;
pub(crate) use self::vocabulary::{Meaning, Vocabulary, fold_name, recognise};
pub(crate) use self::woocommerce::WooCommerceRows;
use crate::value::price::Written;
use crate::value::shipping::{self, Rate};

/// What a feed says about one thing, sorted into fields but still as it was written.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Record {
    /// By rank.
    entries: Vec<Entry>,
    attributes: Vec<(String, String)>,
    rates: Vec<Rate>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Entry {
    field: Field,
    rank: u16,
    text: String,
    is_number: bool,
}

/// Far more values than a listing keeps, and few enough that looking through them stays cheap.
const MOST_OF_A_KIND: usize = 128;

impl Record {
    /// Adds a value that stood under `name`. An empty one says nothing.
    pub(crate) fn add(&mut self, meaning: Meaning, name: &str, value: Written) {
        let text = value.text.trim();
        match meaning {
            _ if text.is_empty() => {}
            Meaning::Field(Field::Ignored, _) => {}
            Meaning::Field(Field::Shipping, _) => self.rates.extend(shipping::rates(text, name)),
            Meaning::Field(field, rank) => {
                self.insert(Entry {
                    field,
                    rank,
                    text: text.to_owned(),
                    is_number: value.is_number,
                });
            }
            Meaning::Attribute(key) => self.add_attribute(&key, text),
        }
    }

    fn insert(&mut self, entry: Entry) {
        if self.entries.len() < MOST_OF_A_KIND
            || self.all(entry.field).nth(MOST_OF_A_KIND).is_none()
        {
            let place = self.entries.partition_point(|other| other.rank <= entry.rank);
            self.entries.insert(place, entry);
        }
    }

    fn add_attribute(&mut self, key: &str, value: &str) {
        if let Some((_, held)) = self.attributes.iter_mut().find(|(held, _)| held == key) {
            if held != value {
                held.extend([", ", value]);
            }
        } else if self.attributes.len() < MOST_OF_A_KIND {
            self.attributes.push((key.to_owned(), value.to_owned()));
        }
    }

    /// Replaces all values of a field.
    pub(crate) fn set(&mut self, field: Field, text: impl Into<String>) {
        self.remove(field);
        self.entries.insert(0, Entry { field, rank: 0, text: text.into(), is_number: false });
    }

    fn remove(&mut self, field: Field) {
        self.entries.retain(|entry| entry.field != field);
    }

    pub(crate) fn get(&self, field: Field) -> Option<&str> {
        self.all(field).next()
    }

    fn all(&self, field: Field) -> impl Iterator<Item = &str> {
        self.entries_of(field).map(|entry| entry.text.as_str())
    }

    fn entries_of(&self, field: Field) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(move |entry| entry.field == field)
    }

    fn written(&self, field: Field) -> Option<Written<'_>> {
        self.entries_of(field)
            .next()
            .map(|entry| Written { text: &entry.text, is_number: entry.is_number })
    }

    /// Takes from its product what a variant does not say itself, but never the id.
    fn inherit(&mut self, product: &Self) {
        let is_wanted = |entry: &&Entry| match entry.field {
            Field::Id | Field::Sku | Field::OptionValue => false,
            Field::Image | Field::Status => true,
            field => self.get(field).is_none(),
        };
        let inherited: Vec<_> = product.entries.iter().filter(is_wanted).cloned().collect();
        self.entries.extend(inherited);
        for (key, value) in &product.attributes {
            if !self.attributes.iter().any(|(own, _)| own.eq_ignore_ascii_case(key)) {
                self.attributes.push((key.clone(), value.clone()));
            }
        }
        if self.rates.is_empty() {
            self.rates.clone_from(&product.rates);
        }
    }

    /// Turns numbered options into attributes, under the names that `product` gives them.
    fn name_options(&mut self, product: &Self) {
        for (place, name) in (1..).zip(product.entries_of(Field::OptionName)) {
            // Names in a JSON list have no number of their own.
            let number = if name.rank < vocabulary::RANK_STEP { name.rank } else { place };
            let value = self.entries_of(Field::OptionValue).find(|value| value.rank == number);
            if let Some(value) =
                value.map(|value| value.text.clone()).filter(|value| value != NO_OPTIONS)
            {
                self.add_attribute(&name.text, &value);
            }
        }
    }

    /// Sets the title to the product's and the variant's together, unless one holds the other.
    fn join_titles(&mut self, product: &str, variant: &str) {
        let title = if variant.is_empty() || variant == NO_OPTIONS {
            product.to_owned()
        } else if variant.to_lowercase().contains(&product.to_lowercase()) {
            variant.to_owned()
        } else {
            format!("{product} - {variant}")
        };
        self.set(Field::Title, title);
    }
}

/// What Shopify calls the only variant of a product.
const NO_OPTIONS: &str = "Default Title";
