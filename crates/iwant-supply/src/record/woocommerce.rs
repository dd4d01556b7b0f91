//! WooCommerce's CSV export: a variation takes what it lacks from a product that may stand
//! anywhere in the file.

use std::collections::HashMap;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Seek, SeekFrom, Write};

use super::{Field, Record};
use crate::read::{Position, Sink};
use crate::{Format, Result};

pub(crate) struct WooCommerceRows {
    shelf: Shelf,
    hasher: RandomState,
    /// By the hash of each name that a variation may use for them.
    products: HashMap<u64, Shelved>,
    /// Variations that came before their product.
    early: Vec<(Position, Shelved)>,
}

impl WooCommerceRows {
    pub(crate) fn new() -> io::Result<Self> {
        let shelf = Shelf(tempfile::tempfile()?);
        Ok(Self { shelf, hasher: RandomState::new(), products: HashMap::new(), early: Vec::new() })
    }

    pub(crate) fn take(&mut self, at: Position, mut row: Record, sink: &mut Sink) -> Result<()> {
        unescape(&mut row);
        row.name_options(&row.clone());
        if let (None, Some(sku)) = (row.get(Field::Id), row.get(Field::Sku)) {
            row.set(Field::Id, sku.to_owned());
        }
        let kind = row.get(Field::Kind).unwrap_or_default().to_lowercase();
        if kind.contains("variable") {
            let shelved = self.shelf.put(&row)?;
            let id = row.get(Field::Id).map(|id| format!("id:{id}"));
            for name in id.as_deref().into_iter().chain(row.get(Field::Sku)) {
                self.products.insert(self.hasher.hash_one(name), shelved);
            }
        } else if row.get(Field::Parent).is_some() && self.product_of(&row).is_none() {
            self.early.push((at, self.shelf.put(&row)?));
        } else if !kind.contains("grouped") {
            self.hand_over(at, row, sink)?;
        }
        Ok(())
    }

    /// Hands over the variations that are waiting.
    pub(crate) fn finish(&mut self, sink: &mut Sink) -> Result<()> {
        for (at, shelved) in std::mem::take(&mut self.early) {
            let row = self.shelf.get(shelved)?;
            self.hand_over(at, row, sink)?;
        }
        Ok(())
    }

    fn product_of(&self, row: &Record) -> Option<Shelved> {
        self.products.get(&self.hasher.hash_one(row.get(Field::Parent)?)).copied()
    }

    fn hand_over(&mut self, at: Position, mut row: Record, sink: &mut Sink) -> Result<()> {
        if let Some(product) = self.product_of(&row) {
            row.inherit(&self.shelf.get(product)?);
        }
        sink.take_record(at, &row, Format::WooCommerce)
    }
}

/// The export guards formulas with an apostrophe, and escapes line breaks and commas in lists.
fn unescape(row: &mut Record) {
    for entry in &mut row.entries {
        if entry.text.strip_prefix('\'').is_some_and(|rest| rest.starts_with(['=', '+', '-', '@']))
        {
            entry.text.remove(0);
        }
        if entry.text.contains('\\') {
            entry.text = entry.text.replace("\\n", "\n").replace("\\,", ",");
        }
    }
}

/// Keeps records in a temporary file, so that memory does not grow with the shop.
struct Shelf(File);

#[derive(Clone, Copy)]
struct Shelved {
    offset: u64,
    length: usize,
}

impl Shelf {
    fn put(&mut self, record: &Record) -> io::Result<Shelved> {
        let (offset, bytes) = (self.0.seek(SeekFrom::End(0))?, serde_json::to_vec(record)?);
        self.0.write_all(&bytes).map(|()| Shelved { offset, length: bytes.len() })
    }

    fn get(&mut self, Shelved { offset, length }: Shelved) -> io::Result<Record> {
        let mut bytes = vec![0; length];
        self.0.seek(SeekFrom::Start(offset))?;
        self.0.read_exact(&mut bytes)?;
        Ok(serde_json::from_slice(&bytes)?)
    }
}
