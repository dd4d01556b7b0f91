//! The operator's list of sellers (rule 4).

use std::collections::HashSet;
use std::sync::Arc;

use iwant_core::text::clean_line;
use iwant_core::wire::check_length;
use iwant_core::{Error, Result, Timestamp, limits};
use iwant_mail::EmailAddress;
use iwant_store::interests::{SellerRecord, SellerStatus};
use iwant_store::people::MailRecord;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Interests;
use super::letters::invitation;
use crate::Operator;
use crate::operation::{Effect, Method, Operation};

/// Sellers in one request, or one page of the list.
const BATCH: usize = 1000;
const SEALED_AS: &str = "seller";

/// A seller to add, or to give another address.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[expect(missing_debug_implementations, reason = "it must not end up in a log")]
pub struct NewSeller {
    /// What the seller field of their listings holds.
    pub id: String,
    /// Where they receive interests.
    pub email: String,
    /// The operator attests that they agreed, and own the address. If not, they are asked by mail.
    #[serde(default)]
    pub verified: bool,
}

/// A seller, as the operator sees them.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Seller {
    /// What the seller field of their listings holds.
    pub id: String,
    /// Where they receive interests.
    #[schemars(with = "String")]
    pub email: EmailAddress,
    /// invited, reachable, opted_out or undeliverable.
    #[schemars(with = "String")]
    pub status: SellerStatus,
    /// When the status or the address last changed.
    pub updated_at: Timestamp,
}

#[derive(Deserialize, JsonSchema)]
struct Additions {
    #[schemars(length(max = BATCH))]
    sellers: Vec<NewSeller>,
}

#[derive(Serialize, JsonSchema)]
struct Added {
    /// In the order given.
    sellers: Vec<AddedSeller>,
}

#[derive(Serialize, JsonSchema)]
struct AddedSeller {
    id: String,
    /// invited, reachable, opted_out or undeliverable.
    status: &'static str,
}

#[derive(Deserialize, JsonSchema)]
struct Position {
    /// The next_after of the page before.
    after: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Listed {
    sellers: Vec<Seller>,
    /// Set if there may be more.
    next_after: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Removals {
    #[schemars(length(max = BATCH))]
    ids: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Removed {
    /// How many of the ids named a seller.
    removed: usize,
}

impl Interests {
    /// Adds sellers, all or none, and returns their statuses.
    ///
    /// # Errors
    ///
    /// `invalid_params`, naming the first that is wrong.
    pub async fn add_sellers(&self, sellers: &[NewSeller]) -> Result<Vec<SellerStatus>> {
        check_batch("sellers", sellers.len())?;
        let (mut additions, mut ids) = (Vec::new(), HashSet::new());
        for (position, seller) in sellers.iter().enumerate() {
            let place =
                if sellers.len() > 1 { format!("sellers[{position}].") } else { String::new() };
            let addition = self
                .addition(seller)
                .map_err(|error| Error::new(error.kind(), format!("{place}{error}")))?;
            if !ids.insert(addition.0.id.clone()) {
                return Err(Error::invalid(
                    &format!("{place}id"),
                    "is in this batch twice; give each seller once",
                ));
            }
            additions.push(addition);
        }
        Ok(self.store.add_sellers(&additions).await?)
    }

    /// A page of the sellers whose id comes after `after`. The last one is empty.
    pub async fn sellers(&self, after: Option<&str>) -> Result<Vec<Seller>> {
        self.store
            .sellers(after, BATCH)
            .await?
            .into_iter()
            .map(|record| self.seller(record))
            .collect()
    }

    /// Removes a seller, and declines what is open. Returns whether there was one.
    pub async fn remove_seller(&self, id: &str) -> Result<bool> {
        let id = clean_line(id, limits::NAME_CHARS);
        let was_there = self.store.remove_seller(&id).await?.is_some();
        self.catch_up_with_seller(&id).await?;
        Ok(was_there)
    }

    pub(super) fn seller(&self, record: SellerRecord) -> Result<Seller> {
        let email = self.address_of(&record)?;
        Ok(Seller { id: record.id, email, status: record.status, updated_at: record.updated_at })
    }

    pub(super) fn address_of(&self, seller: &SellerRecord) -> Result<EmailAddress> {
        self.secrets.unseal(SEALED_AS, &seller.sealed)
    }

    /// Ends at once whatever a seller's change has ended. Were this cut short, the timer and
    /// every reader would still find that the seller has left.
    pub(super) async fn catch_up_with_seller(&self, seller: &str) -> Result<()> {
        for record in self.store.interests_of_seller(seller).await? {
            if !record.status.is_final() {
                self.catch_up(&record).await?;
            }
        }
        Ok(())
    }

    fn addition(&self, seller: &NewSeller) -> Result<(SellerRecord, MailRecord)> {
        check_length("id", &seller.id, limits::NAME_CHARS)?;
        // Cleaned as a listing's `seller` is, so that the two meet.
        let id = clean_line(&seller.id, limits::NAME_CHARS);
        if id.is_empty() {
            return Err(Error::invalid("id", "is empty; give the `seller` of their listings"));
        }
        let email: EmailAddress = seller.email.parse()?;
        // Derived, so that the link with which they opted out works if they are added again.
        let handle = self.secrets.derived_id("seller", &format!("{id}\0{}", email.mailbox()));
        let invitation = invitation(&self.secrets, &handle, &email)?;
        let record = SellerRecord {
            id,
            handle,
            address: self.secrets.mailbox(&email),
            status: if seller.verified { SellerStatus::Reachable } else { SellerStatus::Invited },
            sealed: self.secrets.seal(SEALED_AS, &email)?,
            updated_at: self.context.now(),
        };
        Ok((record, invitation))
    }
}

fn check_batch(name: &str, length: usize) -> Result<()> {
    let problem =
        || Error::invalid(name, format_args!("has {length} entries; send at most {BATCH} at once"));
    (length <= BATCH).then_some(()).ok_or_else(problem)
}

pub(super) fn operations(interests: &Arc<Interests>) -> [Operation; 3] {
    const ADD: &str = "Adds sellers or changes their addresses, all or none. One who is not verified is \
        asked by mail, once. An opt-out stays. \
        Example: {\"sellers\": [{\"id\": \"s-17\", \"email\": \"seller@example.com\"}]}";
    const REMOVE: &str =
        "Removes sellers, and declines their open interests. Example: {\"ids\": [\"s-17\"]}";
    [
        Operation::new("sellers.add", ADD, interests, add).route(Method::Post, "/sellers").batch(),
        Operation::new("sellers.list", "Lists the sellers by id. Example: {}", interests, list)
            .route(Method::Get, "/sellers"),
        Operation::new("sellers.remove", REMOVE, interests, remove)
            .route(Method::Post, "/sellers/remove")
            .effect(Effect::Destroys)
            .batch(),
    ]
}

async fn add(
    interests: &Interests,
    _: Operator,
    Additions { sellers }: Additions,
) -> Result<Added> {
    let statuses = interests.add_sellers(&sellers).await?;
    let added = |(seller, status): (NewSeller, SellerStatus)| AddedSeller {
        id: seller.id,
        status: status.as_str(),
    };
    Ok(Added { sellers: sellers.into_iter().zip(statuses).map(added).collect() })
}

async fn list(interests: &Interests, _: Operator, Position { after }: Position) -> Result<Listed> {
    let sellers = interests.sellers(after.as_deref()).await?;
    Ok(Listed { next_after: sellers.get(BATCH - 1).map(|last| last.id.clone()), sellers })
}

async fn remove(interests: &Interests, _: Operator, Removals { ids }: Removals) -> Result<Removed> {
    check_batch("ids", ids.len())?;
    let mut removed = 0;
    for id in &ids {
        removed += usize::from(interests.remove_seller(id).await?);
    }
    Ok(Removed { removed })
}
