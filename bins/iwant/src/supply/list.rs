//! `iwant supply list`.

use std::time::Duration;

use anyhow::Result;
use humantime::format_duration;
use iwant_core::Timestamp;
use iwant_core::text::excerpt;
use iwant_store::feeds::SourceStatus;
use iwant_supply::Report;
use serde_json::{Value, json};

use crate::output::{print, print_json, table};

pub(super) fn show(sources: &[SourceStatus], now: Timestamp, json: bool) -> Result<()> {
    if json {
        return print_json(&sources.iter().map(as_json).collect::<Vec<_>>());
    }
    if sources.is_empty() {
        return print(
            "There is no supply yet. `iwant supply import FILE --source NAME` brings some.",
        );
    }
    let mut rows =
        table(["Source", "Listings", "Confirmed", "Feed", "Next refresh", "Last import"]);
    for source in sources {
        let feed = source.feed.as_ref();
        let cells = [
            Some(source.name.clone()),
            Some(source.listings.to_string()),
            source.confirmed_at.map(|at| format!("{} ago", roughly(now.since(at)))),
            feed.map(|feed| {
                format!("{}, every {}", feed.schedule.host, format_duration(feed.schedule.every))
            }),
            feed.map(|feed| {
                if feed.next.due_at <= now {
                    "due".to_owned()
                } else {
                    format!("in {}", roughly(feed.next.due_at.since(now)))
                }
            }),
            last_report(source).map(|report| {
                report.errors.first().map_or_else(
                    || report.summary(),
                    |error| format!("failed: {}", excerpt(error, 120)),
                )
            }),
        ];
        rows.add_row(cells.map(|cell| cell.unwrap_or_else(|| "-".to_owned())));
    }
    print(rows.trim_fmt())?;
    match sources {
        [only] => last_report(only).map_or(Ok(()), |report| print(format_args!("\n{report}"))),
        _ => Ok(()),
    }
}

pub(super) fn last_report(source: &SourceStatus) -> Option<Report> {
    serde_json::from_value(source.last_import.as_ref()?.report.clone()).ok()
}

fn as_json(source: &SourceStatus) -> Value {
    json!({
        "name": source.name,
        "listings": source.listings,
        "confirmed_at": source.confirmed_at,
        "feed": source.feed.as_ref().map(|feed| json!({
            "host": feed.schedule.host,
            "every_s": feed.schedule.every.as_secs(),
            "next_refresh_at": feed.next.due_at,
            "failures": feed.next.failures,
        })),
        "last_import": source.last_import.as_ref().map(|import| json!({
            "at": import.at,
            "succeeded": import.is_success,
            "report": last_report(source),
        })),
    })
}

/// The largest unit alone.
fn roughly(duration: Duration) -> String {
    let exact = format_duration(Duration::from_secs(duration.as_secs())).to_string();
    exact.split(' ').next().unwrap_or_default().to_owned()
}
