//! A sentence model, with the vectors of the catalogue's gists that this process has read.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arc_swap::ArcSwapOption;
use dashmap::DashMap;
use iwant_core::name::stable_hash;
use iwant_core::{Error, Result};
use iwant_meaning::{Model, Neighbours, Vector};
use iwant_read::{Choice, Wording};
use iwant_store::listings::Seq;
use iwant_store::vectors::{Embedded, Purpose, VectorStore};
use rustc_hash::FxHashMap;
use tokio::sync::Mutex;

use crate::parallel;

/// Vectors that are read from the store at a time.
const PAGE: usize = 5000;
/// Things' own words whose vectors are kept. A language has few that name things.
const MOST_HEADS: usize = 20_000;
/// "Sofa" and "couch" are nearer than this, and "kayak" and "canoe" are not.
const SAME_KIND: f32 = 0.8;
const LATIN_ENDS: char = '\u{250}';

/// The key of a text's vector.
pub fn key_of(text: &str) -> u64 {
    stable_hash(&[text])
}

/// Judges by a model what kind of thing a listing is.
pub struct Meaning {
    model: Arc<dyn Model>,
    store: Arc<dyn VectorStore>,
    gists: Arc<Neighbours>,
    /// The last of the store's vectors that `gists` has.
    position: Mutex<u64>,
    embedded: ArcSwapOption<Embedded>,
    heads: DashMap<String, Vector>,
    searches: AtomicUsize,
}

/// A Want's vectors: for each choice, those of its gist and of its head.
#[derive(Clone, Debug)]
pub struct Bearing {
    gists: Arc<Neighbours>,
    choices: Vec<Option<[Vector; 2]>>,
}

impl Meaning {
    /// It knows no listing before it has [followed](Self::follow) the store.
    pub fn new(model: Arc<dyn Model>, store: Arc<dyn VectorStore>) -> Self {
        let (gists, position, embedded, heads, searches) = Default::default();
        Self { model, store, gists, position, embedded, heads, searches }
    }

    /// The model's name.
    pub fn name(&self) -> &str {
        self.model.name()
    }

    /// Whether a buyer is waiting for the model. Background work should let them go first.
    pub fn is_in_demand(&self) -> bool {
        self.searches.load(Relaxed) > 0
    }

    /// Reads all listings' vectors that were stored since the last call.
    ///
    /// # Errors
    ///
    /// The store's own.
    pub async fn follow(&self) -> Result<()> {
        let mut position = self.position.lock().await;
        // Read first, so that every vector that it counts is among those that follow.
        let embedded = self.store.embedded(self.name()).await?;
        loop {
            let page =
                self.store.vectors_after(self.name(), Purpose::Listing, *position, PAGE).await?;
            let Some(last) = page.last().map(|vector| vector.position) else {
                self.embedded.store(embedded.map(Arc::new));
                return Ok(());
            };
            let gists = Arc::clone(&self.gists);
            let add = parallel::compute(move || {
                let vectors = page.iter().map(|it| Ok((it.key, Vector::from_bytes(&it.bytes)?)));
                gists.add(&vectors.collect::<Result<Vec<_>, _>>()?)
            });
            add.await?.map_err(Error::internal)?;
            *position = last;
        }
    }

    /// The change of a feed up to which this process has every listing's vector.
    pub(crate) fn known_through(&self, feed: &str) -> Seq {
        self.embedded.load().as_ref().filter(|it| it.store_id == feed).map_or(0, |it| it.through)
    }

    /// The same, in whichever feed it was.
    pub(crate) fn last_known(&self) -> Seq {
        self.embedded.load().as_ref().map_or(0, |it| it.through)
    }

    /// Whether this process has the vector of a listing's gist.
    pub fn knows(&self, gist: &str) -> bool {
        self.gists.get(key_of(gist)).is_some()
    }

    /// Computes and stores the vectors that the store lacks for some texts. It takes one core.
    ///
    /// # Errors
    ///
    /// The store's or the model's.
    pub async fn embed_missing(&self, purpose: Purpose, texts: Vec<String>) -> Result<usize> {
        let mut texts: FxHashMap<_, _> =
            texts.into_iter().map(|text| (key_of(&text), text)).collect();
        let keys: Vec<_> = texts.keys().copied().collect();
        let missing = self.store.missing_vectors(self.name(), purpose, &keys).await?;
        let texts: Vec<_> = missing.iter().filter_map(|key| texts.remove(key)).collect();
        if texts.is_empty() {
            return Ok(0);
        }
        let model = Arc::clone(&self.model);
        let vectors = parallel::compute(move || {
            embed(model.as_ref(), &texts.iter().map(String::as_str).collect::<Vec<_>>())
        });
        let vectors = vectors.await??;
        let rows: Vec<_> = missing.into_iter().zip(vectors.iter().map(Vector::to_bytes)).collect();
        self.store.put_vectors(self.name(), purpose, &rows).await?;
        Ok(rows.len())
    }

    /// The vectors of some texts, as the store has them or will have. This is for standing Wants
    /// and for reports, whose texts are stored anyway.
    ///
    /// # Errors
    ///
    /// The store's or the model's.
    pub async fn stored_vectors(&self, mut texts: Vec<String>) -> Result<FxHashMap<u64, Vector>> {
        texts.sort_unstable();
        texts.dedup();
        let keys: Vec<_> = texts.iter().map(|text| key_of(text)).collect();
        let mut stored = self.store.vectors(self.name(), Purpose::Want, &keys).await?;
        if stored.iter().any(Option::is_none) {
            self.embed_missing(Purpose::Want, texts).await?;
            stored = self.store.vectors(self.name(), Purpose::Want, &keys).await?;
        }
        let read =
            |(key, bytes): (u64, Option<Vec<u8>>)| Some((key, Vector::from_bytes(&bytes?).ok()?));
        Ok(keys.into_iter().zip(stored).filter_map(read).collect())
    }

    /// For each of some kinds of thing, the position of the first that means the same and is not
    /// itself the same as an earlier one. Nothing of them is stored. This blocks.
    ///
    /// # Errors
    ///
    /// The model's.
    pub fn first_alike(&self, kinds: &[String]) -> Result<Vec<usize>> {
        let mut firsts = Vec::<(usize, Vector)>::new();
        let mut positions = Vec::with_capacity(kinds.len());
        for (own, kind) in kinds.iter().enumerate() {
            let vector = self.head(kind)?;
            // A model for English finds all Chinese alike.
            let alike = firsts.iter().filter(|_| kind.chars().all(|letter| letter < LATIN_ENDS));
            let mut alike = alike.filter(|(_, first)| first.similarity(&vector) >= SAME_KIND);
            positions.push(alike.next().map_or(own, |(first, _)| *first));
            if positions[own] == own {
                firsts.push((own, vector));
            }
        }
        Ok(positions)
    }

    fn head(&self, head: &str) -> Result<Vector> {
        if let Some(known) = self.heads.get(head) {
            return Ok(known.clone());
        }
        let vector = embed(self.model.as_ref(), &[head])?.swap_remove(0);
        if self.heads.len() < MOST_HEADS {
            self.heads.insert(head.into(), vector.clone());
        }
        Ok(vector)
    }

    /// The texts that a Want's [`Bearing`] is made of.
    pub(crate) fn texts(wording: &Wording) -> impl Iterator<Item = &str> {
        wording.choices.iter().filter_map(texts_of).flatten()
    }

    /// A Want's bearing from vectors that are at hand.
    pub(crate) fn bearing_from(
        &self,
        wording: &Wording,
        vectors: &FxHashMap<u64, Vector>,
    ) -> Bearing {
        let pair = |[whole, head]: [&str; 2]| {
            Some([vectors.get(&key_of(whole))?.clone(), vectors.get(&key_of(head))?.clone()])
        };
        let choices = wording.choices.iter().map(|choice| texts_of(choice).and_then(pair));
        Bearing { gists: Arc::clone(&self.gists), choices: choices.collect() }
    }

    /// A searching Want's bearing. Nothing of it is stored. This blocks.
    pub(crate) fn bearing(&self, wording: &Wording) -> Result<Bearing> {
        let heads = || {
            wording
                .choices
                .iter()
                .filter_map(texts_of)
                .filter(|[whole, head]| whole != head)
                .map(|[_, head]| head)
        };
        let known = heads().filter_map(|head| Some((key_of(head), self.heads.get(head)?.clone())));
        let mut vectors: FxHashMap<_, _> = known.collect();
        let mut texts: Vec<_> =
            Self::texts(wording).filter(|text| !vectors.contains_key(&key_of(text))).collect();
        texts.sort_unstable();
        texts.dedup();
        self.searches.fetch_add(1, Relaxed);
        let embedded = embed(self.model.as_ref(), &texts);
        self.searches.fetch_sub(1, Relaxed);
        vectors.extend(texts.into_iter().map(key_of).zip(embedded?));
        for head in heads().filter(|_| self.heads.len() < MOST_HEADS) {
            self.heads.entry(head.into()).or_insert_with(|| vectors[&key_of(head)].clone());
        }
        Ok(self.bearing_from(wording, &vectors))
    }

    /// The vector of a gist, which a live source's listing has not stored. This blocks.
    pub(crate) fn vectors_of(&self, gists: &[&str]) -> Result<Vec<Vector>> {
        let known: Vec<_> = gists.iter().map(|gist| self.gists.get(key_of(gist))).collect();
        let unknown: Vec<_> =
            gists.iter().zip(&known).filter(|(_, known)| known.is_none()).map(|it| *it.0).collect();
        let mut embedded = embed(self.model.as_ref(), &unknown)?.into_iter();
        Ok(known.into_iter().filter_map(|known| known.or_else(|| embedded.next())).collect())
    }

    pub(crate) fn gist(&self, key: u64) -> Option<Vector> {
        self.gists.get(key)
    }
}

fn texts_of(choice: &Choice) -> Option<[&str; 2]> {
    (!choice.gist.is_empty()).then_some([&choice.gist, &choice.gist_of_head])
}

fn embed(model: &dyn Model, texts: &[&str]) -> Result<Vec<Vector>> {
    if texts.is_empty() {
        return Ok(Vec::new());
    }
    let vectors = model
        .embed(texts)
        .map_err(|cause| Error::unavailable(format_args!("the model failed: {cause}")))?;
    let is_whole = vectors.len() == texts.len();
    is_whole.then_some(vectors).ok_or_else(|| Error::internal("the model gave too few vectors"))
}

impl Bearing {
    /// How near the gist with this key is to each choice, up to where its vector is pending.
    pub(crate) fn closeness_of(&self, key: u64) -> impl Iterator<Item = Option<Closeness>> {
        self.choices.iter().map_while(move |choice| {
            let Some(vectors) = choice else { return Some(None) };
            let [whole, head] = self.gists.similarities(key, vectors)?;
            Some(Some(Closeness { whole, head }))
        })
    }

    /// How near a gist is to each choice.
    pub(crate) fn closeness(&self, gist: &Vector) -> Vec<Option<Closeness>> {
        let compare = |[whole, head]: &[Vector; 2]| Closeness {
            whole: whole.similarity(gist),
            head: head.similarity(gist),
        };
        self.choices.iter().map(|choice| choice.as_ref().map(compare)).collect()
    }

    /// The vector of each choice's gist.
    pub(crate) fn wholes(&self) -> impl Iterator<Item = &Vector> {
        self.choices.iter().flatten().map(|[whole, _]| whole)
    }

    /// The keys of the gists that are at least so near to a choice.
    pub(crate) fn neighbours(&self, similarity: f32) -> Vec<u64> {
        let near =
            self.wholes().flat_map(|whole| self.gists.nearest(whole, similarity, usize::MAX));
        near.map(|neighbour| neighbour.key).collect()
    }
}

impl fmt::Debug for Meaning {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Meaning").field("model", &self.name()).finish_non_exhaustive()
    }
}

/// How near a listing's gist is to a Want's, and to its head alone.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Closeness {
    /// To "massage chair".
    pub whole: f32,
    /// To "chair".
    pub head: f32,
}
