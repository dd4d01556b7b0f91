//! `iwant doctor`.

use std::time::Duration;

use anyhow::{Result, ensure};
use iwant_app::{App, Base, Error, Finding, Listener, Settings, State, interests};
use iwant_core::text::is_loopback;
use iwant_http::UNKNOWN_PROXY;
use tokio::time::timeout;

use crate::output::{print, print_json, table};

/// For the index to catch up, and for the SMTP server.
const PATIENCE: Duration = Duration::from_secs(10);

pub(crate) async fn run(settings: Result<Settings, String>, json: bool) -> Result<()> {
    let mut findings = Vec::new();
    if let Err(failure) = examine(settings, &mut findings).await {
        findings.push(failure);
    }
    if json {
        print_json(&findings)?;
    } else {
        let mut table = table(["STATE", "PART", "DETAIL"]);
        for finding in &findings {
            let state = match finding.state {
                State::Ok => "ok",
                State::Warning => "warning",
                State::Failed => "FAILED",
            };
            table.add_row([state, &finding.subject, &finding.detail]);
        }
        print(table.trim_fmt())?;
    }
    let failures = findings.iter().filter(|finding| finding.state == State::Failed).count();
    ensure!(failures == 0, "{failures} of {} checks failed", findings.len());
    Ok(())
}

/// Starts the application step by step. What rests on a step that failed is not checked.
async fn examine(
    settings: Result<Settings, String>,
    findings: &mut Vec<Finding>,
) -> Result<(), Finding> {
    let failed = |subject| move |cause: Error| Finding::new(subject, State::Failed, cause);
    let settings = settings.map_err(|cause| Finding::new("settings", State::Failed, cause))?;
    settings.check().map_err(failed("settings"))?;
    findings.push(address(&settings));
    findings.extend(disk(&settings));
    Base::open_database(&settings).await.map_err(failed("store"))?;
    Base::open(settings.clone()).await.map_err(failed("secret key"))?;
    findings.push(Finding::new("secret key", State::Ok, "opens the store"));
    let app = App::builder(settings).build().await.map_err(failed("settings"))?;
    findings.push(Finding::new("settings", State::Ok, "are all known and usable"));
    if let Ok(Err(cause)) = timeout(PATIENCE, app.catch_up()).await {
        findings.push(failed("index")(cause));
    }
    findings.extend(app.examine().await);
    findings.push(mail(app.base()).await);
    Ok(())
}

fn address(settings: &Settings) -> Finding {
    let (listen, url) = (settings.listen, settings.public_url());
    let (state, detail) = match Listener::tls(settings) {
        Err(cause) => (State::Failed, cause.to_string()),
        // The server may be given the flag, which we cannot see.
        Ok(None) if !settings.behind_proxy && !listen.ip().is_loopback() => (
            State::Warning,
            format!(
                "on {listen} the server needs --behind-proxy, or IWANT_TLS_CERT and IWANT_TLS_KEY"
            ),
        ),
        Ok(_)
            if settings.public_url.is_none()
                && (settings.behind_proxy || listen.ip().is_unspecified()) =>
        {
            (State::Warning, format!("links would lead to {url}; set IWANT_PUBLIC_URL"))
        }
        Ok(None) if !settings.behind_proxy && !is_loopback(&url) => {
            (State::Warning, UNKNOWN_PROXY.to_owned())
        }
        Ok(_) => (State::Ok, format!("{listen}, as {url}")),
    };
    Finding::new("address", state, detail)
}

fn disk(settings: &Settings) -> Option<Finding> {
    let megabytes = fs4::available_space(&settings.data_dir).ok()? >> 20;
    let room = format!("{} has {megabytes} MiB free", settings.data_dir.display());
    let state = match megabytes {
        0 => State::Failed,
        1..256 => State::Warning,
        _ => return Some(Finding::new("disk", State::Ok, room)),
    };
    let fix = "make room, or drop a source with `iwant supply remove`";
    Some(Finding::new("disk", state, format_args!("{room}; {fix}")))
}

async fn mail(base: &Base) -> Finding {
    let (state, detail) = match timeout(PATIENCE, interests::check_smtp(base)).await {
        Ok(Ok(true)) => (State::Ok, "the SMTP server lets us in, and takes our sender".to_owned()),
        Ok(Ok(false)) => (
            State::Warning,
            "is written to files, and reaches nobody; set IWANT_SMTP_URL".to_owned(),
        ),
        Ok(Err(cause)) => (State::Failed, cause.to_string()),
        Err(_) => (
            State::Failed,
            "the SMTP server does not answer; check the host, port and scheme in IWANT_SMTP_URL"
                .to_owned(),
        ),
    };
    Finding::new("mail", state, detail)
}
