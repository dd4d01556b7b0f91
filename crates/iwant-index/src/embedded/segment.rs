//! One immutable part of the index, with its columns open.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use iwant_core::Amount;
use iwant_core::rules::Facts;
use iwant_match::Shape;
use iwant_match::indexing::Entry;
use tantivy::columnar::{BytesColumn, Column, ColumnValues, TermOrdHit};
use tantivy::postings::TermInfo;
use tantivy::schema::{Field, IndexRecordOption::Basic, Value as _};
use tantivy::store::StoreReader;
use tantivy::{
    DocId, DocSet as _, InvertedIndexReader, Result, SegmentReader, TERMINATED, TantivyDocument,
    TantivyError,
};

use super::layout::{FACTS, KEY, LAYOUT, PRICE, SHAPE};

pub(super) struct Segment {
    pub(super) reader: SegmentReader,
    pub(super) terms: Arc<InvertedIndexReader>,
    pub(super) keys: Arc<InvertedIndexReader>,
    pub(super) twins: Arc<InvertedIndexReader>,
    key_order: BytesColumn,
    prices: Arc<dyn ColumnValues>,
    /// Every candidate needs its own, so they are unpacked once.
    shapes: Arc<[Shape]>,
    facts: Column<u64>,
    entries: StoreReader,
}

impl Segment {
    /// Opens a segment, which may be one of those that were open `before`.
    pub(super) fn open(reader: SegmentReader, before: &[Self]) -> Result<Self> {
        let columns = reader.fast_fields();
        let shapes = match before.iter().find(|old| old.reader.segment_id() == reader.segment_id())
        {
            Some(old) => Arc::clone(&old.shapes),
            None => columns.u64(SHAPE)?.values.iter().map(|shape| Shape(shape as u8)).collect(),
        };
        Ok(Self {
            terms: reader.inverted_index(LAYOUT.terms)?,
            keys: reader.inverted_index(LAYOUT.key)?,
            twins: reader.inverted_index(LAYOUT.twin)?,
            key_order: columns
                .bytes(KEY)?
                .ok_or_else(|| TantivyError::FieldNotFound(KEY.into()))?,
            prices: columns.column_first_or_default(PRICE)?,
            shapes,
            facts: columns.u64(FACTS)?,
            entries: reader.get_store_reader(0)?,
            reader,
        })
    }

    /// The listings whose prices lie in a range.
    pub(super) fn priced(&self, prices: &RangeInclusive<Amount>) -> Range<DocId> {
        let count_while = |is_before: &dyn Fn(Amount) -> bool| {
            let (mut low, mut high) = (0, self.reader.max_doc());
            while low < high {
                let middle = low.midpoint(high);
                if is_before(self.price(middle)) {
                    low = middle + 1;
                } else {
                    high = middle;
                }
            }
            low
        };
        count_while(&|price| price < *prices.start())..count_while(&|price| price <= *prices.end())
    }

    pub(super) fn price(&self, doc: DocId) -> Amount {
        Amount(self.prices.get_val(doc))
    }

    pub(super) fn shape(&self, doc: DocId) -> Shape {
        self.shapes[doc as usize]
    }

    pub(super) fn read_facts(&self, doc: DocId, facts: &mut Facts) {
        facts.unpack(self.price(doc), self.facts.values_for_doc(doc));
    }

    /// How many of this segment's keys sort before the listing's own.
    pub(super) fn key_rank(&self, doc: DocId) -> u64 {
        self.key_order.ords().first(doc).unwrap_or_default()
    }

    /// The least [rank](Self::key_rank) of the keys that sort after this one.
    pub(super) fn key_rank_after(&self, key: &[u8]) -> Result<u64> {
        Ok(match self.key_order.dictionary().term_ord_or_next(key)? {
            TermOrdHit::Exact(rank) => rank + 1,
            TermOrdHit::Next(rank) => rank,
        })
    }

    pub(super) fn entry(&self, doc: DocId) -> Result<Entry> {
        let document: TantivyDocument = self.entries.get(doc)?;
        let json = document.get_first(LAYOUT.entry).and_then(|value| value.as_str());
        Ok(serde_json::from_str(json.unwrap_or_default())?)
    }

    /// The listings that have a term and are not deleted.
    pub(super) fn alive(
        &self,
        field: &InvertedIndexReader,
        term: &TermInfo,
    ) -> Result<impl Iterator<Item = DocId> + use<'_>> {
        let mut postings = field.read_postings_from_terminfo(term, Basic)?;
        let docs = std::iter::successors(Some(postings.doc()), move |_| Some(postings.advance()));
        Ok(docs.take_while(|&doc| doc != TERMINATED).filter(|&doc| !self.reader.is_deleted(doc)))
    }

    /// Every text that some listing has in a field with few of them.
    pub(super) fn values(&self, field: Field) -> Result<Vec<String>> {
        let field = self.reader.inverted_index(field)?;
        let (mut terms, mut values) = (field.terms().stream()?, Vec::new());
        while let Some((text, term)) = terms.next() {
            if self.alive(&field, term)?.next().is_some() {
                values.push(String::from_utf8_lossy(text).into_owned());
            }
        }
        Ok(values)
    }
}
