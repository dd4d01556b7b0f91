//! Counting products, in all and by the values of their attributes.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use iwant_core::name::stable_hash;
use iwant_core::{Amount, Currency, FacetCount};
use iwant_read::Facet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Keys, Standing};

/// Attributes in a reply, and values for each.
const SHOWN_FACETS: usize = 16;
const SHOWN_VALUES: usize = 20;

/// Listings with their facets, to be counted as products.
#[derive(Debug, Default)]
pub struct Tally {
    listings: Vec<(Counted, Range<u32>)>,
    /// For each listing in turn, the positions of its facets.
    facet_lists: Vec<u32>,
    facets: Vec<KeyedFacet>,
    positions: FxHashMap<u64, u32>,
    /// Set if the listings here are only some of so many.
    pub sample_of: Option<u64>,
}

/// A facet that is cheap to count in many tallies. Letter case makes no difference to its key.
#[derive(Clone, Debug)]
pub struct KeyedFacet {
    key: u64,
    facet: Arc<Facet>,
}

impl From<Facet> for KeyedFacet {
    fn from(facet: Facet) -> Self {
        Self { key: stable_hash(&[&facet.name, &facet.value.to_lowercase()]), facet: facet.into() }
    }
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

/// The counts of a [`Tally`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    /// How many products there are.
    pub products: u64,
    /// The lowest and highest price in the summary's currency.
    pub prices: Option<(Amount, Amount)>,
    /// The attributes, those of the most products first.
    pub facets: Vec<FacetTally>,
    /// Only so many listings of so many were counted.
    pub sample: Option<(u64, u64)>,
}

/// The counts of one attribute.
#[derive(Clone, Debug, PartialEq)]
pub struct FacetTally {
    /// Its name.
    pub name: String,
    /// Its values, the commonest first.
    pub values: Vec<ValueTally>,
}

/// The count of one value.
#[derive(Clone, Debug, PartialEq)]
pub struct ValueTally {
    /// The value.
    pub value: String,
    /// The products of which some counted variant has it.
    pub products: u64,
    /// Their lowest and highest price in the summary's currency.
    pub prices: Option<(Amount, Amount)>,
}

impl Tally {
    /// A key that sorts as the names of sources do, as far as their first letters tell.
    pub fn source_key(name: &str) -> u64 {
        let mut key = stable_hash(&[name]).to_be_bytes();
        key[..6].fill(0);
        key.iter_mut().take(6).zip(name.bytes()).for_each(|(byte, letter)| *byte = letter);
        u64::from_be_bytes(key)
    }

    /// The position under which a facet is counted.
    pub fn position(&mut self, facet: &KeyedFacet) -> u32 {
        let position = *self.positions.entry(facet.key).or_insert(self.facets.len() as u32);
        match self.facets.get_mut(position as usize) {
            Some(known) if facet.facet < known.facet => known.clone_from(facet),
            Some(_) => {}
            None => self.facets.push(facet.clone()),
        }
        position
    }

    /// Adds a listing, with the [positions](Self::position) of its facets.
    pub fn add(&mut self, listing: Counted, facets: impl IntoIterator<Item = u32>) {
        let start = self.facet_lists.len() as u32;
        self.facet_lists.extend(facets);
        self.listings.push((listing, start..self.facet_lists.len() as u32));
    }

    /// Adds a listing with its facets.
    pub fn add_with(&mut self, listing: Counted, facets: &[Facet]) {
        let positions: Vec<_> = facets.iter().map(|it| self.position(&it.clone().into())).collect();
        self.add(listing, positions);
    }

    pub(crate) fn absorb(&mut self, other: Self) {
        let positions: Vec<_> = other.facets.iter().map(|facet| self.position(facet)).collect();
        for (listing, facets) in &other.listings {
            self.add(*listing, other.facets_in(facets).iter().map(|&at| positions[at as usize]));
        }
    }

    fn facets_in(&self, list: &Range<u32>) -> &[u32] {
        &self.facet_lists[list.start as usize..list.end as usize]
    }

    /// Counts them, with prices in one currency.
    pub fn summary(mut self, currency: Currency) -> Summary {
        let counted = self.listings.len() as u64;
        self.drop_twins();
        let (mut products, mut all_prices, mut seen) = (0, None, FxHashSet::default());
        let mut counts = vec![(0, None::<(Amount, Amount)>); self.facets.len()];
        for (Counted { keys, price: (price, priced_in), .. }, facets) in &self.listings {
            let mut is_first =
                |facet| !Keys::has_variants(keys.product) || seen.insert((keys.product, facet));
            let widen = |prices: &mut Option<(Amount, Amount)>| {
                let (low, high) = prices.unwrap_or((*price, *price));
                if *priced_in == currency.numeric() {
                    *prices = Some((low.min(*price), high.max(*price)));
                }
            };
            products += u64::from(is_first(u32::MAX));
            widen(&mut all_prices);
            for &facet in self.facets_in(facets) {
                let (count, prices) = &mut counts[facet as usize];
                *count += u64::from(is_first(facet));
                widen(prices);
            }
        }

        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        for (KeyedFacet { facet, .. }, (products, prices)) in self.facets.iter().zip(counts) {
            let tally = || ValueTally { value: facet.value.clone(), products, prices };
            by_name.entry(facet.name.as_str()).or_default().extend((products > 0).then(tally));
        }
        let mut facets: Vec<_> = by_name
            .into_iter()
            .map(|(name, values)| FacetTally { name: name.into(), values })
            .collect();
        facets.retain(|facet| !facet.values.is_empty());
        for FacetTally { values, .. } in &mut facets {
            values.sort_unstable_by(|a, b| (b.products, &a.value).cmp(&(a.products, &b.value)));
        }
        facets.sort_by_cached_key(|facet| {
            Reverse((facet.is_our_own(), facet.mentions().min(products)))
        });
        let sample = self.sample_of.map(|all| (counted, all));
        Summary { products, prices: all_prices, facets, sample }
    }

    /// An offer that several sources have counts for the one whose listing comes first.
    fn drop_twins(&mut self) {
        let source = self.listings.first().map(|(first, _)| first.source);
        if self.listings.iter().all(|(listing, _)| Some(listing.source) == source) {
            return;
        }
        let mut firsts = FxHashMap::default();
        for (Counted { keys, standing, source, .. }, _) in &self.listings {
            let first = firsts.entry(keys.offer).or_insert((*standing, *source));
            *first = (*first).min((*standing, *source));
        }
        self.listings.retain(|(it, _)| it.keys.offer == 0 || firsts[&it.keys.offer].1 == it.source);
    }
}

impl FacetTally {
    /// Whether it is the kind, the brand or the place, which every catalogue can have.
    pub fn is_our_own(&self) -> bool {
        [Facet::KIND, Facet::BRAND, Facet::PLACE].contains(&self.name.as_str())
    }

    /// Its values' counts, added up.
    pub fn mentions(&self) -> u64 {
        self.values.iter().map(|value| value.products).sum()
    }

    /// Whether its first values cover enough to narrow a search by, as mileages do not.
    pub fn is_covered_by(&self, values: usize) -> bool {
        self.values.iter().take(values).map(|value| value.products).sum::<u64>() * 2
            >= self.mentions()
    }
}

impl Summary {
    /// The values of one attribute, the commonest first.
    pub fn values(&self, name: &str) -> &[ValueTally] {
        self.facets.iter().find(|facet| facet.name == name).map_or(&[], |facet| &facet.values)
    }

    /// The useful attributes with their commonest values, as a search returns them.
    pub(crate) fn shown(self) -> BTreeMap<String, Vec<FacetCount>> {
        let useful = self.facets.into_iter().filter(|it| it.name != Facet::VERTICAL);
        let useful = useful.filter(|it| it.is_our_own() || it.is_covered_by(SHOWN_VALUES));
        let counts = |values: Vec<ValueTally>| {
            let values = values.into_iter().take(SHOWN_VALUES);
            values.map(|it| FacetCount { value: it.value, count: it.products }).collect()
        };
        useful.take(SHOWN_FACETS).map(|facet| (facet.name, counts(facet.values))).collect()
    }
}
