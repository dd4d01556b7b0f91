//! A feed as text, in which no record may run on for ever.

use std::cell::Cell;
use std::io::{self, BufReader, Read};

use encoding_rs::Encoding;
use iwant_core::limits::RECORD_BYTES;

use super::encoding::decoded;
use crate::{Error, ReadOptions, Result};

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
    /// The encoding, where nothing named it and it is not UTF-8.
    pub recognised: Cell<Option<&'static Encoding>>,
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

impl<'a> Text<'a> {
    pub(super) fn new(
        bytes: &'a mut dyn Read,
        options: &ReadOptions,
        gauge: &'a Gauge,
    ) -> Result<Self> {
        let mut decoded = decoded(bytes, options, &gauge.recognised)?;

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

/// Gives an error that was met while looking ahead, in its place.
pub(super) struct FailOnce(pub Option<io::Error>);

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
