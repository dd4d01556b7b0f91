//! A score and a verdict, taken apart for people.

use std::fmt;

use iwant_read::{ListingReading, Role};
use serde::Serialize;

use crate::relevance::{Closeness, Grade, Tier};
use crate::{Judgement, Query, Score};

/// Why a listing has its score, and why it is or is not a match.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Explanation {
    score: f64,
    is_match: bool,
    tier: Tier,
    is_by_meaning: bool,
    /// How near the model finds it, if there is one.
    closeness: Option<Closeness>,
    words: Vec<Word>,
    /// All that keeps it from matching.
    obstacles: Vec<String>,
    unverified: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
struct Word {
    word: String,
    is_the_thing: bool,
    /// A sure match has it, and this listing does not for certain.
    is_lacking: bool,
    weight: f32,
    earned: f32,
    role: Option<Role>,
}

impl Query {
    /// Why a listing has its score, and why it is or is not a match.
    pub fn explain(&self, reading: &ListingReading) -> Explanation {
        Explanation::new(self, reading)
    }
}

impl Explanation {
    fn new(query: &Query, reading: &ListingReading) -> Self {
        let (relevance, evidence, facts) =
            (query.relevance(), query.evidence(reading), reading.facts());
        let (choice, merit) = query.merit(&evidence);
        let (score, verdict) = query.weigh(merit, facts);
        let (concepts, thing) = relevance.concepts_of(choice);
        let words = relevance.wording().choices.get(choice).into_iter().flat_map(|it| &it.words);
        let words = concepts.zip(words).map(|(at, word)| Word {
            word: word.label.to_string(),
            is_the_thing: Some(at) == thing,
            is_lacking: word.is_required && evidence.answers[at].grade < Grade::Exact,
            weight: relevance.concepts()[at].weight,
            earned: evidence.answers[at].credit,
            role: evidence.answers[at].role,
        });
        let criteria = query.criteria();
        let too_low = format!("scores below the floor of {}", Score::FLOOR.value());
        let ruled_out = relevance
            .exclusion(reading)
            .map(|it| format!("has \"{}\", which was ruled out", it.label));
        let broken = criteria.broken(verdict, facts).into_iter();
        let obstacles = ((score < Score::FLOOR).then_some(too_low).into_iter().chain(ruled_out))
            .chain(broken.map(|rule| format!("breaks {}: {}", rule.rule, rule.detail)))
            .chain(
                criteria.unstated(verdict).map(|rule| format!("does not say that it meets {rule}")),
            );
        Self {
            score: score.value(),
            is_match: matches!(query.judge(&evidence, facts), Judgement::Match(_)),
            tier: merit.tier,
            is_by_meaning: merit.is_by_meaning,
            closeness: evidence.closeness.get(choice).copied().flatten(),
            words: words.collect(),
            obstacles: obstacles.collect(),
            unverified: criteria.unverified(verdict).map(String::from).collect(),
        }
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let outcome = if self.is_match { "a match" } else { "no match" };
        let tier = match self.tier {
            Tier::Other => "another kind of thing",
            Tier::Kind => "the kind of thing",
            Tier::Sure => "the thing, with every word",
            Tier::Itself => "this very title or id",
        };
        write!(formatter, "score {:.3}, {outcome}: {tier}", self.score)?;
        let width = self.words.iter().map(|word| word.word.chars().count()).max().unwrap_or(0);
        for Word { word, is_the_thing, is_lacking, weight, earned, role } in &self.words {
            let place = match role {
                None => "missing",
                Some(Role::Mentioned) => "only mentioned",
                Some(Role::Beginning) => "the start of a longer model's name",
                Some(Role::Served) => "what the listing is for",
                Some(Role::Included) => "what comes with it",
                Some(Role::Fragment | Role::Attribute) => "in its attributes",
                Some(Role::Title) => "in its title or brand",
                Some(Role::Head) => "what the listing is",
            };
            let doubt = if *is_lacking && role.is_some() { ", not for certain" } else { "" };
            let mark = if *is_the_thing { " (the thing wanted)" } else { "" };
            write!(
                formatter,
                "\n  {word:width$}  {earned:.2} of {weight:.2}  {place}{doubt}{mark}"
            )?;
        }
        if let Some(Closeness { whole, .. }) = self.closeness {
            let mark = if self.is_by_meaning { ", which makes the match" } else { "" };
            write!(formatter, "\n  similarity in meaning {whole:.2}{mark}")?;
        }
        for obstacle in &self.obstacles {
            write!(formatter, "\n  {obstacle}")?;
        }
        self.unverified.iter().try_for_each(|rule| write!(formatter, "\n  unverified: {rule}"))
    }
}
