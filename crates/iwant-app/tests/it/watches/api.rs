//! Creating and managing watches.

use iwant_app::Base;
use serde_json::{Value, json};

use super::{HOUR, MINUTE, Watched, drill, items, pass, text, with};
use crate::harness::{Database, TestApp};

on_both_databases!(
    both_forms_make_the_same_watch,
    wrong_arguments_are_named,
    a_token_replays_without_the_secret,
    each_user_has_their_own_watches_and_limit,
    a_watch_ends_with_its_want,
);

async fn both_forms_make_the_same_watch(site: TestApp) {
    let url = "https://hooks.example/a";
    let notify = json!({"transport": "webhook", "url": url, "min_score": 0.8, "check_interval_seconds": 600});
    let flat = json!({"title": "upright piano", "webhook_url": url, "min_score": "0.8", "check_interval_minutes": 10});
    let flat = site.post("/v1/watches", flat).await.ok();
    let want = &flat["watch"]["want"];
    assert_eq!((&want["price_cents"], &want["x_iwant_no_budget"]), (&json!(0), &json!(true)));

    let full = site.post("/v1/watches", json!({"want": want, "notify": notify})).await.ok();
    assert_eq!(with(full["watch"]["want"].clone(), json!({"id": want["id"]})), *want);
    for created in [&flat, &full] {
        let watch = &created["watch"];
        assert_eq!(
            (&watch["notify"], &watch["active"], &watch["last_checked_at"]),
            (&notify, &json!(true), &Value::Null)
        );
        assert!(text(&created["webhook_secret"]).starts_with("whsec_"));
        assert_eq!(created["x_iwant_notes"], Value::Null);
    }

    let first = site.get("/v1/watches?limit=1").await.ok();
    let second =
        site.get(&format!("/v1/watches?limit=1&cursor={}", text(&first["next_cursor"]))).await.ok();
    assert_eq!(first["watches"], json!([full["watch"]]));
    assert_eq!(second, json!({"watches": [flat["watch"]], "count": 1, "next_cursor": null}));
}

async fn wrong_arguments_are_named(site: TestApp) {
    let piano = |more| with(json!({"title": "upright piano"}), more);
    for (arguments, start) in [
        (json!({}), "title: is required"),
        (json!({"want": {"title": "upright piano", "price_cents": 1.5}}), "want.price_cents: 1.5"),
        (
            piano(json!({"constraints": {"rules": {"max_price": 1}}})),
            "constraints.rules.max_price:",
        ),
        (
            piano(json!({"webhook_url": "http://hooks.example/"})),
            "webhook_url: must be a full https URL",
        ),
        (
            piano(json!({"notify": {"url": "https://127.0.0.1/"}})),
            "notify.url: the host is a private",
        ),
        (piano(json!({"notify": {"transport": "pigeon"}})), "notify.transport:"),
        (
            piano(json!({"notify": {"check_interval_seconds": 299}})),
            "notify.check_interval_seconds: must",
        ),
        (piano(json!({"check_interval_minutes": 4})), "check_interval_minutes: must"),
        (piano(json!({"min_score": 80})), "min_score: must"),
        (piano(json!({"expires_at": "2020-01-01"})), "expires_at: must"),
    ] {
        let reply = site.post("/v1/watches", arguments).await;
        assert!(reply.error(422, "invalid_params").starts_with(start), "{}", reply.text);
    }
    site.get("/v1/events?cursor=nonsense").await.error(422, "invalid_params");
    let misspelt =
        site.post("/v1/watches", piano(json!({"webhook": "https://hooks.example/"}))).await.ok();
    assert!(misspelt["x_iwant_notes"].to_string().contains("unknown here: webhook"), "{misspelt}");
}

async fn a_token_replays_without_the_secret(site: TestApp) {
    let first =
        site.post("/v1/watches", json!({"title": "upright piano", "client_token": "t"})).await.ok();
    let again = site.send("POST", "/v1/watches", &[("Idempotency-Key", "t")], "{}").await.ok();
    assert_eq!((&again["watch"], &again["webhook_secret"]), (&first["watch"], &Value::Null));
    assert!(again["x_iwant_notes"].to_string().contains("rotate_watch_secret"));
    let nested = json!({"want": {"title": "upright piano", "client_token": "t"}});
    assert_eq!(site.post("/v1/watches", nested).await.ok(), again);
}

async fn each_user_has_their_own_watches_and_limit(site: TestApp) {
    let site = TestApp::with(site.database.clone(), "max_watches_per_agent = 1", |it| it).await;
    let send = async |user, method, path: &str| {
        site.send(method, path, &[("X-IWant-User", user)], r#"{"title": "upright piano"}"#).await
    };
    let id = text(&send("ann", "POST", "/v1/watches").await.ok()["watch"]["id"]);
    assert!(
        send("ann", "POST", "/v1/watches")
            .await
            .error(422, "invalid_params")
            .contains("limit of 1")
    );
    send("bob", "POST", "/v1/watches").await.ok();
    let routes = [
        ("GET", ""),
        ("DELETE", ""),
        ("GET", "/events"),
        ("POST", "/pause"),
        ("POST", "/resume"),
        ("POST", "/test"),
        ("POST", "/rotate-secret"),
    ];
    for (method, rest) in routes {
        send("bob", method, &format!("/v1/watches/{id}{rest}")).await.error(404, "x_not_found");
    }

    send("ann", "POST", &format!("/v1/watches/{id}/pause")).await.ok();
    assert_eq!(send("bob", "GET", "/v1/events").await.ok()["events"], json!([]));
    assert_eq!(site.get("/v1/events").await.ok()["events"][0]["user"], "ann");
    assert_eq!(send("bob", "POST", "/v1/watches/resume").await.ok()["resumed"], 0);
    assert_eq!(site.post("/v1/watches/resume", json!({})).await.ok()["resumed"], 1);
    for _ in 0..2 {
        let cancelled = send("ann", "DELETE", &format!("/v1/watches/{id}")).await.ok();
        assert_eq!(cancelled, json!({"cancelled": true, "id": id}));
    }
    assert_eq!(send("ann", "GET", "/v1/watches").await.ok()["count"], 0);
    send("ann", "POST", "/v1/watches").await.ok();
}

async fn a_watch_ends_with_its_want(site: TestApp) {
    site.import("shop", [drill(1, 9000)]).await;
    let mut expiring = Watched::drills(&site, json!({"expires_at": "2030-01-01T00:30:00Z"})).await;
    let (mut bought, deleted) =
        (Watched::drills(&site, json!({})).await, Watched::drills(&site, json!({})).await);
    let match_id = bought.matches(&site).await[0]["id"].clone();
    let purchase = json!({"want_id": bought.want_id, "match_id": match_id, "event": "purchased", "value_cents": 9000});
    site.post("/v1/outcomes", purchase).await.ok();
    site.send("DELETE", &format!("/v1/wants/{}", deleted.want_id), &[], "").await.ok();
    expiring.events(&site).await;
    site.import("shop", [drill(2, 9000)]).await;
    pass(&site, HOUR).await;

    for (watched, ending) in [(&mut expiring, "expired"), (&mut bought, "fulfilled")] {
        let events = watched.events(&site).await;
        let told: Vec<_> =
            events.iter().map(|it| (text(&it["type"]), text(&it["x_iwant_reason"]))).collect();
        assert_eq!(told, [("x_iwant.watch_ended".to_owned(), ending.to_owned())]);
        assert!(
            site.post(&watched.path("/resume"), json!({}))
                .await
                .error(422, "invalid_params")
                .contains(ending)
        );
    }
    let listed = site.get("/v1/watches").await.ok();
    let statuses: Vec<_> = items(&listed["watches"])
        .iter()
        .map(|it| json!([it["active"], it["x_iwant_status"]]))
        .collect();
    assert_eq!(statuses, [json!([false, "fulfilled"]), json!([false, "expired"])]);
}

#[tokio::test]
async fn a_key_has_a_total_whatever_users_it_names() {
    let settings = "max_watches_per_agent = 1\nmax_watches_per_key = 2";
    let site = TestApp::with(Database::sqlite(), settings, |it| it).await;
    let create = async |user| {
        let piano = r#"{"title": "upright piano"}"#;
        site.send("POST", "/v1/watches", &[("X-IWant-User", user)], piano).await
    };
    create("ann").await.ok();
    create("bob").await.ok();
    assert!(create("cy").await.error(422, "invalid_params").contains("max_watches_per_key"));
    let name = site.app.keys().list().await.unwrap().remove(0).name;
    site.app.keys().set_total_watches(&name, Some(3)).await.unwrap();
    create("cy").await.ok();
}

#[tokio::test]
async fn nothing_is_stored_for_ever_or_at_any_size() {
    let site = TestApp::on(Database::sqlite()).await;
    let piano = json!({"title": "upright piano", "price_cents": 1});
    let specs: serde_json::Map<_, _> =
        (0..500).map(|n| (format!("spec_{n}"), "a".repeat(400).into())).collect();
    for (path, want) in [("/v1/wants", "/want"), ("/v1/watches", "/watch/want")] {
        let created =
            site.post(path, with(piano.clone(), json!({"expires_at": "9999-01-01"}))).await;
        assert!(created.text.contains("the latest that this server allows"));
        assert_eq!(created.ok().pointer(want).unwrap()["expires_at"], "2031-01-01T00:00:00Z");
        let bulky = with(piano.clone(), json!({"constraints": {"rules": {"specs": specs}}}));
        assert!(site.post(path, bulky).await.error(422, "invalid_params").contains("32 KiB"));
    }
}

#[tokio::test]
async fn a_cursor_from_after_a_backup_gets_the_events_after_its_restore() {
    let site = TestApp::on(Database::sqlite()).await;
    let mut watch = Watched::drills(&site, json!({})).await;
    let backup = site.database.folder.path().join("backup");
    let open =
        async |database: &Database| Base::open_database(&database.settings("")).await.unwrap();
    open(&site.database).await.backup_to(&backup).await.unwrap();
    for _ in 0..3 {
        site.post(&watch.path("/test"), json!({})).await.ok();
    }
    assert_eq!(watch.events(&site).await.len(), 3);

    let database = Database::sqlite();
    open(&database).await.restore(std::fs::File::open(backup).unwrap()).await.unwrap();
    let key_file = |database: &Database| database.settings("").key_file().unwrap();
    std::fs::copy(key_file(&site.database), key_file(&database)).unwrap();
    let restored = TestApp { key: site.key, ..TestApp::on(database).await };
    restored.clock.advance(MINUTE);
    restored.post(&watch.path("/test"), json!({})).await.ok();
    assert_eq!(watch.events(&restored).await.len(), 1);
}
