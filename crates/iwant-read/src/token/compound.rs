//! Joining the words that are read as one: phrases of the tables, numbers in words, and absences.

use iwant_core::measure::{Quantity, Span};

use super::{Gap, Kind, Token, code};
use crate::term;
use crate::vocabulary::{Class, Vocabulary};

/// The fewest letters after a "non" that is part of a word.
const NEGATED_LETTERS: usize = 4;

pub(super) fn join<'a>(tokens: &mut Vec<Token<'a>>, text: &'a str, vocabulary: &Vocabulary) {
    join_each(tokens, text, |tokens| numeral(tokens, text, vocabulary));
    join_each(tokens, text, |tokens| phrase(tokens, vocabulary));
    join_each(tokens, text, |tokens| absence(tokens, vocabulary));
}

fn join_each<'a>(
    tokens: &mut Vec<Token<'a>>,
    text: &'a str,
    first_of: impl Fn(&[Token<'a>]) -> Option<Joined<'a>>,
) {
    let mut at = 0;
    while at < tokens.len() {
        if let Some(Joined { end, term, kind, class }) = first_of(&tokens[at..]) {
            let last = at + tokens[at..].iter().take_while(|token| token.start < end).count();
            tokens.drain(at + 1..last);
            let first = &mut tokens[at];
            let (text, term) = (&text[first.start..end], term.into());
            *first = Token { text, term, kind, class, ..*first };
        }
        at += 1;
    }
}

struct Joined<'a> {
    /// Where it ends in the text.
    end: usize,
    term: String,
    kind: Kind<'a>,
    class: Class,
}

/// A number in words is a figure where a unit or a currency follows, and else a word.
fn numeral<'a>(tokens: &[Token<'a>], text: &'a str, vocabulary: &Vocabulary) -> Option<Joined<'a>> {
    let (first, mut value, mut end) = (&tokens[0], 0.0, 0);
    if !first.is(Class::NUMERAL) {
        return None;
    }
    for (at, token) in tokens.iter().enumerate() {
        let Some(next) =
            vocabulary.numeral(token.text).filter(|_| at == 0 || token.gap <= Gap::Space)
        else {
            break;
        };
        value = if next >= 100.0 { f64::max(value, 1.0) * next } else { value + next };
        end = token.end();
    }
    let rest = &text[end..];
    let name = rest.strip_prefix(' ').map(|rest| &rest[..code::run(rest)]);
    let (kind, class) = if let Some(name) = name.filter(|it| vocabulary.currencies(it).is_some()) {
        end += 1 + name.len();
        (Kind::Money(Span::point(value), name), Class::empty())
    } else if let Some((quantity, after)) = Quantity::with_unit(value, rest)
        && value < 100.0
        && (rest.len() - after.len() > 3 || rest[1..].starts_with('b'))
    {
        end = text.len() - after.len();
        (Kind::Number(quantity), Class::empty())
    } else if end > first.end() {
        (Kind::Number(Span::point(value).into()), Class::empty())
    } else if value < 100.0 {
        (Kind::Word, first.class | Class::TRAIT)
    } else {
        return None;
    };
    let sign = if matches!(kind, Kind::Money(..)) { "$" } else { "" };
    Some(Joined { end, term: format!("{sign}{value}"), kind, class })
}

fn phrase<'a>(tokens: &[Token<'a>], vocabulary: &Vocabulary) -> Option<Joined<'a>> {
    let first = tokens.first().filter(|first| first.is(Class::BEGINS_A_PHRASE))?;
    vocabulary.phrases(first.text).iter().find_map(|phrase| {
        let own = tokens.get(..phrase.words.len())?;
        let is_it = own.iter().zip(&phrase.words).all(|(token, word)| token.text == *word)
            && own[1..].iter().all(|token| token.gap <= Gap::Space);
        let run_together = || own.iter().map(|token| &*token.term).collect();
        is_it.then(|| Joined {
            end: own[own.len() - 1].end(),
            term: phrase.term.map_or_else(run_together, String::from),
            kind: Kind::Word,
            class: phrase.class,
        })
    })
}

/// "Non-slip", "nonslip", "no-slip" and "sugar free" each say what a thing is without.
fn absence<'a>(tokens: &[Token<'a>], vocabulary: &Vocabulary) -> Option<Joined<'a>> {
    let (first, next) = (&tokens[0], tokens.get(1).filter(|next| next.gap <= Gap::Space));
    let (term, end) = match next {
        Some(next) if first.is(Class::NON) || (first.is(Class::NO) && next.gap == Gap::Hyphen) => {
            (next.term.clone(), next.end())
        }
        Some(next) if next.is(Class::FREE) && first.kind == Kind::Word => {
            let is_phrase = next.text.contains(' ');
            let is_sure = is_phrase || next.gap == Gap::Hyphen || first.is(Class::SUBSTANCE);
            is_sure.then(|| (first.term.clone(), next.end()))?
        }
        _ => {
            let negated = first.text.strip_prefix("non").filter(|it| it.len() >= NEGATED_LETTERS);
            let negated = negated.filter(|word| vocabulary.is_in_dictionary(word))?;
            (vocabulary.stem(negated), first.end())
        }
    };
    Some(Joined { end, term: term::absent(&term), kind: Kind::Word, class: Class::TRAIT })
}
