//! A Want as it was read, and what it makes of a listing.

use std::sync::Arc;

use iwant_core::rules::{Criteria, Verdict};
use iwant_core::{Listing, Match, NearMiss};

use crate::score::Earnings;
use crate::{Concept, Explanation, ListingReading, Role, Score, Shape};

/// Concepts that are kept of one Want.
pub(crate) const MOST_CONCEPTS: usize = 32;
/// Covers the rounding that comes of adding credits in another order.
const SUMMING_ERROR: f32 = 1e-5;

/// A Want, ready to judge listings.
#[derive(Clone, Debug)]
pub struct Query {
    pub(crate) wording: Arc<Wording>,
    pub(crate) criteria: Criteria,
    pub(crate) notes: Vec<String>,
}

/// What a Want's words ask for. Wants that differ only in their rules can share it.
#[derive(Debug)]
pub(crate) struct Wording {
    pub(crate) concepts: Vec<Concept>,
    /// The concept that names the kind of thing.
    pub(crate) head: Option<usize>,
    pub(crate) exclusions: Vec<String>,
    pub(crate) notes: Vec<String>,
    pub(crate) keywords: String,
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

impl Query {
    /// The rules, both those sent and those read from the title.
    pub fn criteria(&self) -> &Criteria {
        &self.criteria
    }

    /// What was inferred, and what was not applied as sent.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The words that describe the thing, for a source that does its own searching.
    pub fn keywords(&self) -> &str {
        &self.wording.keywords
    }

    /// Scores a listing and holds it to the rules.
    pub fn judge(&self, reading: &ListingReading) -> Judgement {
        let (score, verdict) = self.weigh(reading);
        if score < Score::FLOOR || self.excluded_term(reading).is_some() {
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
        reading: &ListingReading,
        own_page: impl FnOnce() -> String,
    ) -> Match {
        let ((score, verdict), facts) = (self.weigh(reading), reading.facts());
        let mut shown = Match::new(source, listing, score.value(), own_page);
        shown.reasons = self.reasons_in_words(reading);
        shown.reasons.extend(self.criteria.reasons(verdict, facts));
        shown.unverified = self.criteria.unverified(verdict).map(String::from).collect();
        shown.auto_accept = self.criteria.auto_accepts(verdict, listing);
        shown.supply_metadata.enriched = Some(facts.has_specs());
        if let Some(distance) = self.criteria.distance_km(facts) {
            // An exact distance from three places would locate the seller.
            let away = format!("about {} km away", distance.ceil().max(1.0));
            shown.location =
                Some(shown.location.map_or(away.clone(), |name| format!("{name}, {away}")));
        }
        shown
    }

    /// Like [`Self::show`], with the rules that the listing breaks.
    pub fn show_near_miss(
        &self,
        source: &str,
        listing: &Listing,
        reading: &ListingReading,
        own_page: impl FnOnce() -> String,
    ) -> NearMiss {
        let broken = self.criteria.broken(self.criteria.judge(reading.facts()), reading.facts());
        NearMiss::new(self.show(source, listing, reading, own_page), broken)
    }

    /// Why a listing has its score, and why it is or is not a match.
    pub fn explain(&self, reading: &ListingReading) -> Explanation {
        Explanation::new(self, reading)
    }

    pub(crate) fn weigh(&self, reading: &ListingReading) -> (Score, Verdict) {
        let mut credits = [0.0; MOST_CONCEPTS];
        for (credit, concept) in credits.iter_mut().zip(&self.wording.concepts) {
            *credit = earned(concept, reading).map_or(0.0, |(credit, _)| credit);
        }
        let verdict = self.criteria.judge(reading.facts());
        (self.score(&credits, reading.shape(), verdict.unverified_count()), verdict)
    }

    pub(crate) fn excluded_term(&self, reading: &ListingReading) -> Option<&str> {
        let mut terms = self.wording.exclusions.iter().map(String::as_str);
        terms.find(|term| reading.role(term).is_some_and(Role::excludes))
    }

    /// Which of the buyer's words the listing has. The seller's own words stay out of reasons.
    fn reasons_in_words(&self, reading: &ListingReading) -> Vec<String> {
        let mut groups =
            ["matches", "is for", "comes with", "mentions"].map(|verb| (verb, Vec::new()));
        for (index, concept) in self.wording.concepts.iter().enumerate() {
            let is_head = Some(index) == self.wording.head;
            let group = match earned(concept, reading) {
                None => continue,
                Some((_, Role::Served)) if is_head => 1,
                Some((_, Role::Included)) if is_head => 2,
                Some((_, Role::Mentioned)) => 3,
                Some(_) => 0,
            };
            groups[group].1.push(&*concept.label);
        }
        let groups = groups.iter().filter(|(_, labels)| !labels.is_empty());
        groups.map(|(verb, labels)| format!("{verb} {}", labels.join(", "))).collect()
    }
}

/// For indexes, which score from postings.
#[doc(hidden)]
impl Query {
    /// What the Want asks for.
    pub fn concepts(&self) -> &[Concept] {
        &self.wording.concepts
    }

    /// A listing with one of these terms in a role that [excludes](Role::excludes) is no match.
    pub fn exclusions(&self) -> &[String] {
        &self.wording.exclusions
    }

    /// The score for one credit a concept. It never falls when an argument improves.
    pub fn score(&self, credits: &[f32], shape: Shape, unverified: u32) -> Score {
        let (Wording { concepts, head, .. }, credit) = (&*self.wording, credits.iter().sum());
        let earnings = Earnings {
            credit,
            kind: head.map_or(1.0, |head| credits[head] / concepts[head].weight),
            concepts: concepts.len(),
            has_all_words: credit > 0.0
                && concepts.iter().zip(credits).all(|(concept, &credit)| credit >= concept.needed),
        };
        earnings.score(shape, unverified)
    }

    /// No listing whose credits add up to this scores more.
    pub fn bound(&self, total_credit: f32) -> Score {
        let credit = total_credit + SUMMING_ERROR;
        let has_all_words =
            credit >= self.wording.concepts.iter().map(|concept| concept.needed).sum();
        Earnings { credit, kind: 1.0, concepts: 0, has_all_words }.score(Shape::BEST, 0)
    }
}

/// The credit of a listing's best answer to a concept, and the role in which it stands.
pub(crate) fn earned(concept: &Concept, reading: &ListingReading) -> Option<(f32, Role)> {
    let answers = concept.alternatives.iter().filter_map(|alternative| {
        reading.role(&alternative.term).map(|role| (alternative.credit(role), role))
    });
    answers.max_by(|a, b| a.0.total_cmp(&b.0))
}
