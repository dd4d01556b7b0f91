//! UCP's tools, on an MCP endpoint of their own. Each takes its REST body as `catalog`.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::response::Response;
use axum::routing::{MethodRouter, post};
use iwant_core::{Error, ErrorKind, JsonObject, Result, limits};
use iwant_service::Call;
use iwant_service::operation::Operation;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ErrorCode, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Value, json};

use super::problem;
use crate::body::read_json;
use crate::gate::Gate;
use crate::mcp::{Transport, complete, forward, id_of, no_stream, transport};
use crate::reply::{SERVER_ERROR, failure};

#[derive(Clone)]
struct Tools(Arc<[Arc<Operation>]>);

pub(super) fn endpoint(operations: Vec<Arc<Operation>>) -> MethodRouter<Arc<Gate>> {
    let tools = Tools(operations.into());
    let transport = Arc::new(transport(tools.clone()));
    post(async move |State(gate): State<Arc<Gate>>, request: Request| {
        let mut id = Value::Null;
        tools.handle(&gate, &transport, request, &mut id).await.unwrap_or_else(|error| {
            failure(&error, &json!({"jsonrpc": "2.0", "id": id, "error": rpc_error(&error)}))
        })
    })
    .fallback(no_stream)
}

impl Tools {
    fn named(&self, name: &str) -> Option<&Operation> {
        self.0.iter().map(Arc::as_ref).find(|operation| tool_name(operation) == name)
    }

    /// Sets `id` as soon as it is known, so that a refusal can name the request.
    async fn handle(
        &self,
        gate: &Gate,
        transport: &Transport<Self>,
        request: Request,
        id: &mut Value,
    ) -> Result<Response> {
        let (parts, body) = request.into_parts();
        let admitted = gate.admit(&parts).await;
        let message = read_json(body, limits::REQUEST_BYTES).await;
        *id = message.as_ref().map(id_of).unwrap_or_default();
        let (call, mut message) = (admitted?, message?);
        // Here, because UCP has the HTTP status tell of a missing key.
        if let Some(operation) = complete(&mut message)?.and_then(|name| self.named(&name)) {
            operation.access.check(&call)?;
        }
        forward(gate, transport, parts, call, &message).await
    }
}

impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("iwant", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.0.iter().map(|it| describe(it)).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let run = async {
            let operation = self.named(&request.name).ok_or_else(|| {
                let message =
                    "This server offers UCP's catalogue alone. tools/list names the tools.";
                Error::new(ErrorKind::MethodNotFound, message)
            })?;
            let call = context.extensions.get::<Parts>().and_then(|it| it.extensions.get::<Call>());
            let body = request.arguments.as_ref().and_then(|arguments| arguments.get("catalog"));
            let body = body.ok_or_else(|| Error::invalid("catalog", "is required"))?;
            let json = operation.call(call.cloned().unwrap_or_else(Call::anonymous), body.clone());
            serde_json::from_str(&json.await?).map_err(Error::internal)
        };
        let reply = run.await.map_err(|error| rpc_error(&error))?;
        Ok(CallToolResult::structured(reply).into())
    }
}

fn tool_name(operation: &Operation) -> &'static str {
    operation.name.trim_start_matches("ucp.")
}

fn describe(operation: &Operation) -> Tool {
    let arguments = json!({"meta": {"type": "object"}, "catalog": operation.tool_schema()});
    let schema = JsonObject::from_iter([
        ("type".into(), "object".into()),
        ("properties".into(), arguments),
        ("required".into(), json!(["catalog"])),
    ]);
    let annotations = ToolAnnotations::with_title(operation.title()).read_only(true);
    Tool::new(tool_name(operation), operation.description, schema)
        .with_annotations(annotations.open_world(operation.is_open_world))
}

fn rpc_error(error: &Error) -> ErrorData {
    let code = match error.kind() {
        ErrorKind::TooLarge => ErrorKind::InvalidParams.code(),
        ErrorKind::RateLimited | ErrorKind::UpstreamUnavailable => SERVER_ERROR,
        kind => kind.code(),
    };
    ErrorData::new(ErrorCode(code), error.message().to_owned(), Some(problem(error)))
}
