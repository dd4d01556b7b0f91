//! How a listing lies in the index.

use std::sync::LazyLock;

use iwant_match::Reader;
use iwant_match::indexing::{Entry, twin_key};
use tantivy::schema::{BytesOptions, FAST, Field, STORED, Schema};
use tantivy::store::Compressor;
use tantivy::{IndexSettings, IndexSortByField, Order, TantivyDocument};

/// Raise it with any change to this file, and indexes are built again.
pub(super) const VERSION: u32 = 2;

pub(super) const KEY: &str = "key";
pub(super) const PRICE: &str = "price";
pub(super) const SHAPE: &str = "shape";
pub(super) const FACTS: &str = "facts";

/// A page reads listings from all over, so a block holds only a few. So few would hardly compress.
const BLOCK_BYTES: usize = 2048;

pub(super) struct Layout {
    pub(super) schema: Schema,
    /// See [`key`].
    pub(super) key: Field,
    /// Each term followed by the byte of its role, so that a posting list has one credit.
    pub(super) terms: Field,
    pub(super) twin: Field,
    pub(super) source: Field,
    pub(super) currency: Field,
    /// The [`Entry`], as JSON.
    pub(super) entry: Field,
    price: Field,
    shape: Field,
    facts: Field,
}

pub(super) static LAYOUT: LazyLock<Layout> = LazyLock::new(|| {
    let mut schema = Schema::builder();
    let indexed = || BytesOptions::default().set_indexed();
    Layout {
        key: schema.add_bytes_field(KEY, indexed().set_fast()),
        terms: schema.add_bytes_field("terms", indexed()),
        twin: schema.add_bytes_field("twin", indexed()),
        source: schema.add_bytes_field("source", indexed()),
        currency: schema.add_bytes_field("currency", indexed()),
        entry: schema.add_text_field("entry", STORED),
        price: schema.add_u64_field(PRICE, FAST),
        shape: schema.add_u64_field(SHAPE, FAST),
        facts: schema.add_u64_field(FACTS, FAST),
        schema: schema.build(),
    }
});

/// Listings lie in order of price, so a budget is a range of them that a search stays within.
pub(super) fn settings() -> IndexSettings {
    IndexSettings {
        sort_by_field: Some(IndexSortByField { field: PRICE.into(), order: Order::Asc }),
        docstore_compression: Compressor::None,
        docstore_blocksize: BLOCK_BYTES,
        docstore_compress_dedicated_thread: false,
        ..IndexSettings::default()
    }
}

/// Names a listing. Keys sort as ties are settled: by source, then id.
pub(super) fn key(source: &str, source_id: &str) -> Vec<u8> {
    [source.as_bytes(), &[0], source_id.as_bytes()].concat()
}

pub(super) fn document(
    entry: &Entry,
    key: &[u8],
    reader: &Reader,
) -> tantivy::Result<TantivyDocument> {
    let (layout, listing) = (&*LAYOUT, &entry.listing);
    let reading = reader.read_listing(listing);
    let mut document = TantivyDocument::new();
    document.add_bytes(layout.key, key);
    let mut bytes = Vec::new();
    for (term, role) in reading.terms() {
        bytes.extend(term.as_bytes());
        bytes.push(role.byte());
        document.add_bytes(layout.terms, &bytes);
        bytes.clear();
    }
    if let Some(twin) = twin_key(listing) {
        document.add_bytes(layout.twin, &twin);
    }
    document.add_bytes(layout.source, entry.source.as_bytes());
    document.add_bytes(layout.currency, listing.price_currency.code().as_bytes());
    document.add_text(layout.entry, serde_json::to_string(entry)?);
    document.add_u64(layout.price, listing.price_cents.0);
    document.add_u64(layout.shape, reading.shape().0.into());
    for word in reading.facts().pack() {
        document.add_u64(layout.facts, word);
    }
    Ok(document)
}
