//! JSON Lines.

use std::io::BufRead;

use super::text::Text;
use super::{Position, Sink, Skip};
use crate::{Error, Format, Result, SkipReason};

pub(super) fn read(mut text: Text, sink: &mut Sink) -> Result<()> {
    sink.reading.report.format = Some(Format::Listings);
    let mut line = String::new();
    for number in 1.. {
        line.clear();
        if text.input.read_line(&mut line)? == 0 {
            break;
        }
        if line.trim().is_empty() {
            continue;
        }
        text.gauge.next_record();
        let outcome = match serde_json::from_str(&line) {
            Err(error)
                if error.is_eof()
                    && !text.gauge.ends_with_line_break()
                    && !line.ends_with('\n') =>
            {
                return Err(Error::cut_off(format_args!("in line {number}")));
            }
            outcome => outcome.map_err(|error| Skip::new(SkipReason::Malformed, error)),
        };
        sink.take(Position::Line(number), outcome)?;
    }
    Ok(())
}
