//! Bytes become UTF-8, and no record may run on for ever.

use std::cell::Cell;
use std::io::{self, BufReader, Read};
use std::sync::LazyLock;

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use iwant_core::limits::RECORD_BYTES;
use regex::Regex;

use super::unpack::look_ahead;
use crate::value::pattern;
use crate::{Error, Result};

pub(super) const BUFFER_BYTES: usize = 64 * 1024;

/// A feed as text.
pub(super) struct Text<'a> {
    /// Its beginning, to recognise it by.
    pub head: String,
    /// The empty lines before that, which have been passed over.
    pub blank_lines: u64,
    /// All of it, from the head on.
    pub input: BufReader<Box<dyn Read + 'a>>,
    pub gauge: &'a Gauge,
}

/// Lets a reader see into, and set limits on, the stream that it has handed to a parser.
#[derive(Default)]
pub(super) struct Gauge {
    allowance: Cell<usize>,
    last_byte: Cell<u8>,
    pub replaced: Cell<u64>,
}

impl Gauge {
    /// Marks the end of a record, so that the next may be as long as the limit.
    pub(super) fn next_record(&self) {
        self.allow(RECORD_BYTES);
    }

    pub(super) fn allow(&self, bytes: usize) {
        self.allowance.set(bytes + BUFFER_BYTES);
    }

    pub(super) fn ends_with_line_break(&self) -> bool {
        matches!(self.last_byte.get(), b'\n' | b'\r')
    }
}

pub(crate) fn encoding_named(label: &str) -> Result<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        Error::Invalid(format!(
            "{label:?} is not a known encoding; give --encoding one such as utf-8, utf-16le or \
             windows-1252"
        ))
    })
}

impl<'a> Text<'a> {
    /// Decodes by the byte-order mark, else the given or declared encoding, else as UTF-8.
    pub(super) fn new(
        bytes: &'a mut dyn Read,
        label: Option<&str>,
        gauge: &'a Gauge,
    ) -> Result<Self> {
        let bytes = look_ahead(bytes, 256)?;
        let encoding = match label {
            Some(label) => encoding_named(label)?,
            None => declared_encoding(bytes.get_ref().0.get_ref()).unwrap_or(UTF_8),
        };
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.encoding(Some(encoding)).bom_override(true).strip_bom(true);
        let mut decoded = decoder.build_with_buffer(bytes, vec![0; BUFFER_BYTES])?;

        // A feed that breaks within its head still gives the rows before the break.
        let mut head = Vec::new();
        let outcome = decoded.by_ref().take(RECORD_BYTES as u64).read_to_end(&mut head);
        let failure = match outcome {
            Err(error) if head.is_empty() => return Err(error.into()),
            outcome => outcome.err(),
        };
        let all = String::from_utf8_lossy(&head);
        // A tab at the start of the first line stands for an empty cell.
        let blank = &all[..all.len() - all.trim_start_matches(is_blank).len()];
        let blank = blank.trim_end_matches('\t');
        let (start, blank_lines) =
            (all[blank.len()..].to_owned(), blank.matches('\n').count() as u64);
        head.drain(..blank.len());
        let input = io::Cursor::new(head).chain(FailOnce(failure)).chain(decoded);
        gauge.next_record();
        let input: Box<dyn Read> = Box::new(Gauged { input, gauge, matched: 0 });
        Ok(Self {
            head: start,
            blank_lines,
            input: BufReader::with_capacity(BUFFER_BYTES, input),
            gauge,
        })
    }
}

pub(super) fn is_blank(character: char) -> bool {
    character.is_whitespace() || character == '\u{FEFF}'
}

fn declared_encoding(head: &[u8]) -> Option<&'static Encoding> {
    static DECLARATION: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?i)^\s*<\?xml[^>]*encoding\s*=\s*["']([a-z0-9_-]+)"#));
    let head = String::from_utf8_lossy(head);
    let label = DECLARATION.captures(&head)?.get(1)?.as_str();
    // A declaration that can be read as ASCII is not in UTF-16, whatever it says.
    Encoding::for_label(label.as_bytes()).map(Encoding::output_encoding)
}

struct FailOnce(Option<io::Error>);

impl Read for FailOnce {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}

struct Gauged<'a, R> {
    input: R,
    gauge: &'a Gauge,
    /// How much of a replacement character the last read ended with.
    matched: usize,
}

impl<R: Read> Read for Gauged<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        const REPLACEMENT: &[u8] = "\u{FFFD}".as_bytes();
        let most = buffer.len().min(BUFFER_BYTES);
        let length = self.input.read(&mut buffer[..most])?;
        let Some(allowance) = self.gauge.allowance.get().checked_sub(length) else {
            return Err(io::Error::other(Error::Unreadable(format!(
                "a record is over the limit of {} MiB; look for a quote or tag that is never closed",
                RECORD_BYTES >> 20
            ))));
        };
        self.gauge.allowance.set(allowance);
        let bytes = &buffer[..length];
        if self.matched > 0 || bytes.contains(&REPLACEMENT[0]) {
            for &byte in bytes {
                self.matched = if byte == REPLACEMENT[self.matched] { self.matched + 1 } else { 0 };
                if self.matched == REPLACEMENT.len() {
                    self.gauge.replaced.update(|count| count + 1);
                    self.matched = 0;
                }
            }
        }
        bytes.last().inspect(|&&last| self.gauge.last_byte.set(last));
        Ok(length)
    }
}
