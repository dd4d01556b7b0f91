//! Input past a limit is refused, after a bounded amount of it has been read.

use std::io::{self, Read as _};

use iwant_supply::Feed;
use serde_json::json;

use crate::feeds::*;

#[test]
fn an_endless_record_is_refused() {
    for start in [
        "id,title,price\n1,\"",
        "<rss><item><title>",
        "{\"source_id\": \"",
        "{\"products\": [{\"title\": \"",
        "{\"source_id\": 1, \"title\": \"Saw\", \"price_cents\": 1}\n",
    ] {
        let message =
            refusal(Feed::from_reader(start.as_bytes().chain(io::repeat(b'x'))), &in_euros());
        assert!(message.contains("limit of 1 MiB"), "{start:?} gave: {message}");
    }
    let long_cell = workbook(&json!([["title", "price"], ["x".repeat(2 << 20), 1]]));
    assert!(refusal(Feed::from_bytes(long_cell), &in_euros()).contains("limit of 1 MiB"));
}

#[test]
fn a_compression_bomb_is_refused() {
    let record = format!("<item><id>1</id><padding>{}</padding></item>", " ".repeat(1_000_000));
    let bomb = [gzip(b"<rss>"), gzip(record.as_bytes()).repeat(10_000)].concat();
    assert!(refusal(Feed::from_bytes(bomb), &in_euros()).contains("compression bomb"));
    let layered = gzip(&gzip(&gzip(TABLE.as_bytes())));
    assert!(refusal(Feed::from_bytes(layered), &in_euros()).contains("packed more than"));
}

#[test]
fn entities_are_never_expanded() {
    let feed = r#"<!DOCTYPE rss [<!ENTITY a "ha"><!ENTITY b "&a;&a;&a;">]><rss><item><id>1</id><title>&b;</title><price>1</price></item></rss>"#;
    assert!(refusal(Feed::from_bytes(feed), &in_euros()).contains("never expanded"));
}

#[test]
fn deep_nesting_is_refused() {
    for opening in ["[", "{\"data\":"] {
        assert!(
            refusal(Feed::from_bytes(opening.repeat(100_000)), &in_euros())
                .contains("recursion limit")
        );
    }
}
