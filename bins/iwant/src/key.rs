//! `iwant key`.

use anyhow::Result;
use clap::{Args, Subcommand, ValueEnum};
use iwant_app::{Base, Grant, Keys, Role, Settings};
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
        /// Let the source's key see totals of what buyers are waiting for
        #[arg(long, requires = "source", conflicts_with = "operator")]
        sees_demand: bool,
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
        #[arg(required_unless_present = "unapproved")]
        name: Option<String>,
        /// End every self-registered key that you have not approved
        #[arg(long, conflicts_with = "name")]
        unapproved: bool,
    },
    /// Let a source's key see demand, or vouch for a self-registered key
    Grant(Granting),
    /// Take a grant back
    Withdraw(Granting),
    /// Set a key's own limits. One that is left out goes back to the server's setting
    Limit {
        /// The key's name
        name: String,
        #[command(flatten)]
        limits: Limits,
    },
}

#[derive(Args)]
pub(crate) struct Granting {
    /// The key's name
    name: String,
    /// The grant
    grant: GrantName,
}

#[derive(Clone, Copy, ValueEnum)]
enum GrantName {
    /// A source's key sees totals of what buyers are waiting for
    SeesDemand,
    /// A self-registered key has the usual limits, and its Wants count in those totals
    Approved,
}

impl Granting {
    async fn set(self, keys: &Keys, is_given: bool) -> Result<()> {
        let grant = match self.grant {
            GrantName::SeesDemand => Grant::SeesDemand,
            GrantName::Approved => Grant::Approved,
        };
        Ok(keys.set_grant(&self.name, grant, is_given).await?)
    }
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
            Self::Create { name, source, sees_demand, operator, limits } => {
                source.as_deref().map(iwant_supply::check_source_name).transpose()?;
                let plain = if operator { Role::Operator } else { Role::Agent };
                let secret = keys
                    .create(&name, source.map_or(plain, |source| Role::Supplier { source }))
                    .await?;
                limits.set(&keys, &name).await?;
                if sees_demand {
                    keys.set_grant(&name, Grant::SeesDemand, true).await?;
                }
                print(secret)
            }
            Self::List { json: true } => print_json(&keys.list().await?),
            Self::List { json: false } => list(keys.list().await?),
            Self::Rotate { name } => print(keys.rotate(&name).await?),
            Self::Revoke { name: Some(name), .. } => Ok(keys.revoke(&name).await?),
            Self::Revoke { name: None, .. } => revoke_guests(&keys).await,
            Self::Grant(granting) => granting.set(&keys, true).await,
            Self::Withdraw(granting) => granting.set(&keys, false).await,
            Self::Limit { name, limits } => limits.set(&keys, &name).await,
        }
    }
}

async fn revoke_guests(keys: &Keys) -> Result<()> {
    let mut guests = keys.list().await?;
    guests.retain(|key| key.is_guest() && key.revoked_at.is_none());
    for guest in &guests {
        keys.revoke(&guest.name).await?;
    }
    print(format!("Keys revoked: {}", guests.len()))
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
            Role::Supplier { source } if key.sees_demand => format!("source {source}, sees demand"),
            Role::Supplier { source } => format!("source {source}"),
            _ if key.is_guest() => "self-registered".into(),
            _ if key.is_self_registered() => "self-registered, approved".into(),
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
