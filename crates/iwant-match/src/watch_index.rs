//! Search turned around: for one listing, the Wants that it matches.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fmt;
use std::hash::{BuildHasher as _, Hash};
use std::sync::Arc;

use dashmap::DashMap;
use iwant_core::{Amount, Currency, Demand, Listing, Timestamp};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::essential::{Dispensable, least_credit};
use crate::query::Wording;
use crate::want::{self, Text};
use crate::{Judgement, Query, Rarity, Reader, Score};

/// A term's hash. A collision costs one needless judgement, and nothing else.
type TermHash = u64;
/// A set of terms, at one bit each.
type TermBits = u128;

/// Many standing Wants, each under a key, from [`Matcher::watch_index`](crate::Matcher::watch_index).
///
/// A watch is filed under its rarest terms that a match cannot do without, so a listing costs
/// time only for the watches that it comes close to.
#[doc(hidden)]
pub struct WatchIndex<K> {
    compiler: WatchCompiler,
    slots: Vec<Option<(K, CompiledWatch)>>,
    free_slots: Vec<usize>,
    slot_of: HashMap<K, usize>,
    by_term: FxHashMap<TermHash, Vec<Posting>>,
}

/// A watch under one of its terms, with enough to turn most listings away unseen.
struct Posting {
    slot: usize,
    ceiling: Amount,
    also_one_of: TermBits,
}

/// Prepares Wants for one [`WatchIndex`]. That is the costly part, so it can run on many threads.
#[derive(Clone)]
#[doc(hidden)]
pub struct WatchCompiler {
    pub(crate) reader: Arc<Reader>,
    pub(crate) rarity: Arc<Rarity>,
    pub(crate) default_currency: Currency,
    /// Many buyers want the same thing at different prices, so each text is read and kept once.
    pub(crate) patterns: Arc<DashMap<(Text, Score), Arc<Pattern>>>,
}

/// What the watches with one text and one least score have in common.
#[derive(Debug)]
pub(crate) struct Pattern {
    wording: Arc<Wording>,
    min_score: Score,
    /// A match has one of these terms.
    anchors: Box<[TermHash]>,
    /// And one of these, which are others if the Want allows.
    also_one_of: TermBits,
}

/// A Want that is ready to be [inserted](WatchIndex::insert).
#[derive(Debug)]
#[doc(hidden)]
pub struct CompiledWatch {
    query: Query,
    pattern: Arc<Pattern>,
    /// A deadline, or an age among the specs, moves with time, so such rules are read again.
    timed: Option<Box<Demand>>,
}

/// A term of a query, while the essential ones are chosen.
struct Term {
    hash: TermHash,
    listings: u64,
    concept: usize,
    credit: f32,
}

impl WatchCompiler {
    /// Prepares a [validated](Demand::validated) demand, for matches that score `min_score` or more.
    pub fn compile(&self, demand: &Demand, min_score: f64, now: Timestamp) -> CompiledWatch {
        let (rules, text) = want::read_rules(&self.reader, demand, self.default_currency, now);
        let key = (text, Score::at_least(min_score).max(Score::FLOOR));
        let known = self.patterns.get(&key).map(|pattern| Arc::clone(&pattern));
        let (query, pattern) = if let Some(pattern) = known {
            (rules.into_query(Arc::clone(&pattern.wording)), pattern)
        } else {
            let query =
                rules.into_query(want::read_text(&self.reader, &key.0, &self.rarity).into());
            let pattern = Arc::new(self.pattern(&query, key.1));
            self.patterns.insert(key, Arc::clone(&pattern));
            (query, pattern)
        };
        let rules = &demand.constraints.rules;
        let is_timed = rules.deadline.is_some() || !rules.specs.is_empty();
        CompiledWatch { query, pattern, timed: is_timed.then(|| Box::new(demand.clone())) }
    }

    fn pattern(&self, query: &Query, min_score: Score) -> Pattern {
        let mut terms = Vec::new();
        for (concept, alternatives) in query.concepts().iter().enumerate() {
            terms.extend(alternatives.alternatives().iter().map(|alternative| Term {
                hash: hash(alternative.term()),
                listings: self.rarity.count(alternative.term()),
                concept,
                credit: alternative.best_credit(),
            }));
        }
        let least_credit = least_credit(query, min_score);
        let essential = |terms: &[Term]| {
            let mut dispensable = Dispensable::new(query, least_credit);
            let kept = terms.iter().filter(|term| !dispensable.take(term.concept, term.credit));
            let mut hashes: Vec<_> = kept.map(|term| term.hash).collect();
            hashes.sort_unstable();
            hashes.dedup();
            hashes
        };
        terms.sort_by_key(|term| Reverse(term.listings));
        let anchors = essential(&terms);
        terms.sort_by_key(|term| !anchors.contains(&term.hash));
        let also_one_of = bits(essential(&terms));
        let wording = Arc::clone(&query.wording);
        Pattern { wording, min_score, anchors: anchors.into(), also_one_of }
    }

    /// The watch's query at a later time, if that is another.
    fn renewed(&self, watch: &CompiledWatch, now: Timestamp) -> Option<Query> {
        let demand = watch.timed.as_ref()?;
        let (rules, _) = want::read_rules(&self.reader, demand, self.default_currency, now);
        Some(rules.into_query(Arc::clone(&watch.pattern.wording)))
    }
}

impl<K> WatchIndex<K> {
    pub(crate) fn new(compiler: WatchCompiler) -> Self {
        Self {
            compiler,
            slots: Vec::new(),
            free_slots: Vec::new(),
            slot_of: HashMap::new(),
            by_term: FxHashMap::default(),
        }
    }

    /// What prepares Wants for this index.
    pub fn compiler(&self) -> &WatchCompiler {
        &self.compiler
    }

    /// How many watches it has.
    pub fn len(&self) -> usize {
        self.slot_of.len()
    }

    /// Whether it has no watch.
    pub fn is_empty(&self) -> bool {
        self.slot_of.is_empty()
    }

    /// The watches that a listing matches, each with the score that a search would give.
    pub fn matches(&self, listing: &Listing, now: Timestamp) -> Vec<(&K, f64)> {
        if self.is_empty() {
            return Vec::new();
        }
        let reading = self.compiler.reader.read_listing(listing);
        let hashes: Vec<_> = reading.terms().map(|(term, _)| hash(term)).collect();
        let present = bits(hashes.iter().copied());
        let postings = hashes.iter().filter_map(|hash| self.by_term.get(hash)).flatten();
        let close = postings.filter(|posting| {
            (listing.price_cents <= posting.ceiling) & (posting.also_one_of & present != 0)
        });
        let mut slots: Vec<_> = close.map(|posting| posting.slot).collect();
        slots.sort_unstable();
        slots.dedup();

        let watches = slots.into_iter().filter_map(|slot| self.slots[slot].as_ref());
        let matches = watches.filter_map(|(key, watch)| {
            match self.compiler.renewed(watch, now).as_ref().unwrap_or(&watch.query).judge(&reading)
            {
                Judgement::Match(score) if score >= watch.pattern.min_score => {
                    Some((key, score.value()))
                }
                _ => None,
            }
        });
        matches.collect()
    }
}

impl<K: Clone + Eq + Hash> WatchIndex<K> {
    /// Adds a watch, in place of any with the same key.
    pub fn insert(&mut self, key: K, watch: CompiledWatch) {
        self.remove(&key);
        let slot = self.free_slots.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() - 1
        });
        let (ceiling, also_one_of) =
            (*watch.query.criteria().prices().end(), watch.pattern.also_one_of);
        for &anchor in &watch.pattern.anchors {
            self.by_term.entry(anchor).or_default().push(Posting { slot, ceiling, also_one_of });
        }
        self.slot_of.insert(key.clone(), slot);
        self.slots[slot] = Some((key, watch));
    }

    /// Removes a watch. Returns whether it was there.
    pub fn remove(&mut self, key: &K) -> bool {
        let Some(slot) = self.slot_of.remove(key) else { return false };
        for anchor in self.slots[slot].take().iter().flat_map(|(_, watch)| &watch.pattern.anchors) {
            let Some(postings) = self.by_term.get_mut(anchor) else { continue };
            postings.retain(|posting| posting.slot != slot);
            if postings.is_empty() {
                self.by_term.remove(anchor);
            }
        }
        self.free_slots.push(slot);
        true
    }
}

fn hash(term: &str) -> TermHash {
    FxBuildHasher.hash_one(term)
}

fn bits(hashes: impl IntoIterator<Item = TermHash>) -> TermBits {
    hashes.into_iter().fold(0, |bits, hash| bits | 1 << (hash % u64::from(TermBits::BITS)))
}

impl<K> fmt::Debug for WatchIndex<K> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("WatchIndex").field("watches", &self.len()).finish_non_exhaustive()
    }
}

impl fmt::Debug for WatchCompiler {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("WatchCompiler");
        fields.field("rarity", &self.rarity).finish_non_exhaustive()
    }
}
