//! Rows under a header, whether from delimited text or a workbook.

use std::rc::Rc;

use super::header::Header;
use crate::record::{Column, Field, Position, Products, Record, Sink};
use crate::skip::Skip;
use crate::value::price::Written;
use crate::{Format, Result, SkipReason};

pub(super) const TOO_MANY_CELLS: &str =
    "it has more cells than the header; put quotes around a value that holds the separator";

pub(super) struct Cell<'a> {
    pub value: Written<'a>,
    /// The currency or the percent sign that its format shows.
    pub unit: Option<&'a str>,
}

impl<'a> From<&'a str> for Cell<'a> {
    fn from(text: &'a str) -> Self {
        Self { value: text.into(), unit: None }
    }
}

impl Cell<'_> {
    /// The text with its unit, where that matters.
    fn shown_in(&self, column: &Column) -> Option<String> {
        match self.unit? {
            "%" => {
                Some(format!("{}%", (self.value.text.parse::<f64>().ok()? * 1e4).round() / 100.0))
            }
            sign => column.holds(Field::is_money).then(|| format!("{} {sign}", self.value.text)),
        }
    }
}

pub(super) struct Table {
    columns: Vec<Rc<Column>>,
    products: Products,
}

impl Table {
    pub(super) fn new(header: Header, sink: &mut Sink) -> Result<Self> {
        header.check()?;
        let Header { vocabulary, .. } = &header;
        let unread = vocabulary.listed(|column| column.is_unread() && !column.name.is_empty());
        if vocabulary.platform.format == Format::Plain && !unread.is_empty() {
            sink.notes.add("columns", || {
                format!("these columns were not read: {unread}; to keep one, add --map attributes.NAME=COLUMN")
            });
        }
        if !header.has(|field| matches!(field, Field::Id | Field::Sku | Field::Product)) {
            let name = if header.has(|field| field == Field::Url) { "link" } else { "title" };
            sink.notes.add("ids", || {
                format!("each listing's {name} serves as its id; if a column holds one, add --map id=COLUMN")
            });
        }
        let has_references = header.has(|field| field == Field::Parent)
            && vocabulary.platform.format == Format::Plain;
        let Header { vocabulary, columns, .. } = header;
        Ok(Self { columns, products: Products::new(vocabulary, has_references, sink)? })
    }

    pub(super) fn width(&self) -> usize {
        self.columns.len()
    }

    /// Whether a value in some row could stop the import.
    pub(super) fn can_stop(&self) -> bool {
        self.columns.iter().any(|column| column.can_stop())
            || self.products.vocabulary.maps(Field::can_stop)
    }

    /// Whether a column's cells are short by nature.
    pub(super) fn is_one_line(&self, index: usize) -> bool {
        self.columns
            .get(index)
            .is_some_and(|column| column.holds(|field| matches!(field, Field::Title | Field::Id)))
    }

    /// Whether a price such as `1,299.00` has run over into the next cell.
    pub(super) fn splits_a_price(&self, row: &csv::StringRecord) -> bool {
        let is_rest = |cell: &str| {
            cell.split_once('.').is_some_and(|(whole, _)| whole.len() == 3)
                && cell.parse::<f64>().is_ok()
        };
        let neighbours = row.iter().zip(row.iter().skip(1));
        (self.columns.iter().zip(neighbours)).any(|(column, (cell, next))| {
            column.holds(Field::is_price) && !cell.contains('.') && is_rest(next)
        })
    }

    pub(super) fn row<'a>(
        &mut self,
        at: Position,
        mut cells: impl Iterator<Item = Cell<'a>>,
        sink: &mut Sink,
    ) -> Result<()> {
        // An empty row, and the header again, say nothing.
        let (mut record, mut says_nothing) = (Record::default(), true);
        for column in &self.columns {
            let cell = cells.next().unwrap_or_else(|| "".into());
            let text = cell.value.text.trim();
            says_nothing &= text.is_empty() || text == column.name;
            let shown = cell.shown_in(column);
            let value = Written { text: shown.as_deref().unwrap_or(text), ..cell.value };
            record.add(&self.products.vocabulary, column, value, 0);
        }
        if cells.any(|cell| !cell.value.text.trim().is_empty()) {
            sink.skip(
                at,
                Skip::new(SkipReason::Malformed, TOO_MANY_CELLS).with_id(record.get(Field::Id)),
            );
            return Ok(());
        }
        if says_nothing { Ok(()) } else { self.products.take(at, record, sink) }
    }

    pub(super) fn finish(&mut self, outcome: Result<()>, sink: &mut Sink) -> Result<()> {
        self.products.finish(outcome, sink)
    }
}
