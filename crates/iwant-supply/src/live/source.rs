//! What all live sources share: the walk through pages, under a deadline, breaker, cache and budget.

use std::collections::VecDeque;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use iwant_core::{Error, ErrorKind, Listing, Result, Timestamp, text};
use iwant_match::{Candidates, SourceQuery, SupplySource};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::{Instant, timeout_at};

use super::Budget;
use super::breaker::Breaker;
use super::cache::Cache;

/// A source's best records that are worth scoring, and the calls that may be spent on them.
pub(super) const RECORDS: usize = 100;
pub(super) const PAGES: usize = 4;
/// One record can have many variants.
const LISTINGS: usize = 500;
/// We end a late call ourselves, so that the breaker learns of it and earlier pages are kept.
const GRACE: Duration = Duration::from_millis(250);

/// How a live source is reached, and how it is held in check.
#[must_use]
pub struct Link {
    name: String,
    deadline: Duration,
    cache_for: Duration,
    budget: Option<Budget>,
    clock: Box<dyn Fn() -> Timestamp + Send + Sync>,
}

impl Link {
    /// The name becomes the `source` of its matches.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            deadline: Duration::from_secs(3),
            cache_for: Duration::from_secs(120),
            budget: None,
            clock: Box::new(|| SystemTime::now().into()),
        }
    }

    /// How long a search waits for it. The default is 3 seconds.
    pub fn deadline(self, deadline: Duration) -> Self {
        Self { deadline, ..self }
    }

    /// How long an answer is used again. The default is 2 minutes.
    pub fn cache_for(self, cache_for: Duration) -> Self {
        Self { cache_for, ..self }
    }

    /// Limits its calls.
    pub fn budget(self, budget: Budget) -> Self {
        Self { budget: Some(budget), ..self }
    }

    /// Tells the time in place of the system's clock.
    pub fn clock(self, clock: impl Fn() -> Timestamp + Send + Sync + 'static) -> Self {
        Self { clock: Box::new(clock), ..self }
    }

    pub(super) fn to(self, remote: impl Remote) -> Arc<dyn SupplySource> {
        Arc::new(Live { link: self, remote, breaker: Mutex::default(), cache: Mutex::default() })
    }
}

impl fmt::Debug for Link {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Link").field("name", &self.name).finish_non_exhaustive()
    }
}

/// One kind of outside service.
#[async_trait]
pub(super) trait Remote: Send + Sync + 'static {
    /// All that the service learns of a search.
    type Request: Serialize + Send + Sync;

    /// `None` if there is no point in asking.
    fn request(&self, query: &SourceQuery) -> Option<Self::Request>;

    async fn page(
        &self,
        request: &Self::Request,
        cursor: Option<&str>,
        now: Timestamp,
    ) -> iwant_client::Result<Page>;
}

#[derive(Default)]
pub(super) struct Page {
    pub(super) listings: Vec<Listing>,
    /// The records that it held, usable or not.
    pub(super) records: usize,
    pub(super) next: Option<String>,
    /// Where the searches for other things that would do begin.
    pub(super) others: Vec<String>,
    pub(super) is_incomplete: bool,
}

impl Page {
    /// An odd record is left out. If all are odd, the reply must not pass for an empty one.
    pub(super) fn read<T: DeserializeOwned, L: IntoIterator<Item = Listing>>(
        records: Value,
        listings_of: impl FnMut(T) -> L,
    ) -> iwant_client::Result<Self> {
        let Value::Array(records) = records else {
            return Err(unreadable("it has no list of results"));
        };
        let count = records.len();
        let readable: Vec<T> =
            records.into_iter().filter_map(|record| serde_json::from_value(record).ok()).collect();
        if count > 0 && readable.is_empty() {
            return Err(unreadable("no result has the required fields"));
        }
        let listings = readable.into_iter().flat_map(listings_of);
        let listings =
            listings.filter_map(|listing| listing.cleaned().ok()).take(LISTINGS).collect();
        Ok(Self { listings, records: count, ..Self::default() })
    }
}

pub(super) fn unreadable(problem: &str) -> iwant_client::Error {
    iwant_client::Error::Unreadable(problem.to_owned())
}

struct Live<R> {
    link: Link,
    remote: R,
    breaker: Mutex<Breaker>,
    cache: Mutex<Cache>,
}

#[async_trait]
impl<R: Remote> SupplySource for Live<R> {
    fn name(&self) -> &str {
        &self.link.name
    }

    fn is_outside(&self) -> bool {
        true
    }

    fn deadline(&self) -> Duration {
        self.link.deadline.saturating_add(GRACE)
    }

    async fn search(&self, query: &SourceQuery) -> Result<Candidates> {
        let Some(request) = self.remote.request(query) else { return Ok(Candidates::default()) };
        let (now, deadline) = (self.now(), Instant::now() + self.link.deadline);
        let key = serde_json::to_string(&request).map_err(Error::internal)?;
        let slot = lock(&self.cache).slot(&key, now, now + self.link.cache_for);
        let fetch = || self.fetch(&request, query.is_background, deadline);
        let found = slot.get_or_try_init(fetch).await?;
        if found.is_incomplete {
            lock(&self.cache).forget(&slot);
        }
        Ok(found.clone())
    }
}

impl<R: Remote> Live<R> {
    fn now(&self) -> Timestamp {
        (self.link.clock)()
    }

    async fn fetch(
        &self,
        request: &R::Request,
        is_background: bool,
        deadline: Instant,
    ) -> Result<Candidates> {
        if !lock(&self.breaker).admits(self.now()) {
            return Err(Error::unavailable("it is left alone for a while after failing"));
        }
        let mut found = Candidates::default();
        (found.retrieved_at, found.fresh_for) = (Some(self.now()), Some(self.link.cache_for));
        let (mut cursor, mut others, mut records) = (None, VecDeque::new(), 0);
        for earlier_pages in 0..PAGES {
            let page = match self.call(request, cursor.as_deref(), is_background, deadline).await {
                Ok(page) => page,
                Err(error) if earlier_pages == 0 => return Err(error),
                Err(_) => Page { is_incomplete: true, ..Page::default() },
            };
            for listing in page.listings {
                let is_new = found.listings.iter().all(|it| it.source_id != listing.source_id);
                found
                    .listings
                    .extend((is_new && found.listings.len() < LISTINGS).then_some(listing));
            }
            found.is_incomplete |= page.is_incomplete;
            records += page.records;
            others.extend(page.others);
            cursor = others.pop_front().or(page.next.filter(|_| records < RECORDS));
            if cursor.is_none() {
                break;
            }
        }
        Ok(found)
    }

    async fn call(
        &self,
        request: &R::Request,
        cursor: Option<&str>,
        is_background: bool,
        deadline: Instant,
    ) -> Result<Page> {
        if let Some(budget) = &self.link.budget
            && !budget.draw(&self.link.name, self.now(), is_background).await?
        {
            return Err(Error::unavailable("today's budget of calls is used up"));
        }
        let late = |_| Err(iwant_client::Error::NoReply("its deadline passed".into()));
        let page = timeout_at(deadline, self.remote.page(request, cursor, self.now())).await;
        let mut breaker = lock(&self.breaker);
        let error = match page.unwrap_or_else(late) {
            Ok(page) => {
                breaker.succeeded();
                return Ok(page);
            }
            Err(error) => error,
        };
        match error.kind() {
            Some(ErrorKind::RateLimited) => breaker.throttled(self.now(), error.retry_after()),
            // One buyer's odd search must not turn the source off for the others.
            Some(ErrorKind::InvalidParams) => breaker.succeeded(),
            _ => breaker.failed(self.now()),
        }
        // The cause is logged, and a stranger's message may quote the search.
        Err(match error.kind() {
            Some(kind) => Error::unavailable(format_args!("it refused: {}", kind.error_type())),
            None => Error::unavailable(text::clean_line(&error.to_string(), 200)),
        })
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
