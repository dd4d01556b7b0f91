//! Search turned around: for one listing, the Wants that it matches.

use std::cmp::Reverse;
use std::fmt;
use std::hash::BuildHasher as _;
use std::mem::take;
use std::sync::Arc;

use iwant_core::{Amount, Currency, Demand, Listing, ListingName, Result, Timestamp};
use iwant_meaning::Neighbours;
use iwant_read::{Reader, Setting};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::meaning::{Meaning, key_of};
use crate::parallel;
use crate::relevance::{Dispensable, Needs, Relevance};
use crate::{Edition, Judgement, Query, Score, query};

/// A term's hash. A collision costs one needless judgement, and nothing else.
type TermHash = u64;
/// A set of terms, at one bit each.
type TermBits = u128;
/// What a Want's words are read from, and the least score that it takes.
type Text = (String, Option<String>, Option<ListingName>, Score);

/// Many standing Wants, each under a key, from [`Matcher::watch_index`](crate::Matcher::watch_index).
///
/// Many buyers want the same thing at different prices, so each text is read and filed once, under
/// its rarest terms that a match cannot do without. A listing costs time only for the texts that it
/// comes close to.
pub struct WatchIndex<K: Send + 'static> {
    reader: Arc<Reader>,
    pub(crate) edition: Arc<Edition>,
    pub(crate) meaning: Option<Arc<Meaning>>,
    default_currency: Option<Currency>,
    patterns: Vec<Pattern<K>>,
    pattern_of: FxHashMap<Text, u32>,
    by_term: FxHashMap<TermHash, Vec<Posting>>,
    /// The patterns that a listing can match by meaning alone, by position and choice, and the
    /// least similarity that any of them takes.
    by_meaning: (Neighbours, f32),
    watches: usize,
}

/// A Want to add to a [`WatchIndex`].
#[derive(Debug)]
pub struct Watched<K> {
    /// What [`WatchIndex::matches`] gives for it.
    pub key: K,
    /// It must be [validated](Demand::validated).
    pub demand: Demand,
    /// The least score that it takes.
    pub min_score: f64,
}

/// The watches with one text and one least score.
struct Pattern<K> {
    relevance: Arc<Relevance>,
    min_score: Score,
    /// No match has less credit.
    least_credit: f32,
    /// The highest price that any of them takes.
    ceiling: Amount,
    watches: Vec<Watch<K>>,
}

/// Few listings come close to a watch, so its rules are compiled when one does. They may also move
/// with time, as a deadline does.
struct Watch<K> {
    key: K,
    ceiling: Amount,
    rules: Rules,
}

enum Rules {
    /// Most watches send nothing else.
    Budget(Option<Amount>, Option<Currency>),
    Any(Box<Demand>),
}

/// A pattern under one of its terms, with enough to turn most listings away unseen.
struct Posting {
    pattern: u32,
    also_one_of: TermBits,
}

/// How a pattern is found.
struct Anchors {
    /// A match has one of these terms.
    terms: Vec<TermHash>,
    /// And one of these, which are others if the Want allows.
    also_one_of: TermBits,
    /// That gives it the credit that it needs, or else it has the similarity.
    needs: Needs,
}

impl<K: Send + Sync + 'static> WatchIndex<K> {
    pub(crate) fn new(
        reader: Arc<Reader>,
        edition: Arc<Edition>,
        meaning: Option<Arc<Meaning>>,
        default_currency: Option<Currency>,
    ) -> Self {
        let (patterns, pattern_of, by_term) = Default::default();
        let by_meaning = (Neighbours::default(), 1.0);
        Self {
            reader,
            edition,
            meaning,
            default_currency,
            patterns,
            pattern_of,
            by_term,
            by_meaning,
            watches: 0,
        }
    }

    /// Whether it has no watch.
    pub fn is_empty(&self) -> bool {
        self.watches == 0
    }

    /// Adds watches, on all cores.
    ///
    /// # Errors
    ///
    /// If the vectors of their words can be neither read nor computed.
    pub async fn with(mut self, watches: Vec<Watched<K>>) -> Result<Self> {
        let (index, watches, mut read) = parallel::compute(move || {
            let (patterns, read) = self.read_new_texts(&watches);
            let watches = watches.into_iter().zip(patterns).map(|(it, at)| (at, Watch::of(it)));
            let watches = watches.collect();
            (self, watches, read)
        })
        .await?;
        if let Some(meaning) = &index.meaning {
            let texts = read.iter().flat_map(|(relevance, _)| Meaning::texts(relevance.wording()));
            let vectors = meaning.stored_vectors(texts.map(String::from).collect()).await?;
            for (relevance, _) in &mut read {
                relevance.bearing = Some(meaning.bearing_from(relevance.wording(), &vectors));
            }
        }
        parallel::compute(move || index.file(read, watches)).await
    }

    /// The position of each watch's pattern, and the readings of the texts that are new.
    fn read_new_texts(&mut self, watches: &[Watched<K>]) -> (Vec<u32>, Vec<(Relevance, Score)>) {
        let (mut patterns, mut new) = (Vec::with_capacity(watches.len()), Vec::new());
        for watch in watches {
            let next = (self.patterns.len() + new.len()) as u32;
            let pattern = *self.pattern_of.entry(watch.text()).or_insert(next);
            new.extend((pattern == next).then_some(watch));
            patterns.push(pattern);
        }
        let read = parallel::map(&mut new, |watch| {
            let wording = query::wording(&self.reader, &watch.demand, self.setting(Timestamp::MIN));
            (Relevance::new(wording, &self.edition.census), watch.least_score())
        });
        (patterns, read)
    }

    fn file(mut self, mut read: Vec<(Relevance, Score)>, watches: Vec<(u32, Watch<K>)>) -> Self {
        let anchors =
            parallel::map(&mut read, |(relevance, min_score)| self.anchors(relevance, *min_score));
        for ((relevance, min_score), Anchors { terms, also_one_of, needs }) in
            read.into_iter().zip(anchors)
        {
            let pattern = self.patterns.len() as u32;
            terms.into_iter().for_each(|term| {
                self.by_term.entry(term).or_default().push(Posting { pattern, also_one_of })
            });
            if let Some((similarity, bearing)) = needs.similarity.zip(relevance.bearing.as_ref()) {
                let keyed = bearing
                    .wholes()
                    .zip(0..)
                    .map(|(whole, choice)| (u64::from(pattern) << 8 | choice, whole.clone()));
                // They are all of one model, so all of one length.
                self.by_meaning.0.add(&keyed.collect::<Vec<_>>()).unwrap_or_default();
                self.by_meaning.1 = self.by_meaning.1.min(similarity);
            }
            self.patterns.push(Pattern {
                relevance: Arc::new(relevance),
                min_score,
                least_credit: if needs.similarity.is_some() { 0.0 } else { needs.credit },
                ceiling: Amount(0),
                watches: Vec::with_capacity(1),
            });
        }
        self.watches += watches.len();
        for (pattern, watch) in watches {
            let pattern = &mut self.patterns[pattern as usize];
            pattern.ceiling = pattern.ceiling.max(watch.ceiling);
            pattern.watches.push(watch);
        }
        self
    }

    fn anchors(&self, relevance: &Relevance, min_score: Score) -> Anchors {
        let mut terms = Vec::new();
        for (position, concept) in relevance.concepts().iter().enumerate() {
            terms.extend(concept.forms().iter().map(|form| {
                (
                    hash(&form.term),
                    self.edition.census.count(&form.term),
                    position,
                    concept.best_credit(form),
                )
            }));
        }
        let needs = relevance.needs(min_score);
        let essential = |terms: &[(TermHash, u64, usize, f32)]| {
            let mut dispensable = Dispensable::new(relevance, needs.credit);
            let kept =
                terms.iter().filter(|&&(_, _, concept, credit)| !dispensable.take(concept, credit));
            let mut hashes: Vec<_> = kept.map(|&(hash, ..)| hash).collect();
            hashes.sort_unstable();
            hashes.dedup();
            hashes
        };
        terms.sort_by_key(|&(_, listings, ..)| Reverse(listings));
        let anchors = essential(&terms);
        terms.sort_by_key(|(hash, ..)| !anchors.contains(hash));
        Anchors { terms: anchors, also_one_of: bits(essential(&terms)), needs }
    }

    fn setting(&self, now: Timestamp) -> Setting<'_> {
        Setting { census: &self.edition.census, currency: self.default_currency, now }
    }

    /// The watches that a listing matches, each with the score that a search would give. `None` if
    /// the vector of its gist is pending, which could change them.
    pub fn matches(&self, listing: &Listing, now: Timestamp) -> Option<Vec<(&K, f64)>> {
        let reading = self.reader.read_listing(listing);
        let hashes: Vec<_> = reading.terms().map(|(term, _)| hash(term)).collect();
        let present = bits(hashes.iter().copied());
        let postings = hashes.iter().filter_map(|hash| self.by_term.get(hash)).flatten();
        let close = postings.filter(|posting| posting.also_one_of & present != 0);
        let mut close: Vec<_> = close.map(|posting| posting.pattern).collect();
        let gist = key_of(reading.gist());
        if let Some(meaning) = &self.meaning {
            let (vector, (patterns, similarity)) = (meaning.gist(gist)?, &self.by_meaning);
            close.extend(
                patterns
                    .nearest(&vector, *similarity, usize::MAX)
                    .iter()
                    .map(|near| (near.key >> 8) as u32),
            );
        }
        close.sort_unstable();
        close.dedup();

        let (price, mut matches) = (listing.price_cents, Vec::new());
        let close = close.into_iter().map(|pattern| &self.patterns[pattern as usize]);
        for Pattern { relevance, min_score, least_credit, watches, .. } in
            close.filter(|pattern| price <= pattern.ceiling)
        {
            let Some(answers) = relevance.answers_if_enough(&reading, *least_credit) else {
                continue;
            };
            let closeness: Vec<_> = relevance.closeness(gist).collect();
            let merit = relevance.merit(&answers, reading.title_words(), &closeness, *min_score);
            let Some(merit) = merit.filter(|_| relevance.exclusion(&reading).is_none()) else {
                continue;
            };
            for watch in watches.iter().filter(|watch| price <= watch.ceiling) {
                let query = watch.rules.with_demand(|demand| {
                    Query::with(Arc::clone(relevance), &self.reader, demand, self.setting(now))
                });
                match query.judge_by(merit, reading.facts()) {
                    Judgement::Match(score) if score >= *min_score => {
                        matches.push((&watch.key, score.value()))
                    }
                    _ => {}
                }
            }
        }
        Some(matches)
    }
}

impl<K> Watched<K> {
    fn least_score(&self) -> Score {
        Score::at_least(self.min_score).max(Score::FLOOR)
    }

    fn text(&self) -> Text {
        let Demand { title, description, listing, .. } = &self.demand;
        (title.clone(), description.clone(), listing.clone(), self.least_score())
    }
}

impl<K> Watch<K> {
    fn of(Watched { key, demand, .. }: Watched<K>) -> Self {
        // A negotiable budget does not matter here, since a near miss is not announced.
        let ceiling = demand.price_ceiling().unwrap_or(Amount(u64::MAX));
        Self { key, ceiling, rules: Rules::of(demand) }
    }
}

impl Rules {
    fn of(demand: Demand) -> Self {
        let Demand { category, mode, location, constraints, price_cents, price_currency, .. } =
            &demand;
        let is_plain =
            category.is_none() && mode.is_none() && location.is_none() && constraints.is_empty();
        if is_plain {
            Self::Budget(*price_cents, *price_currency)
        } else {
            Self::Any(Box::new(demand))
        }
    }

    fn with_demand<T>(&self, read: impl FnOnce(&Demand) -> T) -> T {
        match self {
            Self::Any(demand) => read(demand),
            Self::Budget(budget, currency) => {
                let mut demand = Demand::new("");
                (demand.price_cents, demand.price_currency) = (*budget, *currency);
                read(&demand)
            }
        }
    }
}

fn hash(term: &str) -> TermHash {
    FxBuildHasher.hash_one(term)
}

fn bits(hashes: impl IntoIterator<Item = TermHash>) -> TermBits {
    hashes.into_iter().fold(0, |bits, hash| bits | 1 << (hash % u64::from(TermBits::BITS)))
}

/// Freeing a million watches takes most of a second, for which nobody should wait.
impl<K: Send + 'static> Drop for WatchIndex<K> {
    fn drop(&mut self) {
        let filed = (take(&mut self.patterns), take(&mut self.pattern_of), take(&mut self.by_term));
        rayon::spawn(|| drop(filed));
    }
}

impl<K: Send + 'static> fmt::Debug for WatchIndex<K> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("WatchIndex").field("watches", &self.watches).finish_non_exhaustive()
    }
}
