//! Results go to standard output, and all else to standard error.

use std::fmt::Display;
use std::io::{self, Write as _};

use anyhow::{Error, Result};
use comfy_table::{ContentArrangement, Table, presets};
use serde::Serialize;

/// Prints a line. Unlike `println!`, it does not panic when the reader has left.
pub(crate) fn print(line: impl Display) -> Result<()> {
    Ok(writeln!(io::stdout(), "{line}")?)
}

pub(crate) fn print_json(value: &impl Serialize) -> Result<()> {
    print(serde_json::to_string_pretty(value)?)
}

/// A table without borders that fits the terminal.
pub(crate) fn table<const N: usize>(header: [&str; N]) -> Table {
    let mut table = Table::new();
    table
        .load_style(presets::NOTHING)
        .set_content_arrangement(ContentArrangement::Dynamic)
        .set_header(header);
    table
}

/// A reader such as `head` may stop early, and that is no failure.
pub(crate) fn forgive_closed_pipe(error: Error) -> Result<()> {
    let io_error = match error.downcast_ref() {
        Some(iwant_supply::Error::Io(cause)) => Some(cause),
        _ => error.downcast_ref::<io::Error>(),
    };
    if io_error.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe) {
        Ok(())
    } else {
        Err(error)
    }
}

/// The operator, unlike an agent, is told the cause behind a failure of the service.
pub(crate) fn with_cause(error: Error) -> Error {
    match error.downcast_ref::<iwant_core::Error>() {
        Some(failure) if failure.detail() != failure.message() => {
            Error::msg(failure.detail().to_owned())
        }
        _ => error,
    }
}
