use iwant_client::wire::new_token;
use serde_json::{Value, json};

use super::outcomes::outcome;
use crate::run::{Run, matches_in, with};
use crate::server::{Answer, Caller};
use crate::shape;
use crate::verdict::{Stop, Verdict, require, skip};

checks! { Demand rest:
    Should "9" offered "There is an HTTP fallback"
    Must "9.1" endpoints "The fallback has its endpoints, with the bodies of the tools"
    Must "8.4" idempotent "The fallback honours client_token too"
    Must "11.1" statuses "The fallback fails with the standard HTTP statuses"
    Should "15" self_report "GET /v1/conformance answers"
    Should "15" schemas "The JSON Schemas are published"
}

pub(super) async fn route(
    run: &Run,
    caller: Caller,
    path: &[&str],
    body: Option<Value>,
) -> Verdict<Answer> {
    run.server.route(caller, run.server.addresses.rest(path), body).await
}

async fn offered(run: &Run) -> Verdict {
    let status = route(run, Caller::Nobody, &["health"], None).await?.reply.status;
    require!(status.is_success() || status == 401, "GET /v1/health gave HTTP {status}");
    Ok(())
}

async fn needs_fallback(run: &Run) -> Verdict {
    offered(run).await.or_else(|_| skip("the server has no HTTP fallback"))
}

async fn endpoints(run: &Run) -> Verdict {
    needs_fallback(run).await?;
    let call = async |path: &[&str], body| route(run, Caller::Agent, path, body).await?.accepted();
    call(&["search"], Some(run.want_arguments().await)).await?;
    let created = call(&["wants"], Some(run.want_arguments().await)).await?;
    shape::check("want_reply", &created)?;
    let id = created["want"]["id"].as_str().unwrap_or_default();
    require!(
        call(&["wants", id], None).await?["want"]["id"] == id,
        "GET /v1/wants/{id} gave another Want"
    );
    if let Some(found) = matches_in(&created["matches"]).first() {
        let viewed =
            with(outcome(run, "viewed").await?, json!({"want_id": id, "match_id": found["id"]}));
        require!(
            call(&["outcomes"], Some(viewed)).await?["received"] == true,
            "the outcome was not received"
        );
    }
    shape::check("verticals", &call(&["verticals"], None).await?)?;
    call(&["constraints"], None).await.map(drop)
}

async fn idempotent(run: &Run) -> Verdict {
    needs_fallback(run).await?;
    run.needs_1_1().await?;
    let want = with(run.want_arguments().await, json!({"client_token": new_token()}));
    let id = async || -> Verdict<Value> {
        let reply = route(run, Caller::Agent, &["wants"], Some(want.clone())).await?.accepted();
        Ok(reply.map_err(|stop| stop.as_obstacle())?["want"]["id"].clone())
    };
    require!(id().await? == id().await?, "one token made two Wants");
    Ok(())
}

async fn statuses(run: &Run) -> Verdict {
    needs_fallback(run).await?;
    let want = run.want_arguments().await;
    let status = route(run, Caller::Nobody, &["wants"], Some(want.clone())).await?.reply.status;
    require!(matches!(status.as_u16(), 401 | 403), "a Want without a key gave HTTP {status}");
    let malformed = with(want, json!({"title": null}));
    match route(run, Caller::Agent, &["wants"], Some(malformed)).await {
        Err(Stop::Skipped(_)) => {}
        answer => {
            let status = answer?.reply.status;
            require!(
                matches!(status.as_u16(), 400 | 422),
                "a Want without a title gave HTTP {status}"
            );
        }
    }
    Ok(())
}

async fn self_report(run: &Run) -> Verdict {
    run.needs_1_1().await?;
    route(run, Caller::Nobody, &["conformance"], None).await?.accepted().map(drop)
}

async fn schemas(run: &Run) -> Verdict {
    run.needs_1_1().await?;
    for name in ["want", "match", "match-response", "outcome"] {
        let mut url = run.server.addresses.mcp.clone();
        url.set_path(&format!("/.well-known/iwantfyi/schemas/1.1/{name}.json"));
        let schema = run.server.route(Caller::Nobody, url, None).await?.accepted()?;
        require!(schema["properties"].is_object(), "{name}.json describes no properties");
    }
    Ok(())
}
