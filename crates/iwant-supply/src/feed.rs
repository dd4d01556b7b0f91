use std::fmt;
use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::ops::ControlFlow;
use std::path::Path;

use iwant_core::{Listing, Timestamp};
use url::Url;

use crate::read::Counted;
use crate::{Error, ReadOptions, Report, Result, read};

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

    /// Hands over each [cleaned](Listing::cleaned) listing, with the price in force at `now`.
    /// It blocks, so keep it off async threads.
    ///
    /// # Errors
    ///
    /// When the feed fails before its first row, and when it has a column or a value that may decide
    /// a price or an offer and is not understood: then discard what was handed over. Any other later failure is in [`Report::errors`].
    pub fn read(
        self,
        options: &ReadOptions,
        now: Timestamp,
        mut each: impl FnMut(Listing) -> ControlFlow<()>,
    ) -> Result<Report> {
        read::read(self, options, now, &mut |listing, _| each(listing))
            .map(|reading| reading.report)
    }
}

impl fmt::Debug for Feed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Feed").finish_non_exhaustive()
    }
}
