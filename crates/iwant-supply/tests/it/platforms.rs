//! What each platform's export means.

use iwant_supply::{Feed, ReadOptions};
use serde_json::{Value, json};

use crate::exports::EXPORTS;
use crate::feeds::*;

fn with_site() -> ReadOptions {
    let mut options = in_euros();
    options.base_url = "https://shop.example".parse().ok();
    options
}

/// The listing of that title, in whichever export has it.
fn titled(title: &str) -> Value {
    let mut all = EXPORTS.iter().flat_map(|(_, feed, _)| read(feed, &with_site()));
    all.find(|listing| listing["title"] == title).expect(title)
}

#[test]
fn each_export_gives_what_its_shop_offers() {
    for (format, feed, expected) in EXPORTS {
        let (listings, report) = try_read(Feed::from_bytes(*feed), &with_site()).expect(feed);
        assert_eq!(listings.iter().map(brief).collect::<Vec<_>>(), *expected, "{report}");
        assert_eq!((report.format, report.is_success()), (Some(*format), true), "{feed}");
    }
}

#[test]
fn a_variants_options_have_plain_names_and_costs_stay_out() {
    for (title, attributes) in [
        ("Apron - Red", json!({"color": "Red"})),
        ("Kaars - Wit", json!({"color": "Wit"})),
        ("Parka - M / Olive", json!({"size": "M", "color": "Olive"})),
        ("Top-S", json!({"size": "S"})),
        ("Hemd - L", json!({"size": "L"})),
        ("Pin", json!({"size": "S, M"})),
        ("Czajnik", json!({"color": "Biały"})),
    ] {
        assert_eq!(titled(title)["attributes"], attributes, "{title}");
    }
}

#[test]
fn links_pictures_and_names_are_found_where_each_platform_keeps_them() {
    for (title, field, value) in [
        ("Apron - Blue", "url", json!("https://shop.example/products/apron?variant=3")),
        ("Jar - 1 L / Blue", "url", json!("https://shop.example/jar/?sku=J-1")),
        ("Jar - 1 L / Blue", "images", json!(["https://shop.example/jar.jpg"])),
        ("Vase - Short", "url", json!("https://shop.example/shop/p/vase")),
        ("Top-S", "url", json!("https://shop.example/top.html")),
        ("Bag - L", "images", json!(["https://static.wixstatic.com/media/c~mv2.jpg"])),
        ("Jam - Small", "gtin", json!("4006381333931")),
        ("Jam - Small", "mpn", json!("J1")),
        ("Jam - Large", "gtin", Value::Null),
        ("Czajnik", "brand", json!("Acme")),
        ("Тостер Acme T2", "product_type", json!("Кухня")),
        ("Kaffee", "shipping_cents", json!(490)),
        ("Mühle", "condition", json!("used")),
        ("Sofa", "expires_at", json!("2031-01-02T00:00:00Z")),
    ] {
        assert_eq!(titled(title)[field], value, "{field} of {title}");
    }
}

#[test]
fn a_spreadsheet_of_flats_needs_no_flags() {
    let feed = "Ref,Title,Rent (£ pcm),Bedrooms,Floor area (m2),Town,State,Lat,Lng,Landlord,Agency commission
1,Loft,950,2,60,Portland,ME,43.66,-70.26,Someone,8%
2,Attic,700,1,30,Bath,,951.4,-2.36,Someone,8%
3,Cellar,500,1,30,Bath,Rented,,,Someone,8%
";
    let flat = |id, title, rent, attributes, location| {
        json!({
            "source_id": id, "title": title, "price_cents": rent, "price_currency": "GBP", "price_period": "month",
            "attributes": attributes, "location": location,
        })
    };
    let place = json!({"text": "Portland, ME", "lat": 43.66, "lng": -70.26});
    let expected = [
        flat("1", "Loft", 95_000, json!({"bedrooms": "2", "floor_area_m2": "60"}), place),
        flat(
            "2",
            "Attic",
            70_000,
            json!({"bedrooms": "1", "floor_area_m2": "30"}),
            json!({"text": "Bath"}),
        ),
    ];
    assert_eq!(read(feed, &ReadOptions::default()), expected);
}

#[test]
fn free_shipping_to_one_postcode_is_not_free_shipping() {
    let cost = |rates: &[(&str, &str)]| {
        let rate = |(code, price): &(&str, &str)| {
            format!(
                "<g:shipping><g:country>DE</g:country><g:postal_code>{code}</g:postal_code><g:price>{price}</g:price></g:shipping>"
            )
        };
        let rates: String = rates.iter().map(rate).collect();
        let feed =
            format!("<rss><item><id>1</id><title>Saw</title><price>5</price>{rates}</item></rss>");
        read(feed, &in_euros())[0]["shipping_cents"].as_u64()
    };
    assert_eq!(cost(&[("10115", "0")]), None);
    assert_eq!(cost(&[("10115", "0"), ("", "4.90")]), Some(490));
    assert_eq!(cost(&[("10115", "0"), ("25980", "9")]), Some(900));
}

#[test]
fn a_price_of_zero_is_missing_unless_things_are_given_away() {
    let (feed, mut options) = ("id,title,price\n1,Sofa,0.00\n2,Chair,Free\n3,Desk,5\n", in_euros());
    assert_eq!(read(feed, &options).len(), 1);
    options.giveaways = true;
    assert_eq!(
        read(feed, &options).iter().map(brief).collect::<Vec<_>>(),
        ["1: Sofa, 0", "2: Chair, 0", "3: Desk, 500"]
    );
}

#[test]
fn a_cells_currency_format_counts() {
    let styles = r###"<styleSheet><numFmts><numFmt numFmtId="164" formatCode="[$$-1009]#,##0.00"/>
        <numFmt numFmtId="165" formatCode="#,##0\ &quot;Kč&quot;"/></numFmts>
        <cellXfs><xf numFmtId="0"/><xf numFmtId="164"/><xf numFmtId="165"/><xf numFmtId="44"/></cellXfs></styleSheet>"###;
    let rows = sheet(&json!([["title", "price"], ["Axe", 1], ["Saw", 2], ["Awl", 3]]));
    let styled = (1..=3).fold(rows, |rows, n| {
        rows.replace(&format!("<c><v>{n}<"), &format!("<c s=\"{n}\"><v>{n}<"))
    });
    let listings = read(styled_workbook(&styled, styles), &in_euros());
    assert_eq!(
        listings.iter().map(|it| it["price_currency"].clone()).collect::<Vec<_>>(),
        ["CAD", "CZK", "EUR"]
    );
}
