//! MCP on standard input and output. The library takes one message a line, so a batch is taken
//! apart on its way in, and its replies are put together on their way out.

use std::io;
use std::sync::Arc;

use iwant_core::Error;
use iwant_service::{Api, Call};
use rmcp::ServiceExt as _;
use rmcp::service::ServerInitializeError;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt as _, AsyncWriteExt as _, BufReader, DuplexStream};
use tokio::sync::mpsc;

use super::check_batch;
use super::tools::{Dialect, Tools};

/// Serves the tools on standard input and output until the client leaves. Every call is `call`.
///
/// # Errors
///
/// If the client does not speak MCP.
pub async fn serve_stdio(api: Arc<Api>, call: Call) -> io::Result<()> {
    let ((to_library, input), (output, from_library)) = (pipe(), pipe());
    let (announce, batches) = mpsc::unbounded_channel();
    tokio::spawn(read_requests(to_library, announce));
    let serve = async {
        match Tools::new(api, Dialect::Chat, call).serve((input, output)).await {
            Ok(session) => session.waiting().await.map(drop).map_err(io::Error::other),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(ServerInitializeError::ExpectedInitializeRequest(_)) => {
                Err(io::Error::other("over stdio, an MCP client must first send `initialize`"))
            }
            Err(error) => Err(io::Error::other(error)),
        }
    };
    let (served, written) = tokio::join!(serve, write_replies(from_library, batches));
    served.and(written)
}

fn pipe() -> (DuplexStream, DuplexStream) {
    tokio::io::duplex(64 << 10)
}

/// The ids whose replies are still to come, and the replies that are there.
struct Batch {
    awaited: Vec<Value>,
    replies: Vec<Value>,
}

async fn read_requests(
    mut library: DuplexStream,
    announce: mpsc::UnboundedSender<Result<Batch, Error>>,
) -> io::Result<()> {
    let mut lines = BufReader::new(tokio::io::stdin()).split(b'\n');
    while let Some(line) = lines.next_segment().await? {
        let Ok(messages) = serde_json::from_slice::<Vec<Value>>(&line) else {
            library.write_all(&[&line, &b"\n"[..]].concat()).await?;
            continue;
        };
        if let Err(error) = check_batch(&messages) {
            announce.send(Err(error)).ok();
            continue;
        }
        let requests = messages.iter().filter(|message| message.get("method").is_some());
        let awaited = requests.filter_map(|request| request.get("id").cloned()).collect();
        announce.send(Ok(Batch { awaited, replies: Vec::new() })).ok();
        for message in messages {
            library.write_all(format!("{message}\n").as_bytes()).await?;
        }
    }
    Ok(())
}

async fn write_replies(
    library: DuplexStream,
    mut announced: mpsc::UnboundedReceiver<Result<Batch, Error>>,
) -> io::Result<()> {
    let (mut lines, mut batches) = (BufReader::new(library).lines(), Vec::new());
    loop {
        tokio::select! {
            biased;
            Some(batch) = announced.recv() => match batch {
                Ok(batch) => batches.push(batch),
                Err(error) => {
                    print(json!({"jsonrpc": "2.0", "id": null, "error": error}).to_string()).await?;
                }
            },
            line = lines.next_line() => {
                let Some(line) = line? else { return Ok(()) };
                let reply: Value = serde_json::from_str(&line)?;
                match batches.iter_mut().find(|batch| batch.awaited.contains(&reply["id"])) {
                    Some(batch) => {
                        batch.awaited.retain(|id| *id != reply["id"]);
                        batch.replies.push(reply);
                    }
                    None => print(line).await?,
                }
            }
        }
        let whole: Vec<_> = batches.extract_if(.., |batch| batch.awaited.is_empty()).collect();
        for batch in whole.into_iter().filter(|batch| !batch.replies.is_empty()) {
            print(Value::from(batch.replies).to_string()).await?;
        }
    }
}

async fn print(line: String) -> io::Result<()> {
    let mut output = tokio::io::stdout();
    output.write_all((line + "\n").as_bytes()).await?;
    output.flush().await
}
