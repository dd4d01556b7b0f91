//! The iwant command line.

mod backup;
mod catalogue;
mod conformance;
mod doctor;
mod interests;
mod key;
mod listen;
mod mcp;
mod output;
mod privacy;
mod report;
mod search;
mod secret_key;
mod seller;
mod supply;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory as _, Parser, Subcommand};
use iwant_app::process::{exit, start_logging};
use iwant_app::{Settings, demo};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Manages an iwant server's data, whether or not the server is running.
///
/// It takes the same settings as the server: IWANT_* variables, which override iwant.toml.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Work on the demo's data in place of the real data
    #[arg(long, global = true, help_heading = "Global options")]
    demo: bool,
    /// The settings file [default: iwant.toml, if there is one]
    #[arg(
        long,
        global = true,
        value_name = "FILE",
        env = "IWANT_CONFIG",
        help_heading = "Global options"
    )]
    config: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    /// Create, list, rotate and revoke API keys
    #[command(subcommand)]
    Key(key::Command),
    /// Import feeds, keep them fresh, and export listings
    #[command(subcommand)]
    Supply(supply::Command),
    /// Search the supply as an agent would
    Search(Box<search::Command>),
    /// Say what is sold, as an agent is told it
    Catalogue {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print the matches of watches as they come, or forward them to a local URL
    Listen(listen::Command),
    /// Add, list and remove the sellers who receive interests
    #[command(subcommand)]
    Seller(seller::Command),
    /// Look after interests: reports of abuse, failed mail, blocks and wording
    #[command(subcommand)]
    Interests(interests::Command),
    /// Export or erase what is kept about a person
    #[command(subcommand)]
    Privacy(privacy::Command),
    /// Serve the tools over standard input and output, as a local agent with no key
    Mcp,
    /// Check any server against the demand protocol and the offer profile
    Conformance(Box<conformance::Command>),
    /// Show the demand that nobody met, and the funnel from match to purchase
    Report(report::Command),
    /// Check the settings, the store, the index, mail and sources, and say what to fix
    Doctor {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Write all data to a file, even while the server runs
    Backup {
        /// The file to write, such as iwant-backup.jsonl.gz
        file: PathBuf,
    },
    /// Fill a store that nothing is using from a backup of either database
    Restore(backup::Restore),
    /// Rotate the key that protects stored secrets
    #[command(subcommand)]
    SecretKey(secret_key::Command),
    /// Print a script that completes these commands in a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[tokio::main]
async fn main() -> ExitCode {
    exit(
        run(Arguments::parse())
            .await
            .or_else(output::forgive_closed_pipe)
            .map_err(output::with_cause),
    )
}

async fn run(Arguments { command, demo, config }: Arguments) -> Result<()> {
    let settings = || -> Result<Settings> {
        let mut settings = Settings::load(config.as_deref())?;
        if demo {
            demo::isolate(&mut settings);
        }
        start_logging(&settings)?;
        Ok(settings)
    };
    match command {
        Command::Key(command) => command.run(settings()?).await,
        Command::Supply(command) => command.run(settings()?).await,
        Command::Search(command) => command.run(settings()?).await,
        Command::Catalogue { json } => catalogue::run(settings()?, json).await,
        Command::Listen(command) => command.run(settings).await,
        Command::Seller(command) => command.run(settings()?).await,
        Command::Interests(command) => command.run(settings()?).await,
        Command::Privacy(command) => command.run(settings()?).await,
        Command::Mcp => mcp::run(settings()?).await,
        Command::Conformance(command) => command.run().await,
        Command::Report(command) => command.run(settings()?).await,
        Command::Doctor { json } => {
            doctor::run(settings().map_err(|error| error.to_string()), json).await
        }
        Command::Backup { file } => backup::backup(settings()?, &file).await,
        Command::Restore(command) => command.run(settings()?).await,
        Command::SecretKey(command) => command.run(settings()?).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "iwant", &mut script);
            output::print(String::from_utf8(script)?)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_commands_are_well_formed() {
        Arguments::command().debug_assert();
    }
}
