//! A person's own words, on their way to another person.

use iwant_core::text::clean_line;
use iwant_core::{Error, Result};

use crate::screen::{Forbidden, screen};

/// The message as the seller will read it, if it has any words.
///
/// # Errors
///
/// `invalid_params` that names the kind, if it holds a contact or an amount of money.
pub fn screened_message(typed: &str) -> Result<Option<String>> {
    let message = clean_message(typed);
    let Some(found) = screen(&message) else {
        return Ok(Some(message).filter(|message| !message.is_empty()));
    };
    let reason = match found {
        Forbidden::Price => "Buyer and seller discuss money once they are in touch",
        _ => "Contacts are exchanged only after buyer and seller have both said yes",
    };
    let found = found.description();
    let problem = format!("contains {found}. {reason}. Nothing was sent; rephrase without it.");
    Err(Error::invalid("message", problem))
}

/// Removes what could hide text, and keeps one blank line between paragraphs.
pub fn clean_message(typed: &str) -> String {
    let typed = typed.replace("\r\n", "\n");
    let mut lines: Vec<_> =
        typed.split(['\n', '\r']).map(|line| clean_line(line, usize::MAX)).collect();
    lines.dedup_by(|line, earlier| line.is_empty() && earlier.is_empty());
    lines.join("\n").trim().to_owned()
}
