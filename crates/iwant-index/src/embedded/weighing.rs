//! What one search works out once, and needs for many listings.

use iwant_core::rules::Verdict;
use iwant_match::relevance::{Answer, Closeness, Merit, Needs};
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
    /// For the last score that was asked about.
    needs: Option<(Score, Needs)>,
    /// Many listings share a gist.
    closeness: FxHashMap<u64, Vec<Option<Closeness>>>,
    /// By words alone, thousands of listings weigh in a few dozen ways.
    by_words: FxHashMap<Signature, Option<(Merit, Score)>>,
    unpacked: Vec<Answer>,
}

impl<'a> Scales<'a> {
    pub(super) fn new(judge: &'a Judge, answers: &'a Answers<'a>) -> Self {
        let (needs, closeness, by_words, unpacked) = Default::default();
        Self { judge, answers, needs, closeness, by_words, unpacked }
    }

    pub(super) fn needs(&mut self, score: Score) -> Needs {
        self.needs.take_if(|(known, _)| *known != score);
        self.needs.get_or_insert_with(|| (score, self.judge.query().relevance().needs(score))).1
    }

    /// A listing's merit and the most that it can score, unless that is below `bar`.
    pub(super) fn merit(
        &mut self,
        segment: &Segment,
        doc: DocId,
        given: &[AnswerId],
        bar: Score,
    ) -> Option<(Merit, Score)> {
        let (relevance, title_words) = (self.judge.query().relevance(), segment.title_words(doc));
        let Self { answers, closeness: known, unpacked, .. } = self;
        let mut weigh = |bar| {
            unpacked.clear();
            unpacked.extend(answers.all(given));
            let known = &mut *known;
            let closeness = move || {
                let known = known;
                &*known.entry(segment.gist(doc)).or_insert_with_key(|&it| relevance.closeness(it))
            };
            let merit = relevance.merit(unpacked, title_words, closeness, bar)?;
            Some((merit, merit.score(Verdict::default())))
        };
        if relevance.has_meaning() || given.len() > MOST_IN_A_SIGNATURE {
            return weigh(bar);
        }
        let pack =
            |packed: Signature, &id: &AnswerId| packed << AnswerId::BITS | Signature::from(id);
        let signature = given.iter().fold(title_words.into(), pack);
        let weighed = *self.by_words.entry(signature).or_insert_with(|| weigh(Score::FLOOR));
        weighed.filter(|&(_, at_best)| at_best >= bar)
    }
}
