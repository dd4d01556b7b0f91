//! Fetching a model's files from the hub into the cache.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::{Client, ClientBuilder, Response, Url};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::io::AsyncWriteExt as _;

use super::Hub;
use super::cache::{Repository, create, is_hash, is_there};
use crate::Error;
use crate::layout::{Architecture, CONFIG, MODULES, POOLING, TOKENIZER, read_json};

/// A machine without a way out should soon get on without a model.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// The most that a list of files may take.
const MAX_REPLY_BYTES: usize = 8 << 20;

/// A file of a commit, as the hub lists it.
#[derive(Clone, Deserialize)]
struct Entry {
    path: String,
    size: u64,
    oid: String,
    lfs: Option<LargeFile>,
}

#[derive(Clone, Deserialize)]
struct LargeFile {
    oid: String,
}

impl Entry {
    fn checksum(&self) -> &str {
        self.lfs.as_ref().map_or(&self.oid, |large| &large.oid)
    }
}

pub(super) async fn download(
    hub: &Hub,
    repository: Repository,
    client: ClientBuilder,
    progress: &mut (dyn FnMut(u64, u64) + Send),
) -> Result<PathBuf, Error> {
    let client = client.connect_timeout(CONNECT_TIMEOUT).read_timeout(hub.patience).build();
    let remote = Remote { hub, client: client.map_err(|error| failed(hub, error))?, repository };
    let (commit, files) = match remote.repository.pinned() {
        Some(pinned) => {
            let entry = |&(path, size, oid): &(&str, u64, &str)| Entry {
                path: path.into(),
                size,
                oid: oid.into(),
                lfs: None,
            };
            (pinned.commit.to_owned(), pinned.files.iter().map(entry).collect())
        }
        None => remote.latest().await?,
    };
    let (mut done, all) = (0, files.iter().map(|file| file.size).fold(0, u64::saturating_add));
    for file in &files {
        remote.fetch(&commit, file, &mut |bytes| progress(done + bytes, all)).await?;
        done += file.size;
        progress(done, all);
    }
    if remote.repository.pinned().is_none() {
        remote.repository.note_main(&commit)?;
    }
    Ok(remote.repository.snapshot(&commit))
}

/// One model on the hub.
struct Remote<'a> {
    hub: &'a Hub,
    client: Client,
    repository: Repository,
}

impl Remote<'_> {
    /// The latest commit, and the files of it that are needed besides the configuration.
    async fn latest(&self) -> Result<(String, Vec<Entry>), Error> {
        #[derive(Deserialize)]
        struct Revision {
            sha: String,
        }

        let model = &self.repository.model;
        let Revision { sha: commit } =
            self.json(format!("api/models/{model}/revision/main")).await?;
        let tree = format!("api/models/{model}/tree/{commit}?recursive=true");
        let tree: Vec<Entry> = self.json(tree).await?;
        if !is_hash(&commit) || !tree.iter().all(|entry| is_hash(entry.checksum())) {
            return Err(unreachable(self.hub, "its list of files has no checksums"));
        }
        let entry = |file: &str| tree.iter().find(|entry| entry.path == file).cloned();
        let required =
            |file| entry(file).ok_or_else(|| Error::unusable(model, format!("it has no {file}")));

        self.fetch(&commit, &required(CONFIG)?, &mut |_| {}).await?;
        let architecture: Architecture =
            read_json(&self.repository.snapshot(&commit).join(CONFIG))?;
        let weights = architecture.weights(|file| entry(file).is_some());
        let weights = weights.map_err(|problem| Error::unusable(model, problem))?;
        let mut files = Vec::new();
        for file in [MODULES, POOLING] {
            match entry(file) {
                Some(entry) => files.push(entry),
                None => self.repository.note_absence(&commit, file)?,
            }
        }
        files.extend([required(TOKENIZER)?, required(weights)?]);
        Ok((commit, files))
    }

    /// Puts a file into its snapshot, from the hub unless the cache has it whole.
    async fn fetch(
        &self,
        commit: &str,
        file: &Entry,
        progress: &mut (dyn FnMut(u64) + Send),
    ) -> Result<(), Error> {
        let blob = self.repository.blob(file.checksum());
        let (repository, checksum) = (self.repository.clone(), file.checksum().to_owned());
        let _lock = blocking(&blob, move |_| repository.lock(&checksum)).await?;
        if !is_whole(&blob, file).await? {
            let draft = blob.with_added_extension("incomplete");
            let received = self.receive(commit, file, &draft, progress).await;
            if received.is_err() {
                // The error at hand says more than one of tidying up would.
                let _ = fs::remove_file(&draft);
            }
            received?;
            fs::rename(draft, &blob).map_err(Error::file(&blob))?;
        }
        self.repository.link(commit, &file.path, file.checksum())
    }

    async fn receive(
        &self,
        commit: &str,
        file: &Entry,
        draft: &Path,
        progress: &mut (dyn FnMut(u64) + Send),
    ) -> Result<(), Error> {
        let source = format!("{}/resolve/{commit}/{}", self.repository.model, file.path);
        let mut response = self.get(source).await?;
        let mut output = tokio::fs::File::from_std(create(draft, |path| File::create(path))?);
        let mut received = 0;
        while received < file.size
            && let Some(chunk) = response.chunk().await.map_err(|error| failed(self.hub, error))?
        {
            output.write_all(&chunk).await.map_err(Error::file(draft))?;
            received += chunk.len() as u64;
            progress(received.min(file.size));
        }
        output.flush().await.map_err(Error::file(draft))?;
        if !is_whole(draft, file).await? {
            return Err(Error::Damaged(Path::new(&self.repository.model).join(&file.path)));
        }
        Ok(())
    }

    async fn json<T: DeserializeOwned>(&self, path: String) -> Result<T, Error> {
        let (mut response, mut body) = (self.get(path).await?, Vec::new());
        while body.len() < MAX_REPLY_BYTES
            && let Some(chunk) = response.chunk().await.map_err(|error| failed(self.hub, error))?
        {
            body.extend_from_slice(&chunk);
        }
        serde_json::from_slice(&body).map_err(|problem| {
            unreachable(self.hub, format!("it answers as no hub does ({problem})"))
        })
    }

    async fn get(&self, path: String) -> Result<Response, Error> {
        let mut request = self.client.get(format!("{}/{path}", self.hub.endpoint));
        if let Some(token) = &self.hub.token {
            // reqwest leaves it out when a redirect leads to another host.
            request = request.bearer_auth(token);
        }
        let response = request.send().await.map_err(|error| failed(self.hub, error))?;
        match response.status().as_u16() {
            200 => Ok(response),
            status @ (401 | 403 | 404) => {
                Err(Error::Refused { model: self.repository.model.clone(), status })
            }
            _ => Err(unreachable(self.hub, format!("it answers {}", response.status()))),
        }
    }
}

async fn is_whole(path: &Path, file: &Entry) -> Result<bool, Error> {
    let checksum = file.checksum().to_owned();
    match blocking(path, move |path| is_there(path, Some(&checksum))).await {
        Err(Error::Damaged(_)) => Ok(false),
        other => other,
    }
}

/// Does slow work on a file, off the async threads.
async fn blocking<T: Send + 'static>(
    path: &Path,
    work: impl FnOnce(&Path) -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    let own = path.to_owned();
    let outcome = tokio::task::spawn_blocking(move || work(&own)).await;
    outcome.map_err(|error| Error::file(path)(error.into()))?
}

/// Gives the first cause, since reqwest's own words are only that a request failed.
fn failed(hub: &Hub, error: reqwest::Error) -> Error {
    let error = error.without_url();
    let mut cause: &dyn std::error::Error = &error;
    while let Some(earlier) = cause.source() {
        cause = earlier;
    }
    unreachable(hub, cause)
}

fn unreachable(hub: &Hub, cause: impl ToString) -> Error {
    // A mirror's address may have a password in it.
    let origin = Url::parse(&hub.endpoint).map(|url| url.origin().ascii_serialization());
    let endpoint = origin.unwrap_or_else(|_| "HF_ENDPOINT".to_owned());
    Error::Unreachable { endpoint, cause: cause.to_string() }
}
