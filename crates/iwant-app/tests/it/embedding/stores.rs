use iwant_app::{App, Builder, Capabilities, Demand, NewWatch, Notify, Role, SqlStore, State};
use iwant_core::ErrorKind;

use super::{Heard, Shelf, listing};
use crate::harness::Database;

type Switch = fn(Capabilities<SqlStore>) -> Capabilities<SqlStore>;

fn shelf(database: &Database) -> Builder {
    App::builder(database.settings("")).source(Shelf(vec![listing("1", "Hand saw", 900)].into()))
}

/// Fails if anything reaches for a capability that is off.
async fn tools_of_a_sound(app: &App) -> Vec<String> {
    let client = app.client("a");
    assert_eq!(client.search(Demand::new("hand saw")).await.unwrap().matches.len(), 1);
    client.health().await.unwrap();
    assert_eq!(app.describe_catalogue().await.unwrap().live_sources, ["shelf"]);
    client.list_verticals().await.unwrap();
    let missing = client.get_listing("shop", "1").await.unwrap_err();
    assert_eq!(missing.kind(), Some(ErrorKind::NotFound));
    app.run_once().await.unwrap();
    let findings = app.examine().await;
    assert!(findings.iter().all(|finding| finding.state == State::Ok), "{findings:?}");
    client.capabilities().await.unwrap().tools
}

#[tokio::test]
async fn search_alone_needs_one_trait_and_leaves_no_file() {
    let database = Database::sqlite();
    let app = shelf(&database).without_store().build().await.unwrap();
    let tools = tools_of_a_sound(&app).await.join(" ");
    assert!(!["want", "watch", "interest"].iter().any(|word| tools.contains(word)), "{tools}");
    assert_eq!(std::fs::read_dir(database.folder.path()).unwrap().count(), 0);

    let refusal = app.keys().create("a", Role::Agent).await.unwrap_err();
    assert!(refusal.detail().contains("without that capability"), "{refusal:?}");
    let refusal = Heard::default().listen(shelf(&database)).without_store().build().await;
    assert!(refusal.unwrap_err().to_string().contains("capability `hooks`"));
}

#[tokio::test]
async fn each_capability_brings_its_own_tools() {
    let all = ["demand.create_want", "demand.create_watch", "intent_express_interest"];
    let cases: [(Switch, &[&str]); 6] = [
        (Capabilities::keys, &[]),
        (Capabilities::hooks, &[]),
        (Capabilities::wants, &all[..1]),
        (Capabilities::watches, &all[..2]),
        (Capabilities::interests, &all[2..]),
        (Capabilities::alerts, &all),
    ];
    for (switch, expected) in cases {
        let (database, store) = (Database::sqlite(), SqlStore::in_memory().await.unwrap());
        let app = shelf(&database).partial_store(switch(Capabilities::of(store))).build().await;
        let tools = tools_of_a_sound(&app.unwrap()).await;
        let offered: Vec<_> = all.into_iter().filter(|it| tools.contains(&(*it).into())).collect();
        assert_eq!(offered, expected);
    }
}

#[tokio::test]
async fn a_watch_on_a_source_reaches_a_hook_through_a_partial_store() {
    let (database, heard) = (Database::sqlite(), Heard::default());
    let store = Capabilities::of(SqlStore::in_memory().await.unwrap()).watches().hooks();
    let app = heard.listen(shelf(&database)).partial_store(store).build().await.unwrap();
    let watch = NewWatch::new(Demand::new("hand saw"), Notify::poll());
    app.client("a").create_watch(watch).await.unwrap();
    app.run_once().await.unwrap();
    assert_eq!(heard.take().len(), 1);
}
