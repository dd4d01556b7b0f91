use std::collections::HashSet;

use iwant_client::wire::new_token;
use iwant_webhook::{EVENT_HEADER, SIGNATURE_HEADER, verify};

use super::watches::{MIN_SCORE, create, rotate};
use crate::receiver::{Delivered, Delivery};
use crate::run::{Run, matches_in};
use crate::shape;
use crate::verdict::{Stop, Verdict, require, skip};

checks! { Demand deliveries:
    Must "16.3" signed "A delivery is signed with the watch's secret, and names its event"
    Must "16.2" payload "A delivery has the fields of the payload"
    Must "16.1" chosen "It holds each match once, and none below min_score"
    Must "16.2" same_event "A retry has the same event_id"
    Must "16.3" rotated "After rotation the new secret signs"
}

async fn await_deliveries(run: &Run) -> Verdict<Delivered> {
    let Some(receiver) = &run.receiver else { return skip("it needs --receiver") };
    run.sample().await?;
    let created =
        create(run, run.want_arguments().await, Some(&receiver.url), 300, &new_token()).await?;
    let created = created.accepted()?;
    let text = |value: &serde_json::Value| value.as_str().unwrap_or_default().to_owned();
    let (watch_id, secret) = (text(&created["watch"]["id"]), text(&created["webhook_secret"]));
    let Some(first) = receiver.next(run.suite.wait).await else {
        return skip("nothing was delivered in time, which a server may do; try a longer --wait");
    };
    let new_secret = rotate(run, &watch_id).await;
    let retry = loop {
        match receiver.next(run.suite.wait).await {
            Some(other) if other.json()["matches"][0]["id"] != first.json()["matches"][0]["id"] => {
            }
            retry => break retry,
        }
    };
    Ok(Delivered { watch_id, secret, first, new_secret, retry })
}

async fn delivered(run: &Run) -> Verdict<&Delivered> {
    run.delivered.get_or_init(|| await_deliveries(run)).await.as_ref().map_err(Stop::as_obstacle)
}

async fn retry(run: &Run) -> Verdict<&Delivery> {
    let retry = delivered(run).await?.retry.as_ref();
    retry.map_or_else(
        || skip("the refused delivery was not retried in time; try a longer --wait"),
        Ok,
    )
}

fn is_signed(delivery: &Delivery, secret: &str) -> Verdict {
    let header = delivery.header(SIGNATURE_HEADER);
    verify(secret, header, &delivery.body, delivery.arrived_at)
        .map_err(|error| Stop::Failed(error.to_string()))
}

async fn signed(run: &Run) -> Verdict {
    let Delivered { first, secret, .. } = delivered(run).await?;
    require!(first.header(EVENT_HEADER) == "want.matches", "{EVENT_HEADER} is not want.matches");
    is_signed(first, secret)
}

async fn payload(run: &Run) -> Verdict {
    let Delivered { first, watch_id, .. } = delivered(run).await?;
    let body = first.json();
    shape::check("delivery", &body)?;
    require!(body["standing_want_id"] == **watch_id, "standing_want_id is not the watch's id");
    Ok(())
}

async fn chosen(run: &Run) -> Verdict {
    let (body, mut seen) = (delivered(run).await?.first.json(), HashSet::new());
    for found in matches_in(&body) {
        require!(found["score"].as_f64() >= Some(MIN_SCORE), "a match scores {}", found["score"]);
        require!(
            seen.insert((&found["source"], &found["source_id"])),
            "{} came twice",
            found["title"]
        );
    }
    Ok(())
}

async fn same_event(run: &Run) -> Verdict {
    let (first, retry) = (delivered(run).await?.first.json(), retry(run).await?.json());
    require!(first["event_id"] == retry["event_id"], "it changed to {}", retry["event_id"]);
    Ok(())
}

async fn rotated(run: &Run) -> Verdict {
    let new_secret = delivered(run).await?.new_secret.as_ref().map_err(Stop::as_obstacle)?;
    is_signed(retry(run).await?, new_secret)
}
