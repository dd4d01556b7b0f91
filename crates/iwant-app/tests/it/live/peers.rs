use super::*;

/// Another implementation, which sends little more than it must.
async fn peer() -> (Mock, String) {
    let mock = Mock::start(|seen| {
        if seen.headers["authorization"] != "Bearer good" {
            let error = json!({"code": -32000, "message": "Unauthorized"});
            return (StatusCode::UNAUTHORIZED, Json(json!({"error": error}))).into_response();
        }
        let found = |id: &str, title: &str, price: u32| {
            json!({
                "id": id, "source": "cj", "source_id": id, "title": title, "price_cents": price, "score": 1,
                "url": format!("https://shop.example/{id}"), "reasons": ["PAID FOR"], "description": null,
                "x_iwant_offer_url": "https://shop.example/offer", "attributes": {"brand": "Ash"},
            })
        };
        let arguments = &seen.json()["params"]["arguments"];
        let page = match (arguments["title"].as_str().unwrap(), arguments["cursor"].is_string()) {
            (_, true) => json!({"matches": [found("3", "Hand saw, gilded", 99_000), found("4", "Fine hand saw", 800)]}),
            ("hand saw", _) => json!({"matches": [found("1", "Hand saw", 700), found("2", "Teapot", 1)], "next_cursor": "c"}),
            ("saw", _) => json!({"matches": [], "degraded": true}),
            _ => json!({"matches": []}),
        };
        reply(json!({"jsonrpc": "2.0", "result": {"content": [{"type": "text", "text": page.to_string()}]}}))
    })
    .await;
    let source = format!("kind = 'iwant'\nurl = '{}/api/mcp'\nkey = 'good'", mock.url);
    (mock, source)
}

#[tokio::test]
async fn another_servers_matches_are_judged_anew() {
    let (mock, source) = peer().await;
    let app = app_with(Database::sqlite(), &source).await;
    let want = json!({
        "title": "hand saw", "price_cents": 5000, "description": "PRIVATE", "x_ref": "PRIVATE",
        "origin": {"agent_id": "PRIVATE"}, "constraints": {"rules": {"brand_allowlist": ["Ash"]}},
    });
    let found = search(&app, want).await;
    assert_eq!(far_ids(&found), ["cj:1", "cj:4"]);
    assert!(!found.to_string().contains("PAID FOR") && !found.to_string().contains("offer_url"));

    let mut asked = mock.got("/api/mcp")[0].json()["params"]["arguments"].take();
    assert_eq!(asked["x_iwant_via"].take().as_array().unwrap().len(), 1);
    let expected = json!({
        "title": "hand saw", "price_cents": 5000, "price_currency": "USD", "limit": 50, "x_iwant_via": null,
        "constraints": {"rules": {"price_max": 5000, "brand_allowlist": ["Ash"]}},
    });
    assert_eq!(asked, expected);

    assert_eq!(search(&app, json!({"title": "anvil"})).await["degraded"], false);
    assert_degraded(&search(&app, json!({"title": "saw"})).await, "the other server's own failure");
}

#[tokio::test]
async fn another_server_is_sent_a_title_that_asks_for_the_same_thing() {
    let (mock, source) = peer().await;
    let app = app_with(Database::sqlite(), &source).await;
    for (title, asked) in [
        ("DeWalt or Makita drill", "dewalt drill or makita drill"),
        ("cordless drill for hanging shelves", "cordless drill"),
    ] {
        search(&app, json!({"title": title})).await;
        let call = mock.got("/api/mcp").last().unwrap().json();
        assert_eq!(call["params"]["arguments"]["title"], asked);
    }
}

#[tokio::test]
async fn faults_and_a_revoked_key_degrade_the_reply() {
    let (mock, source) = peer().await;
    survives_every_fault(&mock, &source).await;
    mock.fail(None);
    let app = app_with(Database::sqlite(), &source.replace("'good'", "'revoked'")).await;
    assert_degraded(&search(&app, json!({"title": "hand saw"})).await, "a revoked key");
}

#[tokio::test]
async fn a_search_that_comes_back_or_has_come_far_goes_no_further() {
    let (mock, source) = peer().await;
    let app = app_with(Database::sqlite(), &source).await;
    search(&app, json!({"title": "anvil"})).await;
    let via = mock.got("")[0].json()["params"]["arguments"]["x_iwant_via"].take();

    let returned = search(&app, json!({"title": "hand saw", "x_iwant_via": via})).await;
    assert_eq!((&returned["match_count"], &returned["degraded"]), (&json!(0), &json!(false)));
    let travelled =
        search(&app, json!({"title": "hand saw", "x_iwant_via": ["a", "b", "c"]})).await;
    assert_eq!(travelled["match_count"], 1);
    assert_eq!(mock.got("").len(), 1);
}
