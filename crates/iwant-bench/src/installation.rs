//! iwant's binaries on a data folder of their own.

use std::net::TcpListener;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use iwant_app::Settings;
use iwant_webhook::outbound::Roots;
use reqwest::{Client, RequestBuilder};
use serde_json::Value;
use tempfile::TempDir;
use tokio::process::{Child, Command};

/// How often another process is asked whether it is done.
pub(crate) const POLL: Duration = Duration::from_millis(20);

/// A temporary data folder. `IWANT_*` settings of this process, such as a database, are passed on.
pub(crate) struct Installation {
    folder: TempDir,
    /// The value of `IWANT_MEANING`, where an empty one is the default model.
    pub(crate) meaning: String,
}

impl Installation {
    /// It goes by words alone.
    pub(crate) fn new() -> Result<Self> {
        Ok(Self { folder: TempDir::with_prefix("iwant-bench-")?, meaning: "off".into() })
    }

    /// It has the model that this process's settings name.
    pub(crate) fn with_meaning() -> Result<Self> {
        Ok(Self { meaning: Settings::load(None)?.meaning.unwrap_or_default(), ..Self::new()? })
    }

    /// Does all that is due, such as computing vectors.
    pub(crate) async fn work(&self) -> Result<()> {
        output(self.command("iwant-worker")?.arg("--once")).await.map(drop)
    }

    pub(crate) fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// One of the binaries, without a rate limit.
    pub(crate) fn command(&self, program: &str) -> Result<Command> {
        let program = std::env::current_exe()?.with_file_name(program);
        ensure!(
            program.with_extension(std::env::consts::EXE_EXTENSION).exists(),
            "{} is missing; run `cargo build --release --workspace`",
            program.display()
        );
        let mut command = Command::new(program);
        command.env("IWANT_DATA_DIR", self.folder()).env("IWANT_LOG", "warn");
        command.env("IWANT_MEANING", &self.meaning);
        command.env("IWANT_RATE_LIMIT_PER_MINUTE", "0").stdin(Stdio::null()).kill_on_drop(true);
        Ok(command)
    }

    pub(crate) async fn create_key(&self) -> Result<String> {
        output(self.command("iwant")?.args(["key", "create", "bench"])).await
    }

    pub(crate) async fn import(&self, listings: &Path, source: &str) -> Result<()> {
        let mut command = self.command("iwant")?;
        output(command.args(["supply", "import", "--source", source]).arg(listings)).await.map(drop)
    }

    /// Starts a server, and waits until it is ready.
    pub(crate) async fn serve(&self) -> Result<Server> {
        let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?.to_string();
        let mut process = self.command("iwant-server")?.env("IWANT_LISTEN", &address).spawn()?;
        let (url, client) = (format!("http://{address}"), client()?);
        while call(client.get(format!("{url}/v1/health"))).await.is_err() {
            ensure!(process.try_wait()?.is_none(), "the server ended");
            tokio::time::sleep(POLL).await;
        }
        Ok(Server { process, url })
    }
}

/// A running server. It is killed when dropped.
pub(crate) struct Server {
    pub(crate) process: Child,
    pub(crate) url: String,
}

/// A line of a process's `/proc` status, such as `VmHWM`, in bytes. Only Linux has it.
pub(crate) fn memory(process: &Child, name: &str) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{}/status", process.id()?)).ok()?;
    let value = status.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))?;
    Some(value.trim().strip_suffix(" kB")?.parse::<u64>().ok()? * 1024)
}

/// What a command that must succeed prints.
pub(crate) async fn output(command: &mut Command) -> Result<String> {
    let output = command.output().await.with_context(|| format!("cannot run {command:?}"))?;
    let [said, complained] =
        [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    ensure!(output.status.success(), "{:?} failed: {said}{complained}", command.as_std());
    Ok(said.trim().to_owned())
}

/// It asks for no compression, which on loopback would only slow a peer.
pub(crate) fn client() -> Result<Client> {
    Ok(Roots::default().client_builder()?.no_proxy().no_gzip().build()?)
}

/// The JSON reply to a request that must succeed.
pub(crate) async fn call(request: RequestBuilder) -> Result<Value> {
    let reply = request.send().await?;
    let (status, url) = (reply.status(), reply.url().clone());
    let body = reply.text().await?;
    ensure!(status.is_success(), "{url} answered {status}: {body}");
    Ok(serde_json::from_str(&body)?)
}
