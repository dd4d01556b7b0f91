use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use anyhow::{Result, ensure};
use clap::Args;
use iwant_app::{Random, Settings};
use iwant_client::Client;
use iwant_core::WatchId;
use iwant_core::watch::{Event, EventType};
use iwant_service::SystemRandom;
use iwant_webhook::outbound::{AddressGuard, Roots, Sender};
use iwant_webhook::{Request, Transport as _};
use url::Url;

use crate::output::print;

const POLL: Duration = Duration::from_secs(1);

#[derive(Args)]
pub(crate) struct Command {
    /// The watch to follow [default: all of the key's]
    watch_id: Option<WatchId>,
    /// The agent's key
    #[arg(long, env = "IWANT_API_KEY", hide_env_values = true)]
    key: String,
    /// The server's address [default: that of the settings]
    #[arg(long, value_name = "URL")]
    server: Option<String>,
    /// The end user whose watches to follow, as in X-IWant-User
    #[arg(long, value_name = "REFERENCE")]
    user: Option<String>,
    /// Post each event of matches here, signed as a webhook is
    #[arg(long, value_name = "URL")]
    forward_to: Option<Url>,
    /// The secret to sign with [default: a new one, which is printed]
    #[arg(long, value_name = "SECRET", requires = "forward_to")]
    secret: Option<String>,
    /// Leave out what happened before now
    #[arg(long, conflicts_with = "once")]
    new: bool,
    /// Exit after the events that there are
    #[arg(long)]
    once: bool,
    /// Print each event as one line of JSON
    #[arg(long)]
    json: bool,
    /// A PEM file of further roots to trust
    #[arg(long, value_name = "FILE", env = "IWANT_OUTBOUND_CA")]
    ca: Option<PathBuf>,
}

impl Command {
    pub(crate) async fn run(self, settings: impl FnOnce() -> Result<Settings>) -> Result<()> {
        let roots = self.ca.as_ref().map(Roots::from_pem_file).transpose()?.unwrap_or_default();
        let server = match &self.server {
            Some(server) => server.clone(),
            None => settings()?.public_url().into(),
        };
        let http = roots.client_builder()?.redirect(reqwest::redirect::Policy::none()).build()?;
        let mut client = Client::builder(server).key(&self.key).http_client(http).build()?;
        if let Some(user) = &self.user {
            client = client.for_user(user)?;
        }
        let forwarder =
            self.forward_to.clone().map(|url| Forwarder::new(url, self.secret.clone(), &roots));
        self.follow(&client, forwarder.transpose()?).await
    }

    async fn follow(&self, client: &Client, forwarder: Option<Forwarder>) -> Result<()> {
        let (mut cursor, mut has_caught_up, mut refused) = (None, false, 0);
        loop {
            let page = match client.events(self.watch_id, cursor.as_deref()).await {
                Ok(page) => page,
                // A server that has answered before is probably restarting.
                Err(error)
                    if has_caught_up && error.kind().is_none_or(|kind| kind.is_retryable()) =>
                {
                    eprintln!("{error}; trying again");
                    tokio::time::sleep(POLL).await;
                    continue;
                }
                Err(error) => return Err(error.into()),
            };
            for record in page.events.iter().filter(|_| has_caught_up || !self.new) {
                let json = serde_json::to_string(&record.body)?;
                print(if self.json { json.clone() } else { describe(&record.body) })?;
                if let Some(forwarder) =
                    forwarder.as_ref().filter(|_| record.body.kind == EventType::Matches)
                {
                    refused += u32::from(!forwarder.forward(&record.body, json).await);
                }
            }
            cursor = page.next_cursor.or(cursor);
            if page.has_more {
                continue;
            }
            if self.once {
                ensure!(refused == 0, "the receiver did not take {refused} of the events");
                return Ok(());
            }
            if !std::mem::replace(&mut has_caught_up, true) {
                eprintln!("Waiting for events. Ctrl-C stops.");
            }
            tokio::time::sleep(POLL).await;
        }
    }
}

fn describe(event: &Event) -> String {
    let what = match (event.kind, &event.reason) {
        (EventType::Paused, Some(reason)) => format!("paused. {reason}"),
        (_, Some(ending)) => ending.clone(),
        _ if event.is_test => "a test event".into(),
        _ if event.new_match_count == 1 => "1 match".into(),
        _ => format!("{} matches", event.new_match_count),
    };
    let matches = event.matches.iter().map(|found| {
        let price = found.price_currency.map(|currency| currency.format(found.price_cents));
        format!(
            "  {:.2} {:>10}  {}  {}",
            found.score,
            price.unwrap_or_default(),
            found.title,
            found.url
        )
    });
    let heading = format!("{}  {:?}: {what}", event.generated_at, event.query);
    let lines = std::iter::once(heading).chain(matches);
    // The text is a stranger's, and must not steer the terminal.
    lines.map(|line| line.replace(char::is_control, " ")).collect::<Vec<_>>().join("\n")
}

struct Forwarder {
    sender: Sender,
    url: Url,
    secret: String,
}

impl Forwarder {
    fn new(url: Url, secret: Option<String>, roots: &Roots) -> Result<Self> {
        let example = "http://localhost:3000/hook";
        ensure!(
            matches!(url.scheme(), "http" | "https"),
            "--forward-to needs a full URL, such as {example}"
        );
        let secret = secret.unwrap_or_else(|| {
            let secret = iwant_webhook::new_secret((&SystemRandom as &dyn Random).bytes());
            eprintln!("Signing with {secret}");
            secret
        });
        // Whoever runs the command chose the address, so there is nobody to guard against.
        let anywhere = AddressGuard::allowing(["0.0.0.0/0".parse()?, "::/0".parse()?]);
        Ok(Self { sender: Sender::new(anywhere, roots)?, url, secret })
    }

    /// Returns whether the receiver took the event.
    async fn forward(&self, event: &Event, body: String) -> bool {
        let request = Request::signed(
            self.url.clone(),
            event.kind.as_str(),
            body,
            &self.secret,
            SystemTime::now(),
        );
        let answer = self.sender.send(request).await;
        match answer {
            Ok(status) => eprintln!("Forwarded {}: HTTP {status}", event.event_id),
            Err(failure) => eprintln!("Could not forward {}: {failure}", event.event_id),
        }
        matches!(answer, Ok(200..300))
    }
}
