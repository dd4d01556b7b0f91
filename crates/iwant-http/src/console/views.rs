//! The console's templates, and how values are written in them.

use std::sync::LazyLock;

use axum::http::StatusCode;
use axum::response::{Html, IntoResponse as _, Response};
use iwant_core::{Amount, Currency, Error, Timestamp};
use minijinja::Environment;
use minijinja::value::Serde;
use serde_json::Value;

use crate::reply::Failure;

macro_rules! templates {
    ($($name:literal),+ $(,)?) => { [$(($name, include_str!(concat!("assets/", $name)))),+] };
}

/// A name that ends in `.html` has every value escaped.
static TEMPLATES: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    let templates = templates![
        "demand.html",
        "document.html",
        "failure.html",
        "frame.html",
        "keys.html",
        "overview.html",
        "parts.html",
        "playground.html",
        "sellers.html",
        "sign-in.html",
        "sources.html",
        "watch.html",
        "watches.html",
    ];
    for (name, source) in templates {
        environment.add_template(name, source).expect("a built-in template is malformed");
    }
    // In debug mode an error would quote the values, and put them in the log.
    environment.set_debug(false);
    environment.add_filter("number", number);
    environment.add_filter("money", money);
    environment.add_filter("share", share);
    environment.add_filter("relative", relative);
    environment
});

pub(super) fn render(status: StatusCode, name: &str, values: &Value) -> Response {
    match TEMPLATES.get_template(name).and_then(|template| template.render(Serde(values))) {
        Ok(page) => (status, Html(page)).into_response(),
        Err(cause) => {
            tracing::error!(%cause, "a page of the console cannot be rendered");
            Failure(Error::internal(cause)).into_response()
        }
    }
}

fn number(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", number(count / 1000), count % 1000),
    }
}

fn money(amount: u64, currency: Option<&str>) -> String {
    match currency.and_then(|code| code.parse::<Currency>().ok()) {
        Some(currency) => currency.format(Amount(amount)),
        None => format!("{} minor units", number(amount)),
    }
}

fn share(part: u64, whole: u64) -> String {
    match 100.0 * part as f64 / whole as f64 {
        _ if whole == 0 => String::new(),
        percent if part > 0 && percent < 10.0 => format!("{percent:.1}%"),
        percent => format!("{percent:.0}%"),
    }
}

fn relative(instant: &str, now: &str) -> String {
    let (Ok(instant), Ok(now)) = (instant.parse::<Timestamp>(), now.parse::<Timestamp>()) else {
        return instant.to_owned();
    };
    let span = match instant.unix_millis().abs_diff(now.unix_millis()) / 60_000 {
        0 => return "just now".into(),
        minutes @ ..120 => format!("{minutes} min"),
        minutes @ ..2880 => format!("{} hours", minutes / 60),
        minutes => format!("{} days", minutes / 1440),
    };
    if instant < now { format!("{span} ago") } else { format!("in {span}") }
}
