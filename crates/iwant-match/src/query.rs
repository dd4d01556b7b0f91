//! A Want as it was read, and what it makes of a listing.

use std::sync::Arc;

use iwant_core::rules::{Criteria, Facts, Verdict};
use iwant_core::{Demand, Listing, Match, NearMiss};
use iwant_read::{ListingReading, Reader, Role, Setting, Wording};

use crate::Score;
use crate::meaning::key_of;
use crate::relevance::{Answer, Closeness, Grade, Merit, Relevance, Tier};

/// A Want, ready to judge listings.
#[derive(Clone, Debug)]
pub struct Query {
    pub(crate) relevance: Arc<Relevance>,
    criteria: Criteria,
    notes: Vec<String>,
}

/// What a listing is to a Want.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Judgement {
    /// It is relevant and breaks no rule.
    Match(Score),
    /// It is relevant and breaks only negotiable rules.
    NearMiss(Score),
    /// It is relevant, but a rule keeps it out.
    Refused(Score, Verdict),
    /// It scores below the floor, or has what the buyer ruled out in words.
    Irrelevant,
}

/// All that a listing brings to one query. An index has it without reading the listing again.
#[derive(Debug)]
pub struct Evidence {
    /// One for each [concept](Relevance::concepts).
    pub answers: Vec<Answer>,
    /// See [`ListingReading::title_words`].
    pub title_words: u8,
    /// See [`Relevance::closeness`].
    pub closeness: Vec<Option<Closeness>>,
    /// It has what the buyer ruled out in words.
    pub is_excluded: bool,
    /// Its source [vouches](crate::Candidates::vouched) for its kind.
    pub is_vouched: bool,
}

impl Query {
    /// Reads a [validated](Demand::validated) Want, to judge by words alone.
    pub fn new(reader: &Reader, demand: &Demand, setting: Setting<'_>) -> Self {
        let relevance = Relevance::new(wording(reader, demand, setting), setting.census);
        Self::with(Arc::new(relevance), reader, demand, setting)
    }

    /// The query of a Want whose words were read before.
    pub(crate) fn with(
        relevance: Arc<Relevance>,
        reader: &Reader,
        demand: &Demand,
        setting: Setting<'_>,
    ) -> Self {
        let (criteria, notes) = reader.read_rules(demand, relevance.wording(), setting);
        Self { relevance, criteria, notes }
    }

    /// What its words ask for.
    pub fn relevance(&self) -> &Relevance {
        &self.relevance
    }

    /// The rules, both those sent and those read from the title.
    pub fn criteria(&self) -> &Criteria {
        &self.criteria
    }

    /// What was inferred, and what was not applied as sent.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// What a listing's words and its gist bring.
    pub fn evidence(&self, reading: &ListingReading) -> Evidence {
        Evidence {
            answers: self.relevance.answers(reading).collect(),
            title_words: reading.title_words(),
            closeness: self.relevance.closeness(key_of(reading.gist())).collect(),
            is_excluded: self.relevance.exclusion(reading).is_some(),
            is_vouched: false,
        }
    }

    /// Scores a listing and holds it to the rules.
    pub fn judge(&self, evidence: &Evidence, facts: &Facts) -> Judgement {
        if evidence.is_excluded {
            Judgement::Irrelevant
        } else {
            self.judge_by(self.merit(evidence).1, facts)
        }
    }

    /// The same for a listing of some merit that has nothing which was ruled out.
    pub fn judge_by(&self, merit: Merit, facts: &Facts) -> Judgement {
        let (score, verdict) = self.weigh(merit, facts);
        if score < Score::FLOOR {
            Judgement::Irrelevant
        } else if verdict.is_match() {
            Judgement::Match(score)
        } else if verdict.is_near_miss() {
            Judgement::NearMiss(score)
        } else {
            Judgement::Refused(score, verdict)
        }
    }

    /// A listing as an agent sees it. `own_page` gives the link for one that has none.
    pub fn show(
        &self,
        source: &str,
        listing: &Listing,
        (evidence, facts): (&Evidence, &Facts),
        own_page: impl FnOnce() -> String,
    ) -> Match {
        let (choice, merit) = self.merit(evidence);
        let (score, verdict) = self.weigh(merit, facts);
        let mut shown = Match::new(source, listing, score.value(), own_page);
        shown.reasons = self.reasons_in_words(evidence, choice, merit);
        shown.reasons.extend(self.criteria.reasons(verdict, facts));
        shown.unverified = self.criteria.unverified(verdict).map(String::from).collect();
        shown.auto_accept = self.criteria.auto_accepts(verdict, listing);
        shown.supply_metadata.enriched = Some(facts.has_specs());
        if let Some(distance) = self.criteria.distance_km(facts) {
            let away = format!("about {} km away", distance.ceil().max(1.0));
            shown.location =
                Some(shown.location.map_or(away.clone(), |name| format!("{name}, {away}")));
        }
        shown
    }

    /// A listing that is shown, with the rules that it breaks.
    pub(crate) fn near_miss(&self, shown: Match, facts: &Facts) -> NearMiss {
        NearMiss::new(shown, self.criteria.broken(self.criteria.judge(facts), facts))
    }

    pub(crate) fn merit(&self, evidence: &Evidence) -> (usize, Merit) {
        let (choice, merit) = self.relevance.best_choice(
            &evidence.answers,
            evidence.title_words,
            &evidence.closeness,
        );
        // Without a share, so that it comes after all that we can tell to be of the kind.
        let vouched = Merit { tier: Tier::Kind, ..Merit::default() };
        (choice, if evidence.is_vouched && merit.tier < Tier::Kind { vouched } else { merit })
    }

    pub(crate) fn weigh(&self, merit: Merit, facts: &Facts) -> (Score, Verdict) {
        let verdict = self.criteria.judge(facts);
        // The title is this listing's own, so what was read from it cannot rule the listing out.
        let verdict = if merit.tier == Tier::Itself {
            self.criteria.without_the_title(verdict)
        } else {
            verdict
        };
        (merit.score(verdict), verdict)
    }

    /// Which of the buyer's words the listing has. The seller's own words stay out of reasons.
    fn reasons_in_words(&self, evidence: &Evidence, choice: usize, merit: Merit) -> Vec<String> {
        let (concepts, thing) = self.relevance.concepts_of(choice);
        let choice = self.relevance.wording().choices.get(choice);
        let mut reasons = Vec::with_capacity(3);
        if evidence.answers.last().is_some_and(|answer| answer.grade == Grade::Exact) {
            reasons.push("the very listing that was named".to_owned());
        } else if let Some(choice) = choice.filter(|_| merit.is_by_meaning) {
            reasons.push(format!("close in meaning to \"{}\"", choice.keywords()));
        } else if evidence.is_vouched {
            reasons.push("found by its source's own search".to_owned());
        }
        let verb = |at: usize| match evidence.answers[at].role? {
            Role::Served if Some(at) == thing => Some("is for "),
            Role::Included if Some(at) == thing => Some("comes with "),
            Role::Mentioned => Some("mentions "),
            _ => Some("matches "),
        };
        for group in ["matches ", "is for ", "comes with ", "mentions "] {
            let words = concepts.clone().zip(choice.into_iter().flat_map(|choice| &choice.words));
            let mut labels =
                words.filter(|(at, _)| verb(*at) == Some(group)).map(|(_, word)| &*word.label);
            let first = labels.next().map(|first| [group, first].concat());
            reasons.extend(
                first.map(|first| labels.fold(first, |reason, label| reason + ", " + label)),
            );
        }
        reasons
    }
}

pub(crate) fn wording(reader: &Reader, demand: &Demand, setting: Setting<'_>) -> Wording {
    match &demand.listing {
        Some(only) => Wording::of_one_listing(&only.source_id),
        None => reader.read_title(
            &demand.title,
            demand.description.as_deref().unwrap_or_default(),
            setting.census,
        ),
    }
}
