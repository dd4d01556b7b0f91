//! A column with its meanings, and the meanings that names have in any feed.

use std::collections::HashMap;
use std::sync::LazyLock;

use iwant_core::text::excerpt;

use super::Field;
use super::unknown::{Topic, key_of};
use crate::platform::{FURTHER, PROPERTIES, USUAL};
use crate::value::fold;

/// Ranks leave room between them for the number in a name such as `image2`.
pub(super) const RANK_STEP: u16 = 32;
/// A platform's names rank before the usual ones, and those before the further ones.
const USUAL_RANK: u16 = 400 * RANK_STEP;
const FURTHER_RANK: u16 = 600 * RANK_STEP;

/// What a name means.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Meaning {
    /// A field. Of several values for it, that with the lowest rank counts, and 0 is `--map`'s.
    Field(Field, u16),
    /// A key in `attributes`.
    Attribute(String),
    /// A key in `specs`.
    Spec(String),
    /// A part of a mapping that joins several, by the places of both.
    Part(usize, usize),
    /// It looks as if it decided this.
    Suspect(Topic),
}

/// A column of a table, or a path into a nested record.
#[derive(Debug)]
pub(crate) struct Column {
    pub name: String,
    /// Finds it again in its vocabulary.
    pub(super) number: u16,
    /// None, if it is not read.
    pub meanings: Vec<Meaning>,
    /// The currency in a name such as `Price (EUR)`.
    pub currency: Option<String>,
}

static ORDINARY: LazyLock<HashMap<&str, Meaning>> = LazyLock::new(|| {
    let mut meanings = HashMap::new();
    for (table, first_rank) in [(USUAL, USUAL_RANK), (FURTHER, FURTHER_RANK)] {
        let names =
            table.iter().flat_map(|(field, names)| names.split(' ').map(|name| (name, *field)));
        for ((name, field), place) in names.zip(0..) {
            meanings.entry(name).or_insert(Meaning::Field(field, first_rank + place * RANK_STEP));
        }
    }
    for (key, names) in PROPERTIES {
        for name in names.split(' ') {
            meanings.entry(name).or_insert_with(|| Meaning::Attribute((*key).to_owned()));
        }
    }
    meanings
});

/// What a folded name means in any feed.
pub(super) fn ordinary(name: &str) -> Option<Meaning> {
    ORDINARY.get(name).cloned()
}

/// The plain name of an option or a property, such as `color` for `Farbe`.
pub(crate) fn plain_name(name: &str) -> Option<&'static str> {
    match ORDINARY.get(fold(name).as_str())? {
        Meaning::Attribute(key) => Some(key),
        _ => None,
    }
}

/// The key under which an option is kept in `attributes`.
pub(crate) fn option_key(name: &str) -> String {
    plain_name(name).map_or_else(|| key_of(name), str::to_owned)
}

impl Column {
    pub(crate) fn field(&self) -> Option<Field> {
        self.meanings.iter().find_map(Meaning::field)
    }

    pub(crate) fn holds(&self, is_wanted: impl Fn(Field) -> bool) -> bool {
        self.meanings.iter().filter_map(Meaning::field).any(is_wanted)
    }

    /// Whether it holds such a field by one of the further names alone.
    pub(crate) fn is_further(&self, is_wanted: impl Fn(Field) -> bool) -> bool {
        let is_further =
            |it: &Meaning| matches!(it, Meaning::Field(field, FURTHER_RANK..) if is_wanted(*field));
        self.meanings.iter().any(is_further)
    }

    /// What it looks as if it decided.
    pub(super) fn topic(&self) -> Option<Topic> {
        self.meanings.iter().find_map(|meaning| match meaning {
            Meaning::Suspect(topic) => Some(*topic),
            _ => None,
        })
    }

    pub(crate) fn is_unread(&self) -> bool {
        self.meanings.iter().all(|meaning| matches!(meaning, Meaning::Suspect(_)))
    }

    /// Whether something in it could stop an import.
    pub(crate) fn can_stop(&self) -> bool {
        self.meanings.is_empty()
            || self.holds(Field::can_stop)
            || self.meanings.iter().any(|it| matches!(it, Meaning::Suspect(_) | Meaning::Part(..)))
    }

    /// How a flag names it.
    pub(super) fn reference(&self) -> String {
        match self.name.as_str() {
            "" => format!("'#{}'", self.number + 1),
            name => format!("{:?}", excerpt(name, 60)),
        }
    }

    pub(super) fn label(&self) -> String {
        let remark = if self.name.is_empty() { " (no heading)" } else { "" };
        format!("{}{remark}", self.reference())
    }
}

impl Meaning {
    pub(crate) fn field(&self) -> Option<Field> {
        match self {
            Self::Field(field, _) => Some(*field),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::platform::Platform;

    #[test]
    fn every_name_in_a_table_is_folded() {
        let tables = Platform::ALL.iter().map(|platform| platform.names).chain([USUAL, FURTHER]);
        let names = tables
            .flatten()
            .map(|(_, names)| names)
            .chain(PROPERTIES.iter().map(|(_, names)| names));
        for name in names.flat_map(|names| names.split(' ')) {
            assert_eq!(fold(name), name.trim_matches('*'));
        }
    }
}
