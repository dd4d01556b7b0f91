//! Reading a URL as libpq does, where sqlx would protect less than the URL asks for.

use std::path::{Path, PathBuf};

use iwant_store::Result;
use sqlx::ConnectOptions as _;
use sqlx::postgres::PgConnectOptions;
use sqlx::postgres::PgSslMode::{Allow, Prefer, Require, VerifyCa, VerifyFull};
use url::Url;

use crate::db::failed;

/// The parameters that we or sqlx act on.
const APPLIED: &str = "application_name channel_binding dbname host hostaddr options password port \
    ssl-ca ssl-cert ssl-key ssl-mode ssl-root-cert sslcert sslkey sslmode sslrootcert \
    statement-cache-capacity user";
/// Those of libpq and of hosted services' URLs that no safety rests on.
const IGNORED: &str = "client_encoding connect_timeout connection_limit fallback_application_name \
    keepalives keepalives_count keepalives_idle keepalives_interval pgbouncer pool_timeout \
    sslcompression sslnegotiation sslsni supa target_session_attrs tcp_user_timeout \
    gssencmode=disable gssencmode=prefer schema=public";

/// `extra_roots` is a PEM file, which counts unless the URL names an authority itself.
pub(super) fn read(url: &str, extra_roots: Option<&Path>) -> Result<PgConnectOptions> {
    let url = Url::parse(url).map_err(failed)?;
    check_parameters(&url)?;
    let given = |names: &[&str], variable| {
        let own = url.query_pairs().filter(|(name, _)| names.contains(&name.as_ref())).last();
        own.map(|(_, value)| value.into_owned()).or_else(|| std::env::var(variable).ok())
    };
    // PgBouncer refuses a client that sets it.
    let mut options = PgConnectOptions::from_url(&url).map_err(failed)?.extra_float_digits(None);
    if options.get_application_name().is_none() {
        options = options.application_name("iwant");
    }

    let named_root = given(&["sslrootcert", "ssl-root-cert", "ssl-ca"], "PGSSLROOTCERT");
    let trusts_system = named_root.as_deref() == Some("system");
    let root = named_root.map(PathBuf::from).or_else(usual_root).filter(|_| !trusts_system);
    let is_bound = match given(&["channel_binding"], "PGCHANNELBINDING").as_deref() {
        None | Some("disable" | "prefer") => false,
        Some("require") => true,
        Some(_) => return Err(failed("channel_binding must be disable, prefer or require")),
    };
    let mode = match options.get_ssl_mode() {
        // sqlx cannot bind a channel. Knowing the server by its name shuts out the same impostor.
        _ if trusts_system || is_bound => VerifyFull,
        Require if root.is_some() => VerifyCa,
        // sqlx would never try TLS.
        Allow => Prefer,
        mode => mode,
    };
    if matches!(mode, VerifyCa | VerifyFull) {
        let pem = root.as_deref().or(extra_roots).map(read_roots).transpose()?;
        options = options.ssl_root_cert_from_pem(pem.unwrap_or_default());
    }
    Ok(options.ssl_mode(mode))
}

fn check_parameters(url: &Url) -> Result<()> {
    for (name, value) in url.query_pairs() {
        let mut known = APPLIED.split(' ').chain(IGNORED.split(' '));
        let pair = format!("{name}={value}");
        if !name.starts_with("options[") && !known.any(|known| known == name || known == pair) {
            return Err(failed(format!(
                "the parameter {name} would have no effect; check its spelling, or remove it"
            )));
        }
    }
    Ok(())
}

fn usual_root() -> Option<PathBuf> {
    Some(std::env::home_dir()?.join(".postgresql/root.crt")).filter(|path| path.exists())
}

fn read_roots(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path)
        .map_err(|cause| failed(format!("cannot read the roots in {}: {cause}", path.display())))
}
