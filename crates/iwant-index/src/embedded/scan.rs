//! Walking one segment's posting lists, a window of listings at a time.
//!
//! The essential lists (see [`Dispensable`]) name a window's candidates. The others only add to
//! those candidates' credits, and skip the blocks that have none.

use std::ops::Range;

use iwant_match::relevance::{Dispensable, Grade, Relevance};
use iwant_read::{Exclusion, Role};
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

    /// Considers a listing, with its answer to each concept.
    fn collect(&mut self, doc: DocId, given: &[AnswerId]);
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
    relevance: &'a Relevance,
    pub(super) answers: &'a Answers<'a>,
    /// For each listing of the window, its best answer to each concept. Between windows, none.
    given: Vec<AnswerId>,
}

impl<'a> Scanner<'a> {
    pub(super) fn new(relevance: &'a Relevance, answers: &'a Answers<'a>) -> Self {
        Self { relevance, answers, given: vec![0; WINDOW * relevance.concepts().len()] }
    }

    /// Gives the collector every listing in `docs` that has no excluded term, and has enough credit
    /// or is among the sorted `near` ones.
    pub(super) fn scan(
        &mut self,
        segment: &Segment,
        docs: Range<DocId>,
        mut near: &[DocId],
        collector: &mut impl Collector,
    ) -> Result<()> {
        if docs.is_empty() {
            return Ok(());
        }
        let (mut lists, mut exclusions) = (self.lists(segment)?, self.exclusions(segment)?);
        let concepts = self.relevance.concepts().len();
        let (mut start, mut least_credit) = (docs.start, f32::NAN);
        loop {
            if collector.least_credit() != least_credit {
                least_credit = collector.least_credit();
                let mut dispensable = Dispensable::new(self.relevance, least_credit);
                for list in &mut lists {
                    let credit = self.answers.get(list.answer).credit;
                    list.is_essential = !dispensable.take(list.concept, credit);
                }
            }
            let essential = lists.iter().filter(|list| list.is_essential);
            near = &near[near.partition_point(|&doc| doc < start)..];
            let nexts = essential.map(|list| list.next).chain(near.first().copied());
            start = start.max(nexts.min().unwrap_or(TERMINATED));
            if start >= docs.end {
                return Ok(());
            }
            let window = start..docs.end.min(start + WINDOW as DocId);
            let mut candidates = Candidates([0; _]);
            near.iter()
                .take_while(|&&doc| doc < window.end)
                .for_each(|doc| candidates.insert((doc - start) as usize));
            let are_near = Candidates(candidates.0);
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
            let mut excluded = Candidates([0; _]);
            for (terms, excuses) in &mut exclusions {
                let mut having = Candidates([0; _]);
                terms.iter_mut().for_each(|list| {
                    list.visit(&window, next_candidate, |offset| having.insert(offset))
                });
                excuses.iter_mut().for_each(|list| {
                    list.visit(&window, next_candidate, |offset| having.remove(offset))
                });
                excluded.0.iter_mut().zip(having.0).for_each(|(all, own)| *all |= own);
            }

            for offset in candidates.iter() {
                let given = &mut self.given[offset * concepts..][..concepts];
                let total: f32 = given.iter().map(|&answer| self.answers.get(answer).credit).sum();
                let is_itself = || self.answers.get(given[concepts - 1]).grade == Grade::Exact;
                if (total >= least_credit || are_near.contains(offset))
                    && (!excluded.contains(offset) || is_itself())
                {
                    collector.collect(start + offset as DocId, given);
                }
                given.fill(0);
            }
            start = window.end;
        }
    }

    /// The lists that give credit, the longest first.
    fn lists(&self, segment: &Segment) -> Result<Vec<List>> {
        let mut found = Vec::new();
        for form in &self.answers.forms {
            for_each_role(segment, form.term, |role, term| {
                found.push((
                    term.clone(),
                    form.concept,
                    form.by_role[usize::from(role.byte()) - 1],
                ));
            })?;
        }
        found.sort_unstable_by_key(|(term, ..)| !term.doc_freq);
        let mut lists = Vec::with_capacity(found.len());
        for (term, concept, answer) in found {
            lists.push(open(segment, &term, concept, answer)?);
        }
        Ok(lists)
    }

    /// For each exclusion, the lists of the listings that it leaves out, and of those that it spares.
    fn exclusions(&self, segment: &Segment) -> Result<Vec<(Vec<List>, Vec<List>)>> {
        let lists = |terms: &[String]| {
            let mut found = Vec::new();
            for text in terms {
                for_each_role(segment, text, |role, term| {
                    found.extend(role.excludes().then(|| term.clone()))
                })?;
            }
            found.iter().map(|term| open(segment, term, 0, 0)).collect::<Result<Vec<_>>>()
        };
        let exclusions = self.relevance.wording().exclusions.iter();
        exclusions
            .map(|Exclusion { terms, unless, .. }| Ok((lists(terms)?, lists(unless)?)))
            .collect()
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
