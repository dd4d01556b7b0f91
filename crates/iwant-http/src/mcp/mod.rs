//! The operations as MCP tools, over Streamable HTTP and over standard input and output.

mod http;
mod tools;

use std::sync::Arc;

use iwant_service::{Api, Call};
use rmcp::ServiceExt as _;
use rmcp::service::ServerInitializeError;

pub(crate) use self::http::routes;
use self::tools::{Dialect, Tools};

/// Serves the tools on standard input and output until the client leaves. Every call is `call`.
///
/// # Errors
///
/// If the client does not speak MCP.
pub async fn serve_stdio(api: Arc<Api>, call: Call) -> std::io::Result<()> {
    match Tools::new(api, Dialect::Chat, call).serve(rmcp::transport::stdio()).await {
        Ok(session) => session.waiting().await.map(drop).map_err(std::io::Error::other),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(ServerInitializeError::ExpectedInitializeRequest(_)) => {
            Err(std::io::Error::other("over stdio, an MCP client must first send `initialize`"))
        }
        Err(error) => Err(std::io::Error::other(error)),
    }
}
