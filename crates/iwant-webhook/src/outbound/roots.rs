use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::crypto::CryptoProvider;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::Verifier;

/// The cryptography under all our TLS, to be passed explicitly wherever rustls takes one.
#[allow(deprecated, reason = "ring has no post-quantum key exchange, but is far lighter to build")]
#[doc(hidden)]
pub fn crypto_provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// The authorities to trust: the platform's, and any further ones.
#[derive(Clone, Debug, Default)]
pub struct Roots {
    extra: Vec<CertificateDer<'static>>,
}

/// Why TLS could not be set up.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TlsError {
    /// The file of further roots cannot be used.
    #[error("{} is not a readable PEM file of certificates: {problem}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        problem: String,
    },
    /// The platform has no roots to offer.
    #[error("{0}; install the system's CA certificates, or name a PEM file in IWANT_OUTBOUND_CA")]
    Platform(String),
}

impl Roots {
    /// The platform's roots and those in a PEM file.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, or holds no certificate or a broken one.
    pub fn from_pem_file(path: impl AsRef<Path>) -> Result<Self, TlsError> {
        let path = path.as_ref();
        let refuse = |problem: String| TlsError::File { path: path.to_owned(), problem };
        let extra = CertificateDer::pem_file_iter(path)
            .and_then(Iterator::collect::<Result<Vec<_>, _>>)
            .map_err(|error| refuse(error.to_string()))?;
        match RootCertStore::empty().add_parsable_certificates(extra.iter().cloned()) {
            (1.., 0) => Ok(Self { extra }),
            (_, 0) => Err(refuse("it has no BEGIN CERTIFICATE block".into())),
            (_, broken) => Err(refuse(format!("{broken} of them cannot be parsed"))),
        }
    }

    /// Client settings that name their own crypto provider, so that the default one of the
    /// process is neither needed nor set. It reads the platform's roots, so keep the result.
    ///
    /// # Errors
    ///
    /// If there are no roots at all.
    #[doc(hidden)]
    pub fn tls_config(&self) -> Result<ClientConfig, TlsError> {
        let platform = |error: rustls::Error| TlsError::Platform(error.to_string());
        let provider = crypto_provider();
        let verifier = Verifier::new_with_extra_roots(self.extra.clone(), Arc::clone(&provider));
        Ok(ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(platform)?
            // rustls files every verifier but its own under this name, the platform's included.
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier.map_err(platform)?))
            .with_no_client_auth())
    }

    /// The start of an HTTP client that trusts these roots.
    ///
    /// # Errors
    ///
    /// If there are no roots at all.
    #[doc(hidden)]
    pub fn client_builder(&self) -> Result<reqwest::ClientBuilder, TlsError> {
        Ok(reqwest::Client::builder().tls_backend_preconfigured(self.tls_config()?))
    }
}
