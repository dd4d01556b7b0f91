use std::sync::Arc;

use iwant_core::Timestamp;
use url::Url;

use crate::{Clock, Random, Vault};

/// What every use case shares.
#[derive(Clone, Debug)]
pub struct Context {
    /// The time.
    pub clock: Arc<dyn Clock>,
    /// The source of ids and secrets.
    pub random: Arc<dyn Random>,
    /// Seals what is stored.
    pub vault: Vault,
    /// Where outsiders reach the router, with any prefix that it is mounted under.
    pub public_url: Url,
}

impl Context {
    /// The present instant.
    pub fn now(&self) -> Timestamp {
        self.clock.now()
    }

    /// Names this installation, and all its processes alike, to the servers that it searches.
    pub fn server_id(&self) -> String {
        hex::encode(&self.vault.keyed_hash("server id", b"")[..8])
    }

    /// A link to one of our own routes. Each segment is escaped.
    pub fn link(&self, segments: &[&str]) -> Url {
        let mut link = self.public_url.clone();
        if let Ok(mut path) = link.path_segments_mut() {
            path.pop_if_empty().extend(segments);
        }
        link
    }

    /// The page that we serve for a listing.
    pub fn listing_page(&self, source: &str, source_id: &str) -> Url {
        self.link(&["offers", source, source_id])
    }
}
