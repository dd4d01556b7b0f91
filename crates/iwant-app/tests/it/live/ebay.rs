use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use super::*;

const TOKEN: &str = "/identity/v1/oauth2/token";
const SEARCH: &str = "/buy/browse/v1/item_summary/search";

fn item(id: &str, price: &str, condition: &str) -> Value {
    json!({
        "itemId": id, "title": format!("Hand saw {id}"), "price": {"value": price, "currency": "USD"},
        "itemWebUrl": format!("https://ebay.example/itm/{id}"), "conditionId": condition,
        "image": {"imageUrl": "https://ebay.example/1.jpg"}, "seller": {"username": "private_person"},
        "shippingOptions": [
            {"shippingCostType": "CALCULATED"},
            {"shippingCostType": "FIXED", "shippingCost": {"value": "4.50", "currency": "USD"}},
        ],
    })
}

/// It ignores filters, as eBay does a bad one. Only the newest token is good; the counter can
/// also be moved by a test, to expire it.
async fn ebay() -> (Mock, String, Arc<AtomicU32>) {
    let tokens = Arc::new(AtomicU32::new(0));
    let newest = tokens.clone();
    let mock = Mock::start(move |seen| {
        if seen.path == TOKEN {
            let token = newest.fetch_add(1, SeqCst) + 1;
            return reply(json!({"access_token": format!("t{token}"), "expires_in": 7200}));
        }
        if seen.headers["authorization"] != format!("Bearer t{}", newest.load(SeqCst)) {
            let errors = json!({"errors": [{"errorId": 1001, "domain": "OAuth", "category": "REQUEST"}]});
            return (StatusCode::UNAUTHORIZED, Json(errors)).into_response();
        }
        if seen.headers["x-ebay-c-marketplace-id"] == "EBAY_IN" {
            let errors = json!({"errors": [{"errorId": 12019, "category": "BUSINESS"}]});
            return (StatusCode::CONFLICT, Json(errors)).into_response();
        }
        let next = |origin: &str| format!("{origin}{SEARCH}?q=saw&offset=3");
        reply(match (seen.query["q"].as_str().unwrap(), seen.query["offset"].is_string()) {
            (_, true) => json!({"total": 5, "itemSummaries": [item("d", "999.00", "1000"), {"itemId": 5}]}),
            ("hand saw", _) => {
                let items = [item("a", "19.99", "1000"), item("b", "5.00", "3000"), item("c", "1.00", "7000")];
                json!({"total": 5, "itemSummaries": items, "next": next(&seen.origin)})
            }
            ("saw", _) => {
                let elsewhere = seen.origin.replace("127.0.0.1", "localhost");
                json!({"total": 5, "itemSummaries": [item("a", "19.99", "1000")], "next": next(&elsewhere)})
            }
            ("bow saw", _) => {
                let mut group = item("v1|7|2", "4.00", "1000");
                (group["title"], group["itemGroupType"]) = (json!("Bow saw"), json!("SELLER_DEFINED_VARIATIONS"));
                json!({"total": 1, "itemSummaries": [group]})
            }
            (words @ ("dewalt cordless drill" | "makita cordless drill"), _) => {
                let mut drill = item(&words[..6], "90.00", "1000");
                drill["title"] = words.into();
                json!({"total": 1, "itemSummaries": [drill]})
            }
            _ => json!({"total": 0, "limit": 100, "offset": 0}),
        })
    })
    .await;
    let source = format!(
        "kind = 'ebay'\nurl = '{}'\nclient_id = 'id'\nclient_secret = 'secret'\n",
        mock.url
    );
    (mock, source, tokens)
}

#[tokio::test]
async fn pages_are_read_and_our_own_rules_apply() {
    let (mock, source, _) = ebay().await;
    let app = app_with(Database::sqlite(), &format!("{source}country = 'us'")).await;
    assert_eq!(far_ids(&search(&app, json!({"title": "hand saw"})).await), ["a", "b", "d"]);

    let rules = json!({"price_min": 100, "condition_min": "like-new", "x_note": "PRIVATE"});
    let want = json!({
        "title": "hand saw", "price_cents": 5000, "constraints": {"rules": rules}, "description": "PRIVATE",
        "origin": {"agent_id": "PRIVATE"}, "location": {"text": "PRIVATE"},
    });
    let found = search(&app, want).await;
    assert_eq!((far_ids(&found), &found["degraded"]), (vec!["a"], &json!(false)));
    let saw = far(&found)[0];
    assert_eq!((&saw["price_cents"], &saw["total_price_cents"]), (&json!(1999), &json!(2449)));
    assert!(!found.to_string().contains("private_person"));

    let asked = &mock.got(SEARCH)[2];
    let filter = "price:[1.00..50.00],priceCurrency:USD,conditionIds:{1000|1500|2750|2990},deliveryCountry:US";
    assert_eq!(asked.query["filter"], filter);
    assert_eq!(asked.headers["x-ebay-c-marketplace-id"], "EBAY_US");
    assert!(!format!("{:?}", mock.got("")).contains("PRIVATE"));

    let empty = search(&app, json!({"title": "anvil"})).await;
    assert_eq!((&empty["match_count"], &empty["degraded"]), (&json!(0), &json!(false)));
}

#[tokio::test]
async fn either_of_two_things_is_found() {
    let (_, source, _) = ebay().await;
    let app = app_with(Database::sqlite(), &source).await;
    let found = search(&app, json!({"title": "DeWalt or Makita cordless drill"})).await;
    assert_eq!(far_ids(&found), ["dewalt", "makita"]);
}

#[tokio::test]
async fn only_words_that_a_title_would_have_are_asked_for() {
    let (mock, source, _) = ebay().await;
    let app = app_with(Database::sqlite(), &source).await;
    for (title, asked) in [
        ("cordless drill for hanging shelves", "cordless drill"),
        ("a good tent for camping with the kids", "tent"),
        ("wool scarf in red", "wool scarf red"),
        ("case for iPhone 13", "case iphone 13"),
    ] {
        search(&app, json!({"title": title})).await;
        assert_eq!(mock.got(SEARCH).last().unwrap().query["q"], asked);
    }
}

#[tokio::test]
async fn shipping_is_asked_for_the_operators_place() {
    for (settings, location) in [
        ("marketplace = 'EBAY_DE'", "country%3DDE"),
        ("country = 'us'\npostal_code = '02134'", "country%3DUS%2Czip%3D02134"),
    ] {
        let (mock, source, _) = ebay().await;
        search(
            &app_with(Database::sqlite(), &format!("{source}{settings}")).await,
            json!({"title": "anvil"}),
        )
        .await;
        assert_eq!(
            mock.got(SEARCH)[0].headers["x-ebay-c-enduserctx"],
            format!("contextualLocation={location}")
        );
    }
}

#[tokio::test]
async fn a_marketplace_that_cannot_be_searched_is_named() {
    let (_, source, _) = ebay().await;
    let app = app_with(Database::sqlite(), &format!("{source}marketplace = 'EBAY_IN'")).await;
    assert!(failure(&app).await.contains("cannot search EBAY_IN"));
}

#[tokio::test]
async fn the_price_of_one_variation_is_marked_and_wakes_nobody() {
    let (_, source, _) = ebay().await;
    let app = app_with(Database::sqlite(), &source).await;
    let found = search(&app, json!({"title": "bow saw"})).await;
    assert!(far(&found)[0]["attributes"]["variations"].is_string(), "{found}");
    let created =
        app.post("/v1/watches", json!({"title": "bow saw", "x_iwant_share": true})).await.ok();
    app.app.run_once().await.unwrap();
    let events =
        app.get(&format!("/v1/watches/{}/events", created["watch"]["id"].as_str().unwrap())).await;
    assert!(!events.text.contains("Bow saw"), "{}", events.text);
}

#[tokio::test]
async fn nothing_leaves_without_consent() {
    let (mock, source, _) = ebay().await;
    let app = app_with(Database::sqlite(), &source).await;
    let found = app.post("/v1/search", json!({"title": "hand saw"})).await.ok();
    assert!(mock.got("").is_empty());
    assert_eq!(found["degraded"], false);
    assert!(found["x_iwant_notes"].to_string().contains("x_iwant_share"));
}

#[tokio::test]
async fn a_token_is_reused_until_it_expires_or_is_refused() {
    let (mock, source, tokens) = ebay().await;
    let app = app_with(Database::sqlite(), &source).await;
    let grants_after = async |title: &str| {
        assert_eq!(search(&app, json!({"title": title})).await["degraded"], false);
        mock.got(TOKEN).len()
    };
    assert_eq!([grants_after("anvil").await, grants_after("vice").await], [1, 1]);
    tokens.fetch_add(1, SeqCst);
    assert_eq!(grants_after("chisel").await, 2);
    app.clock.advance(Duration::from_secs(7200));
    assert_eq!(grants_after("mallet").await, 3);

    let grant = &mock.got(TOKEN)[0];
    assert_eq!(grant.headers["authorization"], "Basic aWQ6c2VjcmV0");
    assert_eq!(
        grant.body,
        "grant_type=client_credentials&scope=https%3A%2F%2Fapi.ebay.com%2Foauth%2Fapi_scope"
    );
}

#[tokio::test]
async fn the_token_follows_no_link_to_another_host() {
    let (mock, source, _) = ebay().await;
    let found = search(&app_with(Database::sqlite(), &source).await, json!({"title": "saw"})).await;
    assert_eq!((far_ids(&found), &found["degraded"]), (vec!["a"], &json!(true)));
    assert_eq!(mock.got(SEARCH).len(), 1);
}

#[tokio::test]
async fn faults_degrade_the_reply() {
    let (mock, source, _) = ebay().await;
    survives_every_fault(&mock, &source).await;
}

#[tokio::test]
async fn equal_searches_share_one_call_for_two_minutes() {
    let (mock, source, _) = ebay().await;
    let app = app_with(Database::sqlite(), &source).await;
    futures_util::future::join_all((0..5).map(|_| search(&app, json!({"title": "anvil"})))).await;
    for (seconds, calls) in [(119, 1), (1, 2)] {
        app.clock.advance(Duration::from_secs(seconds));
        search(&app, json!({"title": "anvil"})).await;
        assert_eq!(mock.got(SEARCH).len(), calls);
    }
}

#[tokio::test]
async fn a_failing_source_is_left_alone_for_a_while() {
    for (fault, calls, pause) in [(Fault::Broken, 3, 30), (Fault::Throttled, 1, 90)] {
        let (mock, source, _) = ebay().await;
        let app = app_with(Database::sqlite(), &source).await;
        mock.fail(Some(fault));
        for _ in 0..6 {
            assert_degraded(&search(&app, json!({"title": "hand saw"})).await, fault);
        }
        assert_eq!(mock.got("").len(), calls);
        mock.fail(None);
        for (seconds, is_degraded) in [(pause - 1, true), (1, false)] {
            app.clock.advance(Duration::from_secs(seconds));
            assert_eq!(search(&app, json!({"title": "hand saw"})).await["degraded"], is_degraded);
        }
    }
}

#[tokio::test]
async fn all_processes_draw_on_one_daily_budget() {
    let ((mock, source, _), database) = (ebay().await, Database::sqlite());
    let source = format!("{source}daily_calls = 2");
    let (first, second) =
        (app_with(database.clone(), &source).await, app_with(database, &source).await);
    for (app, title, is_degraded) in
        [(&first, "anvil", false), (&second, "vice", false), (&second, "awl", true)]
    {
        assert_eq!(search(app, json!({"title": title})).await["degraded"], is_degraded, "{title}");
    }
    assert_eq!(mock.got(SEARCH).len(), 2);
    second.clock.advance(Duration::from_secs(24 * 3600));
    assert_eq!(search(&second, json!({"title": "awl"})).await["degraded"], false);
}

#[tokio::test]
async fn watches_get_half_of_the_budget_and_only_ids_outlive_six_hours() {
    let (mock, source, _) = ebay().await;
    let app = app_with(Database::sqlite(), &format!("{source}daily_calls = 4")).await;
    let watch = async |title: &str| {
        let created =
            app.post("/v1/watches", json!({"title": title, "x_iwant_share": true})).await.ok();
        app.app.run_once().await.unwrap();
        format!("/v1/watches/{}/events", created["watch"]["id"].as_str().unwrap())
    };
    let events = watch("hand saw").await;
    watch("anvil").await;
    assert_eq!(mock.got(SEARCH).len(), 2);
    assert_eq!(search(&app, json!({"title": "vice"})).await["degraded"], false);

    let created = app
        .post("/v1/wants", json!({"title": "hand saw", "price_cents": 5000, "x_iwant_share": true}))
        .await
        .ok();
    let want = format!("/v1/wants/{}", created["want"]["id"].as_str().unwrap());
    for (hours, is_kept) in [(5, true), (1, false)] {
        app.clock.advance(Duration::from_secs(hours * 3600));
        app.app.run_once().await.unwrap();
        for path in [&want, &events] {
            let stored = app.get(path).await.text;
            assert_eq!(stored.contains("ebay.example"), is_kept, "{stored}");
            assert!(
                stored.contains(r#""source_id":"a""#) && stored.contains(r#""source":"own""#),
                "{stored}"
            );
        }
    }
}
