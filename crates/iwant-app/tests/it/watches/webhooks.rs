//! Deliveries, their retries, and what a developer can ask for.

use std::time::{Duration, SystemTime};

use iwant_app::Clock as _;
use iwant_core::Timestamp;
use iwant_webhook::Request;
use serde_json::{Value, json};

use super::{HOUR, Watched, drill, items, pass, text, with_receivers};
use crate::harness::TestApp;

fn is_signed(site: &TestApp, request: &Request, secret: &str) -> bool {
    let now = SystemTime::from(site.clock.now());
    iwant_webhook::verify(secret, &request.signature, request.body.as_bytes(), now).is_ok()
}

#[tokio::test]
async fn retries_end_in_a_pause_and_resuming_sends_what_was_missed() {
    let (site, receivers) = with_receivers("").await;
    receivers.answer("hooks.example", 503);
    site.import("shop", [drill(1, 9000)]).await;
    let mut watch = Watched::drills(&site, json!({"webhook_url": "https://hooks.example/"})).await;
    let first = receivers.take().remove(0);
    assert!(is_signed(&site, &first, &watch.secret));
    let secret =
        text(&site.post(&watch.path("/rotate-secret"), json!({})).await.ok()["webhook_secret"]);

    for seconds in [30, 300, 1800, 7200, 21_600] {
        let event = site.get(&watch.path("/events")).await.ok()["events"][0].take();
        let wait =
            text(&event["next_attempt_at"]).parse::<Timestamp>().unwrap().since(site.clock.now());
        assert!(
            (0.79..1.21).contains(&wait.div_duration_f64(Duration::from_secs(seconds))),
            "{wait:?}"
        );
        pass(&site, wait - Duration::from_millis(1)).await;
        assert_eq!(receivers.take(), []);
        pass(&site, Duration::from_millis(1)).await;
        let retry = receivers.take().remove(0);
        assert_eq!(retry.body, first.body);
        assert!(is_signed(&site, &retry, &secret) && !is_signed(&site, &retry, &watch.secret));
    }
    let paused = site.get("/v1/watches").await.ok()["watches"][0].take();
    assert_eq!((&paused["active"], &paused["x_iwant_status"]), (&json!(false), &json!("paused")));
    assert!(text(&paused["x_iwant_pause_reason"]).contains("HTTP 503"));
    assert_eq!(watch.events(&site).await[1]["type"], "x_iwant.watch_paused");

    site.import("shop", [drill(2, 9000)]).await;
    pass(&site, 24 * HOUR).await;
    assert_eq!(receivers.take(), []);
    receivers.answer("hooks.example", 204);
    assert_eq!(site.post(&watch.path("/resume"), json!({})).await.ok()["watch"]["active"], true);
    site.app.run_once().await.unwrap();
    let missed = receivers.take();
    assert!(missed.len() == 2 && missed.iter().any(|request| request.body == first.body));
    let oldest = site.get(&watch.path("/events")).await.ok()["events"][2].take();
    assert_eq!((items(&oldest["attempts"]).len(), &oldest["delivery"]), (7, &json!("delivered")));
    assert_eq!(oldest["body"], serde_json::from_str::<Value>(&first.body).unwrap());
}

#[tokio::test]
async fn a_developer_can_ask_for_a_test_event_and_a_redelivery() {
    let (site, receivers) = with_receivers("").await;
    let watch = Watched::drills(&site, json!({"webhook_url": "https://hooks.example/"})).await;
    site.post(&watch.path("/pause"), json!({})).await.ok();
    receivers.answer("hooks.example", 500);
    let id = text(&site.post(&watch.path("/test"), json!({})).await.ok()["event_id"]);
    site.app.run_once().await.unwrap();
    pass(&site, HOUR).await;
    let [test] = receivers.take().try_into().unwrap();
    let body: Value = serde_json::from_str(&test.body).unwrap();
    assert_eq!(
        json!([body["event_id"], body["x_iwant_test"], body["matches"]]),
        json!([id, true, []])
    );

    site.post(&watch.path(&format!("/events/{id}/redeliver")), json!({})).await.ok();
    site.app.run_once().await.unwrap();
    assert_eq!(receivers.take()[0].body, test.body);
    site.post(&watch.path(&format!("/events/{}/redeliver", watch.id)), json!({}))
        .await
        .error(404, "x_not_found");
}

#[tokio::test]
async fn a_hanging_host_is_capped_and_delays_no_other() {
    let (site, receivers) = with_receivers("watches.sends_per_host = 3").await;
    site.import("shop", [drill(1, 9000)]).await;
    for host in ["slow.example", "quick.example"] {
        for _ in 0..10 {
            Watched::create(
                &site,
                json!({"title": "cordless drill", "webhook_url": format!("https://{host}/")}),
            )
            .await;
        }
    }
    let sent_to = |host| {
        receivers
            .requests
            .lock()
            .unwrap()
            .iter()
            .filter(|(it, _)| it.url.host_str() == Some(host))
            .count()
    };
    let release = async {
        while sent_to("quick.example") < 10 {
            tokio::task::yield_now().await;
        }
        let in_flight = sent_to("slow.example");
        receivers.slow.add_permits(10);
        in_flight
    };
    let both =
        tokio::time::timeout(super::MINUTE, async { tokio::join!(site.app.run_once(), release) });
    let (run, in_flight) = both.await.unwrap();
    run.unwrap();
    assert_eq!((in_flight, sent_to("slow.example")), (3, 10));
}

#[tokio::test]
async fn one_agents_backlog_leaves_a_share_of_its_host_to_another() {
    let (mut site, receivers) = with_receivers("watches.sends_per_host = 4").await;
    site.import("shop", [drill(1, 9000)]).await;
    for (agent, watches) in [("first", 20), ("second", 1)] {
        site.key = site.app.keys().create(agent, iwant_app::Role::Agent).await.unwrap();
        let url = format!("https://slow.example/{agent}");
        for _ in 0..watches {
            Watched::create(&site, json!({"title": "cordless drill", "webhook_url": url})).await;
        }
    }
    let release = async {
        while receivers.requests.lock().unwrap().len() < 3 {
            tokio::task::yield_now().await;
        }
        let sent = receivers.take();
        receivers.slow.add_permits(21);
        sent
    };
    let (run, before_any_answer) = tokio::join!(site.app.run_once(), release);
    run.unwrap();
    assert!(before_any_answer.iter().any(|request| request.url.path() == "/second"));
}
