//! Tokens, digests and sealed values. No token is stored: each is an id and its signature.

use iwant_core::{Error, Result};
use iwant_store::interests::Digest;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use url::Url;

use super::{EmailAddress, Interests};

pub(super) const ID_BYTES: usize = 8;
const SIGNATURE_BYTES: usize = 16;

/// A kind of link that a person is given. A token of one kind opens no other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Link {
    /// Where the buyer confirms. The agent holds it.
    Confirm,
    /// Where the buyer withdraws.
    Withdraw,
    /// Where the seller accepts or declines.
    Answer,
    /// Where the seller reports abuse.
    Report,
    /// Where the seller agrees to receive interests, or opts out.
    Seller,
}

impl Link {
    /// Every kind.
    pub const ALL: [Self; 5] =
        [Self::Confirm, Self::Withdraw, Self::Answer, Self::Report, Self::Seller];

    /// Its name in `/interest/{name}/{token}`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Confirm => "confirm",
            Self::Withdraw => "withdraw",
            Self::Answer => "answer",
            Self::Report => "report",
            Self::Seller => "seller",
        }
    }
}

impl Interests {
    pub(super) fn new_id(&self) -> String {
        hex::encode(self.context.random.bytes::<ID_BYTES>())
    }

    pub(super) fn digest(&self, purpose: &str, value: &str) -> Digest {
        self.context.vault.keyed_hash(&format!("interest {purpose}"), value.as_bytes())
    }

    pub(super) fn mailbox_digest(&self, address: &EmailAddress) -> Digest {
        self.digest("mailbox", &address.mailbox())
    }

    pub(super) fn person_digest(&self, address: &EmailAddress) -> Digest {
        self.digest("person", &address.person())
    }

    /// Compares hashes, so that the time it takes tells nothing about the secret.
    pub(super) fn is_same_secret(&self, given: &str, secret: &str) -> bool {
        self.digest("comparison", given) == self.digest("comparison", secret)
    }

    pub(super) fn token(&self, purpose: &str, id: &str) -> String {
        let signature = self.digest(&format!("token {purpose}"), id);
        format!("{id}{}", hex::encode(&signature[..SIGNATURE_BYTES]))
    }

    /// The id in a token that we made for this purpose.
    pub(super) fn id_in<'a>(&self, purpose: &str, token: &'a str) -> Option<&'a str> {
        token.get(..2 * ID_BYTES).filter(|id| self.is_same_secret(token, &self.token(purpose, id)))
    }

    pub(super) fn link(&self, link: Link, id: &str) -> Url {
        self.context.link(&["interest", link.name(), &self.token(link.name(), id)])
    }

    pub(super) fn seal(&self, purpose: &str, value: &impl Serialize) -> Result<Vec<u8>> {
        let json = serde_json::to_vec(value).map_err(Error::internal)?;
        Ok(self.context.vault.seal(purpose, &json))
    }

    pub(super) fn unseal<T: DeserializeOwned>(&self, purpose: &str, sealed: &[u8]) -> Result<T> {
        // Serde's own error would quote the content.
        serde_json::from_slice(&self.context.vault.unseal(purpose, sealed)?)
            .map_err(|_| Error::internal(format_args!("a sealed {purpose} has an unknown form")))
    }
}
