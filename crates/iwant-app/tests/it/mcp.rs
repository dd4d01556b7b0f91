use serde_json::{Value, json};

use crate::harness::{Database, TestApp};

fn call(name: &str, arguments: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": {"name": name, "arguments": arguments}})
}

#[tokio::test]
async fn every_spelling_of_a_call_gives_the_result_of_rest() {
    let test = TestApp::on(Database::sqlite()).await;
    test.import("shop", [json!({"source_id": "1", "title": "Hand Saw", "price_cents": 1})]).await;
    let arguments = json!({"title": "saw"});
    let expected = test.post("/api/v1/search", arguments.clone()).await.ok();
    for path in ["/mcp", "/api/mcp", "/mcp/chat"] {
        for name in ["demand.search", "demand_search", "search"] {
            let as_method = json!({"method": name, "params": arguments});
            for request in
                [call(name, arguments.clone()), call(name, arguments.to_string().into()), as_method]
            {
                let result = &test.post(path, request).await.ok()["result"];
                assert_eq!(result["structuredContent"], expected);
                assert_eq!(
                    result["content"][0]["text"].as_str().unwrap().parse::<Value>().unwrap(),
                    expected
                );
            }
        }
    }
}

#[tokio::test]
async fn a_failure_is_told_as_each_kind_of_client_needs() {
    let test = TestApp::on(Database::sqlite()).await;
    let wrong = call("search", json!({"title": ""}));
    let refusal = test.post("/mcp", wrong.clone()).await;
    assert!(refusal.error(200, "invalid_params").starts_with("title"));
    let result = &test.post("/mcp/chat", wrong.clone()).await.ok()["result"];
    assert_eq!((&result["isError"], result.get("structuredContent")), (&json!(true), None));
    assert_eq!(result["content"][0]["text"], json!({"error": refusal.json["error"]}).to_string());

    let keyless = test.send("POST", "/mcp", &[("Authorization", "")], wrong.to_string()).await;
    keyless.error(401, "unauthorized");
    assert_eq!(keyless.json["id"], 7);
    test.post("/mcp", call("nothing", json!({}))).await.error(200, "method_not_found");
    test.post("/mcp", json!({"method": "initialize", "params": {}}))
        .await
        .error(200, "invalid_params");
    test.post("/mcp", json!([wrong])).await.error(400, "invalid_request");
}

#[tokio::test]
async fn tools_are_fit_for_any_model() {
    let test = TestApp::on(Database::sqlite()).await;
    let listed = test
        .send("POST", "/mcp/chat", &[("Authorization", "")], r#"{"method": "tools/list"}"#)
        .await
        .ok();
    for tool in listed["result"]["tools"].as_array().unwrap() {
        let (name, schema) = (tool["name"].as_str().unwrap(), &tool["inputSchema"]);
        assert!(!name.contains('.') && tool["annotations"]["readOnlyHint"].is_boolean(), "{name}");
        assert!(
            schema["type"] == "object" && schema.get("anyOf").or(schema.get("oneOf")).is_none(),
            "{name}"
        );
        assert!(
            !["$ref", "$defs", "uint"].iter().any(|word| schema.to_string().contains(word)),
            "{name}"
        );
        let (_, example) =
            tool["description"].as_str().unwrap().split_once("Example: ").expect(name);
        let example: Value =
            serde_json::Deserializer::from_str(example).into_iter().next().unwrap().expect(name);
        assert!(jsonschema::is_valid(schema, &example), "the example of {name} breaks its schema");
    }
}
