//! Which offers can take an interest, and under which URL.

use async_trait::async_trait;
use iwant_core::{Listing, Match, Result};
use iwant_store::interests::{SellerRecord, SellerStatus};
use iwant_store::listings::SourcedListing;
use percent_encoding::percent_decode_str;
use url::Url;

use super::Interests;
use crate::search::MatchAnnotator;

impl Interests {
    /// For each listing of the catalogue, by its source, the `offerUrl` if it can take an interest.
    pub(super) async fn offer_urls(
        &self,
        listings: &[(&str, &Listing)],
    ) -> Result<Vec<Option<String>>> {
        let ids: Vec<_> =
            listings.iter().filter_map(|(_, listing)| self.seller_to_ask(listing)).collect();
        let sellers =
            if ids.is_empty() { Vec::new() } else { self.store.sellers_by_id(&ids).await? };
        let is_reachable = |id| {
            sellers.iter().any(|seller| seller.id == id && seller.status == SellerStatus::Reachable)
        };
        let mut urls = Vec::new();
        for &(source, listing) in listings {
            let takes_interest = self.seller_to_ask(listing).is_some_and(is_reachable);
            urls.push(if takes_interest { self.offer_url(source, listing).await? } else { None });
        }
        Ok(urls)
    }

    /// The listing's own URL, unless that names another listing, as one shared by variants does.
    /// A listing from outside the catalogue has none.
    pub(super) async fn offer_url(
        &self,
        source: &str,
        listing: &Listing,
    ) -> Result<Option<String>> {
        if let Some(url) = &listing.url
            && let Some(named) = self.listings.listing_by_url(url).await?
            && (named.source == source && named.listing.source_id == listing.source_id)
        {
            return Ok(Some(url.clone()));
        }
        let is_listed = self.listings.listing(source, &listing.source_id).await?.is_some();
        Ok(is_listed.then(|| self.context.listing_page(source, &listing.source_id).into()))
    }

    pub(super) async fn reachable_seller(&self, listing: &Listing) -> Result<Option<SellerRecord>> {
        let Some(id) = self.seller_to_ask(listing) else { return Ok(None) };
        let seller = self.store.sellers_by_id(&[id]).await?.pop();
        Ok(seller.filter(|seller| seller.status == SellerStatus::Reachable))
    }

    /// The listing that a URL on one of our hosts names.
    pub(super) async fn listing_at(&self, url: &Url) -> Result<Option<SourcedListing>> {
        if let Some((source, source_id)) = self.page_of(url)
            && let Some(listing) = self.listings.listing(&source, &source_id).await?
        {
            return Ok(Some(SourcedListing { source, listing }));
        }
        match (self.listings.listing_by_url(url.as_str()).await?, without_tracking(url)) {
            (None, plain) if plain != *url => {
                Ok(self.listings.listing_by_url(plain.as_str()).await?)
            }
            (found, _) => Ok(found),
        }
    }

    pub(super) fn is_own_host(&self, url: &Url) -> bool {
        url.host() == self.context.public_url.host()
            || self.policy.own_hosts.iter().any(|host| is_on(url, host))
    }

    /// The id of a listing's seller, if nothing but their own consent stands in the way.
    fn seller_to_ask<'a>(&self, listing: &'a Listing) -> Option<&'a str> {
        let is_ours = |url: &str| Url::parse(url).is_ok_and(|url| self.is_own_host(&url));
        let is_open =
            || listing.in_stock != Some(false) && listing.url.as_deref().is_none_or(is_ours);
        listing.seller.as_deref().filter(|_| self.policy.mail_arrives && is_open())
    }

    /// The source and the id in the URL of a listing's page.
    fn page_of(&self, url: &Url) -> Option<(String, String)> {
        let below = url.path().strip_prefix(self.context.link(&["offers", ""]).path())?;
        let (source, source_id) = below.trim_end_matches('/').split_once('/')?;
        let decode = |segment| Some(percent_decode_str(segment).decode_utf8().ok()?.into_owned());
        decode(source).zip(decode(source_id))
    }
}

#[async_trait]
impl MatchAnnotator for Interests {
    async fn annotate(&self, matches: &mut [Match], listings: &[Listing]) -> Result<()> {
        let sourced: Vec<_> =
            matches.iter().map(|found| found.source.as_str()).zip(listings).collect();
        let urls = self.offer_urls(&sourced).await?;
        matches.iter_mut().zip(urls).for_each(|(found, url)| found.offer_url = url);
        Ok(())
    }
}

/// Whether a URL is on a host, which is written with its port unless that is the scheme's own.
pub(super) fn is_on(url: &Url, host: &str) -> bool {
    url.authority() == host
}

/// Assistants add `utm_source` to the links that they show, and people copy fragments.
fn without_tracking(url: &Url) -> Url {
    let pairs = url.query().into_iter().flat_map(|query| query.split('&'));
    let query = pairs.filter(|pair| !pair.starts_with("utm_")).collect::<Vec<_>>().join("&");
    let mut plain = url.clone();
    plain.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
    plain.set_fragment(None);
    plain
}
