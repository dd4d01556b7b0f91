//! Cutting folded text into words, numbers, sums and codes. Wants and listings are cut alike.

mod code;
mod compound;
mod money;

use std::borrow::Cow;

use iwant_core::measure::{Quantity, Span};
use iwant_core::name::is_in_a_word;
use iwant_core::rules::vehicles::year;

use crate::term;
use crate::vocabulary::{Class, Vocabulary};

/// Before a full stop, a shorter word is more often an abbreviation than the end of a sentence.
const WHOLE_WORD: usize = 5;

#[derive(Clone, Debug)]
pub(crate) struct Token<'a> {
    /// As written, but folded.
    pub(crate) text: &'a str,
    pub(crate) term: Cow<'a, str>,
    pub(crate) kind: Kind<'a>,
    pub(crate) class: Class,
    /// What stands between it and the token before.
    pub(crate) gap: Gap,
    /// Where it starts in the folded text.
    pub(crate) start: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind<'a> {
    Word,
    /// One character of a script that is written without spaces.
    Character,
    Number(Quantity),
    /// A sum or a range of sums, with the sign or name of its currency.
    Money(Span, &'a str),
    /// A model or part number.
    Code,
}

/// From the closest tie to the loosest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Gap {
    None,
    Hyphen,
    /// The x between two sizes.
    Times,
    Space,
    /// A slash, an ampersand or a plus.
    Join,
    /// Where words were taken out.
    Hole,
    Dash,
    Comma,
    /// Any other punctuation that ends a phrase.
    Stop,
}

impl Gap {
    pub(crate) fn ends_a_phrase(self) -> bool {
        self >= Self::Dash
    }

    /// Whether the tokens on its sides are neighbours.
    pub(crate) fn is_close(self) -> bool {
        self <= Self::Join
    }
}

impl Token<'_> {
    pub(crate) fn is(&self, class: Class) -> bool {
        self.class.is(class)
    }

    /// Whether it could name a kind of thing.
    pub(crate) fn is_noun(&self) -> bool {
        let others = Class::GRAMMAR | Class::OPINION | Class::VAGUE | Class::TRAIT | Class::LINK;
        let is_word = self.kind == Kind::Word && self.text.len() > 1;
        self.kind == Kind::Character || (is_word && !self.is(others | Class::NOT | Class::NON))
    }

    /// Whether it is about the purchase or the sentence, and not about the thing.
    pub(crate) fn is_talk(&self) -> bool {
        self.is(Class::GRAMMAR | Class::OPINION | Class::CIRCUMSTANCE | Class::LINK)
    }

    pub(crate) fn quantity(&self) -> Option<Quantity> {
        if let Kind::Number(quantity) = self.kind { Some(quantity) } else { None }
    }

    /// Whether it is a code, or a number that has no unit and is no year.
    pub(crate) fn may_be_a_model(&self) -> bool {
        let is_bare = self.quantity().is_some_and(|it| it.unit.is_none());
        self.kind == Kind::Code || (is_bare && year(self.text).is_none())
    }

    /// The term of a quantity, which is the same in any unit.
    pub(crate) fn measure(&self) -> Option<String> {
        term::measure(self.quantity()?)
    }

    /// The letter that says which side a size is of, as in "10 ft. W".
    pub(crate) fn side(&self) -> Option<&str> {
        let (size, letter) = self.text.rsplit_once(' ')?;
        (self.quantity()?.unit.is_some() && is_side(letter) && has_unit(size)).then_some(letter)
    }

    pub(crate) fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

/// The token after one, unless a phrase ends between them.
pub(crate) fn next<'t, 'a>(tokens: &'t [Token<'a>], at: usize) -> Option<&'t Token<'a>> {
    tokens.get(at + 1).filter(|next| next.gap.is_close())
}

/// The token before one, unless a phrase ends between them.
pub(crate) fn previous<'t, 'a>(tokens: &'t [Token<'a>], at: usize) -> Option<&'t Token<'a>> {
    tokens.get(at.checked_sub(1)?).filter(|_| tokens[at].gap.is_close())
}

/// Splits a folded text.
pub(crate) fn tokens<'a>(text: &'a str, vocabulary: &Vocabulary) -> Vec<Token<'a>> {
    let mut tokens: Vec<Token<'_>> = Vec::with_capacity(text.len().div_ceil(4));
    let (mut end, mut is_factor) = (0, false);
    while let Some(skipped) = text[end..].find(begins_a_token) {
        let mut start = end + skipped;
        let between = &text[end..start];
        // The sign of "-10°c" and the point of ".5" belong to the number.
        let stands_alone = |before: &str| before.ends_with([' ', '(']) || start == 1;
        if between.strip_suffix(['-', '.']).is_some_and(stands_alone)
            && Quantity::scan(&text[start - 1..]).is_some()
        {
            start -= 1;
        }
        let (ahead, before) = (&text[start..], tokens.last());
        if let Some(length) = times(ahead, between, &tokens) {
            (end, is_factor) = (start + length, true);
            continue;
        }
        let Some((kind, length)) = next_token(ahead, between, before, vocabulary) else {
            // A sign that begins nothing is punctuation.
            end = start + ahead.chars().next().map_or(1, char::len_utf8);
            continue;
        };
        let written = &ahead[..length];
        let after_last = before.map_or(0, Token::end);
        let gap = if is_factor { Gap::Times } else { gap(&text[after_last..start], before) };
        (end, is_factor) = (start + length + clitic(&ahead[length..]), false);
        if length <= term::LONGEST {
            tokens.push(token(written, kind, gap, start, vocabulary));
        }
    }
    compound::join(&mut tokens, text, vocabulary);
    tokens
}

fn token<'a>(
    text: &'a str,
    kind: Kind<'a>,
    gap: Gap,
    start: usize,
    vocabulary: &Vocabulary,
) -> Token<'a> {
    let term = match kind {
        Kind::Word if text == "+" => "plus".into(),
        Kind::Word => vocabulary.stem(text),
        Kind::Character => text.into(),
        Kind::Number(quantity) => term::number(text, quantity.span.high),
        Kind::Money(span, _) => format!("${}", span.high).into(),
        Kind::Code => term::code(text),
    };
    let class = match kind {
        Kind::Word if text == "+" => Class::TRAIT | Class::EDITION | Class::OR_MORE,
        Kind::Word | Kind::Code => vocabulary.class(text, &term),
        _ => Class::empty(),
    };
    Token { text, term, kind, class, gap, start }
}

/// Where each character is a token, so is a mark.
fn begins_a_word(character: char) -> bool {
    character.is_alphanumeric() || (code::is_unspaced(character) && is_in_a_word(character))
}

fn begins_a_token(character: char) -> bool {
    begins_a_word(character)
        || money::is_sign(character)
        || matches!(character, '+' | '<' | '>' | '≤' | '≥' | '~')
}

/// The length of the "x" or "by" that multiplies, as in "4x8" and not in "x570".
fn times(ahead: &str, between: &str, before: &[Token<'_>]) -> Option<usize> {
    let follows_a_number = before.last().is_some_and(|last| last.quantity().is_some());
    let factor =
        ahead.strip_prefix('x').or(ahead.strip_prefix("by ").filter(|_| follows_a_number))?;
    // In "1/4 in. thick x 2 in." a word stands between.
    let follows_a_size = before.iter().rev().take(2).any(|token| token.quantity().is_some());
    let stands_apart = follows_a_size && (factor.starts_with(' ') || ahead.starts_with("by"));
    let is_a_fraction =
        || Quantity::scan(factor).is_some_and(|(size, _)| size.span.high.fract() != 0.0);
    let multiplies = stands_apart || (follows_a_number && between.len() <= 1) || is_a_fraction();
    (multiplies && Quantity::scan(factor.trim_start()).is_some())
        .then(|| ahead.len() - factor.len())
}

fn gap(between: &str, before: Option<&Token<'_>>) -> Gap {
    let stops =
        |it| matches!(it, ';' | ':' | '(' | ')' | '[' | ']' | '|' | '!' | '?' | '\n' | '。' | '、');
    let between = &between[clitic(between)..];
    match between {
        " " => Gap::Space,
        "" => Gap::None,
        "-" => Gap::Hyphen,
        ". " if before.is_some_and(|word| word.text.len() >= WHOLE_WORD) => Gap::Stop,
        "/" | " / " | " & " | " + " => Gap::Join,
        _ if between.contains(stops) => Gap::Stop,
        _ if between.contains(',') => Gap::Comma,
        _ if between.contains("- ") || between.contains(" -") => Gap::Dash,
        _ => Gap::Space,
    }
}

/// The length of the rest of "men's" or "I'm".
fn clitic(text: &str) -> usize {
    let Some(rest) = text.strip_prefix('\'') else { return 0 };
    let clitic = &rest[..code::run(rest)];
    if matches!(clitic, "s" | "m" | "d" | "re" | "ve" | "ll") { 1 + clitic.len() } else { 0 }
}

/// The kind and length of the token with which a text begins.
fn next_token<'a>(
    text: &'a str,
    between: &str,
    before: Option<&Token<'_>>,
    vocabulary: &Vocabulary,
) -> Option<(Kind<'a>, usize)> {
    let first = text.chars().next()?;
    if let Some(sum) = money::scan(text, before, vocabulary) {
        return Some(sum);
    }
    if !begins_a_word(first) && !matches!(first, '-' | '.') {
        return sign(text, first, between.is_empty() && before.is_some());
    }
    if code::is_unspaced(first) {
        return Some((Kind::Character, first.len_utf8()));
    }
    if !first.is_alphabetic()
        && let Some((quantity, rest)) = Quantity::scan(text)
    {
        let length = text.len() - rest.len();
        if quantity.unit.is_some() {
            return Some((Kind::Number(quantity), length + side(rest)));
        } else if rest.starts_with('k') && code::run(rest) == 1 {
            return Some((Kind::Code, length + 1));
        } else if !first.is_ascii_digit() || code::is_plain_number(text, length) {
            return Some((Kind::Number(quantity), length));
        }
    }
    if let Some(word) = ["w/o ", "w/", "and/or"].into_iter().find(|word| text.starts_with(word)) {
        return Some((Kind::Word, word.trim_end().len()));
    }
    Some(code::length(text).map_or_else(|| (Kind::Word, word_length(text)), |it| (Kind::Code, it)))
}

/// The plus of "S24+" and the comparison of "<100" are words.
fn sign(text: &str, sign: char, is_attached: bool) -> Option<(Kind<'static>, usize)> {
    let rest = text[sign.len_utf8()..].trim_start_matches('=');
    let is_word = match sign {
        '+' => is_attached && code::run(rest) == 0,
        _ => {
            let figure = |it: char| it.is_ascii_digit() || money::is_sign(it);
            !money::is_sign(sign) && !is_attached && rest.trim_start().starts_with(figure)
        }
    };
    is_word.then_some((Kind::Word, sign.len_utf8()))
}

/// A word takes in the rest of "doesn't", and a letter the rest of "C++" or "F#".
fn word_length(text: &str) -> usize {
    let length = code::run(text);
    let (word, rest) = text.split_at(length);
    let endings: &[_] = if word.ends_with('n') {
        &["'t"]
    } else if length == 1 {
        &["++", "#"]
    } else {
        &[]
    };
    let is_whole =
        |ending: &&&str| rest.strip_prefix(**ending).is_some_and(|it| code::run(it) == 0);
    length + endings.iter().find(is_whole).map_or(0, |ending| ending.len())
}

/// The length of the " w" after the unit of "10 ft. w x 8 ft. l".
fn side(text: &str) -> usize {
    let Some(rest) = text.strip_prefix(' ') else { return 0 };
    let (letter, after) = rest.split_at(code::run(rest));
    if is_side(letter) && !after.starts_with(['/', '-']) { 2 } else { 0 }
}

fn is_side(letter: &str) -> bool {
    matches!(letter, "w" | "h" | "d" | "l")
}

fn has_unit(text: &str) -> bool {
    Quantity::parse(text).is_some_and(|quantity| quantity.unit.is_some())
}

/// The parts of the term for two neighbours. It is also that of the two written as one word.
pub(crate) fn pair<'t>(first: &'t Token<'_>, second: &'t Token<'_>) -> [&'t str; 3] {
    let are_numbers = matches!((first.kind, second.kind), (Kind::Number(_), Kind::Number(_)));
    [&first.term, if are_numbers { "x" } else { "" }, &second.term]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_cut_into_terms() {
        let vocabulary = Vocabulary::new("en", &[]).unwrap();
        for (text, terms) in [
            ("men's 3-light fixtures", "men 3 light fixture"),
            ("1-1/2 in. x .5 in. pipes", "1.5 0.5 pipe"),
            ("4x8 sheet, 2 ft.x4 ft. 24 by 36", "4 8 sheet 2 4 24 36"),
            ("10 ft. w x 8 ft. l cover", "10 8 cover"),
            ("kx-fa83 dsc-w150/b x570 m.2", "kxfa83 dscw150b x570 m2"),
            ("45022-t2g-a01 2016-2021 0012345678905", "45022t2ga01 2016 2021 12345678905"),
            ("drill/driver w/ t8-compatible 4k", "drill driver w/ t8 compatible 4k"),
            ("sony電池2個", "sony 電 池 2 個"),
            ("s24+ c++ c# black+decker a + b", "s24 plus c++ c# black decker a b"),
            ("under $300 240hz, 1.200 € or 1.5k usd", "under $300 240 $1200 or $1500"),
            ("two hundred fifty bucks, two bedroom", "$250 2"),
            ("non-slip nontoxic sugar free nike free", "!slip !toxic !sugar nike free"),
            ("x-large doesn't < 5 $ > b", "xl doesn't < $5 b"),
        ] {
            let found: Vec<_> =
                tokens(text, &vocabulary).into_iter().map(|token| token.term).collect();
            assert_eq!(found.join(" "), terms);
        }
    }
}
