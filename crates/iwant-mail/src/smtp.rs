//! Mail by SMTP.
//!
//! The dialogue is held here, and not by lettre's transport. That one does not say which step was
//! refused, and its pool takes back a connection whose reply was never read.

use std::fmt;
use std::str::FromStr;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use iwant_core::text::is_loopback;
use iwant_core::{Error, ErrorKind, Result};
use lettre::message::Body;
use lettre::transport::smtp::authentication::{Credentials, DEFAULT_MECHANISMS};
use lettre::transport::smtp::client::{AsyncSmtpConnection, Certificate, TlsParameters};
use lettre::transport::smtp::extension::ClientId;
use lettre::transport::smtp::{self, SMTP_PORT, SUBMISSION_PORT, SUBMISSIONS_PORT, commands};
use percent_encoding::percent_decode_str;
use tokio::time::timeout;
use url::Url;

use crate::mail::{Mail, MailError, Mailer};
use crate::refusal::{Step, judge};
use crate::sender::Sender;

/// A burst of mail shares connections, since providers limit how often an account signs in.
const REUSED_WITHIN: Duration = Duration::from_secs(10);
/// A kept connection that is slower than this to answer is left for a new one.
const RESET_TIME: Duration = Duration::from_secs(3);

/// Where an SMTP server is, and how to sign in: `smtp://USER:PASSWORD@HOST` or `smtps://…`.
///
/// Mail holds contacts and links, so off this machine it needs TLS, unless `?tls=none` is added.
pub struct SmtpUrl {
    host: String,
    port: u16,
    security: Security,
    credentials: Option<Credentials>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Security {
    Plain,
    StartTls,
    Tls,
}

impl SmtpUrl {
    fn read(url: &Url) -> Option<Self> {
        let (security, usual_port) = match (url.scheme(), url.query()) {
            ("smtps", None | Some("tls=required")) => (Security::Tls, SUBMISSIONS_PORT),
            ("smtp", None) if is_loopback(url) => (Security::Plain, SMTP_PORT),
            ("smtp", Some("tls=none")) => (Security::Plain, SMTP_PORT),
            ("smtp", None | Some("tls=required")) => (Security::StartTls, SUBMISSION_PORT),
            _ => return None,
        };
        let decode = |text| Some(percent_decode_str(text).decode_utf8().ok()?.into_owned());
        let credentials = match url.password() {
            Some(password) => Some(Credentials::new(decode(url.username())?, decode(password)?)),
            None => None,
        };
        let host = url.host_str()?.trim_matches(['[', ']']).to_owned();
        Some(Self { host, port: url.port().unwrap_or(usual_port), security, credentials })
    }
}

impl FromStr for SmtpUrl {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let problem = "expected smtp://USER:PASSWORD@HOST or smtps://…, with the password \
            percent-encoded, and no option but ?tls=required or ?tls=none";
        let url = Url::parse(text).ok().as_ref().and_then(Self::read);
        url.ok_or_else(|| Error::new(ErrorKind::InvalidParams, problem))
    }
}

impl fmt::Debug for SmtpUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("SmtpUrl").field("host", &self.host).finish_non_exhaustive()
    }
}

/// Sends mail to an SMTP server.
pub struct Smtp {
    url: SmtpUrl,
    tls: Option<TlsParameters>,
    sender: Sender,
    hello: ClientId,
    /// A connection is here only between mails, so an attempt that is dropped closes its own.
    idle: Mutex<Vec<(Instant, AsyncSmtpConnection)>>,
}

impl Smtp {
    /// A mailer that trusts the system's roots, and any in the PEM text `further_roots`.
    ///
    /// # Errors
    ///
    /// If those are no certificates.
    pub fn new(url: SmtpUrl, sender: Sender, further_roots: Option<&[u8]>) -> Result<Self> {
        let parameters = || {
            let mut parameters = TlsParameters::builder(url.host.clone());
            if let Some(pem) = further_roots {
                parameters = parameters.add_root_certificate(Certificate::from_pem(pem)?);
            }
            parameters.build()
        };
        let tls = (url.security != Security::Plain).then(parameters).transpose();
        let tls = tls.map_err(|cause| Error::new(ErrorKind::InvalidParams, cause.to_string()))?;
        Ok(Self { url, tls, sender, hello: ClientId::default(), idle: Mutex::default() })
    }

    /// Greets the server as this domain, where there is one.
    #[must_use]
    pub fn greeting_as(self, domain: Option<&str>) -> Self {
        Self {
            hello: domain.map_or(self.hello, |domain| ClientId::Domain(domain.to_owned())),
            ..self
        }
    }

    /// Connects, signs in and names the sender. It sends nothing.
    ///
    /// # Errors
    ///
    /// The server's refusal of any of these.
    pub async fn check(&self) -> Result<(), MailError> {
        self.begin().await?.abort().await;
        Ok(())
    }

    /// A connection on which the server has taken our sender.
    async fn begin(&self) -> Result<AsyncSmtpConnection, MailError> {
        let mut connection = match self.kept_connection().await {
            Some(connection) => connection,
            None => self.connect().await.map_err(refused(Step::Sender))?,
        };
        let from = commands::Mail::new(Some(self.sender.address().clone()), Vec::new());
        connection
            .command(from)
            .await
            .map_err(|error| MailError::Passing(format!("the sender was not accepted: {error}")))?;
        Ok(connection)
    }

    async fn kept_connection(&self) -> Option<AsyncSmtpConnection> {
        let (_, mut connection) = self.idle().pop()?;
        timeout(RESET_TIME, connection.command(commands::Rset)).await.ok()?.ok()?;
        Some(connection)
    }

    async fn connect(&self) -> Result<AsyncSmtpConnection, smtp::Error> {
        let SmtpUrl { host, port, security, credentials } = &self.url;
        let tls_for = |wanted| self.tls.clone().filter(|_| *security == wanted);
        let (server, wrapper) = ((host.as_str(), *port), tls_for(Security::Tls));
        let mut connection =
            AsyncSmtpConnection::connect_tokio1(server, None, &self.hello, wrapper, None).await?;
        if let Some(tls) = tls_for(Security::StartTls) {
            connection.starttls(tls, &self.hello).await?;
        }
        if let Some(credentials) = credentials {
            connection.auth(DEFAULT_MECHANISMS, credentials).await?;
        }
        Ok(connection)
    }

    fn idle(&self) -> MutexGuard<'_, Vec<(Instant, AsyncSmtpConnection)>> {
        let mut idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        idle.retain(|(since, _)| since.elapsed() < REUSED_WITHIN);
        idle
    }
}

#[async_trait]
impl Mailer for Smtp {
    async fn send(&self, mail: &Mail) -> Result<(), MailError> {
        let message = self.sender.message(mail, Body::new(mail.text.clone()))?;
        let mut connection = self.begin().await?;
        for recipient in message.envelope().to() {
            let to = commands::Rcpt::new(recipient.clone(), Vec::new());
            connection.command(to).await.map_err(refused(Step::Recipient))?;
        }
        connection.command(commands::Data).await.map_err(refused(Step::Content))?;
        connection.message(&message.formatted()).await.map_err(refused(Step::Content))?;
        self.idle().push((Instant::now(), connection));
        Ok(())
    }
}

impl fmt::Debug for Smtp {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Smtp").field("url", &self.url).finish_non_exhaustive()
    }
}

fn refused(step: Step) -> impl Fn(smtp::Error) -> MailError {
    move |error| match error.status().filter(|_| error.is_permanent()) {
        Some(code) => judge(step, code.into(), error.to_string()),
        None => MailError::Passing(error.to_string()),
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
            assert_eq!(url.parse().ok().map(|url: SmtpUrl| url.security), security, "{url}");
        }
    }
}
