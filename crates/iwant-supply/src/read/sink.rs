//! Where every reader puts what it finds.

use std::collections::HashSet;
use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::ops::ControlFlow;

use iwant_core::text::excerpt;
use iwant_core::{Listing, Timestamp};
use unicode_normalization::{UnicodeNormalization as _, is_nfc};

use crate::record::Record;
use crate::{Error, Format, ReadOptions, Report, Result, SkipReason, SkippedRow};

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

/// Why one record gives no listing.
#[derive(Debug, PartialEq)]
pub(crate) struct Skip {
    pub reason: SkipReason,
    pub message: String,
    pub id: Option<String>,
}

impl Skip {
    pub(crate) fn new(reason: SkipReason, message: impl fmt::Display) -> Self {
        Self { reason, message: message.to_string(), id: None }
    }

    pub(crate) fn missing(reason: SkipReason, field: &str) -> Self {
        Self::new(
            reason,
            format_args!(
                "it has no {field}; if the feed has one under another name, add --map {field}=NAME"
            ),
        )
    }

    pub(crate) fn with_id(self, id: Option<&str>) -> Self {
        Self { id: id.map(|id| id.trim().to_owned()), ..self }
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

    pub(super) fn into_texts(self) -> Vec<String> {
        self.0.into_iter().map(|(_, text)| text).collect()
    }
}

/// What is known once a feed has been read.
#[derive(Default)]
pub(crate) struct Reading {
    pub report: Report,
    /// Whether the feed was read to its proper end.
    pub is_whole: bool,
    /// Malformed rows whose id could not be told.
    pub nameless_rows: u64,
    /// Ids are held as keyed hashes, so that a million of them take a few megabytes.
    hasher: RandomState,
    listed: HashSet<u64>,
    badly_described: HashSet<u64>,
}

impl Reading {
    /// Whether the feed still offers the listing, even if in a row that could not be used.
    pub(crate) fn has(&self, id: &str) -> bool {
        let id = self.hasher.hash_one(id);
        self.listed.contains(&id) || self.badly_described.contains(&id)
    }
}

pub(crate) struct Sink<'a> {
    pub options: &'a ReadOptions,
    pub now: Timestamp,
    pub reading: Reading,
    pub notes: Notes,
    pub each: &'a mut dyn FnMut(Listing) -> ControlFlow<()>,
}

impl Sink<'_> {
    pub(crate) fn take_record(
        &mut self,
        at: Position,
        record: &Record,
        format: Format,
    ) -> Result<()> {
        let outcome = record.to_listing(format, self.options, &mut self.notes);
        self.take(at, outcome)
    }

    pub(crate) fn take_json_ld(&mut self, at: Position, found: Result<Record, Skip>) -> Result<()> {
        match found {
            Ok(record) => self.take_record(at, &record, Format::JsonLd),
            Err(skip) => self.take(at, Err(skip)),
        }
    }

    /// Takes the outcome of one record. Fails when whoever asked has stopped listening.
    pub(crate) fn take(&mut self, at: Position, outcome: Result<Listing, Skip>) -> Result<()> {
        match outcome.and_then(|listing| self.finish(listing)) {
            Ok(listing) => {
                self.reading.report.listings += 1;
                if (self.each)(listing).is_break() {
                    return Err(Error::Unreadable(format!("reading was stopped at {at}")));
                }
            }
            Err(skip) => self.skip(at, skip),
        }
        Ok(())
    }

    pub(crate) fn skip(&mut self, at: Position, Skip { reason, message, id }: Skip) {
        let reading = &mut self.reading;
        match &id {
            Some(id) if !reason.withdraws_listing() => {
                reading.badly_described.insert(reading.hasher.hash_one(id));
            }
            None if reason == SkipReason::Malformed => reading.nameless_rows += 1,
            _ => {}
        }
        reading.report.skip(reason, || SkippedRow {
            at: at.to_string(),
            id: id.map(|id| excerpt(&id, 60)),
            message: excerpt(&message, 300),
        });
    }

    fn finish(&mut self, mut listing: Listing) -> Result<Listing, Skip> {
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
        let id = listing.source_id.clone();
        let refuse = |reason, message: &str| Skip::new(reason, message).with_id(Some(&id));
        let mut listing =
            listing.cleaned().map_err(|error| refuse(SkipReason::InvalidValue, error.message()))?;
        if let Some(template) = &self.options.link_template {
            template.apply(&mut listing);
        }
        // Were the later to win, the two would overwrite each other on every import.
        if !self.reading.listed.insert(self.reading.hasher.hash_one(&listing.source_id)) {
            return Err(refuse(SkipReason::DuplicateId, "an earlier row has this id, and is kept"));
        }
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
