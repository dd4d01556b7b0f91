//! What was found: for people, as JSON, and as JUnit.

use std::fmt;

use quick_xml::escape::escape;
use serde::Serialize;

/// The findings of a run. It displays as text, and serializes as JSON.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// One for each check, in the order in which they ran.
    pub findings: Vec<Finding>,
    /// What the suite made and could not remove.
    pub left_behind: Vec<String>,
}

/// One check, and how it ended.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// A stable name, such as `matches.score_order`.
    pub id: &'static str,
    /// The document that asks for it.
    pub specification: Specification,
    /// The section that asks for it.
    pub section: &'static str,
    /// How firmly.
    pub level: Level,
    /// What is asked.
    pub requirement: &'static str,
    /// How it ended.
    pub outcome: Outcome,
    /// What was wrong, or why it was skipped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

/// A document that the suite knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Specification {
    /// The demand-side protocol, 1.0 and 1.1.
    Demand,
    /// The offer profile, draft 0.4.
    Offer,
}

/// The key word of RFC 2119.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
#[non_exhaustive]
pub enum Level {
    /// A server that fails it does not conform.
    Must,
    /// A server may have its reasons.
    Should,
}

/// How a check ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Outcome {
    /// The server does as asked.
    Passed,
    /// It does not.
    Failed,
    /// It does not apply, or could not be told.
    Skipped,
}

#[derive(Serialize)]
struct Tally {
    passed: usize,
    failed: usize,
    skipped: usize,
}

impl Report {
    /// Whether every MUST that ran holds.
    pub fn conforms(&self) -> bool {
        self.tally(Level::Must).failed == 0
    }

    /// The findings as JUnit XML. A SHOULD that fails is shown as skipped, so it breaks no build.
    pub fn to_junit(&self) -> String {
        let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
        for level in [Level::Must, Level::Should] {
            let Tally { passed, failed, skipped } = self.tally(level);
            let (tests, failures) =
                (passed + failed + skipped, if level == Level::Must { failed } else { 0 });
            let skipped = tests - passed - failures;
            xml += &format!(
                "  <testsuite name=\"{level}\" tests=\"{tests}\" failures=\"{failures}\" skipped=\"{skipped}\">\n"
            );
            for finding in self.at(level) {
                let detail = escape(finding.detail.as_deref().unwrap_or_default());
                let body = match (finding.outcome, level) {
                    (Outcome::Passed, _) => String::new(),
                    (Outcome::Failed, Level::Must) => format!("<failure message=\"{detail}\"/>"),
                    (Outcome::Failed, Level::Should) => {
                        format!("<skipped message=\"Not met: {detail}\"/>")
                    }
                    (Outcome::Skipped, _) => format!("<skipped message=\"{detail}\"/>"),
                };
                let (id, name) =
                    (finding.id, escape(format!("{} {}", finding.citation(), finding.requirement)));
                xml += &format!(
                    "    <testcase classname=\"{id}\" name=\"{name}\">{body}</testcase>\n"
                );
            }
            xml += "  </testsuite>\n";
        }
        xml + "</testsuites>"
    }

    fn at(&self, level: Level) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(move |finding| finding.level == level)
    }

    fn tally(&self, level: Level) -> Tally {
        let count = |outcome| self.at(level).filter(|finding| finding.outcome == outcome).count();
        Tally {
            passed: count(Outcome::Passed),
            failed: count(Outcome::Failed),
            skipped: count(Outcome::Skipped),
        }
    }
}

impl Finding {
    fn citation(&self) -> String {
        match self.specification {
            Specification::Demand => format!("§{}", self.section),
            Specification::Offer => format!("offer §{}", self.section),
        }
    }
}

impl Serialize for Report {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let report = serde_json::json!({
            "conforms": self.conforms(),
            "must": self.tally(Level::Must),
            "should": self.tally(Level::Should),
            "findings": self.findings,
            "left_behind": self.left_behind,
        });
        report.serialize(serializer)
    }
}

impl fmt::Display for Level {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Must => "MUST",
            Self::Should => "SHOULD",
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for level in [Level::Must, Level::Should] {
            writeln!(out, "{level}")?;
            for finding in self.at(level) {
                let mark = match (finding.outcome, level) {
                    (Outcome::Passed, _) => "ok",
                    (Outcome::Failed, Level::Must) => "FAIL",
                    (Outcome::Failed, Level::Should) => "WARN",
                    (Outcome::Skipped, _) => "skip",
                };
                writeln!(out, "  {mark:4}  {:10}  {}", finding.citation(), finding.requirement)?;
                if let Some(detail) = &finding.detail {
                    writeln!(out, "{:20}{}: {detail}", "", finding.id)?;
                }
            }
            writeln!(out)?;
        }
        for left in &self.left_behind {
            writeln!(out, "Left behind: {left}")?;
        }
        for level in [Level::Must, Level::Should] {
            let Tally { passed, failed, skipped } = self.tally(level);
            writeln!(out, "{level}: {passed} passed, {failed} failed, {skipped} skipped")?;
        }
        out.write_str(if self.conforms() {
            "Every MUST that ran holds."
        } else {
            "The server does not conform."
        })
    }
}
