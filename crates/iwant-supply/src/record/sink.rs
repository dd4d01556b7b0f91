//! Where every reader puts what it finds.

use std::collections::{HashMap, HashSet, VecDeque};
use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::ops::ControlFlow;

use iwant_core::text::excerpt;
use iwant_core::{Amount, Listing, Timestamp};
use unicode_normalization::{UnicodeNormalization as _, is_nfc};

use super::listing::Draft;
use super::{Record, Vocabulary};
use crate::skip::Skip;
use crate::{Error, ReadOptions, Report, Result, SkipReason, Skipped, SkippedRow};

/// Enough of a feed's end to tell a cut from chance.
const TAIL_LISTINGS: usize = 64;
const MOST_DOUBTS: usize = 10;

/// A place in a feed, as a person would look for it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Position {
    Line(u64),
    Row(u64),
    Item(u64),
}

impl fmt::Display for Position {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(number) => write!(out, "line {number}"),
            Self::Row(number) => write!(out, "row {number}"),
            Self::Item(number) => write!(out, "item {number}"),
        }
    }
}

/// Remarks on the whole feed, one for each topic.
#[derive(Default)]
pub(crate) struct Notes(Vec<(&'static str, String)>);

impl Notes {
    pub(crate) fn add(&mut self, topic: &'static str, text: impl FnOnce() -> String) {
        if self.0.iter().all(|(noted, _)| *noted != topic) {
            self.0.push((topic, text()));
        }
    }
}

/// What is known once a feed has been read.
#[derive(Default)]
pub(crate) struct Reading {
    pub report: Report,
    /// Whether the feed was read to its proper end.
    pub is_whole: bool,
    /// For delimited text, which has no other mark of its end.
    pub ends_with_line_break: Option<bool>,
    /// Malformed rows whose id could not be told.
    pub nameless_rows: u64,
    /// The feed's last listings, in its order: their places, ids and prices.
    pub tail: VecDeque<(u64, String, Amount)>,
    /// Ids are held as keyed hashes, so that a million of them take a few megabytes.
    hasher: RandomState,
    listed: HashSet<u64>,
    /// The whole choice of ids of each listing that had one.
    choices: HashSet<u64>,
    unlisted: HashMap<u64, SkipReason>,
}

impl Reading {
    /// Whether the feed still offers the listing, even if in a row that could not be used.
    pub(crate) fn offers(&self, id: &str) -> bool {
        let id = self.hasher.hash_one(id);
        self.listed.contains(&id)
            || self.unlisted.get(&id).is_some_and(|reason| !reason.withdraws_listing())
    }

    /// Whether any row has this id.
    pub(crate) fn mentions(&self, id: &str) -> bool {
        let id = self.hasher.hash_one(id);
        self.listed.contains(&id) || self.unlisted.contains_key(&id)
    }

    /// Gives a listing the first of its ids that is free. A row that repeats another gets none.
    fn claim(&mut self, listing: &mut Listing, others: Vec<String>) -> bool {
        if !others.is_empty()
            && !self.choices.insert(self.hasher.hash_one((&listing.source_id, &others)))
        {
            return false;
        }
        let mut others = others.into_iter();
        while !self.listed.insert(self.hasher.hash_one(&listing.source_id)) {
            let Some(other) = others.next() else { return false };
            other.trim().clone_into(&mut listing.source_id);
        }
        true
    }

    fn add_to_tail(&mut self, at: Position, id: String, price: Amount) {
        let (Position::Line(place) | Position::Row(place) | Position::Item(place)) = at;
        let after = self.tail.iter().rposition(|(other, ..)| *other <= place);
        self.tail.insert(after.map_or(0, |before| before + 1), (place, id, price));
        if self.tail.len() > TAIL_LISTINGS {
            self.tail.pop_front();
        }
    }
}

/// Takes each listing, and whether something later in the feed could still stop the import.
pub(crate) type Each<'a> = &'a mut dyn FnMut(Listing, bool) -> ControlFlow<()>;

pub(crate) struct Sink<'a> {
    pub options: &'a ReadOptions,
    pub reading: Reading,
    pub notes: Notes,
    /// A reader clears it once it knows that nothing in the feed can be in doubt.
    pub can_stop: bool,
    now: Timestamp,
    each: Each<'a>,
    /// What stops the import: each piece of advice with the first row that needs it.
    doubts: Vec<(String, String)>,
}

impl<'a> Sink<'a> {
    pub(crate) fn new(options: &'a ReadOptions, now: Timestamp, each: Each<'a>) -> Self {
        let (reading, notes) = Default::default();
        Self { options, reading, notes, can_stop: true, now, each, doubts: Vec::new() }
    }

    pub(crate) fn take_record(
        &mut self,
        at: Position,
        record: Record,
        vocabulary: &Vocabulary,
    ) -> Result<()> {
        let draft = record.into_draft(vocabulary, self.options, self.now, &mut self.notes);
        self.take_draft(at, draft)
    }

    pub(crate) fn take(&mut self, at: Position, outcome: Result<Listing, Skip>) -> Result<()> {
        self.take_draft(at, outcome.map(|listing| Draft { listing, other_ids: Vec::new() }))
    }

    /// Fails when whoever asked has stopped listening.
    fn take_draft(&mut self, at: Position, outcome: Result<Draft, Skip>) -> Result<()> {
        match outcome.and_then(|draft| self.finish(at, draft)) {
            // The feed is read on only to find the other doubts.
            Ok(_) if !self.doubts.is_empty() => {}
            Ok(listing) => {
                self.reading.report.listings += 1;
                if (self.each)(listing, self.can_stop).is_break() {
                    return Err(Error::Unreadable(format!("reading was stopped at {at}")));
                }
            }
            Err(skip) => self.skip(at, skip),
        }
        Ok(())
    }

    pub(crate) fn skip(&mut self, at: Position, Skip { reason, message, id, doubt }: Skip) {
        if let Some(doubt) = doubt {
            if self.doubts.len() < MOST_DOUBTS
                && self.doubts.iter().all(|(known, _)| *known != doubt)
            {
                self.doubts.push((doubt, format!("{at}: {message}")));
            }
            return;
        }
        let reading = &mut self.reading;
        match &id {
            Some(id) => drop(reading.unlisted.insert(reading.hasher.hash_one(id), reason)),
            None => reading.nameless_rows += u64::from(reason == SkipReason::Malformed),
        }
        reading.report.skip(reason, || SkippedRow {
            at: at.to_string(),
            id: id.map(|id| excerpt(&id, 60)),
            message: excerpt(&message, 300),
        });
    }

    /// Draws the conclusions that need all of a feed's names.
    pub(crate) fn conclude(&mut self, vocabulary: &Vocabulary) -> Result<()> {
        let report = &self.reading.report;
        let lacks =
            |group: &Skipped| matches!(group.reason, SkipReason::NoTitle | SkipReason::NoPrice);
        if report.listings == 0 && report.skipped_by_reason.iter().any(lacks) {
            self.notes.add("names", || format!("the feed has {}", vocabulary.listed(|_| true)));
        }
        match vocabulary.check_mappings() {
            Err(error) if report.listings == 0 && report.skipped > 0 => return Err(error),
            // Nested records leave out what they have no value for, and today all of them may.
            Err(error) => self.notes.add("map", || error.to_string()),
            Ok(()) => {}
        }
        Ok(())
    }

    pub(crate) fn into_reading(mut self) -> Result<Reading> {
        if self.doubts.is_empty() {
            self.reading.report.notes = self.notes.0.into_iter().map(|(_, text)| text).collect();
            return Ok(self.reading);
        }
        let doubts: Vec<_> = self.doubts.into_iter().map(|(_, message)| message).collect();
        Err(Error::Unreadable(format!(
            "nothing was imported, since a price or an offer is in doubt:\n  {}",
            doubts.join("\n  ")
        )))
    }

    fn finish(
        &mut self,
        at: Position,
        Draft { mut listing, other_ids }: Draft,
    ) -> Result<Listing, Skip> {
        let links = listing.url.iter_mut().chain(&mut listing.direct_url);
        links.chain(&mut listing.images).for_each(|link| self.complete(link));
        let texts = [&mut listing.description, &mut listing.brand, &mut listing.product_type];
        for text in texts.into_iter().flatten().chain([&mut listing.title]) {
            if !text.is_ascii() && !is_nfc(text) {
                *text = text.nfc().collect();
            }
        }
        listing.advance_to(self.now);
        if listing.seller.is_none() {
            listing.seller.clone_from(&self.options.seller);
        }
        let mut id = listing.source_id.clone();
        let refuse = |reason, message: &str| Skip::new(reason, message).with_id(Some(&id));
        let mut listing =
            listing.cleaned().map_err(|error| refuse(SkipReason::InvalidValue, error.message()))?;
        if let Some(template) = &self.options.link_template {
            template.apply(&mut listing);
        }
        // Were the later to win, the two would overwrite each other on every import.
        if !self.reading.claim(&mut listing, other_ids) {
            return Err(refuse(SkipReason::DuplicateId, "an earlier row has this id, and is kept"));
        }
        id.clone_from(&listing.source_id);
        self.reading.add_to_tail(at, id, listing.price_cents);
        Ok(listing)
    }

    /// Makes a relative link whole, or else empty.
    fn complete(&mut self, link: &mut String) {
        let given = link.trim();
        let has_scheme = given
            .split_once(':')
            .is_some_and(|(scheme, _)| scheme.bytes().all(|it| it.is_ascii_alphabetic()));
        if has_scheme || given.is_empty() {
            return;
        }
        *link = match &self.options.base_url {
            _ if given.starts_with("www.") => format!("https://{given}"),
            Some(base) => base.join(given).map(String::from).unwrap_or_default(),
            None if given.starts_with("//") => format!("https:{given}"),
            None => {
                self.notes.add("links", || {
                    format!("links such as {:?} name no site and were left out; complete them with --base-url", excerpt(given, 60))
                });
                String::new()
            }
        };
    }
}
