use iwant_client::wire::new_token;
use serde_json::{Value, json};
use url::Url;

use super::rest::route;
use crate::run::{Run, with};
use crate::server::{Answer, Caller};
use crate::verdict::{Stop, Verdict, require, skip};

checks! { Demand watches:
    Must "16.3" secret "A new watch comes with a whsec_ secret"
    Must "16.3" secret_once "The watch is listed, and its secret is not"
    Must "16.1" https_only "A webhook on http is refused"
    Must "16.1" interval "No watch is checked more often than every 300 seconds"
    Must "8.4" idempotent "A repeated client_token returns the first watch"
    Must "16.3" rotation "A watch's secret can be rotated"
    Must "8.2" cancelled "A cancelled watch is no longer active"
}

const CREATE_WATCH: &str = "demand.create_watch";
pub(super) const MIN_SCORE: f64 = 0.5;

/// Asks for a watch in the form that the tool declares: that of §16.1, or the flat one.
pub(super) async fn create(
    run: &Run,
    want: Value,
    url: Option<&Url>,
    seconds: u32,
    token: &str,
) -> Verdict<Answer> {
    let arguments = if run.server.takes(CREATE_WATCH, "notify") {
        let notify = json!({"min_score": MIN_SCORE, "check_interval_seconds": seconds});
        json!({"want": want, "notify": with(notify, json!({"url": url, "transport": url.map(|_| "webhook")}))})
    } else {
        with(
            want,
            json!({"webhook_url": url, "min_score": MIN_SCORE, "check_interval_minutes": seconds / 60}),
        )
    };
    run.server.call(CREATE_WATCH, with(arguments, json!({"client_token": token}))).await
}

/// A watch for something that nobody sells, so that it never delivers.
async fn create_idle(run: &Run, url: Option<&Url>, seconds: u32, token: &str) -> Verdict<Answer> {
    let want = with(run.want_arguments().await, json!({"title": format!("zq{}", new_token())}));
    create(run, want, url, seconds, token).await
}

fn receiver_url(run: &Run) -> Option<&Url> {
    run.receiver.as_ref().map(|receiver| &receiver.url)
}

async fn created(run: &Run) -> &Verdict<Value> {
    let create = async || {
        let answer = create_idle(run, receiver_url(run), 300, &new_token()).await?;
        if answer.is_refusal() && run.receiver.is_none() {
            return skip("the server wants a webhook URL; give --receiver");
        }
        answer.accepted()
    };
    run.watch.get_or_init(create).await
}

/// The id and the secret of the watch that the checks share.
async fn watch(run: &Run) -> Verdict<(&str, &str)> {
    let reply = created(run).await.as_ref().map_err(Stop::as_obstacle)?;
    let found = reply["watch"]["id"].as_str().zip(reply["webhook_secret"].as_str());
    found.map_or_else(|| skip("no watch with a secret was made"), Ok)
}

async fn listed(run: &Run, id: &str) -> Verdict<Option<Value>> {
    let list = run.server.call("demand.list_watches", json!({})).await?.accepted()?;
    let watch = list["watches"].as_array().into_iter().flatten().find(|watch| watch["id"] == id);
    if watch.is_none() && list["next_cursor"].is_string() {
        return skip("the key has more than a page of watches");
    }
    Ok(watch.cloned())
}

async fn secret(run: &Run) -> Verdict {
    let reply = created(run).await.clone()?;
    require!(reply["watch"]["id"].is_string(), "the reply has no watch with an id");
    let secret = reply["webhook_secret"].as_str().unwrap_or_default();
    if secret.is_empty() && run.receiver.is_none() {
        return skip("a watch without a webhook needs no secret; give --receiver");
    }
    require!(
        secret.starts_with("whsec_"),
        "the reply has no webhook_secret that begins with whsec_"
    );
    Ok(())
}

async fn secret_once(run: &Run) -> Verdict {
    let (id, secret) = watch(run).await?;
    let watch = listed(run, id).await?;
    require!(watch.is_some(), "demand.list_watches lacks the new watch");
    require!(!json!(watch).to_string().contains(secret), "demand.list_watches shows the secret");
    Ok(())
}

async fn https_only(run: &Run) -> Verdict {
    // A server that wrongly takes it must still be given no address but those that we were.
    let mut url = receiver_url(run).unwrap_or(&run.server.addresses.mcp).clone();
    url.set_scheme("http").ok();
    create_idle(run, Some(&url), 300, &new_token()).await?.refused("an http URL")
}

async fn interval(run: &Run) -> Verdict {
    watch(run).await?;
    let answer = create_idle(run, receiver_url(run), 60, &new_token()).await?;
    if answer.is_refusal() {
        return Ok(());
    }
    let watch = &answer.accepted()?["watch"];
    let in_minutes = watch["check_interval_minutes"].as_f64().map(|minutes| minutes * 60.0);
    let Some(seconds) = watch["notify"]["check_interval_seconds"].as_f64().or(in_minutes) else {
        return skip("the watch does not show its interval");
    };
    require!(seconds >= 300.0, "a watch was made with an interval of {seconds} seconds");
    Ok(())
}

async fn idempotent(run: &Run) -> Verdict {
    watch(run).await?;
    let (want, token) =
        (with(run.want_arguments().await, json!({"title": "zqxjv zqxjv"})), new_token());
    let id = async || -> Verdict<Value> {
        let reply = create(run, want.clone(), receiver_url(run), 300, &token).await?.accepted()?;
        Ok(reply["watch"]["id"].clone())
    };
    require!(id().await? == id().await?, "one token made two watches");
    Ok(())
}

pub(super) async fn rotate(run: &Run, id: &str) -> Verdict<String> {
    let reply = route(run, Caller::Agent, &["watches", id, "rotate-secret"], Some(json!({})))
        .await?
        .accepted()?;
    Ok(reply["webhook_secret"].as_str().unwrap_or_default().to_owned())
}

async fn rotation(run: &Run) -> Verdict {
    let (id, old) = watch(run).await?;
    let new = rotate(run, id).await?;
    require!(new.starts_with("whsec_") && new != old, "the reply has no new whsec_ secret");
    Ok(())
}

async fn cancelled(run: &Run) -> Verdict {
    let (id, _) = watch(run).await?;
    run.server.call("demand.cancel_watch", json!({"watch_id": id})).await?.accepted()?;
    run.server.seen().forget_watch(id);
    require!(
        listed(run, id).await?.is_none_or(|watch| watch["active"] == false),
        "it is still listed as active"
    );
    Ok(())
}
