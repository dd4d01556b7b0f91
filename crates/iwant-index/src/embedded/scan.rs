//! Walking one segment's posting lists, a window of listings at a time.
//!
//! The essential lists (see [`Dispensable`]) name a window's candidates. The others only add to
//! those candidates' credits, and skip the blocks that have none.

use std::ops::Range;

use iwant_match::indexing::Dispensable;
use iwant_match::{Query, Role};
use tantivy::postings::{BlockSegmentPostings, TermInfo};
use tantivy::schema::IndexRecordOption::Basic;
use tantivy::{DocId, Result, TERMINATED};

use super::answers::{AnswerId, Answers};
use super::segment::Segment;

/// Listings in a window. Their answers stay in the processor's cache.
const WINDOW: usize = 4096;
const WORD: usize = u64::BITS as usize;

/// What a scan is for.
pub(super) trait Collector {
    /// Listings whose credits add up to less are of no use. It never falls.
    fn least_credit(&mut self) -> f32;

    /// Considers a listing, with its answer to each concept and the credit for that.
    fn collect(&mut self, doc: DocId, answers: &[AnswerId], credits: &[f32]);
}

/// The listings that have one term in one role.
struct List {
    postings: BlockSegmentPostings,
    concept: usize,
    answer: AnswerId,
    is_essential: bool,
    /// No listing before this is left in the list.
    next: DocId,
}

impl List {
    /// Visits the listings within a window, skipping ahead to what `wanted_from` says.
    fn visit(
        &mut self,
        window: &Range<DocId>,
        wanted_from: impl Fn(DocId) -> DocId,
        mut visit: impl FnMut(usize),
    ) {
        self.next = self.next.max(window.start);
        while self.next < window.end {
            let wanted = wanted_from(self.next);
            if wanted >= window.end {
                return;
            }
            let start = self.postings.seek(wanted);
            let block = self.postings.docs().get(start..).unwrap_or_default();
            self.next = block.last().map_or(TERMINATED, |last| last + 1);
            for &doc in block {
                if doc >= window.end {
                    self.next = doc;
                    return;
                }
                visit((doc - window.start) as usize);
            }
        }
    }
}

/// The candidates of a window, by their offset in it.
struct Candidates([u64; WINDOW / WORD]);

impl Candidates {
    fn insert(&mut self, offset: usize) {
        self.0[offset / WORD] |= 1 << (offset % WORD);
    }

    fn remove(&mut self, offset: usize) {
        self.0[offset / WORD] &= !(1 << (offset % WORD));
    }

    fn contains(&self, offset: usize) -> bool {
        self.0[offset / WORD] >> (offset % WORD) & 1 == 1
    }

    /// The first at or after an offset, or the size of a window.
    fn first_from(&self, offset: usize) -> usize {
        let mut unseen = u64::MAX << (offset % WORD);
        for (index, word) in self.0.iter().enumerate().skip(offset / WORD) {
            if word & unseen != 0 {
                return index * WORD + (word & unseen).trailing_zeros() as usize;
            }
            unseen = u64::MAX;
        }
        WINDOW
    }

    fn iter(&self) -> impl Iterator<Item = usize> {
        let offsets = std::iter::successors(Some(self.first_from(0)), |offset| {
            Some(self.first_from(offset + 1))
        });
        offsets.take_while(|&offset| offset < WINDOW)
    }
}

/// Scans segments for one query.
pub(super) struct Scanner<'a> {
    query: &'a Query,
    answers: &'a Answers<'a>,
    /// For each listing of the window, its best answer to each concept. Between windows, none.
    given: Vec<AnswerId>,
}

impl<'a> Scanner<'a> {
    pub(super) fn new(query: &'a Query, answers: &'a Answers<'a>) -> Self {
        Self { query, answers, given: vec![0; WINDOW * query.concepts().len()] }
    }

    /// Gives the collector every listing in `docs` that has enough credit and no excluded term.
    pub(super) fn scan(
        &mut self,
        segment: &Segment,
        docs: Range<DocId>,
        collector: &mut impl Collector,
    ) -> Result<()> {
        if docs.is_empty() {
            return Ok(());
        }
        let (mut lists, mut exclusions) = (self.lists(segment)?, self.exclusions(segment)?);
        let concepts = self.query.concepts().len();
        let mut credits = vec![0.0; concepts];
        let (mut start, mut least_credit) = (docs.start, f32::NAN);
        loop {
            if collector.least_credit() != least_credit {
                least_credit = collector.least_credit();
                let mut dispensable = Dispensable::new(self.query, least_credit);
                for list in &mut lists {
                    let credit = self.answers.credit(list.answer);
                    list.is_essential = !dispensable.take(list.concept, credit);
                }
            }
            let essential = lists.iter().filter(|list| list.is_essential);
            start = start.max(essential.map(|list| list.next).min().unwrap_or(TERMINATED));
            if start >= docs.end {
                return Ok(());
            }
            let window = start..docs.end.min(start + WINDOW as DocId);
            let mut candidates = Candidates([0; _]);
            let mut give = |offset: usize, concept: usize, answer: AnswerId| {
                let best = &mut self.given[offset * concepts + concept];
                *best = answer.max(*best);
            };

            for list in lists.iter_mut().filter(|list| list.is_essential) {
                let (concept, answer) = (list.concept, list.answer);
                list.visit(&window, std::convert::identity, |offset| {
                    candidates.insert(offset);
                    give(offset, concept, answer);
                });
            }
            let next_candidate =
                |doc| start + candidates.first_from((doc - start) as usize) as DocId;
            for list in lists.iter_mut().filter(|list| !list.is_essential) {
                let (concept, answer) = (list.concept, list.answer);
                list.visit(&window, next_candidate, |offset| {
                    if candidates.contains(offset) {
                        give(offset, concept, answer);
                    }
                });
            }
            let mut admitted = Candidates(candidates.0);
            for list in &mut exclusions {
                list.visit(&window, next_candidate, |offset| admitted.remove(offset));
            }

            for offset in candidates.iter() {
                let given = &mut self.given[offset * concepts..][..concepts];
                let mut total = 0.0;
                for (credit, &answer) in credits.iter_mut().zip(&*given) {
                    *credit = self.answers.credit(answer);
                    total += *credit;
                }
                if total >= least_credit && admitted.contains(offset) {
                    collector.collect(start + offset as DocId, given, &credits);
                }
                given.fill(0);
            }
            start = window.end;
        }
    }

    /// The lists that give credit, the longest first.
    fn lists(&self, segment: &Segment) -> Result<Vec<List>> {
        let mut found = Vec::new();
        for roles in self.answers.by_term.chunks(Role::ALL.len()) {
            for_each_role(segment, roles[0].0.term, |role, term| {
                let answers = roles.iter().filter(|(answer, _)| answer.role == role);
                found.extend(answers.map(|(answer, id)| (term.clone(), answer.concept, *id)));
            })?;
        }
        found.sort_unstable_by_key(|(term, ..)| !term.doc_freq);
        let mut lists = Vec::with_capacity(found.len());
        for (term, concept, answer) in found {
            lists.push(open(segment, &term, concept, answer)?);
        }
        Ok(lists)
    }

    fn exclusions(&self, segment: &Segment) -> Result<Vec<List>> {
        let mut found = Vec::new();
        for excluded in self.query.exclusions() {
            for_each_role(segment, excluded, |role, term| {
                found.extend(role.excludes().then(|| term.clone()));
            })?;
        }
        found.iter().map(|term| open(segment, term, 0, 0)).collect()
    }
}

fn open(segment: &Segment, term: &TermInfo, concept: usize, answer: AnswerId) -> Result<List> {
    let postings = segment.terms.read_block_postings_from_terminfo(term, Basic)?;
    let next = postings.docs().first().copied().unwrap_or(0);
    Ok(List { postings, concept, answer, is_essential: true, next })
}

/// A role's byte sorts before any letter, so a term's roles lie together in the dictionary.
fn for_each_role(
    segment: &Segment,
    text: &str,
    mut visit: impl FnMut(Role, &TermInfo),
) -> Result<()> {
    let last_role = Role::ALL.iter().map(|role| role.byte()).max().unwrap_or_default();
    let last = [text.as_bytes(), &[last_role]].concat();
    let mut terms = segment.terms.terms().range().gt(text).le(&last).into_stream()?;
    while let Some((key, term)) = terms.next() {
        if let [byte] = key[text.len()..]
            && let Some(role) = Role::from_byte(byte)
        {
            visit(role, term);
        }
    }
    Ok(())
}
