use std::fmt;
use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::Path;

use url::Url;

use crate::{Error, Result};

/// The bytes of a product feed, in any known [format](crate::Format), gzipped or zipped too.
pub struct Feed {
    pub(crate) bytes: Box<dyn Read + Send>,
    pub(crate) size: Option<u64>,
    /// The site that it came from, which completes its links unless an option does.
    pub(crate) origin: Option<Url>,
}

impl Feed {
    /// A feed in a file.
    ///
    /// # Errors
    ///
    /// When the file cannot be opened.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let file =
            if path.is_dir() { Err(io::ErrorKind::IsADirectory.into()) } else { File::open(path) };
        let sized = |file: File| {
            let size = file.metadata().ok().filter(Metadata::is_file).map(|about| about.len());
            Self { size, ..Self::from_reader(file) }
        };
        file.map(sized).map_err(|error| {
            let message = format!("cannot open {}: {error}", path.display());
            Error::Io(io::Error::new(error.kind(), message))
        })
    }

    /// A feed in memory.
    pub fn from_bytes(bytes: impl AsRef<[u8]> + Send + 'static) -> Self {
        Self::from_reader(io::Cursor::new(bytes))
    }

    /// A feed from a stream, which needs no buffering.
    pub fn from_reader(reader: impl Read + Send + 'static) -> Self {
        Self { bytes: Box::new(reader), size: None, origin: None }
    }

    /// How many bytes it has, if that is known.
    pub fn size(&self) -> Option<u64> {
        self.size
    }

    /// Tells `advance` the length of each piece that is read.
    #[must_use]
    pub fn on_progress(self, advance: impl FnMut(u64) + Send + 'static) -> Self {
        Self { bytes: Box::new(Counted { input: self.bytes, advance }), ..self }
    }
}

impl fmt::Debug for Feed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Feed").finish_non_exhaustive()
    }
}

/// Tells the length of each read.
pub(crate) struct Counted<R, F> {
    pub input: R,
    pub advance: F,
}

impl<R: Read, F: FnMut(u64)> Read for Counted<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.input.read(buffer).inspect(|&length| (self.advance)(length as u64))
    }
}
