//! Where money can be sent. It names a person as a phone number does, and invites a payment.

use std::sync::LazyLock;

use regex::Regex;

use super::patterns::{last_words, pattern};
use super::vocabulary::words;

static IBAN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b([a-z]{2})[0-9]{2}(?:[ -]?[a-z]{4})?(?:[ -]?[a-z]?[0-9]){10,}"));
static WALLET: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(bc1[a-z0-9]{25,}|0x[0-9a-f]{40})\b"));
static LONG_NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"[0-9]([ /-]?[0-9]){5,}"));
/// No country's IBAN is as long as a VIN.
const VIN_LENGTH: usize = 17;

pub(super) fn has_account(text: &str) -> bool {
    let is_iban = |found: regex::Captures| {
        let length = found[0].bytes().filter(u8::is_ascii_alphanumeric).count();
        words("countries with an iban").has(&found[1]) && length >= 15 && length != VIN_LENGTH
    };
    let is_labelled = |number: regex::Match| {
        words("account labels").occurs_in(last_words(&text[..number.start()], 4))
    };
    IBAN.captures_iter(text).any(is_iban)
        || WALLET.is_match(text)
        || LONG_NUMBER.find_iter(text).any(is_labelled)
}
