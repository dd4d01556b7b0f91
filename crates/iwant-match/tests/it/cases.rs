//! Wants with a few listings each, and what a buyer expects of them. They are model-labelled.

use std::collections::BTreeMap;
use std::{env, fs};

use iwant_core::{Currency, Demand, Listing, Match, Timestamp};
use iwant_match::{Judgement, ListingReading, Rarity, Reader, ReadingSettings};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    name: String,
    #[serde(default)]
    settings: ReadingSettings,
    want: Demand,
    listings: Vec<Value>,
    #[serde(rename = "match")]
    matching: Vec<String>,
    never: Vec<String>,
    first: Option<String>,
    /// These score at least 0.8.
    #[serde(default)]
    strong: Vec<String>,
    /// These score under 0.45.
    #[serde(default)]
    weak: Vec<String>,
    /// Exactly these matches have an unverified rule.
    unverified: Option<Vec<String>>,
    /// A note or a reason holds this.
    says: Option<String>,
}

pub(crate) fn now() -> Timestamp {
    "2026-01-01T00:00:00Z".parse().unwrap()
}

/// A listing with these fields, and any that are required besides.
pub(crate) fn listing(fields: &Value) -> Listing {
    let mut all =
        json!({"source_id": "1", "title": "Saw", "price_cents": 1000, "price_currency": "USD"});
    all.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    serde_json::from_value(all).unwrap()
}

pub(crate) fn rarity(readings: &[ListingReading]) -> Rarity {
    let terms = readings.iter().flat_map(ListingReading::terms).map(|(term, _)| (term, 1));
    Rarity::from_counts(readings.len() as u64, terms)
}

impl Case {
    fn faults(&self) -> Vec<String> {
        let reader = Reader::new(&self.settings).unwrap();
        let listings: Vec<_> = self.listings.iter().map(listing).collect();
        let readings: Vec<_> = listings.iter().map(|one| reader.read_listing(one)).collect();
        let want = self.want.clone().validated().unwrap();
        let query = reader.read_want(&want, Currency::USD, now(), &rarity(&readings));
        let matches: BTreeMap<&String, Match> = (listings.iter().zip(&readings))
            .filter(|(_, reading)| matches!(query.judge(reading), Judgement::Match(_)))
            .map(|(one, reading)| (&one.source_id, query.show("shop", one, reading, String::new)))
            .collect();

        let score = |id: &String| matches.get(id).map_or(0.0, |found| found.score);
        let leads = |id| matches.keys().all(|&other| other == id || score(other) < score(id));
        let flagged = matches.iter().filter(|(_, found)| !found.unverified.is_empty());
        let mut said = query.notes().iter().chain(matches.values().flat_map(|one| &one.reasons));
        let expectations = [
            ("match", self.matching.iter().all(|id| matches.contains_key(id))),
            ("never", !self.never.iter().any(|id| matches.contains_key(id))),
            ("first", self.first.iter().all(leads)),
            ("strong", self.strong.iter().all(|id| score(id) >= 0.8)),
            ("weak", self.weak.iter().all(|id| score(id) < 0.45)),
            (
                "unverified",
                self.unverified.as_ref().is_none_or(|ids| flagged.map(|(id, _)| *id).eq(ids)),
            ),
            ("says", self.says.as_ref().is_none_or(|words| said.any(|one| one.contains(words)))),
        ];
        let explained: Vec<_> = readings.iter().map(|one| query.explain(one).to_string()).collect();
        let failed = expectations.iter().filter(|(_, holds)| !holds);
        failed.map(|(what, _)| format!("{}: {what}\n{}", self.name, explained.join("\n"))).collect()
    }
}

fn check(lines: &str) {
    let cases: Vec<Case> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(!cases.is_empty());
    let faults: Vec<_> = cases.iter().flat_map(Case::faults).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

#[test]
fn our_cases_hold() {
    check(include_str!("cases.jsonl"));
}

#[test]
#[ignore = "needs the sample data"]
fn the_sample_cases_hold() {
    let shared = env::var("IWANT_TEST_SHARED_DIR").unwrap();
    check(&fs::read_to_string(format!("{shared}/cases/matching.jsonl")).unwrap());
}
