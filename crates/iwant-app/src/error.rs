use std::fmt::Display;

/// The result of starting or running the application.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why the application cannot start or go on, in words for its operator.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl Error {
    pub(crate) fn new(message: impl Display) -> Self {
        Self(message.to_string())
    }

    /// A wrong setting, named both as in the file and as in the environment.
    pub(crate) fn setting(name: &str, problem: impl Display) -> Self {
        Self(format!("{name} (IWANT_{}): {problem}", name.to_uppercase().replace('.', "__")))
    }
}

impl From<iwant_core::Error> for Error {
    fn from(error: iwant_core::Error) -> Self {
        Self::new(error.detail())
    }
}

impl From<iwant_store::StoreError> for Error {
    fn from(error: iwant_store::StoreError) -> Self {
        Self::new(error)
    }
}

/// Says what was being done when something failed.
pub(crate) trait Doing<T> {
    /// `action` completes the words "cannot ...".
    fn doing(self, action: impl Display) -> Result<T>;
}

impl<T, E: Display> Doing<T> for Result<T, E> {
    fn doing(self, action: impl Display) -> Result<T> {
        self.map_err(|cause| Error(format!("cannot {action}: {cause}")))
    }
}
