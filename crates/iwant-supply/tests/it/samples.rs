//! Real shops' feeds, against the counts and spot values that come with them.

use std::path::PathBuf;
use std::{env, fs};

use iwant_supply::{Feed, Format, ReadOptions};

use crate::feeds::try_read;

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
        assert_eq!(listings.len().to_string(), count, "{file}: {report}");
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
