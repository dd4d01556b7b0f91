//! What an earlier release stored still opens, whole.
//!
//! Each folder in `tests/formats` holds one store of a released format, as a backup and as each
//! database, with what that release answered. A folder is never changed; a new format adds one.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use flate2::read::GzDecoder;
use iwant_app::{App, Base, Clock as _, ManualClock};
use iwant_core::Timestamp;
use iwant_webhook::{Failure, Request, Transport};
use serde::Deserialize;
use serde_json::Value;
use sqlx::{AssertSqlSafe, Connection as _, PgConnection};
use url::Url;

use crate::harness::{Database, TestApp};

#[derive(Deserialize)]
struct Known {
    settings: String,
    now: Timestamp,
    key: String,
    answers: Vec<Answer>,
    redelivery: String,
    webhook_secret: String,
}

#[derive(Deserialize)]
struct Answer {
    method: String,
    path: String,
    body: Value,
    reply: Value,
}

#[derive(Default)]
struct Receiver(Mutex<Vec<Request>>);

#[async_trait]
impl Transport for Receiver {
    fn admit(&self, _: &Url) -> Result<(), Failure> {
        Ok(())
    }

    async fn send(&self, request: Request) -> Result<u16, Failure> {
        self.0.lock().unwrap().push(request);
        Ok(200)
    }
}

fn formats() -> Vec<PathBuf> {
    let folders = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats").read_dir().unwrap();
    folders.map(|folder| folder.unwrap().path()).collect()
}

fn unpack(format: &Path, name: &str) -> GzDecoder<File> {
    GzDecoder::new(File::open(format.join(name)).unwrap())
}

/// A later release may add fields to a reply.
fn includes(actual: &Value, known: &Value) -> bool {
    match (actual, known) {
        (_, Value::Object(known)) => {
            known.iter().all(|(name, known)| includes(&actual[name], known))
        }
        (Value::Array(actual), Value::Array(known)) => {
            actual.len() == known.len()
                && actual.iter().zip(known).all(|(actual, known)| includes(actual, known))
        }
        _ => actual == known,
    }
}

async fn check(format: &Path, database: Database) {
    let known: Known =
        serde_json::from_reader(File::open(format.join("known.json")).unwrap()).unwrap();
    let (clock, receiver) = (Arc::new(ManualClock::new(known.now)), Arc::new(Receiver::default()));
    let builder = App::builder(database.settings(&known.settings)).clock(clock.clone());
    let app = builder.webhook_transport(receiver.clone()).build().await.unwrap();
    app.catch_up().await.unwrap();
    let test = TestApp { app, clock, database, key: known.key };
    for Answer { method, path, body, reply } in known.answers {
        let actual = test.send(&method, &path, &[], body.to_string()).await.ok();
        assert!(includes(&actual, &reply), "{path} answered {reply}, and now {actual}");
    }

    test.post(&known.redelivery, Value::Null).await.ok();
    test.app.run_once().await.unwrap();
    let sent = receiver.0.lock().unwrap().pop().unwrap();
    iwant_webhook::verify(
        &known.webhook_secret,
        &sent.signature,
        sent.body.as_bytes(),
        test.clock.now().into(),
    )
    .unwrap();
}

async fn check_backup(format: &Path, database: Database) {
    let store = Base::open_database(&database.settings("")).await.unwrap();
    store.restore(File::open(format.join("backup.jsonl.gz")).unwrap()).await.unwrap();
    check(format, database).await;
}

#[tokio::test]
async fn every_format_opens_on_sqlite() {
    for format in formats() {
        let database = Database::sqlite();
        let mut file = File::create(database.folder.path().join("iwant.db")).unwrap();
        std::io::copy(&mut unpack(&format, "sqlite.db.gz"), &mut file).unwrap();
        drop(file);
        check(&format, database).await;
        check_backup(&format, Database::sqlite()).await;
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL at IWANT_TEST_POSTGRES_URL"]
async fn every_format_opens_on_postgres() {
    for format in formats() {
        let database = Database::postgres().await;
        let url = database.settings("").database_url.unwrap();
        let dump = std::io::read_to_string(unpack(&format, "postgres.sql.gz")).unwrap();
        let mut connection = PgConnection::connect(url.expose()).await.unwrap();
        sqlx::raw_sql(AssertSqlSafe(dump)).execute(&mut connection).await.unwrap();
        check(&format, database).await;
        check_backup(&format, Database::postgres().await).await;
    }
}
