//! A mail in the form in which it travels.

use iwant_core::{Error, ErrorKind, Result};
use lettre::message::header::{HeaderName, HeaderValue};
use lettre::message::{Body, Mailbox, MultiPart};
use lettre::{Address, Message};

use crate::mail::{Mail, MailError};

/// Whom mail is from.
#[derive(Clone, Debug)]
pub struct Sender(Mailbox);

impl Sender {
    /// The sender `from`, as `offers@shop.example` or with a name before it, else under `name`.
    ///
    /// # Errors
    ///
    /// If it is no address.
    pub fn new(from: &str, name: &str) -> Result<Self> {
        let problem = "must be an address, such as offers@shop.example";
        let mut mailbox: Mailbox =
            from.parse().map_err(|_| Error::new(ErrorKind::InvalidParams, problem))?;
        mailbox.name.get_or_insert_with(|| name.to_owned());
        Ok(Self(mailbox))
    }

    pub(crate) fn address(&self) -> &Address {
        &self.0.email
    }

    /// The message for a mail, whose plain part is `text`.
    pub(crate) fn message(&self, mail: &Mail, text: Body) -> Result<Message, MailError> {
        let mailbox = |address: &str| match address.parse() {
            Ok(address) => Ok(Mailbox::new(None, address)),
            Err(cause) => Err(MailError::Permanent(format!("the address is unusable: {cause}"))),
        };
        let header = |name, value: &str| {
            HeaderValue::new(HeaderName::new_from_ascii_str(name), value.to_owned())
        };
        let mut message = Message::builder()
            .from(self.0.clone())
            .to(mailbox(&mail.to)?)
            // A title that looks like an encoded word would be decoded by the reader (RFC 2047).
            .subject(mail.subject.replace("=?", "= ?"))
            .date(mail.date.into())
            .message_id(Some(format!("<{}@{}>", mail.id, self.0.email.domain())))
            .raw_header(header("Auto-Submitted", "auto-generated"));
        if let Some(address) = &mail.reply_to {
            message = message.reply_to(mailbox(address)?);
        }
        if let Some(url) = &mail.unsubscribe_url {
            message = message
                .raw_header(header("List-Unsubscribe", &format!("<{url}>")))
                .raw_header(header("List-Unsubscribe-Post", "List-Unsubscribe=One-Click"));
        }
        let content = MultiPart::alternative_plain_html(text, mail.html.clone());
        message.multipart(content).map_err(|cause| MailError::Permanent(cause.to_string()))
    }
}
