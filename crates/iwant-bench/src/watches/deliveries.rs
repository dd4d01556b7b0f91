//! Signed deliveries to an https receiver on loopback, each of them recorded.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Args;
use futures_util::{StreamExt as _, TryStreamExt as _, stream};
use http_body_util::BodyExt as _;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use iwant_app::settings::WatchSettings;
use iwant_core::watch::{DeliveryStatus, Event, EventType, Notify, Watch};
use iwant_core::{Demand, EventId, Listing, Match};
use iwant_webhook::outbound::{Roots, crypto_provider};
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;

use super::{Yesterday, run_once};
use crate::input::lines;
use crate::installation::Installation;

#[derive(Args)]
pub(crate) struct Arguments {
    /// Listings as JSON Lines. Each becomes the one match of an event, for a watch of its own
    #[arg(long, value_name = "FILE")]
    listings: PathBuf,
}

pub(crate) async fn run(arguments: &Arguments) -> Result<()> {
    let listings = lines(&arguments.listings)?.into_iter().map(|line| serde_json::from_str(&line));
    let listings = listings.collect::<Result<Vec<Listing>, _>>()?;
    let installation = Installation::new()?;
    let certificate = installation.folder().join("receiver.pem");
    let (url, received) = receive(&certificate).await?;

    let bodies = fill_outbox(&installation, &listings, &url).await?;
    let mut worker = installation.command("iwant-worker")?;
    worker.env("IWANT_OUTBOUND_ALLOW", "127.0.0.1").env("IWANT_OUTBOUND_CA", &certificate);
    let (ours, _) = run_once(&mut worker).await?;
    let is_delivered = |event: &iwant_core::watch::EventRecord| {
        (event.delivery == Some(DeliveryStatus::Delivered)).into()
    };
    let recorded = Yesterday::open(&installation).await?.sum_events(is_delivered).await?;
    let (count, received) = (bodies.len(), received.load(Relaxed));
    ensure!(
        recorded == count && received == count,
        "of {count}, {received} arrived and {recorded} were recorded"
    );

    let bare = send_bare(&certificate, &url, bodies).await?;
    let rate = |time: Duration| count as f64 / time.as_secs_f64();
    println!("{count} deliveries");
    println!("iwant, signed and recorded: {:.0} a second", rate(ours));
    println!("a bare HTTP client:         {:.0} a second", rate(bare));
    println!("iwant reaches {:.2} of its rate", bare.div_duration_f64(ours));
    Ok(())
}

/// Returns the bodies that wait to be sent.
async fn fill_outbox(
    installation: &Installation,
    listings: &[Listing],
    url: &str,
) -> Result<Vec<String>> {
    let yesterday = Yesterday::open(installation).await?;
    let (mut unsent, mut events) = (listings.iter(), Vec::new());
    let found = |watch: &Watch| {
        let id = EventId::from_random_bytes(yesterday.app.base().context.random.bytes());
        let found = Match::new("shop", unsent.next()?, 1.0, || url.into());
        events.push(
            Event::new(EventType::Matches, id, watch, yesterday.now).with_matches(vec![found]),
        );
        events.last().cloned()
    };
    let watches =
        listings.iter().map(|_| Ok((Demand::new("anything at all"), Notify::webhook(url))));
    yesterday.add_watches(watches, found).await?;
    yesterday.close().await;
    Ok(events.iter().map(serde_json::to_string).collect::<Result<_, _>>()?)
}

/// Posts the bodies over as many connections as a worker opens to one host.
async fn send_bare(certificate: &Path, url: &str, bodies: Vec<String>) -> Result<Duration> {
    let client = Roots::from_pem_file(certificate)?.client_builder()?.no_proxy().build()?;
    let began = Instant::now();
    let sends = stream::iter(bodies).map(|body| {
        let request = client.post(url).header("content-type", "application/json").body(body);
        async { anyhow::Ok(tokio::spawn(request.send()).await??.error_for_status().map(drop)?) }
    });
    sends.buffer_unordered(WatchSettings::default().sends_per_host).try_collect::<()>().await?;
    Ok(began.elapsed())
}

/// Starts a receiver, writes its certificate, and returns its URL and its count of requests.
async fn receive(certificate: &Path) -> Result<(String, Arc<AtomicUsize>)> {
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()])?;
    std::fs::write(certificate, made.cert.pem())?;
    let tls = ServerConfig::builder_with_provider(crypto_provider())
        .with_safe_default_protocol_versions()?;
    let tls = tls
        .with_no_client_auth()
        .with_single_cert(vec![made.cert.into()], made.signing_key.into())?;
    let (acceptor, listener) =
        (TlsAcceptor::from(Arc::new(tls)), TcpListener::bind("127.0.0.1:0").await?);
    let (url, received) =
        (format!("https://{}/", listener.local_addr()?), Arc::new(AtomicUsize::new(0)));
    let counter = received.clone();
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            let (acceptor, counter) = (acceptor.clone(), counter.clone());
            tokio::spawn(async move {
                socket.set_nodelay(true)?;
                let service = service_fn(|request| answer(request, &counter));
                let stream = TokioIo::new(acceptor.accept(socket).await?);
                anyhow::Ok(http1::Builder::new().serve_connection(stream, service).await?)
            });
        }
    });
    Ok((url, received))
}

async fn answer(
    request: Request<Incoming>,
    counter: &AtomicUsize,
) -> hyper::Result<Response<String>> {
    request.collect().await?;
    counter.fetch_add(1, Relaxed);
    Ok(Response::default())
}
