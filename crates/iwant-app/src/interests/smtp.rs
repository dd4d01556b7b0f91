use async_trait::async_trait;
use iwant_service::interests::{Mail, MailError, Mailer};
use lettre::message::Body;
use lettre::transport::smtp::client::{Certificate, Tls, TlsParameters};
use lettre::transport::smtp::extension::ClientId;
use lettre::transport::smtp::{SMTP_PORT, SUBMISSION_PORT, SUBMISSIONS_PORT};
use lettre::{AsyncSmtpTransport, AsyncTransport as _, Tokio1Executor};
use url::Url;

use super::is_loopback;
use super::message::Sender;
use crate::error::Doing as _;
use crate::{Error, Result, Settings};

/// Replies that refuse our sign-in and not the mail (RFC 4954), which waits for the operator.
const SIGN_IN_REFUSALS: [u16; 4] = [530, 534, 535, 538];

/// Sends mail to the operator's SMTP server.
pub(super) struct Smtp {
    transport: AsyncSmtpTransport<Tokio1Executor>,
    sender: Sender,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Security {
    Plain,
    StartTls,
    Tls,
}

impl Security {
    /// Mail holds contacts and links, so off this machine it travels in the clear only if told to.
    fn of(url: &Url) -> Option<Self> {
        match (url.scheme(), url.query()) {
            ("smtps", None | Some("tls=required")) => Some(Self::Tls),
            ("smtp", None) if is_loopback(url) => Some(Self::Plain),
            ("smtp", Some("tls=none")) => Some(Self::Plain),
            ("smtp", None | Some("tls=required")) => Some(Self::StartTls),
            _ => None,
        }
    }
}

impl Smtp {
    pub(super) fn from_settings(settings: &Settings) -> Result<Option<Self>> {
        let Some(secret) = &settings.smtp_url else { return Ok(None) };
        let malformed = || {
            let problem = "expected smtp://USER:PASSWORD@HOST or smtps://…, with the password \
                percent-encoded, and no option but ?tls=required or ?tls=none";
            Error::setting("smtp_url", problem)
        };
        let mut url = Url::parse(secret.expose()).map_err(|_| malformed())?;
        let security = Security::of(&url).ok_or_else(malformed)?;
        let host = url.host_str().ok_or_else(malformed)?;
        let (tls, usual_port) = match security {
            Security::Plain => (Tls::None, SMTP_PORT),
            Security::StartTls => (Tls::Required(tls_parameters(host, settings)?), SUBMISSION_PORT),
            Security::Tls => (Tls::Wrapper(tls_parameters(host, settings)?), SUBMISSIONS_PORT),
        };
        // The library reads the host and the credentials. Its own TLS would lack further roots.
        url.set_query(None);
        url.set_scheme("smtp").map_err(|()| malformed())?;
        let builder = AsyncSmtpTransport::<Tokio1Executor>::from_url(url.as_str())
            .map_err(|_| malformed())?;
        let mut builder = builder.port(url.port().unwrap_or(usual_port)).tls(tls);
        if let Some(name) = settings.public_url().domain() {
            builder = builder.hello_name(ClientId::Domain(name.to_owned()));
        }
        Ok(Some(Self { transport: builder.build(), sender: Sender::of(settings)? }))
    }

    pub(super) async fn check(&self) -> Result<()> {
        let answers = self
            .transport
            .test_connection()
            .await
            .map_err(|cause| Error::setting("smtp_url", cause))?;
        answers
            .then_some(())
            .ok_or_else(|| Error::setting("smtp_url", "the server does not answer"))
    }
}

fn tls_parameters(host: &str, settings: &Settings) -> Result<TlsParameters> {
    let mut parameters = TlsParameters::builder(host.to_owned());
    if let Some(path) = &settings.outbound_ca {
        let action = format!("read the certificates in {}", path.display());
        let roots = Certificate::from_pem(&std::fs::read(path).doing(&action)?).doing(&action)?;
        parameters = parameters.add_root_certificate(roots);
    }
    parameters.build().doing("set up TLS for SMTP")
}

#[async_trait]
impl Mailer for Smtp {
    async fn send(&self, mail: &Mail) -> Result<(), MailError> {
        let message = self.sender.message(mail, Body::new(mail.text.clone()))?;
        self.transport.send(message).await.map(drop).map_err(|error| {
            let is_sign_in =
                error.status().is_some_and(|code| SIGN_IN_REFUSALS.contains(&code.into()));
            let kind = if error.is_permanent() && !is_sign_in {
                MailError::Permanent
            } else {
                MailError::Passing
            };
            kind(error.to_string())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mail_leaves_the_machine_under_tls_unless_told_otherwise() {
        for (url, security) in [
            ("smtp://mail.example", Some(Security::StartTls)),
            ("smtps://user:password@mail.example", Some(Security::Tls)),
            ("smtp://127.0.0.1:1025", Some(Security::Plain)),
            ("smtp://localhost?tls=required", Some(Security::StartTls)),
            ("smtp://relay?tls=none", Some(Security::Plain)),
            ("smtp://mail.example?tls=opportunistic", None),
            ("https://mail.example", None),
        ] {
            assert_eq!(Security::of(&url.parse().unwrap()), security, "{url}");
        }
    }
}
