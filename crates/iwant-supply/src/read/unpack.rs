//! Takes a feed out of its gzip or zip wrapping, within the limits on size.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Cursor, Read};

use flate2::read::MultiGzDecoder;
use iwant_core::limits::RECORD_BYTES;
use zip::ZipArchive;
use zip::result::ZipError;

use crate::feed::Counted;
use crate::{Error, Result};

const FEED_BYTES: u64 = 20 << 30;
/// Real feeds shrink 5 to 50 times, and one line repeated for ever some 300 times.
const MOST_GROWTH: u64 = 250;
/// Below this, growth does no harm.
const HARMLESS_BYTES: u64 = 8 << 20;
/// A gzipped file may be gzipped again in transit.
const MOST_LAYERS: usize = 2;

/// What was inside the wrapping.
pub(super) enum Content<'a> {
    Bytes(&'a mut dyn Read),
    #[cfg_attr(not(feature = "xlsx"), expect(dead_code, reason = "it is only refused"))]
    Workbook(File),
}

pub(super) fn unpack(input: impl Read, read: &mut dyn FnMut(Content) -> Result<()>) -> Result<()> {
    let packed = Cell::new(0);
    let advance = |length| packed.update(|count| count + length);
    peel(&mut Counted { input, advance }, &packed, 0, read)
}

/// Reads up to `length` bytes ahead. They are the first part of the returned reader.
pub(super) fn look_ahead<R: Read>(
    mut input: R,
    length: usize,
) -> io::Result<io::Chain<Cursor<Vec<u8>>, R>> {
    let mut head = Vec::new();
    input.by_ref().take(length as u64).read_to_end(&mut head)?;
    Ok(Cursor::new(head).chain(input))
}

fn peel(
    input: &mut dyn Read,
    packed: &Cell<u64>,
    layers: usize,
    read: &mut dyn FnMut(Content) -> Result<()>,
) -> Result<()> {
    let mut input = look_ahead(Bounded { input, packed, unpacked: 0 }, 4)?;
    match input.get_ref().0.get_ref().as_slice() {
        [0x1F, 0x8B, ..] | b"PK\x03\x04" if layers == MOST_LAYERS => Err(Error::Unreadable(
            format!("the feed is packed more than {MOST_LAYERS} times over; unpack it first"),
        )),
        [0x1F, 0x8B, ..] => peel(&mut MultiGzDecoder::new(input), packed, layers + 1, read),
        b"PK\x03\x04" => {
            // A zip's table of contents is at its end.
            let mut file = tempfile::tempfile()?;
            io::copy(&mut input, &mut file)?;
            let mut archive = ZipArchive::new(file)?;
            if archive.index_for_name("[Content_Types].xml").is_some() {
                check_workbook(&mut archive, packed)?;
                return read(Content::Workbook(archive.into_inner()));
            }
            let name = only_feed_in(&archive)?;
            peel(&mut archive.by_name(&name)?, packed, layers + 1, read)
        }
        [0xD0, 0xCF, 0x11, 0xE0] => Err(Error::Unreadable(
            "this is an old or password-protected Excel file; save it as .xlsx or CSV".to_owned(),
        )),
        _ => read(Content::Bytes(&mut input)),
    }
}

fn only_feed_in(archive: &ZipArchive<File>) -> Result<String> {
    let is_feed = |path: &str| {
        let name = path.rsplit('/').next().unwrap_or_default().to_ascii_lowercase();
        !(name.is_empty() || name.starts_with('.') || name.starts_with("readme"))
            && name != "metadata.json"
    };
    let mut names: Vec<_> = archive.file_names().flatten().filter(|path| is_feed(path)).collect();
    match (names.pop(), names.len()) {
        (Some(name), 0) => Ok(name.into_owned()),
        (last, others) => Err(Error::Unreadable(format!(
            "the zip holds {} files; unpack it and import the feed alone (save a spreadsheet as \
             .xlsx or CSV)",
            others + usize::from(last.is_some())
        ))),
    }
}

/// The workbook's reader unpacks without limits, so the parts are measured first.
fn check_workbook(archive: &mut ZipArchive<File>, packed: &Cell<u64>) -> Result<()> {
    /// All but the sheets is held in memory.
    const SHARED_BYTES: u64 = 128 << 20;
    let (mut unpacked, mut shared) = (0, 0);
    for index in 0..archive.len() {
        let part = archive.by_index(index)?;
        let is_xml = part.name().is_ok_and(|name| name.ends_with(".xml"));
        let is_held = is_xml && part.name().is_ok_and(|name| !name.starts_with("xl/worksheets/"));
        let mut part = Bounded { input: part, packed, unpacked };
        let size = match is_xml {
            true => io::copy(&mut part, &mut BoundedRuns(0))?,
            false => io::copy(&mut part, &mut io::sink())?,
        };
        unpacked += size;
        shared += if is_held { size } else { 0 };
        if shared > SHARED_BYTES {
            return Err(Error::Unreadable(format!(
                "the workbook's texts are over the limit of {} MiB; save it as CSV",
                SHARED_BYTES >> 20
            )));
        }
    }
    Ok(())
}

/// Takes XML, and refuses a run between two tags that is longer than a record may be.
struct BoundedRuns(usize);

impl io::Write for BoundedRuns {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 = bytes.iter().rev().position(|&byte| byte == b'<').unwrap_or(self.0 + bytes.len());
        if self.0 > RECORD_BYTES {
            let problem = format!("a cell is over the limit of {} MiB", RECORD_BYTES >> 20);
            return Err(io::Error::other(Error::Unreadable(problem)));
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl From<ZipError> for Error {
    fn from(error: ZipError) -> Self {
        Self::Unreadable(format!("the zip or workbook is damaged or cut off: {error}"))
    }
}

struct Bounded<'a, R> {
    input: R,
    packed: &'a Cell<u64>,
    unpacked: u64,
}

impl<R: Read> Read for Bounded<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.input.read(buffer)?;
        self.unpacked += length as u64;
        let problem = if self.unpacked > FEED_BYTES {
            format!("the feed is over the limit of {} GiB unpacked", FEED_BYTES >> 30)
        } else if self.unpacked > HARMLESS_BYTES.max(self.packed.get() * MOST_GROWTH) {
            format!(
                "the feed unpacks to over the limit of {MOST_GROWTH} times its size, like a \
                 compression bomb; if it is sound, unpack it first"
            )
        } else {
            return Ok(length);
        };
        Err(io::Error::other(Error::Unreadable(problem)))
    }
}
