//! What buyers wanted and did not find, and what came of what they found (§7.3, §10.3).

mod sheet;
mod tally;
mod thing;
mod unmet;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use iwant_core::wire::check_count;
use iwant_core::{Result, Timestamp};
use iwant_match::{Matcher, parallel};
use iwant_store::reports::{Day, DemandReport, ReportStore, SMALLEST_GROUP, Totals};
use serde::Serialize;

pub use self::sheet::Sheet;
pub use self::tally::SearchTally;
pub(crate) use self::thing::thing_wanted;
pub use self::unmet::UnmetDemand;
pub(crate) use self::unmet::mark;
use crate::people::Secrets;

/// The period of a report that names none.
pub const USUAL_DAYS: u32 = 30;
const MOST_DAYS: u32 = 3660;
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// Reports on the last so many days in UTC, today included.
pub struct Reports {
    secrets: Secrets,
    store: Arc<dyn ReportStore>,
    matcher: Matcher,
}

/// A report, with what it covers.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// The start of its first day.
    pub since: Timestamp,
    /// When it was made.
    pub until: Timestamp,
    /// Groups of fewer callers are left out.
    pub smallest_group: usize,
    /// The kinds of thing that were not found, the most wanted first.
    pub unmet: Vec<UnmetDemand>,
    /// The other figures.
    #[serde(flatten)]
    pub demand: DemandReport,
}

impl Report {
    /// One of its tables by name.
    ///
    /// # Errors
    ///
    /// `x_not_found` if it is none of [`Sheet::NAMES`].
    pub fn sheet(&self, name: &str) -> Result<Sheet> {
        Sheet::of(&self.unmet, &self.demand, name)
    }
}

impl Reports {
    /// Reports on this store, in which the matcher's model says which kinds are the same.
    pub fn new(secrets: Secrets, store: Arc<dyn ReportStore>, matcher: Matcher) -> Self {
        Self { secrets, store, matcher }
    }

    /// The report on the Wants and searches that were made in the last `days`.
    ///
    /// # Errors
    ///
    /// `invalid_params` if `days` is out of range.
    pub async fn report(&self, days: u32) -> Result<Report> {
        let (since, until) = (self.start(days)?, self.secrets.now());
        let mut demand = self.store.demand_report(since).await?;
        let searches = self.store.unmet_searches(since).await?;
        let groups = unmet::by_kind(&self.secrets, std::mem::take(&mut demand.unmet), searches)?;
        let groups = match self.matcher.meaning() {
            Some(meaning) => {
                parallel::compute(move || unmet::rolled_up(groups, &meaning)).await??
            }
            None => groups,
        };
        let unmet = unmet::shown(groups);
        Ok(Report { since, until, smallest_group: SMALLEST_GROUP, unmet, demand })
    }

    /// Each of the last `days`, quiet ones too.
    ///
    /// # Errors
    ///
    /// `invalid_params` if `days` is out of range.
    pub async fn days(&self, days: u32) -> Result<Vec<Day>> {
        let (since, none) = (self.start(days)?, Totals::default());
        let mut busy = self.store.days(since).await?.into_iter().peekable();
        let day = |start| {
            busy.next_if(|day| day.start == start).unwrap_or(Day {
                start,
                searches: none,
                wants: none,
            })
        };
        Ok((0..days).map(|number| since + DAY * number).map(day).collect())
    }

    fn start(&self, days: u32) -> Result<Timestamp> {
        check_count("days", days, MOST_DAYS)?;
        let now = self.secrets.now().unix_millis();
        let midnight = Timestamp::from_unix_millis(now - now.rem_euclid(DAY.as_millis() as i64));
        Ok(midnight - DAY * (days - 1))
    }
}

impl fmt::Debug for Reports {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Reports").finish_non_exhaustive()
    }
}
