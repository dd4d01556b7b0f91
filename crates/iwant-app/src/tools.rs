//! An embedder's own MCP tools, and the hiding of ours.

use std::sync::{Arc, OnceLock, Weak};

use iwant_client::Client;
use iwant_service::operation::{Effect, Operation};
use iwant_service::{Access, Agent, Api, Call, Caller};
use iwant_store::Owner;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result, in_process};

/// The longest name that models' APIs take.
const NAME_CHARS: usize = 64;

/// The server that a tool is part of, once that is built.
pub(crate) type Server = Arc<OnceLock<Weak<Api>>>;

/// An MCP tool of your own, offered beside ours to agents with a key.
#[derive(Debug)]
#[must_use]
pub struct Tool {
    pub(crate) operation: Operation,
    pub(crate) server: Server,
}

/// Who is calling a [`Tool`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ToolCall {
    /// The agent, and the end user that it acts for.
    pub owner: Owner,
    /// Calls our operations as that caller, the hidden ones too.
    pub client: Client,
}

impl Tool {
    /// A tool named like `shop.delivery_time`, with a description written for a model. Its
    /// schemas are those of `I` and `O`, which are structs or maps. An error's
    /// [message](iwant_core::Error::message) goes to the agent.
    pub fn new<F, I, O, R>(name: &'static str, description: &'static str, handler: F) -> Self
    where
        F: Fn(ToolCall, I) -> R + Send + Sync + 'static,
        I: DeserializeOwned + JsonSchema + Send + 'static,
        O: Serialize + JsonSchema + 'static,
        R: Future<Output = iwant_core::Result<O>> + Send + 'static,
    {
        let own = Arc::new(Own { handler, server: Server::default() });
        let operation = Operation::new(name, description, &own, Own::<F>::run::<I, O, R>);
        Self { operation, server: own.server.clone() }
    }

    /// Says that it changes nothing, so that assistants need not ask before they call it.
    pub fn read_only(self) -> Self {
        Self { operation: self.operation.effect(Effect::Reads), ..self }
    }

    /// Says that it removes something for good.
    pub fn destructive(self) -> Self {
        Self { operation: self.operation.effect(Effect::Destroys), ..self }
    }

    /// Says that a call can reach someone beyond this server.
    pub fn reaches_outside(self) -> Self {
        Self { operation: self.operation.reaches_outside(), ..self }
    }
}

struct Own<F> {
    handler: F,
    server: Server,
}

impl<F> Own<F> {
    async fn run<I, O, R>(
        &self,
        AgentCall(owner, call): AgentCall,
        input: I,
    ) -> iwant_core::Result<O>
    where
        F: Fn(ToolCall, I) -> R,
        R: Future<Output = iwant_core::Result<O>>,
    {
        let api = self.server.get().and_then(Weak::upgrade);
        let api = api.ok_or_else(|| iwant_core::Error::unavailable("the server has stopped"))?;
        (self.handler)(ToolCall { owner, client: in_process::client(api, call) }, input).await
    }
}

/// An agent, with its call to make others like.
struct AgentCall(Owner, Call);

impl Caller for AgentCall {
    const ACCESS: Access = Access::Agent;

    fn of(mut call: Call) -> iwant_core::Result<Self> {
        // It names this call. The second of two Wants that the tool stores would replay the first.
        call.idempotency_key = None;
        Ok(Self(Agent::of(call.clone())?.owner, call))
    }
}

/// Takes the tools of these names out of MCP's list, and returns the names that it found.
pub(crate) fn hide(operations: &mut [Operation], names: &[String]) -> Vec<&'static str> {
    let is_named = |tool: &&mut Operation| names.iter().any(|name| name == tool.name);
    let hide = |tool: &mut Operation| {
        (tool.is_tool, tool.is_seller_tool) = (false, false);
        tool.name
    };
    operations.iter_mut().filter(is_named).map(hide).collect()
}

/// Refuses a tool that a client would refuse, or could not tell from another.
pub(crate) fn check(api: &Api) -> Result<()> {
    let tools: Vec<_> = api.tools().collect();
    for (place, tool) in tools.iter().enumerate() {
        let name = tool.name;
        let is_fit = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
        let is_alike = |other: &&&Operation| {
            other.is_named(name)
                || tool.is_named(other.name)
                || other.name.replace('.', "_") == name.replace('.', "_")
        };
        let problem = if !(1..=NAME_CHARS).contains(&name.len()) || !name.bytes().all(is_fit) {
            format!("needs a name of up to {NAME_CHARS} letters, digits, '.', '_' and '-'")
        } else if let Some(other) = tools[..place].iter().find(is_alike) {
            format!("is named like {}; rename it, or hide ours", other.name)
        } else {
            continue;
        };
        return Err(Error::new(format!("the tool {name:?} {problem}")));
    }
    Ok(())
}

/// MCP has no other arguments and results than objects.
pub(crate) fn check_schemas(tool: &Operation) -> Result<()> {
    let schemas = [tool.input_schema(), tool.output_schema()];
    if schemas.iter().all(|schema| schema.get("type").is_some_and(|kind| kind == "object")) {
        return Ok(());
    }
    Err(Error::new(format!("the tool {:?} must take and return a struct or a map", tool.name)))
}
