//! Whatever is sent, the answer is the error of §11, and never a fault of ours.

use iwant_app::Role;
use serde_json::{Value, json};

use crate::harness::{Database, TestApp};

on_both_databases!(each_bad_request_gets_its_error, no_value_in_any_argument_is_our_fault);

async fn each_bad_request_gets_its_error(test: TestApp) {
    let want = |rest: &str| format!(r#"{{"title": "hand saw", {rest}}}"#);
    let nested = |depth| want(&format!(r#""x_a": {}{}"#, "[".repeat(depth), "]".repeat(depth)));
    let cases = [
        (r#"{"title": "#.to_owned(), 400, "parse_error"),
        (want(r#""description": "\ud800""#), 400, "parse_error"),
        (want(r#""price_cents": 1e999"#), 400, "parse_error"),
        (nested(40), 400, "invalid_request"),
        (nested(100_000), 400, "invalid_request"),
        (want(&format!(r#""x_a": "{}""#, "a".repeat(300_000))), 413, "invalid_request"),
        (want(r#""price_cents": 1, "description": "a\u0000b""#), 422, "invalid_params"),
        (want(r#""price_cents": 1, "client_token": "\u0007""#), 422, "invalid_params"),
        (want(r#""price_cents": 99999999999999999999999"#), 422, "invalid_params"),
        (want(r#""price_cents": 18446744073709551615"#), 422, "invalid_params"),
        (want(r#""price_cents": -1"#), 422, "invalid_params"),
        (want(r#""price_cents": 149.99"#), 422, "invalid_params"),
        (want(r#""price_cents": 1, "limit": 51"#), 422, "invalid_params"),
        (want(r#""price_cents": 1, "expires_at": "2001-01-01T00:00:00Z""#), 422, "invalid_params"),
        (want(r#""price_cents": 1, "protocol_version": "2.0""#), 422, "invalid_params"),
        (want(r#""mode": "any""#), 422, "invalid_params"),
        ("[]".to_owned(), 422, "invalid_params"),
    ];
    for (body, status, error_type) in cases {
        test.send("POST", "/v1/wants", &[], body.clone()).await.error(status, error_type);
        let call = format!(
            r#"{{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {{"name": "demand.create_want", "arguments": {body}}}}}"#
        );
        test.send("POST", "/mcp", &[], call)
            .await
            .error(if status == 422 { 200 } else { status }, error_type);
    }
    test.send("POST", "/v1/search", &[], b"{\"title\": \"\xff\"}".as_slice())
        .await
        .error(400, "parse_error");
    for path in ["/v1/wants/7", "/v1/wants/%00", "/v1/listings/%00/1", "/v1/listings/shop/%FF"] {
        test.get(path).await.error(422, "invalid_params");
    }
    test.get("/v1/nothing").await.error(404, "method_not_found");
    test.get("/v1/search").await.error(404, "method_not_found");
}

/// Puts awkward values in the place of each argument of each tool, in a call that is otherwise valid.
async fn no_value_in_any_argument_is_our_fault(test: TestApp) {
    test.import("shop", [json!({"source_id": "1", "title": "Hand Saw", "price_cents": 1})]).await;
    let created = test.post("/v1/wants", json!({"title": "hand saw", "price_cents": 1})).await.ok();
    let valid = json!({
        "title": "hand saw", "price_cents": 1, "want_id": created["want"]["id"], "match_id": "m",
        "event": "viewed", "source": "shop", "source_id": "1",
    });
    let awkward = json!([u64::MAX, u32::MAX, i64::MIN, 1e308, "", "\u{0}", "\u{202e}İ𝕏", "9999-12-31T23:59:59Z", [[]], {"a": 1e308}]);
    let tools = test.post("/mcp", json!({"method": "tools/list"})).await.ok();
    for tool in tools["result"]["tools"].as_array().unwrap() {
        let schema = &tool["inputSchema"];
        let mut base = valid.clone();
        base.as_object_mut().unwrap().retain(|name, _| schema["properties"].get(name).is_some());
        for path in argument_paths(schema) {
            for value in awkward.as_array().unwrap() {
                let mut arguments = base.clone();
                *path.iter().fold(&mut arguments, |object, name| &mut object[name]) = value.clone();
                let reply =
                    test.post("/mcp", json!({"method": tool["name"], "params": arguments})).await;
                assert!(
                    reply.status == 200 && !reply.text.contains("-32603"),
                    "{} {arguments}: {}",
                    tool["name"],
                    reply.text
                );
            }
        }
    }
}

fn argument_paths(schema: &Value) -> Vec<Vec<String>> {
    let mut paths = Vec::new();
    for (name, inner) in schema["properties"].as_object().into_iter().flatten() {
        let below = argument_paths(inner).into_iter().chain([Vec::new()]);
        paths.extend(below.map(|rest| [vec![name.clone()], rest].concat()));
    }
    paths
}

#[tokio::test]
async fn a_browser_may_call_from_a_listed_origin_only() {
    let settings = "allowed_origins = 'https://app.example'";
    let test = TestApp::with(Database::sqlite(), settings, |builder| builder).await;
    let is_allowed = async |method, origin| {
        let headers = [("Origin", origin), ("Access-Control-Request-Method", "POST")];
        let reply = test.send(method, "/v1/search", &headers, r#"{"title": "saw"}"#).await;
        reply.status == 200 && reply.headers.contains_key("Access-Control-Allow-Origin")
    };
    for method in ["OPTIONS", "POST"] {
        assert!(is_allowed(method, "https://app.example").await);
        assert!(!is_allowed(method, "https://other.example").await);
    }
}

#[tokio::test]
async fn strangers_are_turned_away() {
    let test = TestApp::on(Database::sqlite()).await;
    let search =
        async |header| test.send("POST", "/v1/search", &[header], r#"{"title": "saw"}"#).await;
    let operator =
        format!("Bearer {}", test.app.keys().create("boss", Role::Operator).await.unwrap());
    search(("Authorization", "")).await.error(401, "unauthorized");
    search(("Authorization", "Bearer iwant_ak_guess")).await.error(401, "unauthorized");
    search(("Authorization", &operator)).await.error(403, "unauthorized");
    search(("Host", "rebound.example")).await.error(403, "unauthorized");
    search(("Origin", "https://elsewhere.example")).await.error(403, "unauthorized");
    search(("Origin", "http://127.0.0.1:8080")).await.ok();
    test.send("GET", "/v1/health", &[("Host", "probe.example"), ("Authorization", "")], "")
        .await
        .ok();
}
