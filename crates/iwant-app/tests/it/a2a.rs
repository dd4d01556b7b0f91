//! The tools as an A2A agent. `.ci/e2e` drives it with the official client.

use serde_json::{Value, json};

use crate::harness::{Database, Reply, TestApp};

const VERSION: (&str, &str) = ("A2A-Version", "1.0");

async fn rpc(test: &TestApp, headers: &[(&str, &str)], method: &str, params: Value) -> Reply {
    let request = json!({"jsonrpc": "2.0", "id": 7, "method": method, "params": params});
    let reply = test.send("POST", "/a2a", headers, request.to_string()).await;
    assert_eq!(reply.json["id"], 7, "{}", reply.text);
    reply
}

fn message(parts: Value) -> Value {
    json!({"message": {"messageId": "1", "role": "ROLE_USER", "parts": parts}})
}

#[tokio::test]
async fn every_skills_example_reaches_its_tool() {
    let test = TestApp::on(Database::sqlite()).await;
    let card = test.send("GET", "/.well-known/agent-card.json", &[("Authorization", "")], "").await;
    let card = card.ok();
    let skills = card["skills"].as_array().unwrap();
    assert!(skills.iter().any(|skill| skill["id"] == "demand.search_bundle"));
    // Those that write could send a webhook or mail to the example's address.
    let is_a_read = |skill: &&Value| {
        let tool = test.app.api().tool(skill["id"].as_str().unwrap()).unwrap();
        tool.effect == iwant_service::operation::Effect::Reads
    };
    for skill in skills.iter().filter(is_a_read) {
        let example: Value = skill["examples"][0].as_str().unwrap().parse().unwrap();
        let params = message(json!([{"data": example}]));
        let by_a2a = rpc(&test, &[VERSION], "SendMessage", params).await.json;
        let call = json!({"name": skill["id"], "arguments": example["arguments"]});
        let by_mcp = test.post("/mcp", json!({"method": "tools/call", "params": call})).await.json;
        let result = &by_mcp["result"]["structuredContent"];
        assert_eq!(&by_a2a["result"]["message"]["parts"][0]["data"], result, "{skill}");
        assert!(result.is_object() || by_a2a["error"]["message"].is_string(), "{skill}");
    }
}

#[tokio::test]
async fn text_is_searched_for_and_may_be_answered_in_text() {
    let test = TestApp::on(Database::sqlite()).await;
    test.import("shop", [json!({"source_id": "1", "title": "Hand Saw", "price_cents": 900})]).await;
    let mut params = message(json!([{"text": "hand saw\nunder $10"}]));
    params["message"]["contextId"] = json!("talk");
    params["configuration"] = json!({"acceptedOutputModes": ["text/plain"]});
    let answer = &rpc(&test, &[], "SendMessage", params).await.ok()["result"]["message"];
    assert_eq!((&answer["role"], &answer["contextId"]), (&json!("ROLE_AGENT"), &json!("talk")));
    let found: Value = answer["parts"][0]["text"].as_str().unwrap().parse().unwrap();
    assert_eq!(found["matches"][0]["source_id"], "1");
}

#[tokio::test]
async fn what_is_not_offered_has_its_own_code() {
    let test = TestApp::on(Database::sqlite()).await;
    let data = |data| message(json!([{"data": data}]));
    let mut in_a_task = data(json!({"title": "saw"}));
    in_a_task["message"]["taskId"] = json!("t");
    for (version, method, params, code) in [
        ("1.0.1", "GetTask", json!({"id": "t"}), -32001),
        ("1.0", "SendMessage", in_a_task, -32001),
        ("1.0", "CreateTaskPushNotificationConfig", json!({}), -32003),
        ("1.0", "SendStreamingMessage", json!({}), -32004),
        ("1.0", "SendMessage", message(json!([{"raw": "AA=="}])), -32005),
        ("0.3", "SendMessage", json!({}), -32009),
        ("", "message/send", json!({}), -32009),
        ("1.0", "Dance", json!({}), -32601),
        ("1.0", "SendMessage", json!({}), -32602),
        ("1.0", "SendMessage", message(json!([])), -32602),
        ("1.0", "SendMessage", data(json!([1])), -32602),
        ("1.0", "SendMessage", data(json!({"skill": "ucp.get_product", "id": "a:b"})), -32602),
        ("1.0", "SendMessage", data(json!({"arguments": {"title": "saw"}, "limit": 1})), -32602),
    ] {
        let reply = rpc(&test, &[("A2A-Version", version)], method, params).await.ok();
        assert_eq!(reply["error"]["code"], code, "{method}: {reply}");
    }
    for (body, code) in [("{", -32700), ("[]", -32600), ("1", -32600)] {
        assert_eq!(test.send("POST", "/a2a", &[], body).await.json["error"]["code"], code);
    }
}

#[tokio::test]
async fn keys_and_limits_hold() {
    let test = TestApp::with(Database::sqlite(), "rate_limit_per_minute = 1", |it| it).await;
    let search = async |header| {
        rpc(&test, &[header], "SendMessage", message(json!([{"text": "saw"}]))).await
    };
    let keyless = search(("Authorization", "")).await;
    assert!(keyless.status == 401 && keyless.headers.contains_key("www-authenticate"));
    search(VERSION).await.ok();
    let limited = search(VERSION).await;
    assert!(limited.status == 429 && limited.headers.contains_key("retry-after"));
    // The demand protocol's own code would mean that a task was not found.
    let error = &limited.json["error"];
    assert_eq!(error["code"], -32000);
    assert_eq!(error["data"][0]["metadata"]["error_type"], "rate_limited");
}
