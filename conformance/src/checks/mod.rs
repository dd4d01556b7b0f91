//! The checks. Each module opens with its table: level, section, function and requirement.

use futures_util::future::BoxFuture;
use iwant_core::text;

use crate::receiver::Receiver;
use crate::run::Run;
use crate::server::Server;
use crate::verdict::{Stop, Verdict, skip};
use crate::{Error, Finding, Level, Outcome, Report, Specification, Suite};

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

mod deliveries;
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

impl Suite {
    /// Runs every check that applies, and then cleans up.
    ///
    /// # Errors
    ///
    /// If the server cannot be reached or refuses the key, or the receiver cannot listen.
    pub async fn run(self) -> Result<Report, Error> {
        let receiver = match self.receiver.clone() {
            Some((url, listen)) => Some(Receiver::start(url, listen).await?),
            None => None,
        };
        let run = Run::new(Server::connect(&self).await?, receiver, self);
        let mut findings = Vec::new();
        for check in all() {
            findings.push(check.judge(&run).await);
        }
        Ok(Report { findings, left_behind: run.server.clean_up().await })
    }
}
