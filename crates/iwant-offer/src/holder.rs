use std::fmt::Debug;

use async_trait::async_trait;
use iwant_core::Result;
use serde_json::Value;

/// A forwarder's way to the server that holds an offer (§8).
#[async_trait]
pub trait HolderClient: Debug + Send + Sync {
    /// Its descriptor, or null if it has none.
    async fn descriptor(&self) -> Result<Value>;

    /// Calls one of its tools, and returns the structured result.
    async fn call(&self, tool: &str, arguments: Value, is_test: bool) -> Result<Value>;
}
