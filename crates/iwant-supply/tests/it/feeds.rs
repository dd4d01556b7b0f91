//! A small feed in each format, and the means to read, pack and resave them.

use std::io::{Cursor, Write as _};
use std::ops::ControlFlow;

use flate2::Compression;
use flate2::write::GzEncoder;
use iwant_core::{Currency, Listing, Timestamp};
use iwant_supply::{Feed, ReadOptions, Report, Result};
use serde::Deserialize as _;
use serde_json::{Value, json};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

pub(crate) const RSS: &str = r#"<?xml version="1.0"?>
<rss version="2.0" xmlns:g="http://base.google.com/ns/1.0"><channel><title>Shop</title>
<item><g:id>1</g:id><title>Caf&eacute; table & chair</title><link>https://shop.example/t?a=1&copy=2</link>
<description><![CDATA[<p>Oak&nbsp;top</p><p>Seats two</p>]]></description>
<g:shipping><g:country>DE</g:country><g:price>9.00 EUR</g:price></g:shipping>
<g:shipping><g:country>DE</g:country><g:price>4.90 EUR</g:price></g:shipping>
<g:price>1299.00 EUR</g:price><g:sale_price>999.00 EUR</g:sale_price>
<g:sale_price_effective_date>2029-12-01T16:00-0800/2030-01-31</g:sale_price_effective_date>
<g:condition>refurbished</g:condition><g:availability>preorder</g:availability><g:color>Brown</g:color></item>
<item><g:id>0</g:id><title>Saw</title><g:price>12.50 EUR</g:price><g:availability>out_of_stock</g:availability></item>
</channel></rss>"#;

pub(crate) const ATOM: &str = r#"<feed xmlns="http://www.w3.org/2005/Atom" xmlns:g="http://base.google.com/ns/1.0">
<entry><id>urn:x</id><g:id>1</g:id><title>Saw</title><link rel="enclosure" href="https://shop.example/a.pdf"/>
<link href="https://shop.example/saw"/><summary>Sharp<br>Light</summary><g:price>5 USD</g:price></entry></feed>"#;

pub(crate) const HEUREKA: &str = "<SHOP><SHOPITEM><ITEM_ID>1</ITEM_ID><PRODUCT>Pila</PRODUCT><PRODUCTNAME>Pila 400</PRODUCTNAME>
<PRICE>1000</PRICE><PRICE_VAT>1 210,50</PRICE_VAT><ITEM_TYPE>bazar</ITEM_TYPE><DELIVERY_DATE>0</DELIVERY_DATE>
<PARAM><PARAM_NAME>Barva</PARAM_NAME><VAL>modrá</VAL></PARAM>
<DELIVERY><DELIVERY_ID>PPL</DELIVERY_ID><DELIVERY_PRICE>0</DELIVERY_PRICE></DELIVERY></SHOPITEM></SHOP>";

pub(crate) const TABLE: &str = "SKU,Name,Price,Currency,In stock,Description
007,Café table,1299.50,EUR,yes,\"Oak, \"\"solid\"\"\"
B2,Saw,12.50,EUR,no,Sharp
";

pub(crate) const SHOPIFY_CSV: &str = "\
Handle,Title,Vendor,Option1 Name,Option1 Value,Variant Inventory Tracker,Variant Inventory Qty,Variant Price,Variant Barcode,Image Src,Status
tee,Tee,Acme,Size,S,shopify,3,10.00,'4006381333931,https://shop.example/1.jpg,active
tee,,,,L,shopify,0,12.00,,,
tee,,,,,,,,,https://shop.example/2.jpg,
cap,Cap,Acme,Size,S,,,5.00,,,draft
cap,,,,L,,,5.00,,,
";

pub(crate) const SHOPIFY_JSON: &str = r#"{"products": [{"id": 1, "title": "Tee", "handle": "tee", "body_html": "<b>Soft</b>",
"vendor": "Acme", "tags": ["a", "b"], "options": [{"name": "Size"}, {"name": "Color"}], "images": [{"src": "//cdn.example/1.jpg"}],
"variants": [{"id": 11, "title": "S / Red", "option1": "S", "option2": "Red", "price": "10.00", "compare_at_price": "20.00", "available": false}]}]}"#;

pub(crate) const WOOCOMMERCE: &str = "\
ID,Type,SKU,Name,Published,Description,Date sale price ends,In stock?,Sale price,Regular price,Parent,Attribute 1 name,Attribute 1 value(s)
3,variation,,Tee - S,1,,2029-06-30 23:59:59,backorder,8,10,id:2,Size,S
2,variable,tee,Tee,1,Soft\\nLight,,1,,,,Size,\"S, L\"
4,variable,cap,Cap,'-1,,,1,,,,,
5,variation,,Cap - S,1,,,1,,5,cap,,
";

pub(crate) const JSON_LD_PAGE: &str = r#"<!DOCTYPE html><html><script type="application/ld+json">{"@type": "WebSite"}</script>
<script type="application/ld+json">{"@graph": [{"@type": "ProductGroup", "name": "Tee", "brand": {"@type": "Brand", "name": "Acme"},
"review": [{"name": "Great"}], "hasVariant": [
{"@type": "Product", "sku": "S", "name": "Tee, small", "offers": {"itemCondition": "https://schema.org/NewCondition",
 "availability": "https://schema.org/InStock", "shippingDetails": {"shippingRate": {"value": 0, "currency": "USD"}},
 "priceSpecification": [{"priceType": "https://schema.org/StrikethroughPrice", "price": 20, "priceCurrency": "USD"}, {"price": 1.125, "priceCurrency": "USD"}]}},
{"@type": "Product", "sku": "L", "offers": {"@type": "AggregateOffer", "lowPrice": 5, "priceCurrency": "USD"}}]}]}</script></html>"#;

pub(crate) const ACP: &str = r#"{"id": "p", "title": "Tee", "description": {"html": "<i>Soft</i>"}, "media": [{"type": "video", "url": "https://shop.example/v"}, {"type": "image", "url": "https://shop.example/i"}], "variants": [{"id": "v", "title": "Small", "price": {"amount": 1999, "currency": "USD"}, "list_price": {"amount": 2500, "currency": "USD"}, "condition": ["secondhand"], "availability": {"available": true}, "variant_options": [{"name": "Size", "value": "S"}]}]}
"#;

pub(crate) const CJ: &str =
    "PROGRAMNAME|NAME|SKU|MANUFACTURER|CURRENCY|SALEPRICE|PRICE|BUYURL|INSTOCK|STANDARDSHIPPINGCOST
Shop|Saw|1|Acme|USD|0.00|12.50|https://go.example/1|YES|
";

pub(crate) const IMPACT: &str = "Unique Merchant SKU\tProduct Name\tOriginal Price\tCurrent Price\tCurrency\tStock Availability\tShipping Rate
1\tSaw 24\"\t20\t12.50\tGBP\tInStock\t3
";

pub(crate) const LISTINGS: &str = r#"{"source_id": "007", "title": "Café table", "price_cents": 129950, "price_currency": "EUR"}
{"source_id": 2, "title": "Saw", "price_cents": 1250, "price_currency": "EUR", "in_stock": false}
"#;

const SAMPLES: [&str; 12] = [
    RSS,
    ATOM,
    HEUREKA,
    TABLE,
    SHOPIFY_CSV,
    SHOPIFY_JSON,
    WOOCOMMERCE,
    JSON_LD_PAGE,
    ACP,
    CJ,
    IMPACT,
    LISTINGS,
];

/// A feed of every kind.
pub(crate) fn all() -> impl Iterator<Item = &'static str> {
    SAMPLES.into_iter().chain(crate::exports::EXPORTS.iter().map(|(_, feed, _)| *feed))
}

pub(crate) fn now() -> Timestamp {
    "2030-01-01".parse().unwrap()
}

pub(crate) fn in_euros() -> ReadOptions {
    let mut options = ReadOptions::default();
    options.currency = Some(Currency::EUR);
    options
}

pub(crate) fn try_read(feed: Feed, options: &ReadOptions) -> Result<(Vec<Value>, Report)> {
    let mut listings = Vec::new();
    let report = feed.read(options, now(), |listing| {
        listings.push(json!(listing));
        ControlFlow::Continue(())
    })?;
    Ok((listings, report))
}

/// The listings of a feed that must be read whole.
#[track_caller]
pub(crate) fn read(bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Vec<Value> {
    let (listings, report) = try_read(Feed::from_bytes(bytes.as_ref().to_vec()), options).unwrap();
    assert!(report.is_success(), "{report}");
    listings
}

/// A listing's id, title, price, stock and product, on one line.
pub(crate) fn brief(listing: &Value) -> String {
    let listing = Listing::deserialize(listing).unwrap();
    let Listing { source_id, title, price_cents, in_stock, group_id, .. } = &listing;
    let was = listing.reduced_from().map(|regular| format!(" was {}", regular.0));
    let stock = in_stock.map(|is_in| if is_in { ", in stock" } else { ", sold out" }.to_owned());
    let rest: String = [was, stock, group_id.as_ref().map(|id| format!(", of {id}"))]
        .into_iter()
        .flatten()
        .collect();
    format!("{source_id}: {title}, {}{rest}", price_cents.0)
}

/// What the operator is told of a feed that must fail.
#[track_caller]
pub(crate) fn refusal(feed: Feed, options: &ReadOptions) -> String {
    match try_read(feed, options) {
        Err(error) => error.to_string(),
        Ok((_, report)) => {
            assert!(!report.is_success(), "{report}");
            report.to_string()
        }
    }
}

pub(crate) fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packed = GzEncoder::new(Vec::new(), Compression::default());
    packed.write_all(bytes).unwrap();
    packed.finish().unwrap()
}

pub(crate) fn zip(files: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        archive.start_file(*name, SimpleFileOptions::default()).unwrap();
        archive.write_all(content.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// A workbook whose one sheet has these rows.
pub(crate) fn workbook(rows: &Value) -> Vec<u8> {
    workbook_of(&sheet(rows))
}

pub(crate) fn sheet(rows: &Value) -> String {
    let cell = |value: &Value| match value {
        Value::String(text) => format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#),
        number => format!("<c><v>{number}</v></c>"),
    };
    let row = |row: &Value| {
        format!("<row>{}</row>", row.as_array().unwrap().iter().map(cell).collect::<String>())
    };
    let rows: String = rows.as_array().unwrap().iter().map(row).collect();
    format!("<worksheet><sheetData>{rows}</sheetData></worksheet>")
}

pub(crate) fn workbook_of(sheet: &str) -> Vec<u8> {
    styled_workbook(sheet, "<styleSheet></styleSheet>")
}

pub(crate) fn styled_workbook(sheet: &str, styles: &str) -> Vec<u8> {
    const KINDS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let relation = |kind, target| {
        format!(
            r#"<Relationships><Relationship Id="r" Type="{KINDS}/{kind}" Target="{target}"/></Relationships>"#
        )
    };
    let book = format!(
        r#"<workbook xmlns:r="{KINDS}"><sheets><sheet name="Stock" r:id="r"/></sheets></workbook>"#
    );
    zip(&[
        ("[Content_Types].xml", "<Types/>"),
        ("_rels/.rels", &relation("officeDocument", "xl/workbook.xml")),
        ("xl/workbook.xml", &book),
        ("xl/_rels/workbook.xml.rels", &relation("worksheet", "worksheets/1.xml")),
        ("xl/styles.xml", styles),
        ("xl/worksheets/1.xml", sheet),
    ])
}
