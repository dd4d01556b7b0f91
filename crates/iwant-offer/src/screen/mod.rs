//! Keeps contacts (rule 3) and amounts of money (rule 2) out of a message.
//!
//! The text is first [folded](fold), which undoes disguises of the characters. Each kind then has a
//! module that judges candidates by their shape and by the words around them. All that depends on a
//! language is in `vocabulary.txt`.

mod address;
mod fold;
mod handle;
mod money;
mod phone;
mod vocabulary;

use std::sync::LazyLock;

use regex::Regex;

/// What a message must not hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Forbidden {
    /// A telephone number.
    Phone,
    /// An e-mail address.
    Email,
    /// A link, or the name of a web site.
    Url,
    /// A name on a messenger or a social network.
    Handle,
    /// An amount of money.
    Price,
}

impl Forbidden {
    /// One word for the kind: `phone`, `email`, `url`, `handle` or `price`.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Phone => "phone",
            Self::Email => "email",
            Self::Url => "url",
            Self::Handle => "handle",
            Self::Price => "price",
        }
    }

    /// The kind as it reads in a sentence.
    pub const fn description(self) -> &'static str {
        match self {
            Self::Phone => "a phone number",
            Self::Email => "an email address",
            Self::Url => "a URL or web address",
            Self::Handle => "a messenger handle",
            Self::Price => "a price or other amount of money",
        }
    }
}

/// Finds a contact or an amount of money in a message, disguised or not.
///
/// Years, mileages, dates, sizes, VINs and part numbers pass. Of several kinds, one is named.
pub fn screen(message: &str) -> Option<Forbidden> {
    let text = fold::fold(message);
    let found = |kind, test: fn(&str) -> bool| test(&text).then_some(kind);
    // The surest signs come first: an address may hold digits, and a large sum looks like a phone.
    address::find(&text)
        .or_else(|| found(Forbidden::Price, money::has_amount_with_currency))
        .or_else(|| found(Forbidden::Phone, phone::has_number))
        .or_else(|| found(Forbidden::Handle, handle::has_handle))
        .or_else(|| found(Forbidden::Price, money::has_bare_amount))
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the screen's patterns are constant, and tested")
}

/// The last `count` words of the sentence that `before` ends in.
fn last_words(before: &str, count: usize) -> &str {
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
fn ends_clause(after: &str) -> bool {
    let mut rest = after.trim_start().chars();
    match rest.next() {
        Some('.' | ',') => !rest.next().is_some_and(char::is_alphanumeric),
        next => next.is_none_or(|c| !c.is_alphanumeric() && !"/-'\"%°:+×*".contains(c)),
    }
}

/// Each run of letters, with where it starts.
fn words_of(text: &str) -> impl Iterator<Item = (usize, &str)> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"\pL+"));
    WORD.find_iter(text).map(|word| (word.start(), word.as_str()))
}
