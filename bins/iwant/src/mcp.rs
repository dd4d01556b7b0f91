//! `iwant mcp`.

use anyhow::Result;
use iwant_app::{Settings, process};
use tokio::sync::oneshot;

/// The worker runs beside the tools, so that a local agent's watches are checked.
pub(crate) async fn run(settings: Settings) -> Result<()> {
    let app = process::build(settings).await?;
    // Nothing probes a local server's health, so its first answer must be whole.
    app.catch_up().await?;
    let (client_is_here, client_left) = oneshot::channel::<()>();
    let tools = async {
        let _client_is_here = client_is_here;
        app.serve_stdio().await
    };
    let (served, ()) = tokio::join!(tools, app.run(async { client_left.await.unwrap_or(()) }));
    Ok(served?)
}
