//! Several sources searched as one.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use iwant_core::{Amount, Currency, Demand, Error, ErrorKind, Listing, Result, Timestamp};
use iwant_match::{Candidates, Found, Matcher, SearchOptions, SourceQuery, SupplySource};
use serde_json::{Value, json};
use tokio::time::Instant;

/// A source that does as its name says.
struct Source {
    name: &'static str,
    asked: Mutex<Vec<Value>>,
}

#[async_trait]
impl SupplySource for Source {
    fn name(&self) -> &str {
        self.name
    }

    fn is_outside(&self) -> bool {
        self.name == "outside"
    }

    async fn search(&self, query: &SourceQuery) -> Result<Candidates> {
        self.asked.lock().unwrap().push(json!(query));
        match self.name {
            "hangs" | "hangs too" => std::future::pending().await,
            "fails" => Err(Error::unavailable("down")),
            "panics" => panic!("a bug"),
            _ => {
                let drill = |(id, price)| Listing::new(id, "Drill", Amount(price), Currency::USD);
                Ok(Vec::from([("2", 5), ("1", 5), ("1", 6), ("3", 500), ("", 5)].map(drill)).into())
            }
        }
    }
}

fn matcher(names: &[&'static str]) -> (Matcher, Vec<Arc<Source>>) {
    let source = |&name| Arc::new(Source { name, asked: Mutex::default() });
    let sources: Vec<_> = names.iter().map(source).collect();
    let page = |_: &str, id: &str| format!("https://own.example/{id}");
    let matcher = Matcher::new(Arc::default(), Arc::default(), b"key", None, page);
    (sources.iter().fold(matcher, |matcher, it| matcher.with_source(it.clone())), sources)
}

async fn search(
    matcher: &Matcher,
    want: Value,
    limit: usize,
    cursor: Option<&str>,
) -> Result<Found> {
    let mut options = SearchOptions::new(Timestamp::from_unix_millis(0));
    (options.limit, options.cursor) = (limit, cursor.map(String::from));
    matcher.search(&serde_json::from_value::<Demand>(want).unwrap(), options).await
}

#[tokio::test(start_paused = true)]
async fn failing_sources_degrade_a_reply_that_still_comes_on_time() {
    let (matcher, _) = matcher(&["hangs", "shop", "fails", "panics", "hangs too"]);
    let began = Instant::now();
    let found = search(&matcher, json!({"title": "drill", "price_cents": 10}), 5, None).await;
    assert_eq!(began.elapsed(), Duration::from_secs(3));

    let reply = found.unwrap().response;
    let shown = reply.matches.iter().map(|shown| (shown.source_id.as_str(), shown.price_cents.0));
    assert_eq!(shown.collect::<Vec<_>>(), [("1", 5), ("2", 5)]);
    assert_eq!((reply.degraded, reply.incomplete_source_count), (true, 4));
    assert_eq!(reply.sources_consulted, ["shop"]);
}

#[tokio::test(start_paused = true)]
async fn when_every_source_fails_the_search_does() {
    let failed = search(&matcher(&["hangs", "fails"]).0, json!({"title": "drill"}), 5, None).await;
    assert_eq!(failed.unwrap_err().kind(), ErrorKind::UpstreamUnavailable);
}

#[tokio::test]
async fn an_outside_source_needs_consent_and_learns_only_words_and_filters() {
    for (attested, share, is_asked) in [
        (false, None, false),
        (false, Some(true), true),
        (true, None, true),
        (true, Some(false), false),
    ] {
        let (matcher, sources) = matcher(&["outside"]);
        let want = json!({
            "title": "drill under $50", "description": "private", "x_iwant_share": share,
            "origin": {"agent_id": "private"}, "location": {"text": "private"},
            "constraints": {"rules": {"pickup_required": true, "x_note": "private"}},
        });
        let found = search(&matcher.with_consent(attested), want, 5, None).await.unwrap();
        let is_noted = found.response.notes.iter().any(|note| note.contains("x_iwant_share"));
        let asked = sources[0].asked.lock().unwrap();
        assert_eq!((asked.len() == 1, is_noted), (is_asked, !is_asked));
        for query in asked.iter() {
            assert!(!query.to_string().contains("private"), "{query}");
            assert_eq!(query["words"], "drill");
            assert_eq!(query["rules"], json!({"price_max": 5000, "pickup_required": true}));
        }
    }
}

#[tokio::test]
async fn a_cursor_serves_only_its_own_search() {
    let (matcher, _) = matcher(&["shop"]);
    let want = |specs| json!({"title": "drill", "constraints": {"rules": {"specs": specs}}});
    let first = search(&matcher, want(json!({"a": 1, "b": 2})), 1, None).await.unwrap();
    let cursor = first.response.next_cursor.unwrap();

    let rest = search(&matcher, want(json!({"b": 2, "a": 1})), 2, Some(&cursor)).await.unwrap();
    assert_eq!((rest.response.match_count, rest.response.next_cursor), (2, None));
    for (specs, cursor) in [
        (json!({"a": 1}), cursor.as_str()),
        (json!({"a": 1, "b": 2}), &cursor.replacen('W', "X", 1)),
        (json!({"a": 1, "b": 2}), "é"),
    ] {
        let refused = search(&matcher, want(specs), 1, Some(cursor)).await.unwrap_err();
        assert!(refused.message().starts_with("cursor: is not one of this search"));
    }
}
