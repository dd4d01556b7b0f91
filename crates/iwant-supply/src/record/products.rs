//! The records of one feed, on their way to becoming listings.

use iwant_core::JsonObject;
use serde_json::Value;

use super::references::References;
use super::runs::Runs;
use super::sink::{Position, Sink};
use super::{Field, Record, Vocabulary, nested, schema_org};
use crate::Result;

/// What a row is to its product. A platform's table gives its own words for these.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    /// It has no variants.
    Simple,
    /// It is a listing only if it turns out to have no variants.
    Product,
    Variant,
    /// It adds pictures to its product.
    Image,
    /// It changes those variants that it names.
    Rule,
    /// It is nothing that can be bought.
    Other,
}

impl Record {
    pub(crate) fn role(&self) -> Option<Role> {
        Some(match self.get(Field::Role)? {
            "product" => Role::Product,
            "variant" => Role::Variant,
            "image" => Role::Image,
            "rule" => Role::Rule,
            "other" => Role::Other,
            _ => Role::Simple,
        })
    }
}

/// How variants find their product.
enum Family {
    Runs(Runs),
    References(References),
}

pub(crate) struct Products {
    pub vocabulary: Vocabulary,
    family: Family,
}

impl Products {
    /// With `has_references`, variants and products name each other. Otherwise they stand together.
    pub(crate) fn new(
        vocabulary: Vocabulary,
        has_references: bool,
        sink: &mut Sink,
    ) -> Result<Self> {
        sink.reading.report.format = Some(vocabulary.platform.format);
        let family = if has_references || vocabulary.platform.has_references {
            Family::References(References::new()?)
        } else {
            Family::Runs(Runs::default())
        };
        Ok(Self { vocabulary, family })
    }

    pub(crate) fn take(&mut self, at: Position, mut record: Record, sink: &mut Sink) -> Result<()> {
        self.vocabulary.complete(&mut record);
        (self.vocabulary.platform.prepare)(&mut record);
        match &mut self.family {
            Family::Runs(runs) => runs.take(at, record, &self.vocabulary, sink),
            Family::References(references) => references.take(at, record, &self.vocabulary, sink),
        }
    }

    /// Takes a record with the variants that were within it.
    pub(crate) fn take_with_variants(
        &mut self,
        at: Position,
        mut product: Record,
        variants: &[&JsonObject],
        sink: &mut Sink,
    ) -> Result<()> {
        if variants.is_empty() {
            return self.take(at, product, sink);
        }
        self.flush(sink)?;
        self.vocabulary.complete(&mut product);
        nested::variants(product, variants, &self.vocabulary)
            .try_for_each(|variant| sink.take_record(at, variant, &self.vocabulary))
    }

    pub(crate) fn take_json(
        &mut self,
        at: Position,
        object: &JsonObject,
        sink: &mut Sink,
    ) -> Result<()> {
        let (mut record, mut variants) = (Record::default(), Vec::new());
        for (key, value) in object {
            variants.extend(record.add_member(&self.vocabulary, key, value, 0));
        }
        self.take_with_variants(at, record, &variants, sink)
    }

    /// `next_place` gives the place of each product that the value holds.
    pub(crate) fn take_json_ld(
        &self,
        value: &Value,
        mut next_place: impl FnMut() -> Position,
        sink: &mut Sink,
    ) -> Result<()> {
        schema_org::products(value, &self.vocabulary, &mut |found| match found {
            Ok(record) => sink.take_record(next_place(), record, &self.vocabulary),
            Err(skip) => sink.take(next_place(), Err(skip)),
        })
    }

    /// Hands over the rows that wait only for the next one.
    fn flush(&mut self, sink: &mut Sink) -> Result<()> {
        match &mut self.family {
            Family::Runs(runs) => runs.flush(&self.vocabulary, sink),
            Family::References(_) => Ok(()),
        }
    }

    /// Hands over what is waiting, once the feed has ended as `outcome` says.
    pub(crate) fn finish(&mut self, outcome: Result<()>, sink: &mut Sink) -> Result<()> {
        self.flush(sink)?;
        // A variant whose product was cut off may be a hidden one.
        outcome?;
        if let Family::References(references) = &mut self.family {
            references.finish(&self.vocabulary, sink)?;
        }
        sink.conclude(&self.vocabulary)
    }
}
