//! Looking at the words around a candidate.

use std::sync::LazyLock;

use regex::Regex;

pub(super) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the screen's patterns are constant, and tested")
}

/// The last `count` words of the sentence that `before` ends in.
pub(super) fn last_words(before: &str, count: usize) -> &str {
    // In scripts without spaces, this bounds the window.
    const CHARS_A_WORD: usize = 10;
    let mut spaces = 0;
    let nearby = before.char_indices().rev().take(count * CHARS_A_WORD).take_while(|&(at, c)| {
        spaces += usize::from(c == ' ' && at + 1 < before.len());
        spaces < count && !matches!(c, '?' | '!' | '。')
    });
    nearby.last().map_or("", |(start, _)| &before[start..])
}

/// Whether `after` begins with the end of a clause.
pub(super) fn ends_clause(after: &str) -> bool {
    let mut rest = after.trim_start().chars();
    match rest.next() {
        Some('.' | ',') => !rest.next().is_some_and(char::is_alphanumeric),
        next => next.is_none_or(|c| !c.is_alphanumeric() && !"/-'\"%°:+×*".contains(c)),
    }
}

/// Each run of letters, with where it starts.
pub(super) fn words_of(text: &str) -> impl Iterator<Item = (usize, &str)> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"\pL+"));
    WORD.find_iter(text).map(|word| (word.start(), word.as_str()))
}
