//! The pages that show what the service reads, and their buttons.

use axum::Extension;
use axum::http::{HeaderMap, header};
use axum::response::IntoResponse as _;
use iwant_core::watch::WatchStatus;
use iwant_core::{EventId, WatchId};
use iwant_service::Call;
use iwant_service::monitor::{Finding, State};
use iwant_service::reports::USUAL_DAYS;
use serde::Deserialize;
use serde_json::json;

use super::chart::Chart;
use super::input::{Fields, Named};
use super::visit::{Page, Visitor};
use crate::proxy::{self, UNKNOWN_PROXY};

const QUEUED: &str = "Queued. A worker sends it within seconds.";
/// What a page shows of each of the report's tables.
const MOST_ROWS: usize = 25;

/// The query of any page.
#[derive(Deserialize)]
pub(super) struct Choices {
    days: Option<u32>,
    status: Option<WatchStatus>,
    before: Option<u64>,
    from: Option<String>,
}

pub(super) async fn overview(
    visit: Visitor,
    Extension(call): Extension<Call>,
    headers: HeaderMap,
    Fields(choices): Fields<Choices>,
) -> Page {
    let console = &visit.console;
    let days = console.reports.days(choices.days.unwrap_or(USUAL_DAYS)).await?;
    let mut health = console.health().await?;
    if proxy::is_unknown(&headers, call.address) {
        health.push(Finding::new("address", State::Warning, UNKNOWN_PROXY).into());
    }
    let values = json!({
        "days": days.len(),
        "charts": [Chart::new("Searches", &days, |day| day.searches), Chart::new("Wants", &days, |day| day.wants)],
        "listings": console.listing_count().await?,
        "watch_counts": console.watch_counts().await?,
        "health": health,
    });
    Ok(visit.page("overview.html", values))
}

pub(super) async fn demand(visit: Visitor, Fields(choices): Fields<Choices>) -> Page {
    let days = choices.days.unwrap_or(USUAL_DAYS);
    let report = visit.console.reports.report(days).await?;
    Ok(visit.page("demand.html", json!({"days": days, "report": report, "most_rows": MOST_ROWS})))
}

pub(super) async fn demand_csv(
    visit: Visitor,
    Named(table): Named<String>,
    Fields(choices): Fields<Choices>,
) -> Page {
    let report = visit.console.reports.report(choices.days.unwrap_or(USUAL_DAYS)).await?;
    let csv = report.sheet(&table)?.csv()?;
    let headers = [
        (header::CONTENT_TYPE, "text/csv; charset=utf-8".to_owned()),
        (
            header::CONTENT_DISPOSITION,
            format!("attachment; filename=\"iwant-{table}-{:.10}.csv\"", report.until),
        ),
    ];
    Ok((headers, csv).into_response())
}

pub(super) async fn sources(visit: Visitor) -> Page {
    Ok(visit.page("sources.html", visit.console.sources().await?))
}

pub(super) async fn watches(
    visit: Visitor,
    Fields(Choices { status, before, .. }): Fields<Choices>,
) -> Page {
    let mut values = visit.console.watches(status, before).await?;
    values["counts"] = json!(visit.console.watch_counts().await?);
    values["health"] = json!(visit.console.health().await?);
    (values["statuses"], values["status"]) = (json!(WatchStatus::ALL), json!(status));
    Ok(visit.page("watches.html", values))
}

pub(super) async fn watch(
    visit: Visitor,
    Named(id): Named<WatchId>,
    Fields(choices): Fields<Choices>,
) -> Page {
    Ok(visit.page("watch.html", visit.console.watch(id, choices.before).await?))
}

#[derive(Deserialize)]
pub(super) struct Redelivery {
    event: EventId,
}

pub(super) async fn redeliver(
    visit: Visitor,
    Named(id): Named<WatchId>,
    Fields(form): Fields<Redelivery>,
) -> Page {
    visit.console.redeliver(id, form.event, &visit.press).await?;
    Ok(visit.go_to(&format!("watches/{id}"), json!({"done": QUEUED})))
}

pub(super) async fn resume(visit: Visitor, Named(id): Named<WatchId>) -> Page {
    visit.console.resume(id).await?;
    Ok(visit.go_to(&format!("watches/{id}"), json!({"done": "Resumed."})))
}

pub(super) async fn sellers(visit: Visitor, Fields(choices): Fields<Choices>) -> Page {
    Ok(visit.page("sellers.html", visit.console.sellers(choices.from.as_deref()).await?))
}

#[derive(Deserialize)]
pub(super) struct Block {
    /// The id of a report, or of a block.
    report: String,
}

pub(super) async fn block_buyer(visit: Visitor, Fields(form): Fields<Block>) -> Page {
    visit.console.interests.set_blocked(&form.report, true).await?;
    Ok(visit.go_to("sellers", json!({"done": "That buyer is blocked."})))
}

pub(super) async fn unblock_buyer(visit: Visitor, Fields(form): Fields<Block>) -> Page {
    visit.console.interests.set_blocked(&form.report, false).await?;
    Ok(visit.go_to("sellers", json!({"done": "That block is lifted."})))
}

pub(super) async fn retry_mail(visit: Visitor) -> Page {
    visit.console.retry_mail().await?;
    Ok(visit.go_to("sellers", json!({"done": QUEUED})))
}
