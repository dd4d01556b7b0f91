//! Rows under a header, whether from delimited text or a workbook.

use iwant_core::text::excerpt;

use super::{Position, Sink, Skip};
use crate::record::{
    Field, Meaning, Record, ShopifyRows, Vocabulary, WooCommerceRows, fold_name, recognise,
};
use crate::value::fold;
use crate::value::price::{Written, currencies_of};
use crate::{Error, Format, ReadOptions, Result, SkipReason};

/// Titles and export details above a header take no more rows than this.
pub(super) const ROWS_ABOVE_HEADER: usize = 30;
pub(super) const TOO_MANY_CELLS: &str =
    "it has more cells than the header; put quotes around a value that holds the separator";

struct Column {
    name: String,
    meanings: Vec<Meaning>,
    /// The currency in a name such as `Price (EUR)`.
    currency: Option<String>,
}

impl Column {
    fn new(name: &str, vocabulary: &Vocabulary) -> Self {
        let name = name.trim();
        let inner = name.trim_end_matches([')', ']']);
        let parts = inner.rsplit_once(['(', '[']).or_else(|| inner.rsplit_once([' ', '_']));
        let (stem, qualifier) = parts.unwrap_or((name, ""));
        let is_currency = !currencies_of(qualifier).is_empty();
        let takes_qualifier = |meaning: &Meaning| match meaning.field() {
            Some(Field::Price | Field::SalePrice) => is_currency,
            Some(Field::Shipping) => is_currency || qualifier.contains(':'),
            _ => false,
        };
        let mut meanings: Vec<_> = vocabulary.meanings(&fold_name(name)).collect();
        if meanings.is_empty() {
            let stem = fold(stem.trim_end().trim_end_matches(" in"));
            meanings.extend(vocabulary.meanings(&stem).filter(takes_qualifier));
        }
        let currency =
            (is_currency && meanings.iter().any(takes_qualifier)).then(|| qualifier.to_owned());
        Self { name: name.to_owned(), meanings, currency }
    }

    fn holds(&self, field: Field) -> bool {
        self.meanings.iter().any(|meaning| meaning.field() == Some(field))
    }
}

/// A row read as a header.
pub(super) struct Header {
    format: Format,
    columns: Vec<Column>,
}

impl Header {
    pub(super) fn new<'a>(
        names: impl Iterator<Item = &'a str> + Clone,
        options: &ReadOptions,
    ) -> Result<Self> {
        let format = options
            .format
            .unwrap_or_else(|| recognise(&names.clone().map(fold_name).collect::<Vec<_>>()));
        let vocabulary = Vocabulary::new(format, options)?;
        let mut columns: Vec<_> = names.map(|name| Column::new(name, &vocabulary)).collect();
        // An empty price must not fall back on another column, such as a list price.
        let price_rank = |meaning: &Meaning| match meaning {
            Meaning::Field(Field::Price, rank) => Some(*rank),
            _ => None,
        };
        let best = columns.iter().flat_map(|column| &column.meanings).filter_map(price_rank).min();
        for column in &mut columns {
            column.meanings.retain(|meaning| price_rank(meaning) <= best);
        }
        columns.truncate(
            columns.iter().rposition(|column| !column.name.is_empty()).map_or(0, |last| last + 1),
        );
        Ok(Self { format, columns })
    }

    /// Whether it names a title and a price.
    pub(super) fn is_usable(&self) -> bool {
        self.has(Field::Title) && self.has_price()
    }

    /// How much it looks like a header: by its known names, then by its width.
    pub(super) fn likeness(&self) -> (bool, usize, usize) {
        let known = self.columns.iter().filter(|column| !column.meanings.is_empty());
        (self.is_usable(), known.count(), self.columns.len())
    }

    pub(super) fn width(&self) -> usize {
        self.columns.len()
    }

    /// Says what the likeliest header lacks.
    pub(super) fn refusal(&self, options: &ReadOptions) -> Error {
        if let Err(mistyped) = self.check(options) {
            return mistyped;
        }
        let field = if self.has(Field::Title) { "price" } else { "title" };
        Error::Unreadable(format!(
            "no column for the {field} was found among {}; name it with --map {field}=COLUMN",
            listed(self.columns.iter())
        ))
    }

    fn has(&self, field: Field) -> bool {
        self.columns.iter().any(|column| column.holds(field))
    }

    fn has_price(&self) -> bool {
        [Field::Price, Field::PriceCents, Field::SalePrice].into_iter().any(|field| self.has(field))
    }

    fn check(&self, options: &ReadOptions) -> Result<()> {
        let named = |name: &str| {
            let name = fold_name(name);
            self.columns.iter().filter(|column| fold_name(&column.name) == name).count()
        };
        if let Some((field, name)) = options.map.iter().find(|(_, name)| named(name) == 0) {
            let columns = listed(self.columns.iter());
            return Err(Error::Invalid(format!(
                "--map {field}={name} names none of the columns {columns}"
            )));
        }
        let price = self.columns.iter().find(|column| column.holds(Field::Price));
        match price.filter(|column| column.currency.is_none() && named(&column.name) > 1) {
            Some(twice) => Err(Error::Unreadable(format!(
                "two columns are named {:?}; rename one",
                twice.name
            ))),
            None => Ok(()),
        }
    }
}

fn listed<'a>(columns: impl Iterator<Item = &'a Column>) -> String {
    let names: Vec<_> =
        columns.take(30).map(|column| format!("{:?}", excerpt(&column.name, 30))).collect();
    names.join(", ")
}

enum Rows {
    Separate,
    /// There is no column for an id, so this field serves as one.
    NamedBy(Field),
    Shopify(ShopifyRows),
    WooCommerce(WooCommerceRows),
}

pub(super) struct Table {
    header: Header,
    rows: Rows,
}

impl Table {
    pub(super) fn new(header: Header, sink: &mut Sink) -> Result<Self> {
        header.check(sink.options)?;
        sink.reading.report.format = Some(header.format);
        let unread =
            || header.columns.iter().filter(|it| it.meanings.is_empty() && !it.name.is_empty());
        if header.format == Format::Plain && unread().next().is_some() {
            sink.notes.add("columns", || {
                format!("these columns were not read: {}; to keep one, add --map attributes.NAME=COLUMN", listed(unread()))
            });
        }
        let rows = match header.format {
            Format::Shopify => Rows::Shopify(ShopifyRows::new(header.has(Field::Tracker))),
            Format::WooCommerce => Rows::WooCommerce(WooCommerceRows::new()?),
            _ if header.has(Field::Id) => Rows::Separate,
            _ => {
                let (field, name) = if header.has(Field::Url) {
                    (Field::Url, "link")
                } else {
                    (Field::Title, "title")
                };
                sink.notes.add("ids", || {
                    format!("no column holds an id, so each listing's {name} serves as one; name another with --map id=COLUMN")
                });
                Rows::NamedBy(field)
            }
        };
        Ok(Self { header, rows })
    }

    pub(super) fn width(&self) -> usize {
        self.header.width()
    }

    /// Whether a column's cells are short by nature.
    pub(super) fn is_one_line(&self, index: usize) -> bool {
        self.header
            .columns
            .get(index)
            .is_some_and(|column| column.holds(Field::Title) || column.holds(Field::Id))
    }

    /// Whether a price such as `1,299.00` has run over into the next cell.
    pub(super) fn splits_a_price(&self, row: &csv::StringRecord) -> bool {
        let is_rest = |cell: &str| {
            cell.split_once('.').is_some_and(|(whole, _)| whole.len() == 3)
                && cell.parse::<f64>().is_ok()
        };
        let neighbours = row.iter().zip(row.iter().skip(1));
        (self.header.columns.iter().zip(neighbours)).any(|(column, (cell, next))| {
            column.holds(Field::Price) && !cell.contains('.') && is_rest(next)
        })
    }

    pub(super) fn row<'a>(
        &mut self,
        at: Position,
        cells: impl Iterator<Item = Written<'a>>,
        sink: &mut Sink,
    ) -> Result<()> {
        let (mut record, mut is_empty, mut is_header) = (Record::default(), true, true);
        for (index, cell) in cells.enumerate().filter(|(_, cell)| !cell.text.trim().is_empty()) {
            let Some(column) = self.header.columns.get(index) else {
                sink.skip(
                    at,
                    Skip::new(SkipReason::Malformed, TOO_MANY_CELLS).with_id(record.get(Field::Id)),
                );
                return Ok(());
            };
            is_empty = false;
            is_header &= cell.text.trim() == column.name;
            let is_bare = || {
                cell.text.trim().starts_with(char::is_numeric)
                    && cell.text.trim().ends_with(char::is_numeric)
            };
            let priced = column
                .currency
                .as_ref()
                .filter(|_| is_bare())
                .map(|sign| format!("{} {sign}", cell.text.trim()));
            for meaning in &column.meanings {
                record.add(
                    meaning.clone(),
                    &column.name,
                    Written { text: priced.as_deref().unwrap_or(cell.text), ..cell },
                );
            }
        }
        match &mut self.rows {
            _ if is_empty || is_header => Ok(()),
            Rows::Shopify(rows) => rows.take(at, record, sink),
            Rows::WooCommerce(rows) => rows.take(at, record, sink),
            Rows::Separate => sink.take_record(at, &record, self.header.format),
            Rows::NamedBy(field) => {
                let is_sum = |name: &&str| {
                    matches!(fold(name).as_str(), "total" | "totals" | "grandtotal" | "sum")
                };
                if let Some(id) =
                    record.get(*field).or(record.get(Field::Title)).filter(|name| !is_sum(name))
                {
                    record.set(Field::Id, excerpt(id, 250));
                }
                sink.take_record(at, &record, self.header.format)
            }
        }
    }

    pub(super) fn finish(mut self, sink: &mut Sink) -> Result<()> {
        match &mut self.rows {
            Rows::Shopify(rows) => rows.finish(sink),
            Rows::WooCommerce(rows) => rows.finish(sink),
            Rows::Separate | Rows::NamedBy(_) => Ok(()),
        }
    }
}
