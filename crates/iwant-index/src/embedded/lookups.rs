//! A segment's columns and postings turned round. Each is built when a search first needs it, so an
//! import pays for none, and a catalogue only for those that its buyers use.

use std::sync::{Arc, OnceLock};

use iwant_core::Amount;
use iwant_match::catalogue::{Glossary, Keys, Tally};
use tantivy::schema::IndexRecordOption::Basic;
use tantivy::{DocId, InvertedIndexReader, Result, SegmentReader};

use super::layout::{self, LAYOUT};

#[derive(Default)]
pub(super) struct Lookups {
    /// Ties at the end of a page can be thousands, and each is settled by its key's rank.
    pub(super) key_ranks: OnceLock<Vec<u32>>,
    pub(super) outlines: OnceLock<Vec<Outline>>,
    pub(super) gists: OnceLock<Vec<u64>>,
    pub(super) by_product: ByValue,
    pub(super) by_offer: ByValue,
    pub(super) by_gist: ByValue,
    pub(super) by_identity: ByValue,
    pub(super) facets: OnceLock<Result<Facets>>,
}

impl Lookups {
    /// Whether those of a search by words are.
    pub(super) fn are_built(&self, with_twins: bool) -> bool {
        self.key_ranks.get().is_some()
            && self.outlines.get().is_some()
            && self.by_identity.0.get().is_some()
            && (!with_twins || self.by_offer.0.get().is_some())
    }
}

/// What most searches need of a listing, side by side. Its columns would be seven reads apart.
#[derive(Clone, Copy)]
pub(super) struct Outline {
    pub(super) price: Amount,
    pub(super) first_of_the_facts: u64,
    pub(super) keys: Keys,
}

/// A segment's listings in the order of one column.
#[derive(Default)]
pub(super) struct ByValue(OnceLock<(Vec<u64>, Vec<DocId>)>);

impl ByValue {
    /// The listings that have a value, deleted or not. `column` gives every value with its listing.
    pub(super) fn docs<I>(&self, column: impl FnOnce() -> I, value: u64) -> &[DocId]
    where
        I: Iterator<Item = (u64, DocId)>,
    {
        let (values, docs) = self.0.get_or_init(|| {
            let mut rows: Vec<_> = column().collect();
            rows.sort_unstable();
            rows.into_iter().unzip()
        });
        let start = values.partition_point(|&other| other < value);
        &docs[start..start + values[start..].iter().take_while(|&&other| other == value).count()]
    }
}

/// Each listing's facets and source.
pub(super) struct Facets {
    pub(super) glossary: Arc<Glossary>,
    /// Where each listing's positions in the glossary start within `lists`.
    starts: Vec<u32>,
    lists: Vec<u32>,
    sources: Vec<u64>,
    source_of: Vec<u32>,
}

impl Facets {
    pub(super) fn read(segment: &SegmentReader) -> Result<Self> {
        let docs = segment.max_doc() as usize;
        let (mut rows, mut glossary) = (Vec::new(), Glossary::default());
        for_each_posting(
            &*segment.inverted_index(LAYOUT.facet)?,
            |term| glossary.add(layout::read_facet(term)),
            |facet, doc| rows.push((doc, facet)),
        )?;
        rows.sort_unstable();
        let mut starts = vec![0; docs + 1];
        rows.iter().for_each(|&(doc, _)| starts[doc as usize + 1] += 1);
        (1..=docs).for_each(|doc| starts[doc] += starts[doc - 1]);

        let mut source_of = vec![0; docs];
        let sources = for_each_posting(
            &*segment.inverted_index(LAYOUT.source)?,
            Tally::source_key,
            |source, doc| {
                source_of[doc as usize] = source;
            },
        )?;
        Ok(Self {
            glossary: Arc::new(glossary),
            starts,
            lists: rows.into_iter().map(|(_, facet)| facet).collect(),
            sources,
            source_of,
        })
    }

    pub(super) fn of(&self, doc: DocId) -> &[u32] {
        &self.lists[self.starts[doc as usize] as usize..self.starts[doc as usize + 1] as usize]
    }

    pub(super) fn source(&self, doc: DocId) -> u64 {
        match self.sources[..] {
            [only] => only,
            _ => self.sources[self.source_of[doc as usize] as usize],
        }
    }
}

/// Visits each listing of each term with the term's position, and returns the terms as `read`.
fn for_each_posting<T>(
    field: &InvertedIndexReader,
    mut read: impl FnMut(&str) -> T,
    mut visit: impl FnMut(u32, DocId),
) -> Result<Vec<T>> {
    let (mut terms, mut all) = (field.terms().stream()?, Vec::new());
    while let Some((text, term)) = terms.next() {
        let mut postings = field.read_block_postings_from_terminfo(term, Basic)?;
        while !postings.docs().is_empty() {
            postings.docs().iter().for_each(|&doc| visit(all.len() as u32, doc));
            postings.advance();
        }
        all.push(read(&String::from_utf8_lossy(text)));
    }
    Ok(all)
}
