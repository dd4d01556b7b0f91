//! Cutting folded text into words, numbers and codes, and spelling each as a term.

use std::borrow::Cow;

use iwant_core::rules::reading::{Quantity, words, year};

use crate::vocabulary::{Class, Vocabulary};

/// Longer runs of letters are no words, and are left out.
pub(crate) const LONGEST_TERM: usize = 64;
/// A part of a hyphenated code with this many letters and no digit is a word of its own.
const WORD_LETTERS: usize = 5;
/// The fewest characters by which the start of a code can identify it.
const SHORTEST_CODE: usize = 4;

#[derive(Clone, Debug)]
pub(crate) struct Token<'a> {
    /// As written, but folded.
    pub(crate) text: &'a str,
    pub(crate) term: Cow<'a, str>,
    pub(crate) kind: Kind,
    pub(crate) class: Class,
    /// What stands between it and the token before.
    pub(crate) gap: Gap,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Word,
    /// One character of a script that is written without spaces.
    Character,
    Number(Quantity),
    /// A model or part number.
    Code,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gap {
    Space,
    Hyphen,
    /// A slash, an ampersand or a plus.
    Join,
    /// Punctuation that ends a phrase.
    Break,
}

impl Token<'_> {
    /// Whether it could name a kind of thing.
    pub(crate) fn is_noun(&self) -> bool {
        let others = Class::GRAMMAR | Class::VAGUE | Class::TRAIT | Class::NOT | Class::FREE;
        self.kind == Kind::Character
            || (self.kind == Kind::Word && self.text.len() > 1 && !self.class.is(others))
    }

    /// The term of a quantity, which is the same in any unit.
    pub(crate) fn measure(&self) -> Option<String> {
        let Kind::Number(quantity) = self.kind else { return None };
        measure(quantity)
    }

    /// The shorter codes by which a code is also known: `dcd791` for `DCD791-B2`, longest first.
    pub(crate) fn beginnings(&self) -> impl Iterator<Item = &str> {
        let bytes = self.term.as_bytes();
        let part_ends = self.text.rsplit(['-', '/', '.']).scan(bytes.len(), |end, part| {
            *end = end.checked_sub(part.len())?;
            Some(*end)
        });
        (SHORTEST_CODE..bytes.len()).rev().filter_map(move |end| {
            let is_boundary = bytes[end - 1].is_ascii_digit() != bytes[end].is_ascii_digit()
                || part_ends.clone().any(|part_end| part_end == end);
            self.term.get(..end).filter(|start| is_boundary && has_digit(start))
        })
    }
}

/// Splits a folded text.
pub(crate) fn tokens<'a>(text: &'a str, vocabulary: &Vocabulary) -> Vec<Token<'a>> {
    let mut tokens: Vec<Token<'_>> = Vec::with_capacity(text.len() / 5);
    let mut rest = text;
    while let Some(start) = rest.find(char::is_alphanumeric) {
        let (between, mut ahead) = rest.split_at(start);
        // The sign of "-10°c" and the point of ".5" belong to the number.
        let stands_alone = |mark: &str| {
            between.strip_suffix(mark).is_some_and(|before| {
                before.ends_with([' ', '(']) || (before.is_empty() && rest.len() == text.len())
            })
        };
        if (stands_alone("-") || stands_alone(".")) && Quantity::scan(&rest[start - 1..]).is_some()
        {
            ahead = &rest[start - 1..];
        }
        // The "x" of "4x8" multiplies; that of "x570" does not.
        let follows_number = tokens.last().is_some_and(|last| matches!(last.kind, Kind::Number(_)));
        if let Some(factor) = ahead.strip_prefix('x')
            && Quantity::scan(factor.trim_start()).is_some()
            && (factor.starts_with(' ') || (follows_number && between.is_empty()))
        {
            rest = factor;
            continue;
        }
        let (kind, length) = next_token(ahead);
        let written = &ahead[..length];
        rest = without_clitic(&ahead[length..]);
        if length > LONGEST_TERM {
            continue;
        }
        let term = match kind {
            Kind::Word => vocabulary.stem(written),
            Kind::Character => written.into(),
            Kind::Number(quantity) => number(written, quantity),
            Kind::Code => code(written),
        };
        let class =
            if kind == Kind::Word { vocabulary.class(written, &term) } else { Class::default() };
        let gap = gap(between, tokens.last());
        tokens.push(Token { text: written, term, kind, class, gap });
    }
    tokens
}

fn gap(between: &str, before: Option<&Token<'_>>) -> Gap {
    let ends_phrase = |c| {
        matches!(c, ',' | ';' | ':' | '(' | ')' | '[' | ']' | '|' | '!' | '?' | '\n' | '。' | '、')
    };
    match between {
        " " => Gap::Space,
        "-" => Gap::Hyphen,
        // After a short word, a full stop more often marks an abbreviation.
        ". " if before.is_some_and(|word| word.text.len() >= WORD_LETTERS) => Gap::Break,
        "/" | " / " | " & " | " + " => Gap::Join,
        _ if between.contains(ends_phrase) || between.contains("- ") => Gap::Break,
        _ => Gap::Space,
    }
}

/// Skips the rest of "men's" or "I'm".
fn without_clitic(text: &str) -> &str {
    let Some(rest) = text.strip_prefix('\'') else { return text };
    let (clitic, after) = rest.split_at(run(rest));
    if matches!(clitic, "s" | "m" | "d" | "t" | "re" | "ve" | "ll") { after } else { text }
}

/// The kind and length of the token with which a text begins.
fn next_token(text: &str) -> (Kind, usize) {
    let first = text.chars().next().unwrap_or_default();
    if is_unspaced(first) {
        return (Kind::Character, first.len_utf8());
    }
    if let Some((quantity, rest)) = Quantity::scan(text) {
        let length = text.len() - rest.len();
        if quantity.unit.is_some() || !first.is_ascii_digit() || is_plain_number(text, length) {
            return (Kind::Number(quantity), length);
        }
    }
    if let Some(link) = ["w/o ", "w/"].into_iter().find(|link| text.starts_with(link)) {
        return (Kind::Word, link.trim_end().len());
    }
    match code_length(text) {
        Some(length) => (Kind::Code, length),
        None => (Kind::Word, run(text)),
    }
}

/// Whether the number that takes up `length` bytes is not just the start of a code.
fn is_plain_number(text: &str, length: usize) -> bool {
    let (number, rest) = text.split_at(length);
    let is_whole = number.bytes().all(|byte| byte.is_ascii_digit());
    let code = &text[..code_length(text).unwrap_or(0)];
    let is_years = year(number).is_some() && matches!(code.len(), 7 | 9);
    let is_product = rest
        .strip_prefix('x')
        .and_then(Quantity::scan)
        .is_some_and(|(_, after)| !after.starts_with(|c: char| c.is_alphabetic() && c != 'x'));
    match rest.chars().next() {
        _ if is_product => true,
        Some(next) if next.is_alphanumeric() && !is_unspaced(next) => !is_whole,
        _ => !is_whole || code.len() <= length.max(6) || length < 3 || is_years,
    }
}

/// The length of the model number with which a text begins, such as `kx-fa83` or `m.2`.
fn code_length(text: &str) -> Option<usize> {
    let is_word = |part: &str| part.len() >= WORD_LETTERS && !has_digit(part);
    let mut end = run(text);
    if is_word(&text[..end]) {
        return None;
    }
    while let Some(rest) = text[end..].strip_prefix(['-', '/', '.']) {
        let part = &rest[..run(rest)];
        let continues = match &text[end..=end] {
            "-" => !is_word(part),
            "/" => part.len() <= 2 && has_digit(&text[..end]),
            _ => has_digit(part) && (end == 1 || has_digit(&text[..end])),
        };
        if part.is_empty() || !continues {
            break;
        }
        end += 1 + part.len();
    }
    has_digit(&text[..end]).then_some(end)
}

/// The length of the letters and digits with which a text begins.
fn run(text: &str) -> usize {
    text.find(|c: char| !c.is_alphanumeric() || is_unspaced(c)).unwrap_or(text.len())
}

fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

/// Thai, Lao, Burmese, Khmer, kana and Han.
fn is_unspaced(character: char) -> bool {
    matches!(character,
        '\u{E00}'..='\u{EFF}' | '\u{1000}'..='\u{109F}' | '\u{1780}'..='\u{17FF}'
        | '\u{3040}'..='\u{30FF}' | '\u{3400}'..='\u{9FFF}' | '\u{20000}'..='\u{2FFFF}')
}

/// A code without its punctuation. A barcode is the same with or without leading zeros.
pub(crate) fn code(written: &str) -> Cow<'_, str> {
    let has_letters = written.contains(char::is_alphabetic);
    let written = if has_letters { written } else { written.trim_start_matches(['0', '-', ' ']) };
    if written.chars().all(char::is_alphanumeric) {
        written.into()
    } else {
        words(written).collect::<String>().into()
    }
}

/// A number as written but without its unit; of a range, the upper end.
fn number(written: &str, quantity: Quantity) -> Cow<'_, str> {
    let value = quantity.span.high;
    let digits = &written[..written.bytes().take_while(u8::is_ascii_digit).count()];
    if !digits.starts_with('0') && digits.parse() == Ok(value) {
        return digits.into();
    }
    ((value * 1000.0).round() / 1000.0).to_string().into()
}

/// The dimension and the logarithm of the size, in steps of half a percent.
pub(crate) fn measure(quantity: Quantity) -> Option<String> {
    let size = quantity.in_base_unit().high;
    let step = ((size.abs() * 1000.0).ln_1p() * 200.0).copysign(size).round() as i32;
    Some(format!("{}~{step}", quantity.dimension()? as u8))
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
            ("4x8 sheet, 2 ft.x4 ft.", "4 8 sheet 2 4"),
            ("kx-fa83 dsc-w150/b x570 m.2", "kxfa83 dscw150b x570 m2"),
            ("45022-t2g-a01 2016-2021 0012345678905", "45022t2ga01 2016 2021 12345678905"),
            ("drill/driver w/ t8-compatible 4k", "drill driver w/ t8 compatible 4k"),
            ("sony電池2個", "sony 電 池 2 個"),
        ] {
            let found: Vec<_> =
                tokens(text, &vocabulary).into_iter().map(|token| token.term).collect();
            assert_eq!(found.join(" "), terms);
        }
    }
}
