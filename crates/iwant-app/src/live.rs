//! The wiring of live sources.

use std::sync::Arc;

use axum::Json;
use axum::http::header::CACHE_CONTROL;
use axum::routing::get;
use iwant_client::Client;
use iwant_match::SupplySource;
use iwant_supply::live::{
    Budget, Ebay, Link, Peer, USER_AGENT, UcpShop, later_ucp_profiles, ucp_profile,
};

use crate::error::Doing as _;
use crate::parts::Parts;
use crate::settings::live::{Kind, SourceSettings};
use crate::{Base, Error, Result};

const UCP_PROFILE: [&str; 2] = ["ucp", "profile.json"];

pub(crate) async fn install(base: &Base, parts: &mut Parts) -> Result<()> {
    if !base.is_whole() {
        let problem = "needs a store with every capability; give the builder a source of your own";
        return base
            .settings
            .live
            .0
            .is_empty()
            .then_some(())
            .ok_or(Error::setting("live", problem));
    }
    if let Some(name) = base.writers().clashes().await?.first() {
        return Err(Error::setting(
            &format!("live.{name}"),
            "an imported source has this name; choose another",
        ));
    }
    let sources = &base.settings.live.0;
    for (name, settings) in sources {
        settings.check(name)?;
        parts.sources.push(connect(base, name, settings)?);
    }

    // Content can already be as old as the cache allows when it is stored.
    let limit = |(name, source): (&String, &SourceSettings)| {
        Some((name.clone(), source.keep_for()? - source.cache_for))
    };
    let limits: Vec<_> = sources.iter().filter_map(limit).collect();
    if !limits.is_empty() {
        parts.jobs.push(iwant_service::live::forgetting(
            base.context.clock.clone(),
            base.store.clone(),
            base.writers(),
            limits,
        ));
    }

    let mut shops = sources.values().filter(|source| source.kind == Kind::Ucp).peekable();
    if shops.peek().is_some() {
        let [folder, first] = UCP_PROFILE;
        for (name, profile) in later_ucp_profiles().chain([(first.to_owned(), ucp_profile())]) {
            let serve = async move || ([(CACHE_CONTROL, "public, max-age=3600")], Json(profile));
            parts.pages =
                std::mem::take(&mut parts.pages).route(&format!("/{folder}/{name}"), get(serve));
        }
    }
    if base.context.public_url.scheme() != "https" && shops.any(|shop| shop.profile_url.is_none()) {
        let notice = "UCP shops fetch our profile over public HTTPS. Set IWANT_PUBLIC_URL, or their profile_url.";
        parts.notices.push(notice.into());
    }
    Ok(())
}

fn connect(base: &Base, name: &str, settings: &SourceSettings) -> Result<Arc<dyn SupplySource>> {
    let clock = base.context.clock.clone();
    let mut link = Link::new(name)
        .deadline(settings.deadline())
        .cache_for(settings.cache_for)
        .clock(move || clock.now());
    if let Some(calls) = settings.daily_calls() {
        link = link.budget(Budget::new(calls, base.store.clone()));
    }
    let (url, country) = (settings.url(name)?, settings.country.as_deref().map(str::to_uppercase));
    Ok(match settings.kind {
        Kind::Ebay => {
            let (id, secret) = settings.ebay_keys(name)?;
            let mut ebay = Ebay::new(http_client(base)?, url, id, secret);
            if let Some(marketplace) = &settings.marketplace {
                ebay = ebay.marketplace(marketplace.to_uppercase());
            }
            let ebay = settings.postal_code.iter().fold(ebay, Ebay::postal_code);
            country.into_iter().fold(ebay, Ebay::delivery_country).into_source(link)
        }
        Kind::Ucp => {
            let profile =
                settings.profile_url.clone().unwrap_or_else(|| base.context.link(&UCP_PROFILE));
            let shop = UcpShop::new(url, profile, base.address_guard(), &base.roots()?)
                .doing("set up TLS")?;
            country.into_iter().fold(shop, UcpShop::country).into_source(link)
        }
        Kind::Iwant => {
            let client = Client::builder(url).http_client(http_client(base)?).retries(0);
            let client = client.key(settings.peer_key(name)?).build();
            let client =
                client.map_err(|cause| Error::setting(&format!("live.{name}.key"), cause))?;
            Peer::new(client, base.context.server_id()).into_source(link)
        }
    })
}

/// The operator chose the address, so it needs no guard. A redirect would choose another.
fn http_client(base: &Base) -> Result<reqwest::Client> {
    let client = base.roots()?.client_builder().doing("set up TLS")?;
    client
        .user_agent(USER_AGENT)
        .redirect(reqwest::redirect::Policy::none())
        .build()
        .doing("set up TLS")
}
