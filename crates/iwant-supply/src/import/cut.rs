//! Telling a feed that was cut from one that has changed, by how its last read ended.

use iwant_core::Amount;
use iwant_store::feeds::SourceStatus;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::Report;
use crate::record::Reading;

/// A run of missing listings at the end is a cut, if chance gives one less often than this.
const CHANCE: f64 = 0.001;
/// Fewer listings than this can all go on an ordinary day.
const A_FEW: u64 = 5;

/// How a feed stands to its source.
pub(super) struct Comparison {
    held: u64,
    /// The source's listings that the feed lacks, if it is to replace them.
    pub to_remove: u64,
    is_replacing: bool,
}

impl Comparison {
    pub(super) fn of(Reading { report, .. }: &Reading, held: u64, is_replacing: bool) -> Self {
        let absent = held.saturating_sub(report.changed + report.unchanged);
        Self { held, to_remove: if is_replacing { absent } else { 0 }, is_replacing }
    }

    /// Why the missing listings may not be gone, though the others are right.
    pub(super) fn reason_to_keep(&self, reading: &Reading) -> Option<&'static str> {
        if reading.is_whole {
            (self.to_remove <= reading.nameless_rows)
                .then_some("the missing listings may be the malformed rows")
        } else {
            Some("the feed was not read to its end")
        }
    }

    /// What no later read makes likely.
    fn shrinkage(&self, reading: &Reading) -> Option<String> {
        match reading.report.listings {
            _ if !self.is_replacing || !reading.is_whole || self.held == 0 => None,
            0 => Some("the feed has no listings".to_owned()),
            listings if listings * 2 < self.held => Some(format!(
                "the source has {} listings, and the feed has only {listings}",
                self.held
            )),
            _ => None,
        }
    }
}

/// What a source's imports leave for the next. It is stored within the last one's report.
#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Memory {
    /// The ids with which the last whole feed that was taken ended.
    tail: Vec<String>,
    ends_with_line_break: Option<bool>,
    /// The last read, if it looked cut.
    held_back: Option<Ending>,
}

#[derive(Serialize, Deserialize)]
struct Ending {
    last: Option<(String, Amount)>,
    to_remove: u64,
}

impl Memory {
    pub(super) fn of(status: Option<&SourceStatus>) -> Self {
        let kept = status.and_then(|status| status.last_import.as_ref());
        kept.and_then(|kept| Self::deserialize(&kept.report).ok()).unwrap_or_default()
    }

    /// Takes note of a feed that was written.
    pub(super) fn remember(&mut self, reading: &Reading) {
        self.held_back = None;
        if reading.is_whole && !reading.tail.is_empty() {
            self.tail = reading.tail.iter().map(|(_, id, _)| id.clone()).collect();
            self.ends_with_line_break = reading.ends_with_line_break;
        }
    }

    /// Why nothing of a feed may be written. The next read is let through if it ends as this one does.
    pub(super) fn objection_to(
        &mut self,
        reading: &Reading,
        comparison: &Comparison,
    ) -> Option<String> {
        const NOTHING: &str = "nothing was removed or changed, because";
        let earlier = self.held_back.take();
        if let Some(reason) = comparison.shrinkage(reading) {
            return Some(format!("{NOTHING} {reason}; if the feed is right, add --force"));
        }
        let sign = self.sign_of_a_cut(reading, comparison)?;
        if !reading.is_whole {
            return Some(format!("{NOTHING} the feed was not read to its end"));
        }
        let last = reading.tail.back().map(|(_, id, price)| (id.clone(), *price));
        let ending = Ending { last, to_remove: comparison.to_remove };
        if earlier.is_some_and(|earlier| {
            earlier.last == ending.last && earlier.to_remove <= ending.to_remove
        }) {
            return None;
        }
        self.held_back = Some(ending);
        Some(format!(
            "{NOTHING} the feed looks cut: {sign}; if it is right, read it again or add --force"
        ))
    }

    fn sign_of_a_cut(
        &self,
        reading: &Reading,
        &Comparison { held, to_remove, .. }: &Comparison,
    ) -> Option<String> {
        let Report { added, changed, unchanged, .. } = reading.report;
        let is_the_same_feed = changed + unchanged > 0;
        let has_lost_line_end =
            (self.ends_with_line_break, reading.ends_with_line_break) == (Some(true), Some(false));
        if has_lost_line_end && (to_remove > 0 || is_the_same_feed && added + changed > 0) {
            // A file cut within its last cell shows it in no other way.
            Some("it stops in the middle of a line, and last time it did not".to_owned())
        } else if to_remove == 0 || !reading.is_whole && reading.ends_with_line_break.is_none() {
            None
        } else if to_remove >= A_FEW && to_remove * 2 > held && added > changed + unchanged {
            Some(format!(
                "most of its ids are new, and it lacks {to_remove} of the source's {held}"
            ))
        } else {
            let lacks = || {
                format!(
                    "it lacks {to_remove} of the source's {held} listings, the last ones among them"
                )
            };
            self.has_lost_its_tail(reading, held, to_remove).then(lacks)
        }
    }

    fn has_lost_its_tail(&self, reading: &Reading, held: u64, absent: u64) -> bool {
        if self.tail.is_empty() {
            // The source was pushed, or last read by a release that did not note its end.
            return absent >= A_FEW && absent * 3 > held;
        }
        let run = self.tail.iter().rev().take_while(|id| !reading.mentions(id)).count() as u64;
        // The chance that any one listing goes, as the rest of the feed shows it.
        let chance =
            (absent.saturating_sub(run) + 1) as f64 / (held.saturating_sub(run) + 2) as f64;
        run > 1 && chance.powf(run as f64) < CHANCE
    }
}
