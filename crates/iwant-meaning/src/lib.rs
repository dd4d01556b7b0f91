//! Text to vectors: finding, loading and running a sentence model, and finding a vector's
//! neighbours.
//!
//! [`Model`], [`Vector`] and [`Neighbours`] are always there. The feature `inference` adds
//! `SentenceModel`, which runs a model in this process, and `hub` adds `Hub`, which finds one in
//! the Hugging Face cache or downloads it. Nothing is downloaded unless you call `Hub::download`.
//!
//! ```no_run
//! use iwant_meaning::{DEFAULT_MODEL, Hub, Model, SentenceModel};
//!
//! # async fn compare(client: reqwest::ClientBuilder) -> Result<(), iwant_meaning::ModelError> {
//! let hub = Hub::from_env();
//! let folder = match hub.find(DEFAULT_MODEL)? {
//!     Some(folder) => folder,
//!     None => hub.download(DEFAULT_MODEL, client, |done, all| println!("{done}/{all}")).await?,
//! };
//! let vectors = SentenceModel::load(folder)?.embed(&["sofa", "couch"])?;
//! assert!(vectors[0].similarity(&vectors[1]) > 0.7);
//! # Ok(()) }
//! ```

#[cfg(any(feature = "hub", feature = "inference"))]
mod error;
#[cfg(feature = "hub")]
mod hub;
#[cfg(any(feature = "hub", feature = "inference"))]
mod layout;
mod model;
mod neighbours;
#[cfg(any(feature = "hub", feature = "inference"))]
mod pinned;
#[cfg(feature = "inference")]
mod sentence;
mod vector;

#[cfg(any(feature = "hub", feature = "inference"))]
pub use error::Error;
#[cfg(feature = "hub")]
pub use hub::Hub;
pub use model::{DEFAULT_MODEL, MULTILINGUAL_MODEL, Model, ModelError};
pub use neighbours::{Neighbour, Neighbours};
#[cfg(feature = "inference")]
pub use sentence::SentenceModel;
pub use vector::{Vector, VectorError};
