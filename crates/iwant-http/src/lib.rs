//! MCP, REST, A2A, UCP and pages over the service, as one router that another service can mount.
//!
//! No logic lives here: each route turns a request into a call of an operation, and its result
//! into a reply. Embedders get the router from `iwant-app`, which is the public way in.

#![doc(hidden)]

mod a2a;
mod body;
mod connections;
pub mod console;
mod cookies;
mod documents;
mod gate;
mod mcp;
mod oauth;
mod observe;
mod openapi;
pub mod pages;
mod probes;
mod proxy;
mod rate_limit;
mod reply;
mod rest;
mod router;
mod serve;
mod ucp;

pub use gate::Policy;
pub use mcp::serve_stdio;
pub use oauth::{Issuer, ProtectedResource};
pub use observe::Observer;
pub use openapi::openapi;
pub use probes::{probes, unready};
pub use proxy::UNKNOWN_PROXY;
pub use router::router;
pub use serve::{TlsError, serve, tls_acceptor};
