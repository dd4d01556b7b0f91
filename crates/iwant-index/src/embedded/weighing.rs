//! What one search works out once, and needs for many listings.

use iwant_match::relevance::{Answer, Closeness, Merit, Needs};
use iwant_match::{Judge, Score};
use rustc_hash::FxHashMap;
use tantivy::DocId;

use super::segment::Segment;

pub(super) struct Scales<'a> {
    pub(super) judge: &'a Judge,
    /// For the last score that was asked about.
    needs: Option<(Score, Needs)>,
    /// Many listings share a gist.
    closeness: FxHashMap<u64, Vec<Option<Closeness>>>,
}

impl<'a> Scales<'a> {
    pub(super) fn new(judge: &'a Judge) -> Self {
        Self { judge, needs: None, closeness: FxHashMap::default() }
    }

    pub(super) fn needs(&mut self, score: Score) -> Needs {
        self.needs.take_if(|(known, _)| *known != score);
        self.needs.get_or_insert_with(|| (score, self.judge.query().relevance().needs(score))).1
    }

    /// A listing's merit, unless that cannot score `bar`.
    pub(super) fn merit(
        &mut self,
        segment: &Segment,
        doc: DocId,
        answers: &[Answer],
        bar: Score,
    ) -> Option<Merit> {
        let (relevance, known) = (self.judge.query().relevance(), &mut self.closeness);
        let closeness = move || {
            let known = known;
            &*known.entry(segment.gist(doc)).or_insert_with_key(|&gist| relevance.closeness(gist))
        };
        relevance.merit(answers, segment.title_words(doc), closeness, bar)
    }
}
