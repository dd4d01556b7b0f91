use std::fmt;
use std::sync::Arc;

use iwant_core::{Error, ErrorKind, Result, text};

use crate::operation::Operation;
use crate::{Access, Authenticator, Call, Identity};

/// All that a transport needs: the operations, and the means to tell who calls them.
pub struct Api {
    operations: Vec<Arc<Operation>>,
    authenticators: Vec<Arc<dyn Authenticator>>,
}

impl Api {
    /// Authenticators are asked in order.
    pub fn new(operations: Vec<Operation>, authenticators: Vec<Arc<dyn Authenticator>>) -> Self {
        Self { operations: operations.into_iter().map(Arc::new).collect(), authenticators }
    }

    /// Every operation.
    pub fn operations(&self) -> &[Arc<Operation>] {
        &self.operations
    }

    /// The operations that MCP offers to buyers' agents.
    pub fn tools(&self) -> impl Iterator<Item = &Operation> {
        self.operations.iter().map(Arc::as_ref).filter(|operation| operation.is_tool)
    }

    /// The tools that a caller is shown: a source's key sees its own, and all others the buyers'.
    pub fn tools_for(&self, call: &Call) -> impl Iterator<Item = &Operation> {
        let is_seller = Access::Supplier.check(call).is_ok();
        self.operations.iter().map(Arc::as_ref).filter(move |tool| match is_seller {
            true => tool.is_seller_tool && tool.access.check(call).is_ok(),
            false => tool.is_tool,
        })
    }

    /// A tool by any spelling of its name.
    ///
    /// # Errors
    ///
    /// `method_not_found`.
    pub fn tool(&self, name: &str) -> Result<&Operation> {
        let of_sellers = self.operations.iter().map(Arc::as_ref).filter(|it| it.is_seller_tool);
        self.tools().chain(of_sellers).find(|tool| tool.is_named(name)).ok_or_else(|| {
            let message =
                format!("There is no {:?}. tools/list names the tools.", text::excerpt(name, 60));
            Error::new(ErrorKind::MethodNotFound, message)
        })
    }

    /// An operation by its name, be it a tool or not. Of two with one name, it is ours.
    ///
    /// # Errors
    ///
    /// `method_not_found`.
    pub fn operation(&self, name: &str) -> Result<&Operation> {
        let named = self.operations.iter().find(|operation| operation.name == name);
        named.map_or_else(|| self.tool(name), |operation| Ok(operation))
    }

    /// Whose bearer token this is.
    ///
    /// # Errors
    ///
    /// `unauthorized` if it is nobody's, and `upstream_unavailable` if that cannot be told.
    pub async fn identify(&self, token: &str) -> Result<Identity> {
        for authenticator in &self.authenticators {
            if let Some(identity) = authenticator.authenticate(token).await? {
                return Ok(identity);
            }
        }
        let message = "The API key is unknown or revoked. Ask the server's operator for one.";
        Err(Error::new(ErrorKind::Unauthorized, message))
    }
}

impl fmt::Debug for Api {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_list().entries(&self.operations).finish()
    }
}
