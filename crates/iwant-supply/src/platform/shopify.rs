//! Shopify: the CSV export, and its two kinds of JSON.

use super::{Medium, PLAIN, Platform, scale_prices};
use crate::Format;
use crate::record::Field;
use crate::value::words;

pub(super) const CSV: Platform = Platform {
    format: Format::Shopify,
    media: &[Medium::Table],
    signs: &["handle|urlhandle variantprice|option1value|bodyhtml"],
    names: &[
        (Field::Product, "handle urlhandle"),
        (Field::SpareId, "variantid"),
        (Field::Description, "bodyhtml"),
        (Field::CompareAt, "variantcompareatprice"),
        (Field::Image, "variantimage variantimageurl imagesrc productimageurl"),
        (Field::Gtin, "variantbarcode variantbarcodes"),
        (Field::Mpn, "googleshoppingmpn googleshoppingmanufacturerpartnumbermpn"),
        (Field::ProductType, "type"),
        (Field::Condition, "googleshoppingcondition"),
        (Field::Quantity, "variantinventoryqty"),
        (Field::Tracker, "variantinventorytracker inventorytracker"),
        (Field::Oversells, "variantinventorypolicy continuesellingwhenoutofstock"),
        (Field::Status, "publishedononlinestore"),
        (
            Field::Ignored,
            "productid *metafield* included* totalinventoryqty variantinventoryadjust",
        ),
    ],
    // A market's own price, as in `Price / Canada`.
    aside: Some(" / "),
    words: &[(Field::Oversells, "continue", "true"), (Field::Tracker, "", "false")],
    shares_first_row: true,
    ids: &[&[Field::Product, Field::OptionValue]],
    variant_ids: &[&[Field::Product, Field::OptionValue]],
    link: Some(("/products/{}", &[Field::Product])),
    selector: Some(("variant", Field::SpareId)),
    adjust: |variant| {
        if !variant.has(Field::Stock)
            && variant.get(Field::Oversells).and_then(words::flag) == Some(true)
        {
            variant.set(Field::Stock, "true");
        }
    },
    ..PLAIN
};

/// `products.json`.
pub(super) const JSON: Platform = Platform {
    format: Format::Shopify,
    media: &[Medium::Json],
    signs: &["handle variants|bodyhtml"],
    names: &[
        (Field::Product, "handle"),
        (Field::Description, "bodyhtml"),
        (Field::Image, "featuredimagesrc imagesrc"),
        (Field::PublishedAt, "publishedat"),
        (Field::Tracker, "inventorymanagement"),
        (Field::Oversells, "inventorypolicy"),
        (Field::OptionName, "optionsname"),
        (Field::OptionValue, "option"),
        (
            Field::Ignored,
            "productid media sellingplan* requiressellingplan quantityrule quantitypricebreaks presentmentprices \
             pricemin pricemax pricevaries compareatpricem* compareatpricevaries",
        ),
    ],
    ids: PLAIN.ids,
    variant_ids: PLAIN.variant_ids,
    selector: Some(("variant", Field::Id)),
    adjust: |variant| {
        (CSV.adjust)(variant);
        // Its prices are strings, so a whole number comes from a theme, and may be cents.
        for price in variant.entries_mut().filter(|it| it.field == Field::Price && it.rank > 0) {
            if price.is_number && price.text.len() > 2 && !price.text.contains('.') {
                price.field = Field::PriceOrCents;
            }
        }
    },
    ..CSV
};

/// `/products/HANDLE.js`, whose numbers are hundredths in every currency.
pub(super) const THEME_JSON: Platform = Platform {
    signs: &["handle variants pricemin|pricemax|pricevaries"],
    adjust: |variant| {
        (CSV.adjust)(variant);
        if variant.entries_mut().any(|entry| entry.field == Field::Price && entry.is_number) {
            scale_prices(variant, "2");
        }
    },
    ..JSON
};
