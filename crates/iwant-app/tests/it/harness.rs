//! One way to start an application for a test, and to call it.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::body::{Body, to_bytes};
use axum::extract::ConnectInfo;
use axum::http::{HeaderMap, Request, StatusCode};
use iwant_app::{App, Builder, ManualClock, Role, Settings};
use iwant_core::Listing;
use serde_json::{Value, json};
use sqlx::{AssertSqlSafe, Connection as _, PgConnection};
use tempfile::TempDir;
use tower::ServiceExt as _;

/// An empty database and data folder, which several applications can share.
#[derive(Clone)]
pub(crate) struct Database {
    pub(crate) folder: Arc<TempDir>,
    url: Option<String>,
}

impl Database {
    pub(crate) fn sqlite() -> Self {
        Self { folder: TempDir::new().unwrap().into(), url: None }
    }

    pub(crate) async fn postgres() -> Self {
        let url = std::env::var("IWANT_TEST_POSTGRES_URL").expect("IWANT_TEST_POSTGRES_URL");
        let schema = format!("test_{:016x}", fastrand::u64(..));
        let mut connection = PgConnection::connect(&url).await.unwrap();
        sqlx::raw_sql(AssertSqlSafe(format!("CREATE SCHEMA {schema}")))
            .execute(&mut connection)
            .await
            .unwrap();
        let separator = if url.contains('?') { '&' } else { '?' };
        Self {
            url: Some(format!("{url}{separator}options=-csearch_path%3D{schema}")),
            ..Self::sqlite()
        }
    }

    /// Settings for this database, on top of the text of an `iwant.toml`.
    pub(crate) fn settings(&self, toml: &str) -> Settings {
        let mut settings = Settings::from_toml(toml).unwrap();
        settings.data_dir = self.folder.path().into();
        // What the machine's cache holds must not decide a test.
        settings.meaning.get_or_insert_with(|| "off".into());
        settings.database_url = self.url.clone().map(Into::into);
        settings
    }
}

pub(crate) struct TestApp {
    pub(crate) app: App,
    pub(crate) clock: Arc<ManualClock>,
    pub(crate) database: Database,
    /// An agent's key, which calls carry unless they name another.
    pub(crate) key: String,
}

impl TestApp {
    pub(crate) async fn on(database: Database) -> Self {
        Self::with(database, "rate_limit_per_minute = 0", |builder| builder).await
    }

    pub(crate) async fn with(
        database: Database,
        toml: &str,
        adjust: impl FnOnce(Builder) -> Builder,
    ) -> Self {
        let clock = Arc::new(ManualClock::new("2030-01-01T00:00:00Z".parse().unwrap()));
        let app = adjust(App::builder(database.settings(toml)).clock(clock.clone()))
            .build()
            .await
            .unwrap();
        let key =
            app.keys().create(&format!("agent {}", fastrand::u64(..)), Role::Agent).await.unwrap();
        app.run_once().await.unwrap();
        Self { app, clock, database, key }
    }

    /// Adds listings, in dollars unless they say otherwise, and does the work that follows.
    pub(crate) async fn import(&self, source: &str, listings: impl IntoIterator<Item = Value>) {
        let read = |mut listing: Value| {
            listing.as_object_mut().unwrap().entry("price_currency").or_insert(json!("USD"));
            serde_json::from_value::<Listing>(listing).unwrap()
        };
        self.app.upsert_listings(source, listings.into_iter().map(read)).await.unwrap();
        self.app.run_once().await.unwrap();
    }

    pub(crate) async fn get(&self, path: &str) -> Reply {
        self.send("GET", path, &[], "").await
    }

    pub(crate) async fn post(&self, path: &str, body: Value) -> Reply {
        self.send("POST", path, &[], body.to_string()).await
    }

    /// An `Authorization` among the headers replaces the agent's key; an empty one sends none.
    pub(crate) async fn send(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: impl Into<Body>,
    ) -> Reply {
        let peer = ConnectInfo(SocketAddr::from(([127, 0, 0, 1], 50_000)));
        let mut request = Request::builder().method(method).uri(path).extension(peer);
        if !headers.iter().any(|(name, _)| *name == "Authorization") {
            request = request.header("Authorization", format!("Bearer {}", self.key));
        }
        for (name, value) in headers.iter().filter(|(_, value)| !value.is_empty()) {
            request = request.header(*name, *value);
        }
        let response = self.app.router().oneshot(request.body(body.into()).unwrap()).await.unwrap();
        let (parts, body) = response.into_parts();
        let text = String::from_utf8(to_bytes(body, usize::MAX).await.unwrap().into()).unwrap();
        let json = serde_json::from_str(&text).unwrap_or_default();
        Reply { status: parts.status, headers: parts.headers, text, json }
    }
}

#[derive(Debug)]
pub(crate) struct Reply {
    pub(crate) status: StatusCode,
    pub(crate) headers: HeaderMap,
    pub(crate) text: String,
    /// Null if the body is not JSON.
    pub(crate) json: Value,
}

impl Reply {
    /// The body of a reply that must have succeeded.
    #[track_caller]
    pub(crate) fn ok(self) -> Value {
        assert_eq!(self.status, StatusCode::OK, "{}", self.text);
        self.json
    }

    /// The message of a reply that must be this error of §11.
    #[track_caller]
    pub(crate) fn error(&self, status: u16, error_type: &str) -> &str {
        let error = &self.json["error"];
        assert_eq!(
            (self.status.as_u16(), error["data"]["error_type"].as_str()),
            (status, Some(error_type)),
            "{}",
            self.text
        );
        assert!(error["code"].is_i64() && error["data"]["retryable"].is_boolean(), "{}", self.text);
        error["message"].as_str().unwrap()
    }
}
