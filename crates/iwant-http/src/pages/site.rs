use serde::Serialize;
use url::Url;

/// What every template knows of the server, as `site`.
#[derive(Clone, Debug, Serialize)]
pub struct Site {
    /// The operator's name.
    pub name: String,
    /// How to reach the operator.
    pub contact: Option<String>,
    /// Whether our mail reaches people.
    pub mail_arrives: bool,
    /// Whether people can be mailed the matches of a watch.
    pub has_alerts: bool,
    /// The public address.
    pub url: Url,
    /// The outside sources that searches are sent to.
    pub outside_sources: Vec<String>,
    /// The hosts that interests are forwarded to.
    pub holders: Vec<String>,
    /// Days for which a Want is kept after it expires.
    pub want_days: u64,
    /// Days for which an outcome is kept.
    pub outcome_days: u64,
}

impl Site {
    pub(super) fn link(&self, path: &str) -> String {
        format!("{}/{path}", self.url.as_str().trim_end_matches('/'))
    }
}
