//! Counting products, in all and by the values of their attributes.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use iwant_core::{Amount, Currency, FacetCount};
use iwant_read::Facet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::tally::{Hashes, Part, drop_twins};
use super::{Counted, Keys, Tally};

/// Attributes in a reply, and values for each.
const SHOWN_FACETS: usize = 16;
pub(crate) const SHOWN_VALUES: usize = 20;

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
    /// The counts of all its values added up, whether or not they are listed.
    pub mentions: u64,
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

#[derive(Clone, Copy, Default)]
struct Count {
    products: u64,
    prices: Option<(Amount, Amount)>,
}

/// A facet that has come up, in the spelling that sorts first.
struct Value<'a> {
    facet: &'a Facet,
    hashes: Hashes,
    count: Count,
}

#[derive(Default)]
struct Counter<'a> {
    all: Count,
    values: Vec<Value<'a>>,
    by_hash: FxHashMap<u64, u32>,
    /// Each product with variants, and a value under which it has been counted.
    seen: FxHashSet<(u64, Option<u32>)>,
}

impl Tally {
    /// Counts them, with prices in one currency, and lists up to so many values of each attribute.
    pub fn summary(self, currency: Currency, most_values: usize) -> Summary {
        let (sample_of, mut parts) = (self.sample_of, self.into_parts());
        let counted = parts.iter().map(|part| part.listings().len() as u64).sum();
        drop_twins(&mut parts);
        let mut counter = Counter::default();
        parts.iter().for_each(|part| counter.count(part, currency.numeric()));

        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        for value in &counter.values {
            by_name.entry(value.hashes.name).or_default().push(value);
        }
        let Count { products, prices } = counter.all;
        let mut facets: Vec<_> =
            by_name.into_values().map(|values| FacetTally::of(values, most_values)).collect();
        let worth = |facet: &FacetTally| (facet.is_our_own(), facet.mentions.min(products));
        facets.sort_unstable_by(|a, b| (worth(b), &a.name).cmp(&(worth(a), &b.name)));
        Summary { products, prices, facets, sample: sample_of.map(|all| (counted, all)) }
    }
}

impl<'a> Counter<'a> {
    fn count(&mut self, part: &'a Part, currency: u16) {
        // For each position in the part's glossary, that among the values.
        let mut positions = vec![None; part.glossary.facets.len()];
        for (&Counted { keys, price: (price, priced_in), .. }, facets) in part.listings() {
            let price = (priced_in == currency).then_some(price);
            let is_plain = !Keys::has_variants(keys.product);
            self.all.add(is_plain || self.seen.insert((keys.product, None)), price);
            for at in facets.iter().map(|&at| at as usize) {
                let value = *positions[at].get_or_insert_with(|| {
                    self.position(&part.glossary.facets[at], part.glossary.hashes[at])
                });
                let is_first = is_plain || self.seen.insert((keys.product, Some(value)));
                self.values[value as usize].count.add(is_first, price);
            }
        }
    }

    fn position(&mut self, facet: &'a Facet, hashes: Hashes) -> u32 {
        let position = *self.by_hash.entry(hashes.facet).or_insert(self.values.len() as u32);
        match self.values.get_mut(position as usize) {
            Some(known) if hashes.spelling != known.hashes.spelling && facet < known.facet => {
                (known.facet, known.hashes) = (facet, hashes);
            }
            Some(_) => {}
            None => self.values.push(Value { facet, hashes, count: Count::default() }),
        }
        position
    }
}

impl Count {
    fn add(&mut self, is_another_product: bool, price: Option<Amount>) {
        self.products += u64::from(is_another_product);
        if let Some(price) = price {
            let (low, high) = self.prices.unwrap_or((price, price));
            self.prices = Some((low.min(price), high.max(price)));
        }
    }
}

impl FacetTally {
    /// From at least one value.
    fn of<'a>(mut values: Vec<&Value<'a>>, most: usize) -> Self {
        let name = values[0].facet.name.clone();
        let mentions = values.iter().map(|value| value.count.products).sum();
        let order = |&value: &&Value<'a>| (Reverse(value.count.products), &value.facet.value);
        if most < values.len() {
            values.select_nth_unstable_by_key(most, order);
            values.truncate(most);
        }
        values.sort_unstable_by_key(order);
        let listed = |&Value { facet, count: Count { products, prices }, .. }| ValueTally {
            value: facet.value.clone(),
            products,
            prices,
        };
        Self { name, values: values.into_iter().map(listed).collect(), mentions }
    }

    /// Whether it is the kind, the brand or the place, which every catalogue can have.
    pub fn is_our_own(&self) -> bool {
        [Facet::KIND, Facet::BRAND, Facet::PLACE].contains(&self.name.as_str())
    }

    /// Whether its first values cover enough to narrow a search by, as mileages do not.
    pub fn is_covered_by(&self, values: usize) -> bool {
        self.values.iter().take(values).map(|value| value.products).sum::<u64>() * 2
            >= self.mentions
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
            values
                .into_iter()
                .map(|it| FacetCount { value: it.value, count: it.products })
                .collect()
        };
        useful.take(SHOWN_FACETS).map(|facet| (facet.name, counts(facet.values))).collect()
    }
}
