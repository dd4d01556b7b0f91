//! "A, B and C": telling that a title may ask for several things at once.

use super::clauses::Counted;
use super::title::Title;
use crate::listing::title::is_common;
use crate::token::{Gap, Token};
use crate::vocabulary::Class;

/// A longer entry is more often a run of properties than the name of a thing.
const NAME_WORDS: usize = 4;

/// The word for each thing that the title lists from its first word that counts, if it lists any.
pub(super) fn things(title: &Title<'_>, tokens: &[Token<'_>], words: &[Counted]) -> Vec<String> {
    let from_the_first = &tokens[words.first().map_or(tokens.len(), |first| first.at)..];
    // What follows "with" comes with the thing, and what follows a full stop is about it.
    let ends_the_list = |token: &Token<'_>| token.is(Class::LINK) || token.gap == Gap::Stop;
    let length = from_the_first.iter().skip(1).take_while(|it| !ends_the_list(it)).count();
    let Some(list) = from_the_first.get(..=length) else { return Vec::new() };

    let between_commas = list.chunk_by(|_, next| next.gap != Gap::Comma);
    let entries = between_commas.flat_map(|part| part.split(|token| token.is(Class::AND)));
    if entries.clone().any(|entry| entry.iter().filter(|it| !it.is_talk()).count() > NAME_WORDS) {
        return Vec::new();
    }
    let last_words = entries.filter_map(|entry| entry.iter().rfind(|token| !token.is_talk()));
    let names_a_thing = |word: &&Token<'_>| {
        word.is_noun()
            && (is_common(word, title.vocabulary()) || title.census.counts(&word.term).as_head > 0)
    };
    // One comma more often sets off a detail: "drill, keyless chuck".
    let fewest = if list.iter().any(|token| token.is(Class::AND)) { 2 } else { 3 };
    if last_words.clone().count() < fewest || !last_words.clone().all(|word| names_a_thing(&word)) {
        return Vec::new();
    }
    last_words.map(|word| word.text.to_owned()).collect()
}
