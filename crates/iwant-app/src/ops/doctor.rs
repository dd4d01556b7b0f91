//! `iwant doctor`: each check says what is wrong and what to do about it.

use std::time::Duration;

use iwant_core::text::is_loopback;
use iwant_http::UNKNOWN_PROXY;
use iwant_match::SourceQuery;
use iwant_service::console::{mail_trouble, source_finding};
use iwant_service::monitor::Finding;
use iwant_service::monitor::State::{Failed, Ok as Sound, Warning};
use tokio::time::timeout;

use super::oauth;
use crate::{App, Base, Error, Listener, Result, Settings, interests};

/// For the index to catch up, and for the SMTP server.
const PATIENCE: Duration = Duration::from_secs(10);

/// Checks all that the settings describe. What rests on a part that failed is not checked.
pub async fn examine(settings: Result<Settings, String>) -> Vec<Finding> {
    let mut findings = Vec::new();
    if let Err(failure) = examine_all(settings, &mut findings).await {
        findings.push(failure);
    }
    findings
}

async fn examine_all(
    settings: Result<Settings, String>,
    findings: &mut Vec<Finding>,
) -> Result<(), Finding> {
    let failed = |subject| move |cause: Error| Finding::new(subject, Failed, cause);
    let settings = settings.map_err(|cause| Finding::new("settings", Failed, cause))?;
    settings.check().map_err(failed("settings"))?;
    findings.push(address(&settings));
    Base::open_database(&settings).await.map_err(failed("store"))?;
    let place = match settings.database_url {
        Some(_) => "the database at IWANT_DATABASE_URL".to_owned(),
        None => format!("SQLite in {}", settings.data_dir.display()),
    };
    findings.push(Finding::new("store", Sound, format_args!("{place} takes writes")));
    Base::open(settings.clone()).await.map_err(failed("secret key"))?;
    findings.push(Finding::new("secret key", Sound, "opens the store"));
    let app = App::builder(settings).build().await.map_err(failed("settings"))?;
    findings.push(Finding::new("settings", Sound, "are all known and usable"));

    if let Ok(Err(cause)) = timeout(PATIENCE, app.catch_up()).await {
        findings.push(Finding::new(
            "index",
            Failed,
            format_args!("{cause}; delete its folder, and it is rebuilt"),
        ));
    }
    examine_records(&app, findings).await.map_err(failed("store"))?;
    findings.extend(live_sources(&app).await);
    findings.push(mail(app.base()).await);
    findings.extend(issuer(app.base()).await);
    Ok(())
}

fn address(settings: &Settings) -> Finding {
    let (state, detail) = match Listener::check(settings) {
        Err(cause) => (Failed, cause.to_string()),
        Ok(_)
            if settings.public_url.is_none()
                && (settings.behind_proxy || settings.listen.ip().is_unspecified()) =>
        {
            (
                Warning,
                format!("links would lead to {}; set IWANT_PUBLIC_URL", settings.public_url()),
            )
        }
        Ok(None) if !settings.behind_proxy && !is_loopback(&settings.public_url()) => {
            (Warning, UNKNOWN_PROXY.to_owned())
        }
        Ok(_) => (Sound, format!("{}, as {}", settings.listen, settings.public_url())),
    };
    Finding::new("address", state, detail)
}

async fn examine_records(app: &App, findings: &mut Vec<Finding>) -> Result<()> {
    let Base { store, context, .. } = app.base();
    findings.extend(app.monitor().findings().await?);
    findings.push(
        match app.keys().list().await?.iter().filter(|key| key.revoked_at.is_none()).count() {
            0 => Finding::new("keys", Warning, "there is none; `iwant key create NAME` makes one"),
            count => Finding::new("keys", Sound, format_args!("{count} in force")),
        },
    );
    let sources = store.source_statuses().await?;
    if sources.is_empty() && app.search().matcher().sources().is_empty() {
        findings.push(Finding::new(
            "sources",
            Warning,
            "there is none; `iwant supply import FILE --source NAME` adds one",
        ));
    }
    findings.extend(sources.iter().map(|source| source_finding(source, context.now())));
    findings.extend(mail_trouble(store.as_ref()).await?.map(|trouble| trouble.finding));
    Ok(())
}

async fn live_sources(app: &App) -> Vec<Finding> {
    let mut findings = Vec::new();
    for source in app.search().matcher().sources() {
        let (state, detail) =
            match timeout(source.deadline(), source.search(&SourceQuery::new("shirt"))).await {
                Ok(Ok(answer)) if answer.is_incomplete => {
                    (Warning, "answers a search only in part".to_owned())
                }
                Ok(Ok(_)) => (Sound, "answers a search".to_owned()),
                Ok(Err(cause)) => (Failed, format!("{}; check its settings", cause.detail())),
                Err(_) => (
                    Failed,
                    format!(
                        "no answer within {:?}; check its URL, or raise its deadline",
                        source.deadline()
                    ),
                ),
            };
        findings.push(Finding::new(format!("source {}", source.name()), state, detail));
    }
    findings
}

async fn mail(base: &Base) -> Finding {
    let (state, detail) = match timeout(PATIENCE, interests::check_smtp(base)).await {
        Ok(Ok(true)) => (Sound, "the SMTP server lets us in, and takes our sender".to_owned()),
        Ok(Ok(false)) => {
            (Warning, "is written to files, and reaches nobody; set IWANT_SMTP_URL".to_owned())
        }
        Ok(Err(cause)) => (Failed, cause.to_string()),
        Err(_) => (
            Failed,
            "the SMTP server does not answer; check the host, port and scheme in IWANT_SMTP_URL"
                .to_owned(),
        ),
    };
    Finding::new("mail", state, detail)
}

async fn issuer(base: &Base) -> Option<Finding> {
    Some(match oauth::access_tokens(base).ok()??.check_issuer().await {
        Ok(()) => Finding::new("oauth", Sound, "the issuer publishes its keys"),
        Err(cause) => Finding::new(
            "oauth",
            Failed,
            format_args!("{}; check IWANT_OAUTH__ISSUER", cause.detail()),
        ),
    })
}
