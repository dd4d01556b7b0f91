use iwant_client::wire::Reply;
use serde_json::{Value, json};

use crate::run::{CREATE_WANT, Run, with};
use crate::server::Caller;
use crate::shape;
use crate::verdict::{Stop, Verdict, require, skip};

checks! { Demand errors:
    Must "11.1" codes "Failures have the standard codes"
    Must "11" well_formed "Every failure is an error object with a code and a message"
    Must "11.2" taxonomy "Every error has error_type, and a retryable that fits it"
    Should "11.2" known_types "An error_type of the server's own begins with x_"
    Must "11.2" throttling "A throttled call is told how long to wait"
}

/// The standard types, and whether each is retryable.
const TYPES: [(&str, bool); 8] = [
    ("parse_error", false),
    ("invalid_request", false),
    ("method_not_found", false),
    ("invalid_params", false),
    ("unauthorized", false),
    ("rate_limited", true),
    ("upstream_unavailable", true),
    ("internal", true),
];

/// Every failure that any check met.
fn failures(run: &Run) -> Verdict<Vec<(String, Reply)>> {
    let failures = run.server.seen().failures.clone();
    if failures.is_empty() || run.server.tools.is_err() {
        return skip("no tool could be made to fail");
    }
    Ok(failures)
}

/// The `data` of those that are error objects.
async fn details(run: &Run) -> Verdict<Vec<(String, Value)>> {
    run.needs_1_1().await?;
    let errors = failures(run)?.into_iter().filter(|(_, reply)| reply.body["error"].is_object());
    Ok(errors.map(|(call, reply)| (call, reply.body["error"]["data"].clone())).collect())
}

fn within(call: &str, verdict: Verdict) -> Verdict {
    match verdict {
        Err(Stop::Failed(fault)) => Err(Stop::Failed(format!("{call}: {fault}"))),
        other => other,
    }
}

fn standard(error_type: &Value) -> Option<bool> {
    TYPES.iter().find(|(name, _)| error_type == name).map(|(_, retryable)| *retryable)
}

async fn codes(run: &Run) -> Verdict {
    let want = run.want_arguments().await;
    let untitled = with(want.clone(), json!({"title": null}));
    let provoked = [
        (
            "a call without a key",
            -32000,
            run.server.call_as(Caller::Nobody, CREATE_WANT, want).await?,
        ),
        ("a Want without a title", -32602, run.server.call(CREATE_WANT, untitled).await?),
        (
            "an unknown method",
            -32601,
            run.server.request(Caller::Agent, "conformance/unknown", json!({})).await?,
        ),
    ];
    for (what, expected, answer) in provoked {
        // Whether it is refused, and in what shape, is for other checks.
        let code = &answer.reply.body["error"]["code"];
        require!(code.is_null() || *code == expected, "{what} has the code {code}, not {expected}");
    }
    Ok(())
}

async fn well_formed(run: &Run) -> Verdict {
    for (call, reply) in failures(run)? {
        require!(
            reply.body["error"].is_object(),
            "{call} failed with HTTP {} and no error object",
            reply.status
        );
        within(&call, shape::check("error", &reply.body["error"]))?;
    }
    Ok(())
}

async fn taxonomy(run: &Run) -> Verdict {
    for (call, data) in details(run).await? {
        within(&call, shape::check("error_data", &data))?;
        let fits =
            standard(&data["error_type"]).is_none_or(|retryable| data["retryable"] == retryable);
        require!(fits, "{call}: {} has retryable {}", data["error_type"], data["retryable"]);
    }
    Ok(())
}

async fn known_types(run: &Run) -> Verdict {
    for (call, data) in details(run).await? {
        let name = &data["error_type"];
        require!(
            standard(name).is_some() || name.as_str().is_none_or(|name| name.starts_with("x_")),
            "{call}: {name}"
        );
    }
    Ok(())
}

async fn throttling(run: &Run) -> Verdict {
    run.needs_1_1().await?;
    let mut throttled = failures(run)?;
    throttled.retain(|(_, reply)| {
        reply.status == 429 || reply.body["error"]["data"]["error_type"] == "rate_limited"
    });
    if throttled.is_empty() {
        return skip("no call was throttled, and the suite does not flood a server");
    }
    for (call, reply) in throttled {
        require!(
            reply.body["error"]["data"]["retry_after_ms"].is_number(),
            "{call}: there is no retry_after_ms"
        );
        require!(!reply.header("retry-after").is_empty(), "{call}: there is no Retry-After header");
    }
    Ok(())
}
