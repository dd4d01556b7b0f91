use std::error::Error;
use std::{io, iter};

use async_trait::async_trait;
use reqwest::header::CONTENT_TYPE;
use url::Url;

use super::{AddressGuard, Roots, TlsError};
use crate::{EVENT_HEADER, Failure, Request, SIGNATURE_HEADER, TIMEOUT, Transport, USER_AGENT};

/// A reply is read only so that its connection can be used again, and never past this.
const REPLY_BYTES: usize = 4096;

/// Sends deliveries over HTTP, to the addresses that its guard permits.
#[derive(Clone, Debug)]
pub struct Sender {
    client: reqwest::Client,
    guard: AddressGuard,
}

impl Sender {
    /// A sender that trusts `roots`.
    ///
    /// # Errors
    ///
    /// If there are no roots at all.
    pub fn new(guard: AddressGuard, roots: &Roots) -> Result<Self, TlsError> {
        let client = guard.protect(roots.client_builder()?);
        let client = client.user_agent(USER_AGENT).timeout(TIMEOUT).no_gzip().build();
        Ok(Self { client: client.map_err(|error| TlsError::Platform(error.to_string()))?, guard })
    }
}

#[async_trait]
impl Transport for Sender {
    fn admit(&self, url: &Url) -> Result<(), Failure> {
        if self.guard.permits_url(url) { Ok(()) } else { Err(Failure::PrivateAddress) }
    }

    async fn send(&self, request: Request) -> Result<u16, Failure> {
        self.admit(&request.url)?;
        let post = self
            .client
            .post(request.url)
            .header(CONTENT_TYPE, "application/json")
            .header(SIGNATURE_HEADER, request.signature)
            .header(EVENT_HEADER, request.event_type)
            .body(request.body);
        let mut reply = post.send().await.map_err(|error| failure(&error))?;
        let mut read = 0;
        while read < REPLY_BYTES
            && let Ok(Some(chunk)) = reply.chunk().await
        {
            read += chunk.len();
        }
        Ok(reply.status().as_u16())
    }
}

fn failure(error: &reqwest::Error) -> Failure {
    // An I/O error's `source` skips the error that it wraps.
    let mut causes = iter::successors(Some(error as &dyn Error), |&error| {
        match error.downcast_ref().and_then(io::Error::get_ref) {
            Some(wrapped) => Some(wrapped as &dyn Error),
            None => error.source(),
        }
    });
    let named = causes.find_map(|cause| {
        let tls = cause.is::<rustls::Error>().then_some(Failure::Tls);
        cause.downcast_ref().copied().or(tls)
    });
    named.unwrap_or(if error.is_timeout() { Failure::Timeout } else { Failure::Connection })
}
