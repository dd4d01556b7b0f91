//! schema.org's products, with their variants and offers.

use serde_json::Value;

use super::nested::{member, one_or_many, scalar};
use super::{Field, Naming, Record, Vocabulary};
use crate::skip::Skip;
use crate::{Result, SkipReason};

/// `Product` with its subtypes, and `Book`, which shops use in its place.
const PRODUCTS: &str = "Product ProductGroup ProductModel ProductCollection IndividualProduct \
    SomeProducts DietarySupplement Drug Vehicle Car Motorcycle MotorizedBicycle BusOrCoach Book";

/// Related and similar products are not among these: the page does not offer them.
const HOLDERS: [&str; 4] = ["graph", "mainentity", "itemlistelement", "item"];

/// What marks a price as a member's, a payment of several, or that of a unit.
const PARTIAL_PRICES: &str =
    "validformembertier pricecomponenttype billingduration referencequantity";

/// Hands over each thing on offer in a JSON-LD value: its record, or why it is no product.
pub(super) fn products(
    value: &Value,
    vocabulary: &Vocabulary,
    each: &mut dyn FnMut(Result<Record, Skip>) -> Result<()>,
) -> Result<()> {
    for node in one_or_many(value) {
        let mut held = HOLDERS.iter().filter_map(|holder| member(node, holder)).peekable();
        if types(node).any(is_product) {
            product(node, None, vocabulary, &mut |record| each(Ok(record)))?;
        } else if held.peek().is_none() && member(node, "offers").is_some() {
            each(Err(no_product(node, vocabulary)))?;
        } else {
            held.try_for_each(|held| products(held, vocabulary, each))?;
        }
    }
    Ok(())
}

fn no_product(node: &Value, vocabulary: &Vocabulary) -> Skip {
    let kind = types(node).next().unwrap_or("missing");
    let message = format!("its @type is {kind}; if it is a product, make that Product");
    Skip::new(SkipReason::InvalidValue, message).with_id(record_of(node, vocabulary).get(Field::Id))
}

fn product(
    node: &Value,
    group: Option<&Record>,
    vocabulary: &Vocabulary,
    each: &mut dyn FnMut(Record) -> Result<()>,
) -> Result<()> {
    let mut record = record_of(node, vocabulary);
    if let Some(group) = group {
        record.options = record.usual_options();
        record.become_nested_variant_of(group);
    }
    let name =
        [Field::Group, Field::Id, Field::Url, Field::Title].iter().find_map(|it| record.get(*it));
    let name = name.unwrap_or_default().to_owned();
    if let Some(variants) = member(node, "hasvariant") {
        record.set(Field::Group, name);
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
        offer.become_nested_variant_of(&record);
        (offer.is_variant, offer.options) = (record.is_variant, record.options.clone());
        if offer.naming == Naming::Shared {
            offer.naming = record.naming;
        }
        if !is_alone {
            offer.set(Field::Group, &name);
        }
        each(offer)?;
    }
    Ok(())
}

fn offer(node: &Value, vocabulary: &Vocabulary) -> Record {
    let mut offer = record_of(node, vocabulary);
    // A price with a type is a list or struck-through price, unless the type is the sale's.
    let is_of = |price: &Value, wanted: &str| {
        member(price, "pricetype").and_then(scalar).map(|kind| kind.ends_with(wanted))
    };
    let is_charged = |price: &&Value| {
        is_of(price, "SalePrice") != Some(false) && member(price, PARTIAL_PRICES).is_none()
    };
    let prices = member(node, "pricespecification").map_or(&[][..], one_or_many);
    if let Some(price) = prices.iter().find(is_charged) {
        let mut price = record_of(price, vocabulary);
        price.entries.retain(|entry| matches!(entry.field, Field::Price | Field::Currency));
        offer.inherit(&price);
    }
    let struck = prices.iter().find(|price| is_of(price, "StrikethroughPrice") == Some(true));
    if let Some(mut price) =
        struck.and_then(|price| record_of(price, vocabulary).entry(Field::Price).cloned())
    {
        price.field = Field::CompareAt;
        offer.insert(price);
    }
    offer
}

fn record_of(node: &Value, vocabulary: &Vocabulary) -> Record {
    node.as_object().map(|object| Record::from_object(object, vocabulary)).unwrap_or_default()
}

/// The names of a node's types, without their namespace.
fn types(node: &Value) -> impl Iterator<Item = &str> {
    let names = member(node, "type").map_or(&[][..], one_or_many).iter().filter_map(Value::as_str);
    names.filter_map(|name| name.rsplit(['/', ':']).next())
}

fn is_product(name: &str) -> bool {
    PRODUCTS.split(' ').any(|product| product.eq_ignore_ascii_case(name))
}
