//! Takes the server's deliveries, and refuses the first so that its retry can be seen.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use axum::Router;
use axum::body::Bytes;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;
use tokio::net::TcpListener;
use tokio::sync::{Mutex, mpsc};
use tokio::task::JoinHandle;
use url::Url;

use crate::Error;
use crate::verdict::Verdict;

pub(crate) struct Receiver {
    pub(crate) url: Url,
    deliveries: Mutex<mpsc::Receiver<Delivery>>,
    serving: JoinHandle<std::io::Result<()>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Delivery {
    pub(crate) headers: HeaderMap,
    pub(crate) body: Bytes,
    pub(crate) arrived_at: SystemTime,
}

impl Receiver {
    pub(crate) async fn start(url: Url, listen: SocketAddr) -> Result<Self, Error> {
        if url.scheme() != "https" {
            return Err(Error("the receiver's URL must be https, as §16.1 asks".into()));
        }
        let listener = TcpListener::bind(listen).await;
        let listener =
            listener.map_err(|cause| Error(format!("cannot listen on {listen}: {cause}")))?;
        let (sender, deliveries) = mpsc::channel(16);
        let has_refused = Arc::new(AtomicBool::new(false));
        let take = async move |headers: HeaderMap, body: Bytes| {
            sender.try_send(Delivery { headers, body, arrived_at: SystemTime::now() }).ok();
            if has_refused.swap(true, Ordering::Relaxed) {
                StatusCode::NO_CONTENT
            } else {
                StatusCode::SERVICE_UNAVAILABLE
            }
        };
        let serving =
            tokio::spawn(axum::serve(listener, Router::new().fallback(post(take))).into_future());
        Ok(Self { url, deliveries: Mutex::new(deliveries), serving })
    }

    pub(crate) async fn next(&self, wait: Duration) -> Option<Delivery> {
        tokio::time::timeout(wait, self.deliveries.lock().await.recv()).await.ok().flatten()
    }
}

impl Drop for Receiver {
    fn drop(&mut self) {
        self.serving.abort();
    }
}

impl Delivery {
    pub(crate) fn header(&self, name: &str) -> &str {
        self.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }

    pub(crate) fn json(&self) -> serde_json::Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }
}

/// A watch's first delivery, which was refused, and the retry that followed a rotation.
pub(crate) struct Delivered {
    pub(crate) watch_id: String,
    pub(crate) secret: String,
    pub(crate) first: Delivery,
    pub(crate) new_secret: Verdict<String>,
    pub(crate) retry: Option<Delivery>,
}
