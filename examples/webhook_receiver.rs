//! Receives a watch's webhooks: checks the signature, and handles each event once.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use anyhow::{Result, ensure};
use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::{HeaderMap, Request, StatusCode};
use axum::routing::post;
use iwant_core::EventId;
use iwant_core::watch::Event;
use iwant_webhook::{SIGNATURE_HEADER, sign, verify};
use tower::ServiceExt as _;

struct Receiver {
    /// The `webhook_secret` that creating the watch returned.
    secret: String,
    /// A real receiver keeps these in its database, in the transaction that handles the event.
    handled: Mutex<HashSet<EventId>>,
}

async fn receive(
    State(receiver): State<Arc<Receiver>>,
    headers: HeaderMap,
    body: Bytes,
) -> StatusCode {
    let signature = headers.get(SIGNATURE_HEADER).and_then(|value| value.to_str().ok());
    // The signature covers the bytes as they came, so check it before parsing them.
    if verify(&receiver.secret, signature.unwrap_or_default(), &body, SystemTime::now()).is_err() {
        return StatusCode::UNAUTHORIZED;
    }
    let Ok(event) = serde_json::from_slice::<Event>(&body) else { return StatusCode::BAD_REQUEST };
    // Delivery is at least once, and a retry has the same id.
    if receiver.handled.lock().unwrap_or_else(PoisonError::into_inner).insert(event.event_id) {
        println!("{} new matches for {:?}", event.new_match_count, event.query);
    }
    StatusCode::NO_CONTENT
}

#[tokio::main]
async fn main() -> Result<()> {
    let receiver = Receiver { secret: "whsec_example".into(), handled: Mutex::default() };
    let router = Router::new().route("/hooks/iwant", post(receive)).with_state(Arc::new(receiver));

    let id = "8f3c2e10-3b4a-4d2e-9f8c-1a2b3c4d5e6f";
    let body = serde_json::to_vec(&serde_json::json!({
        "type": "want.matches", "event_id": id, "standing_want_id": id, "want_id": id,
        "query": "torque wrench", "new_match_count": 0, "matches": [], "generated_at": "2030-01-01T00:00:00Z",
    }))?;
    for (secret, status) in [("whsec_example", 204), ("whsec_example", 204), ("whsec_forged", 401)]
    {
        let request = Request::post("/hooks/iwant")
            .header(SIGNATURE_HEADER, sign(secret, &body, SystemTime::now()));
        ensure!(
            router.clone().oneshot(request.body(Body::from(body.clone()))?).await?.status()
                == status
        );
    }
    Ok(())
}
