//! E-mail addresses and links. Both are found by their host, whose dots may be spelled out.

use std::sync::LazyLock;

use regex::Regex;

use super::forbidden::Forbidden;
use super::patterns::{ends_clause, last_words, pattern};
use super::vocabulary::{is_spaced_letter, words};

static BRACKETED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?: ?[(\[{<_] ?| [-*])([\pL0.@]+)(?: ?[)\]}>_] ?|[-*] )"));
static EMAIL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[^ @](@[^ @.]+\. ?| ?@ ?[^ @.0-9][^ @.]*\.)\pL{2}|mailto:"));
static LINK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"[a-z] ?: ?//|(^|[^a-z])www ?[. ] ?[a-z0-9]|[0-9]{1,3}(\.[0-9]{1,3}){3}(/[a-z]|:[0-9]{2})",
    )
});
static SPACED_LETTERS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(^| )([a-z0-9@.] ){5,}[a-z]( |$)"));

pub(super) fn find(text: &str) -> Option<Forbidden> {
    let text = with_signs_restored(text);
    if EMAIL.is_match(&text) || names_a_mailbox(&text) {
        return Some(Forbidden::Email);
    }
    let literal =
        text.match_indices(['.', '。']).map(|(at, dot)| (&text[..at], &text[at + dot.len()..]));
    let mut dots = literal.chain(words("dot").find_in(&text));
    let gives_contact =
        |before, after| !is_household_name(before, after) || follows_a_mailbox(before);
    match dots.find(|(before, after)| is_host(before, after) && gives_contact(before, after)) {
        Some((before, _)) if follows_a_mailbox(before) => Some(Forbidden::Email),
        Some(_) => Some(Forbidden::Url),
        None => LINK.is_match(&text).then_some(Forbidden::Url),
    }
}

/// Turns `(at)` and `[dot]` back into signs, and closes up `s p a c e d` letters.
fn with_signs_restored(text: &str) -> String {
    let text = BRACKETED.replace_all(text, |found: &regex::Captures| match &found[1] {
        word if word == "." || words("dot").has(word) => ".".to_owned(),
        word if word == "@" || words("at").has(word) => "@".to_owned(),
        _ => found[0].to_owned(),
    });
    let closed_up = |letters: &regex::Captures| format!(" {} ", letters[0].replace(' ', ""));
    SPACED_LETTERS.replace_all(&text, closed_up).into_owned()
}

fn is_label_character(character: char) -> bool {
    is_spaced_letter(character) || character.is_ascii_digit() || matches!(character, '-' | '_')
}

/// Splits off the label that a text ends in.
fn split_label(text: &str) -> (&str, &str) {
    let text = text.trim_end();
    text.split_at(text.trim_end_matches(is_label_character).len())
}

/// Whether the text around a dot is the end of a host's name, and not of a sentence.
fn is_host(before: &str, after: &str) -> bool {
    let (lead, label) = split_label(before);
    let rest = after.trim_start().trim_start_matches(is_label_character);
    let ending = after[..after.len() - rest.len()].trim_start();
    let is_surely_ending = words("domain endings").has(ending);
    let may_be_ending = is_surely_ending || words("domain endings that are words").has(ending);
    if !label.contains(is_spaced_letter) || rest.starts_with('\'') {
        return false;
    }
    let has_path = rest.strip_prefix('/').is_some_and(|path| path.starts_with(|c| c != ' '));
    match (before.ends_with(' '), after.starts_with(' ')) {
        (false, false) if has_path => may_be_ending || (label.len() > 3 && ending.len() > 2),
        (false, false) => {
            let is_introduced = words("before a site").ends(last_words(lead, 2));
            let is_named = is_introduced || label.contains('-') || ends_clause(rest);
            is_surely_ending || (may_be_ending && label.len() > 2 && is_named)
        }
        // An ordinary full stop, unless what follows makes no sense as a sentence.
        (false, true) => is_surely_ending && (has_path || ends_clause(rest)),
        (true, _) if words("common words").has(label) => false,
        (true, _) if has_path || ends_clause(rest) => may_be_ending,
        // "um ponto com sombra" is no domain.
        (true, _) => is_surely_ending && !words("articles").has(label),
    }
}

/// Whether the dot is in a name that everybody knows, as in "ASP.NET", and no path leads on from it.
fn is_household_name(before: &str, after: &str) -> bool {
    let (lead, label) = split_label(before);
    let host_end = after.trim_start().trim_start_matches(|c| is_label_character(c) || c == '.');
    let is_second_ending = words("domain endings").has(label) || label == "co";
    match lead.strip_suffix('.') {
        Some(lead) => is_second_ending && is_household_name(lead, after),
        None => words("household names").has(label) && !host_end.starts_with('/'),
    }
}

/// Whether the host that `before` leads up to comes after a name and a word for the at sign.
fn follows_a_mailbox(before: &str) -> bool {
    words("at").find_in(last_words(before, 6)).chain(at_signs(before)).any(|(lead, host)| {
        let is_host_part = |word: &&str| !words("dot").has(word);
        host.split_whitespace().filter(is_host_part).count() <= 2 && ends_in_a_mailbox(lead)
    })
}

fn ends_in_a_mailbox(text: &str) -> bool {
    let (_, name) = split_label(text);
    !name.is_empty() && !words("common words").has(name)
}

fn at_signs(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.match_indices('@').map(|(at, _)| (&text[..at], &text[at + 1..]))
}

/// With a well-known provider, the rest of the address goes without saying: "jo88 at gmail".
fn names_a_mailbox(text: &str) -> bool {
    let providers = words("mail providers");
    let mut ats = words("at").find_in(text).chain(at_signs(text));
    ats.any(|(before, after)| providers.starts(after) && ends_in_a_mailbox(before))
        || providers.find_in(text).any(|(before, after)| {
            words("domain endings").starts(after) || super::handle::is_named_beside(before, after)
        })
}
