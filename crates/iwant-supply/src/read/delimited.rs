//! CSV and its kin, with commas, semicolons, tabs or bars.

use std::io::{self, Read};
use std::mem;

use csv::{ReaderBuilder, StringRecord};

use super::header::{Header, ROWS_ABOVE_HEADER};
use super::table::{Cell, TOO_MANY_CELLS, Table};
use super::text::Text;
use crate::record::{Position, Sink};
use crate::skip::Skip;
use crate::{Error, ReadOptions, Result, SkipReason};

/// Put after the last line. The parser forgives a quote that is never closed, and then this
/// does not come out as a row.
const END: &str = "\u{4}";
const UNCLOSED_QUOTE: &str = "a quote is never closed, so the rows after it run into one cell";

struct Layout {
    separator: u8,
    /// Rows up to and with the header.
    preamble: usize,
    /// A space follows each separator.
    is_spaced: bool,
}

pub(super) fn read(text: Text, sink: &mut Sink) -> Result<()> {
    let (layout, header) = layout(&text.head, sink.options)?;
    let mut table = Table::new(header, sink)?;
    sink.can_stop = table.can_stop();
    let outcome = read_rows(text, &mut table, layout, sink);
    table.finish(outcome, sink)
}

fn read_rows(text: Text, table: &mut Table, layout: Layout, sink: &mut Sink) -> Result<()> {
    let (Layout { separator, preamble, is_spaced }, width) = (layout, table.width());
    let input: Box<dyn Read> = match text.input {
        input if is_spaced => {
            Box::new(Unspaced { input, separator, is_quoted: false, at_start: true })
        }
        input => Box::new(input),
    };
    let mut rows = parser(separator, input.chain(&b"\n"[..]).chain(END.as_bytes()));
    let (mut row, mut next) = (StringRecord::new(), StringRecord::new());
    for _ in 0..=preamble {
        rows.read_record(&mut row)?;
    }
    let is_end = |row: &StringRecord| row.len() == 1 && &row[0] == END;
    let mut has_short_rows = false;
    for number in preamble as u64 + text.blank_lines + 1.. {
        if is_end(&row) {
            break;
        }
        text.gauge.next_record();
        let (at, following) = (Position::Row(number), rows.read_record(&mut next));
        let is_short = row.len() < width && row.iter().any(|cell| !cell.trim().is_empty());
        if !matches!(following, Ok(true)) || is_end(&next) {
            sink.reading.ends_with_line_break = Some(text.gauge.ends_with_line_break());
        }
        match following {
            Ok(false) => return Err(Error::cut_off(format_args!("in {at}, or {UNCLOSED_QUOTE}"))),
            Ok(true)
                if is_end(&next)
                    && is_short
                    && !has_short_rows
                    && !text.gauge.ends_with_line_break() =>
            {
                return Err(Error::cut_off(format_args!("in {at}")));
            }
            _ => has_short_rows |= is_short,
        }
        let holds_rows = |(index, cell): (usize, &str)| {
            (separator == b'\t' || table.is_one_line(index))
                && cell.contains(['\n', '\r'])
                && cell.matches(char::from(separator)).count() + 1 >= width
        };
        if row.iter().enumerate().any(holds_rows) {
            return Err(Error::Unreadable(format!("in {at} {UNCLOSED_QUOTE}; close or double it")));
        }
        if separator == b',' && row.len() > width && table.splits_a_price(&row) {
            sink.skip(at, Skip::new(SkipReason::Malformed, TOO_MANY_CELLS));
        } else {
            table.row(at, row.iter().map(Cell::from), sink)?;
        }
        following?;
        mem::swap(&mut row, &mut next);
    }
    Ok(())
}

fn parser<R: Read>(separator: u8, input: R) -> csv::Reader<R> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(input)
}

/// Tries each separator on the first rows, and takes the row that is most like a header.
fn layout(head: &str, options: &ReadOptions) -> Result<(Layout, Header)> {
    let mut best: Option<(Layout, Header)> = None;
    for separator in *b",;\t|" {
        let rows = parser(separator, head.as_bytes()).into_records().map_while(Result::ok);
        for (row, preamble) in rows.take(ROWS_ABOVE_HEADER).zip(1..) {
            let names: Vec<_> = row.iter().collect();
            if names.len() < 2 {
                continue;
            }
            let header = Header::new(&names, options)?;
            let is_usable = header.is_usable();
            if best.as_ref().is_none_or(|(_, best)| header.likeness() > best.likeness()) {
                let is_spaced = names.iter().skip(1).all(|name| name.starts_with(' '));
                let preamble = preamble - usize::from(header.is_a_row);
                best = Some((Layout { separator, preamble, is_spaced }, header));
            }
            if is_usable {
                break;
            }
        }
    }
    match best {
        Some((layout, header)) if header.is_usable() => Ok((layout, header)),
        Some((_, header)) if header.width() > 1 => Err(header.refusal()),
        _ => Err(Error::Unreadable(
            "this is not a product feed in XML, JSON, CSV or xlsx: no header with a title and a price was found".to_owned(),
        )),
    }
}

/// Drops the spaces at the start of each cell, behind which the parser would not see a quote.
struct Unspaced<R> {
    input: R,
    separator: u8,
    is_quoted: bool,
    at_start: bool,
}

impl<R: Read> Read for Unspaced<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let (length, mut kept) = (self.input.read(buffer)?, 0);
            for index in 0..length {
                let byte = buffer[index];
                if byte == b' ' && self.at_start {
                    continue;
                }
                // A doubled quote closes the cell and, as at its start, opens it again.
                let closes = byte == b'"' && self.is_quoted;
                self.is_quoted = !closes && (self.is_quoted || byte == b'"' && self.at_start);
                self.at_start = closes
                    || !self.is_quoted && (byte == self.separator || b"\r\n".contains(&byte));
                buffer[kept] = byte;
                kept += 1;
            }
            if kept > 0 || length == 0 {
                return Ok(kept);
            }
        }
    }
}

impl From<csv::Error> for Error {
    fn from(error: csv::Error) -> Self {
        let message = error.to_string();
        match error.into_kind() {
            csv::ErrorKind::Io(error) => error.into(),
            _ => Self::Unreadable(message),
        }
    }
}
