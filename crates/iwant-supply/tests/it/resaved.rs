//! A feed that a person or a spreadsheet has saved again gives the same listings.

use iwant_supply::{Feed, ReadOptions};
use serde_json::{Value, json};

use crate::feeds::*;

#[test]
fn encodings_line_ends_and_wrappings_change_nothing() {
    for feed in all() {
        let marked = format!("\u{FEFF}{feed}");
        let resaved = [
            marked.clone().into_bytes(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            feed.replace('\n', "\r\n").into(),
            feed.replace('\n', "\r").into(),
            feed.replace('é', "e\u{301}").into(),
            feed.trim_end_matches('\n').into(),
            format!("\n\n{feed}\n  \n").into(),
            gzip(feed.as_bytes()),
            zip(&[("__MACOSX/._feed", ""), ("feed", feed)]),
        ];
        for (index, bytes) in resaved.iter().enumerate() {
            assert_eq!(read(bytes, &in_euros()), read(feed, &in_euros()), "form {index} of {feed}");
        }
    }
}

#[test]
fn a_table_is_the_same_however_it_is_laid_out() {
    let options = ReadOptions::default();
    let expected = [
        json!({"source_id": "007", "title": "Café table", "price_cents": 129_950, "price_currency": "EUR", "description": "Oak, \"solid\"", "in_stock": true}),
        json!({"source_id": "B2", "title": "Saw", "price_cents": 1250, "price_currency": "EUR", "description": "Sharp", "in_stock": false}),
    ];
    let cells = json!([
        ["Stock list"],
        [],
        ["SKU", "Name", "Price", "Currency", "In stock", "Description"],
        ["007", "Café table", 1_299.499_999_999_999_8, "EUR", 1, "Oak, \"solid\""],
        ["B2", "Saw", 12.5, "EUR", 0, "Sharp", "a remark"],
    ]);
    let records = json!({"results": 2, "Items": [
        {"SKU": "007", "Name": "Café table", "Price": 1299.5, "Currency": "EUR", "In stock": true, "Description": "Oak, \"solid\""},
        {"SKU": "B2", "Name": "Saw", "Price": {"value": "12,50", "currency": "EUR"}, "In stock": false, "Description": "Sharp"},
    ]});
    let forms: [Vec<u8>; _] = [
        TABLE.into(),
        format!("Stock list, May\n,,\n{TABLE},,,,,\n").into(),
        "sep=;\nsku;NAME ;Price (€);in_stock;Description;\n007;Café table;1.299,50;WAHR;\"Oak, \"\"solid\"\"\";\n;;;;;\nB2;Saw;12,5;FALSCH;Sharp;\n".into(),
        "SKU, Name, Price EUR, Qty, Description\n007, Café table, \"1,299.50\", 4, \"Oak, \"\"solid\"\"\"\nB2, Saw, 12.50, 0, Sharp\n".into(),
        "\tSKU\tName\tPrice\tStock\tDescription\n\t007\tCafé table\t1\u{A0}299,50 €\t1\tOak, \"solid\"\n\tB2\tSaw\t€12.50\t0\tSharp\n".into(),
        "Item #|g:title|List price|g:price|Stock|Description\n007|Café table|1500|1299.50 EUR|1|Oak, \"solid\"\nB2|Saw|20|12.50 EUR|0|Sharp\nC3|Axe|30||1|\n".into(),
        workbook(&cells),
        records.to_string().into(),
        format!("{:#}", records["Items"]).into(),
    ];
    for (index, bytes) in forms.iter().enumerate() {
        assert_eq!(read(bytes, &options), expected, "form {index}");
    }
}

#[test]
fn an_old_encoding_is_declared_given_or_recognised() {
    let title = |listings: Vec<Value>| listings[0]["title"].clone();
    let xml = b"<?xml version='1.0' encoding='windows-1250'?><SHOP><SHOPITEM><ITEM_ID>1</ITEM_ID><PRODUCT>N\xF9\x9E</PRODUCT><PRICE_VAT>1</PRICE_VAT></SHOPITEM></SHOP>";
    assert_eq!(title(read(xml, &in_euros())), "Nůž");

    let late: String = (0..8000).map(|id| format!("{id};Rake;1\n")).collect();
    for (row, encoding, before) in [
        ("x;Café crème, Größe M;9,90 €", encoding_rs::WINDOWS_1252, ""),
        ("x;Café crème, Größe M;9,90 €", encoding_rs::WINDOWS_1252, late.as_str()),
        ("x;£20 Gift Card;9", encoding_rs::WINDOWS_1252, ""),
        ("x;Łopata ogrodowa;9", encoding_rs::WINDOWS_1250, ""),
        ("x;Příliš žluťoučký kůň;9", encoding_rs::WINDOWS_1250, ""),
        ("x;Сковорода чугунная;9", encoding_rs::WINDOWS_1251, ""),
    ] {
        let twin = format!("id;title;price\n{before}{row}\n");
        assert_eq!(
            read(encoding.encode(&twin).0, &in_euros()).pop(),
            read(&twin, &in_euros()).pop()
        );
    }

    let (twin, mut options) = ("id,title,price\n1,£20 Gift Card,£20\n", in_euros());
    options.currency = "GBP".parse().ok();
    assert_eq!(read(encoding_rs::WINDOWS_1252.encode(twin).0, &options), read(twin, &options));

    let (csv, mut options) = (b"id,title,price\n1,N\xF9\x9E,1\n", in_euros());
    options.encoding = Some("windows-1250".into());
    assert_eq!(title(read(csv, &options)), "Nůž");
}

#[test]
fn what_cannot_be_read_names_its_cause() {
    for (feed, cause) in [
        ("", "empty"),
        ("id,title,price\n1,\"Big saw,12\n2,\"Hammer\",5\n", "quote is never closed"),
        (
            "id,title,price,description\n1,Saw,12,\"Sharp\n2,Hammer,5,Steel\n",
            "quote is never closed",
        ),
        ("id,title,price,Price\n1,Saw,1,2\n", "two columns"),
        ("id,title,price\n4.00638E+12,Saw,1\n", "spreadsheet has rounded"),
        ("id,title,price,sale price,sale end\n1,Saw,2,1,01/02/2030\n", "--dates day-first"),
        ("id,title,price_cents\n1,Saw,12.50\n", "--map price="),
        ("<!doctype html><html><body>Sign in</body></html>", "web page"),
        ("<Error><Code>AccessDenied</Code></Error>", "no product feed"),
        ("<rss><item><title>Under < 5</title><id>1</id></item></rss>", "&lt;"),
        ("[{\"id\": 1, \"title\": \"Saw\", \"price\": 1},]", "trailing comma"),
        ("i\0d\0,\0t\0i\0t\0l\0e\0", "utf-16le"),
    ] {
        let message = refusal(Feed::from_bytes(feed), &in_euros());
        assert!(message.contains(cause), "{feed:?} gave: {message}");
    }
}
