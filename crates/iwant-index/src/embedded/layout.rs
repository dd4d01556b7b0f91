//! How a listing lies in the index.

use std::sync::LazyLock;

use iwant_core::name::stable_hash;
use iwant_match::catalogue::{Entry, Keys};
use iwant_match::meaning::key_of;
use iwant_read::{Facet, Reader, is_identity};
use tantivy::schema::{BytesOptions, FAST, Field, STORED, Schema, TextFieldIndexing, TextOptions};
use tantivy::store::Compressor;
use tantivy::{IndexSettings, IndexSortByField, Order, TantivyDocument};

/// Raise it with any change to this file, and indexes are built again.
pub(super) const VERSION: u32 = 6;

pub(super) const KEY: &str = "key";
pub(super) const PRICE: &str = "price";
pub(super) const TITLE_WORDS: &str = "title_words";
pub(super) const PRODUCT: &str = "product";
pub(super) const OFFER: &str = "offer";
pub(super) const GIST: &str = "gist";
pub(super) const ADDED: &str = "added";
pub(super) const FACTS: &str = "facts";
pub(super) const IDENTITIES: &str = "identities";
const COLUMNS: [&str; 6] = [PRICE, TITLE_WORDS, PRODUCT, OFFER, GIST, ADDED];

/// A page reads listings from all over, so a block holds only a few. So few would hardly compress.
const BLOCK_BYTES: usize = 1024;

/// About what a document holds besides its terms and its entry.
const OTHER_BYTES: usize = 256;

pub(super) struct Layout {
    pub(super) schema: Schema,
    /// See [`key`].
    pub(super) key: Field,
    /// Each term followed by the byte of its role, so that a posting list has one credit. They
    /// go in as one text, since tantivy walks through a document's values several times.
    pub(super) terms: Field,
    /// See [`read_facet`].
    pub(super) facet: Field,
    pub(super) source: Field,
    pub(super) currency: Field,
    /// The [`Entry`], as JSON.
    pub(super) entry: Field,
    /// One number for each listing, in the order of [`COLUMNS`].
    columns: [Field; COLUMNS.len()],
    facts: Field,
    /// Terms that no two listings share cost far less in a column than in the dictionary.
    identities: Field,
}

pub(super) static LAYOUT: LazyLock<Layout> = LazyLock::new(|| {
    let mut schema = Schema::builder();
    let indexed = || BytesOptions::default().set_indexed();
    let terms = TextFieldIndexing::default().set_tokenizer("whitespace").set_fieldnorms(false);
    Layout {
        key: schema.add_bytes_field(KEY, indexed().set_fast()),
        terms: schema.add_text_field("terms", TextOptions::default().set_indexing_options(terms)),
        facet: schema.add_bytes_field("facet", indexed()),
        source: schema.add_bytes_field("source", indexed()),
        currency: schema.add_bytes_field("currency", indexed()),
        entry: schema.add_text_field("entry", STORED),
        columns: COLUMNS.map(|name| schema.add_u64_field(name, FAST)),
        facts: schema.add_u64_field(FACTS, FAST),
        identities: schema.add_u64_field(IDENTITIES, FAST),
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

/// A facet's term is its name and its value, joined like a key.
pub(super) fn read_facet(term: &str) -> Facet {
    let (name, value) = term.split_once('\0').unwrap_or_default();
    Facet { name: name.into(), value: value.into() }
}

pub(super) fn document(
    entry: &Entry,
    key: &[u8],
    reader: &Reader,
) -> tantivy::Result<TantivyDocument> {
    let (layout, listing) = (&*LAYOUT, &entry.listing);
    let reading = reader.read_listing(listing);
    let mut json = Vec::with_capacity(512);
    serde_json::to_writer(&mut json, entry)?;
    let mut terms = String::with_capacity(512);
    for (term, role) in reading.terms().filter(|(term, _)| !is_identity(term)) {
        debug_assert!(!term.contains(|it: char| it.is_ascii_whitespace()), "{term:?}");
        terms.push_str(term);
        terms.extend([role.byte().into(), ' ']);
    }
    let mut document = TantivyDocument::with_capacity(json.len() + terms.len() + OTHER_BYTES);
    document.add_bytes(layout.key, key);
    document.add_text(layout.terms, &terms);
    for Facet { name, value } in Facet::of(listing, &reading) {
        document.add_bytes(layout.facet, &self::key(&name, &value));
    }
    document.add_bytes(layout.source, entry.source.as_bytes());
    document.add_bytes(layout.currency, listing.price_currency.code().as_bytes());
    document.add_text(layout.entry, str::from_utf8(&json).map_err(std::io::Error::other)?);
    let Keys { product, offer } = Keys::of(&entry.source, listing);
    let numbers = [
        listing.price_cents.0,
        reading.title_words().into(),
        product,
        offer,
        key_of(reading.gist()),
        entry.added,
    ];
    layout
        .columns
        .into_iter()
        .zip(numbers)
        .for_each(|(column, number)| document.add_u64(column, number));
    for word in reading.facts().pack() {
        document.add_u64(layout.facts, word);
    }
    for (term, _) in reading.terms().filter(|(term, _)| is_identity(term)) {
        document.add_u64(layout.identities, stable_hash(&[term]));
    }
    Ok(document)
}
