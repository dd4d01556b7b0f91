//! `iwant supply`.

use std::io::{self, BufWriter};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Subcommand;
use iwant_app::{Base, Settings};
use iwant_supply::{Feed, Import};

use crate::output::print;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Add and update listings from a feed
    Import {
        /// The feed
        file: PathBuf,
        /// The name that the feed's matches carry
        #[arg(long, value_name = "NAME")]
        source: String,
    },
    /// Print a source's listings as JSON Lines
    Export {
        /// The source's name
        #[arg(long, value_name = "NAME")]
        source: String,
    },
}

impl Command {
    pub(crate) async fn run(self, settings: Settings) -> Result<()> {
        let Base { store, context, .. } = Base::open(settings).await?;
        match self {
            Self::Import { file, source } => {
                let report = Import::new(source)
                    .run(store.as_ref(), Feed::open(file)?, context.now())
                    .await?;
                print(&report)?;
                ensure!(report.is_success(), "the feed was not imported whole");
            }
            Self::Export { source } => {
                iwant_supply::export(store.as_ref(), &source, BufWriter::new(io::stdout())).await?;
            }
        }
        Ok(())
    }
}
