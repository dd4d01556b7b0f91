//! The iwant server as a library: its settings, and a builder that wires the default adapters.
//!
//! ```
//! use iwant_app::{App, Role, Settings};
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! let mut settings = Settings::default();
//! settings.data_dir = folder.path().into();
//! settings.public_url = Some("https://shop.example/demand".parse()?);
//!
//! let app = App::builder(settings).build().await?;
//! let key = app.keys().create("our-assistant", Role::Agent).await?;
//! let service = axum::Router::new().nest("/demand", app.router());
//! tokio::spawn(async move { app.run(std::future::pending()).await });
//! # let _: (String, axum::Router) = (key, service);
//! # Ok(()) }
//! ```

mod alerts;
mod app;
mod base;
mod builder;
mod capabilities;
mod data_dir;
#[doc(hidden)]
pub mod demo;
mod error;
mod hooks;
mod in_process;
#[doc(hidden)]
pub mod interests;
mod live;
mod market;
mod matching;
mod model;
mod ops;
mod parts;
#[doc(hidden)]
pub mod process;
mod sellers;
mod server;
pub mod settings;
mod store;
mod supply;
mod tools;
mod watches;

pub use async_trait::async_trait;
pub use iwant_client::{Client, NewWant, Search};
pub use iwant_core::watch::{NewWatch, Notify};
pub use iwant_core::{Amount, Currency, Demand, Listing, Match, MatchResponse, Want};
#[doc(inline)]
pub use iwant_mail::{Mail, MailError, Mailer};
pub use iwant_match::{Candidates, SourceQuery, SupplySource};
#[doc(inline)]
pub use iwant_service::hooks::{Event, HookError};
#[doc(inline)]
pub use iwant_service::interests::{EndedInterest, Seller};
#[doc(inline)]
pub use iwant_service::monitor::{Finding, State};
#[doc(inline)]
pub use iwant_service::{
    Authenticator, Clock, Identity, Keys, ManualClock, Random, SecretKey, VaultError,
};
pub use iwant_store::Owner;
pub use iwant_store::interests::SellerStatus;
pub use iwant_store::keys::{Grant, Key, Role};
pub use iwant_store_sql::SqlStore;
// The crates whose types and traits appear in the builder, at the versions that it takes.
pub use {
    iwant_client, iwant_core, iwant_match, iwant_meaning, iwant_read, iwant_store, iwant_store_sql,
    iwant_supply, iwant_webhook,
};

pub use self::{
    app::App,
    builder::Builder,
    capabilities::Capabilities,
    error::{Error, Result},
    settings::Settings,
    store::{OwnCatalogue, Store},
    tools::{Tool, ToolCall},
};
#[doc(hidden)]
pub use self::{base::Base, server::Listener, supply::UrlImporter};
