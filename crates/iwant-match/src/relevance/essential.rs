//! What a listing cannot do without, if it is to reach a score.
//!
//! This is the MaxScore method: an index looks only at listings that have one of the essential
//! terms, or a gist that is near enough.

use iwant_core::rules::Verdict;
use iwant_read::ListingReading;

use super::{Answer, Merit, Relevance, Score, Tier, Weighted};

/// Covers the difference between sums of the same credits in different orders.
const ROUNDING: f32 = 1.0001;
/// Halvings that find a total of credits more finely than scores are rounded.
const HALVINGS: usize = 14;

/// What every listing that reaches some score has: enough credit, or else enough similarity.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Needs {
    /// The least total of credits.
    pub credit: f32,
    /// The least similarity with which less credit will do. `None` if none is enough.
    pub similarity: Option<f32>,
}

impl Relevance {
    /// No listing scores more whose credits add up to `credit`, and whose similarity is at most this.
    pub fn bound(&self, credit: f32, similarity: f32) -> Score {
        let share = credit * ROUNDING;
        let score = |merit: Merit| merit.score(Verdict::default());
        let of_choice = |choice: &Weighted| {
            let tier =
                if share < choice.sure_credit { choice.most.min(Tier::Kind) } else { choice.most };
            let words = Merit { tier, share, is_by_meaning: false };
            let with_meaning =
                self.bearing.as_ref().map(|_| score(choice.kinship.bound(words, similarity)));
            score(choice.kinship.by_words(words)).max(with_meaning.unwrap_or_default())
        };
        // A listing's own title or id has all of the credit.
        if share >= 1.0 {
            Score::MAX
        } else {
            self.choices.iter().map(of_choice).max().unwrap_or_default()
        }
    }

    /// The least total of credits with which a listing of at most this similarity scores so much.
    pub fn least_credit(&self, score: Score, similarity: f32) -> f32 {
        least(|credit| self.bound(credit, similarity) >= score)
    }

    /// What it takes to score so much.
    pub fn needs(&self, score: Score) -> Needs {
        let credit = self.least_credit(score, 1.0);
        if self.bearing.is_none() || credit > 0.0 {
            return Needs { credit, similarity: None };
        }
        // Just under the similarity that is enough by itself, some words are needed again.
        let similarity = least(|similarity| self.bound(0.0, similarity) >= score);
        Needs { credit: self.least_credit(score, similarity), similarity: Some(similarity) }
    }

    /// A listing's [answers](Self::answers), unless they add up to less than `least_credit`. That
    /// mostly shows before all have been looked up.
    pub(crate) fn answers_if_enough(
        &self,
        reading: &ListingReading,
        least_credit: f32,
    ) -> Option<Vec<Answer>> {
        let (identity, words) = self.concepts.split_last()?;
        if identity.forms.iter().any(|form| reading.role(&form.term).is_some()) {
            return Some(self.answers(reading).collect());
        }
        let mut spare = words.iter().map(|it| it.weight).sum::<f32>() * ROUNDING - least_credit;
        let mut answers = Vec::with_capacity(self.concepts.len());
        for (concept, answer) in words.iter().zip(self.answers(reading)) {
            spare -= concept.weight - answer.credit;
            if spare < 0.0 {
                return None;
            }
            answers.push(answer);
        }
        answers.push(Answer::default());
        Some(answers)
    }

    /// The keys of the gists that are at least so near.
    pub fn neighbours(&self, similarity: f32) -> Vec<u64> {
        self.bearing.as_ref().map(|bearing| bearing.neighbours(similarity)).unwrap_or_default()
    }
}

/// Just under the least value up to 1 that is enough.
fn least(is_enough: impl Fn(f32) -> bool) -> f32 {
    let (mut short, mut enough) = (0.0, ROUNDING);
    for _ in 0..HALVINGS {
        let middle = f32::midpoint(short, enough);
        *if is_enough(middle) { &mut enough } else { &mut short } = middle;
    }
    short / ROUNDING
}

/// Sets terms aside for as long as all of them together give too little credit.
#[derive(Debug)]
pub struct Dispensable {
    least_credit: f32,
    total: f32,
    by_concept: Vec<f32>,
}

impl Dispensable {
    /// None yet, for listings that [need](Relevance::needs) this credit.
    pub fn new(relevance: &Relevance, least_credit: f32) -> Self {
        Self { least_credit, total: 0.0, by_concept: vec![0.0; relevance.concepts().len()] }
    }

    /// Sets aside a term that gives a concept this credit, unless it is essential. Offer the
    /// commonest terms first, so that the essential ones are rare.
    pub fn take(&mut self, concept: usize, credit: f32) -> bool {
        let gain = (credit - self.by_concept[concept]).max(0.0);
        let is_dispensable = self.total + gain < self.least_credit;
        if is_dispensable {
            self.total += gain;
            self.by_concept[concept] += gain;
        }
        is_dispensable
    }
}
