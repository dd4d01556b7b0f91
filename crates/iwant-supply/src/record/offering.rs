//! Whether a record is on offer, and whether any of it is to be had.

use iwant_core::Timestamp;
use iwant_core::text::excerpt;

use super::listing::Reading;
use super::{Entry, Field};
use crate::SkipReason;
use crate::skip::Skip;
use crate::value::date::{self, End, Unclear};
use crate::value::standing::{self, Standing};
use crate::value::words;

impl Reading<'_> {
    /// When the offer ends. Fails for what the shop withholds, and else for a status in doubt.
    pub(super) fn offered_until(&self) -> Result<Option<Timestamp>, Skip> {
        let mut doubt = Ok(());
        for entry in &self.record.entries {
            match self.withholds(entry) {
                Some(true) => {
                    let column =
                        self.vocabulary.numbered(entry.column).map(|column| column.label());
                    let (column, text) =
                        (column.unwrap_or_else(|| "its status".into()), excerpt(&entry.text, 40));
                    let message = format!("the shop does not offer it ({column} is {text:?})");
                    return Err(Skip::new(SkipReason::NotForSale, message));
                }
                Some(false) => {}
                None if matches!(entry.field, Field::Hidden | Field::Sold) => {
                    doubt = Err(self.unknown_word(entry, "yes or no"));
                }
                None => doubt = Err(self.unknown_word(entry, "active, hidden or sold out")),
            }
        }
        let expiry = self.record.entry(Field::Expires);
        let [end] = self.dates([expiry.map(|entry| (entry, entry.text.as_str(), End::Last))])?;
        match end.filter(|&end| end <= self.now) {
            Some(end) => {
                Err(Skip::new(SkipReason::NotForSale, format_args!("its offer ended at {end}")))
            }
            None => doubt.map(|()| end),
        }
    }

    /// `None` if the value is not understood.
    fn withholds(&self, Entry { field, text, .. }: &Entry) -> Option<bool> {
        let is_withheld = |standing| standing == Standing::Withheld;
        let has_count = || self.record.has(Field::Quantity) || self.record.has(Field::Stock);
        match field {
            Field::Status | Field::Visibility => {
                standing::of_status(text).map(is_withheld).or(words::condition(text).map(|_| false))
            }
            Field::Sold if has_count() && standing::quantity(text).is_some() => Some(false),
            Field::Hidden | Field::Sold => is_ticked(text),
            Field::PublishedAt => Some(words::flag(text) == Some(false)),
            Field::Region | Field::Condition => {
                Some(standing::of_stray(text).is_some_and(is_withheld))
            }
            _ => Some(false),
        }
    }

    /// Whether it is in stock, if that is known. Whatever says that it is not goes first.
    pub(super) fn stock(&self) -> Result<Option<bool>, Skip> {
        let record = self.record;
        let flag = |field| record.get(field).and_then(words::flag);
        let is_uncounted = flag(Field::Tracker) == Some(false);
        let (mut stated, mut counted, mut hinted, mut unclear) = (None, None, None, None);
        for entry in &record.entries {
            let (slot, standing) = match entry.field {
                Field::Stock => (&mut stated, standing::of_stock(&entry.text)),
                Field::SoldOut => {
                    let standing =
                        |is_out| if is_out { Standing::SoldOut } else { Standing::Published };
                    (&mut stated, is_ticked(&entry.text).map(standing))
                }
                Field::Quantity if is_uncounted || counted.is_some() => continue,
                Field::Quantity => (&mut counted, standing::of_stock(&entry.text)),
                Field::Status | Field::StockHint => (&mut hinted, standing::of_words(&entry.text)),
                Field::Region | Field::Condition => (&mut hinted, standing::of_stray(&entry.text)),
                _ => continue,
            };
            *slot = standing.max(*slot);
            if standing.is_none()
                && matches!(entry.field, Field::Stock | Field::SoldOut | Field::Quantity)
            {
                unclear.get_or_insert(entry);
            }
        }
        let stated = stated.filter(|&standing| standing != Standing::Published);
        if let Some(entry) = unclear.filter(|_| stated.is_none()) {
            return Err(self.unknown_word(entry, "in stock, sold out or preorder"));
        }
        let counted = match counted {
            Some(Standing::SoldOut) if flag(Field::Oversells) == Some(true) => {
                Some(Standing::Awaited)
            }
            None if is_uncounted => Some(Standing::InStock),
            counted => counted,
        };
        let standing = match hinted {
            Some(Standing::SoldOut) => hinted,
            // Words on delivery that happen to hold "pending" do not say that nothing is left.
            _ => stated.or(counted).or(hinted.filter(|&hint| hint == Standing::InStock)),
        };
        Ok(match standing {
            Some(Standing::InStock) => Some(true),
            Some(Standing::SoldOut | Standing::Withheld) => Some(false),
            Some(Standing::Published | Standing::Awaited) | None => None,
        })
    }

    /// Reads dates that belong together. Each is a text of an entry.
    pub(super) fn dates<const N: usize>(
        &self,
        dates: [Option<(&Entry, &str, End)>; N],
    ) -> Result<[Option<Timestamp>; N], Skip> {
        let texts = dates.map(|date| {
            date.map(|(_, text, end)| (text, end)).filter(|(text, _)| !text.is_empty())
        });
        date::read(texts, self.options.dates, self.now).or_else(
            |Unclear { place, is_ambiguous }| {
                let (problem, advice) = if is_ambiguous {
                    (
                        "can be two different days",
                        "say which with --dates day-first or --dates month-first",
                    )
                } else {
                    ("is not a date", "write it as 2027-05-31 or 2027-05-31T18:00+02:00")
                };
                dates[place]
                    .map_or(Ok([None; N]), |(entry, ..)| Err(self.doubt(entry, problem, advice)))
            },
        )
    }
}

/// Reads a cell under a heading such as "Sold", where people write a cross, a date or the word.
fn is_ticked(text: &str) -> Option<bool> {
    let said = || standing::of_words(text).map(|standing| standing >= Standing::SoldOut);
    let is_dated = || date::is_date(text).then(|| !text.starts_with("0000"));
    words::flag(text)
        .or_else(|| text.eq_ignore_ascii_case("x").then_some(true))
        .or_else(said)
        .or_else(is_dated)
}
