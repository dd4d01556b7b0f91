use std::fmt::Display;

use iwant_core::ErrorKind;
use iwant_store::StoreError;

/// The result of starting or running the application.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why the application cannot start or go on, in words for its operator.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    message: String,
    may_pass: bool,
}

impl Error {
    /// Whether the database or another service is down, so that the same call may succeed later.
    pub fn may_pass(&self) -> bool {
        self.may_pass
    }

    pub(crate) fn new(message: impl Display) -> Self {
        Self { message: message.to_string(), may_pass: false }
    }

    /// The same failure in other words.
    pub(crate) fn reworded(self, word: impl FnOnce(String) -> Self) -> Self {
        Self { may_pass: self.may_pass, ..word(self.message) }
    }

    /// A wrong setting, named both as in the file and as in the environment.
    pub(crate) fn setting(name: &str, problem: impl Display) -> Self {
        Self::new(format!("{name} (IWANT_{}): {problem}", name.to_uppercase().replace('.', "__")))
    }
}

impl From<iwant_core::Error> for Error {
    fn from(error: iwant_core::Error) -> Self {
        Self {
            may_pass: error.kind() == ErrorKind::UpstreamUnavailable,
            ..Self::new(error.detail())
        }
    }
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        Self { may_pass: matches!(error, StoreError::Unavailable(_)), ..Self::new(error) }
    }
}

/// Says what was being done when something failed.
pub(crate) trait Doing<T> {
    /// `action` completes the words "cannot ...".
    fn doing(self, action: impl Display) -> Result<T>;
}

impl<T, E: Display> Doing<T> for Result<T, E> {
    fn doing(self, action: impl Display) -> Result<T> {
        self.map_err(|cause| Error::new(format!("cannot {action}: {cause}")))
    }
}
