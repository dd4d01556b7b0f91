//! The operations as MCP tools, over Streamable HTTP and over standard input and output.

mod brief;
mod http;
mod stdio;
mod tools;

use iwant_core::{Error, ErrorKind, Result};
use serde_json::Value;

pub(crate) use self::http::{Transport, complete, forward, id_of, no_stream, routes, transport};
pub use self::stdio::serve_stdio;

/// Their replies are held together until the last is there.
const BATCH_MESSAGES: usize = 20;

fn check_batch(batch: &[Value]) -> Result<()> {
    if (1..=BATCH_MESSAGES).contains(&batch.len()) {
        return Ok(());
    }
    let message = format!("A batch holds 1 to {BATCH_MESSAGES} messages, not {}.", batch.len());
    Err(Error::new(ErrorKind::InvalidRequest, message))
}
