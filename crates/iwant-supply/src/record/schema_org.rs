//! schema.org's products, with their variants and offers.

use serde_json::Value;

use super::nested::{member, one_or_many, scalar};
use super::{Field, Record, Vocabulary};
use crate::Result;

const PRODUCTS: &[&str] =
    &["Product", "ProductGroup", "ProductModel", "IndividualProduct", "Vehicle", "Car", "Book"];

/// Hands over a record for each thing on offer in a JSON-LD value.
pub(crate) fn products(
    value: &Value,
    vocabulary: &Vocabulary,
    each: &mut dyn FnMut(Record) -> Result<()>,
) -> Result<()> {
    for node in one_or_many(value) {
        if is_a(node, PRODUCTS) {
            product(node, None, vocabulary, each)?;
        } else {
            // Related and similar products are not followed: the page does not offer them.
            for holder in ["graph", "mainentity", "itemlistelement", "item"] {
                member(node, holder).map_or(Ok(()), |held| products(held, vocabulary, each))?;
            }
        }
    }
    Ok(())
}

fn product(
    node: &Value,
    group: Option<&Record>,
    vocabulary: &Vocabulary,
    each: &mut dyn FnMut(Record) -> Result<()>,
) -> Result<()> {
    let mut record = record_of(node, vocabulary);
    if let Some(group) = group {
        record.become_variant_of(group);
    }
    if let Some(variants) = member(node, "hasvariant") {
        return one_or_many(variants)
            .iter()
            .try_for_each(|variant| product(variant, Some(&record), vocabulary, each));
    }
    // An aggregate's lowest price is no price, but the offers within it have theirs.
    let offers = member(node, "offers").map_or(&[][..], one_or_many).iter();
    let offers: Vec<_> =
        offers.flat_map(|it| one_or_many(member(it, "offers").unwrap_or(it))).collect();
    let is_alone = offers.len() <= 1;
    let offers = offers.into_iter().map(|node| offer(node, vocabulary));
    for mut offer in
        offers.chain(is_alone.then(Record::default)).take(if is_alone { 1 } else { usize::MAX })
    {
        let (sku, url) = (record.get(Field::Id), record.get(Field::Url));
        let (own_sku, own_url) = (offer.get(Field::Id), offer.get(Field::Url));
        let id = if is_alone { sku.or(own_sku).or(own_url) } else { own_sku.or(own_url).or(sku) };
        if let Some(id) =
            id.or(url).map(str::to_owned).or_else(|| node["@id"].as_str().map(str::to_owned))
        {
            offer.set(Field::Id, id);
        }
        if is_alone {
            offer.remove(Field::Title);
        }
        offer.become_variant_of(&record);
        each(offer)?;
    }
    Ok(())
}

fn offer(node: &Value, vocabulary: &Vocabulary) -> Record {
    let mut offer = record_of(node, vocabulary);
    // A price with a type is a list or struck-through price, unless the type is the sale's.
    let is_charged = |price: &&Value| {
        let kind = member(price, "pricetype").and_then(scalar);
        kind.is_none_or(|kind| kind.ends_with("SalePrice"))
            && member(price, "validformembertier").is_none()
    };
    let prices = member(node, "pricespecification").map_or(&[][..], one_or_many);
    if let Some(price) = prices.iter().find(is_charged) {
        let mut price = record_of(price, vocabulary);
        price.entries.retain(|entry| matches!(entry.field, Field::Price | Field::Currency));
        offer.inherit(&price);
    }
    offer
}

fn record_of(node: &Value, vocabulary: &Vocabulary) -> Record {
    node.as_object().map(|object| Record::from_object(object, vocabulary)).unwrap_or_default()
}

fn is_a(node: &Value, types: &[&str]) -> bool {
    let names = member(node, "type").map_or(&[][..], one_or_many).iter().filter_map(Value::as_str);
    names
        .filter_map(|name| name.rsplit(['/', ':']).next())
        .any(|name| types.iter().any(|it| it.eq_ignore_ascii_case(name)))
}
