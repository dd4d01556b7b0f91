use iwant_app::{Amount, App, Candidates, Currency, Demand};

use super::{Shelf, listing};
use crate::harness::Database;

async fn scores(candidates: Candidates, title: &str) -> Vec<(String, f64)> {
    let builder = App::builder(Database::sqlite().settings("")).without_store();
    let app = builder.source(Shelf(candidates)).build().await.unwrap();
    let demand = Demand::new(title).with_budget(Amount(50_000), Currency::USD);
    let found = app.client("a").search(demand).await.unwrap().matches;
    found.into_iter().map(|it| (it.source_id, it.score)).collect()
}

#[tokio::test]
async fn a_source_decides_the_kind_and_we_the_rules_and_the_order() {
    let listings = vec![
        listing("unworded", "Chesterfield, three places", 40_000),
        listing("leather", "Leather Chesterfield", 40_000),
        listing("dear", "Chesterfield", 90_000),
        listing("worded", "Grey couch", 30_000),
    ];
    let by_words = scores(listings.clone().into(), "couch, no leather").await;
    assert!(
        matches!(&by_words[..], [(id, score)] if id == "worded" && *score >= 0.8),
        "{by_words:?}"
    );
    let vouched = scores(Candidates::vouched(listings), "couch, no leather").await;
    assert_eq!(vouched, [by_words[0].clone(), ("unworded".into(), 0.5)]);
}
