//! The client against scripted servers on loopback.
#![cfg(test)]

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use iwant_client::{Client, Error, Search};
use iwant_core::watch::{NewWatch, Notify};
use iwant_core::{Demand, ErrorKind};
use serde_json::{Value, json};

const ID: &str = "8f3c2e10-3b4a-4d2e-9f8c-1a2b3c4d5e6f";
const NOW: &str = "2026-05-19T15:00:00Z";

type Requests = Arc<Mutex<Vec<(HeaderMap, Value)>>>;

/// Gives these replies in turn, and keeps the requests.
async fn serve(replies: Vec<Response>) -> (Client, Requests) {
    let (replies, requests) = (Arc::new(Mutex::new(replies)), Requests::default());
    let seen = requests.clone();
    let answer = async move |headers: HeaderMap, body: String| {
        seen.lock().unwrap().push((headers, serde_json::from_str(&body).unwrap_or_default()));
        replies.lock().unwrap().remove(0)
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, Router::new().fallback(answer)).into_future());
    let client = Client::builder(address).key("k").longest_wait(Duration::from_millis(1));
    (client.build().unwrap(), requests)
}

fn result(value: Value) -> Response {
    Json(json!({"result": {"content": [{"type": "text", "text": value.to_string()}]}}))
        .into_response()
}

fn lost() -> Response {
    StatusCode::GATEWAY_TIMEOUT.into_response()
}

fn want() -> Value {
    json!({
        "id": ID, "protocol_version": "1.0", "title": "Hand saw", "price_cents": 900,
        "price_currency": "USD",
    })
}

fn arguments(requests: &Requests, name: &str) -> Vec<Value> {
    let requests = requests.lock().unwrap();
    requests.iter().map(|(_, body)| body["params"]["arguments"][name].clone()).collect()
}

#[tokio::test]
async fn a_want_is_sent_again_under_the_same_token() {
    let data = json!({"error_type": "rate_limited", "retryable": true, "retry_after_ms": 1});
    let throttled = Json(json!({"error": {"code": -32001, "message": "Slow", "data": data}}));
    let created = || result(json!({"want": want(), "matches": null}));
    let (client, requests) =
        serve(vec![lost(), throttled.into_response(), created(), created()]).await;
    for _ in 0..2 {
        let reply = client.create_want(Demand::new("Hand saw")).await.unwrap();
        assert_eq!(reply.want.id.to_string(), ID);
    }
    let tokens = arguments(&requests, "client_token");
    assert!(tokens[0].is_string() && tokens[0] == tokens[2] && tokens[2] != tokens[3]);
    assert_eq!(requests.lock().unwrap()[0].0["authorization"], "Bearer k");
}

#[tokio::test]
async fn a_secret_that_was_lost_on_the_way_is_replaced() {
    let notify = Notify::webhook("https://agent.example/hook");
    let watch =
        json!({"id": ID, "want": want(), "notify": notify, "active": true, "created_at": NOW});
    let rotated = Json(json!({"webhook_secret": "whsec_new"})).into_response();
    let (client, _) = serve(vec![lost(), result(json!({"watch": watch})), rotated]).await;
    let created =
        client.create_watch(NewWatch::new(Demand::new("Hand saw"), notify)).await.unwrap();
    assert_eq!(created.webhook_secret.as_deref(), Some("whsec_new"));
}

#[tokio::test]
async fn an_interest_is_not_sent_twice() {
    let (client, requests) = serve(vec![lost(), lost()]).await;
    let error = client.for_tests().express_interest("https://shop.example/1", None).await;
    assert!(matches!(error, Err(Error::NoReply(_))));
    let requests = requests.lock().unwrap();
    assert_eq!(requests.len(), 1);
    assert_eq!(requests[0].0["x-isto-test"], "1");
}

#[tokio::test]
async fn refusals_keep_their_kind_and_their_wait() {
    let tool_error =
        json!({"result": {"isError": true, "content": [{"text": "No links, please"}]}});
    let proxy = (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "90")], "<h1>Slow</h1>");
    let replies =
        vec![Json(tool_error).into_response(), proxy.into_response(), "<p>".into_response()];
    let (client, _) = serve(replies).await;
    let fail = async || client.call("any", json!({})).await.unwrap_err();

    let error = fail().await;
    assert_eq!(
        (error.kind(), &*error.to_string()),
        (Some(ErrorKind::InvalidParams), "No links, please")
    );
    let error = fail().await;
    assert_eq!(error.kind(), Some(ErrorKind::RateLimited));
    assert_eq!(error.retry_after(), Some(Duration::from_secs(90)));
    assert!(matches!(fail().await, Error::Unreadable(_)));
}

#[tokio::test]
async fn a_server_that_asks_for_a_session_gets_one() {
    let greeting = Json(json!({"result": {"protocolVersion": "2025-03-26"}}));
    let event = "event: message\ndata: {\"result\": {\"structuredContent\": {\"ok\": 1}}}\n\n";
    let (client, requests) = serve(vec![
        StatusCode::BAD_REQUEST.into_response(),
        ([("mcp-session-id", "s1")], greeting).into_response(),
        StatusCode::ACCEPTED.into_response(),
        ([("content-type", "text/event-stream")], event).into_response(),
    ])
    .await;
    assert_eq!(client.call("any", json!({})).await.unwrap(), json!({"ok": 1}));
    let headers = &requests.lock().unwrap()[3].0;
    assert_eq!(headers["mcp-session-id"], "s1");
    assert_eq!(headers["mcp-protocol-version"], "2025-03-26");
}

#[tokio::test]
async fn pages_follow_the_cursor() {
    let page = |cursor: Value| {
        result(json!({
            "matches": [], "match_count": 0, "sources_consulted": [], "generated_at": NOW,
            "next_cursor": cursor,
        }))
    };
    let (client, requests) = serve(vec![page("c1".into()), page(Value::Null)]).await;
    let mut next = Some(Search::from(Demand::new("saw")).limit(5));
    while let Some(search) = next {
        next = search.after(&client.search(search.clone()).await.unwrap());
    }
    assert_eq!(arguments(&requests, "cursor"), [Value::Null, "c1".into()]);
}

#[test]
fn a_key_never_travels_in_the_clear() {
    let error = Client::builder("http://shop.example").key("k").build().unwrap_err();
    assert!(error.to_string().contains("https"));
}
