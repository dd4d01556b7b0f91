//! The wiring of interest in an offer, and of the mail and pages that it stands on.

use std::sync::Arc;

use iwant_client::RemoteHolder;
use iwant_core::text::{clean_line, is_loopback};
pub use iwant_http::pages::DEFAULT_TEMPLATES;
use iwant_http::pages::{Pages, Site, Templates};
use iwant_mail::{Folder, Mailer, Sender, Smtp};
use iwant_service::alerts::AlertRecords;
use iwant_service::interests::{Holder, Interests, NewSeller, Policy};
use iwant_service::people::{AddressProof, Flow, Outbox, PersonalRecords, Privacy, Secrets};
use iwant_store::listings::ListingLookup;
use serde_json::json;
use url::Url;

use crate::error::Doing as _;
use crate::parts::Parts;
use crate::settings::HolderSettings;
use crate::{Base, Error, Result, Settings};

const DEMO_SELLERS: u32 = 5;
const DAY_SECONDS: u64 = 24 * 60 * 60;

/// The flow for an operator's tools, which manage sellers and people and take no interests.
pub fn open(base: &Base) -> Arc<Interests> {
    assemble(base, base.store.clone(), Vec::new(), mail_arrives(&base.settings))
}

/// Seeing and erasing what all features keep about a person.
pub fn privacy(base: &Base) -> Privacy {
    privacy_of(base, open(base))
}

fn privacy_of(base: &Base, interests: Arc<Interests>) -> Privacy {
    let mut records: Vec<Arc<dyn PersonalRecords>> = vec![interests];
    records.extend(alert_records(base).map(|alerts| alerts as _));
    Privacy {
        proof: proof(base),
        secrets: Secrets::new(base.context.clone()),
        store: base.offers(),
        copies: Arc::new(mail_folder(&base.settings)),
        mail_retention: iwant_offer::RETENTION,
        records,
    }
}

/// What is kept about people with alerts, if the store can keep any.
pub(crate) fn alert_records(base: &Base) -> Option<Arc<AlertRecords>> {
    Some(Arc::new(AlertRecords {
        secrets: Secrets::new(base.context.clone()),
        store: base.stores.alerts.clone()?,
        copies: Arc::new(mail_folder(&base.settings)),
    }))
}

pub(crate) fn proof(base: &Base) -> AddressProof {
    let limits = base.settings.interests.limits.into();
    AddressProof::new(Secrets::new(base.context.clone()), base.offers(), limits)
}

/// Whether mail reaches people: by SMTP, or as files for somebody who sits at this machine.
pub fn mail_arrives(settings: &Settings) -> bool {
    settings.smtp_url.is_some() || is_loopback(&settings.public_url())
}

/// Connects to the SMTP server, signs in and names the sender, and sends nothing. Returns whether one is set.
///
/// # Errors
///
/// If the setting is wrong, or the server cannot be used.
pub async fn check_smtp(base: &Base) -> Result<bool> {
    let Some(smtp) = smtp(&base.settings)? else { return Ok(false) };
    smtp.check().await.map(|()| true).map_err(|cause| Error::setting("smtp_url", cause))
}

pub(crate) async fn install(
    base: &Base,
    parts: &mut Parts,
    own_mailer: Option<Arc<dyn Mailer>>,
) -> Result<Pages> {
    let settings = &base.settings.interests;
    settings.check()?;
    let holders =
        settings.holders.iter().map(|listed| holder(base, listed)).collect::<Result<_>>()?;
    let mail_arrives = own_mailer.is_some() || mail_arrives(&base.settings);
    let interests = assemble(base, parts.listings.clone(), holders, mail_arrives);
    parts.alerts = base.stores.alerts.clone().filter(|_| mail_arrives);
    let templates = Templates::load(
        site(&base.settings, parts, mail_arrives),
        &settings.time_zone()?,
        settings.templates.as_deref(),
    );
    let templates =
        Arc::new(templates.map_err(|cause| Error::setting("interests.templates", cause))?);
    let mailer = match own_mailer {
        Some(mailer) => mailer,
        None => default_mailer(&base.settings, &mut parts.notices)?,
    };
    if base.settings.is_demo {
        let seller =
            |id: String| NewSeller { email: format!("{id}@example.com"), id, verified: true };
        let sellers: Vec<_> =
            (1..=DEMO_SELLERS).map(|n| seller(format!("demo-seller-{n}"))).collect();
        interests.add_sellers(&sellers).await?;
    }

    parts.operations.extend(interests.operations());
    parts.jobs.extend(interests.timers());
    let (secrets, privacy) =
        (Secrets::new(base.context.clone()), Arc::new(privacy_of(base, interests.clone())));
    parts.jobs.push(Arc::new(Outbox::new(
        secrets.clone(),
        base.offers(),
        templates.clone(),
        mailer,
    )));
    parts.jobs.push(privacy.clone());
    parts.annotators.push(interests.clone());
    parts.announced.features.push("x_iwant_offer_profile");
    let pages = Pages::new(templates, secrets);
    let flows = pages.flows(interests.flows().into_iter().chain([privacy as Arc<dyn Flow>]));
    let documents = pages.documents(interests, &settings.descriptor_path);
    parts.pages = std::mem::take(&mut parts.pages).merge(flows).merge(documents);
    Ok(pages)
}

fn assemble(
    base: &Base,
    listings: Arc<dyn ListingLookup>,
    holders: Vec<Holder>,
    mail_arrives: bool,
) -> Arc<Interests> {
    let settings = &base.settings.interests;
    let policy = Policy {
        own_hosts: settings.own_hosts.iter().map(ToString::to_string).collect(),
        mail_arrives,
        respond_within: settings.respond_within,
        limits: settings.limits,
        holders,
    };
    // Also with SMTP, since files may be left from before it was set.
    let copies = Arc::new(mail_folder(&base.settings));
    Arc::new(Interests::new(base.context.clone(), base.offers(), listings, copies, policy))
}

fn default_mailer(settings: &Settings, notices: &mut Vec<String>) -> Result<Arc<dyn Mailer>> {
    if let Some(smtp) = smtp(settings)? {
        return Ok(Arc::new(smtp));
    }
    let folder = mail_folder(settings);
    let consequence = if mail_arrives(settings) {
        ""
    } else {
        "; the public URL is not local, so no seller is reachable and no alert is mailed"
    };
    notices.push(format!(
        "IWANT_SMTP_URL is not set, so mail is written as .eml files to {folder}{consequence}"
    ));
    Ok(Arc::new(folder.mailer(sender(settings)?)))
}

fn smtp(settings: &Settings) -> Result<Option<Smtp>> {
    let Some(url) = &settings.smtp_url else { return Ok(None) };
    let url = url.expose().parse().map_err(|cause| Error::setting("smtp_url", cause))?;
    let read = |path: &std::path::PathBuf| {
        std::fs::read(path).doing(format_args!("read {}", path.display()))
    };
    let roots = settings.outbound_ca.as_ref().map(read).transpose()?;
    let smtp = Smtp::new(url, sender(settings)?, roots.as_deref()).doing("set up TLS for SMTP")?;
    Ok(Some(smtp.greeting_as(settings.public_url().domain())))
}

fn mail_folder(settings: &Settings) -> Folder {
    Folder::new(settings.data_dir.join("outbox"))
}

fn sender(settings: &Settings) -> Result<Sender> {
    let usual = || format!("no-reply@{}", settings.public_url().domain().unwrap_or("localhost"));
    let from = settings.interests.mail_from.clone().unwrap_or_else(usual);
    Sender::new(&from, &operator_name(settings))
        .map_err(|cause| Error::setting("interests.mail_from", cause))
}

fn holder(base: &Base, listed: &HolderSettings) -> Result<Holder> {
    let (mcp_url, descriptor_url) = listed.addresses();
    let client = RemoteHolder::new(mcp_url, descriptor_url, &base.roots()?);
    let client = Arc::new(client.map_err(|cause| Error::setting("interests.holders", cause))?);
    Ok(Holder { host: listed.host.to_string(), has_asked: listed.has_asked(), client })
}

fn operator_name(settings: &Settings) -> String {
    let named = settings.interests.operator_name.as_deref().map(|name| clean_line(name, 100));
    named.unwrap_or_else(|| settings.public_url().host_str().unwrap_or_default().to_owned())
}

fn site(settings: &Settings, parts: &Parts, mail_arrives: bool) -> Site {
    // A live source is named with its host. Of an embedder's we know only the name.
    let live = settings.live.recipients();
    let describe = |name: &str| {
        live.iter()
            .find(|live| live.starts_with(&format!("{name} (")))
            .map_or(name, |live| live)
            .to_owned()
    };
    let outside = parts.sources.iter().filter(|source| source.is_outside());
    let asking = settings.interests.holders.iter().filter(|holder| holder.has_asked());
    Site {
        name: operator_name(settings),
        contact: settings
            .interests
            .operator_contact
            .as_deref()
            .map(|contact| clean_line(contact, 500)),
        mail_arrives,
        has_alerts: parts.alerts.is_some(),
        url: settings.public_url(),
        outside_sources: outside.map(|source| describe(source.name())).collect(),
        holders: asking.map(|holder| holder.host.to_string()).collect(),
        want_days: settings.retention.wants.as_secs().div_ceil(DAY_SECONDS),
        outcome_days: settings.retention.outcomes.as_secs().div_ceil(DAY_SECONDS),
    }
}

/// Keeps the demo from other servers, and its mail on this machine.
pub(crate) fn isolate(settings: &mut Settings) {
    settings.smtp_url.take_if(|url| !Url::parse(url.expose()).is_ok_and(|url| is_loopback(&url)));
    settings.interests.holders.clear();
    settings.interests.operator_name.get_or_insert_with(|| "The iwant demo".into());
}

/// How to walk the whole flow in the demo.
pub(crate) fn tour(base: &Base) -> String {
    let route = base.context.link(&["v1", "interests"]);
    let offer = base.context.listing_page("demo", "tool-105");
    let interest = json!({"offerUrl": offer, "message": "Could I see it on Saturday?"});
    let inbox = match base.settings.smtp_url {
        Some(_) => "All mail goes to your SMTP server".to_owned(),
        None => format!("Each mail appears as a file in {}", mail_folder(&base.settings)),
    };
    format!(
        "Tell a seller that you are interested:\n\ncurl {route} -d '{interest}'\n\n\
         Open the confirmUrl, and give any e-mail address.\n{inbox}:\n\
         first your code, then the seller's mail with the link to accept, then both contacts."
    )
}
