//! A score and a verdict, taken apart for people.

use std::fmt;

use serde::Serialize;

use crate::query::earned;
use crate::{Judgement, ListingReading, Query, Role, Score};

/// Why a listing has its score, and why it is or is not a match.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Explanation {
    score: f64,
    is_match: bool,
    words: Vec<Word>,
    /// All that keeps it from matching.
    obstacles: Vec<String>,
    unverified: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
struct Word {
    word: String,
    is_the_thing: bool,
    weight: f32,
    earned: f32,
    role: Option<Role>,
}

impl Explanation {
    pub(crate) fn new(query: &Query, reading: &ListingReading) -> Self {
        let (score, verdict) = query.weigh(reading);
        let words = query.concepts().iter().enumerate().map(|(index, concept)| {
            let (earned, role) = earned(concept, reading).unzip();
            Word {
                word: concept.label.to_string(),
                is_the_thing: Some(index) == query.wording.head,
                weight: concept.weight,
                earned: earned.unwrap_or(0.0),
                role,
            }
        });
        let criteria = query.criteria();
        let broken = criteria.broken(verdict, reading.facts()).into_iter();
        let too_low = format!("scores below the floor of {}", Score::FLOOR.value());
        let obstacles = (score < Score::FLOOR)
            .then_some(too_low)
            .into_iter()
            .chain(
                query
                    .excluded_term(reading)
                    .map(|term| format!("has \"{term}\", which was ruled out")),
            )
            .chain(broken.map(|rule| format!("breaks {}: {}", rule.rule, rule.detail)))
            .chain(
                criteria.unstated(verdict).map(|rule| format!("does not say that it meets {rule}")),
            );
        Self {
            score: score.value(),
            is_match: matches!(query.judge(reading), Judgement::Match(_)),
            words: words.collect(),
            obstacles: obstacles.collect(),
            unverified: criteria.unverified(verdict).map(String::from).collect(),
        }
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let outcome = if self.is_match { "a match" } else { "no match" };
        write!(formatter, "score {:.3}, {outcome}", self.score)?;
        let width = self.words.iter().map(|word| word.word.chars().count()).max().unwrap_or(0);
        for Word { word, is_the_thing, weight, earned, role } in &self.words {
            let place = match role {
                None => "missing",
                Some(Role::Mentioned) => "only mentioned",
                Some(Role::Beginning) => "the start of a model number",
                Some(Role::Served) => "what the listing is for",
                Some(Role::Included) => "what comes with it",
                Some(Role::Fragment | Role::Attribute) => "in its attributes",
                Some(Role::Title) => "in its title or brand",
                Some(Role::Head) => "what the listing is",
            };
            let mark = if *is_the_thing { " (the thing wanted)" } else { "" };
            write!(formatter, "\n  {word:width$}  {earned:.2} of {weight:.2}  {place}{mark}")?;
        }
        for obstacle in &self.obstacles {
            write!(formatter, "\n  {obstacle}")?;
        }
        self.unverified.iter().try_for_each(|rule| write!(formatter, "\n  unverified: {rule}"))
    }
}
