//! The page of API keys.

use iwant_core::{Error, Result, limits, text};
use iwant_service::console::Console;
use iwant_store::keys::{Grant, Role};
use serde::Deserialize;
use serde_json::json;

use super::input::Fields;
use super::visit::{Page, Visitor, words_for};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct KeyForm {
    name: String,
    role: String,
    source: String,
    grant: String,
    given: String,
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
    Ok(visit.page("keys.html", json!({"keys": visit.console.key_list(&visit.session).await?})))
}

pub(super) async fn create(visit: Visitor, Fields(form): Fields<KeyForm>) -> Page {
    let (console, name) = (&visit.console, form.name.trim());
    let secret =
        async { console.create_key(&visit.session, &visit.press, name, form.role(console)?).await };
    let note = match secret.await {
        Ok(secret) => json!({"secret": secret, "secret_of": name}),
        Err(error) => {
            let [name, role, source] = [&form.name, &form.role, &form.source]
                .map(|typed| text::clean_line(typed, limits::NAME_CHARS));
            json!({"problem": words_for(&error), "typed": {"name": name, "role": role, "source": source}})
        }
    };
    Ok(visit.go_to("keys", note))
}

pub(super) async fn rotate(visit: Visitor, Fields(form): Fields<KeyForm>) -> Page {
    let secret = visit.console.rotate_key(&visit.session, &visit.press, &form.name).await?;
    Ok(visit.go_to("keys", json!({"secret": secret, "secret_of": form.name})))
}

pub(super) async fn grant(visit: Visitor, Fields(form): Fields<KeyForm>) -> Page {
    let grant = match form.grant.as_str() {
        "sees_demand" => Grant::SeesDemand,
        "approved" => Grant::Approved,
        _ => return Err(Error::invalid("grant", "is unknown; load the page again").into()),
    };
    visit.console.keys.set_grant(&form.name, grant, form.given == "yes").await?;
    Ok(visit.go_to("keys", json!({})))
}

pub(super) async fn revoke(visit: Visitor, Fields(form): Fields<KeyForm>) -> Page {
    visit.console.revoke_key(&form.name).await?;
    Ok(visit.go_to("keys", json!({})))
}
