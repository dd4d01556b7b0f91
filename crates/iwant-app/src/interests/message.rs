//! A mail in the form in which it travels.

use iwant_service::interests::{Mail, MailError};
use lettre::Message;
use lettre::message::header::{HeaderName, HeaderValue};
use lettre::message::{Body, Mailbox, MultiPart};

use super::operator_name;
use crate::{Error, Result, Settings};

/// Whom our mail is from.
#[derive(Clone, Debug)]
pub(super) struct Sender(Mailbox);

impl Sender {
    pub(super) fn of(settings: &Settings) -> Result<Self> {
        let usual =
            || format!("no-reply@{}", settings.public_url().domain().unwrap_or("localhost"));
        let mailbox = settings.interests.mail_from.clone().unwrap_or_else(usual).parse::<Mailbox>();
        let problem = "must be an address, such as offers@shop.example";
        let mut mailbox = mailbox.map_err(|_| Error::setting("interests.mail_from", problem))?;
        mailbox.name.get_or_insert_with(|| operator_name(settings));
        Ok(Self(mailbox))
    }

    /// The message for a mail, whose plain part is `text`.
    pub(super) fn message(&self, mail: &Mail, text: Body) -> Result<Message, MailError> {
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
