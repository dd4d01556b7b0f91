//! One immutable part of the index, with its columns open.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use iwant_core::Amount;
use iwant_core::name::stable_hash;
use iwant_core::rules::{Criteria, Facts};
use iwant_match::catalogue::{Entry, Keys, Kin};
use tantivy::columnar::{BytesColumn, Column, ColumnValues, TermOrdHit};
use tantivy::postings::TermInfo;
use tantivy::schema::{Field, IndexRecordOption::Basic, Value as _};
use tantivy::store::StoreReader;
use tantivy::{
    DocId, DocSet as _, InvertedIndexReader, Result, SegmentReader, TERMINATED, TantivyDocument,
    TantivyError,
};

use super::layout::{
    ADDED, FACTS, GIST, IDENTITIES, KEY, LAYOUT, OFFER, PRICE, PRODUCT, TITLE_WORDS,
};
use super::lookups::{Facets, Lookups, Outline};

pub(super) struct Segment {
    pub(super) reader: SegmentReader,
    pub(super) terms: Arc<InvertedIndexReader>,
    pub(super) keys: Arc<InvertedIndexReader>,
    key_order: BytesColumn,
    prices: Arc<dyn ColumnValues>,
    products: Arc<dyn ColumnValues>,
    offers: Arc<dyn ColumnValues>,
    gists: Arc<dyn ColumnValues>,
    added: Arc<dyn ColumnValues>,
    /// Every candidate needs its own, so they are unpacked once.
    title_words: Arc<[u8]>,
    lookups: Arc<Lookups>,
    facts: Column<u64>,
    identities: Column<u64>,
    entries: StoreReader,
}

impl Segment {
    /// Opens a segment, which may be one of those that were open `before`.
    pub(super) fn open(reader: SegmentReader, before: &[Self]) -> Result<Self> {
        let columns = reader.fast_fields();
        let (title_words, lookups) =
            match before.iter().find(|old| old.reader.segment_id() == reader.segment_id()) {
                Some(old) => (Arc::clone(&old.title_words), Arc::clone(&old.lookups)),
                None => (
                    columns.u64(TITLE_WORDS)?.values.iter().map(|words| words as u8).collect(),
                    Arc::default(),
                ),
            };
        Ok(Self {
            terms: reader.inverted_index(LAYOUT.terms)?,
            keys: reader.inverted_index(LAYOUT.key)?,
            key_order: columns
                .bytes(KEY)?
                .ok_or_else(|| TantivyError::FieldNotFound(KEY.into()))?,
            prices: columns.column_first_or_default(PRICE)?,
            products: columns.column_first_or_default(PRODUCT)?,
            offers: columns.column_first_or_default(OFFER)?,
            gists: columns.column_first_or_default(GIST)?,
            added: columns.column_first_or_default(ADDED)?,
            title_words,
            lookups,
            facts: columns.u64(FACTS)?,
            identities: columns.u64(IDENTITIES)?,
            entries: reader.get_store_reader(0)?,
            reader,
        })
    }

    pub(super) fn is_warm(&self, with_twins: bool) -> bool {
        self.lookups.are_built(with_twins)
    }

    /// Builds the lookups of a search by words, by using each once.
    pub(super) fn warm_up(&self, with_twins: bool) {
        let offer = self.keys(0).offer;
        self.key_rank(0);
        self.named("");
        if with_twins {
            self.kin(Kin::Twins, offer).next();
        }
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
        let (least, most) = (*prices.start(), *prices.end());
        let start = if least == Amount(0) { 0 } else { count_while(&|price| price < least) };
        start..count_while(&|price| price <= most)
    }

    pub(super) fn price(&self, doc: DocId) -> Amount {
        Amount(self.prices.get_val(doc))
    }

    pub(super) fn title_words(&self, doc: DocId) -> u8 {
        self.title_words[doc as usize]
    }

    pub(super) fn product(&self, doc: DocId) -> u64 {
        self.outline(doc).keys.product
    }

    fn outline(&self, doc: DocId) -> Outline {
        let read = |doc| Outline {
            price: self.price(doc),
            first_of_the_facts: self.facts.first(doc).unwrap_or_default(),
            keys: Keys { product: self.products.get_val(doc), offer: self.offers.get_val(doc) },
        };
        let all = || (0..self.reader.max_doc()).map(read).collect();
        self.lookups.outlines.get_or_init(all)[doc as usize]
    }

    /// Reads no more facts than it takes to judge by these criteria.
    pub(super) fn read_facts_for(&self, doc: DocId, facts: &mut Facts, criteria: &Criteria) {
        if criteria.needs_few_facts() {
            let Outline { price, first_of_the_facts, .. } = self.outline(doc);
            facts.unpack(price, [first_of_the_facts].into_iter(), false);
        } else {
            self.read_facts(doc, facts, criteria.needs_all_facts());
        }
    }

    pub(super) fn keys(&self, doc: DocId) -> Keys {
        self.outline(doc).keys
    }

    pub(super) fn gist(&self, doc: DocId) -> u64 {
        self.lookups.gists.get_or_init(|| self.gists.iter().collect())[doc as usize]
    }

    pub(super) fn added(&self, doc: DocId) -> u64 {
        self.added.get_val(doc)
    }

    pub(super) fn read_facts(&self, doc: DocId, facts: &mut Facts, in_full: bool) {
        facts.unpack(self.price(doc), self.facts.values_for_doc(doc), in_full);
    }

    /// The listings that have a key and are not deleted.
    pub(super) fn kin(&self, kin: Kin, key: u64) -> impl Iterator<Item = DocId> {
        let docs = match kin {
            Kin::Variants => self.lookups.by_product.docs(|| self.products.iter().zip(0..), key),
            Kin::Twins => self.lookups.by_offer.docs(|| self.offers.iter().zip(0..), key),
        };
        docs.iter().copied().filter(|&doc| !self.reader.is_deleted(doc))
    }

    /// The listings that have one of these gists, in order.
    pub(super) fn with_gists(&self, gists: &[u64]) -> Vec<DocId> {
        let mut docs: Vec<_> = gists
            .iter()
            .flat_map(|&gist| self.lookups.by_gist.docs(|| self.gists.iter().zip(0..), gist))
            .copied()
            .collect();
        docs.sort_unstable();
        docs
    }

    /// The listings that have an [identity](iwant_read::is_identity), in order.
    pub(super) fn named(&self, identity: &str) -> &[DocId] {
        let own = |doc| self.identities.values_for_doc(doc).map(move |value| (value, doc));
        let column = || (0..self.reader.max_doc()).flat_map(own);
        self.lookups.by_identity.docs(column, stable_hash(&[identity]))
    }

    pub(super) fn facets(&self) -> Result<&Facets> {
        self.lookups
            .facets
            .get_or_init(|| Facets::read(&self.reader))
            .as_ref()
            .map_err(Clone::clone)
    }

    /// How many of this segment's keys sort before the listing's own.
    pub(super) fn key_rank(&self, doc: DocId) -> u64 {
        let unpack = || self.key_order.ords().values.iter().map(|rank| rank as u32).collect();
        self.lookups.key_ranks.get_or_init(unpack)[doc as usize].into()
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

/// In a loop that does nothing else, the processor waits for many reads at once.
pub(super) fn prefetch(reads: impl Iterator<Item = u64>) {
    std::hint::black_box(reads.fold(0, u64::wrapping_add));
}
