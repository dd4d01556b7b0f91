//! No damage to a feed makes a reader panic or give an unfit listing, and no cut goes unnoticed.

use fastrand::Rng;
use iwant_core::Listing;
use iwant_supply::Feed;
use serde_json::json;

use crate::feeds::*;

const ROUNDS: u64 = 80;
const SPLINTERS: &[&str] = &[
    "\"",
    ",",
    ";",
    "\t",
    "\n",
    "\r",
    "<",
    ">",
    "</",
    "&",
    "&#x",
    "]]>",
    "<!--",
    "{",
    "}",
    "[",
    "]",
    ":",
    "\\",
    "\0",
    "\u{FEFF}",
    "é",
    "€",
    "-",
    ".",
    "e99",
    "99999999999999999999",
    "null",
    " ",
    "/",
];

fn mutate(bytes: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..random.usize(1..5) {
        let start = random.usize(..=bytes.len());
        let span = start..bytes.len().min(start + random.usize(..20));
        let replacement = match random.u8(..4) {
            0 => Vec::new(),
            1 => vec![random.u8(..)],
            2 => bytes[span.clone()].repeat(3),
            _ => [random.choice(SPLINTERS).unwrap().as_bytes(), &bytes[span.clone()]].concat(),
        };
        bytes.splice(span, replacement);
    }
    bytes
}

fn survives(bytes: Vec<u8>) -> usize {
    let Ok((listings, report)) = try_read(Feed::from_bytes(bytes), &in_euros()) else { return 0 };
    assert_eq!(report.listings, listings.len() as u64);
    for listing in &listings {
        let listing: Listing = serde_json::from_value(listing.clone()).unwrap();
        assert_eq!(listing.clone().cleaned().unwrap(), listing);
    }
    listings.len()
}

#[test]
fn no_reader_panics() {
    let sheet = sheet(&json!([["id", "title", "price"], [1, "Saw", 12.5], [2, "Axe", "3 EUR"]]));
    let packed = [gzip(RSS.as_bytes()), zip(&[("feed.csv", TABLE)]), workbook_of(&sheet)];
    let mut listings = 0;
    for seed in 0..ROUNDS {
        let random = &mut Rng::with_seed(seed);
        for feed in
            all().map(|feed| -> &[u8] { feed.as_bytes() }).chain(packed.iter().map(Vec::as_slice))
        {
            listings += survives(mutate(feed, random));
        }
        listings +=
            survives(workbook_of(&String::from_utf8_lossy(&mutate(sheet.as_bytes(), random))));
    }
    assert!(listings > 500, "the damage is too heavy to reach the readers' depths");
}

#[test]
fn a_feed_with_an_end_is_never_whole_without_it() {
    let packed = [gzip(TABLE.as_bytes()), zip(&[("feed.csv", TABLE)])];
    for feed in [RSS, HEUREKA, SHOPIFY_JSON]
        .map(str::as_bytes)
        .into_iter()
        .chain(packed.iter().map(Vec::as_slice))
    {
        for length in (0..feed.len()).rev().step_by(5) {
            refusal(Feed::from_bytes(feed[..length].to_vec()), &in_euros());
        }
    }
}
