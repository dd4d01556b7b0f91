//! Calls that need no socket.

use std::sync::Arc;

use async_trait::async_trait;
use iwant_client::{CallOptions, Client, LocalServer};
use iwant_service::{Api, Call};
use serde_json::Value;

/// A client that makes each call as `call` does.
pub(crate) fn client(api: Arc<Api>, call: Call) -> Client {
    Client::in_process(Arc::new(InProcess { api, call }))
}

struct InProcess {
    api: Arc<Api>,
    call: Call,
}

#[async_trait]
impl LocalServer for InProcess {
    async fn run(
        &self,
        name: &str,
        arguments: Value,
        options: &CallOptions,
    ) -> iwant_core::Result<String> {
        let mut call = self.call.clone();
        call.user = options.user.clone().or(call.user);
        call.is_test |= options.is_test;
        self.api.operation(name)?.call(call, arguments).await
    }
}
