//! The listings of a search or a catalogue with their facets, as they wait to be counted.

use std::ops::Range;
use std::sync::Arc;

use iwant_core::Amount;
use iwant_core::name::stable_hash;
use iwant_read::Facet;
use rustc_hash::FxHashMap;

use super::{Keys, Standing};

/// Listings with their facets, to be counted as products.
#[derive(Debug, Default)]
pub struct Tally {
    /// The listings that came one by one.
    loose: Part,
    parts: Vec<Part>,
    /// Set if the listings here are only some of so many.
    pub sample_of: Option<u64>,
}

/// Listings that name their facets by positions in one glossary.
#[derive(Debug, Default)]
pub struct Part {
    pub(super) glossary: Arc<Glossary>,
    listings: Vec<(Counted, Range<u32>)>,
    /// For each listing in turn, the positions of its facets.
    facet_lists: Vec<u32>,
}

/// Facets, each with hashes by which it is counted without a look at its text.
#[derive(Clone, Debug, Default)]
pub struct Glossary {
    pub(super) facets: Vec<Facet>,
    pub(super) hashes: Vec<Hashes>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Hashes {
    pub(super) name: u64,
    /// Of the name and the value, whose letter case makes no difference.
    pub(super) facet: u64,
    /// Of the value as it was written.
    pub(super) spelling: u64,
}

/// What the count needs of one listing.
#[derive(Clone, Copy, Debug)]
pub struct Counted {
    /// What it counts as: its product, or itself if variants are not grouped.
    pub keys: Keys,
    /// Of twins, those of the first one's source count.
    pub standing: Standing,
    /// The [hash](Tally::source_key) of its source's name.
    pub source: u64,
    /// Its price, with the ISO 4217 number of its currency.
    pub price: (Amount, u16),
}

impl Glossary {
    /// Adds a facet, and returns its position.
    pub fn add(&mut self, facet: Facet) -> u32 {
        self.hashes.push(Hashes {
            name: stable_hash(&[&facet.name]),
            facet: stable_hash(&[&facet.name, &facet.value.to_lowercase()]),
            spelling: stable_hash(&[&facet.value]),
        });
        self.facets.push(facet);
        self.facets.len() as u32 - 1
    }
}

impl Part {
    /// One without listings, and with room for so many.
    pub fn new(glossary: Arc<Glossary>, listings: usize) -> Self {
        Self { glossary, listings: Vec::with_capacity(listings), facet_lists: Vec::new() }
    }

    /// Adds a listing, with the positions of its facets.
    pub fn add(&mut self, listing: Counted, facets: &[u32]) {
        let start = self.facet_lists.len() as u32;
        self.facet_lists.extend(facets.iter().copied());
        self.listings.push((listing, start..self.facet_lists.len() as u32));
    }

    pub(super) fn listings(&self) -> impl ExactSizeIterator<Item = (&Counted, &[u32])> {
        self.listings.iter().map(|(listing, facets)| {
            (listing, &self.facet_lists[facets.start as usize..facets.end as usize])
        })
    }
}

impl Tally {
    /// A key that sorts as the names of sources do, as far as their first letters tell.
    pub fn source_key(name: &str) -> u64 {
        let mut key = stable_hash(&[name]).to_be_bytes();
        key[..6].fill(0);
        key.iter_mut().take(6).zip(name.bytes()).for_each(|(byte, letter)| *byte = letter);
        u64::from_be_bytes(key)
    }

    /// Adds a listing with its facets.
    pub fn add(&mut self, listing: Counted, facets: Vec<Facet>) {
        let glossary = Arc::make_mut(&mut self.loose.glossary);
        let positions: Vec<_> = facets.into_iter().map(|facet| glossary.add(facet)).collect();
        self.loose.add(listing, &positions);
    }

    /// Adds many listings.
    pub fn add_part(&mut self, part: Part) {
        self.parts.push(part);
    }

    pub(crate) fn absorb(&mut self, other: Self) {
        self.parts.extend(other.into_parts());
    }

    pub(super) fn into_parts(mut self) -> Vec<Part> {
        self.parts.push(self.loose);
        self.parts
    }
}

/// An offer that several sources have counts for the one whose listing comes first.
pub(super) fn drop_twins(parts: &mut [Part]) {
    let listings = parts.iter().flat_map(|part| &part.listings).map(|(listing, _)| listing);
    let source = listings.clone().next().map(|first| first.source);
    if listings.clone().all(|listing| Some(listing.source) == source) {
        return;
    }
    let mut firsts = FxHashMap::default();
    for Counted { keys, standing, source, .. } in listings {
        let first = firsts.entry(keys.offer).or_insert((*standing, *source));
        *first = (*first).min((*standing, *source));
    }
    for part in parts {
        part.listings.retain(|(it, _)| it.keys.offer == 0 || firsts[&it.keys.offer].1 == it.source);
    }
}
