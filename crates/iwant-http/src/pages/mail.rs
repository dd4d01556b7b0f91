//! A mail is written once, as text whose first line is the subject, and is sent as text and HTML.
//!
//! For the HTML, the same source is filled in again under a name that turns escaping on.

use iwant_core::Result;
use iwant_service::interests::{Composer, Wording};
use minijinja::{Environment, HtmlEscape, State, Value};
use serde_json::{Value as Json, json};

use super::Templates;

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
    environment.add_function("link", |state: &State<'_, '_>, label: &str, url: &str| {
        let html = format!(
            r#"<a href="{}" style="color:#14594a">{}</a>"#,
            HtmlEscape(url),
            HtmlEscape(label)
        );
        either(state, format!("{label}: {url}"), html)
    });
    environment.add_function("quote", |state: &State<'_, '_>, text: &str| {
        let html =
            format!(r#"<blockquote dir="auto" style="{QUOTE}">{}</blockquote>"#, HtmlEscape(text));
        either(state, format!("> {}", text.replace('\n', "\n> ")), html)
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

impl Composer for Templates {
    fn compose(&self, kind: &str, values: &Json) -> Result<Wording> {
        let (name, footer) = (format!("mail_{kind}.txt"), "mail_footer.txt");
        let (text, text_footer) = (self.render(&name, values)?, self.render(footer, values)?);
        let (html, html_footer) =
            (self.render(&html_twin(&name), values)?, self.render(&html_twin(footer), values)?);
        let ((subject, text), (_, html)) = (split_subject(&text), split_subject(&html));

        let in_html = |escaped| {
            paragraphs(escaped).map(|lines| lines.replace('\n', "<br>")).collect::<Vec<_>>()
        };
        let layout = json!({"subject": subject, "paragraphs": in_html(html), "footer": in_html(&html_footer)});
        let text: Vec<_> = paragraphs(text).collect();
        Ok(Wording {
            subject: subject.to_owned(),
            text: format!("{}\n\n-- \n{}\n", text.join("\n\n"), text_footer.trim()),
            html: self.render("mail_layout.html", &layout)?,
        })
    }
}

fn split_subject(mail: &str) -> (&str, &str) {
    mail.trim_start().split_once('\n').unwrap_or((mail, ""))
}

fn paragraphs(text: &str) -> impl Iterator<Item = &str> {
    text.split("\n\n")
        .map(|paragraph| paragraph.trim_matches('\n'))
        .filter(|paragraph| !paragraph.is_empty())
}
