//! The format of a backup: gzipped JSON Lines.
//!
//! ```text
//! {"format":"iwant-backup","version":1,"migrations":["0001_first"]}
//! {"name":"iwant_values","columns":[["name","text"],["value","bytes"]]}
//! ["data_key","AbCd"]
//! "end"
//! ```
//!
//! Each table's line is followed by its rows, with bytes in base64. The last line and gzip's
//! checksum prove that the file is whole. Reading and writing block, behind a channel.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use tokio::sync::mpsc;

use super::BackupError;
use super::schema::{Kind, Table};
use crate::db::value::Value;

const FORMAT: &str = "iwant-backup";
const VERSION: u32 = 1;
const END: &[u8] = b"\"end\"";
const HEADER_BYTES: u64 = 64 << 10;
/// The longest row is a snapshot of word rarity, of some megabytes.
const LINE_BYTES: u64 = 256 << 20;

/// What a file holds, in its order.
pub(super) enum Part {
    Migrations(Vec<String>),
    Table(Table),
    Row(Vec<Value>),
    End,
}

impl Part {
    /// Roughly what it weighs in memory.
    pub(super) fn bytes(&self) -> usize {
        let Self::Row(cells) = self else { return 0 };
        let weigh = |cell: &Value| match cell {
            Value::Text(Some(text)) => text.len(),
            Value::Bytes(Some(bytes)) => bytes.len(),
            _ => 0,
        };
        cells.iter().map(|cell| size_of::<Value>() + weigh(cell)).sum()
    }
}

/// Parts travel in batches of about this size.
pub(super) const BATCH_BYTES: usize = 1 << 20;

#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    version: u32,
    #[serde(default)]
    migrations: Vec<String>,
}

/// Writes until the channel closes.
pub(super) fn write(file: impl Write, mut batches: mpsc::Receiver<Vec<Part>>) -> io::Result<()> {
    let mut lines = BufWriter::with_capacity(1 << 16, GzEncoder::new(file, Compression::fast()));
    for part in std::iter::from_fn(|| batches.blocking_recv()).flatten() {
        match part {
            Part::Migrations(migrations) => {
                let header = Header { format: FORMAT.into(), version: VERSION, migrations };
                serde_json::to_writer(&mut lines, &header)
            }
            Part::Table(table) => serde_json::to_writer(&mut lines, &table),
            Part::Row(cells) => {
                serde_json::to_writer(&mut lines, &cells.into_iter().map(encode).collect::<Json>())
            }
            Part::End => Ok(lines.write_all(END)?),
        }?;
        lines.write_all(b"\n")?;
    }
    lines.into_inner()?.finish()?.flush()
}

fn encode(cell: Value) -> Json {
    match cell {
        Value::Int(number) => number.into(),
        Value::Text(text) => text.into(),
        Value::Bytes(bytes) => bytes.map(|bytes| BASE64_STANDARD.encode(bytes)).into(),
    }
}

/// Reads to the end of the file, or until nobody listens.
pub(super) fn read(file: impl Read, batches: &mpsc::Sender<Vec<Part>>) -> Result<(), BackupError> {
    let mut lines = BufReader::with_capacity(1 << 16, MultiGzDecoder::new(file));
    let mut batch = vec![Part::Migrations(read_header(&mut lines)?)];
    let (mut line, mut kinds, mut bytes) = (Vec::new(), Vec::new(), 0);
    while next_line(&mut lines, LINE_BYTES, &mut line).map_err(damaged)? {
        let part = if line.starts_with(b"{") {
            let table: Table = serde_json::from_slice(&line).map_err(damaged)?;
            kinds = table.columns.iter().map(|(_, kind)| *kind).collect();
            Part::Table(table)
        } else if line.trim_ascii() == END {
            Part::End
        } else {
            let cells = serde_json::from_slice(&line).map_err(damaged)?;
            Part::Row(decode(cells, &kinds).ok_or_else(|| damaged("a row does not fit its table"))?)
        };
        bytes += part.bytes();
        batch.push(part);
        if bytes >= BATCH_BYTES {
            bytes = 0;
            if batches.blocking_send(std::mem::take(&mut batch)).is_err() {
                break;
            }
        }
    }
    batches.blocking_send(batch).ok();
    Ok(())
}

pub(super) fn has_header(file: impl Read) -> bool {
    let header = read_header(&mut BufReader::new(MultiGzDecoder::new(file)));
    matches!(header, Ok(_) | Err(BackupError::Newer))
}

fn read_header(lines: &mut impl BufRead) -> Result<Vec<String>, BackupError> {
    let mut line = Vec::new();
    next_line(lines, HEADER_BYTES, &mut line).map_err(|cause| match cause.kind() {
        io::ErrorKind::InvalidInput => BackupError::NotABackup,
        _ => damaged(cause),
    })?;
    match serde_json::from_slice(&line) {
        Ok(Header { format, version, migrations }) if format == FORMAT => {
            (version == VERSION).then_some(migrations).ok_or(BackupError::Newer)
        }
        _ => Err(BackupError::NotABackup),
    }
}

fn next_line(lines: &mut impl BufRead, limit: u64, line: &mut Vec<u8>) -> io::Result<bool> {
    line.clear();
    Ok(lines.take(limit).read_until(b'\n', line)? > 0)
}

fn decode(cells: Vec<Json>, kinds: &[Kind]) -> Option<Vec<Value>> {
    let decode_cell = |(cell, kind)| match (kind, cell) {
        (&Kind::Integer, Json::Null) => Some(Value::Int(None)),
        (&Kind::Text, Json::Null) => Some(Value::Text(None)),
        (&Kind::Bytes, Json::Null) => Some(Value::Bytes(None)),
        (&Kind::Integer, Json::Number(number)) => Some(Value::Int(Some(number.as_i64()?))),
        (&Kind::Text, Json::String(text)) => Some(Value::Text(Some(text))),
        (&Kind::Bytes, Json::String(text)) => {
            Some(Value::Bytes(Some(BASE64_STANDARD.decode(text).ok()?)))
        }
        _ => None,
    };
    (cells.len() == kinds.len()).then(|| cells.into_iter().zip(kinds).map(decode_cell).collect())?
}

pub(super) fn damaged(cause: impl ToString) -> BackupError {
    BackupError::Damaged(cause.to_string())
}
