//! Each format is recognised, and gives exactly the listings that it should.

use iwant_supply::{Feed, Format, ReadOptions, SkipReason};
use serde_json::{Value, json};

use crate::feeds::*;

#[track_caller]
fn check(feed: &'static str, format: Format, expected: Value) {
    let mut options = in_euros();
    options.base_url = "https://shop.example".parse().ok();
    let (listings, report) = try_read(Feed::from_bytes(feed), &options).unwrap();
    assert_eq!((json!(listings), report.format), (expected, Some(format)), "{report}");
    assert!(report.is_success() && report.notes.is_empty(), "{report}");
}

#[test]
fn google() {
    let table = json!({
        "source_id": "1", "title": "Café table & chair", "price_cents": 99900, "price_currency": "EUR",
        "url": "https://shop.example/t?a=1&copy=2", "description": "Oak top\nSeats two", "condition": "good",
        "shipping_cents": 490, "attributes": {"color": "Brown", "condition": "refurbished"},
        "sale": {"price_cents": 99900, "regular_price_cents": 129_900, "from": "2029-12-02T00:00:00Z", "until": "2030-02-01T00:00:00Z"},
    });
    let saw = json!({"source_id": "0", "title": "Saw", "price_cents": 1250, "price_currency": "EUR", "condition": "new", "in_stock": false});
    check(RSS, Format::Google, json!([table, saw]));
    let saw = json!({
        "source_id": "1", "title": "Saw", "price_cents": 500, "price_currency": "USD", "condition": "new",
        "url": "https://shop.example/saw", "description": "Sharp\nLight",
    });
    check(ATOM, Format::Google, json!([saw]));
}

#[test]
fn heureka() {
    let saw = json!({
        "source_id": "1", "title": "Pila 400", "price_cents": 121_050, "price_currency": "EUR", "condition": "used",
        "in_stock": true, "available_in_days": 0, "shipping_cents": 0, "attributes": {"color": "modrá", "condition": "bazar"},
    });
    check(HEUREKA, Format::Heureka, json!([saw]));
}

#[test]
fn shopify() {
    let (url, images) = (
        "https://shop.example/products/tee",
        ["https://shop.example/1.jpg", "https://shop.example/2.jpg"],
    );
    let small = json!({
        "source_id": "tee/S", "title": "Tee - S", "price_cents": 1000, "price_currency": "EUR", "url": url, "images": images,
        "brand": "Acme", "gtin": "4006381333931", "in_stock": true, "attributes": {"size": "S"}, "group_id": "tee",
    });
    let large = json!({
        "source_id": "tee/L", "title": "Tee - L", "price_cents": 1200, "price_currency": "EUR", "url": url, "images": images,
        "brand": "Acme", "in_stock": false, "attributes": {"size": "L"}, "group_id": "tee",
    });
    check(SHOPIFY_CSV, Format::Shopify, json!([small, large]));
    let tee = json!({
        "source_id": "11", "title": "Tee - S / Red", "price_cents": 1000, "price_currency": "EUR", "group_id": "tee",
        "url": format!("{url}?variant=11"), "sale": {"price_cents": 1000, "regular_price_cents": 2000},
        "description": "Soft", "images": ["https://cdn.example/1.jpg"], "brand": "Acme", "in_stock": false,
        "attributes": {"size": "S", "color": "Red", "tags": "a, b"},
    });
    check(SHOPIFY_JSON, Format::Shopify, json!([tee]));
}

#[test]
fn woocommerce() {
    let tee = json!({
        "source_id": "3", "title": "Tee - S", "price_cents": 1000, "price_currency": "EUR", "description": "Soft\nLight",
        "group_id": "2", "attributes": {"size": "S"}, "sale": {"price_cents": 800, "regular_price_cents": 1000, "until": "2029-06-30T23:59:59Z"},
    });
    check(WOOCOMMERCE, Format::WooCommerce, json!([tee]));
}

#[test]
fn json_ld() {
    let tee = json!({
        "source_id": "S", "title": "Tee, small", "price_cents": 113, "price_currency": "USD", "brand": "Acme",
        "condition": "new", "in_stock": true, "shipping_cents": 0, "group_id": "Tee",
        "sale": {"price_cents": 113, "regular_price_cents": 2000},
    });
    check(JSON_LD_PAGE, Format::JsonLd, json!([tee]));
}

#[test]
fn an_offer_in_json_ld_is_read_or_reported_whatever_its_type() {
    let offer = |kind: Value| json!({"@type": kind, "sku": kind, "name": "Scooter", "offers": {"price": 5}});
    let mut nodes =
        ["Motorcycle", "schema:SomeProducts", "Prodcut"].map(|it| offer(it.into())).to_vec();
    nodes.extend([offer(Value::Null), json!({"@type": "WebSite", "name": "Shop"})]);
    let list = json!({"@type": "ItemList", "offers": {"lowPrice": 5}, "itemListElement": nodes});
    for feed in [json!(nodes).to_string(), format!("<script type=application/ld+json>{list}")] {
        let (listings, report) = try_read(Feed::from_bytes(feed), &in_euros()).unwrap();
        assert_eq!((listings.len(), report.skipped), (2, 2), "{report}");
        let report = report.to_string();
        assert!(report.contains("(id Prodcut): its @type is Prodcut"), "{report}");
        assert!(report.contains("its @type is missing"), "{report}");
    }
}

#[test]
fn a_feed_without_products_says_so() {
    for (feed, cause) in [
        ("id,title,price\n", "no rows or items"),
        ("<rss><channel><title>Shop</title></channel></rss>", "no rows or items"),
        (r#"{"products": []}"#, "no rows or items"),
        (r#"{"@type": "WebSite", "name": "Shop"}"#, "nothing of the @type Product"),
    ] {
        let (_, report) = try_read(Feed::from_bytes(feed), &in_euros()).unwrap();
        assert!(report.is_success() && report.to_string().contains(cause), "{feed}: {report}");
    }
}

#[test]
fn acp() {
    let tee = json!({
        "source_id": "v", "title": "Tee - Small", "price_cents": 1999, "price_currency": "USD", "description": "Soft",
        "images": ["https://shop.example/i"], "condition": "used", "in_stock": true,
        "attributes": {"size": "S", "condition": "secondhand"}, "group_id": "p",
        "sale": {"price_cents": 1999, "regular_price_cents": 2500},
    });
    check(ACP, Format::Acp, json!([tee]));
}

#[test]
fn affiliates() {
    let saw = json!({
        "source_id": "1", "title": "Saw", "price_cents": 1250, "price_currency": "USD", "url": "https://go.example/1",
        "brand": "Acme", "in_stock": true,
    });
    check(CJ, Format::Cj, json!([saw]));
    let saw = json!({"source_id": "1", "title": "Saw 24\"", "price_cents": 1250, "price_currency": "GBP", "in_stock": true, "shipping_cents": 300,
        "sale": {"price_cents": 1250, "regular_price_cents": 2000}});
    check(IMPACT, Format::Impact, json!([saw]));
}

#[test]
fn a_map_names_unusual_columns() {
    let feed = "Nr;Ware;Price;VK (CHF);Akku\n1;Säge;1;12,50;18 V\n";
    let mut options = ReadOptions::default();
    assert!(refusal(Feed::from_bytes(feed), &options).contains("--map title=COLUMN"));
    let map =
        [("id", "nr"), ("title", "Ware"), ("price", "VK (CHF)"), ("attributes.voltage", "Akku")];
    options.map.extend(map.map(|(field, column)| (field.into(), column.into())));
    let saw = json!({"source_id": "1", "title": "Säge", "price_cents": 1250, "price_currency": "CHF", "attributes": {"voltage": "18 V"}});
    assert_eq!(read(feed, &options), [saw]);
    for field in ["title", "brand"] {
        let mut options = options.clone();
        options.map.insert(field.into(), "Marke".into());
        let cause = format!("--map {field}=Marke names none of the columns");
        assert!(refusal(Feed::from_bytes(feed), &options).contains(&cause), "{field}");
    }
}

#[test]
fn shipping_to_several_countries_needs_the_buyers() {
    let feed = "id,title,price,shipping(country:price)\n1,Saw,5 EUR,\"DE:4 EUR,FR:9 EUR\"\n";
    let mut options = ReadOptions::default();
    assert_eq!(read(feed, &options)[0]["shipping_cents"], Value::Null);
    options.country = Some("fr".into());
    assert_eq!(read(feed, &options)[0]["shipping_cents"], 900);
}

#[test]
fn each_bad_row_is_reported_with_its_reason() {
    let feed = "id,title,price\n1,Saw,5 EUR\n1,Saw,6 EUR\n,Total,5 EUR\n3,,5 EUR\n4,Saw,\n5,Saw,5\n6,Saw,\"1,800 EUR\"\n7,Saw,ask\n8,Saw,12,50 EUR\n";
    let (listings, report) = try_read(Feed::from_bytes(feed), &ReadOptions::default()).unwrap();
    let skipped: Vec<_> =
        report.skipped_by_reason.iter().map(|it| (it.reason, it.first[0].at.as_str())).collect();
    let expected = [
        (SkipReason::DuplicateId, "row 3"),
        (SkipReason::NoId, "row 4"),
        (SkipReason::NoTitle, "row 5"),
        (SkipReason::NoPrice, "row 6"),
        (SkipReason::NoCurrency, "row 7"),
        (SkipReason::AmbiguousPrice, "row 8"),
        (SkipReason::InvalidValue, "row 9"),
        (SkipReason::Malformed, "row 10"),
    ];
    assert_eq!((listings.len(), skipped.as_slice()), (1, &expected[..]));
    assert!(
        report.errors[0].contains("--currency") && report.errors[1].contains("--decimal"),
        "{report}"
    );
}
