//! Shopify's CSV export: a product is a run of rows with one handle. Its first row has what the
//! variants share, and rows with nothing but an image add to its images.

use super::{Field, NO_OPTIONS, Record};
use crate::read::{Position, Sink};
use crate::value::{fold, words};
use crate::{Format, Result};

/// Rows wait for their product's last image only while they are this small together.
const WAITING_BYTES: usize = 8 << 20;

pub(super) fn path_of(handle: &str) -> String {
    format!("/products/{handle}")
}

pub(crate) struct ShopifyRows {
    has_tracker_column: bool,
    product: Record,
    variants: Vec<(Position, Record)>,
    bytes: usize,
}

impl ShopifyRows {
    pub(crate) fn new(has_tracker_column: bool) -> Self {
        Self { has_tracker_column, product: Record::default(), variants: Vec::new(), bytes: 0 }
    }

    pub(crate) fn take(&mut self, at: Position, row: Record, sink: &mut Sink) -> Result<()> {
        let is_variant = [Field::Price, Field::Title, Field::OptionValue]
            .iter()
            .any(|&it| row.get(it).is_some());
        if row.get(Field::Handle) == self.product.get(Field::Handle)
            && row.get(Field::Handle).is_some()
        {
            // The last of a row's images is the product's, where the first may be the variant's.
            row.entries_of(Field::Image)
                .last()
                .into_iter()
                .for_each(|image| self.product.insert(image.clone()));
        } else {
            self.finish(sink)?;
            self.product = row.clone();
            for own in [
                Field::Price,
                Field::Gtin,
                Field::Mpn,
                Field::Quantity,
                Field::Tracker,
                Field::Policy,
            ] {
                self.product.remove(own);
            }
        }
        if is_variant {
            self.bytes += row
                .entries
                .iter()
                .map(|entry| size_of_val(entry) + entry.text.len())
                .sum::<usize>();
            self.variants.push((at, row));
        }
        if self.bytes > WAITING_BYTES { self.finish(sink) } else { Ok(()) }
    }

    /// Hands over the variants that are waiting.
    pub(crate) fn finish(&mut self, sink: &mut Sink) -> Result<()> {
        self.bytes = 0;
        for (at, mut variant) in self.variants.drain(..) {
            let options: Vec<_> = variant
                .all(Field::OptionValue)
                .filter(|&it| it != NO_OPTIONS)
                .map(str::to_owned)
                .collect();
            if let Some(handle) = self.product.get(Field::Handle) {
                variant.set(
                    Field::Id,
                    options.iter().fold(handle.to_owned(), |id, option| id + "/" + option),
                );
                variant.set(Field::Url, path_of(handle));
            }
            if let Some(title) = self.product.get(Field::Title) {
                variant.join_titles(title, &options.join(" / "));
            }
            let is_uncounted = self.has_tracker_column && variant.get(Field::Tracker).is_none();
            let oversells =
                |policy| fold(policy) == "continue" || words::flag(policy) == Some(true);
            if is_uncounted || variant.get(Field::Policy).is_some_and(oversells) {
                variant.set(Field::Stock, "true");
            }
            variant.name_options(&self.product);
            variant.inherit(&self.product);
            sink.take_record(at, &variant, Format::Shopify)?;
        }
        Ok(())
    }
}
