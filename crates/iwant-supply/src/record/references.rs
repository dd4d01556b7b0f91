//! Products whose rows name each other, and may stand anywhere in the feed.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Seek, SeekFrom, Write};

use super::sink::{Position, Sink};
use super::{Field, Record, Role, Vocabulary};
use crate::Result;

pub(super) struct References {
    shelf: Shelf,
    hasher: RandomState,
    /// The rows that wait for the end of the feed, each with the name by which it seeks its product.
    waiting: Vec<(Position, Shelved, Option<u64>)>,
    /// By the hash of each name that a variant may seek them by, and the variant's place in their list.
    products: HashMap<u64, (Shelved, Option<usize>)>,
}

impl References {
    pub(super) fn new() -> io::Result<Self> {
        let shelf = Shelf(tempfile::tempfile()?);
        Ok(Self {
            shelf,
            hasher: RandomState::new(),
            waiting: Vec::new(),
            products: HashMap::new(),
        })
    }

    pub(super) fn take(
        &mut self,
        at: Position,
        mut row: Record,
        vocabulary: &Vocabulary,
        sink: &mut Sink,
    ) -> Result<()> {
        row.name_options(&Record::default());
        let is_own = |name: &&str| row.all(Field::Id).any(|id| id == *name) || *name == "0";
        let parent = row.get(Field::Parent).filter(|name| !is_own(name));
        let sought = match (row.role(), parent) {
            (Some(Role::Other), _) => return Ok(()),
            (_, Some(parent)) => Some(self.hasher.hash_one(parent)),
            (Some(Role::Simple), None) => return sink.take_record(at, row, vocabulary),
            (Some(Role::Variant), None) => {
                row.get(Field::Id).map(|id| self.hasher.hash_one(("child", id)))
            }
            (_, None) => None,
        };
        let shelved = self.shelf.put(&row)?;
        self.waiting.push((at, shelved, sought));
        if sought.is_none() {
            let prefixed = row.get(Field::Id).map(|id| format!("id:{id}"));
            // Where both are written, a bare number is a SKU before it is an id.
            for id in row.all(Field::Id).chain(prefixed.as_deref()) {
                self.products.entry(self.hasher.hash_one(id)).or_insert((shelved, None));
            }
            self.products.extend(
                row.get(Field::Sku).map(|sku| (self.hasher.hash_one(sku), (shelved, None))),
            );
            for (place, child) in children(&row).enumerate() {
                let sku = pairs(child).find(|(name, _)| *name == "sku").map(|(_, sku)| sku);
                self.products.extend(
                    sku.map(|sku| (self.hasher.hash_one(("child", sku)), (shelved, Some(place)))),
                );
            }
        }
        Ok(())
    }

    /// Hands over the rows that are waiting, but for the products that have variants.
    pub(super) fn finish(&mut self, vocabulary: &Vocabulary, sink: &mut Sink) -> Result<()> {
        let product_of = |sought: Option<u64>| self.products.get(&sought?).copied();
        let with_variants: HashSet<_> =
            self.waiting.iter().filter_map(|(_, _, sought)| Some(product_of(*sought)?.0)).collect();
        // A product's variants mostly stand together.
        let mut last: Option<(Shelved, Record)> = None;
        for &(at, shelved, sought) in
            self.waiting.iter().filter(|(_, it, _)| !with_variants.contains(it))
        {
            let mut row = self.shelf.get(shelved)?;
            if let Some((shelved, place)) = product_of(sought) {
                let (_, product) = match last.take().filter(|(known, _)| *known == shelved) {
                    Some(known) => last.insert(known),
                    None => last.insert((shelved, self.shelf.get(shelved)?.shared_by_variants())),
                };
                let listed = place.and_then(|place| children(product).nth(place));
                for (name, value) in
                    listed.into_iter().flat_map(pairs).filter(|(name, _)| *name != "sku")
                {
                    row.add_option(name, value);
                }
                row.follow(product);
            }
            sink.take_record(at, row, vocabulary)?;
        }
        Ok(())
    }
}

fn children(product: &Record) -> impl Iterator<Item = &str> {
    product.get(Field::Children).into_iter().flat_map(|list| list.split('|'))
}

fn pairs(child: &str) -> impl Iterator<Item = (&str, &str)> {
    child.split(',').filter_map(|pair| pair.split_once('='))
}

impl Record {
    /// A product's row lists every value of each option, which says nothing of one variant.
    fn shared_by_variants(mut self) -> Self {
        self.remove(Field::Gtin);
        self.attributes.append(&mut self.options);
        self
    }

    fn follow(&mut self, product: &Self) {
        // It has no page of its own, and is found through its product's.
        self.remove(Field::Visibility);
        if product.has(Field::Slug) {
            self.remove(Field::Slug);
        }
        if self.options.is_empty() {
            self.options = self.usual_options();
        }
        self.become_variant_of(product);
        if let Some(id) = product.get(Field::Id).or(product.get(Field::Sku)) {
            self.set(Field::Group, id);
        }
    }
}

/// Keeps records in a temporary file, so that memory does not grow with their size.
struct Shelf(File);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Shelved {
    offset: u64,
    length: usize,
}

impl Shelf {
    fn put(&self, record: &Record) -> io::Result<Shelved> {
        let (offset, bytes) = ((&self.0).seek(SeekFrom::End(0))?, serde_json::to_vec(record)?);
        (&self.0).write_all(&bytes).map(|()| Shelved { offset, length: bytes.len() })
    }

    fn get(&self, Shelved { offset, length }: Shelved) -> io::Result<Record> {
        let mut bytes = vec![0; length];
        (&self.0).seek(SeekFrom::Start(offset))?;
        (&self.0).read_exact(&mut bytes)?;
        Ok(serde_json::from_slice(&bytes)?)
    }
}
