//! Keeping the catalogue current: scheduled feeds, pushed listings, sales, and what matches say of
//! their freshness.

mod feeds;
mod jobs;
mod push;
mod writers;

pub use self::feeds::{Feeds, Importer, Refresh, Refreshed};
pub use self::jobs::{freshness_job, refresh_job, sales_job};
pub use self::push::Push;
pub use self::writers::Writers;
