//! One operation, declared once: its name, types and handler give the MCP tool, the REST route,
//! the schemas and the OpenAPI entry.

mod adapt;
mod arguments;
pub(crate) mod schema;

use std::fmt;
use std::sync::{Arc, LazyLock};

use futures_util::future::BoxFuture;
use iwant_core::{Error, JsonObject, Result, limits};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::adapt::GuestLimits;
use self::arguments::Arguments;
pub use self::arguments::{check_depth, too_deep};
pub(crate) use self::arguments::{read, read_loosely};
pub use self::schema::published_schemas;
use crate::{Access, Call, Caller};

/// The input of an operation that takes none.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
pub struct NoArguments {}

/// An HTTP method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Arguments come from the path and the query.
    Get,
    /// Arguments come from the path and the body.
    Post,
    /// Arguments come from the path and the body.
    Put,
    /// Arguments come from the path and the query.
    Delete,
}

/// What a call does to stored data. MCP clients ask their user accordingly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Changes nothing.
    Reads,
    /// Adds or changes something.
    Writes,
    /// Removes something for good.
    Destroys,
}

/// An `async fn(&Service, Caller, Input) -> Result<Output>`.
pub trait Handler<'a, S: 'a, C, I, O>: Fn(&'a S, C, I) -> Self::Future {
    /// The future that the function returns.
    type Future: Future<Output = Result<O>> + Send + 'a;
}

impl<'a, S: 'a, C, I, O, F, R> Handler<'a, S, C, I, O> for F
where
    F: Fn(&'a S, C, I) -> R,
    R: Future<Output = Result<O>> + Send + 'a,
{
    type Future = R;
}

type ErasedHandler = dyn Fn(Call, Arguments) -> BoxFuture<'static, Result<String>> + Send + Sync;

/// A use case as the transports see it.
pub struct Operation {
    /// The tool's name, such as `demand.search`.
    pub name: &'static str,
    /// What it does, written for a model, with an example.
    pub description: &'static str,
    /// Who may call it.
    pub access: Access,
    /// Its REST route below `/v1`. A `{name}` in the path is the argument of that name.
    pub route: Option<(Method, &'static str)>,
    /// What it does to stored data.
    pub effect: Effect,
    /// Whether a call can reach anyone beyond this server: a source, a webhook or a mailbox.
    pub is_open_world: bool,
    /// Whether MCP offers it to buyers' agents.
    pub is_tool: bool,
    /// Whether MCP offers it to a source's key.
    pub is_seller_tool: bool,
    /// Whether it [reads only the catalogue](Self::reads_catalogue).
    pub reads_only_catalogue: bool,
    is_batch: bool,
    // Lazy, so that a one-shot command does not pay for schemas that it never reads.
    input_schema: LazyLock<JsonObject>,
    output_schema: LazyLock<JsonObject>,
    handler: Box<ErasedHandler>,
}

impl Operation {
    /// Declares a tool that writes and has no route. An input type that denies unknown fields
    /// makes the arguments closed: an undeclared one is refused without being echoed.
    pub fn new<S, C, I, O, H>(
        name: &'static str,
        description: &'static str,
        service: &Arc<S>,
        handler: H,
    ) -> Self
    where
        S: Send + Sync + 'static,
        C: Caller,
        I: DeserializeOwned + JsonSchema + Send + 'static,
        O: Serialize + JsonSchema,
        H: for<'a> Handler<'a, S, C, I, O> + Copy + Send + Sync + 'static,
    {
        let service = service.clone();
        let handler = move |call, arguments: Arguments| -> BoxFuture<'static, _> {
            let service = service.clone();
            Box::pin(async move {
                let (caller, input) = (C::of(call)?, arguments.read().await?);
                let output = handler(&service, caller, input).await?;
                serde_json::to_string(&output).map_err(Error::internal)
            })
        };
        Self {
            name,
            description,
            access: C::ACCESS,
            route: None,
            effect: Effect::Writes,
            is_open_world: false,
            is_tool: matches!(C::ACCESS, Access::Public | Access::Agent | Access::Trader),
            is_seller_tool: matches!(
                C::ACCESS,
                Access::Supplier | Access::DemandReader | Access::Trader
            ),
            reads_only_catalogue: false,
            is_batch: false,
            input_schema: LazyLock::new(schema::input::<I>),
            output_schema: LazyLock::new(schema::output::<O>),
            handler: Box::new(handler),
        }
    }

    /// Adds a REST route. A `GET` reads, and a `DELETE` destroys.
    #[must_use]
    pub fn route(mut self, method: Method, path: &'static str) -> Self {
        self.route = Some((method, path));
        match method {
            Method::Get => self.effect(Effect::Reads),
            Method::Delete => self.effect(Effect::Destroys),
            Method::Post | Method::Put => self,
        }
    }

    /// Says what a call does to stored data, where the route does not.
    #[must_use]
    pub fn effect(mut self, effect: Effect) -> Self {
        self.effect = effect;
        self
    }

    /// Says that it reads only the catalogue, and nothing that is a caller's own, so that
    /// `keyless_search` opens it to anyone.
    #[must_use]
    pub fn reads_catalogue(mut self) -> Self {
        self.reads_only_catalogue = true;
        self.effect(Effect::Reads)
    }

    /// Says that a call can reach someone beyond this server.
    #[must_use]
    pub fn reaches_outside(mut self) -> Self {
        self.is_open_world = true;
        self
    }

    /// Keeps it out of MCP's list, where every tool costs a model's attention.
    #[must_use]
    pub fn rest_only(mut self) -> Self {
        (self.is_tool, self.is_seller_tool) = (false, false);
        self
    }

    /// Takes a large body from a program, whose records the handler checks one by one. As a
    /// tool it takes a request of the usual size.
    #[must_use]
    pub fn batch(mut self) -> Self {
        self.is_batch = true;
        self
    }

    /// The most bytes that a request may have.
    pub fn body_limit(&self) -> usize {
        if self.is_batch { limits::BATCH_BYTES } else { limits::REQUEST_BYTES }
    }

    /// The JSON Schema of the arguments, self-contained.
    pub fn input_schema(&self) -> &JsonObject {
        &self.input_schema
    }

    /// The same for a model's API, some of which take only a part of JSON Schema.
    pub fn tool_schema(&self) -> JsonObject {
        schema::for_models(self.input_schema().clone())
    }

    /// Its name for people: `demand.create_want` is "Create want".
    pub fn title(&self) -> String {
        let words = self.name.split_once(['.', '_']).map_or(self.name, |(_family, own)| own);
        let (first, rest) = words.split_at_checked(1).unwrap_or(("", words));
        first.to_uppercase() + &rest.replace('_', " ")
    }

    /// The JSON Schema of the result, self-contained.
    pub fn output_schema(&self) -> &JsonObject {
        &self.output_schema
    }

    /// Whether `name` is one of its spellings: `demand.search`, `demand_search` or `search`.
    pub fn is_named(&self, name: &str) -> bool {
        let Some((family, own)) = self.name.split_once('.') else { return self.name == name };
        let bare = name.strip_prefix(family).and_then(|rest| rest.strip_prefix(['.', '_']));
        bare == Some(own) || (name == own && matches!(family, "demand" | "supply"))
    }

    /// Runs the operation, and returns its result as JSON.
    ///
    /// # Errors
    ///
    /// Whatever the caller should be told. A fault of ours is logged here.
    pub async fn call(&self, call: Call, mut arguments: Value) -> Result<String> {
        self.access.check(&call)?;
        arguments::prepare(&mut arguments, &self.input_schema)?;
        self.handle(call, Arguments::Parsed(arguments)).await
    }

    /// Whether it takes a [batch](Self::batch).
    pub fn is_batch(&self) -> bool {
        self.is_batch
    }

    /// Like [`Self::call`], for a batch as it was sent. As a tree of values it could take eighty
    /// times its size.
    ///
    /// # Errors
    ///
    /// Whatever the caller should be told.
    pub async fn call_with_batch(&self, call: Call, json: Vec<u8>) -> Result<String> {
        self.access.check(&call)?;
        self.handle(call, Arguments::Text(json)).await
    }

    async fn handle(&self, call: Call, arguments: Arguments) -> Result<String> {
        (self.handler)(call, arguments).await.inspect_err(|error| {
            if error.detail() != error.message() {
                tracing::error!(operation = self.name, cause = error.detail(), "a call failed");
            }
        })
    }
}

impl fmt::Debug for Operation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Operation").field(&self.name).finish()
    }
}
