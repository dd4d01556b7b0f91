use iwant_store::StoreError;

/// Data that cannot be read or written, which trying again will not mend.
pub(crate) fn failed(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> StoreError {
    StoreError::Failed(cause.into())
}

pub(crate) fn absent() -> StoreError {
    failed("this server was built without that capability of a store")
}

/// Tells a database that is down, busy or full from a fault.
pub(crate) fn classify(error: sqlx::Error) -> StoreError {
    use sqlx::Error::{Io, PoolClosed, PoolTimedOut, Tls, WorkerCrashed};

    let may_pass = match &error {
        Io(_) | Tls(_) | PoolTimedOut | PoolClosed | WorkerCrashed => true,
        #[cfg(feature = "postgres")]
        error if super::postgres::may_pass(error) => true,
        #[cfg(feature = "sqlite")]
        error if super::sqlite::may_pass(error) => true,
        _ => false,
    };
    if may_pass { StoreError::Unavailable(error.into()) } else { failed(error) }
}
