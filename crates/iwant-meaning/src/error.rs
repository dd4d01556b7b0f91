use std::io;
use std::path::{Path, PathBuf};

/// Why a model was not found, downloaded or loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It is no folder, and no name that the hub could have.
    #[error("`{0}` is neither a folder nor a name on Hugging Face, which looks like owner/model")]
    Name(String),
    /// Downloads are turned off.
    #[error("{0} is not in the Hugging Face cache, and HF_HUB_OFFLINE forbids a download")]
    Offline(String),
    /// The hub did not answer, or stopped. A later try may succeed.
    #[error(
        "cannot download from {endpoint}: {cause}; check the network, or use a model in a folder"
    )]
    Unreachable {
        /// The hub's address.
        endpoint: String,
        /// What happened.
        cause: String,
    },
    /// The hub does not hand this model out.
    #[error(
        "{model} is no folder, and the hub does not hand it out (HTTP {status}); \
         check the name, and HF_TOKEN if it is private or gated"
    )]
    Refused {
        /// The model's name.
        model: String,
        /// The hub's answer.
        status: u16,
    },
    /// A file is not what its checksum says.
    #[error("{} is damaged: its checksum is wrong; download the model again", .0.display())]
    Damaged(PathBuf),
    /// The files are not a model that can be run.
    #[error("{what} cannot be used: {problem}")]
    Unusable {
        /// The file, folder or model.
        what: String,
        /// What is wrong with it.
        problem: String,
    },
    /// A file cannot be read or written.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What happened.
        cause: io::Error,
    },
}

impl Error {
    pub(crate) fn file(path: &Path) -> impl Fn(io::Error) -> Self {
        |cause| Self::File { path: path.to_owned(), cause }
    }

    pub(crate) fn unusable(what: impl AsRef<Path>, problem: impl ToString) -> Self {
        Self::Unusable { what: what.as_ref().display().to_string(), problem: problem.to_string() }
    }
}
