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
    /// Thousands of listings weigh in a few dozen ways, or with their gists in a few hundred.
    by_words: FxHashMap<Signature, Option<(Merit, Score)>>,
    with_gist: FxHashMap<(Signature, u64), Option<(Merit, Score)>>,
    /// The most that any gist makes of each.
    at_best: FxHashMap<Signature, Score>,
    unpacked: Vec<Answer>,
}

impl<'a> Scales<'a> {
    pub(super) fn new(judge: &'a Judge, answers: &'a Answers<'a>) -> Self {
        let (needs, closeness, by_words, with_gist, at_best, unpacked) = Default::default();
        Self { judge, answers, needs, closeness, by_words, with_gist, at_best, unpacked }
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
        if given.len() > MOST_IN_A_SIGNATURE {
            return self.weigh(given, title_words, || segment.gist(doc), bar);
        }
        let pack =
            |packed: Signature, &id: &AnswerId| packed << AnswerId::BITS | Signature::from(id);
        let signature = given.iter().fold(title_words.into(), pack);
        let gist = || segment.gist(doc);
        let weighed = if !relevance.has_meaning() {
            self.by_words.get(&signature).copied().unwrap_or_else(|| {
                let weighed = self.weigh(given, title_words, gist, Score::FLOOR);
                *self.by_words.entry(signature).or_insert(weighed)
            })
        } else if self.at_best(signature, given, title_words) >= bar {
            self.with_gist.get(&(signature, gist())).copied().unwrap_or_else(|| {
                let weighed = self.weigh(given, title_words, gist, Score::FLOOR);
                *self.with_gist.entry((signature, gist())).or_insert(weighed)
            })
        } else {
            None
        };
        weighed.filter(|&(_, at_best)| at_best >= bar)
    }

    fn at_best(&mut self, signature: Signature, given: &[AnswerId], title_words: u8) -> Score {
        *self.at_best.entry(signature).or_insert_with(|| {
            let answers: Vec<_> = self.answers.all(given).collect();
            self.judge.query().relevance().at_best(&answers, title_words)
        })
    }

    fn weigh(
        &mut self,
        given: &[AnswerId],
        title_words: u8,
        gist: impl FnOnce() -> u64,
        bar: Score,
    ) -> Option<(Merit, Score)> {
        let Self { judge, answers, closeness: known, unpacked, .. } = self;
        let relevance = judge.query().relevance();
        unpacked.clear();
        unpacked.extend(answers.all(given));
        let closeness = move || {
            let known = known;
            &*known.entry(gist()).or_insert_with_key(|&gist| relevance.closeness(gist))
        };
        let merit = relevance.merit(unpacked, title_words, closeness, bar)?;
        Some((merit, merit.score(Verdict::default())))
    }
}
