use async_trait::async_trait;
use iwant_core::Timestamp;

use crate::address::EmailAddress;

/// One mail, ready to leave. It has no `Debug`, so that it cannot end up in a log.
#[derive(Clone)]
#[non_exhaustive]
#[expect(missing_debug_implementations)]
pub struct Mail {
    /// The same in every attempt, so that a repeat can be recognised.
    pub id: String,
    /// The name of its template, such as `code`.
    pub kind: String,
    /// The recipient's address.
    pub to: String,
    /// Where a reply goes, if not to the operator.
    pub reply_to: Option<String>,
    /// One line.
    pub subject: String,
    /// The content as plain text.
    pub text: String,
    /// The same as HTML.
    pub html: String,
    /// Where the recipient opts out, with one click as in RFC 8058.
    pub unsubscribe_url: Option<String>,
    /// When this attempt began.
    pub date: Timestamp,
    /// What a kept copy must be found by, to be [forgotten](MailCopies::forget).
    pub tags: Vec<String>,
}

/// The words of one mail.
#[expect(missing_debug_implementations, reason = "it must not end up in a log")]
pub struct Wording {
    /// The subject.
    pub subject: String,
    /// The content as plain text.
    pub text: String,
    /// The same as HTML.
    pub html: String,
}

impl Mail {
    /// A mail with none of its optional parts.
    pub fn new(id: &str, kind: &str, to: &EmailAddress, wording: Wording, date: Timestamp) -> Self {
        let Wording { subject, text, html } = wording;
        Self {
            id: id.to_owned(),
            kind: kind.to_owned(),
            to: to.as_str().to_owned(),
            reply_to: None,
            subject,
            text,
            html,
            unsubscribe_url: None,
            date,
            tags: Vec::new(),
        }
    }
}

/// Why a mail did not leave. The words are shown to the operator, less any address in them.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MailError {
    /// It may leave later, or once the operator has mended something. It is tried for three days.
    #[error("{0}")]
    Passing(String),
    /// This mail never will.
    #[error("{0}")]
    Permanent(String),
    /// No mail to this recipient will.
    #[error("{0}")]
    DeadAddress(String),
}

/// Carries mail to people.
#[async_trait]
pub trait Mailer: Send + Sync {
    /// Makes one attempt. After 45 seconds the future is dropped, wherever it stands.
    async fn send(&self, mail: &Mail) -> Result<(), MailError>;
}

/// The copies of sent mail that stay on this machine.
#[async_trait]
pub trait MailCopies: Send + Sync {
    /// Deletes those that have any of these [tags](Mail::tags).
    async fn forget(&self, tags: &[&str]) -> iwant_core::Result<()>;

    /// Deletes those that were sent before `time`.
    async fn forget_before(&self, time: Timestamp) -> iwant_core::Result<()>;
}
