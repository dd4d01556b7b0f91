//! An application with one reachable seller, and the steps that people take in it.

use std::collections::{HashMap, VecDeque};
use std::ops::Deref;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use iwant_app::{Mail, MailError, Mailer};
use serde_json::{Value, json};

use crate::browser::Browser;
pub(super) use crate::browser::{assert_says, between};
use crate::harness::{Database, Reply, TestApp};

pub(super) const ORIGIN: &str = "http://127.0.0.1:8080";
pub(super) const BUYER: &str = "buyer@example.com";
pub(super) const SELLER: &str = "seller@example.org";
pub(super) const MESSAGE: &str = "Could I see it on Saturday?";
pub(super) const DAY: Duration = Duration::from_hours(24);
pub(super) const ACCEPT: &[(&str, &str)] = &[("action", "accept"), ("agree", "yes")];

#[derive(Default)]
pub(super) struct Inbox {
    sent: Mutex<Vec<Mail>>,
    /// What the next attempts fail with.
    pub(super) failures: Mutex<VecDeque<MailError>>,
    /// What all mail to an address fails with.
    pub(super) refusals: Mutex<HashMap<&'static str, MailError>>,
}

#[async_trait]
impl Mailer for Inbox {
    async fn send(&self, mail: &Mail) -> Result<(), MailError> {
        self.failures.lock().unwrap().pop_front().map_or(Ok(()), Err)?;
        self.refusals.lock().unwrap().get(&*mail.to).cloned().map_or(Ok(()), Err)?;
        self.sent.lock().unwrap().push(mail.clone());
        Ok(())
    }
}

pub(super) struct Market {
    pub(super) test: TestApp,
    pub(super) inbox: Arc<Inbox>,
}

/// What an agent holds.
pub(super) struct Interest {
    pub(super) code: String,
    pub(super) confirm: String,
}

impl Interest {
    pub(super) fn of(reply: &Value) -> Self {
        let text =
            |name: &str| reply[name].as_str().unwrap_or_else(|| panic!("{reply}")).to_owned();
        Self { code: text("interestCode"), confirm: text("confirmUrl").replace(ORIGIN, "") }
    }
}

impl Deref for Market {
    type Target = TestApp;

    fn deref(&self) -> &TestApp {
        &self.test
    }
}

pub(super) fn listing(id: u32) -> Value {
    json!({"source_id": id.to_string(), "title": format!("Hand saw {id}"), "price_cents": 123_456, "seller": "s"})
}

pub(super) fn offer_url(id: u32) -> String {
    format!("{ORIGIN}/offers/shop/{id}")
}

/// The path of the link of this kind in a mail.
pub(super) fn link(mail: &Mail, kind: &str) -> String {
    let start =
        mail.text.find(&format!("/interest/{kind}/")).unwrap_or_else(|| panic!("{}", mail.text));
    mail.text[start..].split_whitespace().next().unwrap().to_owned()
}

pub(super) fn ticket(page: &Reply) -> &str {
    between(&page.text, r#"name="ticket" value=""#, "\"")
}

pub(super) fn heading(page: &Reply) -> &str {
    between(&page.text, r#"<h1 dir="auto">"#, "</h1>")
}

pub(super) fn code_in(mail: &Mail) -> &str {
    mail.text
        .split_whitespace()
        .find(|word| word.len() == 6 && word.parse::<u32>().is_ok())
        .unwrap()
}

impl Market {
    pub(super) async fn on(database: Database, toml: &str) -> Self {
        let (inbox, toml) = (Arc::<Inbox>::default(), format!("rate_limit_per_minute = 0\n{toml}"));
        let test = TestApp::with(database, &toml, |builder| builder.mailer(inbox.clone())).await;
        test.app.add_seller("s", SELLER, true).await.unwrap();
        test.import("shop", (1..=3).map(listing)).await;
        Self { test, inbox }
    }

    pub(super) async fn with(toml: &str) -> Self {
        Self::on(Database::sqlite(), toml).await
    }

    /// Calls a tool over MCP without a key, and returns the whole result.
    pub(super) async fn call(
        &self,
        tool: &str,
        arguments: Value,
        headers: &[(&str, &str)],
    ) -> Value {
        let request =
            json!({"method": "tools/call", "params": {"name": tool, "arguments": arguments}});
        let headers = [headers, &[("Authorization", "")]].concat();
        self.send("POST", "/mcp", &headers, request.to_string()).await.ok()["result"].take()
    }

    pub(super) async fn tool(&self, tool: &str, arguments: Value) -> Value {
        let mut result = self.call(tool, arguments, &[]).await;
        let text = result.to_string();
        assert!(
            result["isError"] != true && !text.contains('@') && !text.contains(MESSAGE),
            "{text}"
        );
        result["structuredContent"].take()
    }

    pub(super) async fn try_express(&self, offer_url: &str) -> Value {
        self.tool("intent_express_interest", json!({"offerUrl": offer_url, "message": MESSAGE}))
            .await
    }

    pub(super) async fn express(&self, offer: u32) -> Interest {
        Interest::of(&self.try_express(&offer_url(offer)).await)
    }

    pub(super) async fn status(&self, interest: &Interest) -> Value {
        self.tool("intent_get_interest", json!({"interestCode": interest.code})).await["status"]
            .take()
    }

    pub(super) async fn withdraw(&self, interest: &Interest) -> Value {
        self.tool("intent_withdraw_interest", json!({"interestCode": interest.code})).await["status"].take()
    }

    pub(super) async fn form(&self, path: &str, fields: &[(&str, &str)]) -> Reply {
        self.form_with(path, fields, &[]).await
    }

    /// Sends a form as a browser that has not loaded its page, and so has no cookie yet.
    pub(super) async fn form_with(
        &self,
        path: &str,
        fields: &[(&str, &str)],
        headers: &[(&str, &str)],
    ) -> Reply {
        let mut browser = Browser::of(self);
        browser.headers.extend(headers);
        browser.submit(path, fields).await
    }

    /// Does the work that is due, and takes the mail that has left.
    pub(super) async fn mail(&self) -> Vec<Mail> {
        self.app.run_once().await.unwrap();
        std::mem::take(&mut self.inbox.sent.lock().unwrap())
    }

    /// Takes the latest mail of a kind, and leaves the rest.
    pub(super) async fn take(&self, kind: &str) -> Mail {
        self.app.run_once().await.unwrap();
        let mut sent = self.inbox.sent.lock().unwrap();
        let position = sent
            .iter()
            .rposition(|mail| mail.kind == kind)
            .unwrap_or_else(|| panic!("no {kind} mail"));
        sent.remove(position)
    }

    /// The kinds of the mail that has left, in alphabetical order.
    pub(super) async fn kinds(&self) -> Vec<String> {
        let mut kinds: Vec<_> = self.mail().await.into_iter().map(|mail| mail.kind).collect();
        kinds.sort();
        kinds
    }

    /// Goes as far as the page that asks for the buyer's yes.
    pub(super) async fn review(&self, interest: &Interest, email: &str) -> Reply {
        let page = self.form(&interest.confirm, &[("email", email)]).await;
        let mail = self.take("code").await;
        self.form(
            &interest.confirm,
            &[("action", "code"), ("ticket", ticket(&page)), ("code", code_in(&mail))],
        )
        .await
    }

    pub(super) async fn say_yes(&self, interest: &Interest, review: &Reply) -> Reply {
        self.form(
            &interest.confirm,
            &[("action", "send"), ("ticket", ticket(review)), ("agree", "yes")],
        )
        .await
    }

    pub(super) async fn confirm(&self, interest: &Interest, email: &str) -> Reply {
        self.say_yes(interest, &self.review(interest, email).await).await
    }

    /// An interest that the seller has, and the mail that brought it.
    pub(super) async fn sent(&self, offer: u32) -> (Interest, Mail) {
        let interest = self.express(offer).await;
        self.confirm(&interest, BUYER).await;
        self.take("receipt").await;
        (interest, self.take("interest").await)
    }
}
