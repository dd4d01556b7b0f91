//! Sealing what must not lie readable in the database.
//!
//! One random data key is stored, wrapped by the operator's secret key. Each purpose derives its
//! own key from it, so changing the secret key rewrites one row.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use iwant_core::Error;
use iwant_store::StoreError;
use iwant_store::meta::MetaStore;
use ring::{aead, hmac};

use crate::Random;

const DATA_KEY: &str = "data_key";
/// The first byte of all that is sealed, so that another scheme can follow.
const SCHEME: u8 = 1;

/// The one secret that an operator keeps: 32 bytes, written in base64.
#[derive(Clone, PartialEq, Eq)]
pub struct SecretKey([u8; 32]);

impl SecretKey {
    /// A new key.
    pub fn generate(random: &(dyn Random + 'static)) -> Self {
        Self(random.bytes())
    }

    /// The key in base64, for storing it.
    pub fn expose(&self) -> String {
        BASE64_STANDARD.encode(self.0)
    }
}

impl FromStr for SecretKey {
    type Err = VaultError;

    fn from_str(text: &str) -> Result<Self, VaultError> {
        let bytes = BASE64_STANDARD.decode(text.trim()).map_err(|_| VaultError::MalformedKey)?;
        bytes.try_into().map(Self).map_err(|_| VaultError::MalformedKey)
    }
}

impl<'de> serde::Deserialize<'de> for SecretKey {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        iwant_core::wire::from_text(deserializer)
    }
}

impl fmt::Debug for SecretKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("SecretKey(..)")
    }
}

/// Why the vault does not open.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum VaultError {
    /// The text is not a key.
    #[error("a secret key is 32 bytes in base64; `openssl rand -base64 32` makes one")]
    MalformedKey,
    /// The store was made under another key.
    #[error(
        "the secret key is not the one that this database was made with; \
         set IWANT_SECRET_KEY to that key, or put back its key file"
    )]
    WrongKey,
    /// The store failed.
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// Seals and hashes under keys that the store alone does not reveal.
#[derive(Clone, Debug)]
pub struct Vault {
    root: hmac::Key,
    random: Arc<dyn Random>,
}

impl Vault {
    /// Unwraps the store's data key, making one on first use.
    ///
    /// # Errors
    ///
    /// [`VaultError::WrongKey`] if the store was made under another secret key.
    pub async fn open(
        store: &dyn MetaStore,
        secret: &SecretKey,
        random: Arc<dyn Random>,
    ) -> Result<Self, VaultError> {
        let wrapper = Self::new(&secret.0, random.clone());
        loop {
            if let Some(wrapped) = store.value(DATA_KEY).await? {
                let data_key =
                    wrapper.unseal(DATA_KEY, &wrapped).map_err(|_| VaultError::WrongKey)?;
                return Ok(Self::new(&data_key, random));
            }
            // If another process gets there first, the next round reads its key.
            store
                .swap_value(DATA_KEY, None, &wrapper.seal(DATA_KEY, &random.bytes::<32>()))
                .await?;
        }
    }

    /// Whether the store already has a data key, so that a new secret key would not open it.
    ///
    /// # Errors
    ///
    /// If the store fails.
    pub async fn exists(store: &dyn MetaStore) -> Result<bool, VaultError> {
        Ok(store.value(DATA_KEY).await?.is_some())
    }

    /// Wraps the data key under a new secret key. Processes that are running are not disturbed.
    ///
    /// # Errors
    ///
    /// [`VaultError::WrongKey`] if `old` is not the key in force.
    pub async fn rewrap(
        store: &dyn MetaStore,
        old: &SecretKey,
        new: &SecretKey,
        random: Arc<dyn Random>,
    ) -> Result<(), VaultError> {
        let wrapped = store.value(DATA_KEY).await?.ok_or(VaultError::WrongKey)?;
        let data_key = Self::new(&old.0, random.clone()).unseal(DATA_KEY, &wrapped);
        let data_key = data_key.map_err(|_| VaultError::WrongKey)?;
        let rewrapped = Self::new(&new.0, random).seal(DATA_KEY, &data_key);
        let swapped = store.swap_value(DATA_KEY, Some(&wrapped), &rewrapped).await?;
        swapped.then_some(()).ok_or(VaultError::WrongKey)
    }

    fn new(root: &[u8], random: Arc<dyn Random>) -> Self {
        Self { root: hmac::Key::new(hmac::HMAC_SHA256, root), random }
    }

    /// A hash by which a value can be looked up, but which cannot be guessed without the key.
    pub fn keyed_hash(&self, purpose: &str, value: &[u8]) -> [u8; 32] {
        self.derive(b"hash", purpose, value)
    }

    /// Encrypts a value. It opens only under the same purpose.
    pub fn seal(&self, purpose: &str, value: &[u8]) -> Vec<u8> {
        let nonce = self.random.bytes();
        let mut sealed = value.to_vec();
        self.cipher(purpose)
            .seal_in_place_append_tag(
                aead::Nonce::assume_unique_for_key(nonce),
                aead::Aad::empty(),
                &mut sealed,
            )
            .expect("only a value of 256 GiB is too long to seal");
        [&[SCHEME], &nonce[..], &sealed].concat()
    }

    /// Decrypts what [`seal`](Self::seal) made.
    ///
    /// # Errors
    ///
    /// `internal` if the value was changed, or sealed for another purpose.
    pub fn unseal(&self, purpose: &str, sealed: &[u8]) -> Result<Vec<u8>, Error> {
        let open = || {
            let (nonce, body) = sealed.strip_prefix(&[SCHEME])?.split_first_chunk()?;
            let (nonce, mut body) = (aead::Nonce::assume_unique_for_key(*nonce), body.to_vec());
            let length = self
                .cipher(purpose)
                .open_in_place(nonce, aead::Aad::empty(), &mut body)
                .ok()?
                .len();
            body.truncate(length);
            Some(body)
        };
        open().ok_or_else(|| Error::internal(format_args!("a sealed {purpose} does not open")))
    }

    fn cipher(&self, purpose: &str) -> aead::LessSafeKey {
        let key =
            aead::UnboundKey::new(&aead::CHACHA20_POLY1305, &self.derive(b"seal", purpose, &[]));
        aead::LessSafeKey::new(key.expect("the cipher takes 32 bytes"))
    }

    fn derive(&self, usage: &[u8; 4], purpose: &str, value: &[u8]) -> [u8; 32] {
        let mut context = hmac::Context::with_key(&self.root);
        for part in [usage, purpose.as_bytes(), &[0], value] {
            context.update(part);
        }
        context.sign().as_ref().try_into().expect("SHA-256 gives 32 bytes")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::SystemRandom;

    #[test]
    fn a_sealed_value_opens_only_whole_and_for_its_purpose() {
        let vault = Vault::new(&[1; 32], Arc::new(SystemRandom));
        let mut sealed = vault.seal("contact", b"buyer@example.com");
        assert_eq!(vault.unseal("contact", &sealed).unwrap(), b"buyer@example.com");
        assert_ne!(sealed, vault.seal("contact", b"buyer@example.com"));
        assert!(vault.unseal("message", &sealed).is_err());
        assert!(vault.unseal("contact", &sealed[..5]).is_err());
        sealed[20] ^= 1;
        assert!(vault.unseal("contact", &sealed).is_err());
    }
}
