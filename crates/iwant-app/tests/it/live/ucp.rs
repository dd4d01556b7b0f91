use std::path::{Path, PathBuf};

use super::*;

fn business_profile(transport: &str, endpoint: &str) -> Value {
    let version = "2026-04-08";
    json!({"ucp": {
        "version": version, "payment_handlers": {},
        "services": {"dev.ucp.shopping": [{"version": version, "transport": transport, "endpoint": endpoint}]},
        "capabilities": {"dev.ucp.shopping.catalog.search": [{"version": version}]},
    }})
}

fn answer(request: &Value) -> Value {
    let price = |amount: u32| json!({"amount": amount, "currency": "USD"});
    let variant = |id: &str, title: &str, amount, available: bool| {
        json!({
            "id": id, "title": title, "description": {"plain": ""}, "price": price(amount),
            "availability": {"available": available}, "options": [{"name": "Length", "label": title}],
            "barcodes": [{"type": "EAN", "value": "4006381333931"}],
        })
    };
    let page = |title: &str, variants: Value, pagination: Value| {
        let product = json!({
            "id": "p", "title": title, "description": {"html": "<p>Cuts <b>oak</b> &amp; ash</p>"},
            "url": "https://shop.example/saw", "variants": variants,
            "price_range": {"min": price(1), "max": price(9000)},
        });
        json!({"ucp": {"version": "2026-04-08"}, "products": [product], "pagination": pagination})
    };
    match (request["query"].as_str().unwrap(), request["pagination"]["cursor"].is_string()) {
        ("hand saw", false) => {
            let variants =
                json!([variant("v1", "Short", 1500, true), variant("v2", "Long", 1700, false)]);
            page("Hand saw", variants, json!({"has_next_page": true, "cursor": "c1"}))
        }
        (_, true) => page(
            "Fine hand saw",
            json!([variant("v3", "Default Title", 9000, true)]),
            json!({"has_next_page": false}),
        ),
        ("saw", _) => {
            let message = json!({"type": "error", "code": "capabilities_incompatible", "content": "No", "severity": "unrecoverable"});
            json!({"ucp": {"version": "2026-04-08", "status": "error"}, "messages": [message]})
        }
        _ => json!({"ucp": {"version": "2026-04-08"}, "products": []}),
    }
}

async fn shop(transport: &'static str) -> (Mock, String) {
    let mock = Mock::start(move |seen| match seen.path.as_str() {
        "/.well-known/ucp" => reply(business_profile(transport, &format!("{}/api", seen.origin))),
        "/api/catalog/search" => reply(answer(&seen.json())),
        _ => {
            let result = json!({"structuredContent": answer(&seen.json()["params"]["arguments"]["catalog"])});
            reply(json!({"jsonrpc": "2.0", "id": seen.json()["id"], "result": result}))
        }
    })
    .await;
    let source = format!("kind = 'ucp'\nurl = '{}'\ncountry = 'US'", mock.url);
    (mock, source)
}

#[tokio::test]
async fn variants_become_matches_over_either_transport() {
    for transport in ["rest", "mcp"] {
        let (mock, source) = shop(transport).await;
        let app = app_with(Database::sqlite(), &source).await;
        assert_eq!(far_ids(&search(&app, json!({"title": "hand saw"})).await), ["v1", "v3"]);

        let found = search(&app, json!({"title": "hand saw", "price_cents": 2000})).await;
        let [saw] = far(&found)[..] else { panic!("{found}") };
        assert_eq!(
            (&saw["title"], &saw["description"]),
            (&json!("Hand saw - Short"), &json!("Cuts oak & ash"))
        );
        assert_eq!(saw["attributes"], json!({"length": "Short", "gtin": "4006381333931"}));

        let asked = mock.got(if transport == "rest" { "/search" } else { "/api" }).remove(2);
        let expected = json!({
            "query": "hand saw", "pagination": {"limit": 50}, "filters": {"price": {"max": 2000}},
            "context": {"address_country": "US", "currency": "USD"},
        });
        let profile = "http://127.0.0.1:8080/ucp/profile.json";
        if transport == "rest" {
            assert_eq!(asked.json(), expected);
            assert_eq!(asked.headers["ucp-agent"], format!("profile=\"{profile}\""));
        } else {
            let arguments =
                json!({"meta": {"ucp-agent": {"profile": profile}}, "catalog": expected});
            assert_eq!(
                asked.json()["params"],
                json!({"name": "search_catalog", "arguments": arguments})
            );
        }

        assert_eq!(search(&app, json!({"title": "anvil"})).await["degraded"], false);
        assert_degraded(&search(&app, json!({"title": "saw"})).await, "an error with HTTP 200");
        assert_eq!(mock.got("/.well-known/ucp").len(), 1);
    }
}

#[tokio::test]
async fn a_shop_is_asked_in_a_version_that_both_speak() {
    for (latest, has_older, profile) in [
        ("2027-01-01", true, Some("profile.json")),
        ("2026-08-25", false, Some("profile-2026-08-25.json")),
        ("2027-01-01", false, None),
    ] {
        let mock = Mock::start(move |seen| match seen.path.as_str() {
            "/.well-known/ucp" => {
                let endpoint = if has_older { "newer" } else { "api" };
                let mut profile = business_profile("rest", &format!("{}/{endpoint}", seen.origin));
                profile["ucp"]["version"] = latest.into();
                if has_older {
                    profile["ucp"]["supported_versions"] = json!({"2026-04-08": format!("{}/older", seen.origin)});
                }
                reply(profile)
            }
            "/older" => reply(business_profile("rest", &format!("{}/api", seen.origin))),
            _ => {
                let unit = json!({"unit": "MTR", "scale": 2, "display_text": "m"});
                let variant = json!({"id": "v", "price": {"amount": 79, "currency": "USD"}, "quantity_unit": unit});
                reply(json!({"products": [{"title": "Sisal rope", "variants": [variant]}]}))
            }
        })
        .await;
        let app =
            app_with(Database::sqlite(), &format!("kind = 'ucp'\nurl = '{}'", mock.url)).await;
        let Some(profile) = profile else {
            assert!(failure(&app).await.contains("version of UCP is 2027-01-01"));
            continue;
        };
        let found = search(&app, json!({"title": "sisal rope"})).await;
        assert_eq!(far(&found)[0]["title"], "Sisal rope (per m)");
        assert!(
            mock.got("/api/catalog/search")[0].headers["ucp-agent"]
                .to_str()
                .unwrap()
                .contains(profile)
        );
        let served =
            app.send("GET", &format!("/ucp/{profile}"), &[("Authorization", "")], "").await.ok();
        assert_eq!(served["ucp"]["version"], if has_older { "2026-04-08" } else { latest });
    }
}

#[tokio::test]
async fn a_profile_that_the_shop_cannot_fetch_is_no_rate_limit() {
    for transport in ["rest", "mcp"] {
        let mock = Mock::start(move |seen| match seen.path.as_str() {
            "/.well-known/ucp" => reply(business_profile(transport, &format!("{}/api", seen.origin))),
            "/api" => {
                let error = json!({"code": -32001, "message": "UCP discovery failed", "data": {"code": "profile_unreachable"}});
                reply(json!({"jsonrpc": "2.0", "id": seen.json()["id"], "error": error}))
            }
            _ => (StatusCode::FAILED_DEPENDENCY, Json(json!({"code": "profile_unreachable"}))).into_response(),
        })
        .await;
        let app =
            app_with(Database::sqlite(), &format!("kind = 'ucp'\nurl = '{}'", mock.url)).await;
        assert!(failure(&app).await.contains("cannot use our profile"));
    }
}

#[tokio::test]
async fn faults_degrade_the_reply() {
    for transport in ["rest", "mcp"] {
        let (mock, source) = shop(transport).await;
        survives_every_fault(&mock, &source).await;
    }
}

#[tokio::test]
async fn a_shop_cannot_send_us_to_a_private_address() {
    let listener = TcpListener::bind("127.0.0.2:0").await.unwrap().into_std().unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    let mock = Mock::start(move |_| reply(business_profile("rest", &endpoint))).await;
    let app = app_with(Database::sqlite(), &format!("kind = 'ucp'\nurl = '{}'", mock.url)).await;
    assert_degraded(&search(&app, json!({"title": "hand saw"})).await, "a private endpoint");
    assert_eq!(mock.got("/.well-known/ucp").len(), 1);
    assert!(listener.accept().is_err());
}

#[tokio::test]
#[ignore = "needs the UCP schemas in IWANT_TEST_SHARED_DIR"]
async fn our_requests_our_profile_and_the_mock_follow_the_published_schemas() {
    let (mock, source) = shop("rest").await;
    let app = app_with(Database::sqlite(), &source).await;
    search(&app, json!({"title": "hand saw", "price_cents": 2000})).await;
    let profile = app.send("GET", "/ucp/profile.json", &[("Authorization", "")], "").await;
    assert_eq!(profile.headers["cache-control"], "public, max-age=3600");

    assert_valid("discovery/profile_schema.json#/$defs/platform_profile", &profile.ok());
    assert_valid(
        "discovery/profile_schema.json#/$defs/business_profile",
        &business_profile("rest", &mock.url),
    );
    assert_valid("schemas/shopping/types/error_response.json", &answer(&json!({"query": "saw"})));
    for asked in mock.got("/search") {
        assert_valid("schemas/shopping/catalog_search.json#/$defs/search_request", &asked.json());
        assert_valid(
            "schemas/shopping/catalog_search.json#/$defs/search_response",
            &answer(&asked.json()),
        );
    }
}

/// Finds schemas by their path, which not every `$id` agrees with.
struct Folder(PathBuf);

impl jsonschema::Retrieve for Folder {
    fn retrieve(
        &self,
        uri: &jsonschema::Uri<String>,
    ) -> Result<Value, Box<dyn std::error::Error + Send + Sync>> {
        let mut schema: Value =
            serde_json::from_slice(&std::fs::read(self.0.join(&uri.path().as_str()[1..]))?)?;
        schema.as_object_mut().unwrap().remove("$id");
        Ok(schema)
    }
}

fn assert_valid(schema: &str, value: &Value) {
    let folder = Folder(
        Path::new(&std::env::var("IWANT_TEST_SHARED_DIR").unwrap()).join("supply/schemas/ucp"),
    );
    let root = json!({"$ref": format!("https://ucp.example/{schema}")});
    let validator = jsonschema::options().with_retriever(folder).build(&root).unwrap();
    assert_eq!(validator.validate(value).map_err(|error| error.to_string()), Ok(()), "{schema}");
}
