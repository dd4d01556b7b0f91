use std::fmt;

use serde::Serialize;

/// How one part is doing.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// The part.
    pub subject: String,
    /// The verdict.
    pub state: State,
    /// What was seen and, unless all is well, what to do.
    pub detail: String,
}

/// A verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// All is well.
    Ok,
    /// It works, but perhaps not as the operator means it to.
    Warning,
    /// It does not work.
    Failed,
}

impl Finding {
    /// A finding about a part.
    pub fn new(subject: impl Into<String>, state: State, detail: impl fmt::Display) -> Self {
        Self { subject: subject.into(), state, detail: detail.to_string() }
    }
}
