//! What may decide a price or an offer is understood, or stops the import with its remedy.

use fastrand::Rng;
use iwant_supply::{DateOrder, Feed, ReadOptions};
use serde_json::json;

use crate::exports::EXPORTS;
use crate::feeds::*;

fn briefs(feed: &str, options: &ReadOptions) -> Vec<String> {
    read(feed, options).iter().map(brief).collect()
}

fn mapped(pairs: &[(&str, &str)]) -> ReadOptions {
    let mut options = in_euros();
    options.map.extend(pairs.iter().map(|(field, column)| ((*field).into(), (*column).into())));
    options
}

#[test]
fn each_doubt_names_a_flag_that_settles_it() {
    let with = |change: fn(&mut ReadOptions)| {
        let mut options = in_euros();
        change(&mut options);
        options
    };
    for (column, value, advice, settled, expected) in [
        ("Web price", "8", "--map FIELD=\"Web price\"", mapped(&[("price", "Web price")]), "800"),
        (
            "Show in shop",
            "no",
            "--ignore \"Show in shop\"",
            with(|it| it.ignore.push("show in shop".into())),
            "1000",
        ),
        (
            "Discount",
            "25",
            "--map discount_percent=\"Discount\"",
            mapped(&[("discount_percent", "Discount")]),
            "750 was 1000",
        ),
        (
            "Monthly",
            "45",
            "only a first payment",
            with(|it| it.ignore.push("Monthly".into())),
            "1000",
        ),
        (
            "Remarks",
            "Sold out",
            "\"Remarks\" looks as if",
            mapped(&[("availability", "Remarks")]),
            "1000, sold out",
        ),
        (
            "Stock",
            "ask Jo",
            "--read-as \"ask Jo=WORD\"",
            with(|it| drop(it.read_as.insert("Ask Jo".into(), "sold out".into()))),
            "1000, sold out",
        ),
        (
            "Expires",
            "01/02/2031",
            "--dates day-first",
            with(|it| it.dates = Some(DateOrder::DayFirst)),
            "1000",
        ),
    ] {
        let table = format!("SKU,Name,Price,{column}\n1,Saw,10,{value}\n");
        let list = json!([{"SKU": 1, "Name": "Saw", "Price": 10, column: value}]).to_string();
        for feed in [table, list] {
            let message =
                try_read(Feed::from_bytes(feed.clone()), &in_euros()).unwrap_err().to_string();
            assert!(message.contains(advice) && message.contains(value), "{message}");
            assert_eq!(briefs(&feed, &settled), [format!("1: Saw, {expected}")]);
        }
    }
}

#[test]
fn a_name_with_many_senses_stops_an_import_by_its_values() {
    for (column, harmless, deciding) in [
        ("On website", "https://shop.example", "N"),
        ("Display on website", "yes", "no"),
        ("Listing state", "live", "ended"),
        ("Stage", "2", "draft"),
        ("Exibir na loja", "", "NÃO"),
        ("Obsolete", "no", "yes"),
        ("Exclude", "", "x"),
        ("Avail.", "3", "0"),
        ("Left", "1", "0"),
        ("Estado", "NE", "0"),
        ("Stan", "nowy", "0"),
        ("Disc %", "0", "20"),
        ("İndirimli Fiyat", "", "8"),
        ("End date", "2099-01-01", "2020-01-01"),
        ("Valid to", "0000-00-00", "01/02/2020"),
        ("Price type", "fixed", "per month"),
    ] {
        let table = |value| format!("SKU,Name,Price,{column}\n1,Saw,10,{value}\n");
        assert_eq!(briefs(&table(harmless), &in_euros()), ["1: Saw, 1000"], "{column}");
        let message = refusal(Feed::from_bytes(table(deciding)), &in_euros());
        assert!(message.contains(&format!("--ignore {column:?}")), "{message}");

        let mut ignoring = in_euros();
        ignoring.ignore.push(column.into());
        assert_eq!(briefs(&table(deciding), &ignoring), ["1: Saw, 1000"], "{column}");
    }
    let ordinary =
        "SKU,Name,Price,Last sold,Review count,Front end\n1,Saw,10,2020-01-01,0,2020-01-01\n";
    assert_eq!(briefs(ordinary, &in_euros()), ["1: Saw, 1000"]);
}

#[test]
fn in_xml_the_type_of_a_price_counts() {
    for (prices, expected) in [
        (r#"<price type="cost">2</price><price type="retail">5</price>"#, "500"),
        (r#"<price type="net">4</price><price type="gross">5</price>"#, "500"),
        (r#"<price type="regular">5</price><price type="sale">3</price>"#, "300 was 500"),
        (r#"<price type="decimal">5</price>"#, "500"),
    ] {
        let feed = format!("<list><item><id>1</id><name>Saw</name>{prices}</item></list>");
        assert_eq!(briefs(&feed, &in_euros()), [format!("1: Saw, {expected}")]);
    }
}

#[test]
fn a_cost_a_units_price_and_a_price_without_tax_are_not_the_price() {
    let refusal =
        |header| refusal(Feed::from_bytes(format!("Name,{header}\nSaw,4,5\n")), &in_euros());
    assert!(refusal("Cost,Unit price").contains(r#"as in "Cost", "Unit price", is not taken"#));
    assert!(refusal("Qty,Price excl. VAT").contains("is a price without tax"));
    assert_eq!(
        briefs("Name,Price,Price incl. VAT,Net price\nSaw,10,12,10\n", &in_euros()),
        ["Saw: Saw, 1200"]
    );
}

#[test]
fn a_map_takes_places_joins_and_constants() {
    let options = mapped(&[
        ("id", "#2"),
        ("title", "Make+B+=(used)"),
        ("condition", "=used"),
        ("specs.voltage", "Akku"),
        ("attributes.battery", "Akku"),
    ]);
    let drill = json!({
        "source_id": "D1", "title": "Acme D1 (used)", "price_cents": 500, "price_currency": "EUR", "brand": "Acme",
        "condition": "used", "specs": {"voltage": "18 V"}, "attributes": {"battery": "18 V"},
    });
    assert_eq!(read("Make,,Price,Akku\nAcme,D1,5,18 V\n", &options), [drill]);
    let headless = briefs("Saw,5\nAxe,7\n", &mapped(&[("title", "#1"), ("price", "#2")]));
    assert_eq!(headless, ["Saw: Saw, 500", "Axe: Axe, 700"]);
}

#[test]
fn an_error_lists_the_names_that_the_feed_has() {
    for (feed, names) in [
        (",Size,Price\nJuice,1 l,2\n", "'#1' (no heading), \"Size\""),
        ("<list><item><nr>1</nr><wat>Zaag</wat></item></list>", "\"nr\", \"wat\""),
        ("<list><ding><wat>Zaag</wat></ding></list>", "<list>, <ding>, <wat>"),
        (r#"[{"title": "Saw", "offer": {"sum": 5}}]"#, "\"offer.sum\""),
    ] {
        let message = refusal(Feed::from_bytes(feed), &in_euros());
        assert!(message.contains(names), "{message}");
    }
}

#[test]
fn an_id_that_is_missing_or_too_long_has_a_stand_in() {
    let long = "x".repeat(300);
    let feed =
        format!("SKU,Name,Price,Size\n,Saw,1,\n{long},Axe,2,\n,Axe,3,L\n,Axe,3,L\n,Total,6,\n");
    assert_eq!(briefs(&feed, &in_euros()), ["Saw: Saw, 100", "Axe: Axe, 200", "Axe/L: Axe, 300"]);
    // A table that imported before this name for an id was known keeps the ids that it had.
    assert_eq!(
        briefs("Artikel-Nr.;Bezeichnung;Preis\n7;Säge;1\n", &in_euros()),
        ["Säge: Säge, 100"]
    );
}

/// Names that decide something, each with a value that leaves a listing alone and one that does not.
const DECIDING: &[(&[&str], &str, &str)] = &[
    (&["visible", "published", "enabled", "active", "live", "sellable", "sichtbar"], "yes", "no"),
    (&["hidden", "archived", "discontinued", "withdrawn", "blocked", "verkauft"], "no", "yes"),
    (&["status", "lifecycle", "statut", "availability", "disponibilité"], "", "discontinued"),
    (&["stock", "qty", "inventory", "bestand", "voorraad"], "", "0"),
    (&["discount", "promo", "markdown", "rabatt", "remise", "sconto"], "0", "15%"),
    (&["price", "preis", "prix", "surcharge"], "", "0.37"),
];
const QUALIFIERS: &[&str] =
    &["web", "shop", "site", "channel", "new", "actual", "b2c", "main", "uk"];

#[test]
fn no_unread_column_changes_an_offer_without_the_import_stopping() {
    let mut stopped = 0;
    let tables =
        EXPORTS.iter().map(|(_, feed, _)| *feed).filter(|feed| !feed.starts_with(['{', '[', '<']));
    for (feed, seed) in tables.cycle().zip(0..400) {
        let random = &mut Rng::with_seed(seed);
        let (stems, harmless, deciding) = random.choice(DECIDING).unwrap();
        let mut words = [*random.choice(*stems).unwrap(), *random.choice(QUALIFIERS).unwrap()];
        random.shuffle(&mut words);
        let name = words.join(random.choice([" ", "_", "-"]).unwrap());
        let name = if random.bool() { name.to_uppercase() } else { name };
        let separator = ["\t", ";", ","]
            .into_iter()
            .find(|it| feed.lines().next().unwrap().contains(it))
            .unwrap();
        let with = |value: &str| {
            let cells = std::iter::once(name.as_str()).chain(std::iter::repeat(value));
            feed.lines()
                .zip(cells)
                .map(|(line, cell)| format!("{cell}{separator}{line}\n"))
                .collect::<String>()
        };
        let outcome = |feed: String| {
            try_read(Feed::from_bytes(feed), &in_euros())
                .map(|(found, _)| found.iter().map(brief).collect::<Vec<_>>())
        };
        let plain = briefs(feed, &in_euros());
        match outcome(with(deciding)) {
            Ok(found) => assert_ne!(found, plain, "{name:?} was passed over in {feed}"),
            Err(error) => {
                stopped += 1;
                assert!(error.to_string().contains(&name), "{error}");
            }
        }
        if let Ok(found) = outcome(with(harmless)) {
            assert_eq!(found, plain, "{name:?} in {feed}");
        }
        let mut ignoring = in_euros();
        ignoring.ignore.push(name.clone());
        assert_eq!(briefs(&with(deciding), &ignoring), plain, "{name:?} in {feed}");
    }
    assert!(stopped > 300, "only {stopped} of the names were unknown ones");
}
