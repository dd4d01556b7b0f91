use iwant_core::{Result, Timestamp};
use iwant_store::feeds::SourceStatus;
use serde_json::{Value, json};

use super::Console;
use super::health::counted;
use crate::monitor::{Finding, State};

impl Console {
    /// The catalogue's sources with their last imports, and the names of the live ones.
    pub async fn sources(&self) -> Result<Value> {
        let view = |source: &SourceStatus| {
            let feed = source.feed.as_ref().map(|feed| {
                let every = humantime::format_duration(feed.schedule.every).to_string();
                json!({"host": feed.schedule.host, "every": every, "due_at": feed.next.due_at})
            });
            json!({
                "name": source.name,
                "listings": source.listings,
                "confirmed_at": source.confirmed_at,
                "finding": source_finding(source, self.context.now()),
                "feed": feed,
                "import": source.last_import.as_ref().map(|last| json!({"at": last.at, "report": last.report})),
            })
        };
        let catalogue: Vec<_> = self.feeds.source_statuses().await?.iter().map(view).collect();
        let live: Vec<_> = (self.search.matcher().sources().iter())
            .map(|source| json!({"name": source.name(), "is_outside": source.is_outside(), "failing_since": self.monitor.metrics.failing_since(source.name())}))
            .collect();
        Ok(json!({"catalogue": catalogue, "live": live}))
    }

    /// How many listings the catalogue has.
    pub async fn listing_count(&self) -> Result<u64> {
        Ok(self.feeds.sources().await?.iter().map(|source| source.listings).sum())
    }
}

/// How a source of the catalogue is doing.
pub fn source_finding(source: &SourceStatus, now: Timestamp) -> Finding {
    let finding =
        |state, detail: &str| Finding::new(format!("source {}", source.name), state, detail);
    // A whole interval late, so that a refresh that is under way does not count.
    let is_late =
        source.feed.as_ref().is_some_and(|feed| feed.next.due_at + feed.schedule.every < now);
    match &source.last_import {
        Some(import) if !import.is_success => {
            let cause = import.report["errors"][0].as_str().unwrap_or("see `iwant supply list`");
            finding(State::Failed, &format!("its last import failed: {cause}"))
        }
        _ if is_late => finding(State::Warning, "its refresh is overdue; start a worker"),
        _ if source.listings == 0 => {
            finding(State::Warning, "it has no listings; import some, or remove it")
        }
        _ => finding(State::Ok, &counted(source.listings, "listing", "listings")),
    }
}
