//! Shops that list their products page by page.

use std::time::Duration;

use reqwest::header::HeaderMap;
use reqwest::{Response, StatusCode};
use url::Url;

use super::{Fetcher, Sender, accepted, forward, pipe, refused, retry_after};
use crate::{Error, Feed, Result};

/// Enough of a page to tell whether it is empty, or the one before it again.
const PAGE_HEAD_BYTES: usize = 4096;
const PAGE_RETRIES: u32 = 4;
const LONGEST_PAGE_WAIT: Duration = Duration::from_secs(60);

/// How a kind of shop lists its products.
struct Pager {
    /// Where, below the shop's address.
    path: &'static str,
    /// The parameter for a page's size, with its largest value.
    size: (&'static str, &'static str),
    /// How a page starts, and an empty one, without white space.
    start: &'static str,
    empty: &'static str,
    /// What to add to the address, for each list that makes up the whole.
    lists: &'static [Option<(&'static str, &'static str)>],
    /// The first page that it refuses to serve, and what to do about it.
    limit: Option<(u32, &'static str)>,
}

const PAGERS: [Pager; 2] = [
    Pager {
        path: "/products.json",
        size: ("limit", "250"),
        start: r#"{"products":["#,
        empty: r#"{"products":[]}"#,
        lists: &[None],
        limit: Some((
            101,
            "Shopify lists only a shop's first 25,000 products, which were read; for all of them, import its CSV \
             export, or each collection's /collections/NAME/products.json as a source of its own",
        )),
    },
    Pager {
        path: "/wp-json/wc/store/v1/products",
        size: ("per_page", "100"),
        start: "[",
        empty: "[]",
        lists: &[None, Some(("type", "variation"))],
        limit: None,
    },
];

impl Pager {
    /// Where a shop of this kind at this address would list its products.
    fn list_at(&self, url: &Url) -> Option<Url> {
        let is_shop = url.path() == "/" && url.query().is_none();
        let mut list = if is_shop { url.join(self.path).ok()? } else { url.clone() };
        let kept = url.query_pairs().filter(|(name, _)| name != self.size.0 && name != "page");
        list.query_pairs_mut().clear().extend_pairs(kept).append_pair(self.size.0, self.size.1);
        list.path().trim_end_matches('/').ends_with(self.path).then_some(list)
    }
}

struct Page {
    head: Vec<u8>,
    rest: Response,
}

impl Page {
    async fn of(response: Response) -> Result<Self> {
        let mut page = Self { head: Vec::new(), rest: accepted(response)? };
        while page.head.len() < PAGE_HEAD_BYTES
            && let Some(chunk) = page.rest.chunk().await?
        {
            page.head.extend_from_slice(&chunk);
        }
        Ok(page)
    }

    fn mark(&self) -> String {
        String::from_utf8_lossy(&self.head[..self.head.len().min(PAGE_HEAD_BYTES)])
            .split_whitespace()
            .collect()
    }
}

impl Fetcher {
    /// All pages as one feed, if this is the address of a shop that has such pages.
    pub(super) async fn all_pages(&self, url: &Url) -> Option<Feed> {
        for pager in &PAGERS {
            let Some(list) = pager.list_at(url) else { continue };
            let first = async { Page::of(self.request(&list, 1).await?).await };
            if let Some(first) =
                first.await.ok().filter(|page| page.mark().starts_with(pager.start))
            {
                let (fetcher, (sender, feed)) = (self.clone(), pipe(url, None));
                tokio::spawn(async move {
                    let outcome = fetcher.send_lists(pager, &list, first, &sender).await;
                    sender.send(outcome.map(|()| None)).await
                });
                return Some(feed);
            }
        }
        None
    }

    async fn send_lists(
        &self,
        pager: &Pager,
        address: &Url,
        first: Page,
        sender: &Sender,
    ) -> Result<()> {
        let (first_mark, mut first) = (first.mark(), Some(first));
        for parameter in pager.lists {
            let (mut list, mut last_mark) = (address.clone(), None);
            list.query_pairs_mut().extend_pairs(parameter);
            for number in 1.. {
                let page = match first.take() {
                    Some(first) => first,
                    None => {
                        let response = self.request(&list, number).await?;
                        if let Some((_, advice)) = pager.limit.filter(|(first_refused, _)| {
                            number >= *first_refused && response.status() == StatusCode::BAD_REQUEST
                        }) {
                            return Err(Error::Unreadable(advice.to_owned()));
                        }
                        let page = Page::of(response).await?;
                        // A saved copy of the file comes whole, whatever is asked for.
                        if page.mark() == first_mark || Some(page.mark()) == last_mark {
                            break;
                        }
                        page
                    }
                };
                let mark = last_mark.insert(page.mark());
                if !mark.starts_with(pager.start) {
                    return Err(refused(format_args!("page {number} is not a list of products")));
                }
                sender.send(Ok(Some(page.head))).await.map_err(|_| Error::cut_off("early"))?;
                forward(page.rest, sender).await?;
                if mark == pager.empty {
                    break;
                }
            }
        }
        Ok(())
    }

    async fn request(&self, list: &Url, number: u32) -> Result<Response> {
        let mut url = list.clone();
        url.query_pairs_mut().append_pair("page", &number.to_string());
        let mut response = self.get(&url, HeaderMap::new()).await?;
        for retry in 0..PAGE_RETRIES {
            let wait = retry_after(&response).unwrap_or(Duration::from_secs(1 << retry));
            if response.status() != StatusCode::TOO_MANY_REQUESTS || wait > LONGEST_PAGE_WAIT {
                break;
            }
            tokio::time::sleep(wait).await;
            response = self.get(&url, HeaderMap::new()).await?;
        }
        Ok(response)
    }
}
