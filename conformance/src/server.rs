//! The server under test. Every call passes here, and what it shows is kept for later checks.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use iwant_client::wire::{Addresses, Mcp, Reply, is_confidential};
use iwant_core::ErrorKind;
use reqwest::Method;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use serde_json::{Value, json};
use url::Url;

use crate::verdict::{Stop, Verdict, skip};
use crate::{Error, Suite};

const TIMEOUT: Duration = Duration::from_secs(30);
/// Outlasts a rate limit by the minute.
const LONGEST_THROTTLE: Duration = Duration::from_secs(65);
const TOOL_PAGES: usize = 20;
const DELETE_WANT: &str = "demand.delete_want";

/// Who makes a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Caller {
    Agent,
    Nobody,
    /// Someone with a key that was never issued.
    Stranger,
}

pub(crate) struct Server {
    http: reqwest::Client,
    mcp: Mcp,
    pub(crate) addresses: Addresses,
    key: Option<HeaderValue>,
    /// The reply to `initialize`.
    pub(crate) greeting: Reply,
    pub(crate) tools: Verdict<Vec<Value>>,
    seen: Mutex<Seen>,
}

/// What the calls so far have shown, and made.
#[derive(Default)]
pub(crate) struct Seen {
    pub(crate) match_responses: Vec<Value>,
    /// Failures of the demand protocol, each with the call that met it.
    pub(crate) failures: Vec<(String, Reply)>,
    wants: BTreeSet<String>,
    watches: BTreeSet<String>,
    interests: BTreeSet<String>,
}

/// The reply to a call, of either transport.
#[derive(Clone, Debug)]
pub(crate) struct Answer {
    call: String,
    pub(crate) reply: Reply,
    pub(crate) result: iwant_client::Result<Value>,
}

impl Answer {
    /// The result of a call that should have succeeded.
    pub(crate) fn accepted(self) -> Verdict<Value> {
        self.result.map_err(|error| Stop::Failed(format!("{} failed: {error}", self.call)))
    }

    /// Whether the server said no. A fault of its own is not that.
    pub(crate) fn is_refusal(&self) -> bool {
        self.kind().is_some_and(|kind| !kind.is_retryable())
    }

    pub(crate) fn kind(&self) -> Option<ErrorKind> {
        self.result.as_ref().err()?.kind()
    }

    /// For a call that should have been refused.
    pub(crate) fn refused(&self, what: &str) -> Verdict {
        match &self.result {
            _ if self.is_refusal() => Ok(()),
            Ok(_) => Err(Stop::Failed(format!("{} accepted {what}", self.call))),
            Err(error) => Err(Stop::Failed(format!("{} broke on {what}: {error}", self.call))),
        }
    }
}

impl Server {
    pub(crate) async fn connect(suite: &Suite) -> Result<Self, Error> {
        let problem = |error: &dyn std::error::Error| Error(error.to_string());
        let addresses = Addresses::of(&suite.address).map_err(|error| problem(&error))?;
        if suite.key.is_some() && !is_confidential(&addresses.mcp) {
            return Err(Error("a key may travel only over TLS (§14); use an https address".into()));
        }
        let key =
            suite.key.as_ref().map(|key| format!("Bearer {}", key.trim()).parse()).transpose();
        let key = key.map_err(|_| Error("the key holds a character that no key has".into()))?;
        let http = suite.roots.client_builder().map_err(|error| problem(&error))?;
        let http = http.redirect(reqwest::redirect::Policy::none()).no_proxy().timeout(TIMEOUT);
        let http = http.user_agent("iwant-conformance").build().map_err(|error| problem(&error))?;

        let mcp = Mcp::new(http.clone(), addresses.mcp.clone(), TIMEOUT);
        let greeting =
            mcp.initialize(&headers(key.clone())).await.map_err(|error| problem(&error))?;
        let (tools, seen) = (Ok(Vec::new()), Mutex::default());
        let mut server = Self { http, mcp, addresses, key, greeting, tools, seen };
        server.tools = server.list_tools().await;

        let trial = server.call("demand.search", json!({"title": "conformance check"})).await;
        let is_turned_away = server.greeting.status == 401
            || trial.is_ok_and(|answer| {
                matches!(answer.kind(), Some(ErrorKind::Unauthorized | ErrorKind::Forbidden))
            });
        if is_turned_away {
            return Err(Error(
                "the server does not let us in; give a valid agent's key with --key".into(),
            ));
        }
        Ok(server)
    }

    async fn list_tools(&self) -> Verdict<Vec<Value>> {
        let (mut tools, mut params) = (Vec::new(), json!({}));
        let caller = if self.key.is_some() { Caller::Agent } else { Caller::Nobody };
        for _ in 0..TOOL_PAGES {
            let listed = self.request(caller, "tools/list", params).await?.accepted()?;
            tools.extend(listed["result"]["tools"].as_array().into_iter().flatten().cloned());
            let Some(cursor) = listed["result"]["nextCursor"].as_str() else { break };
            params = json!({"cursor": cursor});
        }
        Ok(tools)
    }

    /// A tool as listed, under its name or an alias of §8.3.
    pub(crate) fn tool(&self, name: &str) -> Option<&Value> {
        let spellings = [name, &name.replace('.', "_"), name.trim_start_matches("demand.")];
        let tools = self.tools.as_ref().ok()?;
        spellings.iter().find_map(|name| tools.iter().find(|tool| tool["name"] == *name))
    }

    /// Whether a tool declares an argument.
    pub(crate) fn takes(&self, tool: &str, argument: &str) -> bool {
        self.tool(tool)
            .is_some_and(|tool| tool["inputSchema"]["properties"].get(argument).is_some())
    }

    pub(crate) fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) async fn call(&self, tool: &str, arguments: Value) -> Verdict<Answer> {
        self.call_as(Caller::Agent, tool, arguments).await
    }

    /// Calls a tool that needs no key, with the key if there is one.
    pub(crate) async fn ask(&self, tool: &str) -> Verdict<Value> {
        let caller = if self.key.is_some() { Caller::Agent } else { Caller::Nobody };
        let answer = self.call_as(caller, tool, json!({})).await?;
        if caller == Caller::Nobody && answer.kind() == Some(ErrorKind::Unauthorized) {
            return skip("it needs --key");
        }
        answer.accepted()
    }

    pub(crate) async fn call_as(
        &self,
        caller: Caller,
        tool: &str,
        arguments: Value,
    ) -> Verdict<Answer> {
        let Some(listed) = self.tool(tool) else {
            return skip(&format!("the server has no {tool}"));
        };
        let (params, headers) =
            (json!({"name": listed["name"], "arguments": arguments}), self.headers(caller)?);
        self.exchange(tool, Reply::into_tool_result, || {
            self.mcp.request("tools/call", &params, &headers)
        })
        .await
    }

    pub(crate) async fn request(
        &self,
        caller: Caller,
        method: &str,
        params: Value,
    ) -> Verdict<Answer> {
        let headers = self.headers(caller)?;
        self.exchange(method, Reply::into_json, || self.mcp.request(method, &params, &headers))
            .await
    }

    /// A `POST` if there is a body, else a `GET`.
    pub(crate) async fn route(
        &self,
        caller: Caller,
        url: Url,
        body: Option<Value>,
    ) -> Verdict<Answer> {
        let (method, headers) =
            (if body.is_some() { Method::POST } else { Method::GET }, self.headers(caller)?);
        let send = || {
            let request = self.http.request(method.clone(), url.clone()).headers(headers.clone());
            Reply::fetch(match &body {
                Some(body) => request.json(body),
                None => request,
            })
        };
        self.exchange(&format!("{method} {}", url.path()), Reply::into_json, send).await
    }

    /// Waits when it is told to slow down, because being throttled breaks no rule.
    async fn exchange<F: Future<Output = iwant_client::Result<Reply>>>(
        &self,
        call: &str,
        read: fn(Reply) -> iwant_client::Result<Value>,
        send: impl Fn() -> F,
    ) -> Verdict<Answer> {
        for _ in 0..5 {
            let reply = send().await.map_err(|error| Stop::Failed(format!("{call}: {error}")))?;
            let answer = Answer { call: call.to_owned(), result: read(reply.clone()), reply };
            self.seen().note(&answer);
            let (Err(error), Some(ErrorKind::RateLimited)) = (&answer.result, answer.kind()) else {
                return Ok(answer);
            };
            let wait = error.retry_after().unwrap_or(Duration::from_secs(5));
            if wait > LONGEST_THROTTLE {
                break;
            }
            tokio::time::sleep(wait).await;
        }
        skip("the server keeps throttling us")
    }

    fn headers(&self, caller: Caller) -> Verdict<HeaderMap> {
        Ok(headers(match caller {
            Caller::Agent if self.key.is_none() => return skip("it needs --key"),
            Caller::Agent => self.key.clone(),
            Caller::Nobody => None,
            Caller::Stranger => Some(HeaderValue::from_static("Bearer conformance-never-issued")),
        }))
    }

    /// Removes what the checks made, and says what it could not.
    pub(crate) async fn clean_up(&self) -> Vec<String> {
        let Seen { wants, watches, interests, .. } = std::mem::take(&mut *self.seen());
        let kinds = [
            (
                "test interests",
                Caller::Nobody,
                "intent_withdraw_interest",
                "interestCode",
                interests,
            ),
            ("watches", Caller::Agent, "demand.cancel_watch", "watch_id", watches),
            ("Wants, set to expire in an hour", Caller::Agent, DELETE_WANT, "want_id", wants),
        ];
        let mut left = Vec::new();
        for (kind, caller, tool, argument, ids) in kinds {
            let mut kept = 0;
            for id in ids {
                let answer = self.call_as(caller, tool, json!({argument: id})).await;
                let is_gone = |answer: Answer| {
                    answer.result.is_ok() || answer.kind() == Some(ErrorKind::NotFound)
                };
                kept += usize::from(!answer.is_ok_and(is_gone));
            }
            left.extend((kept > 0).then(|| format!("{kept} {kind}")));
        }
        left
    }
}

impl Seen {
    fn note(&mut self, Answer { call, reply, result }: &Answer) {
        let Ok(result) = result else {
            // The offer profile has its own way to fail, and a route that is absent has none.
            let is_absent = reply.status == 404 && !reply.body["error"].is_object();
            if !call.starts_with("intent_") && !is_absent {
                self.failures.push((call.clone(), reply.clone()));
            }
            return;
        };
        // Some clients read a tool's text, and others its structured content.
        let text = reply.body["result"]["content"][0]["text"].as_str();
        let as_text = text.and_then(|text| serde_json::from_str::<Value>(text).ok());
        for result in as_text.iter().filter(|other| *other != result).chain([result]) {
            let response = if call.ends_with("search") { result } else { &result["matches"] };
            self.match_responses.extend(response.is_object().then(|| response.clone()));
        }

        // Only the replies of calls that create, so that nothing of anyone else's is ever removed.
        let id = |pointer| result.pointer(pointer).and_then(Value::as_str).map(str::to_owned);
        if call == "demand.create_want" || call.starts_with("POST") && call.ends_with("/wants") {
            self.wants.extend(id("/want/id"));
        } else if call == "demand.create_watch" {
            self.watches.extend(id("/watch/id"));
            self.wants.extend(id("/watch/want/id"));
        } else if call == "intent_express_interest" {
            self.interests.extend(id("/interestCode"));
        }
    }

    pub(crate) fn forget_watch(&mut self, id: &str) {
        self.watches.remove(id);
    }
}

/// Every call is marked as a test, so that no interest can reach a seller.
fn headers(key: Option<HeaderValue>) -> HeaderMap {
    let mut headers = HeaderMap::new();
    headers.insert("x-isto-test", HeaderValue::from_static("1"));
    headers.extend(key.map(|key| (AUTHORIZATION, key)));
    headers
}
