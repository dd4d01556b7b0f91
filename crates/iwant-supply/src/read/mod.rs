//! From bytes to records: unpacking, decoding, and one reader for each kind of file.

#![expect(dead_code, reason = "only JSON Lines is read so far")]

mod json;
mod sink;
mod text;
mod unpack;

use std::ops::ControlFlow;

use iwant_core::{Listing, Timestamp};

pub(crate) use self::sink::{Position, Reading, Sink, Skip};
use self::text::{Gauge, Text};
use self::unpack::Content;
use crate::{Error, Feed, ReadOptions, Result};

pub(crate) fn read(
    feed: Feed,
    options: &ReadOptions,
    now: Timestamp,
    each: &mut dyn FnMut(Listing) -> ControlFlow<()>,
) -> Result<Reading> {
    let mut sink = Sink { options, now, reading: Reading::default(), each };
    let gauge = Gauge::default();
    let outcome = unpack::unpack(feed.0, &mut |content| match content {
        Content::Bytes(bytes) => {
            json::read(Text::new(bytes, options.encoding.as_deref(), &gauge)?, &mut sink)
        }
        Content::Workbook(_) => Err(Error::Unreadable("save the workbook as CSV".to_owned())),
    });
    let mut reading = sink.reading;
    match outcome {
        Ok(()) => reading.is_whole = true,
        Err(error) if reading.report.listings + reading.report.skipped == 0 => return Err(error),
        Err(error) => reading.report.errors.push(error.to_string()),
    }
    reading.report.replaced_characters = gauge.replaced.get();
    reading.report.conclude();
    Ok(reading)
}
