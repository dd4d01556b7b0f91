//! The words of every page and mail, which an operator can replace file by file.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use iwant_core::{Error, Result};
use iwant_mail::Wording;
use iwant_service::alerts::OWN_ALERTS_PAGE;
use iwant_service::people::{Composer, Privacy};
use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, Value};
use serde_json::{Value as Json, json};

use super::mail;
use super::site::Site;
use super::time::{self, TimeZone};

macro_rules! templates {
    ($($name:literal),+ $(,)?) => { &[$(($name, include_str!(concat!("templates/", $name)))),+] };
}

/// The built-in templates, by file name.
pub const DEFAULT_TEMPLATES: &[(&str, &str)] = templates![
    "alert_matches.html",
    "alert_on.html",
    "alert_parts.html",
    "alert_review.html",
    "alert_start.html",
    "alert_stop.html",
    "alerts.html",
    "answer.html",
    "buyer_done.html",
    "code.html",
    "confirm.html",
    "data.html",
    "endings.html",
    "failure.html",
    "home.html",
    "interest_start.html",
    "layout.html",
    "notice.html",
    "offer.html",
    "parts.html",
    "privacy.html",
    "report.html",
    "review.html",
    "seller.html",
    "seller_done.html",
    "sent.html",
    "style.css",
    "terms.html",
    "withdraw.html",
    "mail_alert.txt",
    "mail_buyer_contact.txt",
    "mail_code.txt",
    "mail_ended.txt",
    "mail_footer.txt",
    "mail_interest.txt",
    "mail_invitation.txt",
    "mail_layout.html",
    "mail_receipt.txt",
    "mail_seller_contact.txt",
    "mail_undelivered.txt",
];
const STYLE: &str = "style.css";

/// Why an operator's templates cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum TemplateError {
    /// The folder or a file in it is unreadable, or not UTF-8.
    #[error("cannot read {}: {}", .0.display(), .1)]
    Unreadable(PathBuf, std::io::Error),
    /// A file would never be used.
    #[error("{} is not the name of a template; `iwant interests templates DIR` writes them all", .0.display())]
    Unknown(PathBuf),
    /// A template is malformed.
    #[error("{0}")]
    Malformed(String),
}

impl From<minijinja::Error> for TemplateError {
    fn from(error: minijinja::Error) -> Self {
        Self::Malformed(error.to_string())
    }
}

/// The templates in use.
#[derive(Debug)]
pub struct Templates {
    environment: Environment<'static>,
    pub(super) site: Site,
    /// Lets the one style sheet past the content security policy.
    pub(super) style_hash: String,
}

impl Templates {
    /// The built-in templates, each replaced by the file of its name in `folder` if there is one.
    ///
    /// # Errors
    ///
    /// If a file is unreadable, malformed, or has no template's name.
    pub fn load(site: Site, zone: &TimeZone, folder: Option<&Path>) -> Result<Self, TemplateError> {
        let mut sources =
            DEFAULT_TEMPLATES.iter().map(|&(name, source)| (name, source.into())).collect();
        if let Some(folder) = folder {
            replace_from(folder, &mut sources)?;
        }
        let style = sources.remove(STYLE).unwrap_or_default();
        let style_hash =
            BASE64_STANDARD.encode(ring::digest::digest(&ring::digest::SHA256, style.as_bytes()));

        let mut environment = Environment::new();
        environment
            .set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
        // In debug mode an error would quote the values, which are people's.
        environment.set_debug(false);
        environment.add_global("style", Value::from_safe_string(style.into_owned()));
        environment.add_global("site", value_of(&json!(site)));
        environment.add_global("privacy_url", site.link("privacy"));
        environment.add_global("terms_url", site.link("terms"));
        environment.add_global("data_url", site.link(Privacy::PAGE));
        environment.add_global("alerts_url", site.link(OWN_ALERTS_PAGE));
        time::add_filters(&mut environment, zone);
        mail::add_helpers(&mut environment);
        for (name, source) in sources {
            environment.add_template_owned(name, source.clone())?;
            if name.ends_with(".txt") {
                environment.add_template_owned(mail::html_twin(name), source)?;
            }
        }
        Ok(Self { environment, site, style_hash })
    }

    pub(super) fn render(&self, name: &str, values: &Json) -> Result<String> {
        let template = self.environment.get_template(name);
        template.and_then(|template| template.render(value_of(values))).map_err(Error::internal)
    }
}

impl Composer for Templates {
    fn compose(&self, kind: &str, values: &Json) -> Result<Wording> {
        let (name, footer) = (format!("mail_{kind}.txt"), "mail_footer.txt");
        let (text, text_footer) = (self.render(&name, values)?, self.render(footer, values)?);
        let (html, html_footer) = (
            self.render(&mail::html_twin(&name), values)?,
            self.render(&mail::html_twin(footer), values)?,
        );
        let ((subject, text), (_, html)) = (mail::split_subject(&text), mail::split_subject(&html));

        let in_html = |escaped| {
            mail::paragraphs(escaped).map(|lines| lines.replace('\n', "<br>")).collect::<Vec<_>>()
        };
        let layout = json!({"subject": subject, "paragraphs": in_html(html), "footer": in_html(&html_footer)});
        let text: Vec<_> = mail::paragraphs(text).collect();
        Ok(Wording {
            subject: subject.to_owned(),
            text: format!("{}\n\n-- \n{}\n", text.join("\n\n"), text_footer.trim()),
            html: self.render("mail_layout.html", &layout)?,
        })
    }
}

fn replace_from(
    folder: &Path,
    sources: &mut BTreeMap<&str, Cow<'static, str>>,
) -> Result<(), TemplateError> {
    let unreadable = |path: &Path, cause| TemplateError::Unreadable(path.to_owned(), cause);
    for entry in folder.read_dir().map_err(|cause| unreadable(folder, cause))? {
        let path = entry.map_err(|cause| unreadable(folder, cause))?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        // What editors and file managers leave behind.
        if name.starts_with('.') || name.ends_with('~') {
            continue;
        }
        let source = sources.get_mut(&*name).ok_or_else(|| TemplateError::Unknown(path.clone()))?;
        let text = std::fs::read_to_string(&path).map_err(|cause| unreadable(&path, cause))?;
        *source = text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n").into();
    }
    Ok(())
}

fn value_of(json: &Json) -> Value {
    match json {
        // Unlike `none`, it prints as nothing.
        Json::Null => Value::UNDEFINED,
        Json::Bool(is_so) => (*is_so).into(),
        Json::Number(number) => {
            number.as_i64().map_or_else(|| number.to_string().into(), Value::from)
        }
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => items.iter().map(value_of).collect::<Vec<_>>().into(),
        Json::Object(fields) => fields
            .iter()
            .map(|(name, field)| (name.clone(), value_of(field)))
            .collect::<BTreeMap<_, _>>()
            .into(),
    }
}
