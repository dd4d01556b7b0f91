//! Models by name: in the cache that Hugging Face's own clients keep, or from the hub.
//!
//! The crate `hf-hub` would bring a second TLS provider and a storage client with it.

mod cache;
mod download;

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fmt, fs};

use self::cache::Repository;
use crate::Error;

/// Where models are cached and downloaded from.
#[derive(Clone)]
pub struct Hub {
    cache: PathBuf,
    endpoint: String,
    token: Option<String>,
    is_offline: bool,
    /// For how long the hub may send nothing.
    patience: Duration,
}

impl Hub {
    /// Reads the variables that the official clients read: `HF_HUB_CACHE`, `HF_HOME`,
    /// `XDG_CACHE_HOME`, `HF_ENDPOINT`, `HF_HUB_OFFLINE`, `HF_HUB_DOWNLOAD_TIMEOUT`, `HF_TOKEN`,
    /// `HF_TOKEN_PATH` and `HF_HUB_DISABLE_IMPLICIT_TOKEN`.
    pub fn from_env() -> Self {
        Self::from_variables(|name| env::var(name).ok())
    }

    /// Like [`from_env`](Self::from_env), with your own values for the variables.
    pub fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Self {
        let text = |name| variable(name).filter(|value| !value.is_empty());
        let is_on = |name| {
            text(name).is_some_and(|on| ["1", "on", "yes", "true"].contains(&&*on.to_lowercase()))
        };
        let user = text("HOME").map(PathBuf::from).or_else(env::home_dir).unwrap_or_default();
        let path = |name| {
            let path = PathBuf::from(text(name)?);
            Some(path.strip_prefix("~").map(|rest| user.join(rest)).unwrap_or(path))
        };
        let home = path("HF_HOME").unwrap_or_else(|| {
            path("XDG_CACHE_HOME").unwrap_or_else(|| user.join(".cache")).join("huggingface")
        });
        let saved_token =
            || fs::read_to_string(path("HF_TOKEN_PATH").unwrap_or_else(|| home.join("token"))).ok();
        let token = text("HF_TOKEN").or_else(saved_token).map(|token| token.trim().to_owned());
        let endpoint = text("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".to_owned());
        let patience = text("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|seconds| seconds.parse().ok());
        Self {
            cache: path("HF_HUB_CACHE").unwrap_or_else(|| home.join("hub")),
            endpoint: endpoint.trim_end_matches('/').to_owned(),
            token: token.filter(|it| !it.is_empty() && !is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN")),
            is_offline: is_on("HF_HUB_OFFLINE"),
            patience: Duration::from_secs(patience.filter(|&seconds| seconds > 0).unwrap_or(10)),
        }
    }

    /// The folder of a model: `model` itself if it is one, or else the copy of that name in the
    /// cache, if it is complete. It uses no network, and blocks while it checks the files.
    ///
    /// # Errors
    ///
    /// If `model` is neither a folder nor a name, or if a cached file is
    /// [damaged](Error::Damaged), which a [download](Self::download) mends.
    pub fn find(&self, model: &str) -> Result<Option<PathBuf>, Error> {
        if Path::new(model).is_dir() {
            return Ok(Some(model.into()));
        }
        Repository::new(&self.cache, model)?.complete_snapshot()
    }

    /// Downloads what the cache lacks of a model, checks it, and returns the model's folder.
    /// `client` brings your TLS and proxy settings. `progress` is told how many bytes are there,
    /// and of how many. Processes that download at once share the work.
    ///
    /// # Errors
    ///
    /// If the hub is out of reach, has no such model or sends a damaged file, or the cache cannot
    /// be written. Files that were complete by then stay.
    pub async fn download(
        &self,
        model: &str,
        client: reqwest::ClientBuilder,
        mut progress: impl FnMut(u64, u64) + Send,
    ) -> Result<PathBuf, Error> {
        let repository = Repository::new(&self.cache, model)?;
        if self.is_offline {
            return Err(Error::Offline(model.to_owned()));
        }
        download::download(self, repository, client, &mut progress).await
    }
}

impl fmt::Debug for Hub {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hub").field("cache", &self.cache).finish_non_exhaustive()
    }
}
