//! A browser's cookies, redirects and forms, without the browser.

use std::collections::HashMap;
use std::sync::Mutex;

use crate::harness::{Reply, TestApp};

pub(crate) struct Browser<'a> {
    app: &'a TestApp,
    cookies: Mutex<HashMap<String, String>>,
    /// What a reload asks for.
    pub(crate) address: Mutex<String>,
    /// Sent with every request.
    pub(crate) headers: Vec<(&'a str, &'a str)>,
}

impl<'a> Browser<'a> {
    pub(crate) fn of(app: &'a TestApp) -> Self {
        Self { app, cookies: Mutex::default(), address: Mutex::default(), headers: Vec::new() }
    }

    /// Another browser with this one's cookies.
    pub(crate) fn copy_to(&self, app: &'a TestApp) -> Self {
        Self { cookies: self.cookies.lock().unwrap().clone().into(), ..Self::of(app) }
    }

    pub(crate) async fn open(&self, path: &str) -> Reply {
        self.go("GET", path, String::new()).await
    }

    pub(crate) async fn reload(&self) -> Reply {
        let address = self.address.lock().unwrap().clone();
        self.open(&address).await
    }

    pub(crate) async fn submit(&self, path: &str, fields: &[(&str, &str)]) -> Reply {
        let body =
            url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        self.go("POST", path, body).await
    }

    /// Sends a form twice at once, and drops the first reply with its cookies, as a browser does.
    pub(crate) async fn double_click(&self, path: &str, fields: &[(&str, &str)]) -> Reply {
        let first = self.copy_to(self.app);
        let page = tokio::join!(first.submit(path, fields), self.submit(path, fields)).1;
        assert_ne!(
            *self.address.lock().unwrap(),
            path,
            "the form was not answered with a redirect"
        );
        page
    }

    async fn go(&self, mut method: &str, path: &str, body: String) -> Reply {
        let mut path = path.to_owned();
        loop {
            let cookies =
                self.cookies.lock().unwrap().values().cloned().collect::<Vec<_>>().join("; ");
            let usual = [
                ("Accept", "text/html"),
                ("Authorization", ""),
                ("Content-Type", "application/x-www-form-urlencoded"),
                ("Cookie", &cookies),
            ];
            let reply = self
                .app
                .send(method, &path, &[&self.headers, &usual[..]].concat(), body.clone())
                .await;
            for line in reply.headers.get_all("Set-Cookie") {
                let cookie = line.to_str().unwrap().split(';').next().unwrap();
                self.cookies
                    .lock()
                    .unwrap()
                    .insert(cookie.split('=').next().unwrap().into(), cookie.into());
            }
            let Some(next) = reply.headers.get("Location") else {
                *self.address.lock().unwrap() = path;
                return reply;
            };
            (method, path) = ("GET", next.to_str().unwrap().to_owned());
        }
    }
}

#[track_caller]
pub(crate) fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    let found = text.split_once(start).and_then(|(_, rest)| rest.split_once(end));
    found.unwrap_or_else(|| panic!("no {start} in {text}")).0
}

#[track_caller]
pub(crate) fn assert_says(page: &Reply, words: &str) {
    assert!(page.text.contains(words), "no {words:?} in {}", page.text);
}
