//! What Etsy and eBay give their sellers.

use super::{Medium, PLAIN, Platform};
use crate::Format;
use crate::record::Field;
use crate::value::is_some_amount;

/// One row is a listing with all of its variations, for which it has one price.
pub(super) const ETSY: Platform = Platform {
    format: Format::Etsy,
    media: &[Medium::Table],
    signs: &[
        "currencycode variation1name|variation1values|materials title",
        "währungscode stückzahl titel",
    ],
    names: &[
        (Field::Id, "listingid sku bestandseinheit"),
        (Field::Currency, "währungscode"),
        (Field::OptionName, "variationname variationsname"),
        (Field::OptionValue, "variationvalues variationswert variationswerte"),
    ],
    // Many of a shop's listings may have one SKU, or one title.
    ids: &[&[Field::Id], &[Field::Title], &[Field::Title, Field::Image]],
    prepare: |row| {
        row.set(Field::Role, "simple");
        for entry in row.entries_mut().filter(|entry| entry.field == Field::OptionValue) {
            entry.text = entry.text.replace(',', ", ");
        }
    },
    ..PLAIN
};

/// The Seller Hub's report of active listings.
pub(super) const EBAY: Platform = Platform {
    format: Format::Ebay,
    media: &[Medium::Table],
    signs: &["itemnumber variationdetails|customlabelsku currentprice|startprice"],
    names: &[
        (Field::Product, "itemnumber"),
        (Field::Options, "variationdetails"),
        (Field::Own, "format"),
        (Field::Price, "startprice"),
        (Field::GrossPrice, "auctionbuyitnowprice"),
        (Field::ProductType, "ebaycategory1name"),
        (Field::Gtin, "pupc pean pisbn"),
        // A listing that runs until it is cancelled has an end date too, which moves each month.
        (Field::Ignored, "reserveprice soldquantity enddate startdate"),
    ],
    shares_first_row: true,
    ids: &[&[Field::Product]],
    variant_ids: &[&[Field::Product, Field::OptionValue]],
    link: Some(("https://www.ebay.com/itm/{}", &[Field::Product])),
    prepare: |row| {
        // `Size=M|Color=Red` for a variation, and `Size=S;M|Color=Red` above them all.
        let details = row.take(Field::Options).unwrap_or_default();
        if details.contains(';') {
            return row.set(Field::Role, "product");
        }
        if !details.is_empty() && !row.has(Field::Product) {
            row.set(Field::Role, "variant");
        }
        details
            .split('|')
            .filter_map(|it| it.split_once('='))
            .for_each(|(name, value)| row.add_option(name, value));
    },
    adjust: |item| {
        // The highest bid is no price that anyone can buy at.
        if item.get(Field::Own).is_some_and(|format| format.to_lowercase().contains("auction")) {
            item.remove(Field::CurrentPrice);
            if !item.get(Field::GrossPrice).is_some_and(is_some_amount) {
                item.set(Field::PriceVaries, "true");
            }
        }
    },
    ..PLAIN
};
