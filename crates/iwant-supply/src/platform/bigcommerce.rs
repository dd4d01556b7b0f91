//! BigCommerce's CSV exports.

use super::{Medium, PLAIN, Platform};
use crate::Format;
use crate::record::{Field, Record};
use crate::value::is_some_amount;

/// Both the older "bulk edit" export (`Item Type`) and the newer one (`Item`).
pub(super) const CSV: Platform = Platform {
    format: Format::BigCommerce,
    media: &[Medium::Table],
    signs: &["productcodesku productname", "item name inventorytracking|isvisible"],
    names: &[
        (Field::Role, "itemtype item"),
        (Field::Sku, "productcodesku sku"),
        (Field::Options, "options"),
        (Field::CurrentPrice, "calculatedprice"),
        (Field::Status, "allowpurchases productvisible"),
        (Field::Tracker, "inventorytracking"),
        (Field::Quantity, "currentstocklevel"),
        (Field::StockHint, "productavailability"),
        (Field::Condition, "productcondition"),
        (Field::Shipping, "fixedshippingcost"),
        (Field::Gtin, "productupcean upcean globaltradenumber globaltradeitemnumber"),
        (Field::Image, "variantimageurl internalimageurlexport imageurlimport productimageurl"),
        (Field::Ignored, "producttype type retailprice show* gps* stopprocessingrules"),
    ],
    words: &[
        (Field::Role, "product", "product"),
        (Field::Role, "sku", "variant"),
        (Field::Role, "variant", "variant"),
        (Field::Role, "rule", "rule"),
        (Field::Role, "image", "image"),
        (Field::Role, "video", "other"),
        (Field::Tracker, "none", "false"),
        (Field::Tracker, "by product", "product"),
        // It writes zero for "as the shop's rates say".
        (Field::Shipping, "0", ""),
    ],
    ids: &[&[Field::Id], &[Field::Sku]],
    // Products and variants are numbered apart.
    variant_ids: &[
        &[Field::Id],
        &[Field::Group, Field::SpareId],
        &[Field::Group, Field::OptionValue],
    ],
    selector: Some(("sku", Field::Sku)),
    prepare: prepare_row,
    ..PLAIN
};

fn prepare_row(row: &mut Record) {
    if !matches!(row.get(Field::Role), Some("variant" | "rule")) {
        return;
    }
    let name = row.take(Field::Title).filter(|name| name.contains('='));
    let price = row.get(Field::Price).unwrap_or_default().to_owned();
    match price.strip_prefix('[').and_then(|rule| rule.split_once(']')) {
        Some(("ADD", amount)) => row.set(Field::Surcharge, amount),
        Some(("REMOVE", amount)) => row.set(Field::Surcharge, format!("-{amount}")),
        Some((_, amount)) => row.set(Field::Price, amount),
        None => {}
    }
    if row.has(Field::Surcharge) || !is_some_amount(&price) {
        row.remove(Field::Price);
    }
    // A row with a name and a price has always had its own number as its id.
    if (name.is_none() || price.contains('[') || price.is_empty())
        && let Some(number) = row.take(Field::Id)
    {
        row.set(Field::SpareId, number);
    }
    // `[RB]Size=Large,[CS]Color=Red:#FF0000`, or `Type=Swatch|Name=Color|Value=Red[#ff0000]`
    let options = row.take(Field::Options).or(name).unwrap_or_default();
    let choices: Vec<_> = match options.split_once("Name=") {
        Some((_, rest)) if rest.contains("|Value=") => {
            let choices = rest.split("|Name=").filter_map(|choice| choice.split_once("|Value="));
            choices
                .map(|(name, value)| (name, value.split("Type=").next().unwrap_or(value)))
                .collect()
        }
        _ => {
            let separator = if options.starts_with('[') { ",[" } else { "," };
            let choices = options.split(separator).filter_map(|choice| choice.split_once('='));
            choices.map(|(name, value)| (name.rsplit(']').next().unwrap_or(name), value)).collect()
        }
    };
    for (name, value) in choices {
        let swatch =
            [":#", ":http", "[#", "[http"].iter().filter_map(|start| value.find(start)).min();
        row.add_option(name, &value[..swatch.unwrap_or(value.len())]);
    }
}
