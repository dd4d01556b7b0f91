//! The words of a Want that a sentence model reads.

use super::clauses::Counted;
use super::wording::{Clause, Nature, Thing, Word};
use crate::token::{Kind, Token};
use crate::vocabulary::Class;

/// A need is read as the sentence that it is, up to where it says a place: whoever has mice in the
/// garage wants nothing for garages.
pub(super) fn of_a_need(tokens: &[Token<'_>], counted: &[Counted]) -> String {
    let first = counted[0].at;
    let says_a_need = |token: &Token<'_>| token.is(Class::NEED) && !token.text.contains("thing");
    let start = tokens[..first].iter().position(says_a_need).unwrap_or(first);
    let names_a_place = |&at: &usize| {
        tokens[at].is(Class::AT)
            && tokens.get(at + 1).is_some_and(|it| it.is(Class::ARTICLE | Class::MY))
    };
    let end = (first + 1..tokens.len()).find(names_a_place).unwrap_or(tokens.len());
    join(tokens[start..end].iter().map(|token| (token, token.text)))
}

/// Of a thing, only the words that tell its kind are.
pub(super) fn of_a_thing(
    tokens: &[Token<'_>],
    counted: &[Counted],
    words: &[Word],
    thing: Thing,
) -> String {
    let spelling = |(at, token): (usize, &Token<'_>)| {
        let word = counted.iter().position(|word| word.at == at).map(|index| &words[index]);
        let tells = |word: &&Word| {
            let is_a_detail =
                word.nature == Nature::Measure || token.is(Class::COLOR | Class::SIZE);
            let is_a_number = !matches!(token.kind, Kind::Word | Kind::Character);
            word.clause != Clause::Remark
                && word.is_required
                && !is_a_detail
                && !(is_a_number && thing == Thing::Kind)
        };
        word.filter(tells)
            .map(Word::spelling)
            .or((token.is(Class::FOR) && at > counted[0].at).then_some("for"))
    };
    let spelt = tokens.iter().enumerate().filter_map(|entry| Some((entry.1, spelling(entry)?)));
    join(spelt).trim_end_matches(" for").to_owned()
}

fn join<'t>(words: impl Iterator<Item = (&'t Token<'t>, &'t str)>) -> String {
    let spaced = words
        .flat_map(|(token, text)| [if token.kind == Kind::Character { "" } else { " " }, text]);
    spaced.collect::<String>().trim().to_owned()
}
