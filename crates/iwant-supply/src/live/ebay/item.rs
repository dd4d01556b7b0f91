//! An item that eBay's search found.

use iwant_core::{Amount, Category, Condition, Currency, Listing, Place};
use serde::Deserialize;

use crate::value::price::{Convention, Written};

const FOR_PARTS: &str = "7000";
pub(super) const CONDITIONS: [(Condition, &[&str]); 5] = [
    (Condition::New, &["1000"]),
    (Condition::LikeNew, &["1500", "2750", "2990"]),
    (Condition::Good, &["2000", "2010", "2020", "2030", "2500", "4000", "5000"]),
    (Condition::Fair, &["3010", "6000"]),
    (Condition::Used, &["1750", "3000"]),
];

/// What we take of an `ItemSummary`. The seller's name is personal data, and is left behind.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Item {
    item_id: String,
    title: String,
    price: Money,
    item_web_url: String,
    short_description: Option<String>,
    image: Option<Image>,
    #[serde(default)]
    additional_images: Vec<Image>,
    #[serde(default)]
    categories: Vec<ItemCategory>,
    condition: Option<String>,
    condition_id: Option<String>,
    #[serde(default)]
    shipping_options: Vec<Shipping>,
    item_location: Option<Address>,
    item_group_type: Option<String>,
}

#[derive(Deserialize)]
struct Money {
    value: String,
    currency: Currency,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Image {
    image_url: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ItemCategory {
    category_name: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Shipping {
    shipping_cost: Option<Money>,
}

#[derive(Deserialize)]
struct Address {
    city: Option<String>,
    country: Option<String>,
}

impl Money {
    fn amount(&self) -> Option<Amount> {
        let convention = Convention { stated: Some(self.currency), ..Convention::default() };
        Some(convention.read(Written { text: &self.value, is_number: true }).ok()?.0)
    }
}

impl Item {
    pub(super) fn listing(self) -> Option<Listing> {
        let condition_id = self.condition_id.as_deref().unwrap_or_default();
        if condition_id == FOR_PARTS {
            return None;
        }
        let currency = self.price.currency;
        let mut listing = Listing::new(self.item_id, self.title, self.price.amount()?, currency);
        (listing.url, listing.description) = (Some(self.item_web_url), self.short_description);
        let images = self.image.into_iter().chain(self.additional_images);
        listing.images = images.filter_map(|image| image.image_url).collect();
        if self.item_group_type.is_some() {
            // An id is `v1|LISTING|VARIATION`. The title is that of them all.
            listing.group_id =
                Some(listing.source_id.split('|').nth(1).unwrap_or(&listing.source_id).to_owned());
            let remark = "several; this price is for one of them, and others may cost more";
            listing.attributes.insert("variations".into(), remark.into());
        }
        listing.category = Some(Category::Goods);
        listing.product_type =
            self.categories.into_iter().find_map(|category| category.category_name);
        listing.condition =
            CONDITIONS.iter().find(|(_, ids)| ids.contains(&condition_id)).map(|row| row.0);
        listing.attributes.extend(self.condition.map(|words| ("condition".into(), words.into())));
        let costs = self.shipping_options.iter().filter_map(|option| option.shipping_cost.as_ref());
        listing.shipping_cents =
            costs.filter(|cost| cost.currency == currency).filter_map(Money::amount).min();
        listing.ships = (!self.shipping_options.is_empty()).then_some(true);
        listing.location = self.item_location.map(|Address { city, country }| {
            let mut place = Place::default();
            place.text = Some(city.into_iter().chain(country).collect::<Vec<_>>().join(", "));
            place
        });
        Some(listing)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_keep_the_currencys_own_decimals() {
        for (value, code, minor) in
            [("0.05", "USD", 5), ("1200", "JPY", 1200), ("1.250", "KWD", 1250)]
        {
            let money = Money { value: value.into(), currency: code.parse().unwrap() };
            assert_eq!(money.amount(), Some(Amount(minor)));
            assert_eq!(money.currency.decimal(Amount(minor)), value);
        }
    }
}
