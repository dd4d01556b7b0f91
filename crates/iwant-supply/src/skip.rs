use std::fmt;

use crate::SkipReason;

/// Why one record gives no listing.
#[derive(Debug, PartialEq)]
pub(crate) struct Skip {
    pub reason: SkipReason,
    pub message: String,
    pub id: Option<String>,
    /// Set where it stops the whole import. Of those with one text, only the first is told.
    pub doubt: Option<String>,
}

impl Skip {
    pub(crate) fn new(reason: SkipReason, message: impl fmt::Display) -> Self {
        Self { reason, message: message.to_string(), id: None, doubt: None }
    }

    pub(crate) fn missing(reason: SkipReason, field: &str) -> Self {
        Self::new(
            reason,
            format_args!(
                "it has no {field}; if the feed has one under another name, add --map {field}=NAME"
            ),
        )
    }

    pub(crate) fn with_id(self, id: Option<&str>) -> Self {
        Self { id: id.map(|id| id.trim().to_owned()), ..self }
    }
}
