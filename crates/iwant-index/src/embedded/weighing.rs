//! What one search works out once, and needs for many listings.

use iwant_core::rules::Verdict;
use iwant_match::relevance::{Answer, Closeness, Merit, Relevance};
use iwant_match::{Judge, Score};
use rustc_hash::FxHashMap;
use tantivy::DocId;

use super::answers::{AnswerId, Answers};
use super::segment::Segment;

/// A listing's answers and the length of its title, packed into one number.
type Signature = u128;
const MOST_IN_A_SIGNATURE: usize = ((Signature::BITS - u8::BITS) / AnswerId::BITS) as usize;

pub(super) struct Scales<'a> {
    pub(super) judge: &'a Judge,
    pub(super) answers: &'a Answers<'a>,
    /// The most similarity of a listing that a scan does not call near, but for the few just
    /// above it that the search for neighbours misses.
    similarity: f32,
    /// For the last score that was asked about.
    least_credit: Option<(Score, f32)>,
    /// Thousands of listings weigh in a few dozen ways, or with their gists in a few hundred.
    by_words: FxHashMap<Signature, Option<(Merit, Score)>>,
    with_gist: FxHashMap<(Signature, u64), Option<(Merit, Score)>>,
    /// The most that a gist which is not near makes of each.
    at_best: FxHashMap<Signature, Score>,
    unpacked: Vec<Answer>,
    closeness: Vec<Option<Closeness>>,
}

impl<'a> Scales<'a> {
    pub(super) fn new(judge: &'a Judge, answers: &'a Answers<'a>) -> Self {
        let (least_credit, by_words, with_gist, at_best, unpacked, closeness) = Default::default();
        Self {
            judge,
            answers,
            similarity: 1.0,
            least_credit,
            by_words,
            with_gist,
            at_best,
            unpacked,
            closeness,
        }
    }

    pub(super) fn relevance(&self) -> &'a Relevance {
        self.judge.query().relevance()
    }

    /// The gists of at least this similarity, whose listings scans must call near from now on. The
    /// lower it is, the more of the others can be turned away by their words.
    pub(super) fn set_apart(&mut self, similarity: Option<f32>) -> Vec<u64> {
        (self.similarity, self.least_credit) = (similarity.unwrap_or(1.0), None);
        self.at_best.clear();
        similarity.map(|it| self.relevance().neighbours(it)).unwrap_or_default()
    }

    /// What a listing that is not near needs for a score.
    pub(super) fn least_credit(&mut self, score: Score) -> f32 {
        let (relevance, similarity) = (self.relevance(), self.similarity);
        self.least_credit.take_if(|(known, _)| *known != score);
        self.least_credit
            .get_or_insert_with(|| (score, relevance.least_credit(score, similarity)))
            .1
    }

    /// A listing's merit and the most that it can score, unless that is below `bar`.
    pub(super) fn merit(
        &mut self,
        segment: &Segment,
        doc: DocId,
        given: &[AnswerId],
        is_near: bool,
        bar: Score,
    ) -> Option<(Merit, Score)> {
        let (has_meaning, title_words) = (self.relevance().has_meaning(), segment.title_words(doc));
        let pack =
            |packed: Signature, &id: &AnswerId| packed << AnswerId::BITS | Signature::from(id);
        let signature = given.iter().fold(title_words.into(), pack);
        let weighed = if given.len() > MOST_IN_A_SIGNATURE {
            self.weigh(given, title_words, has_meaning.then(|| segment.gist(doc)))
        } else if !has_meaning {
            self.by_words.get(&signature).copied().unwrap_or_else(|| {
                let weighed = self.weigh(given, title_words, None);
                *self.by_words.entry(signature).or_insert(weighed)
            })
        } else if is_near || self.at_best(signature, given, title_words) >= bar {
            let gist = segment.gist(doc);
            self.with_gist.get(&(signature, gist)).copied().unwrap_or_else(|| {
                let weighed = self.weigh(given, title_words, Some(gist));
                *self.with_gist.entry((signature, gist)).or_insert(weighed)
            })
        } else {
            None
        };
        weighed.filter(|&(_, at_best)| at_best >= bar)
    }

    fn at_best(&mut self, signature: Signature, given: &[AnswerId], title_words: u8) -> Score {
        let relevance = self.relevance();
        *self.at_best.entry(signature).or_insert_with(|| {
            self.unpacked.clear();
            self.unpacked.extend(self.answers.all(given));
            relevance.at_best(&self.unpacked, title_words, self.similarity)
        })
    }

    fn weigh(
        &mut self,
        given: &[AnswerId],
        title_words: u8,
        gist: Option<u64>,
    ) -> Option<(Merit, Score)> {
        let relevance = self.relevance();
        self.unpacked.clear();
        self.unpacked.extend(self.answers.all(given));
        self.closeness.clear();
        self.closeness.extend(gist.into_iter().flat_map(|gist| relevance.closeness(gist)));
        let merit = relevance.merit(&self.unpacked, title_words, &self.closeness, Score::FLOOR)?;
        Some((merit, merit.score(Verdict::default())))
    }
}
