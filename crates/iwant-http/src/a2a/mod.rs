//! The tools as skills of an agent, by the JSON-RPC binding of A2A 1.0.
//!
//! Every message is answered at once with a message. So there are no tasks to keep, and any server
//! of a cluster takes any request.

mod card;
mod message;
mod refusal;

use std::sync::Arc;

use a2a::{ListTasksResponse, SVC_PARAM_VERSION, SendMessageResponse, error_code, methods};
use axum::Router;
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::response::Response;
use axum::routing::post;
use iwant_core::{Error, ErrorKind, limits, text, wire};
use iwant_service::Call;
use serde_json::{Value, json};

pub(crate) use self::card::card;
use self::message::Errand;
use self::refusal::Refusal;
use crate::body::read_json;
use crate::gate::Gate;
use crate::mcp::id_of;
use crate::reply::success;

/// The skill of a message that names none.
const DEFAULT_SKILL: &str = "demand.search";
const JSON: &str = "application/json";
const TEXT: &str = "text/plain";
/// What A2A has a list of tasks use by default.
const TASKS_IN_A_PAGE: i32 = 50;

pub(crate) fn routes() -> Router<Arc<Gate>> {
    Router::new().route("/a2a", post(serve))
}

async fn serve(State(gate): State<Arc<Gate>>, request: Request) -> Response {
    let (parts, body) = request.into_parts();
    let admitted = gate.admit(&parts).await;
    let request = read_json(body, limits::REQUEST_BYTES).await;
    let id = request.as_ref().map(id_of).unwrap_or_default();
    match async { answer(&gate, &parts, admitted?, request?).await }.await {
        Ok(result) => success(json!({"jsonrpc": "2.0", "id": id, "result": result}).to_string()),
        Err(refusal) => refusal.into_response(&id),
    }
}

async fn answer(gate: &Gate, parts: &Parts, call: Call, request: Value) -> Result<Value, Refusal> {
    let is_a_request = request["jsonrpc"] == "2.0" && !id_of(&request).is_null();
    let Some(method) = request["method"].as_str().filter(|_| is_a_request) else {
        let message = "A request is one object with jsonrpc \"2.0\", an id and a method.";
        return Err(Error::new(ErrorKind::InvalidRequest, message).into());
    };
    check_version(parts, method)?;
    match method {
        methods::SEND_MESSAGE => send_message(gate, call, &request["params"]).await,
        methods::LIST_TASKS => Ok(json!(ListTasksResponse {
            tasks: Vec::new(),
            next_page_token: String::new(),
            page_size: TASKS_IN_A_PAGE,
            total_size: 0,
        })),
        methods::GET_TASK | methods::CANCEL_TASK => Err(no_such_task()),
        methods::CREATE_PUSH_CONFIG
        | methods::GET_PUSH_CONFIG
        | methods::LIST_PUSH_CONFIGS
        | methods::DELETE_PUSH_CONFIG => Err(no_push_notifications()),
        other if methods::is_valid(other) => {
            let problem = "This agent has no streams and no extended card. Use SendMessage.";
            Err(Refusal::Protocol(error_code::UNSUPPORTED_OPERATION, problem))
        }
        other => {
            let message = format!("A2A has no {:?}. Use SendMessage.", text::excerpt(other, 60));
            Err(Error::new(ErrorKind::MethodNotFound, message).into())
        }
    }
}

async fn send_message(gate: &Gate, call: Call, params: &Value) -> Result<Value, Refusal> {
    let request = wire::with_paths(params)
        .map_err(|cause| Error::invalid("params", text::excerpt(&cause.to_string(), 300)))?;
    let Errand { skill, arguments, answer } = Errand::read(request)?;
    let operation = gate.api.tool(&skill).map_err(|_| {
        let skill = text::excerpt(&skill, 60);
        Error::invalid("skill", format_args!("there is no {skill:?}; the agent card lists them"))
    })?;
    let _place = gate.take_place()?;
    let result = operation.call(call, arguments).await?;
    Ok(json!(SendMessageResponse::Message(answer.with(result)?)))
}

/// A request that names no version is of 0.3, unless its method exists only since 1.0.
fn check_version(request: &Parts, method: &str) -> Result<(), Refusal> {
    let mut query = url::form_urlencoded::parse(request.uri.query().unwrap_or_default().as_bytes());
    let header = request.headers.get(SVC_PARAM_VERSION);
    let version = header.map(|version| String::from_utf8_lossy(version.as_bytes()));
    let version = version.or_else(|| Some(query.find(|(name, _)| name == SVC_PARAM_VERSION)?.1));
    let is_ours = match version.filter(|version| !version.is_empty()) {
        Some(version) => version.split('.').take(2).eq(a2a::VERSION.split('.')),
        None => methods::is_valid(method),
    };
    let problem = "This agent speaks A2A 1.0 only. Send the header `A2A-Version: 1.0`.";
    is_ours.then_some(()).ok_or(Refusal::Protocol(error_code::VERSION_NOT_SUPPORTED, problem))
}

fn no_such_task() -> Refusal {
    let problem = "There is no such task: this agent answers each message at once, and keeps none.";
    Refusal::Protocol(error_code::TASK_NOT_FOUND, problem)
}

fn no_push_notifications() -> Refusal {
    let problem = "This agent has no tasks to notify of. Give demand.create_watch a webhook.";
    Refusal::Protocol(error_code::PUSH_NOTIFICATION_NOT_SUPPORTED, problem)
}
