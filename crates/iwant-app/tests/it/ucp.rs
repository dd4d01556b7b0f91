//! The catalogue by UCP. `.ci/e2e` holds it to the official schemas and clients.

use serde_json::{Value, json};

use crate::harness::{Database, TestApp};

async fn shop() -> TestApp {
    let test = TestApp::on(Database::sqlite()).await;
    let shirt = |color: &str, size: &str, price: u64, in_stock: bool| {
        json!({
            "source_id": format!("{color}/{size}"), "group_id": "shirt", "price_cents": price,
            "title": format!("Plain Linen Shirt, {color}, {size}"), "in_stock": in_stock,
            "product_type": "Men > Shirts", "attributes": {"color": color, "size": size, "fit": "slim"},
        })
    };
    let blouse = json!({
        "source_id": "7", "title": "Linen Shirt", "price_cents": 9000, "seller": "private-id",
        "product_type": "Women > Shirts", "location": {"text": "Brno", "lat": 49.1951, "lng": 16.6},
    });
    let shirts = [
        shirt("red", "S", 1000, false),
        shirt("red", "M", 2000, true),
        shirt("blue", "S", 3000, true),
    ];
    test.import("shop", shirts.into_iter().chain([blouse])).await;
    test
}

fn ids(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|it| it["id"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn a_search_filters_products_and_their_variants() {
    let test = shop().await;
    let search = async |filters: Value| {
        test.post("/ucp/catalog/search", json!({"query": "linen shirt", "filters": filters})).await
    };
    let all = search(json!({})).await;
    assert!(!all.text.contains("49.1951") && !all.text.contains("private-id"));
    assert_eq!(ids(&all.ok()["products"]), ["shop:7", "shop/shirt"]);
    for (category, found) in [("Men > Shirts", 1), ("shirts", 2), ("Hats", 0)] {
        let reply = search(json!({"categories": [category]})).await.ok();
        assert_eq!(ids(&reply["products"]).len(), found, "{category}");
    }

    let reply = search(json!({"price": {"min": 1500, "max": 2500}, "brand": "Ash"})).await.ok();
    let shirt = &reply["products"][0];
    assert_eq!((ids(&reply["products"]).len(), ids(&shirt["variants"])), (1, vec!["shop:red/M"]));
    assert_eq!(shirt["title"], "Plain Linen Shirt");
    assert_eq!(shirt["price_range"]["max"], json!({"amount": 3000, "currency": "USD"}));
    assert!(reply["messages"].to_string().contains("not applied: brand"));
}

#[tokio::test]
async fn pages_join() {
    let test = shop().await;
    let mut request = json!({"query": "linen shirt", "pagination": {"limit": 1}});
    let first = test.post("/ucp/catalog/search", request.clone()).await.ok();
    request["pagination"] = json!({"limit": 500, "cursor": first["pagination"]["cursor"]});
    let second = test.post("/ucp/catalog/search", request).await.ok();
    assert_eq!([ids(&first["products"]), ids(&second["products"])], [["shop:7"], ["shop/shirt"]]);
    assert_eq!(second["pagination"], json!({"has_next_page": false}));
}

#[tokio::test]
async fn a_lookup_has_each_product_once_and_says_what_led_to_it() {
    let sent = ["shop/shirt", "shop:red/M", "shop:blue/S", "shop:red/M", "shop:7", "shop/hat", "?"];
    let reply = shop().await.post("/ucp/catalog/lookup", json!({"ids": sent})).await.ok();
    assert_eq!(ids(&reply["products"]), ["shop/shirt", "shop:7"]);
    let variants = &reply["products"][0]["variants"];
    assert_eq!(ids(variants), ["shop:red/M", "shop:blue/S"]);
    let inputs = [("shop/shirt", "featured"), ("shop:red/M", "exact")];
    assert_eq!(
        variants[0]["inputs"],
        json!(inputs.map(|(id, how)| json!({"id": id, "match": how})))
    );
    let missing = |id| json!({"type": "info", "code": "not_found", "content": id});
    assert_eq!(reply["messages"], json!([missing("shop/hat"), missing("?")]));
}

#[tokio::test]
async fn a_selection_that_no_variant_has_gives_way_by_preference() {
    let test = shop().await;
    let read = async |id: &str, preferences: [&str; 2]| {
        let selected = json!([{"name": "Color", "label": "Blue"}, {"name": "size", "label": "M"}]);
        let request = json!({"id": id, "selected": selected, "preferences": preferences});
        test.post("/ucp/catalog/product", request).await.ok()
    };
    let blue = &read("shop/shirt", ["color", "size"]).await["product"];
    assert_eq!(blue["selected"], json!([{"name": "Color", "label": "Blue"}]));
    assert_eq!(ids(&blue["variants"]), ["shop:blue/S"]);
    let medium = &read("shop/shirt", ["size", "color"]).await["product"];
    assert_eq!(ids(&medium["variants"]), ["shop:red/M"]);

    let named = &read("shop:red/M", ["color", "size"]).await["product"];
    let value = |label, exists, available| json!({"label": label, "exists": exists, "available": available});
    let colors =
        json!({"name": "color", "values": [value("blue", false, false), value("red", true, true)]});
    let sizes =
        json!({"name": "size", "values": [value("M", true, true), value("S", true, false)]});
    assert_eq!(named["options"], json!([colors, sizes]));

    let gone = read("shop:gone", ["color", "size"]).await;
    assert_eq!(gone["ucp"]["status"], "error");
    assert_eq!(gone["messages"][0]["code"], "not_found");
}

#[tokio::test]
async fn refusals_are_in_ucps_terms_over_rest_and_mcp() {
    let test = shop().await;
    let (key, no_key) = (("Request-Id", "1"), ("Authorization", ""));
    for (header, route, body, status, code, rpc_code) in [
        (no_key, "search", json!({"query": "shirt"}), 401, "unauthorized", -32000),
        (key, "search", json!({"query": " "}), 400, "invalid_params", -32602),
        (key, "lookup", json!({"ids": vec!["a:b"; 51]}), 400, "request_too_large", -32602),
    ] {
        let path = format!("/ucp/catalog/{route}");
        let reply = test.send("POST", &path, &[header], body.to_string()).await;
        assert_eq!((reply.status.as_u16(), &reply.json["code"]), (status, &json!(code)));
        let params = json!({"name": format!("{route}_catalog"), "arguments": {"catalog": body}});
        let call = json!({"method": "tools/call", "params": params}).to_string();
        let error = &test.send("POST", "/ucp/mcp", &[header], call).await.json["error"];
        assert_eq!((&error["code"], &error["data"]), (&json!(rpc_code), &reply.json));
    }
}

#[tokio::test]
async fn keyless_search_opens_it_and_the_rate_limit_holds() {
    let settings = "keyless_search = true\nrate_limit_per_minute = 3";
    let test = TestApp::with(Database::sqlite(), settings, |it| it).await;
    let send = async |path: &str, body: Value| {
        test.send("POST", path, &[("Authorization", "")], body.to_string()).await
    };
    send("/ucp/catalog/search", json!({"query": "shirt"})).await.ok();
    send("/ucp/catalog/lookup", json!({"ids": ["a:b"]})).await.ok();
    send("/ucp/catalog/product", json!({"id": "a:b"})).await.ok();
    let limited = send("/ucp/mcp", json!({"method": "tools/list"})).await;
    // The demand protocol's own code would mean a fault in the caller's profile.
    assert_eq!((limited.status.as_u16(), &limited.json["error"]["code"]), (429, &json!(-32000)));
    assert!(limited.json["error"]["data"]["retry_after"].is_u64());
}
