use iwant_client::wire::new_token;
use serde_json::{Value, json};
use uuid::{Uuid, Version};

use crate::run::{CREATE_WANT, Run, SEARCH, with};
use crate::server::Caller;
use crate::shape;
use crate::verdict::{Verdict, require};

checks! { Demand wants:
    Must "4.1" created "A new Want has a UUID, and the title and price that were sent"
    Must "4.2" optional_fields "A Want of version 1.0 with every optional field is accepted"
    Should "5.6" unknown_specs "A spec key that the server does not know is no reason to refuse"
    Must "8.1" retrieved "demand.get_want returns the Want, and no other"
    Must "14" validated "Malformed Wants are refused"
    Must "14" authenticated "No Want is created without a valid key"
    Must "14" private "Nothing is searched or read without a key"
    Must "8.4" idempotent "A repeated client_token returns the first Want"
}

const GET_WANT: &str = "demand.get_want";

async fn created(run: &Run) -> Verdict {
    let (reply, sent) = (run.created_want().await.clone()?, run.want_arguments().await);
    shape::check("want_reply", &reply)?;
    require!(reply["matches"].is_object(), "the reply has no matches");
    let id = &reply["want"]["id"];
    let version = id.as_str().and_then(|id| Uuid::try_parse(id).ok()?.get_version());
    require!(version == Some(Version::Random), "the id {id} is not a UUID of version 4");
    let matched = &reply["matches"]["want_id"];
    require!(matched.is_null() || matched == id, "its matches name the Want {matched}");
    same_want(&reply["want"], &sent)
}

fn same_want(want: &Value, expected: &Value) -> Verdict {
    for field in ["title", "price_cents", "price_currency"] {
        require!(
            want[field] == expected[field],
            "{field} is {}, not {}",
            want[field],
            expected[field]
        );
    }
    Ok(())
}

async fn create(run: &Run, fields: Value) -> Verdict<Value> {
    run.want().await?;
    run.server.call(CREATE_WANT, with(run.want_arguments().await, fields)).await?.accepted()
}

async fn optional_fields(run: &Run) -> Verdict {
    let rules = json!({"price_max": 15000, "condition_min": "good", "specs": {"voltage": 18}});
    let fields = json!({
        "protocol_version": "1.0", "description": "Made by a conformance check.", "category": "goods",
        "vertical": "tools", "mode": "any", "price_cents": 15000,
        "location": {"text": "Brno", "lat": 49.2, "lng": 16.6, "radius_km": 25},
        "constraints": {"rules": rules, "negotiable": ["price_max"], "auto_accept": null},
        "origin": {"agent_id": "iwant-conformance", "agent_name": "Conformance", "session_id": "1"},
    });
    shape::check("want_reply", &create(run, fields).await?)
}

async fn unknown_specs(run: &Run) -> Verdict {
    create(run, json!({"constraints": {"rules": {"specs": {"conformance_unknown": 1}}}}))
        .await
        .map(drop)
}

async fn retrieved(run: &Run) -> Verdict {
    let want = &run.want().await?["want"];
    let reply = run.server.call(GET_WANT, json!({"want_id": want["id"]})).await?.accepted()?;
    shape::check("want_reply", &reply)?;
    require!(reply["want"]["id"] == want["id"], "the id changed to {}", reply["want"]["id"]);
    same_want(&reply["want"], want)?;
    let unknown = run.server.call(GET_WANT, json!({"want_id": super::UNKNOWN_ID})).await?;
    require!(
        !unknown.result.is_ok_and(|reply| reply["want"].is_object()),
        "an unknown id has a Want"
    );
    Ok(())
}

async fn validated(run: &Run) -> Verdict {
    run.want().await?;
    for (what, fields) in [
        ("a Want without a title", json!({"title": null})),
        ("a title of 4 characters", json!({"title": "Saws"})),
        ("a title of 201 characters", json!({"title": "a".repeat(201)})),
        ("a title of two lines", json!({"title": "Torque\nwrench"})),
        ("a description of 2,001 characters", json!({"description": "a".repeat(2001)})),
        ("a negative price", json!({"price_cents": -1})),
        ("a price that is no number", json!({"price_cents": "cheap"})),
        ("a currency that is no ISO code", json!({"price_currency": "dollars"})),
        ("an unknown mode", json!({"mode": "borrowed"})),
    ] {
        run.server
            .call(CREATE_WANT, with(run.want_arguments().await, fields))
            .await?
            .refused(what)?;
    }
    Ok(())
}

async fn authenticated(run: &Run) -> Verdict {
    for (caller, what) in
        [(Caller::Nobody, "a call without a key"), (Caller::Stranger, "an unknown key")]
    {
        run.server.call_as(caller, CREATE_WANT, run.want_arguments().await).await?.refused(what)?;
    }
    Ok(())
}

async fn private(run: &Run) -> Verdict {
    let search = run.server.call_as(Caller::Nobody, SEARCH, run.want_arguments().await).await?;
    search.refused("a call without a key")?;
    let id = json!({"want_id": run.want().await?["want"]["id"]});
    run.server.call_as(Caller::Nobody, GET_WANT, id).await?.refused("a call without a key")
}

async fn idempotent(run: &Run) -> Verdict {
    run.needs_1_1().await?;
    let id = async |token: &str| -> Verdict<Value> {
        Ok(create(run, json!({"client_token": token})).await?["want"]["id"].clone())
    };
    let token = new_token();
    let (first, again, other) = (id(&token).await?, id(&token).await?, id(&new_token()).await?);
    require!(first == again, "one token made two Wants");
    require!(first != other, "two tokens gave the same Want");
    Ok(())
}
