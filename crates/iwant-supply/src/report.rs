use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Format;

/// Enough rows to see the pattern, and few enough to read.
const FIRST_ROWS: usize = 5;

/// What an import did, or in a dry run would do. It prints as text for a person, and with `{:#}`
/// without its errors.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Report {
    /// The format that the feed was read as.
    pub format: Option<Format>,
    /// Whether nothing was written.
    pub dry_run: bool,
    /// Listings read from the feed.
    pub listings: u64,
    /// Those that the source did not have.
    pub added: u64,
    /// Those that differed from what the source had.
    pub changed: u64,
    /// Those that the source had already.
    pub unchanged: u64,
    /// Listings removed because the feed no longer has them.
    pub removed: u64,
    /// Rows that gave no listing.
    pub skipped: u64,
    /// The skipped rows, by reason.
    pub skipped_by_reason: Vec<Skipped>,
    /// Byte sequences that were not valid in the feed's encoding.
    pub replaced_characters: u64,
    /// What else the operator should know.
    pub notes: Vec<String>,
    /// Why the import counts as failed. What is counted above was kept all the same.
    pub errors: Vec<String>,
}

/// The rows that were skipped for one reason.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Skipped {
    /// The reason.
    pub reason: SkipReason,
    /// How many rows.
    pub count: u64,
    /// The first few of them.
    pub first: Vec<SkippedRow>,
}

/// A row that gave no listing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SkippedRow {
    /// Where it is: `line 12`, `row 3` or `item 40`.
    pub at: String,
    /// Its id, if it has one.
    pub id: Option<String>,
    /// The cause and the fix.
    pub message: String,
}

/// Why a row gave no listing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SkipReason {
    /// It is a draft, archived, or otherwise withheld by the shop.
    NotForSale,
    /// It has no id.
    NoId,
    /// It has no title.
    NoTitle,
    /// It has no price.
    NoPrice,
    /// Its price names no currency, and none was given.
    NoCurrency,
    /// Its price can be read in two ways.
    AmbiguousPrice,
    /// An earlier row has its id.
    DuplicateId,
    /// One of its values cannot be read.
    InvalidValue,
    /// It is not well-formed, or is over the size limit.
    Malformed,
}

impl SkipReason {
    const fn label(self) -> &'static str {
        match self {
            Self::NotForSale => "not for sale",
            Self::NoId => "no id",
            Self::NoTitle => "no title",
            Self::NoPrice => "no price",
            Self::NoCurrency => "no currency",
            Self::AmbiguousPrice => "ambiguous price",
            Self::DuplicateId => "duplicate id",
            Self::InvalidValue => "invalid value",
            Self::Malformed => "malformed",
        }
    }

    /// Whether the shop has stopped offering the thing, as opposed to describing it badly.
    pub(crate) const fn withdraws_listing(self) -> bool {
        matches!(self, Self::NotForSale | Self::NoPrice)
    }
}

impl Report {
    /// Whether the whole feed was read and all that was asked for was done. Rows that are
    /// skipped do not count against it, unless an option would settle them or no row was good.
    pub fn is_success(&self) -> bool {
        self.errors.is_empty()
    }

    /// The counts, on one line.
    pub fn summary(&self) -> String {
        let Self { added, changed, unchanged, removed, skipped, .. } = self;
        format!(
            "{added} added, {changed} changed, {unchanged} unchanged, {removed} removed, \
             {skipped} skipped"
        )
    }

    /// The report of an import that failed before its first row.
    pub fn of_failure(error: impl fmt::Display) -> Self {
        Self { errors: vec![error.to_string()], ..Self::default() }
    }

    pub(crate) fn skip(&mut self, reason: SkipReason, row: impl FnOnce() -> SkippedRow) {
        self.skipped += 1;
        match self.skipped_by_reason.iter_mut().find(|group| group.reason == reason) {
            Some(group) => {
                group.count += 1;
                group.first.extend((group.first.len() < FIRST_ROWS).then(row));
            }
            None => self.skipped_by_reason.push(Skipped { reason, count: 1, first: vec![row()] }),
        }
    }

    /// Draws the conclusions that only the whole feed allows.
    pub(crate) fn conclude(&mut self) {
        for Skipped { reason, count, first } in &self.skipped_by_reason {
            let needs_option =
                matches!(reason, SkipReason::NoCurrency | SkipReason::AmbiguousPrice);
            if let Some(row) = first.first().filter(|_| needs_option) {
                let rows = if *count == 1 { "row was" } else { "rows were" };
                self.errors.push(format!("{count} {rows} left out; {}: {}", row.at, row.message));
            }
        }
        let first = self.skipped_by_reason.first().and_then(|group| group.first.first());
        if let Some(row) = first.filter(|_| self.listings == 0 && self.errors.is_empty()) {
            self.errors.push(format!("no row gave a listing; {}: {}", row.at, row.message));
        }
        if self.listings + self.skipped == 0 {
            let lacks = match self.format {
                Some(Format::JsonLd) => "nothing of the @type Product",
                _ => "no rows or items",
            };
            self.notes.push(format!(
                "the feed has {lacks}; if the shop has products, check what its export includes"
            ));
        }
        if self.replaced_characters > 0 {
            self.notes.push(format!(
                "{} characters were not valid in the feed's encoding and became \u{FFFD}; if the feed \
                 names a wrong one, add --encoding, such as --encoding windows-1252",
                self.replaced_characters
            ));
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let (0, 0, [error], false) =
            (self.listings, self.skipped, self.errors.as_slice(), out.alternate())
        {
            return write!(out, "Error: {error}");
        }
        write!(out, "Read {} listing{}", self.listings, if self.listings == 1 { "" } else { "s" })?;
        if let Some(format) = self.format.filter(|&format| format != Format::Listings) {
            write!(out, " ({format} format)")?;
        }
        write!(out, ": {}.", self.summary())?;
        if self.dry_run {
            write!(out, " This was a dry run: nothing was written.")?;
        }
        for group in &self.skipped_by_reason {
            let is_told =
                |row: &SkippedRow| self.errors.iter().any(|error| error.contains(&row.message));
            let is_told = group.first.iter().all(is_told);
            write!(
                out,
                "\nSkipped {}, {}{}",
                group.count,
                group.reason.label(),
                if is_told { "." } else { ":" }
            )?;
            if is_told {
                continue;
            }
            for SkippedRow { at, id, message } in &group.first {
                let id = id.as_ref().map(|id| format!(" (id {id})")).unwrap_or_default();
                write!(out, "\n  {at}{id}: {message}")?;
            }
            if let more @ 1.. = group.count.saturating_sub(group.first.len() as u64) {
                write!(out, "\n  and {more} more")?;
            }
        }
        self.notes.iter().try_for_each(|note| write!(out, "\nNote: {note}"))?;
        let errors = if out.alternate() { &[][..] } else { &self.errors };
        errors.iter().try_for_each(|error| write!(out, "\nError: {error}"))
    }
}
