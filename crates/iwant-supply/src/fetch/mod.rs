//! Feeds at a URL. The URL often holds a key, so no error repeats it.

mod pages;

use std::error::Error as _;
use std::io::{self, Cursor, Read};
use std::time::Duration;

use iwant_webhook::outbound::{AddressGuard, Roots};
use reqwest::header::{self, HeaderMap, HeaderName};
use reqwest::redirect::Policy;
use reqwest::{Client, Response, StatusCode};
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc;
use url::Url;

use crate::{Error, Feed, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// Some shops build their feed before they send its first byte.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(120);
const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(4 * 60 * 60);
const REDIRECTS: usize = 5;

/// Downloads feeds.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Fetcher {
    /// For the host that the operator named, which may be a private one.
    named: Client,
    /// For wherever that host redirects to.
    guarded: Client,
    guard: AddressGuard,
}

/// What a server said identifies a version of a feed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[doc(hidden)]
pub struct Validators {
    etag: Option<String>,
    last_modified: Option<String>,
}

impl Fetcher {
    /// A fetcher that trusts `roots`, and follows a redirect to another host only where `guard` permits.
    ///
    /// # Errors
    ///
    /// If there are no roots at all.
    pub fn new(roots: &Roots, guard: AddressGuard) -> Result<Self> {
        let tls = roots.tls_config().map_err(|error| Error::Invalid(error.to_string()))?;
        // Gzip is left to the reader, which has limits on what it unpacks.
        let client = || {
            let client = Client::builder()
                .tls_backend_preconfigured(tls.clone())
                .no_gzip()
                .redirect(Policy::none());
            let client = client.user_agent(concat!("iwant/", env!("CARGO_PKG_VERSION")));
            client
                .connect_timeout(CONNECT_TIMEOUT)
                .read_timeout(SILENCE_TIMEOUT)
                .timeout(DOWNLOAD_TIMEOUT)
        };
        Ok(Self { named: client().build()?, guarded: guard.protect(client()).build()?, guard })
    }

    /// Starts a download, unless the feed is still the version that `known` describes.
    ///
    /// For the address of a Shopify or WooCommerce shop, or of its list of products, the feed is all
    /// of that list's pages.
    ///
    /// # Errors
    ///
    /// If the server cannot be reached, or refuses. A later failure is the feed's.
    pub async fn fetch(&self, url: &Url, known: &Validators) -> Result<Option<(Feed, Validators)>> {
        if let Some(feed) = self.all_pages(url).await {
            return Ok(Some((feed, Validators::default())));
        }
        let conditions = [
            (header::IF_NONE_MATCH, &known.etag),
            (header::IF_MODIFIED_SINCE, &known.last_modified),
        ];
        let mut headers: HeaderMap = conditions
            .into_iter()
            .filter_map(|(name, value)| Some((name, value.as_ref()?.parse().ok()?)))
            .collect();
        let is_conditional = !headers.is_empty();
        headers.insert(header::ACCEPT_ENCODING, header::HeaderValue::from_static("gzip"));
        let response = self.get(url, headers).await?;
        if is_conditional && response.status() == StatusCode::NOT_MODIFIED {
            return Ok(None);
        }
        let response = accepted(response)?;
        let validators = Validators {
            etag: text_of(&response, header::ETAG),
            last_modified: text_of(&response, header::LAST_MODIFIED),
        };
        let (sender, feed) = pipe(url, response.content_length());
        tokio::spawn(
            async move { sender.send(forward(response, &sender).await.map(|()| None)).await },
        );
        Ok(Some((feed, validators)))
    }

    async fn get(&self, named: &Url, headers: HeaderMap) -> Result<Response> {
        let mut url = named.clone();
        for _ in 0..=REDIRECTS {
            let is_named = url.host() == named.host();
            if !matches!(url.scheme(), "http" | "https")
                || !(is_named || self.guard.permits_url(&url))
            {
                return Err(refused(
                    "it leads to a private address, or not to http(s); give that address itself",
                ));
            }
            let client = if is_named { &self.named } else { &self.guarded };
            let response = client.get(url.clone()).headers(headers.clone()).send().await?;
            match text_of(&response, header::LOCATION)
                .filter(|_| response.status().is_redirection())
            {
                Some(location) => {
                    url = url
                        .join(&location)
                        .map_err(|_| refused("it redirects to no valid address"))?
                }
                None => return Ok(response),
            }
        }
        Err(refused(format_args!("it redirects more than {REDIRECTS} times")))
    }
}

fn accepted(response: Response) -> Result<Response> {
    match response.status() {
        StatusCode::OK => Ok(response),
        status => Err(Error::Download {
            problem: format!("the server answered {status}"),
            retry_after: retry_after(&response),
        }),
    }
}

fn retry_after(response: &Response) -> Option<Duration> {
    Duration::try_from_secs_f64(text_of(response, header::RETRY_AFTER)?.parse().ok()?).ok()
}

fn text_of(response: &Response, name: HeaderName) -> Option<String> {
    response.headers().get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned())
}

fn refused(problem: impl std::fmt::Display) -> Error {
    Error::Download { problem: problem.to_string(), retry_after: None }
}

impl From<reqwest::Error> for Error {
    fn from(error: reqwest::Error) -> Self {
        let error = error.without_url();
        refused(
            std::iter::successors(error.source(), |&cause| cause.source()).last().unwrap_or(&error),
        )
    }
}

/// Carries chunks to the reader's thread, and then `None`: a channel that merely closes is no end.
type Sender = mpsc::Sender<Result<Option<Vec<u8>>>>;

fn pipe(url: &Url, size: Option<u64>) -> (Sender, Feed) {
    let (sender, chunks) = mpsc::channel(8);
    let feed = Feed::from_reader(Chunks { chunks, current: Cursor::default(), is_whole: false });
    // The origin alone, since a link completed from the path could give its key away.
    (sender, Feed { size, origin: url.origin().ascii_serialization().parse().ok(), ..feed })
}

async fn forward(mut response: Response, sender: &Sender) -> Result<()> {
    while let Some(chunk) = response.chunk().await? {
        sender.send(Ok(Some(chunk.into()))).await.map_err(|_| Error::cut_off("early"))?;
    }
    Ok(())
}

struct Chunks {
    chunks: mpsc::Receiver<Result<Option<Vec<u8>>>>,
    current: Cursor<Vec<u8>>,
    is_whole: bool,
}

impl Read for Chunks {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let length = self.current.read(buffer)?;
            if length > 0 || buffer.is_empty() || self.is_whole {
                return Ok(length);
            }
            match self.chunks.blocking_recv().ok_or(io::ErrorKind::UnexpectedEof)? {
                Ok(Some(chunk)) => self.current = Cursor::new(chunk),
                Ok(None) => self.is_whole = true,
                Err(error) => return Err(io::Error::other(error)),
            }
        }
    }
}
