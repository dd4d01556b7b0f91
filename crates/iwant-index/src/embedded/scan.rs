//! Walking one segment's posting lists, a window of listings at a time.
//!
//! The essential lists (see [`Dispensable`]) name a window's candidates. The others only add to
//! those candidates' credits, and skip the blocks that have none.

use std::io;
use std::ops::Range;
use std::time::{Duration, Instant};

use iwant_match::relevance::{Dispensable, Grade, Relevance};
use iwant_read::{Exclusion, Role, is_identity};
use tantivy::postings::{BlockSegmentPostings, TermInfo};
use tantivy::schema::IndexRecordOption::Basic;
use tantivy::{DocId, Result, TERMINATED};

use super::answers::{AnswerId, Answers};
use super::segment::{Segment, prefetch};
use super::window::{Offsets, WINDOW};

/// When a scan gives up, if ever.
#[derive(Clone, Copy)]
pub(super) struct Deadline(Option<Instant>);

impl Deadline {
    pub(super) const NONE: Self = Self(None);

    pub(super) fn after(time: Duration) -> Self {
        Self(Some(Instant::now() + time))
    }

    fn check(self) -> io::Result<()> {
        let is_past = self.0.is_some_and(|deadline| Instant::now() > deadline);
        if is_past { Err(io::ErrorKind::TimedOut.into()) } else { Ok(()) }
    }
}

/// What a scan is for.
pub(super) trait Collector {
    /// Listings whose credits add up to less are of no use. It never falls.
    fn least_credit(&mut self) -> f32;

    /// Considers a listing, with its answer to each concept and whether it is among the near ones.
    fn collect(&mut self, doc: DocId, given: &[AnswerId], is_near: bool);
}

/// The listings that have one term in one role.
struct List<'a> {
    postings: Postings<'a>,
    concept: usize,
    answer: AnswerId,
    is_essential: bool,
    /// No listing before this is left in the list.
    next: DocId,
}

#[expect(clippy::large_enum_variant, reason = "nearly all lists are of the large kind")]
enum Postings<'a> {
    Packed(BlockSegmentPostings),
    Plain(&'a [DocId]),
}

impl Postings<'_> {
    /// Some of the listings from one on, or none at the end.
    fn seek(&mut self, first: DocId) -> &[DocId] {
        match self {
            Self::Packed(blocks) => {
                let start = blocks.seek(first);
                blocks.docs().get(start..).unwrap_or_default()
            }
            Self::Plain(docs) => &docs[docs.partition_point(|&doc| doc < first)..],
        }
    }
}

impl List<'_> {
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
            let block = self.postings.seek(wanted);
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

/// Scans segments for one query.
pub(super) struct Scanner<'a> {
    relevance: &'a Relevance,
    pub(super) answers: &'a Answers<'a>,
    /// For each listing of the window, its best answer to each concept. Between windows, none.
    given: Vec<AnswerId>,
    /// The window's candidates.
    offsets: Vec<usize>,
    deadline: Deadline,
}

impl<'a> Scanner<'a> {
    pub(super) fn new(
        relevance: &'a Relevance,
        answers: &'a Answers<'a>,
        deadline: Deadline,
    ) -> Self {
        let given = vec![0; WINDOW * relevance.concepts().len()];
        Self { relevance, answers, given, offsets: Vec::new(), deadline }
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
            self.deadline.check()?;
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
            let mut candidates = Offsets::NONE;
            near.iter()
                .take_while(|&&doc| doc < window.end)
                .for_each(|doc| candidates.insert((doc - start) as usize));
            let are_near = candidates.clone();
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
                    // A branch here would be mispredicted half of the time.
                    give(offset, concept, answer * AnswerId::from(candidates.contains(offset)));
                });
            }
            let mut excluded = Offsets::NONE;
            for [terms, excuses] in &mut exclusions {
                let mut having = Offsets::NONE;
                terms.iter_mut().for_each(|list| {
                    list.visit(&window, next_candidate, |offset| having.insert(offset))
                });
                excuses.iter_mut().for_each(|list| {
                    list.visit(&window, next_candidate, |offset| having.remove(offset))
                });
                excluded.insert_all(&having);
            }

            candidates.list_in(&mut self.offsets);
            self.hand_over(segment, start, (least_credit, &are_near), &excluded, collector);
            start = window.end;
        }
    }

    /// Gives the collector those of a window's candidates that have enough credit or are near, and
    /// forgets the answers of all.
    fn hand_over(
        &mut self,
        segment: &Segment,
        start: DocId,
        (least_credit, are_near): (f32, &Offsets),
        excluded: &Offsets,
        collector: &mut impl Collector,
    ) {
        let Self { relevance, answers, given, offsets, .. } = self;
        let concepts = relevance.concepts().len();
        let doc = |offset: usize| start + offset as DocId;
        let mut kept = 0;
        for at in 0..offsets.len() {
            let offset = offsets[at];
            let own = &given[offset * concepts..][..concepts];
            let total: f32 = own.iter().map(|&answer| answers.get(answer).credit).sum();
            offsets.swap(kept, at);
            kept += usize::from((total >= least_credit) | are_near.contains(offset));
        }
        prefetch(offsets[..kept].iter().map(|&offset| segment.title_words(doc(offset)).into()));
        for &offset in &offsets[..kept] {
            let own = &given[offset * concepts..][..concepts];
            if !excluded.contains(offset) || answers.get(own[concepts - 1]).grade == Grade::Exact {
                collector.collect(doc(offset), own, are_near.contains(offset));
            }
        }
        if offsets.len() > WINDOW / 32 {
            given.fill(0);
        } else {
            offsets.iter().for_each(|offset| given[offset * concepts..][..concepts].fill(0));
        }
    }

    /// The lists that give credit, the longest first.
    fn lists<'s>(&self, segment: &'s Segment) -> Result<Vec<List<'s>>> {
        let mut found = Vec::new();
        for form in self.answers.forms.iter().filter(|form| !is_identity(form.term)) {
            for_each_role(segment, form.term, |role, term| {
                found.push((term.clone(), form.concept, form.answer(role)));
            })?;
        }
        found.sort_unstable_by_key(|(term, ..)| !term.doc_freq);
        let mut lists = Vec::with_capacity(found.len());
        for (term, concept, answer) in found {
            lists.push(open(segment, &term, concept, answer)?);
        }
        for form in self.answers.forms.iter().filter(|form| is_identity(form.term)) {
            if let docs @ &[next, ..] = segment.named(form.term) {
                let (postings, concept, answer) =
                    (Postings::Plain(docs), form.concept, form.answer(Role::Head));
                lists.push(List { postings, concept, answer, is_essential: true, next });
            }
        }
        Ok(lists)
    }

    /// For each exclusion, the lists of the listings that it leaves out, and of those that it spares.
    fn exclusions(&self, segment: &Segment) -> Result<Vec<[Vec<List<'static>>; 2]>> {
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
            .map(|Exclusion { terms, unless, .. }| Ok([lists(terms)?, lists(unless)?]))
            .collect()
    }
}

fn open(
    segment: &Segment,
    term: &TermInfo,
    concept: usize,
    answer: AnswerId,
) -> Result<List<'static>> {
    let postings = segment.terms.read_block_postings_from_terminfo(term, Basic)?;
    let next = postings.docs().first().copied().unwrap_or(0);
    Ok(List { postings: Postings::Packed(postings), concept, answer, is_essential: true, next })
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
