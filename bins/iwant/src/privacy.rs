//! `iwant privacy`.

use anyhow::Result;
use clap::{Args, Subcommand};
use iwant_app::{Base, Settings, interests};

use crate::output::{print, print_json};

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Print, as JSON, all that is kept about an address
    Export(Person),
    /// Erase it. An opt-out or a block stays, as a keyed hash
    Erase(Person),
}

#[derive(Args)]
#[group(required = true, multiple = false)]
pub(crate) struct Person {
    /// The person's e-mail address
    address: Option<String>,
    /// The same, as `iwant seller add` takes it
    #[arg(long, value_name = "ADDRESS")]
    email: Option<String>,
}

impl Command {
    pub(crate) async fn run(self, settings: Settings) -> Result<()> {
        let (Self::Export(person) | Self::Erase(person)) = &self;
        let address =
            person.address.as_deref().or(person.email.as_deref()).unwrap_or_default().parse()?;
        let privacy = interests::privacy(&Base::open(settings).await?);
        match self {
            Self::Export(_) => print_json(&privacy.export(&address).await?),
            Self::Erase(_) => {
                let erased = privacy.erase(&address).await?.into_iter();
                let counts: Vec<_> =
                    erased.map(|(kind, count)| format!("{kind}: {count}.")).collect();
                print(format_args!("Erased. {}", counts.join(" ")))
            }
        }
    }
}
