//! The index in OpenSearch: the contract, and a cluster that misbehaves.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use axum::body::Bytes;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use iwant_core::Demand;
use iwant_index::OpenSearchIndex;
use iwant_match::SearchOptions;
use iwant_webhook::outbound::Roots;
use serde_json::{Value, json};

use crate::contract::contract;
use crate::harness::{Server, Shop, demand, listing, now};

fn cluster() -> String {
    std::env::var("IWANT_TEST_OPENSEARCH_URL").expect("IWANT_TEST_OPENSEARCH_URL names a cluster")
}

fn http() -> reqwest::Client {
    Roots::default().client_builder().unwrap().no_proxy().build().unwrap()
}

async fn open_at(shop: &Shop, root: &str, name: &str) -> Server {
    Server::new(shop, async |store, census, reader| {
        let (url, roots) = (format!("{root}/{name}"), Roots::default());
        OpenSearchIndex::new(&url, &roots, store.clone(), store, census, reader).unwrap()
    })
    .await
}

async fn open(shop: &Shop) -> (Server, String) {
    let name = format!("test-{}", fastrand::u64(..));
    (open_at(shop, &cluster(), &name).await, name)
}

contract!(
    #[ignore = "needs OpenSearch"]
    open
);

#[tokio::test]
#[ignore = "needs OpenSearch"]
async fn a_lost_index_is_built_again_and_a_replaced_one_removed() {
    let (mut old, mut new) = (Shop::new().await, Shop::new().await);
    old.put("shop", [listing("old", "Drill", 1)]).await;
    new.put("shop", [listing("new", "Drill", 1)]).await;
    let (server, name) = open(&old).await;
    server.index.catch_up().await.unwrap();
    let all = format!("{}/{name}-*", cluster());
    http().delete(&all).send().await.unwrap().error_for_status().unwrap();
    server.index.catch_up().await.unwrap();
    assert_eq!(server.ids("drill").await, ["old"]);

    old.put("shop", [listing("later", "Saw", 1)]).await;
    let late = open_at(&old, &cluster(), &name).await;
    assert!(late.index.step().await.unwrap() && !late.index.is_ready());

    let server = open_at(&new, &cluster(), &name).await;
    server.index.catch_up().await.unwrap();
    assert_eq!(server.ids("drill").await, ["new"]);
    let indexes: Value = http().get(&all).send().await.unwrap().json().await.unwrap();
    assert_eq!(indexes.as_object().unwrap().len(), 1);
}

#[tokio::test]
#[ignore = "needs OpenSearch"]
async fn reading_stops_at_a_cap_and_says_so() {
    let mut shop = Shop::new().await;
    let pads = (0..10_100).map(|id| listing(id, "Brake pads", 1));
    shop.put("shop", pads).await;
    let (server, _) = open(&shop).await;
    server.index.catch_up().await.unwrap();
    assert!(!server.page(&Demand::new("brake pads"), 5, None).await.response.degraded);

    // The cluster has no prefilter for vehicles.
    let rules = json!({"specs": {"year_make_model": "2018 Honda Civic"}, "x_iwant_strict": true});
    let want = demand(json!({"title": "brake pads", "constraints": {"rules": rules}}));
    let found = server.matcher.search(&want, SearchOptions::new(now())).await.unwrap();
    assert!(found.response.degraded);
}

#[tokio::test]
#[ignore = "needs OpenSearch"]
async fn ties_among_ids_that_begin_alike_are_not_read_one_by_one() {
    let mut shop = Shop::new().await;
    let id = |number| format!("gid://shop/Product/{number:05}");
    shop.put("shop", (0..10_100).map(|number| listing(id(number), "Brake pads", 1))).await;
    let (server, _) = open(&shop).await;
    server.index.catch_up().await.unwrap();
    let page = server.page(&Demand::new("brake pad"), 2, None).await.response;
    let ids: Vec<_> = page.matches.into_iter().map(|shown| shown.source_id).collect();
    assert_eq!((ids, page.degraded), (vec![id(0), id(1)], false));
}

#[tokio::test]
#[ignore = "needs OpenSearch"]
async fn what_a_busy_cluster_refuses_is_sent_again() {
    let refusals = Arc::new(AtomicUsize::new(0));
    let counted = refusals.clone();
    // It refuses the listings' request whole, and then its last action alone.
    let proxy = async move |method: Method, uri: Uri, mut headers: HeaderMap, body: Bytes| {
        assert_eq!(headers["authorization"], "Basic dXNlcjpwQHNz");
        // Anything else needs rights on indexes that are not ours.
        assert!(uri.path().starts_with("/test-") || uri.path() == "/_aliases", "{uri}");
        headers.remove("content-length");
        let lines: Vec<_> = body.split_inclusive(|&byte| byte == b'\n').collect();
        let refusal = (lines.len() == 6).then(|| counted.fetch_add(1, SeqCst));
        let body = match refusal {
            Some(0) => return (StatusCode::TOO_MANY_REQUESTS, String::new()),
            Some(_) => lines[..4].concat(),
            None => body.to_vec(),
        };
        let request = http().request(method, format!("{}{uri}", cluster())).headers(headers);
        let reply = request.body(body).send().await.unwrap();
        let (status, mut reply): (_, Value) = (reply.status(), reply.json().await.unwrap());
        if refusal.is_some() {
            let refused = json!({"index": {"status": 429, "error": {"type": "rejected"}}});
            reply["items"].as_array_mut().unwrap().push(refused);
        }
        (status, reply.to_string())
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let root = format!("http://user:p%40ss@{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(proxy)).into_future());

    let mut shop = Shop::new().await;
    shop.put("shop", (1..=3).map(|id| listing(id, "Drill", 1))).await;
    let server = open_at(&shop, &root, &format!("test-{}", fastrand::u64(..))).await;
    server.index.catch_up().await.unwrap();
    assert_eq!(server.ids("drill").await, ["1", "2", "3"]);
    assert_eq!(refusals.load(SeqCst), 2);
}

#[tokio::test]
async fn the_reason_for_refusing_an_index_is_told() {
    let refuse = async |method: Method| {
        let error = json!({"error": {"type": "validation_exception", "reason": "too many shards"}});
        let is_reading = method == Method::GET;
        (
            if is_reading { StatusCode::NOT_FOUND } else { StatusCode::BAD_REQUEST },
            error.to_string(),
        )
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let root = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(refuse)).into_future());

    let server = open_at(&Shop::new().await, &root, "test").await;
    assert!(server.index.step().await.unwrap_err().detail().ends_with("too many shards"));
}
