//! Backups: whole, from either database to either, and into later releases.

use std::collections::BTreeMap;
use std::io::{Cursor, Read as _, Write as _};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use iwant_core::{Amount, Currency, Listing, Timestamp};
use iwant_store::keys::{Key, KeyStore as _, Role};
use iwant_store::listings::{ChangeFeed as _, ListingStore as _};
use iwant_store::meta::MetaStore as _;
use iwant_store::vectors::{Purpose, VectorStore as _};
use iwant_store_sql::{BackupError, RestoreOptions, SqlStore};
use serde_json::Value;
use sqlx::{Connection as _, SqliteConnection};
use tempfile::NamedTempFile;

use crate::databases::Databases;

async fn backup(store: &SqlStore) -> Vec<u8> {
    let file = NamedTempFile::new().unwrap();
    store.backup(file.reopen().unwrap()).await.unwrap();
    std::fs::read(file).unwrap()
}

fn unpack(backup: &[u8]) -> String {
    let mut text = String::new();
    GzDecoder::new(backup).read_to_string(&mut text).unwrap();
    text
}

fn pack(text: &str) -> Cursor<Vec<u8>> {
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    packed.write_all(text.as_bytes()).unwrap();
    Cursor::new(packed.finish().unwrap())
}

/// The sorted rows of each table.
async fn tables(store: &SqlStore) -> BTreeMap<String, Vec<String>> {
    let (mut tables, mut name) = (BTreeMap::<_, Vec<_>>::new(), String::new());
    for line in unpack(&backup(store).await).lines().skip(1) {
        match serde_json::from_str(line).unwrap() {
            Value::Object(table) => {
                name = table["name"].as_str().unwrap().to_owned();
                tables.insert(name.clone(), Vec::new());
            }
            Value::Array(_) => tables.get_mut(&name).unwrap().push(line.to_owned()),
            _ => {}
        }
    }
    tables.values_mut().for_each(|rows| rows.sort());
    tables
}

async fn filled(store: SqlStore) -> SqlStore {
    let now = Timestamp::from_unix_millis(1000);
    let key = Key::new("agent".into(), "first\0\u{1}'\"\n".into(), Role::Agent, now);
    store.create_key(&key, &[0xff; 32]).await.unwrap();
    store.swap_value("nothing", None, b"").await.unwrap();
    store.set_model_in_force(Some("model")).await.unwrap();
    store.put_vectors("model", Purpose::Listing, &[(u64::MAX, vec![0, 255])]).await.unwrap();
    // More than one batch, and a tombstone for its nulls.
    let listing =
        |n: u64| Listing::new(n.to_string(), "Säge ".repeat(40), Amount(n), Currency::EUR);
    let listings: Vec<_> = (0..2000).map(listing).collect();
    store.upsert_listings("shop", &listings, now).await.unwrap();
    store.delete_listings("shop", &["7".into()], now).await.unwrap();
    store
}

#[tokio::test]
async fn no_table_is_left_out() {
    let databases = Databases::sqlite();
    let url = databases.fresh_url().await;
    let store = SqlStore::connect(&url).await.unwrap();
    let there: Vec<String> = sqlx::query_scalar(
        "SELECT name FROM sqlite_schema WHERE type = 'table' AND name <> 'iwant_migrations' ORDER BY 1",
    )
    .fetch_all(&mut SqliteConnection::connect(&url).await.unwrap())
    .await
    .unwrap();
    assert_eq!(tables(&store).await.into_keys().collect::<Vec<_>>(), there);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs IWANT_TEST_POSTGRES_URL"]
async fn a_store_goes_to_postgres_and_back_unchanged() {
    let (sqlite, postgres) = (Databases::sqlite(), Databases::postgres());
    let mut from = filled(sqlite.fresh().await).await;
    let mut original = tables(&from).await;
    original.remove("iwant_feed");
    for to in [postgres.fresh().await, sqlite.fresh().await] {
        to.restore(Cursor::new(backup(&from).await)).await.unwrap();
        let (old, new) = (from.position().await.unwrap(), to.position().await.unwrap());
        assert_eq!(new.head, old.head);
        assert_ne!(new.store_id, old.store_id, "an index must not take one store for the other");
        let mut restored = tables(&to).await;
        restored.remove("iwant_feed");
        assert!(restored == original);
        from = to;
    }
    postgres.remove().await;
}

async fn only_a_whole_backup_is_restored(fresh: impl AsyncFn() -> SqlStore) {
    let (full, empty) = (filled(fresh().await).await, fresh().await);
    let (whole, before) = (backup(&full).await, tables(&empty).await);
    let text = unpack(&whole);
    let mut flipped = whole.clone();
    flipped[whole.len() - 6] ^= 1;
    let cuts = [0, 5, 40, whole.len() / 2, whole.len() - 9, whole.len() - 1];
    let broken = cuts.map(|length| whole[..length].to_vec()).into_iter().chain([
        flipped,
        pack(text.trim_end().rsplit_once('\n').unwrap().0).into_inner(),
        pack(&text.replace("iwant_keys", "iwant_keys; --")).into_inner(),
    ]);
    for file in broken {
        let refusal = empty.restore(Cursor::new(file)).await.unwrap_err();
        assert!(matches!(refusal, BackupError::Damaged(_) | BackupError::NotABackup), "{refusal}");
    }
    let unpacked = empty.restore(Cursor::new(text.clone())).await;
    assert!(matches!(unpacked, Err(BackupError::NotABackup)));
    let newer = empty.restore(pack(&text.replacen("0001_first", "9999_later", 1))).await;
    assert!(matches!(newer, Err(BackupError::Newer)));
    assert_eq!(tables(&empty).await, before);

    let over_records = full.restore(Cursor::new(whole.clone())).await;
    assert!(matches!(over_records, Err(BackupError::NotEmpty(_))));
    empty.restore(Cursor::new(whole)).await.unwrap();
    assert_eq!(empty.keys().await.unwrap(), full.keys().await.unwrap());
}

async fn an_older_backup_is_migrated(fresh: impl AsyncFn() -> SqlStore) {
    let older = r#"{"format":"iwant-backup","version":1,"migrations":[]}
"end"
"#;
    let store = fresh().await;
    assert_eq!(store.restore(pack(older)).await.unwrap(), 0);
    assert_eq!(filled(store).await.sources().await.unwrap()[0].listings, 1999);
}

on_both_databases!(whole, only_a_whole_backup_is_restored);
on_both_databases!(older, an_older_backup_is_migrated);

async fn a_later_withdrawal_of_a_key_is_kept(fresh: impl AsyncFn() -> SqlStore) {
    let (old, now) = (fresh().await, Timestamp::from_unix_millis(1000));
    for (name, hash) in [("kept", 1), ("revoked", 2), ("rotated", 3)] {
        let key = Key::new(name.into(), name.into(), Role::Agent, now);
        old.create_key(&key, &[hash; 32]).await.unwrap();
    }
    let earlier = backup(&old).await;
    old.revoke_key("revoked", now).await.unwrap();
    old.rotate_key("rotated", &[4; 32]).await.unwrap();
    let assert_in_force = async |store: &SqlStore, hashes: [u8; 2]| {
        for hash in 1..=5 {
            let key = store.key_by_hash(&[hash; 32]).await.unwrap();
            assert_eq!(key.is_some(), hashes.contains(&hash), "{hash}");
        }
    };

    let (new, mut options) = (fresh().await, RestoreOptions::default());
    options.predecessor = Some(old.clone());
    new.restore_with(Cursor::new(earlier), &options).await.unwrap();
    assert_in_force(&new, [1, 4]).await;

    // Here the backup is the later of the two.
    new.rotate_key("rotated", &[5; 32]).await.unwrap();
    old.revoke_key("kept", now).await.unwrap();
    (options.predecessor, options.replaces) = (None, true);
    old.restore_with(Cursor::new(backup(&new).await), &options).await.unwrap();
    assert_in_force(&old, [5, 5]).await;
}

on_both_databases!(withdrawals, a_later_withdrawal_of_a_key_is_kept);

/// Each batch changes a source's count and its listings in one transaction.
async fn a_backup_under_writes_is_of_one_instant(fresh: impl AsyncFn() -> SqlStore) {
    let store = filled(fresh().await).await;
    let keep_writing = async {
        for number in 0.. {
            let listing = Listing::new(format!("new {number}"), "Saw", Amount(1), Currency::EUR);
            store.upsert_listings("shop", &[listing], Timestamp::MIN).await.unwrap();
        }
    };
    let file = tokio::select! {
        file = backup(&store) => file,
        () = keep_writing => unreachable!(),
    };
    let copy = fresh().await;
    copy.restore(Cursor::new(file)).await.unwrap();
    let listings = copy.listings("shop", None, usize::MAX).await.unwrap();
    assert_eq!(copy.sources().await.unwrap()[0].listings, listings.len() as u64);
}

on_both_databases!(under_writes, a_backup_under_writes_is_of_one_instant);
