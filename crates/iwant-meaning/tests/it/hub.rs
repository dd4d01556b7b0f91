//! The cache and downloads, against a hub on loopback.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, StatusCode, Uri};
use iwant_meaning::{DEFAULT_MODEL, Error, Hub, SentenceModel};
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA256, digest};
use serde_json::json;
use tempfile::TempDir;
use tokio::net::TcpListener;

use crate::sentence::tiny_model;

const MODEL: &str = "maker/tiny";
const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

#[derive(Default)]
struct Served {
    bodies: HashMap<String, Vec<u8>>,
    /// The path and the authorization of each.
    requests: Vec<(String, Option<String>)>,
}

struct Mock {
    home: TempDir,
    endpoint: String,
    served: Arc<Mutex<Served>>,
}

fn source(file: &str) -> String {
    format!("/{MODEL}/resolve/{COMMIT}/{file}")
}

impl Mock {
    async fn start() -> Self {
        let (mut bodies, mut tree) = (HashMap::new(), Vec::new());
        for (path, body) in tiny_model() {
            let object = [format!("blob {}\0", body.len()).as_bytes(), &body].concat();
            let oid = hex::encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, &object));
            let lfs = json!({"oid": hex::encode(digest(&SHA256, &body))});
            let lfs = path.ends_with("safetensors").then_some(lfs);
            tree.push(json!({"path": path, "size": body.len(), "oid": oid, "lfs": lfs}));
            bodies.insert(source(path), body);
        }
        let api = [
            ("revision/main".into(), json!({"sha": COMMIT})),
            (format!("tree/{COMMIT}"), tree.into()),
        ];
        for (path, body) in api {
            bodies.insert(format!("/api/models/{MODEL}/{path}"), body.to_string().into());
        }
        let served = Arc::new(Mutex::new(Served { bodies, ..Default::default() }));
        let shared = Arc::clone(&served);
        let router = axum::Router::new().fallback(async move |uri: Uri, headers: HeaderMap| {
            let mut served = shared.lock().unwrap();
            let token = headers.get("authorization").map(|value| value.to_str().unwrap().into());
            served.requests.push((uri.path().into(), token));
            served.bodies.get(uri.path()).cloned().ok_or(StatusCode::NOT_FOUND)
        });
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let endpoint = format!("http://{}/", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, router).into_future());
        Self { home: TempDir::new().unwrap(), endpoint, served }
    }

    fn hub(&self, variables: &[(&str, &str)]) -> Hub {
        let own = [("HOME", self.home.path().to_str().unwrap()), ("HF_ENDPOINT", &self.endpoint)];
        let variables: HashMap<_, _> = own.iter().chain(variables).copied().collect();
        Hub::from_variables(|name| variables.get(name).map(|&value| value.into()))
    }

    fn serve(&self, path: String, body: impl Into<Vec<u8>>) {
        self.served.lock().unwrap().bodies.insert(path, body.into());
    }

    fn take_requests(&self) -> Vec<(String, Option<String>)> {
        std::mem::take(&mut self.served.lock().unwrap().requests)
    }

    fn take_downloads(&self) -> Vec<String> {
        let paths = self.take_requests().into_iter().map(|(path, _)| path);
        paths.filter(|path| path.contains("/resolve/")).collect()
    }
}

async fn download(hub: &Hub, model: &str) -> Result<PathBuf, Error> {
    hub.download(model, crate::client().no_proxy(), |_, _| {}).await
}

#[tokio::test]
async fn a_model_is_downloaded_when_asked_and_then_found_without_the_hub() {
    let mock = Mock::start().await;
    let (hub, offline) = (mock.hub(&[]), mock.hub(&[("HF_HUB_OFFLINE", "True")]));
    assert_eq!(hub.find(MODEL).unwrap(), None);
    assert!(matches!(download(&offline, MODEL).await, Err(Error::Offline(_))));
    assert_eq!(mock.take_requests(), []);

    let mut progress = Vec::new();
    let note = |done, all| progress.push((done, all));
    let folder = hub.download(MODEL, crate::client().no_proxy(), note).await.unwrap();
    let size = tiny_model()[1..].iter().map(|(_, body)| body.len() as u64).sum();
    assert!(progress.is_sorted());
    assert_eq!(progress.last(), Some(&(size, size)));
    SentenceModel::load(&folder).unwrap();

    mock.take_requests();
    assert_eq!(offline.find(MODEL).unwrap().as_ref(), Some(&folder));
    assert_eq!(hub.find(folder.to_str().unwrap()).unwrap().as_ref(), Some(&folder));
    assert_eq!(mock.take_requests(), []);

    // As if another program had fetched the network, and never asked how it is pooled.
    fs::remove_dir_all(folder.join("../../.no_exist")).unwrap();
    assert_eq!(hub.find(MODEL).unwrap(), None);
}

#[tokio::test]
async fn the_cache_and_the_token_are_where_the_official_clients_have_them() {
    let mock = Mock::start().await;
    fs::create_dir(mock.home.path().join("hf")).unwrap();
    fs::write(mock.home.path().join("hf/token"), "saved\n").unwrap();
    let home = ("HF_HOME", "~/hf");
    let cases: [(&[_], _, _); _] = [
        (&[], ".cache/huggingface/hub", None),
        (
            &[("XDG_CACHE_HOME", "~/x"), ("HF_TOKEN_PATH", "~/hf/token")],
            "x/huggingface/hub",
            Some("saved"),
        ),
        (&[home], "hf/hub", Some("saved")),
        (&[home, ("HF_HUB_CACHE", "~/own"), ("HF_TOKEN", "given")], "own", Some("given")),
        (&[home, ("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")], "hf/hub", None),
    ];
    for (variables, cache, token) in cases {
        let expected = format!("{cache}/models--maker--tiny/snapshots/{COMMIT}");
        let folder = download(&mock.hub(variables), MODEL).await.unwrap();
        assert_eq!(folder, mock.home.path().join(expected));
        assert_eq!(mock.take_requests()[0].1, token.map(|token| format!("Bearer {token}")));
    }
}

#[tokio::test]
async fn downloads_at_once_fetch_each_file_once() {
    let mock = Mock::start().await;
    let hub = mock.hub(&[]);
    let (first, second) = tokio::join!(download(&hub, MODEL), download(&hub, MODEL));
    assert_eq!(first.unwrap(), second.unwrap());
    assert_eq!(mock.take_downloads().len(), tiny_model().len());
}

#[tokio::test]
async fn a_damaged_file_in_the_cache_is_noticed_and_mended() {
    let mock = Mock::start().await;
    let hub = mock.hub(&[]);
    let folder = download(&hub, MODEL).await.unwrap();
    for (file, mut body) in tiny_model() {
        body[20] ^= 1;
        fs::write(folder.join(file), body).unwrap();
        assert!(matches!(hub.find(MODEL), Err(Error::Damaged(path)) if path.ends_with(file)));
        mock.take_requests();
        download(&hub, MODEL).await.unwrap();
        assert_eq!(mock.take_downloads(), [source(file)]);
        assert!(hub.find(MODEL).unwrap().is_some());
    }
}

#[tokio::test]
async fn a_damaged_download_is_not_kept() {
    let mock = Mock::start().await;
    let hub = mock.hub(&[]);
    mock.serve(source("model.safetensors"), "cut short");
    let pinned = "751bff37182d3f1213fa05d7196b954e230abad9";
    mock.serve(format!("/{DEFAULT_MODEL}/resolve/{pinned}/config.json"), [b' '; 650]);
    for model in [MODEL, DEFAULT_MODEL] {
        assert!(matches!(download(&hub, model).await, Err(Error::Damaged(_))));
        assert_eq!(hub.find(model).unwrap(), None);
    }
}

#[tokio::test]
async fn wrong_names_and_wrong_answers_are_refused() {
    let mock = Mock::start().await;
    let hub = mock.hub(&[]);
    for name in ["", "tiny", "./absent", "/absent/tiny", "maker/..", "a/b/c", "maker/tiny?x"] {
        assert!(matches!(hub.find(name), Err(Error::Name(_))), "{name}");
    }
    assert!(matches!(download(&hub, "maker/other").await, Err(Error::Refused { status: 404, .. })));
    for tree in ["<html>", r#"[{"path": "config.json", "size": 1, "oid": "../elsewhere"}]"#] {
        mock.serve(format!("/api/models/{MODEL}/tree/{COMMIT}"), tree);
        assert!(matches!(download(&hub, MODEL).await, Err(Error::Unreachable { .. })));
    }
}

#[tokio::test(start_paused = true)]
async fn a_silent_hub_is_given_up_and_its_password_not_shown() {
    let (mock, silent) = (Mock::start().await, TcpListener::bind("127.0.0.1:0").await.unwrap());
    let address = silent.local_addr().unwrap();
    let hub = mock.hub(&[("HF_ENDPOINT", &format!("http://me:secret@{address}"))]);
    let message = download(&hub, MODEL).await.unwrap_err().to_string();
    assert!(message.starts_with(&format!("cannot download from http://{address}: ")), "{message}");
    assert!(!message.contains("secret"));
}
