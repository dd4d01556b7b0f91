//! Carrying mail to people: the [`Mailer`] trait and, behind the feature `adapters`, its
//! implementations for an SMTP server and for a folder.
//!
//! A mailer makes one attempt. Queueing, order and retries are its caller's.
//!
//! ```
//! use iwant_mail::{Mail, MailError, Mailer};
//!
//! struct Terminal;
//!
//! #[async_trait::async_trait]
//! impl Mailer for Terminal {
//!     async fn send(&self, mail: &Mail) -> Result<(), MailError> {
//!         println!("To: {}\nSubject: {}\n\n{}", mail.to, mail.subject, mail.text);
//!         Ok(())
//!     }
//! }
//! ```

mod address;
#[cfg(feature = "adapters")]
mod folder;
mod mail;
#[cfg(feature = "adapters")]
mod refusal;
#[cfg(feature = "adapters")]
mod sender;
#[cfg(feature = "adapters")]
mod smtp;

pub use self::{
    address::EmailAddress,
    mail::{Mail, MailCopies, MailError, Mailer, Wording},
};
#[cfg(feature = "adapters")]
pub use self::{
    folder::Folder,
    sender::Sender,
    smtp::{Smtp, SmtpUrl},
};
