//! What the console shows and does. No contact, end user or webhook's path gets out of here, and
//! no message unless its seller reported it.

mod health;
mod keys;
mod sellers;
mod sessions;
mod sources;
mod watches;

use std::fmt;
use std::sync::Arc;

use iwant_store::feeds::FeedStore;
use iwant_store::interests::OfferStore;
use iwant_store::oversight::OversightStore;
use iwant_store::watches::WatchStore;

pub use self::health::{Health, mail_trouble};
pub use self::sessions::{Session, Sessions};
pub use self::sources::source_finding;
use crate::catalogue::Guide;
use crate::interests::Interests;
use crate::monitor::Monitor;
use crate::people::Secrets;
use crate::reports::Reports;
use crate::search::Search;
use crate::{Context, Keys};

/// Rows in a page of a list.
const PAGE: usize = 50;

/// The operator's view of the server.
pub struct Console {
    /// The clock and the public address.
    pub context: Context,
    /// Seals what a browser keeps.
    pub secrets: Secrets,
    /// Who is signed in.
    pub sessions: Sessions,
    /// The API keys.
    pub keys: Arc<Keys>,
    /// Demand, in totals.
    pub reports: Reports,
    /// The background work.
    pub monitor: Arc<Monitor>,
    /// What the playground runs on.
    pub search: Arc<Search>,
    /// What is sold.
    pub guide: Arc<Guide>,
    /// Abuse reports and blocks.
    pub interests: Arc<Interests>,
    /// The sources.
    pub feeds: Arc<dyn FeedStore>,
    /// Sellers, interests and mail.
    pub offers: Arc<dyn OfferStore>,
    /// The watches of all owners.
    pub oversight: Arc<dyn OversightStore>,
    /// Those of one owner.
    pub watches: Arc<dyn WatchStore>,
    /// Refuses a name that no import would take.
    pub check_source_name: fn(&str) -> iwant_core::Result<()>,
}

impl fmt::Debug for Console {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Console").finish_non_exhaustive()
    }
}
