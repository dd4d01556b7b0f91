//! `iwant interests`.

use std::fs::{self, File};
use std::io::{ErrorKind, Write as _};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use clap::Subcommand;
use iwant_app::interests::{self, DEFAULT_TEMPLATES};
use iwant_app::{Base, Settings};
use iwant_service::interests::{AbuseReport, BlockedBuyer};
use iwant_store::people::{MailFilter, UnsentMail};
use serde_json::{Map, json};

use crate::output::{print, print_json, table};

/// Reports, blocks or failed mails that are shown, at most.
const SHOWN: usize = 500;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Count the interests by status, and list the mail that has failed
    Status {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// List sellers' reports of abuse, the latest first
    Reports {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Queue the mail that was given up again
    RetryMail,
    /// Keep a buyer from sending interests
    Block {
        /// Their e-mail address, or the id of a report about them
        buyer: String,
    },
    /// List the blocks: yours, and those that sellers' reports have set
    Blocks {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Lift a block
    Unblock {
        /// Their e-mail address, or the id of a block or of a report about them
        buyer: String,
    },
    /// Take no new interests. Those that sellers have go on
    Pause,
    /// Take interests again
    Resume,
    /// Write the templates of all pages and mails, to be reworded. Existing files are kept
    Templates {
        /// The folder to write to, which the setting interests.templates then names
        folder: PathBuf,
    },
}

impl Command {
    pub(crate) async fn run(self, settings: Settings) -> Result<()> {
        let base = || Base::open(settings.clone());
        let flow = async || base().await.map(|base| interests::open(&base));
        match self {
            Self::Status { json } => status(&base().await?, json).await,
            Self::Reports { json: true } => print_json(&flow().await?.reports(SHOWN).await?),
            Self::Reports { json: false } => list_reports(flow().await?.reports(SHOWN).await?),
            Self::RetryMail => {
                let Base { store, context, .. } = base().await?;
                print(format_args!(
                    "Queued again: {}",
                    store.retry_failed_mail(context.now()).await?
                ))
            }
            Self::Block { buyer } => Ok(flow().await?.set_blocked(&buyer, true).await?),
            Self::Blocks { json: true } => print_json(&flow().await?.blocks(SHOWN).await?),
            Self::Blocks { json: false } => list_blocks(flow().await?.blocks(SHOWN).await?),
            Self::Unblock { buyer } => Ok(flow().await?.set_blocked(&buyer, false).await?),
            Self::Pause => Ok(flow().await?.set_paused(true).await?),
            Self::Resume => Ok(flow().await?.set_paused(false).await?),
            Self::Templates { folder } => write_templates(&folder)
                .with_context(|| format!("cannot write to {}", folder.display())),
        }
    }
}

async fn status(base: &Base, as_json: bool) -> Result<()> {
    let is_paused = interests::open(base).is_paused().await?;
    let counts = base.store.interest_counts().await?;
    let queued = base.store.queued_mail().await?;
    let delayed = base.store.unsent_mail(MailFilter::Delayed, SHOWN).await?;
    let failed = base.store.unsent_mail(MailFilter::GivenUp, SHOWN).await?;
    if as_json {
        let counts: Map<_, _> =
            counts.into_iter().map(|(status, count)| (status.to_string(), count.into())).collect();
        return print_json(
            &json!({"paused": is_paused, "interests": counts, "queued_mail": queued, "delayed_mail": delayed, "failed_mail": failed}),
        );
    }
    print(if is_paused { "New interests: paused" } else { "New interests: taken" })?;
    counts.iter().try_for_each(|(status, count)| print(format_args!("{status}: {count}")))?;
    print(format_args!("Mail waiting to leave: {queued}"))?;
    list_mail("Failing, and still being tried", delayed)?;
    list_mail("Given up, until `iwant interests retry-mail`", failed)
}

fn list_mail(title: &str, mail: Vec<UnsentMail>) -> Result<()> {
    if mail.is_empty() {
        return Ok(());
    }
    let mut table = table(["WRITTEN", "KIND", "SELLER", "ATTEMPTS", "REASON"]);
    for UnsentMail { created_at, kind, seller, attempts, reason, .. } in mail {
        table.add_row([
            created_at.to_string(),
            kind,
            seller.unwrap_or_default(),
            attempts.to_string(),
            reason.unwrap_or_default(),
        ]);
    }
    print(format_args!("\n{title}:\n{}", table.trim_fmt()))
}

fn list_blocks(blocks: Vec<BlockedBuyer>) -> Result<()> {
    if blocks.is_empty() {
        eprintln!("There are no blocks.");
        return Ok(());
    }
    let mut table = table(["ID", "SINCE", "KEPT FROM", "REPORT"]);
    for BlockedBuyer { id, since, seller, report, .. } in blocks {
        let since = since.map(|since| since.to_string()).unwrap_or_default();
        table.add_row([
            id,
            since,
            seller.unwrap_or_else(|| "all sellers".into()),
            report.unwrap_or_default(),
        ]);
    }
    print(table.trim_fmt())
}

fn list_reports(reports: Vec<AbuseReport>) -> Result<()> {
    if reports.is_empty() {
        eprintln!("There are no reports.");
        return Ok(());
    }
    let mut table = table(["ID", "REPORTED", "SELLER", "REASON", "MESSAGE", "NOTE"]);
    for AbuseReport { id, reported_at, seller, reason, message, note, .. } in reports {
        table.add_row([
            id,
            reported_at.to_string(),
            seller,
            reason,
            message.unwrap_or_default(),
            note,
        ]);
    }
    print(table.trim_fmt())
}

fn write_templates(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    for (name, source) in DEFAULT_TEMPLATES {
        match File::create_new(folder.join(name)) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => eprintln!("Kept your {name}"),
            file => file?.write_all(source.as_bytes())?,
        }
    }
    eprintln!(
        "Delete the files that you do not change, and set interests.templates to this folder."
    );
    Ok(())
}
