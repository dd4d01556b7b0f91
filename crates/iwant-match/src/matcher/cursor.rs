//! Signed cursors. One holds a place in the total order, for one query and one census.

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use iwant_core::{Demand, Error, Result};
use ring::hmac;
use serde_json::json;

use super::search::SearchOptions;
use crate::catalogue::Rank;

/// Where the next page starts.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Cursor {
    pub(crate) census_version: u64,
    pub(crate) after: Rank,
}

impl Cursor {
    pub(crate) fn seal(&self, key: &hmac::Key, demand: &Demand, options: &SearchOptions) -> String {
        let body = json!([self.census_version, self.after]).to_string();
        let tag = hmac::sign(key, &signed(body.as_bytes(), demand, options));
        URL_SAFE_NO_PAD.encode([body.as_bytes(), tag.as_ref()].concat())
    }

    pub(crate) fn open(
        text: &str,
        key: &hmac::Key,
        demand: &Demand,
        options: &SearchOptions,
    ) -> Result<Self> {
        let open = || {
            let bytes = URL_SAFE_NO_PAD.decode(text).ok()?;
            let tag_length = key.algorithm().digest_algorithm().output_len();
            let (body, tag) = bytes.split_at(bytes.len().checked_sub(tag_length)?);
            hmac::verify(key, &signed(body, demand, options), tag).ok()?;
            let (census_version, after) = serde_json::from_slice(body).ok()?;
            Some(Self { census_version, after })
        };
        open().ok_or_else(|| {
            let problem = "is not one of this search; send next_cursor unchanged with the same \
                           arguments, or leave it out to start again";
            Error::invalid("cursor", problem)
        })
    }
}

/// The body, and all of the demand that decides its matches, however its keys were ordered.
fn signed(body: &[u8], demand: &Demand, options: &SearchOptions) -> Vec<u8> {
    let mut query = json!([
        demand.title,
        demand.description,
        demand.price_cents,
        demand.price_currency,
        demand.category,
        demand.vertical,
        demand.mode,
        demand.location,
        demand.constraints.rules,
        demand.is_grouped(),
        demand.listing,
        options.sort,
        options.like.as_ref().map(|like| (&like.source, &like.listing.source_id)),
    ]);
    query.sort_all_objects();
    [query.to_string().as_bytes(), body].concat()
}
