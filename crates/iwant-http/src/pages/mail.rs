//! A mail is written once, as text whose first line is the subject, and is sent as text and HTML.
//!
//! For the HTML, the same source is filled in again under a name that turns escaping on.

use minijinja::{Environment, HtmlEscape, State, Value};

const BUTTON: &str = "display:inline-block;padding:12px 22px;border-radius:8px;background:#14594a;\
    color:#ffffff;font-weight:600;text-decoration:none";
const QUOTE: &str = "margin:0;padding:4px 0 4px 14px;border-left:3px solid #9aa8a3";
const LARGE: &str = "font-size:24px;overflow-wrap:anywhere";

pub(super) fn html_twin(name: &str) -> String {
    format!("{name}.html")
}

pub(super) fn add_helpers(environment: &mut Environment<'_>) {
    environment.add_function("button", |state: &State<'_, '_>, label: &str, url: &str| {
        let html =
            format!(r#"<a href="{}" style="{BUTTON}">{}</a>"#, HtmlEscape(url), HtmlEscape(label));
        either(state, format!("{label}:\n{url}"), html)
    });
    environment.add_function("link", |state: &State<'_, '_>, label: &str, url: Option<&str>| {
        // One kind of mail does not always have the same links: a code is not always for an interest.
        let Some(url) = url else { return Value::from("") };
        let html = format!(
            r#"<a href="{}" style="color:#14594a">{}</a>"#,
            HtmlEscape(url),
            HtmlEscape(label)
        );
        either(state, format!("{label}: {url}"), html)
    });
    environment.add_function("quote", |state: &State<'_, '_>, text: &str| {
        // A blank line in it would otherwise end the paragraph, and the element with it.
        let lines = HtmlEscape(text).to_string().replace('\n', "<br>");
        let html = format!(r#"<blockquote dir="auto" style="{QUOTE}">{lines}</blockquote>"#);
        either(state, format!("> {}", text.replace('\n', "\n> ")), html)
    });
    environment.add_function("strong", |state: &State<'_, '_>, text: &str| {
        either(state, text.to_owned(), format!("<strong>{}</strong>", HtmlEscape(text)))
    });
    environment.add_function("large", |state: &State<'_, '_>, text: &str| {
        either(
            state,
            format!("    {text}"),
            format!(r#"<strong style="{LARGE}">{}</strong>"#, HtmlEscape(text)),
        )
    });
}

fn either(state: &State<'_, '_>, text: String, html: String) -> Value {
    Value::from_safe_string(if state.name().ends_with(".html") { html } else { text })
}

pub(super) fn split_subject(mail: &str) -> (&str, &str) {
    mail.trim_start().split_once('\n').unwrap_or((mail, ""))
}

pub(super) fn paragraphs(text: &str) -> impl Iterator<Item = &str> {
    text.split("\n\n")
        .map(|paragraph| paragraph.trim_matches('\n'))
        .filter(|paragraph| !paragraph.is_empty())
}
