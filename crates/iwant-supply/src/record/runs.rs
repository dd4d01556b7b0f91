//! Products whose rows stand together: the first has what the variants share.

use super::sink::{Position, Sink};
use super::{Field, Naming, Record, Role, Vocabulary};
use crate::skip::Skip;
use crate::{Result, SkipReason};

/// Rows wait for the end of their product only while they are this small together.
const WAITING_BYTES: usize = 8 << 20;
/// The properties in which the variants of a product may differ, where a feed names no options.
const OPTION_KEYS: [&str; 9] = [
    "variant",
    "option1",
    "option2",
    "option3",
    "color",
    "size",
    "material",
    "pattern",
    "age_group",
];

#[derive(Default)]
pub(super) struct Runs {
    /// The first row.
    head: Option<(Position, Record)>,
    /// Whether that has been dealt with, and stays only to be inherited from.
    is_head_spent: bool,
    variants: Vec<(Position, Record)>,
    bytes: usize,
}

impl Runs {
    pub(super) fn take(
        &mut self,
        at: Position,
        row: Record,
        vocabulary: &Vocabulary,
        sink: &mut Sink,
    ) -> Result<()> {
        let Some((_, head)) = self.head.as_mut().filter(|(_, head)| row.continues(head)) else {
            self.flush(vocabulary, sink)?;
            self.head = None;
            match row.role() {
                Some(Role::Variant) if !row.has(Field::Title) => {
                    sink.skip(
                        at,
                        Skip::new(SkipReason::NoTitle, "its product's row does not stand above it"),
                    );
                }
                Some(Role::Image | Role::Rule | Role::Other) => {}
                _ if !row.may_have_variants() => return sink.take_record(at, row, vocabulary),
                _ => (self.head, self.is_head_spent) = (Some((at, row)), false),
            }
            return Ok(());
        };
        let is_variant = row.has_price() || row.has(Field::Title) || row.has_options();
        let role = row.role().unwrap_or(if is_variant { Role::Variant } else { Role::Image });
        if role == Role::Image || vocabulary.platform.shares_first_row && row.role().is_none() {
            // The last of a row's images is the product's, where the first may be the variant's.
            head.entries.extend(
                row.entries_of(Field::Image).last().filter(|_| head.entries.len() < 256).cloned(),
            );
        }
        match role {
            Role::Image | Role::Other => {}
            Role::Rule => self.apply_rule(at, row),
            Role::Simple | Role::Product | Role::Variant => {
                self.bytes +=
                    row.entries.iter().map(|it| size_of_val(it) + it.text.len()).sum::<usize>();
                self.variants.push((at, row));
            }
        }
        if self.bytes > WAITING_BYTES { self.flush(vocabulary, sink) } else { Ok(()) }
    }

    /// Changes the variants that have the rule's SKU or options, or else stands for such a variant.
    fn apply_rule(&mut self, at: Position, rule: Record) {
        let decides = |field| matches!(field, Field::Price | Field::Surcharge | Field::Status);
        let changes: Vec<_> =
            rule.entries.iter().filter(|entry| decides(entry.field)).cloned().collect();
        let is_named = |variant: &Record| match rule.get(Field::Sku) {
            Some(sku) => variant.get(Field::Sku) == Some(sku),
            None => rule.options.iter().all(|(name, _)| {
                rule.options
                    .iter()
                    .any(|choice| choice.0 == *name && variant.options.contains(choice))
            }),
        };
        let has_variants = self.variants.iter().any(|(_, it)| it.role() == Some(Role::Variant));
        for (_, variant) in
            self.variants.iter_mut().filter(|(_, variant)| has_variants && is_named(variant))
        {
            if rule.has(Field::Price) {
                variant.remove(Field::Price);
            }
            variant.entries.extend(changes.iter().cloned());
        }
        if !has_variants
            && !rule.options.is_empty()
            && (rule.has(Field::Price) || rule.has(Field::Surcharge))
        {
            if let Some((_, head)) = &mut self.head {
                // The product is still to be had with the choices that no rule names.
                head.set(Field::Role, "simple");
            }
            self.variants.push((at, rule));
        }
    }

    /// Hands over the rows that are waiting.
    pub(super) fn flush(&mut self, vocabulary: &Vocabulary, sink: &mut Sink) -> Result<()> {
        self.bytes = 0;
        let is_spent = std::mem::replace(&mut self.is_head_spent, true);
        let Some((at, head)) = &self.head else { return Ok(()) };
        if self.variants.is_empty() {
            let alone = self.head.take_if(|_| !is_spent);
            return alone.map_or(Ok(()), |(at, row)| sink.take_record(at, row.alone(), vocabulary));
        }
        let inherits = |row: &Record| {
            row.role().is_some() || vocabulary.platform.shares_first_row || !row.has(Field::Title)
        };
        let is_bare = !head.has_price()
            && !head.has_options()
            && self.variants.iter().any(|(_, row)| inherits(row));
        let is_summary = head.role() == Some(Role::Product) || is_bare;
        let mut rows: Vec<_> = self.variants.drain(..).collect();
        if !is_spent && !is_summary {
            rows.insert(0, (*at, head.clone()));
        }
        let group = [Field::Group, Field::Product, Field::Id, Field::Title]
            .iter()
            .find_map(|it| head.get(*it));
        let shared = head.shared(is_summary);
        let differing = differing_keys(&rows);
        for (at, mut row) in rows {
            if inherits(&row) {
                row.become_variant_of(&shared);
            } else {
                row.name_options(&shared);
                row.is_variant = true;
            }
            if row.options.is_empty() {
                let is_differing = |(key, _): &&(String, String)| differing.contains(&key.as_str());
                row.options = row.attributes.iter().filter(is_differing).cloned().collect();
            }
            if let Some(group) = group {
                row.set(Field::Group, group);
            }
            sink.take_record(at, row, vocabulary)?;
        }
        Ok(())
    }
}

/// The properties that tell rows apart, if their titles do not.
fn differing_keys(rows: &[(Position, Record)]) -> Vec<&'static str> {
    let mut titles: Vec<_> = rows.iter().map(|(_, row)| row.get(Field::Title)).collect();
    titles.sort_unstable();
    titles.dedup();
    let is_needed = titles.len() < rows.len() || titles.contains(&None);
    let differs = |key: &&str| {
        rows.windows(2).any(|pair| pair[0].1.attribute(key) != pair[1].1.attribute(key))
    };
    OPTION_KEYS.into_iter().filter(|_| is_needed).filter(differs).collect()
}

impl Record {
    fn has_options(&self) -> bool {
        !self.options.is_empty()
            || self.has(Field::OptionValue)
            || OPTION_KEYS.iter().any(|key| self.attribute(key).is_some())
    }

    fn may_have_variants(&self) -> bool {
        let is_key = |field| matches!(field, Field::Role | Field::Group | Field::Product);
        self.entries.iter().any(|entry| is_key(entry.field))
            || self.has_options()
            || !self.has_price()
    }

    /// Whether it belongs to the product whose first row is `head`.
    fn continues(&self, head: &Self) -> bool {
        let is_same = |field| self.get(field).map(|own| head.get(field) == Some(own));
        match self.role() {
            Some(Role::Simple | Role::Product) => false,
            Some(_) => is_same(Field::Product).unwrap_or(true),
            None => {
                is_same(Field::Group).or_else(|| is_same(Field::Product)).unwrap_or_else(|| {
                    let differs =
                        || OPTION_KEYS.iter().any(|key| self.attribute(key) != head.attribute(key));
                    let is_untitled =
                        !self.has(Field::Title) && self.has_price() && head.has(Field::Title);
                    (is_untitled || is_same(Field::Id) == Some(true))
                        && self.has_options()
                        && (differs() || self.has(Field::OptionValue) || !self.options.is_empty())
                })
            }
        }
    }

    /// A product of one row. With options of its own, it is the only variant so far.
    fn alone(mut self) -> Self {
        self.name_options(&Self::default());
        if self.role().is_none() && !self.options.is_empty() {
            self.is_variant = true;
            if let Some(product) = self.get(Field::Product).map(str::to_owned) {
                self.set(Field::Group, product);
                self.naming = Naming::Shared;
            }
        }
        self
    }

    /// What the other rows take from this first one, which may be a variant itself.
    fn shared(&self, is_summary: bool) -> Self {
        let mut shared = self.clone();
        shared.entries.retain(|entry| match entry.field {
            Field::Gtin => false,
            _ if is_summary => true,
            Field::Mpn | Field::Tracker | Field::Oversells | Field::OnSale | Field::Sold => false,
            field => !field.is_money() && !field.is_stock(),
        });
        shared
    }
}
