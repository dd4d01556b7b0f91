//! The index in an OpenSearch cluster.

mod best;
mod candidates;
mod client;
mod counting;
mod feeder;
mod layout;
mod lease;
mod search;

use std::fmt;
use std::sync::Arc;

use arc_swap::ArcSwap;
use async_trait::async_trait;
use iwant_core::{Error, ErrorKind, Result};
use iwant_match::catalogue::{Entry, Kin, Page, Ranked, Tally};
use iwant_match::{Catalogue, CensusCache, Judge};
use iwant_read::{Basis, Reader};
use iwant_store::listings::{ChangeFeed, Seq};
use iwant_store::meta::MetaStore;
use iwant_webhook::outbound::Roots;
use tokio::sync::Mutex;
use url::Url;

use self::client::Client;
use self::feeder::Feeder;
use self::layout::Contents;
use self::lease::Lease;
use crate::readiness::Readiness;
use crate::renewal::Renewal;
use crate::stamp::Standing;
use crate::{Index, POLL};

const DEFAULT_NAME: &str = "iwant";

/// An index in an OpenSearch cluster, which any number of hosts share.
///
/// One of their processes at a time feeds it, under a lease in the store.
pub struct OpenSearchIndex {
    client: Client,
    alias: String,
    feed: Arc<dyn ChangeFeed>,
    census: Arc<CensusCache>,
    reader: Arc<Reader>,
    contents: ArcSwap<Contents>,
    readiness: Readiness,
    feeder: Mutex<Feeder>,
    renewal: Renewal,
}

/// Where the index stood at the start of a step, and what became of that.
struct Step {
    head: Seq,
    /// How far the index is, if it can follow the feed.
    position: Option<Seq>,
    needs_census: bool,
    has_worked: bool,
}

impl OpenSearchIndex {
    /// An index at a URL such as `https://user:password@host:9200/name`. The names of its indexes
    /// and aliases start with the path, or `iwant`. No request is made yet.
    ///
    /// # Errors
    ///
    /// If the URL is not of that form.
    pub fn new(
        url: &str,
        roots: &Roots,
        feed: Arc<dyn ChangeFeed>,
        leases: Arc<dyn MetaStore>,
        census: Arc<CensusCache>,
        reader: Arc<Reader>,
    ) -> Result<Self> {
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let is_plain = |letter: char| matches!(letter, 'a'..='z' | '0'..='9' | '-' | '_');
        let url = url.filter(|url| url.path().trim_matches('/').chars().all(is_plain));
        let url = url.ok_or_else(|| {
            let form = "must be like https://user:password@host:9200/name, \
                        with a name of small letters, digits and dashes, or none";
            Error::new(ErrorKind::InvalidParams, form)
        })?;
        let name = Some(url.path().trim_matches('/')).filter(|name| !name.is_empty());
        // Each version has an index of its own, so an old and a new server can run side by side.
        let alias =
            format!("{}-{}-{:x}", name.unwrap_or(DEFAULT_NAME), layout::VERSION, reader.version());
        Ok(Self {
            client: Client::new(url, roots)?,
            feeder: Mutex::new(Feeder { lease: Lease::new(leases, &alias), counting: None }),
            alias,
            feed,
            census,
            reader,
            contents: ArcSwap::default(),
            readiness: Readiness::default(),
            renewal: Renewal::default(),
        })
    }

    async fn advance(&self, is_waited_for: bool) -> Result<Step> {
        let feeder = &mut *self.feeder.lock().await;
        let before = self.position();
        let contents = self.read_contents(&self.alias).await?.unwrap_or_default();
        let Standing { head, is_own, can_follow } =
            contents.stamp.standing(self.feed.as_ref()).await?;
        let census = self.census.refresh().await?;
        let position = Some(contents.stamp.position).filter(|_| can_follow);
        let is_current = position >= Some(head);

        let basis =
            Basis { reader_version: self.reader.version(), position: contents.stamp.position };
        let is_quiet = is_waited_for || is_current && basis.position == before;
        let needs_census = position.is_some()
            && self.renewal.is_due(&census.census, contents.listings, basis, is_quiet);
        if !is_own {
            self.readiness.reset();
        }
        let has_caught_up = position.is_some_and(|at| self.readiness.has_caught_up(at, head));
        if has_caught_up
            && (census.census.basis().reader_version == basis.reader_version || !needs_census)
        {
            self.readiness.set();
        }
        self.contents.store(Arc::new(contents));

        let has_work = !is_current || needs_census || feeder.counting.is_some();
        let turn = if has_work { feeder.lease.try_take().await? } else { None };
        let mut outcome = Ok(());
        match turn {
            Some(turn) if !is_current => outcome = self.feed(&mut feeder.lease, turn).await,
            Some(_) => {}
            None => feeder.counting = None,
        }
        if turn.is_some() && outcome.is_ok() && (needs_census || feeder.counting.is_some()) {
            outcome = self.count(feeder, basis).await;
        }
        if feeder.counting.is_none() {
            feeder.lease.release().await?;
        }
        outcome.map(|()| Step { head, position, needs_census, has_worked: turn.is_some() })
    }
}

#[async_trait]
impl Index for OpenSearchIndex {
    async fn step(&self) -> Result<bool> {
        self.advance(false).await.map(|step| step.has_worked)
    }

    async fn catch_up(&self) -> Result<()> {
        let mut target = Seq::MAX;
        loop {
            let step = self.advance(true).await?;
            target = target.min(step.head);
            if step.position >= Some(target) && !step.needs_census {
                return Ok(());
            } else if !step.has_worked {
                tokio::time::sleep(POLL).await;
            }
        }
    }

    fn is_ready(&self) -> bool {
        self.readiness.get()
    }

    fn position(&self) -> Seq {
        self.contents.load().stamp.position
    }
}

#[async_trait]
impl Catalogue for OpenSearchIndex {
    async fn rank(&self, judge: Arc<Judge>, page: Page) -> Result<Ranked> {
        self.readiness.check()?;
        self.rank_page(judge, page).await
    }

    async fn kin(&self, kin: Kin, keys: Vec<u64>) -> Result<Vec<Entry>> {
        self.readiness.check()?;
        self.find_kin(kin, keys).await
    }

    async fn survey(&self) -> Result<Tally> {
        self.readiness.check()?;
        self.sample_stock().await
    }
}

impl fmt::Debug for OpenSearchIndex {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("OpenSearchIndex");
        fields.field("alias", &self.alias).field("position", &self.position());
        fields.finish_non_exhaustive()
    }
}
