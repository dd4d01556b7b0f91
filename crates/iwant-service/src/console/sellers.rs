use std::collections::BTreeMap;

use iwant_core::Result;
use iwant_store::interests::SellerRecord;
use iwant_store::people::MailFilter;
use serde_json::{Value, json};

use super::{Console, PAGE};

const MOST_BLOCKS: usize = 500;

impl Console {
    /// A page of sellers, with the state of the whole flow of interests.
    pub async fn sellers(&self, after: Option<&str>) -> Result<Value> {
        let page = self.offers.sellers(after, PAGE + 1).await?;
        let view = |seller: &SellerRecord| json!({"id": seller.id, "status": seller.status, "since": seller.updated_at});
        let mut failed_mail = self.offers.unsent_mail(MailFilter::Delayed, PAGE).await?;
        failed_mail.extend(self.offers.unsent_mail(MailFilter::GivenUp, PAGE).await?);
        let seller_counts = self.offers.seller_counts().await?.into_iter();
        Ok(json!({
            "sellers": page.iter().take(PAGE).map(view).collect::<Vec<_>>(),
            "next": page.get(PAGE).map(|_| &page[PAGE - 1].id),
            "seller_counts": seller_counts.map(|(status, count)| (status.as_str(), count)).collect::<BTreeMap<_, _>>(),
            "interest_counts": self.offers.interest_counts().await?,
            "is_paused": self.interests.is_paused().await?,
            "reports": self.interests.reports(PAGE).await?,
            "blocks": self.interests.blocks(MOST_BLOCKS).await?,
            "failed_mail": failed_mail,
        }))
    }

    /// Queues all failed mail again.
    pub async fn retry_mail(&self) -> Result<()> {
        Ok(self.offers.retry_failed_mail(self.context.now()).await.map(drop)?)
    }
}
