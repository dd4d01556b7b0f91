//! A mail as it is queued. Its words are put together only when it is sent.

use iwant_core::{Result, Timestamp, text};
use iwant_mail::{EmailAddress, Mail, Wording};
use iwant_store::people::MailRecord;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::secrets::{Link, Secrets};

const SEALED_AS: &str = "mail";
const SUBJECT_CHARS: usize = 150;

/// Puts a mail into the operator's words.
pub trait Composer: Send + Sync {
    /// Fills in the template of this kind of mail.
    fn compose(&self, kind: &str, values: &Value) -> Result<Wording>;
}

/// The sealed part of a queued mail.
#[derive(Serialize, Deserialize)]
#[expect(missing_debug_implementations, reason = "it must not end up in a log")]
pub struct Letter {
    pub(crate) to: EmailAddress,
    /// Somebody else's address, which the mail gives and a reply goes to.
    pub(crate) contact: Option<EmailAddress>,
    values: Value,
    /// Each name with the id that it opens. The sender makes the URL, since a command that queues
    /// mail may not know the public address.
    links: Vec<(String, String)>,
    #[serde(default = "first_section")]
    section: String,
    /// The name of the link that also unsubscribes with one click.
    unsubscribe: Option<String>,
    /// When it is no longer worth sending.
    pub(crate) expires_at: Option<Timestamp>,
    /// The kind and the content of a mail to send if this one is given up.
    pub(crate) if_given_up: Option<(String, Box<Letter>)>,
}

/// That of the letters that 0.1.0 queued.
fn first_section() -> String {
    "interest".into()
}

impl Letter {
    /// A letter whose template is given the fields of `values`.
    pub fn new(to: &EmailAddress, values: Value) -> Self {
        Self {
            to: to.clone(),
            contact: None,
            values,
            links: Vec::new(),
            section: String::new(),
            unsubscribe: None,
            expires_at: None,
            if_given_up: None,
        }
    }

    /// Gives the template `links.NAME`. All of a letter's links are of one section.
    #[must_use]
    pub fn with_link(mut self, link: Link<'_>, id: &str) -> Self {
        self.links.push((link.name.to_owned(), id.to_owned()));
        Self { section: link.section.to_owned(), ..self }
    }

    /// The same, for the link that a mail program's unsubscribe button posts to.
    #[must_use]
    pub fn with_unsubscribe(self, link: Link<'_>, id: &str) -> Self {
        Self { unsubscribe: Some(link.name.to_owned()), ..self.with_link(link, id) }
    }

    /// The record to store with the change that causes it. `kind` names its template.
    ///
    /// # Errors
    ///
    /// `internal` if it cannot be sealed.
    pub fn record(
        &self,
        secrets: &Secrets,
        kind: &str,
        interest: Option<&str>,
    ) -> Result<MailRecord> {
        Ok(MailRecord {
            id: secrets.new_id(),
            kind: kind.to_owned(),
            recipient: secrets.mailbox(&self.to),
            interest: interest.map(str::to_owned),
            is_bulk: false,
            sealed: secrets.seal(SEALED_AS, self)?,
            created_at: secrets.now(),
        })
    }

    pub(super) fn open(secrets: &Secrets, record: &MailRecord) -> Result<Self> {
        secrets.unseal(SEALED_AS, &record.sealed)
    }

    pub(super) fn write(
        &self,
        secrets: &Secrets,
        composer: &dyn Composer,
        record: &MailRecord,
    ) -> Result<Mail> {
        let (mut values, now) = (self.values.clone(), secrets.now());
        values["links"] = json!({});
        for (name, id) in &self.links {
            values["links"][name] = json!(secrets.link(Link { section: &self.section, name }, id));
        }
        (values["contact"], values["now"]) = (json!(self.contact), json!(now));
        let mut wording = composer.compose(&record.kind, &values)?;
        wording.subject = text::excerpt(&wording.subject, SUBJECT_CHARS);

        let mut mail = Mail::new(&record.id, &record.kind, &self.to, wording, now);
        let addresses =
            self.contact.iter().chain([&self.to]).map(|address| secrets.copy_tag(address));
        mail.tags = record.interest.iter().cloned().chain(addresses).collect();
        mail.reply_to = self.contact.as_ref().map(|contact| contact.as_str().to_owned());
        let unsubscribe = self.unsubscribe.as_ref().and_then(|name| values["links"][name].as_str());
        mail.unsubscribe_url = unsubscribe.map(str::to_owned);
        Ok(mail)
    }
}
