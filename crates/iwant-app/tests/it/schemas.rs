//! `schemas/` holds what the server generates. `IWANT_TEST_BLESS=1 cargo test` rewrites it.

use std::path::Path;

use crate::harness::{Database, TestApp};

#[tokio::test]
async fn the_published_schemas_are_current() {
    let test = TestApp::on(Database::sqlite()).await;
    let schemas = ["want.json", "match.json", "match-response.json", "outcome.json"];
    let served = schemas.map(|name| (name, format!("/.well-known/iwantfyi/schemas/1.1/{name}")));
    for (name, route) in served.into_iter().chain([("openapi.json", "/openapi.json".into())]) {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../schemas").join(name);
        let generated =
            format!("{:#}\n", test.send("GET", &route, &[("Authorization", "")], "").await.ok());
        if std::env::var_os("IWANT_TEST_BLESS").is_some() {
            std::fs::write(&path, &generated).unwrap();
        }
        let is_current = std::fs::read_to_string(&path).is_ok_and(|kept| kept == generated);
        assert!(is_current, "schemas/{name} is out of date; run the tests with IWANT_TEST_BLESS=1");
    }
}
