use std::path::PathBuf;

/// What a PostgreSQL URL does not say.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ConnectOptions {
    /// The most connections that are open at once.
    pub connections: u32,
    /// A PEM file of roots to trust beside the system's, unless the URL names its own.
    pub extra_roots: Option<PathBuf>,
}

impl Default for ConnectOptions {
    fn default() -> Self {
        Self { connections: 12, extra_roots: None }
    }
}
