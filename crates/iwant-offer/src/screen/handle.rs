//! Names on messengers and social networks. Naming the network alone gives nothing away.

use std::sync::LazyLock;

use regex::Regex;

use super::fold::fold;
use super::patterns::{ends_clause, last_words, pattern};
use super::vocabulary::words;

static AT_NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"@(\pL[\pL0-9_.]+[\pL0-9]|_[a-z0-9_]+)"));
static TAGGED_NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"([a-z]{3,})#[0-9]{4}($|[^0-9-])|(^| )u/[a-z0-9_-]{3}|live:[a-z.]"));
/// A name on a payment app, and not "$ome" thing or "US$".
static CASH_TAG: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:^|[ :(])[$£]([a-z][a-z0-9_-]{2,})"));
static SENTENCE: LazyLock<Regex> = LazyLock::new(|| pattern(r"[^.?!\n]+[.?!\n]*"));

pub(super) fn has_handle(text: &str) -> bool {
    let is_label = |word: regex::Match| words("code labels").has(word.as_str());
    AT_NAME.captures_iter(text).any(|found| !words("common words").has(&found[1]))
        || CASH_TAG.captures_iter(text).any(|found| {
            !words("currencies").has(&found[1]) && !words("currencies that lead").has(&found[1])
        })
        || TAGGED_NAME.captures_iter(text).any(|found| !found.get(1).is_some_and(is_label))
        || words("networks").find_in(text).any(|(before, after)| is_named_beside(before, after))
        || words("networks that are words").find_in(text).any(|(before, after)| {
            // "Is the line 2b close?" must pass, so the name has to be announced.
            let (name, _, is_announced) = name_after(after);
            let is_meant = is_announced || words("on").ends(last_words(before, 1));
            (is_meant && looks_made_up(name)) || is_made_up_name_before(before)
        })
}

/// Whether a message asks to be looked up on a network, and gives a person's name for that. It
/// takes the message as typed, since capitals are what marks a name.
pub(super) fn names_a_profile(message: &str) -> bool {
    let sentences: Vec<_> = SENTENCE.find_iter(message).map(|sentence| sentence.as_str()).collect();
    sentences.iter().enumerate().any(|(position, sentence)| {
        let folded = fold(sentence);
        let is_asked = words("looking up").occurs_in(&folded);
        words("networks").find_in(&folded).any(|(before, after)| {
            let is_there = words("on").ends(last_words(before, 1)) && is_introduced(before);
            let next = sentences.get(position + 1).filter(|next| is_only_a_name(&fold(next)));
            (is_asked || is_there)
                && (has_capitalised_name(sentence) || is_only_a_name(after) || next.is_some())
        })
    })
}

/// As in "I'm on", or "I am Jo Doe on".
fn is_introduced(before: &str) -> bool {
    let is_name = |between: &str| between.split_whitespace().rev().skip(1).all(may_be_a_name);
    words("i am").find_in(last_words(before, 5)).any(|(_, between)| is_name(between))
}

fn may_be_a_name(word: &str) -> bool {
    let lists = ["common words", "linking words", "articles", "on", "my", "networks", "looking up"];
    word.len() > 1
        && word.chars().all(|c| c.is_alphabetic() || "'-".contains(c))
        && !lists.iter().any(|list| words(list).has(word))
}

fn has_capitalised_name(sentence: &str) -> bool {
    let is_name = |word: &str| word.starts_with(char::is_uppercase) && may_be_a_name(&fold(word));
    let mut clauses = sentence.split([',', ';', ':', '(', ')', '"', '.', '?', '!']);
    clauses.any(|clause| {
        let typed: Vec<_> = clause.split_whitespace().collect();
        // "my Skoda Octavia" is a thing.
        let is_thing = |at: usize| {
            at > 0 && ["articles", "my"].iter().any(|list| words(list).has(&fold(typed[at - 1])))
        };
        typed
            .windows(2)
            .enumerate()
            .any(|(at, pair)| is_name(pair[0]) && is_name(pair[1]) && !is_thing(at))
    })
}

/// Whether a folded text begins with a clause that is just a name: ", jo doe from leeds".
fn is_only_a_name(text: &str) -> bool {
    let (first, rest, _) = name_after(text.trim_start_matches([',', '(', ' ']));
    let clause = rest.split([',', '.', '?', '!', ')']).next().unwrap_or_default();
    let more: Vec<_> =
        clause.split_whitespace().take_while(|word| !words("from").has(word)).collect();
    let has_town = more.len() < clause.split_whitespace().count();
    may_be_a_name(first)
        && more.len() <= 2
        && (has_town || !more.is_empty())
        && more.into_iter().all(may_be_a_name)
}

/// Whether an account's name stands before or after the name of a service.
pub(super) fn is_named_beside(before: &str, after: &str) -> bool {
    let (name, rest, is_announced) = name_after(after);
    let is_plain_name = is_announced
        && name.len() > 1
        && name.starts_with(char::is_alphabetic)
        && !words("common words").has(name)
        && (ends_clause(rest) || after.starts_with(':') || words("my").ends(last_words(before, 1)));
    let (listed, ..) = name_after(after.trim_start_matches(','));
    looks_made_up(listed) || is_plain_name || is_made_up_name_before(before)
}

/// The word after any colons and linking words, what follows it, and whether there were any.
fn name_after(after: &str) -> (&str, &str, bool) {
    let mut text = after.trim_start();
    loop {
        let unlinked = words("linking words")
            .strip_from(text)
            .filter(|rest| rest.starts_with([' ', ':']) || !text.is_ascii());
        match text.strip_prefix([':', '=', '-', '>', '"', '→', '@']).or(unlinked) {
            Some(rest) => text = rest.trim_start(),
            None => break,
        }
    }
    let length = text.len() - text.trim_start_matches(is_name_character).len();
    let (name, rest) = text.split_at(text[..length].trim_end_matches('.').len());
    (name, rest, text.len() < after.trim_start().len())
}

/// As in "jo_88 on Telegram", or "I'm jodoe on Telegram".
fn is_made_up_name_before(before: &str) -> bool {
    let mut earlier = before.trim_end().rsplitn(3, ' ');
    let (Some(link), Some(name)) = (earlier.next(), earlier.next()) else { return false };
    let is_own = earlier.next().is_some_and(|lead| words("i am").ends(last_words(lead, 2)));
    words("on").has(link) && (looks_made_up(name) || (is_own && !words("common words").has(name)))
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '.')
}

/// Whether it has what names of accounts have and words lack.
fn looks_made_up(name: &str) -> bool {
    name.chars().all(is_name_character)
        && name.bytes().filter(u8::is_ascii_alphabetic).count() >= 2
        && name.len() >= 5
        && !name.starts_with(|c: char| c.is_ascii_digit())
        && name.trim_end_matches('.').contains(|c: char| !c.is_ascii_alphabetic())
}
