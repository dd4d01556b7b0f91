//! The checks. Each module opens with its table: level, section, function and requirement.

use futures_util::future::BoxFuture;
use iwant_core::text;

use crate::run::Run;
use crate::verdict::{Stop, Verdict, skip};
use crate::{Finding, Level, Outcome, Specification};

macro_rules! checks {
    ($specification:ident $group:ident: $($level:ident $section:literal $name:ident $requirement:literal)+) => {
        pub(super) const CHECKS: &[super::Check] = &[$(super::Check {
            id: concat!(stringify!($group), ".", stringify!($name)),
            specification: crate::Specification::$specification,
            section: $section,
            level: crate::Level::$level,
            requirement: $requirement,
            run: |run| Box::pin($name(run)),
        }),+];
    };
}

pub(crate) mod deliveries;
mod errors;
mod matches;
mod offer;
mod outcomes;
mod rest;
mod rules;
mod tools;
mod wants;
mod watches;

/// A well-formed id that names nothing.
const UNKNOWN_ID: &str = "00000000-0000-4000-8000-000000000000";

pub(crate) struct Check {
    id: &'static str,
    specification: Specification,
    section: &'static str,
    level: Level,
    requirement: &'static str,
    run: fn(&Run) -> BoxFuture<'_, Verdict>,
}

/// Matches and errors come late, because they judge all that the earlier checks were sent.
pub(crate) fn all() -> impl Iterator<Item = &'static Check> {
    let groups = [
        tools::CHECKS,
        wants::CHECKS,
        rules::CHECKS,
        outcomes::CHECKS,
        rest::CHECKS,
        watches::CHECKS,
        deliveries::CHECKS,
        matches::CHECKS,
        errors::CHECKS,
        offer::CHECKS,
    ];
    groups.into_iter().flatten()
}

impl Check {
    pub(crate) async fn judge(&self, run: &Run) -> Finding {
        let has_any = |tools: &[&str]| tools.iter().any(|tool| run.server.tool(tool).is_some());
        let (has_demand, has_offer) = (has_any(&tools::REQUIRED), has_any(&offer::TOOLS));
        let verdict = match self.specification {
            Specification::Offer if !has_offer => {
                skip("the server does not have the offer profile")
            }
            Specification::Demand if has_offer && !has_demand => {
                skip("the server has only the offer profile")
            }
            _ => (self.run)(run).await,
        };
        let (outcome, detail) = match verdict {
            Ok(()) => (Outcome::Passed, None),
            Err(Stop::Failed(fault)) => (Outcome::Failed, Some(fault)),
            Err(Stop::Skipped(reason)) => (Outcome::Skipped, Some(reason)),
        };
        let Self { id, specification, section, level, requirement, .. } = *self;
        // A detail quotes the server, and ends up on a terminal or in XML.
        let detail = detail.map(|detail| text::clean_line(&detail, 400));
        Finding { id, specification, section, level, requirement, outcome, detail }
    }
}
