//! Mail as `.eml` files, for a server without SMTP.
//!
//! A file is named `TIME.KIND.ID.TAG….eml`, so that it can be found and deleted without an index.

use std::fmt;
use std::fs::DirBuilder;
use std::io::{self, ErrorKind, Write as _};
use std::path::{Path, PathBuf};

use async_trait::async_trait;
use iwant_core::{Error, Result, Timestamp};
use lettre::message::Body;
use lettre::message::header::ContentTransferEncoding;
use tempfile::NamedTempFile;
use tokio::task::spawn_blocking;

use crate::mail::{Mail, MailCopies, MailError, Mailer};
use crate::sender::Sender;

/// A folder of `.eml` files, which only their owner can read.
#[derive(Clone, Debug)]
pub struct Folder(PathBuf);

impl Folder {
    /// The folder at this path. The first mail makes it.
    pub fn new(path: PathBuf) -> Self {
        Self(path)
    }

    /// A mailer that writes each mail into it.
    pub fn mailer(self, sender: Sender) -> impl Mailer {
        FileMailer { folder: self.0, sender }
    }

    /// Deletes the mails whose name `is_due` picks.
    async fn delete(&self, is_due: impl Fn(&str) -> bool + Send) -> Result<()> {
        let mut entries = match tokio::fs::read_dir(&self.0).await {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            entries => entries.map_err(|cause| self.failure(&cause))?,
        };
        while let Some(entry) = entries.next_entry().await.map_err(|cause| self.failure(&cause))? {
            if entry
                .file_name()
                .to_str()
                .and_then(|name| name.strip_suffix(".eml"))
                .is_some_and(&is_due)
                && let Err(cause) = tokio::fs::remove_file(entry.path()).await
                && cause.kind() != ErrorKind::NotFound
            {
                return Err(self.failure(&cause));
            }
        }
        Ok(())
    }

    fn failure(&self, cause: &io::Error) -> Error {
        Error::unavailable(format_args!("cannot delete mail from {self}: {cause}"))
    }
}

impl fmt::Display for Folder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.display().fmt(formatter)
    }
}

#[async_trait]
impl MailCopies for Folder {
    async fn forget(&self, tags: &[&str]) -> Result<()> {
        self.delete(|name| name.split('.').any(|part| tags.contains(&part))).await
    }

    async fn forget_before(&self, time: Timestamp) -> Result<()> {
        let sent_at =
            |name: &str| name.split_once('.')?.0.parse().ok().map(Timestamp::from_unix_millis);
        self.delete(|name| sent_at(name).is_some_and(|sent_at| sent_at < time)).await
    }
}

struct FileMailer {
    folder: PathBuf,
    sender: Sender,
}

#[async_trait]
impl Mailer for FileMailer {
    async fn send(&self, mail: &Mail) -> Result<(), MailError> {
        // Left unencoded, so that a link can be copied from the file as it stands.
        let text = mail.text.replace('\n', "\r\n").into_bytes();
        let text = Body::dangerous_pre_encoded(text, ContentTransferEncoding::EightBit);
        let content = self.sender.message(mail, text)?.formatted();
        let name = format!(
            "{}.{}.{}.{}.eml",
            mail.date.unix_millis(),
            mail.kind,
            mail.id,
            mail.tags.join(".")
        );
        let folder = self.folder.clone();
        let written = spawn_blocking(move || write(&folder, &name, &content))
            .await
            .unwrap_or_else(|panic| Err(panic.into()));
        written.map_err(|cause| {
            MailError::Passing(format!("cannot write to {}: {cause}", self.folder.display()))
        })
    }
}

/// Writes a file that only its owner can read, whole or not at all.
fn write(folder: &Path, name: &str, content: &[u8]) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(content)?;
    file.as_file().sync_all()?;
    Ok(file.persist(folder.join(name)).map(drop)?)
}
