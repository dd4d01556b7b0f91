//! `iwant key`.

use anyhow::Result;
use clap::{Args, Subcommand};
use iwant_app::{Base, Keys, Role, Settings};
use iwant_store::keys::Key;

use crate::output::{print, print_json, table};

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Make a key and print it. It cannot be shown again
    Create {
        /// Your name for the key
        name: String,
        /// Make a key that pushes the listings of this source, in place of an agent's key
        #[arg(long, value_name = "NAME")]
        source: Option<String>,
        /// Make a key that manages the server, in place of an agent's key
        #[arg(long, conflicts_with = "source")]
        operator: bool,
        #[command(flatten)]
        limits: Limits,
    },
    /// List the keys, without their secrets
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Give a key a new secret and print it. The agent keeps its Wants and watches
    Rotate {
        /// The key's name
        name: String,
    },
    /// End a key for good
    Revoke {
        /// The key's name
        name: String,
    },
    /// Set a key's own limits. One that is left out goes back to the server's setting
    Limit {
        /// The key's name
        name: String,
        #[command(flatten)]
        limits: Limits,
    },
}

#[derive(Args)]
pub(crate) struct Limits {
    /// Requests a minute; 0 is no limit
    #[arg(long, value_name = "N")]
    rate_limit: Option<u32>,
    /// Active watches, for the key and for each of its users
    #[arg(long, value_name = "N")]
    max_watches: Option<u32>,
    /// Active watches of the key and all its users together
    #[arg(long, value_name = "N")]
    max_total_watches: Option<u32>,
}

impl Limits {
    async fn set(self, keys: &Keys, name: &str) -> Result<()> {
        keys.set_limits(name, self.rate_limit, self.max_watches).await?;
        Ok(keys.set_total_watches(name, self.max_total_watches).await?)
    }
}

impl Command {
    pub(crate) async fn run(self, settings: Settings) -> Result<()> {
        let keys = Base::open(settings).await?.keys();
        match self {
            Self::Create { name, source, operator, limits } => {
                source.as_deref().map(iwant_supply::check_source_name).transpose()?;
                let plain = if operator { Role::Operator } else { Role::Agent };
                let secret = keys
                    .create(&name, source.map_or(plain, |source| Role::Supplier { source }))
                    .await?;
                limits.set(&keys, &name).await?;
                print(secret)
            }
            Self::List { json: true } => print_json(&keys.list().await?),
            Self::List { json: false } => list(keys.list().await?),
            Self::Rotate { name } => print(keys.rotate(&name).await?),
            Self::Revoke { name } => Ok(keys.revoke(&name).await?),
            Self::Limit { name, limits } => limits.set(&keys, &name).await,
        }
    }
}

pub(crate) fn list(keys: Vec<Key>) -> Result<()> {
    if keys.is_empty() {
        eprintln!("There are no keys. `iwant key create NAME` makes one.");
        return Ok(());
    }
    let mut table =
        table(["NAME", "ROLE", "AGENT", "RATE", "WATCHES", "TOTAL", "CREATED", "REVOKED"]);
    for key in keys {
        let limit = |own: Option<u32>| own.map_or("default".to_owned(), |own| own.to_string());
        let role = match &key.role {
            Role::Supplier { source } => format!("source {source}"),
            other => format!("{other:?}").to_lowercase(),
        };
        let (rate, watches) = (limit(key.rate_limit_per_minute), limit(key.max_watches));
        let revoked = key.revoked_at.map(|time| time.to_string()).unwrap_or_default();
        table.add_row([
            key.name,
            role,
            key.agent,
            rate,
            watches,
            limit(key.max_total_watches),
            key.created_at.to_string(),
            revoked,
        ]);
    }
    print(table.trim_fmt())
}
