//! From bytes to records: unpacking, decoding, and one reader for each kind of file.

mod delimited;
mod element;
mod encoding;
mod header;
mod json;
mod page;
mod sink;
mod table;
mod text;
mod unpack;
#[cfg(feature = "xlsx")]
mod workbook;
mod xml;

use iwant_core::Timestamp;

pub(crate) use self::encoding::encoding_named;
pub(crate) use self::sink::{Each, Notes, Position, Reading, Sink, Skip};
use self::text::{Gauge, Text, is_blank};
use self::unpack::Content;
pub(crate) use self::unpack::Counted;
use crate::{Error, Feed, ReadOptions, Result};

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
