//! `iwant report`.

use std::io::Write as _;

use anyhow::Result;
use clap::Args;
use iwant_app::{App, Settings};
use iwant_service::reports::{Report, Sheet, USUAL_DAYS};

use crate::output::{print, print_json, table};

/// What a terminal shows of each table.
const MOST_ROWS: usize = 25;

#[derive(Args)]
pub(crate) struct Command {
    /// The period, in days of UTC up to today
    #[arg(long, value_name = "N", default_value_t = USUAL_DAYS)]
    days: u32,
    /// Print JSON, with amounts in minor units
    #[arg(long)]
    json: bool,
    /// Print one table as CSV
    #[arg(long, value_name = "TABLE", value_parser = Sheet::NAMES, conflicts_with = "json")]
    #[arg(num_args = 0..=1, default_missing_value = "unmet")]
    csv: Option<String>,
}

impl Command {
    pub(crate) async fn run(self, settings: Settings) -> Result<()> {
        let report = App::builder(settings).build().await?.report(self.days).await?;
        match self.csv {
            Some(name) => Ok(std::io::stdout().write_all(&report.sheet(&name)?.csv()?)?),
            None if self.json => print_json(&report),
            None => show(&report),
        }
    }
}

fn show(report: &Report) -> Result<()> {
    let Report { since, smallest_group, demand, .. } = report;
    let (wants, searches) = (demand.wants, demand.searches);
    print(format_args!("Since {since}"))?;
    print(format_args!("Wants: {}, of which {} unmet", wants.total, wants.unmet))?;
    print(format_args!("Searches: {}, of which {} unmet", searches.total, searches.unmet))?;
    for name in Sheet::NAMES {
        let Sheet { title, header, rows } = report.sheet(name)?;
        if rows.is_empty() {
            let members = if matches!(name, "unmet" | "rules") {
                "callers (keys, or users in X-IWant-User)"
            } else {
                "Wants"
            };
            print(format_args!("\n{title}: no group has {smallest_group} {members} yet"))?;
            continue;
        }
        let mut table = table([]);
        table
            .set_header(header.iter().map(|name| name.to_uppercase()))
            .add_rows(rows.iter().take(MOST_ROWS));
        print(format_args!("\n{title}\n{}", table.trim_fmt()))?;
        if rows.len() > MOST_ROWS {
            print(format_args!(" and {} more; --csv {name} has them all", rows.len() - MOST_ROWS))?;
        }
    }
    Ok(())
}
