//! The contract of [`KeyStore`].

use super::at;
use crate::keys::{Grant, Key, KeyStore, Role};

/// Runs every case, each on a fresh store.
pub async fn run<S: KeyStore>(fresh: impl AsyncFn() -> S) {
    rotation_and_limits_keep_the_agent(&fresh().await).await;
    revoking_frees_the_name(&fresh().await).await;
}

/// Runs the case of [`KeyStore::set_key_grant`], which a store need not have.
pub async fn run_grants<S: KeyStore>(fresh: impl AsyncFn() -> S) {
    let (store, mut key) = (fresh().await, Key::new("a".into(), "bot".into(), Role::Agent, at(1)));
    key.sees_demand = true;
    assert!(store.create_key(&key, &[1; 32]).await.unwrap());
    assert!(store.set_key_grant("bot", Grant::Approved, true).await.unwrap());
    key.is_approved = true;
    assert_eq!(store.key_by_hash(&[1; 32]).await.unwrap().as_ref(), Some(&key));

    assert!(store.set_key_grant("bot", Grant::SeesDemand, false).await.unwrap());
    key.sees_demand = false;
    assert_eq!(store.keys().await.unwrap(), [key]);
    assert!(store.revoke_key("bot", at(2)).await.unwrap());
    assert!(!store.set_key_grant("bot", Grant::SeesDemand, true).await.unwrap());
}

async fn rotation_and_limits_keep_the_agent(store: &impl KeyStore) {
    let role = Role::Supplier { source: "shop".into() };
    let mut key = Key::new("a".into(), "n\0ame".into(), role, at(1));
    assert!(store.create_key(&key, &[1; 32]).await.unwrap());
    assert_eq!(store.key_by_hash(&[1; 32]).await.unwrap().as_ref(), Some(&key));

    assert!(store.rotate_key(&key.name, &[2; 32]).await.unwrap());
    assert!(store.set_key_limits(&key.name, Some(0), None).await.unwrap());
    key.rate_limit_per_minute = Some(0);
    assert_eq!(store.key_by_hash(&[1; 32]).await.unwrap(), None);
    assert_eq!(store.key_by_hash(&[2; 32]).await.unwrap(), Some(key));
    assert!(!store.rotate_key("n", &[3; 32]).await.unwrap());
}

async fn revoking_frees_the_name(store: &impl KeyStore) {
    let key = |agent: &str, time| Key::new(agent.into(), "bot".into(), Role::Agent, at(time));
    let (mut first, second) = (key("z", 1), key("a", 3));
    assert!(store.create_key(&first, &[1; 32]).await.unwrap());
    assert!(!store.create_key(&second, &[2; 32]).await.unwrap());

    assert!(store.revoke_key("bot", at(2)).await.unwrap());
    assert!(!store.revoke_key("bot", at(9)).await.unwrap());
    assert!(!store.set_key_limits("bot", None, Some(1)).await.unwrap());
    assert_eq!(store.key_by_hash(&[1; 32]).await.unwrap(), None);
    assert!(store.create_key(&second, &[2; 32]).await.unwrap());
    first.revoked_at = Some(at(2));
    assert_eq!(store.keys().await.unwrap(), [first, second]);
}
