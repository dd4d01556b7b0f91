use iwant_app::{App, Builder, Demand, Tool, ToolCall};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::listing;
use crate::harness::{Database, TestApp};

#[derive(Deserialize, JsonSchema)]
struct Thing {
    title: String,
}

#[derive(Serialize, JsonSchema)]
struct Count {
    matches: usize,
    user: Option<String>,
}

async fn count(call: ToolCall, Thing { title }: Thing) -> iwant_core::Result<Count> {
    let found = call.client.search(Demand::new(title)).await?;
    Ok(Count { matches: found.matches.len(), user: call.owner.user })
}

fn counter(name: &'static str) -> Tool {
    Tool::new(name, "Counts matches.", count).read_only()
}

async fn rpc(test: &TestApp, method: &str, params: Value, headers: &[(&str, &str)]) -> Value {
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
    test.send("POST", "/mcp", headers, request.to_string()).await.json
}

#[tokio::test]
async fn an_own_tool_is_offered_and_can_call_one_that_is_hidden() {
    let hidden = ["demand.search", "demand.health"];
    let adjust =
        |it: Builder| hidden.into_iter().fold(it, Builder::hide_tool).tool(counter("shop.count"));
    let test = TestApp::with(Database::sqlite(), "", adjust).await;
    test.app.upsert_listings("shop", [listing("1", "Hand saw", 1200)]).await.unwrap();
    test.app.run_once().await.unwrap();

    let listed = rpc(&test, "tools/list", json!({}), &[]).await["result"]["tools"].take();
    let named = |name| listed.as_array().unwrap().iter().find(|tool| tool["name"] == name);
    let own = named("shop.count").unwrap();
    assert_eq!(own["inputSchema"]["required"], json!(["title"]));
    assert_eq!(own["annotations"]["readOnlyHint"], true);
    let announced = test.app.client("a").capabilities().await.unwrap().tools;
    assert!(announced.contains(&"shop.count".into()));
    let call = async |name, arguments, headers| {
        rpc(&test, "tools/call", json!({"name": name, "arguments": arguments}), headers).await
    };
    let saw = json!({"title": "hand saw"});
    for name in hidden {
        assert!(named(name).is_none() && !announced.contains(&name.into()), "{name}");
        let refusal = call(name, saw.clone(), &[][..]).await;
        assert_eq!(refusal["error"]["data"]["error_type"], "method_not_found");
    }

    let counted = call("shop.count", saw.clone(), &[("X-IWant-User", "ann")]).await;
    assert_eq!(counted["result"]["structuredContent"], json!({"matches": 1, "user": "ann"}));
    let keyless = call("shop.count", saw, &[("Authorization", "")]).await.to_string();
    assert!(keyless.contains("unauthorized"), "{keyless}");
    let untitled = call("shop.count", json!({}), &[]).await.to_string();
    assert!(untitled.contains("title: is required"), "{untitled}");
}

#[tokio::test]
async fn a_tool_that_no_client_could_use_stops_the_build() {
    let builder = || App::builder(Database::sqlite().settings("")).without_store();
    let text = Tool::new("shop.echo", "Echoes.", async |_, thing: Thing| Ok(thing.title));
    for (builder, problem) in [
        (builder().tool(counter("search")), "is named like demand.search"),
        (builder().tool(counter("a.b")).tool(counter("a_b")), "is named like a.b"),
        (builder().tool(counter("my tool")), "needs a name"),
        (builder().tool(text), "a struct or a map"),
        (builder().hide_tool("demand.serch"), "to hide, but demand.search"),
    ] {
        let refusal = builder.build().await.unwrap_err().to_string();
        assert!(refusal.contains(problem), "{refusal}");
    }
    builder().hide_tool("demand.search").tool(counter("demand.search")).build().await.unwrap();
}
