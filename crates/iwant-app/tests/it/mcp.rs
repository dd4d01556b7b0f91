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
}

#[tokio::test]
async fn a_batch_is_answered_in_the_one_version_that_has_them() {
    let test = TestApp::with(Database::sqlite(), "rate_limit_per_minute = 7", |it| it).await;
    let search = call("search", json!({"title": "saw"}));
    let notice = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
    let batch = json!([search, notice, {"jsonrpc": "2.0", "id": "b", "method": "ping"}, 1]);
    let replies = test.post("/mcp", batch.clone()).await.ok();
    let [found, pong, refusal] = &replies.as_array().unwrap()[..] else { panic!("{replies}") };
    assert_eq!(found["result"]["structuredContent"]["match_count"], 0);
    assert_eq!((&pong["id"], &refusal["error"]["code"]), (&json!("b"), &json!(-32600)));
    assert_eq!(test.post("/mcp", json!([notice])).await.status, 202);

    let send = async |header| test.send("POST", "/mcp", &[header], batch.to_string()).await;
    send(("Authorization", "")).await.error(401, "unauthorized");
    send(("MCP-Protocol-Version", "2025-06-18")).await.error(400, "invalid_request");
    test.post("/mcp", vec![search.clone(); 21].into()).await.error(400, "invalid_request");
    let replies = test.post("/mcp", vec![search; 3].into()).await.ok();
    assert!(replies[0]["result"].is_object());
    assert_eq!(replies[2]["error"]["data"]["error_type"], "rate_limited");
}

#[tokio::test]
async fn a_browser_may_read_the_oauth_metadata() {
    let settings = "oauth.issuer = 'http://127.0.0.1:1'";
    let test = TestApp::with(Database::sqlite(), settings, |it| it).await;
    let headers = [
        ("Origin", "https://inspector.example"),
        ("Access-Control-Request-Method", "GET"),
        ("Access-Control-Request-Headers", "mcp-protocol-version"),
    ];
    let path = "/.well-known/oauth-protected-resource/mcp";
    let preflight = test.send("OPTIONS", path, &headers, "").await;
    assert_eq!(preflight.headers["access-control-allow-headers"], "mcp-protocol-version");
    for reply in [preflight, test.send("GET", path, &headers[..1], "").await] {
        assert!(reply.status.is_success());
        assert_eq!(reply.headers["access-control-allow-origin"], "*");
    }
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
        let hints = ["readOnlyHint", "destructiveHint", "openWorldHint"];
        assert!(hints.iter().all(|hint| tool["annotations"][hint].is_boolean()), "{name}");
        assert!(tool["title"].is_string() && tool["title"] == tool["annotations"]["title"]);
        assert!(!name.contains('.'));
        assert!(
            schema["type"] == "object" && schema.get("anyOf").or(schema.get("oneOf")).is_none(),
            "{name}"
        );
        assert!(
            !["$ref", "$defs", "uint", "oneOf", "additionalProperties"]
                .iter()
                .any(|word| schema.to_string().contains(word)),
            "{name}"
        );
    }
}

#[tokio::test]
async fn every_example_fits_its_schema() {
    let test = TestApp::on(Database::sqlite()).await;
    let listed = test.post("/mcp", json!({"method": "tools/list"})).await.ok();
    for tool in listed["result"]["tools"].as_array().unwrap() {
        let (name, schema) = (tool["name"].as_str().unwrap(), &tool["inputSchema"]);
        let (_, example) =
            tool["description"].as_str().unwrap().split_once("Example: ").expect(name);
        let example: Value =
            serde_json::Deserializer::from_str(example).into_iter().next().unwrap().expect(name);
        assert!(jsonschema::is_valid(schema, &example), "the example of {name} breaks its schema");
    }
}

/// As a client writes it that puts a space after each comma and colon.
fn spaced_length(json: &Value) -> usize {
    let text = json.to_string();
    text.chars().count() + text.matches("\":").count() + text.matches(",\"").count()
}

#[tokio::test]
async fn an_assistant_gets_every_tool_in_few_characters() {
    let test = TestApp::on(Database::sqlite()).await;
    let list = async |path| test.post(path, json!({"method": "tools/list"})).await.ok();
    let mut tools = list("/mcp/chat").await["result"]["tools"].take();
    for tool in tools.as_array_mut().unwrap() {
        tool.as_object_mut().unwrap().remove("outputSchema");
    }
    assert!(spaced_length(&tools) <= 20_000, "{} in {tools}", spaced_length(&tools));
    let whole = list("/mcp").await;
    assert_eq!(tools.as_array().unwrap().len(), whole["result"]["tools"].as_array().unwrap().len());
}

#[tokio::test]
async fn a_search_is_short_unless_an_assistant_asks_for_more() {
    let test = TestApp::on(Database::sqlite()).await;
    let listing = |(kind, link, n): (&str, usize, usize)| {
        let attributes = (0..30).map(|it| (format!("fact_{it}"), json!("long ".repeat(it + 1))));
        let mut attributes: serde_json::Map<_, _> = attributes.collect();
        attributes.insert("size".into(), json!(n % 20));
        json!({
            "source_id": format!("{kind}{n}"), "group_id": format!("{kind}{}", n / 20), "title": kind,
            "price_cents": 900, "description": "Soft. ".repeat(200), "attributes": attributes,
            "url": format!("https://shop.example/{n}/{}", "x".repeat(link)),
        })
    };
    let all =
        [("shirt", 20), ("sock", 1900)].map(|(kind, link)| (0..140).map(move |n| (kind, link, n)));
    test.import("shop", all.into_iter().flatten().map(listing)).await;
    let search = async |arguments| {
        let result = test.post("/mcp/chat", call("search", arguments)).await.ok()["result"].take();
        assert_eq!(result["content"][0]["text"], result["structuredContent"].to_string());
        result["structuredContent"].clone()
    };
    for (title, count) in [("shirt", 5), ("sock", 1)] {
        let short = search(json!({"title": title, "x_iwant_facets": true})).await;
        assert!(spaced_length(&short) <= 6000, "{short}");
        assert_eq!(short["match_count"], count);
    }
    let (short, more) =
        (search(json!({"title": "shirt"})).await, json!({"title": "shirt", "limit": 7}));
    assert!(short["matches"][0]["x_iwant_variants"][0]["options"]["size"].is_number());
    let whole = search(more.clone()).await;
    assert_eq!(whole, test.post("/v1/search", more).await.ok());
    let rest = search(json!({"title": "shirt", "cursor": short["next_cursor"]})).await;
    assert_eq!(rest["matches"][0]["id"], whole["matches"][5]["id"]);
}
