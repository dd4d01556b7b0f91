//! Signed tokens (RFC 7515, 7519) and the public keys that check them (RFC 7517, 7518, 8037).

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use ring::signature::{
    self, RsaParameters, RsaPublicKeyComponents, UnparsedPublicKey, VerificationAlgorithm,
};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

/// A token whose signature has not been checked.
pub(super) struct Token<'a> {
    header: Header,
    pub(super) claims: Claims,
    signed: &'a str,
    signature: Vec<u8>,
}

#[derive(Deserialize)]
struct Header {
    alg: String,
    kid: Option<String>,
    crit: Option<IgnoredAny>,
}

#[derive(Deserialize)]
pub(super) struct Claims {
    pub(super) iss: Option<String>,
    pub(super) sub: Option<String>,
    #[serde(default)]
    pub(super) aud: Words,
    pub(super) exp: Option<f64>,
    pub(super) nbf: Option<f64>,
    #[serde(default)]
    scope: Words,
    /// What Entra ID and Okta call the scope.
    #[serde(default)]
    scp: Words,
}

impl Claims {
    pub(super) fn has_scope(&self, scope: &str) -> bool {
        let has = |claim: &Words, scope| {
            claim.iter().flat_map(|all| all.split(' ')).any(|own| own == scope)
        };
        // Entra ID is asked for RESOURCE/NAME, and writes the one in `aud` and the other in `scp`.
        let short = scope.rsplit_once('/').filter(|(resource, _)| resource.contains("://"));
        has(&self.scope, scope)
            || has(&self.scp, scope)
            || short.is_some_and(|(_, name)| has(&self.scp, name))
    }
}

/// A claim that is a string or a list of them.
#[derive(Default, Deserialize)]
#[serde(untagged)]
pub(super) enum Words {
    One(String),
    Many(Vec<String>),
    #[default]
    None,
}

impl Words {
    pub(super) fn iter(&self) -> impl Iterator<Item = &String> {
        match self {
            Self::One(word) => std::slice::from_ref(word).iter(),
            Self::Many(words) => words.iter(),
            Self::None => [].iter(),
        }
    }
}

impl<'a> Token<'a> {
    pub(super) fn parse(text: &'a str) -> Option<Self> {
        let (signed, signature) = text.rsplit_once('.')?;
        let (header, claims) = signed.split_once('.')?;
        Some(Self {
            header: json(header)?,
            claims: json(claims)?,
            signed,
            signature: bytes(signature)?,
        })
    }

    /// Only algorithms with a public key are known here, so `none` and HMAC never pass.
    pub(super) fn is_signed_by(&self, key: &PublicKey) -> bool {
        let Header { alg, kid, crit } = &self.header;
        let is_meant = crit.is_none()
            && (kid.is_none() || *kid == key.kid)
            && key.alg.as_ref().is_none_or(|own| own == alg || key.kty == "OKP")
            && key.usage.as_ref().is_none_or(|usage| usage == "sig");
        is_meant && self.verify(key).is_some()
    }

    fn verify(&self, key: &PublicKey) -> Option<()> {
        let (message, number) =
            (self.signed.as_bytes(), |text: &Option<String>| bytes(text.as_ref()?));
        let rsa = |parameters: &RsaParameters| {
            // Some issuers write the modulus with a sign byte, which ring refuses.
            let n: Vec<_> = number(&key.n)?.into_iter().skip_while(|byte| *byte == 0).collect();
            RsaPublicKeyComponents { n, e: number(&key.e)? }
                .verify(parameters, message, &self.signature)
                .ok()
        };
        let curve = |algorithm: &'static dyn VerificationAlgorithm, point: Vec<u8>| {
            UnparsedPublicKey::new(algorithm, point).verify(message, &self.signature).ok()
        };
        let uncompressed = || Some([vec![4], number(&key.x)?, number(&key.y)?].concat());
        match (self.header.alg.as_str(), key.kty.as_str(), key.crv.as_deref()) {
            ("RS256", "RSA", _) => rsa(&signature::RSA_PKCS1_2048_8192_SHA256),
            ("RS384", "RSA", _) => rsa(&signature::RSA_PKCS1_2048_8192_SHA384),
            ("RS512", "RSA", _) => rsa(&signature::RSA_PKCS1_2048_8192_SHA512),
            ("PS256", "RSA", _) => rsa(&signature::RSA_PSS_2048_8192_SHA256),
            ("PS384", "RSA", _) => rsa(&signature::RSA_PSS_2048_8192_SHA384),
            ("PS512", "RSA", _) => rsa(&signature::RSA_PSS_2048_8192_SHA512),
            ("ES256", "EC", Some("P-256")) => {
                curve(&signature::ECDSA_P256_SHA256_FIXED, uncompressed()?)
            }
            ("ES384", "EC", Some("P-384")) => {
                curve(&signature::ECDSA_P384_SHA384_FIXED, uncompressed()?)
            }
            ("EdDSA" | "Ed25519", "OKP", Some("Ed25519")) => {
                curve(&signature::ED25519, number(&key.x)?)
            }
            _ => None,
        }
    }
}

/// One key of a JWK set.
#[derive(Debug, Deserialize)]
pub(super) struct PublicKey {
    kty: String,
    kid: Option<String>,
    alg: Option<String>,
    #[serde(rename = "use")]
    usage: Option<String>,
    crv: Option<String>,
    n: Option<String>,
    e: Option<String>,
    x: Option<String>,
    y: Option<String>,
}

fn bytes(text: &str) -> Option<Vec<u8>> {
    BASE64_URL_SAFE_NO_PAD.decode(text.trim_end_matches('=')).ok()
}

fn json<T: DeserializeOwned>(text: &str) -> Option<T> {
    serde_json::from_slice(&bytes(text)?).ok()
}
