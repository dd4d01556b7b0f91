use std::net::SocketAddr;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use iwant_conformance::Suite;
use iwant_webhook::outbound::Roots;
use url::Url;

use crate::output::{print, print_json};

#[derive(Args)]
pub(crate) struct Command {
    /// The server's address, or that of its MCP endpoint
    url: String,
    /// An agent's key. Without one, the checks that need it are skipped
    #[arg(long, env = "IWANT_API_KEY", hide_env_values = true)]
    key: Option<String>,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Words for which the server has several matches [default: common goods, tried in turn]
    #[arg(long, value_name = "WORDS")]
    query: Option<String>,
    /// An offer that can receive an interest
    #[arg(long, value_name = "URL")]
    offer_url: Option<Url>,
    /// An https URL that leads to --receiver-listen. Without one, deliveries are not checked
    #[arg(long, value_name = "URL")]
    receiver: Option<Url>,
    /// Where to take deliveries, in plain HTTP
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8099", requires = "receiver")]
    receiver_listen: SocketAddr,
    /// How long to wait for a delivery, and then for its retry
    #[arg(long, value_name = "TIME", default_value = "1m", requires = "receiver")]
    wait: humantime::Duration,
    /// A PEM file of further roots to trust
    #[arg(long, value_name = "FILE", env = "IWANT_OUTBOUND_CA")]
    ca: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Junit,
}

impl Command {
    pub(crate) async fn run(self) -> Result<()> {
        let roots = self.ca.map(Roots::from_pem_file).transpose()?.unwrap_or_default();
        let mut suite = Suite::new(self.url).roots(roots).wait(self.wait.into());
        if let Some(key) = self.key {
            suite = suite.key(key);
        }
        if let Some(words) = self.query {
            suite = suite.query(words);
        }
        if let Some(url) = self.offer_url {
            suite = suite.offer_url(url);
        }
        if let Some(url) = self.receiver {
            suite = suite.receiver(url, self.receiver_listen);
        }
        let report = suite.run().await?;
        let printed = match if self.json { Format::Json } else { self.format } {
            Format::Text => print(&report),
            Format::Json => print_json(&report),
            Format::Junit => print(report.to_junit()),
        };
        // A reader that left early must not turn a failure into a success.
        ensure!(report.conforms(), "the server breaks a MUST");
        printed
    }
}
