//! The page of API keys.

use axum::extract::Form;
use iwant_core::{Error, Result};
use iwant_service::console::Console;
use iwant_store::keys::Role;
use serde::Deserialize;
use serde_json::json;

use super::pages::{Page, Visitor};

#[derive(Deserialize)]
pub(super) struct KeyForm {
    name: String,
    #[serde(default)]
    role: String,
    #[serde(default)]
    source: String,
}

impl KeyForm {
    fn role(&self, console: &Console) -> Result<Role> {
        match (self.role.as_str(), self.source.trim()) {
            ("agent", "") => Ok(Role::Agent),
            ("operator", "") => Ok(Role::Operator),
            ("supplier", source) if !source.is_empty() => (console.check_source_name)(source)
                .map(|()| Role::Supplier { source: source.to_owned() }),
            _ => Err(Error::invalid(
                "source",
                "a supplier's key needs one, and no other key takes one",
            )),
        }
    }
}

pub(super) async fn list(visit: Visitor) -> Page {
    show(visit, Ok(None)).await
}

pub(super) async fn create(visit: Visitor, Form(form): Form<KeyForm>) -> Page {
    let secret =
        async { visit.console.keys.create(form.name.trim(), form.role(&visit.console)?).await }
            .await;
    show(visit, secret.map(Some)).await
}

pub(super) async fn rotate(visit: Visitor, Form(form): Form<KeyForm>) -> Page {
    let secret = visit.console.keys.rotate(&form.name).await;
    show(visit, secret.map(Some)).await
}

pub(super) async fn revoke(visit: Visitor, Form(form): Form<KeyForm>) -> Page {
    visit.console.keys.revoke(&form.name).await?;
    Ok(visit.go_to("keys"))
}

/// A new secret is in the reply itself, because nothing keeps it for a later page.
async fn show(visit: Visitor, secret: Result<Option<String>>) -> Page {
    let keys = visit.console.keys.list().await?;
    Ok(match secret {
        Ok(secret) => visit.page("keys.html", json!({"keys": keys, "secret": secret})),
        Err(error) => visit.refusal(&error, "keys.html", json!({"keys": keys})),
    })
}
