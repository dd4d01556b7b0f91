//! Real shops' feeds, against the counts and spot values that come with them.

use std::path::PathBuf;
use std::{env, fs};

use iwant_supply::{Feed, Format, ReadOptions};
use serde_json::Value;

use crate::feeds::{refusal, try_read};

#[test]
#[ignore = "needs IWANT_TEST_SHARED_DIR"]
fn real_feeds_give_their_counts_and_spot_values() {
    let folder = PathBuf::from(env::var("IWANT_TEST_SHARED_DIR").unwrap()).join("supply/samples");
    let table = fs::read_to_string(folder.join("SOURCES.tsv")).unwrap();
    assert!(table.lines().count() > 1);
    for row in table.lines().skip(1) {
        let row: Vec<_> = row.split('\t').collect();
        let [file, format, _, _, _, _, count, currency, id, title, price, ..] = row[..] else {
            panic!("{row:?}")
        };
        let mut options = ReadOptions::default();
        options.currency = Some(currency.parse().unwrap());
        let (listings, report) =
            try_read(Feed::open(folder.join(file)).unwrap(), &options).unwrap();

        assert!(report.is_success(), "{file}: {report}");
        assert_eq!(report.format, Some(format.parse::<Format>().unwrap()), "{file}");
        // The table counts what WooCommerce hides from its catalogue, which is not on offer.
        let rows = report.skipped_by_reason.iter().flat_map(|group| &group.first);
        let hidden = rows.filter(|row| row.message.contains("Visibility in catalog")).count();
        assert_eq!((listings.len() + hidden).to_string(), count, "{file}: {report}");
        // The table's titles leave out a variant's options, and keep runs of spaces.
        let title = title.split_whitespace().collect::<Vec<_>>().join(" ");
        let mut titled =
            listings.iter().filter(|it| it["title"].as_str().unwrap().starts_with(&title));
        let spot = titled.find(|it| id.is_empty() || it["source_id"] == id).expect(file);
        assert_eq!(
            (spot["price_cents"].to_string(), &spot["price_currency"]),
            (price.into(), &currency.into()),
            "{file}"
        );
    }
}

#[test]
#[ignore = "needs IWANT_TEST_SHARED_DIR"]
fn each_kind_of_fault_is_read_rightly_or_refused() {
    let folder = PathBuf::from(env::var("IWANT_TEST_SHARED_DIR").unwrap()).join("cases/feeds");
    let cases = fs::read_to_string(folder.join("cases.jsonl")).unwrap();
    assert!(cases.lines().count() > 1);
    for case in cases.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let mut options = ReadOptions::default();
        let flags: Vec<String> = serde_json::from_value(case["args"].clone()).unwrap();
        for [flag, value] in flags.as_chunks().0 {
            match flag.as_str() {
                "--currency" => options.currency = value.parse().ok(),
                "--base-url" => options.base_url = value.parse().ok(),
                "--map" => {
                    options.map.extend(value.split_once('=').map(|(a, b)| (a.into(), b.into())))
                }
                _ => panic!("{flag} is not known here"),
            }
        }
        let feed = Feed::open(folder.join(case["file"].as_str().unwrap())).unwrap();
        if let Some(pattern) = case["refused"].as_str() {
            let message = refusal(feed, &options);
            assert!(regex::Regex::new(pattern).unwrap().is_match(&message), "{message}");
            continue;
        }
        let (listings, report) =
            try_read(feed, &options).unwrap_or_else(|error| panic!("{case}: {error}"));
        assert!(report.is_success() && case["count"] == listings.len(), "{case}: {report}");
        for (listing, expected) in listings.iter().zip(case["listings"].as_array().unwrap()) {
            for (field, value) in expected.as_object().unwrap() {
                let field = if field == "currency" { "price_currency" } else { field };
                assert_eq!(&listing[field], value, "{case}");
            }
        }
    }
}
