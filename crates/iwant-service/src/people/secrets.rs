//! Tokens, digests and sealed values. No token is stored: each is an id and its signature.

use std::net::IpAddr;
use std::time::Duration;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use iwant_core::{Error, Result, Timestamp};
use iwant_mail::EmailAddress;
use iwant_store::listings::{ListingLookup, SourcedListing};
use iwant_store::people::{Digest, Quota};
use serde::Serialize;
use serde::de::DeserializeOwned;
use url::Url;

use crate::{Context, network_of};

const ID_BYTES: usize = 8;
const SIGNATURE_BYTES: usize = 16;

/// A kind of link that a person is given: `/{section}/{name}/{token}`. A token opens only links of
/// its own name, so no two kinds may share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link<'a> {
    /// The feature.
    pub section: &'a str,
    /// What the link is for.
    pub name: &'a str,
}

impl Link<'_> {
    /// The pattern of its path.
    pub fn route(self) -> String {
        format!("/{}/{}/{{token}}", self.section, self.name)
    }
}

/// Signs, hashes and seals under the installation's key.
#[derive(Clone, Debug)]
pub struct Secrets(Context);

impl Secrets {
    /// The secrets of this installation.
    pub fn new(context: Context) -> Self {
        Self(context)
    }

    /// The present instant.
    pub fn now(&self) -> Timestamp {
        self.0.now()
    }

    pub(crate) fn new_id(&self) -> String {
        hex::encode(self.0.random.bytes::<ID_BYTES>())
    }

    /// An id that is the same each time, and that nobody without the key can work out.
    pub(crate) fn derived_id(&self, purpose: &str, value: &str) -> String {
        hex::encode(&self.digest(purpose, value)[..ID_BYTES])
    }

    pub(crate) fn digest(&self, purpose: &str, value: &str) -> Digest {
        // Stored digests and mailed links depend on this prefix.
        self.0.vault.keyed_hash(&format!("interest {purpose}"), value.as_bytes())
    }

    /// What mail is queued under, and a seller is known by.
    pub(crate) fn mailbox(&self, address: &EmailAddress) -> Digest {
        self.digest("mailbox", &address.mailbox())
    }

    /// What a person's records are stored under, however they spell their address.
    pub(crate) fn person(&self, address: &EmailAddress) -> Digest {
        self.digest("person", &address.inbox())
    }

    /// What to look them up by. Records from 0.1.0 kept the dots of a Gmail address.
    pub(crate) fn person_lookups(&self, address: &EmailAddress) -> Vec<Digest> {
        let mut digests = vec![self.person(address), self.digest("person", &address.untagged())];
        digests.dedup();
        digests
    }

    /// Marks the copies of mail that hold an address.
    pub(crate) fn copy_tag(&self, address: &EmailAddress) -> String {
        hex::encode(&self.mailbox(address)[..6])
    }

    /// A limit of 0 is none.
    pub(crate) fn quota(&self, name: &str, subject: &str, limit: u32, period: Duration) -> Quota {
        let limit = if limit == 0 { u32::MAX } else { limit };
        Quota { subject: self.digest(&format!("quota {name}"), subject), limit, period }
    }

    /// A quota for a caller's IP address, if that is known.
    pub(crate) fn caller_quota(
        &self,
        name: &str,
        caller: Option<IpAddr>,
        limit: u32,
        period: Duration,
    ) -> Option<Quota> {
        Some(self.quota(name, &network_of(caller?).to_string(), limit, period))
    }

    /// Compares hashes, so that the time it takes tells nothing about the secret.
    pub(crate) fn is_same(&self, given: &str, secret: &str) -> bool {
        self.digest("comparison", given) == self.digest("comparison", secret)
    }

    pub(crate) fn token(&self, purpose: &str, id: &str) -> String {
        let signature = self.digest(&format!("token {purpose}"), id);
        format!("{id}{}", hex::encode(&signature[..SIGNATURE_BYTES]))
    }

    /// The id in a token that we made for this purpose.
    pub(crate) fn id_in<'a>(&self, purpose: &str, token: &'a str) -> Option<&'a str> {
        let id = token.get(..token.len().checked_sub(2 * SIGNATURE_BYTES)?)?;
        self.is_same(token, &self.token(purpose, id)).then_some(id)
    }

    pub(crate) fn link(&self, link: Link<'_>, id: &str) -> Url {
        self.0.link(&[link.section, link.name, &self.token(link.name, id)])
    }

    /// A link that names a listing, with nothing stored for it.
    pub(crate) fn listing_link(&self, link: Link<'_>, source: &str, source_id: &str) -> Url {
        self.link(link, &format!("{}x{}", hex::encode(source), hex::encode(source_id)))
    }

    /// The listing that the token of such a link names.
    pub(crate) async fn listing_in(
        &self,
        link: Link<'_>,
        token: &str,
        listings: &dyn ListingLookup,
    ) -> Result<Option<SourcedListing>> {
        let text = |part| String::from_utf8(hex::decode(part).ok()?).ok();
        let parts = self.id_in(link.name, token).and_then(|id| id.split_once('x'));
        let Some((source, source_id)) = parts.and_then(|(a, b)| text(a).zip(text(b))) else {
            return Ok(None);
        };
        let listing = listings.listing(&source, &source_id).await?;
        Ok(listing.map(|listing| SourcedListing { source, listing }))
    }

    pub(crate) fn seal(&self, purpose: &str, value: &impl Serialize) -> Result<Vec<u8>> {
        let json = serde_json::to_vec(value).map_err(Error::internal)?;
        Ok(self.0.vault.seal(purpose, &json))
    }

    pub(crate) fn unseal<T: DeserializeOwned>(&self, purpose: &str, sealed: &[u8]) -> Result<T> {
        // Serde's own error would quote the content.
        serde_json::from_slice(&self.0.vault.unseal(purpose, sealed)?)
            .map_err(|_| Error::internal(format_args!("a sealed {purpose} has an unknown form")))
    }

    /// A value for a browser to keep, which it can neither read nor change.
    ///
    /// # Errors
    ///
    /// `internal` if the value is not JSON.
    pub fn seal_text(&self, purpose: &str, value: &impl Serialize) -> Result<String> {
        self.seal(purpose, value).map(|sealed| BASE64_URL_SAFE_NO_PAD.encode(sealed))
    }

    /// The value in a text that [`seal_text`](Self::seal_text) made for this purpose.
    pub fn unseal_text<T: DeserializeOwned>(&self, purpose: &str, text: &str) -> Option<T> {
        self.unseal(purpose, &BASE64_URL_SAFE_NO_PAD.decode(text).ok()?).ok()
    }
}
