use std::time::{Duration, SystemTime};

use ring::hmac;

/// How far a signature's time may lie from the receiver's before [`verify`] takes it for a replay.
pub const TOLERANCE: Duration = Duration::from_secs(300);

/// Why a delivery is not to be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum VerifyError {
    /// The header is not a signature.
    #[error("the signature header is not of the form t=<seconds>,v1=<hex>")]
    Malformed,
    /// The body or the time was altered, or another secret signed it.
    #[error("the signature does not match; pass the raw body and the whole whsec_ secret")]
    Mismatch,
    /// The signature is genuine, but too old or from the future.
    #[error("the signature is over 300 seconds from now; this is a replay, or a clock is wrong")]
    Stale,
}

/// Makes a signing secret of the caller's random bytes.
pub fn new_secret(random: [u8; 32]) -> String {
    format!("whsec_{}", hex::encode(random))
}

/// The value of the signature header for a body that is sent at `now`.
pub fn sign(secret: &str, body: &[u8], now: SystemTime) -> String {
    let time = unix_seconds(now).to_string();
    let mut context = hmac::Context::with_key(&key(secret));
    for part in signed_parts(&time, body) {
        context.update(part);
    }
    format!("t={time},v1={}", hex::encode(context.sign()))
}

/// Checks, in constant time, that `header` signs `body` with `secret` and was made near `now`.
///
/// # Errors
///
/// The reason why the delivery should be refused.
pub fn verify(secret: &str, header: &str, body: &[u8], now: SystemTime) -> Result<(), VerifyError> {
    let values = |name| header.split(',').filter_map(move |field| field.trim().strip_prefix(name));
    let time = values("t=").next().ok_or(VerifyError::Malformed)?;
    let seconds: u64 = time.parse().map_err(|_| VerifyError::Malformed)?;
    let signature = values("v1=").next().and_then(|digits| hex::decode(digits).ok());
    let signature = signature.ok_or(VerifyError::Malformed)?;

    hmac::verify(&key(secret), &signed_parts(time, body).concat(), &signature)
        .map_err(|_| VerifyError::Mismatch)?;
    let is_fresh = seconds.abs_diff(unix_seconds(now)) <= TOLERANCE.as_secs();
    if is_fresh { Ok(()) } else { Err(VerifyError::Stale) }
}

/// The whole text of the secret is the key, prefix and all.
fn key(secret: &str) -> hmac::Key {
    hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes())
}

fn signed_parts<'a>(time: &'a str, body: &'a [u8]) -> [&'a [u8]; 3] {
    [time.as_bytes(), b".", body]
}

fn unix_seconds(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From `printf '1700000000.{"a":1}' | openssl dgst -sha256 -hmac whsec_test`.
    const HEADER: &str =
        "t=1700000000,v1=38877139021993b830af32feea6e18a8da83eb2f6e49ee50bd9e4cf4ca4d3789";
    const BODY: &[u8] = br#"{"a":1}"#;

    fn at(seconds: u64) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_secs(seconds)
    }

    #[test]
    fn signs_as_openssl_does() {
        assert_eq!(sign("whsec_test", BODY, at(1_700_000_000)), HEADER);
    }

    #[test]
    fn a_signature_holds_for_five_minutes_either_way() {
        let after = |seconds: u64| verify("whsec_test", HEADER, BODY, at(1_699_999_000 + seconds));
        let stale = Err(VerifyError::Stale);
        assert_eq!([699, 700, 1300, 1301].map(after), [stale, Ok(()), Ok(()), stale]);
    }

    #[test]
    fn any_alteration_is_refused() {
        let check = |secret, header: &str, body| verify(secret, header, body, at(1_700_000_000));
        let mismatch = Err(VerifyError::Mismatch);
        assert_eq!(check("whsec_other", HEADER, BODY), mismatch);
        assert_eq!(check("whsec_test", HEADER, br#"{"a":2}"#), mismatch);
        assert_eq!(check("whsec_test", &HEADER.replace("0,", "1,"), BODY), mismatch);
        assert_eq!(check("whsec_test", &HEADER[..HEADER.len() - 2], BODY), mismatch);
        assert_eq!(check("whsec_test", "t=1700000000,v1=", BODY), mismatch);
        for header in ["", "t=1700000000", "v1=00", "t=-1,v1=00", "t=1,v1=zz"] {
            assert_eq!(check("whsec_test", header, BODY), Err(VerifyError::Malformed), "{header}");
        }
    }
}
