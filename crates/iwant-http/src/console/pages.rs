//! The pages that show what the service reads, and their buttons.

use axum::Extension;
use axum::extract::{Form, Path, Query};
use axum::http::header;
use axum::response::{IntoResponse as _, Response};
use iwant_core::watch::WatchStatus;
use iwant_core::{EventId, WatchId};
use iwant_service::reports::{Sheet, USUAL_DAYS};
use serde::Deserialize;
use serde_json::json;

use super::chart::Chart;
use super::session::Visit;
use crate::reply::Failure;

pub(super) type Visitor = Extension<Visit>;
pub(super) type Page = Result<Response, Failure>;

/// What a page shows of each of the report's tables.
const MOST_ROWS: usize = 25;

/// The query of any page.
#[derive(Deserialize)]
pub(super) struct Choices {
    days: Option<u32>,
    status: Option<WatchStatus>,
    before: Option<u64>,
    after: Option<String>,
    done: Option<Done>,
}

/// What the form that led to a page did.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Done {
    Queued,
    Blocked,
}

impl Done {
    fn words(self) -> &'static str {
        match self {
            Self::Queued => "Queued. A worker sends it within seconds.",
            Self::Blocked => "That buyer is blocked.",
        }
    }
}

pub(super) async fn overview(visit: Visitor, Query(choices): Query<Choices>) -> Page {
    let console = &visit.console;
    let days = console.reports.days(choices.days.unwrap_or(USUAL_DAYS)).await?;
    let values = json!({
        "days": days.len(),
        "charts": [Chart::new("Searches", &days, |day| day.searches), Chart::new("Wants", &days, |day| day.wants)],
        "listings": console.listing_count().await?,
        "watch_counts": console.watch_counts().await?,
        "findings": console.monitor.findings().await?,
    });
    Ok(visit.page("overview.html", values))
}

pub(super) async fn demand(visit: Visitor, Query(choices): Query<Choices>) -> Page {
    let days = choices.days.unwrap_or(USUAL_DAYS);
    let report = visit.console.reports.report(days).await?;
    Ok(visit.page("demand.html", json!({"days": days, "report": report, "most_rows": MOST_ROWS})))
}

pub(super) async fn demand_csv(
    visit: Visitor,
    Path(table): Path<String>,
    Query(choices): Query<Choices>,
) -> Page {
    let report = visit.console.reports.report(choices.days.unwrap_or(USUAL_DAYS)).await?;
    let csv = Sheet::of(&report.demand, &table)?.csv()?;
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
    Query(Choices { status, before, .. }): Query<Choices>,
) -> Page {
    let mut values = visit.console.watches(status, before).await?;
    values["counts"] = json!(visit.console.watch_counts().await?);
    (values["statuses"], values["status"]) = (json!(WatchStatus::ALL), json!(status));
    Ok(visit.page("watches.html", values))
}

pub(super) async fn watch(
    visit: Visitor,
    Path(id): Path<WatchId>,
    Query(choices): Query<Choices>,
) -> Page {
    let mut values = visit.console.watch(id, choices.before).await?;
    values["done"] = choices.done.map(Done::words).into();
    Ok(visit.page("watch.html", values))
}

#[derive(Deserialize)]
pub(super) struct Redelivery {
    event: EventId,
}

pub(super) async fn redeliver(
    visit: Visitor,
    Path(id): Path<WatchId>,
    Form(form): Form<Redelivery>,
) -> Page {
    visit.console.redeliver(id, form.event).await?;
    Ok(visit.go_to(&format!("watches/{id}?done=queued")))
}

pub(super) async fn resume(visit: Visitor, Path(id): Path<WatchId>) -> Page {
    visit.console.resume(id).await?;
    Ok(visit.go_to(&format!("watches/{id}")))
}

pub(super) async fn sellers(visit: Visitor, Query(choices): Query<Choices>) -> Page {
    let mut values = visit.console.sellers(choices.after.as_deref()).await?;
    values["done"] = choices.done.map(Done::words).into();
    Ok(visit.page("sellers.html", values))
}

#[derive(Deserialize)]
pub(super) struct Block {
    report: String,
}

pub(super) async fn block_buyer(visit: Visitor, Form(form): Form<Block>) -> Page {
    visit.console.interests.set_blocked(&form.report, true).await?;
    Ok(visit.go_to("sellers?done=blocked"))
}

pub(super) async fn retry_mail(visit: Visitor) -> Page {
    visit.console.retry_mail().await?;
    Ok(visit.go_to("sellers?done=queued"))
}
