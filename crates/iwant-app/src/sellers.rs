//! An embedder's sellers.

use iwant_service::interests::NewSeller;

use crate::interests::open;
use crate::{App, Result, Seller, SellerStatus};

impl App {
    /// Adds the seller whom listings name as `id`, or changes their address. Unless you attest
    /// that they have agreed to receive interests, they are asked by mail.
    ///
    /// # Errors
    ///
    /// If the id is empty or the address is none.
    pub async fn add_seller(
        &self,
        id: &str,
        email: &str,
        has_agreed: bool,
    ) -> Result<SellerStatus> {
        let seller = NewSeller { id: id.into(), email: email.into(), verified: has_agreed };
        Ok(open(self.base()).add_sellers(&[seller]).await?[0])
    }

    /// A page of the sellers whose id comes after `after`. The last one is empty.
    ///
    /// # Errors
    ///
    /// If the store fails.
    pub async fn sellers(&self, after: Option<&str>) -> Result<Vec<Seller>> {
        Ok(open(self.base()).sellers(after).await?)
    }

    /// Removes a seller, and declines their open interests. Returns whether there was one.
    ///
    /// # Errors
    ///
    /// If the store fails.
    pub async fn remove_seller(&self, id: &str) -> Result<bool> {
        Ok(open(self.base()).remove_seller(id).await?)
    }
}
