//! `--demo`: a made-up catalogue in a store of its own, and the means to try it.

mod seller;

use std::time::Duration;

use iwant_supply::{Feed, Import};
use serde_json::json;

use crate::error::Doing as _;
use crate::{App, Base, Result, Role, Settings, data_dir};

const SOURCE: &str = "demo";
const CATALOGUE: &str = include_str!("../../demo/catalogue.jsonl");
const COMMANDS: [&str; 4] = [
    "iwant --demo catalogue",
    "iwant --demo search 'black dress size small' --facets",
    "iwant --demo search 'cheapest apartment' --place 'Chicago, IL' --radius-km 30",
    "iwant --demo search 'something to boil water'",
];

/// Points the settings away from all real data. An application built from them loads the demo.
pub fn isolate(settings: &mut Settings) {
    settings.data_dir.push("demo");
    settings.database_url = None;
    settings.opensearch_url = None;
    settings.secret_key = None;
    settings.live = Default::default();
    crate::interests::isolate(settings);
    settings.demand_update_interval = Duration::from_secs(10);
    settings.is_demo = true;
}

pub(crate) async fn load(base: &Base) -> Result<()> {
    let (import, feed) =
        (Import::new(SOURCE).replace(true).force(true), Feed::from_bytes(CATALOGUE));
    import.run(base.store.as_ref(), feed, base.context.now()).await.doing("load the demo").map(drop)
}

/// What to try, for a person at a terminal.
///
/// # Errors
///
/// If the key cannot be made.
pub async fn tour(app: &App) -> Result<String> {
    let key = kept_key(app, "demo", Role::Agent, "agent.key").await?;
    let link = |segments| app.base().context.link(segments);
    let (search, mcp) = (link(&["v1", "search"]), link(&["mcp", "chat"]));
    let want = json!({"title": "cordless drill", "price_cents": 15000, "limit": 3});
    let (watches, root) = (link(&["v1", "watches"]), &app.base().context.public_url);
    let watch = json!({"title": "cordless drill", "price_cents": 15000, "min_score": 0.8});
    let server =
        json!({"type": "http", "url": mcp, "headers": {"Authorization": format!("Bearer {key}")}});
    let client = json!({"mcpServers": {"iwant": server}});
    let (listings, folder) = (CATALOGUE.lines().count(), app.base().settings.data_dir.display());
    let sections = [
        format!("The demo has {listings} made-up listings, kept apart in {folder}"),
        format!("Your key: {key}"),
        crate::ops::console::tour(app.base()).await?,
        format!("Search:\n\ncurl {search} -H 'Authorization: Bearer {key}' -d '{want}'"),
        ["Or from here:\n"].into_iter().chain(COMMANDS).collect::<Vec<_>>().join("\n"),
        format!(
            "Keep watching, and follow what is found:\n\n\
             curl {watches} -H 'Authorization: Bearer {key}' -d '{watch}'\n\
             iwant listen --server {root} --key {key}"
        ),
        seller::tour(app, &key).await?,
        crate::interests::tour(app.base()),
        format!("Connect an assistant with this MCP configuration:\n\n{client:#}"),
    ];
    Ok(sections.join("\n\n"))
}

/// Keeps a key readable in a file, so that a pasted configuration still works after a restart.
async fn kept_key(app: &App, name: &str, role: Role, file: &str) -> Result<String> {
    let path = app.base().settings.data_dir.join(file);
    if let Ok(kept) = std::fs::read_to_string(&path) {
        if app.api().identify(kept.trim()).await.is_ok() {
            return Ok(kept.trim().to_owned());
        }
        std::fs::remove_file(&path).doing(format_args!("replace {}", path.display()))?;
    }
    let key = match app.keys().rotate(name).await {
        Ok(key) => key,
        Err(_) => app.keys().create(name, role).await?,
    };
    data_dir::write_private(&path, &key).map(|()| key)
}
