type Cause = Box<dyn std::error::Error + Send + Sync>;

/// The result of a store's method.
pub type Result<T, E = StoreError> = std::result::Result<T, E>;

/// Why a store could not do its work. The cause is for the log, never for an agent.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// The database is down, busy or full. The same call may succeed later.
    #[error("the store is unavailable: {0}")]
    Unavailable(Cause),
    /// Stored data cannot be read, or the store has a fault.
    #[error("the store failed: {0}")]
    Failed(Cause),
}

impl From<StoreError> for iwant_core::Error {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Unavailable(_) => Self::unavailable(error),
            StoreError::Failed(_) => Self::internal(error),
        }
    }
}
