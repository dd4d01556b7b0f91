//! What an operator's settings change about an operation that is already declared.

use std::sync::Arc;
use std::time::Instant;

use async_trait::async_trait;
use futures_util::FutureExt as _;
use iwant_core::Result;

use super::{Effect, ErasedHandler, Operation};
use crate::metrics::Metrics;
use crate::{Access, Call, Identity, network_of};

/// The limits on agents that made their own keys.
#[async_trait]
pub trait GuestLimits: Send + Sync {
    /// Counts a guest's call, and returns the guest under its limits.
    async fn admit(&self, guest: Identity, effect: Effect) -> Result<Identity>;
}

impl Operation {
    /// Lets a call without a key in as one shared agent, so it suits only what stores nothing. A
    /// wrong key is still refused.
    #[must_use]
    pub fn open_to_anyone(mut self) -> Self {
        let handler = self.handler;
        self.access = Access::Public;
        self.handler = Box::new(move |mut call, arguments| {
            if call.identity == Call::anonymous().identity {
                call.identity = Ok(Identity::agent("anonymous"));
                // Reports count callers, and anyone could name five users.
                call.user = call.address.map(|address| network_of(address).to_string());
            }
            handler(call, arguments)
        });
        self
    }

    /// Holds agents that made their own keys to their limits.
    #[must_use]
    pub fn rationed(mut self, limits: Arc<impl GuestLimits + 'static>) -> Self {
        let (effect, handler) = (self.effect, Arc::<ErasedHandler>::from(self.handler));
        self.handler = Box::new(move |mut call, arguments| {
            if !call.identity.as_ref().is_ok_and(|identity| identity.is_guest) {
                return handler(call, arguments);
            }
            let (limits, handler) = (limits.clone(), handler.clone());
            Box::pin(async move {
                call.identity = Ok(limits.admit(call.identity?, effect).await?);
                handler(call, arguments).await
            })
        });
        self
    }

    /// Counts and times its calls.
    #[must_use]
    pub fn measured(mut self, metrics: Arc<Metrics>) -> Self {
        let (name, handler) = (self.name, self.handler);
        self.handler = Box::new(move |call, arguments| {
            let (metrics, began) = (metrics.clone(), Instant::now());
            let counted = handler(call, arguments).inspect(move |result| {
                metrics.call(
                    name,
                    result.as_ref().err().map(|error| error.kind()),
                    began.elapsed(),
                );
            });
            Box::pin(counted)
        });
        self
    }
}
