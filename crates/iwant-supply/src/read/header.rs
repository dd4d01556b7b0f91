//! A row read as the header of a table.

use std::rc::Rc;

use crate::platform::{Medium, Platform};
use crate::record::{Column, Field, Meaning, Vocabulary, fold_name, is_other_price, place_named};
use crate::value::is_some_amount;
use crate::{Error, ReadOptions, Result};

/// Titles and export details above a header take no more rows than this.
pub(super) const ROWS_ABOVE_HEADER: usize = 30;

pub(super) struct Header {
    pub vocabulary: Vocabulary,
    pub columns: Vec<Rc<Column>>,
    /// It is the first row of a table without a header, whose columns `--map` names by their places.
    pub is_a_row: bool,
}

impl Header {
    pub(super) fn new(names: &[&str], options: &ReadOptions) -> Result<Self> {
        let folded: Vec<_> = names.iter().map(|name| fold_name(name)).collect();
        let platform = Platform::of(Medium::Table, &folded, options.format);
        let is_amount = |name: &&str| {
            is_some_amount(name) && name.chars().filter(|c| c.is_alphabetic()).count() <= 3
        };
        let is_a_row = (options.map.get("price"))
            .and_then(|column| names.get(place_named(column)?))
            .is_some_and(is_amount);
        let vocabulary = Vocabulary::new(platform, if is_a_row { &[] } else { &folded }, options)?;
        let named =
            names.iter().rposition(|name| !name.trim().is_empty()).map_or(0, |last| last + 1);
        let name_at = |place| names.get(place).copied().filter(|_| !is_a_row).unwrap_or_default();
        let width = if named > 1 { named.max(vocabulary.mapped_width()) } else { named };
        let mut columns: Vec<_> =
            (0..width).map(|place| vocabulary.column(name_at(place), Some(place))).collect();
        settle(&mut columns);
        let columns = columns.into_iter().map(|column| vocabulary.add(column)).collect();
        Ok(Self { vocabulary, columns, is_a_row })
    }

    /// Whether it names a title and a price.
    pub(super) fn is_usable(&self) -> bool {
        self.width() > 1 && self.has(|field| field == Field::Title) && self.has(can_be_price)
    }

    /// How much it looks like a header: by its known names, then by its width.
    pub(super) fn likeness(&self) -> (bool, usize, usize) {
        let is_known = |column: &&Rc<Column>| {
            column.meanings.iter().any(|it| !matches!(it, Meaning::Suspect(_)))
        };
        (self.is_usable(), self.columns.iter().filter(is_known).count(), self.width())
    }

    pub(super) fn width(&self) -> usize {
        self.columns.len()
    }

    /// Says what the likeliest header lacks.
    pub(super) fn refusal(&self) -> Error {
        if let Err(mistyped) = self.check() {
            return mistyped;
        }
        let names = self.vocabulary.listed(|_| true);
        let others = self.vocabulary.listed(|column| is_other_price(&column.name));
        let unnamed = self.columns.iter().position(|column| column.name.is_empty());
        Error::Unreadable(match unnamed {
            _ if self.has(|field| field == Field::Title) && !others.is_empty() => format!(
                "no column for the price was found among {names}; a cost or a unit's price, as in {others}, is not \
                 taken for it; if a column does hold what a buyer pays for one listing, name it with --map price=COLUMN"
            ),
            _ if self.has(|field| field == Field::Title) => {
                format!(
                    "no column for the price was found among {names}; name it with --map price=COLUMN"
                )
            }
            Some(place) => format!(
                "no column for the title was found among {names}; name it with --map title=COLUMN, such as \
                 --map 'title=#{0}' for column {0}",
                place + 1
            ),
            None => format!(
                "no column for the title was found among {names}; name it with --map title=COLUMN, or join \
                 several with --map title=ONE+OTHER"
            ),
        })
    }

    pub(super) fn has(&self, is_wanted: impl Fn(Field) -> bool + Copy) -> bool {
        self.vocabulary.maps(is_wanted) || self.columns.iter().any(|column| column.holds(is_wanted))
    }

    pub(super) fn check(&self) -> Result<()> {
        self.vocabulary.check_mappings()?;
        let is_twice = |price: &&Rc<Column>| {
            let name = fold_name(&price.name);
            let is_same = |other: &&Rc<Column>| {
                other.holds(Field::is_price) && fold_name(&other.name) == name
            };
            price.currency.is_none()
                && !name.is_empty()
                && self.columns.iter().filter(is_same).count() > 1
        };
        match self.columns.iter().filter(|column| column.holds(Field::is_price)).find(is_twice) {
            Some(twice) => Err(Error::Unreadable(format!(
                "two columns are named {:?}; rename one, or name the right one by its place, as in --map 'price=#3'",
                twice.name
            ))),
            None => Ok(()),
        }
    }
}

fn can_be_price(field: Field) -> bool {
    field.is_price() || field == Field::SalePrice
}

/// Settles what only the whole header can.
fn settle(columns: &mut [Column]) {
    let has = |is_wanted: fn(Field) -> bool| columns.iter().any(|column| column.holds(is_wanted));
    let has_usual = |is_wanted: fn(Field) -> bool| {
        columns.iter().any(|column| column.holds(is_wanted) && !column.is_further(is_wanted))
    };
    // An empty price must not fall back on a list price, or on one without tax.
    let has_price =
        has(|field| field.is_price() && !matches!(field, Field::ListPrice | Field::NetPrice));
    let has_stand_in_ids = has_usual(|field| field == Field::Title)
        && has_usual(can_be_price)
        && !has_usual(|field| field == Field::Id);
    for column in columns {
        let is_spare = has_stand_in_ids && column.is_further(|field| field == Field::Id);
        for meaning in &mut column.meanings {
            match meaning {
                Meaning::Field(field @ Field::Id, _) if is_spare => *field = Field::SpareId,
                Meaning::Field(field @ (Field::ListPrice | Field::NetPrice), _) if has_price => {
                    *field = Field::Ignored
                }
                _ => {}
            }
        }
    }
}
