//! From bytes to records: unpacking, decoding, and one reader for each kind of file.

mod delimited;
mod element;
mod encoding;
mod header;
mod json;
mod page;
mod table;
mod text;
mod unpack;
#[cfg(feature = "xlsx")]
mod workbook;
mod xml;

use std::ops::ControlFlow;

use iwant_core::{Listing, Timestamp};

use self::encoding::encoding_named;
use self::text::{Gauge, Text, is_blank};
use self::unpack::Content;
use crate::platform::{Medium, Platform};
use crate::record::{Each, Reading, Sink, Vocabulary};
use crate::{Error, Feed, ReadOptions, Report, Result};

impl Feed {
    /// Hands over each [cleaned](Listing::cleaned) listing, with the price in force at `now`.
    /// It blocks, so keep it off async threads.
    ///
    /// # Errors
    ///
    /// When the feed fails before its first row, and when it has a column or a value that may decide
    /// a price or an offer and is not understood: then discard what was handed over. Any other later failure is in [`Report::errors`].
    pub fn read(
        self,
        options: &ReadOptions,
        now: Timestamp,
        mut each: impl FnMut(Listing) -> ControlFlow<()>,
    ) -> Result<Report> {
        read(self, options, now, &mut |listing, _| each(listing)).map(|reading| reading.report)
    }
}

impl ReadOptions {
    /// Finds the mistakes that show without a feed.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] for an unknown encoding, or an unknown field in the map.
    pub fn check(&self) -> Result<()> {
        self.encoding.as_deref().map(encoding_named).transpose()?;
        Vocabulary::new(Platform::of(Medium::Table, &[], None), &[], self).map(drop)
    }
}

pub(crate) fn read(
    feed: Feed,
    options: &ReadOptions,
    now: Timestamp,
    each: Each,
) -> Result<Reading> {
    options.check()?;
    let options =
        &ReadOptions { base_url: options.base_url.clone().or(feed.origin), ..options.clone() };
    let mut sink = Sink::new(options, now, each);
    let gauge = Gauge::default();
    let outcome = unpack::unpack(feed.bytes, &mut |content| match content {
        Content::Bytes(bytes) => read_text(Text::new(bytes, options, &gauge)?, &mut sink),
        #[cfg(feature = "xlsx")]
        Content::Workbook(file) => workbook::read(file, &mut sink),
        #[cfg(not(feature = "xlsx"))]
        Content::Workbook(_) => Err(Error::Unreadable("save the workbook as CSV".to_owned())),
    });
    if let Some(encoding) = gauge.recognised.get() {
        sink.notes.add("encoding", || {
            format!(
                "the text was read as {}; if its letters are wrong, add --encoding",
                encoding.name()
            )
        });
    }
    let mut reading = sink.into_reading()?;
    match outcome {
        Ok(()) => reading.is_whole = true,
        Err(error @ Error::Invalid(_)) => return Err(error),
        Err(error) if reading.report.listings + reading.report.skipped == 0 => return Err(error),
        Err(error) => reading.report.errors.push(error.to_string()),
    }
    reading.report.replaced_characters = gauge.replaced.get();
    reading.report.conclude();
    Ok(reading)
}

fn read_text(text: Text, sink: &mut Sink) -> Result<()> {
    let head = text.head.trim_start_matches(is_blank);
    let start = head.as_bytes().get(..100).unwrap_or(head.as_bytes());
    match start {
        [] => Err(Error::Unreadable("the feed is empty; download or export it again".to_owned())),
        _ if start.iter().filter(|&&byte| byte == 0).count() * 4 > start.len() => Err(Error::Unreadable(
            "the feed is not text, or is UTF-16 without a byte-order mark; if so, add --encoding utf-16le".to_owned(),
        )),
        [b'`', b'`', b'`', ..] | [b'/', b'/' | b'*', ..] => {
            Err(Error::Unreadable("the feed starts with a code fence or a comment; remove it".to_owned()))
        }
        [b'<', ..] if page::is_html(head) => page::read(text, sink),
        [b'<', ..] => xml::read(text, sink),
        [b'{', ..] => json::read(text, sink),
        // A title above a header may stand in brackets too.
        [b'[', ..] if !head[1..].starts_with(char::is_alphabetic) => json::read(text, sink),
        _ => delimited::read(text, sink),
    }
}
