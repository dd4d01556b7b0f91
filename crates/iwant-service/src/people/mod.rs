//! Dealing with a person who has no account, by mail and by the pages behind its links.
//!
//! Nothing here depends on what the dealing is about. A feature asks for an address with
//! [`AddressProof`], stores a [`Letter`] with each change, serves each kind of [`Link`] as a
//! [`Flow`], and answers for what it keeps as [`PersonalRecords`].

mod letter;
mod outbox;
mod page;
mod privacy;
mod proof;
mod secrets;

pub use self::letter::{Composer, Letter};
pub use self::outbox::Outbox;
pub use self::page::{Flow, Form, Notice, Page, Problem, Visit};
pub use self::privacy::{Erased, PersonalRecords, Privacy};
pub use self::proof::{AddressProof, CODE_MAIL, CodeLimits, Stage, Subject};
pub use self::secrets::{Link, Secrets};
