//! `iwant seller`.

use anyhow::{Result, ensure};
use clap::Subcommand;
use iwant_app::{Base, Settings, interests};
use iwant_service::interests::{Interests, NewSeller, Seller};
use iwant_store::interests::SellerStatus;

use crate::output::{print, print_json, table};

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Add a seller or change their address, and ask them by mail whether they want interests
    Add {
        /// What the `seller` field of their listings holds
        id: String,
        /// Where they receive interests
        #[arg(long, value_name = "ADDRESS")]
        email: String,
        /// Attest that they have agreed, and own the address. No mail is sent
        #[arg(long)]
        verified: bool,
    },
    /// List the sellers
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Remove a seller, and decline their open interests. An opt-out is remembered
    Remove {
        /// The seller's id
        id: String,
    },
}

impl Command {
    pub(crate) async fn run(self, settings: Settings) -> Result<()> {
        let base = Base::open(settings).await?;
        let interests = interests::open(&base);
        match self {
            Self::Add { id, email, verified } => {
                let status = interests
                    .add_sellers(&[NewSeller { id: id.clone(), email, verified }])
                    .await?[0];
                if !interests::mail_arrives(&base.settings) {
                    eprintln!("No seller is reachable until IWANT_SMTP_URL is set.");
                }
                print(match status {
                    SellerStatus::Invited => {
                        format!("{id} is invited by mail, and is reachable once they agree.")
                    }
                    SellerStatus::Reachable => format!("{id} is reachable."),
                    SellerStatus::OptedOut => format!(
                        "{id} has opted out. Only they can undo that, by the link in our mail."
                    ),
                    _ => format!(
                        "Mail to {id} bounced. Give another address or, if that one works again, remove them first."
                    ),
                })
            }
            Self::List { json: true } => print_json(&all(&interests).await?),
            Self::List { json: false } => list(all(&interests).await?),
            Self::Remove { id } => {
                ensure!(
                    interests.remove_seller(&id).await?,
                    "there is no seller {id:?}; `iwant seller list` names them"
                );
                Ok(())
            }
        }
    }
}

async fn all(interests: &Interests) -> Result<Vec<Seller>> {
    let mut sellers: Vec<Seller> = Vec::new();
    loop {
        let page = interests.sellers(sellers.last().map(|last| last.id.as_str())).await?;
        if page.is_empty() {
            return Ok(sellers);
        }
        sellers.extend(page);
    }
}

fn list(sellers: Vec<Seller>) -> Result<()> {
    if sellers.is_empty() {
        eprintln!("There are no sellers. `iwant seller add ID --email ADDRESS` adds one.");
        return Ok(());
    }
    let mut table = table(["ID", "EMAIL", "STATUS", "SINCE"]);
    for Seller { id, email, status, updated_at } in sellers {
        table.add_row([&id, email.as_str(), status.as_str(), &updated_at.to_string()]);
    }
    print(table.trim_fmt())
}
