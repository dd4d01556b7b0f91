//! Wants with a few listings each, and what a buyer expects of them. They are model-labelled.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::{env, fs};

use async_trait::async_trait;
use iwant_core::{Demand, Listing, Result, Timestamp};
use iwant_match::{
    Candidates, CensusCache, InForce, Matcher, Meaning, SearchOptions, SourceQuery, SupplySource,
};
use iwant_meaning::{DEFAULT_MODEL, Hub, Model, SentenceModel};
use iwant_read::{Census, Reader, ReadingSettings};
use iwant_store::vectors::Purpose;
use iwant_store_sql::SqlStore;
use iwant_webhook::outbound::Roots;
use serde::Deserialize;
use serde_json::{Value, json};

const OURS: [&str; 2] = [include_str!("cases/matching.jsonl"), include_str!("cases/reading.jsonl")];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    #[serde(alias = "kind")]
    name: String,
    /// `meaning` if words alone need not suffice.
    by: Option<String>,
    settings: Option<ReadingSettings>,
    want: Demand,
    listings: Vec<Value>,
    #[serde(rename = "match", default)]
    matching: Vec<String>,
    #[serde(default)]
    never: Vec<String>,
    first: Option<String>,
    #[serde(default)]
    at_least: BTreeMap<String, f64>,
    #[serde(default)]
    under: BTreeMap<String, f64>,
    /// Exactly these matches have an unverified rule.
    unverified: Option<Vec<String>>,
    /// A note or a reason holds this.
    says: Option<String>,
}

struct Shelf(Vec<Listing>);

#[async_trait]
impl SupplySource for Shelf {
    fn name(&self) -> &str {
        "shop"
    }

    async fn search(&self, _: &SourceQuery) -> Result<Candidates> {
        Ok(self.0.clone().into())
    }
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

impl Case {
    async fn fault(&self, usual: &Arc<Reader>, meaning: Option<&Arc<Meaning>>) -> Option<String> {
        let reader = self
            .settings
            .as_ref()
            .map_or_else(|| usual.clone(), |it| Reader::new(it).unwrap().into());
        let listings: Vec<_> = self.listings.iter().map(listing).collect();
        let readings: Vec<_> = listings.iter().map(|one| reader.read_listing(one)).collect();
        for (listing, reading) in listings.iter().zip(&readings) {
            assert_eq!(reader.read_gist(listing), reading.gist());
        }
        let census = CensusCache::fixed(Census::of(&readings));
        let matcher = Matcher::new(reader, census.into(), b"key", None, |_, _| String::new());
        let matcher = matcher.with_source(Arc::new(Shelf(listings)));
        if let Some(meaning) = meaning {
            let gists = readings.iter().map(|reading| reading.gist().into());
            meaning.embed_missing(Purpose::Listing, gists.collect()).await.unwrap();
            meaning.follow().await.unwrap();
            matcher.set_in_force(InForce::Model(meaning.clone()));
        }
        let want = self.want.clone().validated().unwrap();
        let found = matcher.search(&want, SearchOptions::new(now())).await.unwrap();
        let matches: BTreeMap<_, _> =
            found.response.matches.iter().map(|it| (&it.source_id, it)).collect();

        let score = |id: &String| matches.get(id).map_or(0.0, |found| found.score);
        let leads = |id| {
            score(id) > 0.0 && matches.keys().all(|&other| other == id || score(other) < score(id))
        };
        let flagged = matches.iter().filter(|(_, found)| !found.unverified.is_empty());
        let mut said =
            found.response.notes.iter().chain(matches.values().flat_map(|one| &one.reasons));
        let expectations = [
            ("match", self.matching.iter().all(|id| matches.contains_key(id))),
            ("never", !self.never.iter().any(|id| matches.contains_key(id))),
            ("first", self.first.iter().all(leads)),
            ("at_least", self.at_least.iter().all(|(id, &least)| score(id) >= least)),
            ("under", self.under.iter().all(|(id, &bound)| score(id) < bound)),
            (
                "unverified",
                self.unverified.as_ref().is_none_or(|ids| flagged.map(|(id, _)| *id).eq(ids)),
            ),
            ("says", self.says.as_ref().is_none_or(|words| said.any(|one| one.contains(words)))),
        ];
        let (what, _) = expectations.iter().find(|(_, holds)| !holds)?;
        let explained = self.listings.iter().zip(&readings).map(|(listing, reading)| {
            format!("{}: {}", listing["title"], found.judge.query().explain(reading))
        });
        Some(format!(
            "{}, {:?}: {what}\n{}",
            self.name,
            want.title,
            explained.collect::<Vec<_>>().join("\n")
        ))
    }
}

/// All cases by words hold. With a model, so does this share of the others.
async fn check(files: &[&str], model: Option<(Arc<dyn Model>, f64)>) {
    let lines = files.iter().flat_map(|file| file.lines());
    let cases = lines.map(|line| serde_json::from_str::<Case>(line).unwrap());
    let (by_meaning, by_words): (Vec<_>, Vec<_>) =
        cases.partition(|case| case.by.as_deref() == Some("meaning"));
    let (reader, store) = (Arc::default(), Arc::new(SqlStore::in_memory().await.unwrap()));
    let meaning = model.map(|(model, share)| (Arc::new(Meaning::new(model, store)), share));
    let faults = async |cases: &[Case]| {
        assert!(!cases.is_empty());
        let mut faults = Vec::new();
        for case in cases {
            faults.extend(case.fault(&reader, meaning.as_ref().map(|it| &it.0)).await);
        }
        faults
    };
    let of_words = faults(&by_words).await;
    assert!(of_words.is_empty(), "{}", of_words.join("\n\n"));
    if let Some((_, share)) = meaning {
        let of_meaning = faults(&by_meaning).await;
        let held = (by_meaning.len() - of_meaning.len()) as f64 / by_meaning.len() as f64;
        assert!(held >= share, "{}", of_meaning.join("\n\n"));
    }
}

fn samples() -> [String; 2] {
    let shared = env::var("IWANT_TEST_SHARED_DIR").unwrap();
    ["matching", "reading"]
        .map(|name| fs::read_to_string(format!("{shared}/cases/{name}.jsonl")).unwrap())
}

async fn model() -> Arc<dyn Model> {
    let (hub, client) = (Hub::from_env(), Roots::default().client_builder().unwrap());
    let folder = match hub.find(DEFAULT_MODEL).unwrap() {
        Some(folder) => folder,
        None => hub.download(DEFAULT_MODEL, client, |_, _| {}).await.unwrap(),
    };
    Arc::new(SentenceModel::load(folder).unwrap())
}

#[tokio::test]
async fn our_cases_hold() {
    check(&OURS, None).await;
}

#[tokio::test]
#[ignore = "needs the sample data"]
async fn the_sample_cases_hold() {
    check(&samples().each_ref().map(String::as_str), None).await;
}

#[tokio::test]
#[ignore = "needs the model"]
async fn our_cases_hold_with_the_model() {
    check(&OURS, Some((model().await, 0.65))).await;
}

#[tokio::test]
#[ignore = "needs the model and the sample data"]
async fn the_sample_cases_hold_with_the_model() {
    check(&samples().each_ref().map(String::as_str), Some((model().await, 0.9))).await;
}
