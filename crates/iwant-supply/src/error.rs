use std::io;
use std::time::Duration;

use iwant_store::StoreError;

/// The result of reading, importing or exporting supply.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why supply could not be read or kept. Each message names the cause and, where known, the fix.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An option or a name is wrong.
    #[error("{0}")]
    Invalid(String),
    /// The feed is in no known format, is broken, or is past a limit.
    #[error("{0}")]
    Unreadable(String),
    /// The feed's server could not be reached, refused, or broke off.
    #[error("cannot download the feed: {problem}")]
    #[non_exhaustive]
    Download {
        /// What happened. It never holds the URL.
        problem: String,
        /// How long the server asked to be left alone.
        retry_after: Option<Duration>,
    },
    /// A file or a pipe failed.
    #[error("{0}")]
    Io(io::Error),
    /// The store failed.
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Error {
    /// How long the feed's server asked to be left alone.
    pub fn retry_after(&self) -> Option<Duration> {
        match self {
            Self::Download { retry_after, .. } => *retry_after,
            _ => None,
        }
    }

    pub(crate) fn cut_off(place: impl std::fmt::Display) -> Self {
        Self::Unreadable(format!("the feed is cut off {place}; download or export it again"))
    }
}

impl From<io::Error> for Error {
    /// Our own errors pass through other crates' readers inside an [`io::Error`].
    fn from(error: io::Error) -> Self {
        match error.downcast::<Self>() {
            Ok(ours) => ours,
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                Self::cut_off("before its end")
            }
            Err(error) => Self::Io(error),
        }
    }
}
