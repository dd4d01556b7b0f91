use std::time::SystemTime;

use iwant_core::Timestamp;
use serde_json::{Value, json};

use crate::run::{Run, with};
use crate::server::Caller;
use crate::verdict::{Verdict, require, skip};

checks! { Demand outcomes:
    Must "7.1" received "Outcome events are received"
    Must "7.3" idempotent "The same event can be sent again"
    Must "14" authenticated "No outcome is recorded without a key"
    Should "14" validated "An unknown event is refused"
    Should "14" own_agent "An outcome in another agent's name is refused"
}

const RECORD: &str = "demand.record_outcome";

pub(super) async fn outcome(run: &Run, event: &str) -> Verdict<Value> {
    let created = run.want().await?;
    let (want, match_id) = (&created["want"], &created["matches"]["matches"][0]["id"]);
    if match_id.is_null() {
        return skip(
            "no Want had a match to report on; name something that the server has with --query",
        );
    }
    let now = Timestamp::from(SystemTime::now());
    let outcome =
        json!({"want_id": want["id"], "match_id": match_id, "event": event, "timestamp": now});
    Ok(with(outcome, json!({"agent_id": want["origin"]["agent_id"]})))
}

async fn record(run: &Run, outcome: Value) -> Verdict {
    let reply = run.server.call(RECORD, outcome).await?.accepted()?;
    require!(reply["received"] == true, "the reply is {reply}");
    Ok(())
}

/// No purchase is reported, because a server may pay or bill someone for it.
async fn received(run: &Run) -> Verdict {
    for event in ["clicked", "started_checkout", "abandoned", "not_purchased"] {
        record(run, outcome(run, event).await?).await?;
    }
    Ok(())
}

async fn idempotent(run: &Run) -> Verdict {
    let viewed = outcome(run, "viewed").await?;
    record(run, viewed.clone()).await.map_err(|stop| stop.as_obstacle())?;
    record(run, viewed).await
}

async fn authenticated(run: &Run) -> Verdict {
    let made_up = json!({"want_id": super::UNKNOWN_ID, "match_id": "1", "event": "viewed"});
    let viewed = outcome(run, "viewed").await.unwrap_or(made_up);
    run.server.call_as(Caller::Nobody, RECORD, viewed).await?.refused("a call without a key")
}

async fn validated(run: &Run) -> Verdict {
    run.server.call(RECORD, outcome(run, "admired").await?).await?.refused("the event \"admired\"")
}

async fn own_agent(run: &Run) -> Verdict {
    let foreign =
        with(outcome(run, "viewed").await?, json!({"agent_id": "conformance-other-agent"}));
    run.server.call(RECORD, foreign).await?.refused("another agent's id")
}
