use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Duration;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine as _};
use iwant_core::Timestamp;
use ring::signature::{Ed25519KeyPair, KeyPair as _};
use serde_json::{Value, json};

use super::*;
use crate::ManualClock;

/// Publishes the key of one seed, or is down.
struct Issuer {
    published: Mutex<Option<u8>>,
    fetches: AtomicU32,
}

#[async_trait]
impl KeySource for Issuer {
    async fn fetch(&self) -> Result<Value> {
        self.fetches.fetch_add(1, SeqCst);
        let seed = self.published.lock().unwrap().ok_or_else(|| Error::unavailable("down"))?;
        let x = BASE64.encode(pair(seed).public_key());
        Ok(json!({"keys": [{"kty": "AKP"}, {"kty": "OKP", "crv": "Ed25519", "x": x}]}))
    }
}

fn pair(seed: u8) -> Ed25519KeyPair {
    Ed25519KeyPair::from_seed_unchecked(&[seed; 32]).unwrap()
}

fn token(seed: u8, header: &Value, changes: &Value) -> String {
    let mut claims = json!({"iss": "https://id.example", "aud": ["other", "us"], "sub": "ann", "exp": 1e6, "scope": "a demand"});
    claims.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    let signed = [header, &claims].map(|part| BASE64.encode(part.to_string())).join(".");
    format!("{signed}.{}", BASE64.encode(pair(seed).sign(signed.as_bytes())))
}

fn sound(seed: u8, changes: &Value) -> String {
    token(seed, &json!({"alg": "EdDSA"}), changes)
}

fn start(scope: &str) -> (AccessTokens, Arc<Issuer>, Arc<ManualClock>) {
    let issuer = Arc::new(Issuer { published: Some(1).into(), fetches: 0.into() });
    let clock = Arc::new(ManualClock::new(Timestamp::from_unix_millis(1_000_000)));
    let trust = Trust {
        issuer: "https://id.example".into(),
        audiences: vec!["us".into()],
        scope: Some(scope.into()),
    };
    (AccessTokens::new(trust, clock.clone(), issuer.clone()), issuer, clock)
}

#[tokio::test]
async fn only_a_sound_token_names_an_agent() {
    let (tokens, ..) = start("demand");
    let agent =
        async |changes| tokens.authenticate(&sound(1, &changes)).await.unwrap().unwrap().agent;
    assert_eq!(
        agent(json!({})).await,
        agent(json!({"aud": "us", "scope": null, "scp": ["demand"]})).await
    );
    assert_ne!(agent(json!({})).await, agent(json!({"sub": "bob"})).await);
    assert_eq!(tokens.authenticate("iwant_ak_123").await, Ok(None));

    for (token, problem) in [
        (sound(1, &json!({"exp": 1000})), "has expired"),
        (sound(1, &json!({"exp": null})), "no expiry"),
        (sound(1, &json!({"nbf": 1061})), "not valid yet"),
        (sound(1, &json!({"aud": "other"})), "another audience"),
        (sound(1, &json!({"aud": null})), "another audience"),
        (sound(1, &json!({"iss": "https://id.example/"})), "another issuer"),
        (sound(1, &json!({"sub": ""})), "no subject"),
        (sound(1, &json!({"scope": "demands"})), "lacks the scope"),
        (sound(2, &json!({})), "not signed"),
        (token(1, &json!({"alg": "none"}), &json!({})), "not signed"),
        (token(1, &json!({"alg": "HS256"}), &json!({})), "not signed"),
        (token(1, &json!({"alg": "EdDSA", "crit": ["b64"]}), &json!({})), "not signed"),
    ] {
        let refusal = tokens.authenticate(&token).await.unwrap_err();
        assert!(refusal.message().contains(problem), "{refusal} should say {problem}");
    }
}

#[tokio::test]
async fn a_scope_is_known_as_entra_id_writes_it() {
    let (tokens, ..) = start("api://app/demand");
    for (audience, scopes, is_taken) in [
        ("api://app", "mail demand", true),
        ("app", "demand", true),
        ("us", "api://app/demand", true),
        ("api://other", "demand", false),
        ("app", "mail", false),
    ] {
        let token = sound(1, &json!({"aud": audience, "scope": null, "scp": scopes}));
        assert_eq!(tokens.authenticate(&token).await.is_ok(), is_taken, "{audience} {scopes}");
    }
}

#[tokio::test]
async fn keys_follow_the_issuer() {
    let (tokens, issuer, clock) = start("demand");
    let check = async |seed| {
        tokens.authenticate(&sound(seed, &json!({}))).await.map(drop).map_err(|error| error.kind())
    };
    let publish_and_wait = |seed, seconds| {
        *issuer.published.lock().unwrap() = seed;
        clock.advance(Duration::from_secs(seconds));
    };
    assert_eq!((check(1).await, check(2).await), (Ok(()), Err(ErrorKind::Unauthorized)));
    assert_eq!(issuer.fetches.load(SeqCst), 1);

    publish_and_wait(Some(2), 1);
    assert_eq!(check(2).await, Ok(()), "a new key is fetched at once");
    publish_and_wait(Some(3), 300);
    assert_eq!(check(2).await, Err(ErrorKind::Unauthorized), "a withdrawn key ends");
    publish_and_wait(None, 3599);
    assert_eq!(check(3).await, Ok(()), "an outage is ridden out");
    publish_and_wait(None, 1);
    assert_eq!(check(3).await, Err(ErrorKind::UpstreamUnavailable));
}
