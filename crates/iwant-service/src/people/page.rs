//! What a person is shown, what they send back, and what their browser keeps between the two.
//!
//! A form only changes the store and the [`Visit`], and every page is read from those. So a page
//! says the same after a reload, and a form that arrives twice leads to the same page.

use std::net::IpAddr;
use std::time::Duration;

use async_trait::async_trait;
use iwant_core::{Result, Timestamp};
use iwant_mail::EmailAddress;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use super::secrets::Secrets;

const SEALED_AS: &str = "visit";
/// Of a refused message, what is kept. A browser drops a cookie of more than 4 KiB.
const MESSAGE_BYTES: usize = 2000;

/// The pages and forms at one route.
#[async_trait]
pub trait Flow: Send + Sync {
    /// The pattern of its path, with at most the parameter `{token}`.
    fn route(&self) -> String;

    /// Whether a person takes several steps there, so that their browser must keep their place.
    fn has_steps(&self) -> bool {
        false
    }

    /// The page to show. Mail scanners ask for it too, so it does nothing in anybody's name.
    async fn show(&self, token: &str, visit: &Visit) -> Result<Page>;

    /// Does what a form asks for, or says why not.
    async fn submit(&self, token: &str, form: &Form, visit: &mut Visit) -> Result<Option<Problem>>;
}

/// What to answer a browser with. The words are the templates'.
#[expect(missing_debug_implementations, reason = "it must not end up in a log")]
pub enum Page {
    /// A template by its name, with its values.
    Template(&'static str, Value),
    /// The same, where it has a form that may have been refused.
    Form(&'static str, Value),
    /// A few words, and nothing to do.
    Notice(Notice),
    /// A JSON file to save under this name.
    Download(&'static str, Value),
}

/// Why a form is shown again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Problem {
    /// That is no e-mail address.
    BadAddress,
    /// The caller, or everybody, has had their codes for the hour.
    TooManyCodes,
    /// The address has had its codes for the day, or is blocked.
    NoCodeForAddress,
    /// The link has had all its codes.
    NoCodeForLink,
    /// That is not the code.
    WrongCode,
    /// The code expired, or was tried too often.
    CodeLapsed,
    /// The box is not ticked, or no choice is made.
    NotTicked,
    /// The buyer has sent their share for the day.
    BuyerLimit,
    /// The seller has had their share for the day.
    SellerLimit,
    /// The operator has paused the flow.
    Paused,
    /// The operator has blocked the address.
    Blocked,
    /// The seller has reported this buyer.
    NotForThisSeller,
    /// The message is too long, or holds what no message may.
    BadMessage,
    /// The person has as many alerts as they may.
    AlertLimit,
}

/// What a page without a form says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Notice {
    /// The link is none of ours, or not all of one.
    UnknownLink,
    /// What the link named has been deleted.
    Deleted,
    /// The link works only once its mail's code has been typed.
    NotProved,
    /// There is no such listing.
    UnknownOffer,
    /// The person has an open interest in this offer already.
    AlreadyExpressed,
    /// The alert that the link named has been deleted.
    AlertDeleted,
    /// Its watch has ended.
    AlertEnded,
    /// The report is with the operator.
    Reported,
    /// The person's data is erased.
    Erased,
    /// The form was sent by another site, or is none of ours.
    Refused,
    /// The server failed.
    Failed,
}

/// The fields of all our forms. One that a form lacks is empty.
#[derive(Default, Deserialize)]
#[serde(default)]
#[expect(missing_debug_implementations, reason = "it must not end up in a log")]
pub struct Form {
    pub(crate) action: String,
    pub(crate) email: String,
    pub(crate) code: String,
    /// The sealed [`Visit`] that its page was shown for.
    pub ticket: String,
    pub(crate) agree: String,
    pub(crate) reason: String,
    pub(crate) note: String,
    pub(crate) message: String,
    pub(crate) alert: String,
    pub(crate) pace: String,
    /// What a mail program's own unsubscribe button sends (RFC 8058).
    #[serde(rename = "List-Unsubscribe")]
    pub one_click: String,
}

impl Form {
    /// What a mail program's unsubscribe button asks for.
    pub fn one_click() -> Self {
        Self { one_click: "One-Click".into(), ..Self::default() }
    }

    pub(crate) fn is_ticked(&self) -> bool {
        !self.agree.is_empty()
    }
}

/// One browser's place behind one link. It travels sealed, and is not stored.
#[derive(Clone, Serialize, Deserialize)]
#[expect(missing_debug_implementations, reason = "it must not end up in a log")]
pub struct Visit {
    /// What the next code is derived from, so that a form that arrives twice asks for the same one.
    pub(super) seed: String,
    ends_at: Timestamp,
    pub(super) claim: Option<Claim>,
    last_form: Option<LastForm>,
    /// The browser's network address.
    #[serde(skip)]
    pub caller: Option<IpAddr>,
    /// Whether it asks for the page's file.
    #[serde(skip)]
    pub wants_download: bool,
    /// Where a form that was taken leads, if not back to its own page.
    #[serde(skip)]
    pub next: Option<Url>,
}

/// An address that the person says is theirs.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Claim {
    pub(super) id: String,
    pub(super) subject: String,
    pub(super) email: EmailAddress,
    pub(super) mails: u32,
    pub(super) wrong_tries: u32,
    pub(super) is_proved: bool,
    pub(super) expires_at: Timestamp,
}

#[derive(Clone, Serialize, Deserialize)]
struct LastForm {
    mark: String,
    action: String,
    problem: Option<Problem>,
    typed: Value,
}

impl Visit {
    /// As long as a link to confirm lasts.
    pub const LIFETIME: Duration = Duration::from_hours(24);

    /// The visit of a browser that has just come.
    pub fn new(secrets: &Secrets) -> Self {
        Self {
            seed: secrets.new_id(),
            ends_at: secrets.now() + Self::LIFETIME,
            claim: None,
            last_form: None,
            caller: None,
            wants_download: false,
            next: None,
        }
    }

    /// The visit in a ticket, if it still lasts. It remembers a form only under that form's mark,
    /// so that no other page of the browser's history speaks of it.
    pub fn open(secrets: &Secrets, ticket: &str, mark: &str) -> Option<Self> {
        let mut visit: Self = secrets.unseal_text(SEALED_AS, ticket)?;
        visit.last_form.take_if(|form| form.mark != mark);
        (secrets.now() < visit.ends_at).then_some(visit)
    }

    /// The text for a cookie or a form to keep.
    ///
    /// # Errors
    ///
    /// `internal` if it cannot be sealed.
    pub fn ticket(&self, secrets: &Secrets) -> Result<String> {
        secrets.seal_text(SEALED_AS, self)
    }

    /// Remembers what came of a form for the page that follows it, and returns that page's mark.
    pub fn remember(&mut self, secrets: &Secrets, form: &Form, problem: Option<Problem>) -> String {
        let cut = |text: &str, limit| {
            text.chars().filter(|c| !c.is_control()).take(limit).collect::<String>()
        };
        let mut typed = json!({"email": cut(&form.email, 254), "code": cut(&form.code, 20), "agree": form.is_ticked()});
        if problem.is_some() && !form.message.is_empty() {
            let message = iwant_offer::clean_message(&form.message);
            let mut bytes = 0;
            let fits = |character: &char| {
                // JSON writes some of ASCII with two.
                bytes += character.len_utf8().max(2);
                bytes <= MESSAGE_BYTES
            };
            typed["message"] = message.chars().take_while(fits).collect::<String>().into();
        }
        let (mark, action) = (secrets.new_id(), cut(&form.action, 20));
        self.last_form = Some(LastForm { mark: mark.clone(), action, problem, typed });
        mark
    }

    /// Why the form that led here was refused, and what had been typed into it.
    pub fn refusal(&self) -> Option<(Problem, &Value)> {
        self.last_form.as_ref().and_then(|form| Some((form.problem?, &form.typed)))
    }

    /// An id for what a form makes, which is the same when that form arrives twice.
    pub(crate) fn id_for(&self, secrets: &Secrets, content: &str) -> String {
        secrets.derived_id("form", &format!("{} {content}", self.seed))
    }

    /// Whether a form with this action led here, and was taken.
    pub(crate) fn has_just(&self, action: &str) -> bool {
        self.last_form.as_ref().is_some_and(|form| form.action == action && form.problem.is_none())
    }
}
