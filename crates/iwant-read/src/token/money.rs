//! Sums of money: `$150`, `1.200,50 €`, `USD 25k`, `$100-150`.

use iwant_core::measure::{Span, spaced_group, sum};

use super::{Kind, Token, code};
use crate::vocabulary::{Class, Vocabulary};

/// Whether a character is a currency's sign.
pub(super) fn is_sign(character: char) -> bool {
    matches!(character, '$' | '£' | '¥' | '฿' | '₠'..='₿')
}

/// The sum with which a text begins, and its length.
pub(super) fn scan<'a>(
    text: &'a str,
    before: Option<&Token<'_>>,
    vocabulary: &Vocabulary,
) -> Option<(Kind<'a>, usize)> {
    let after_letters = text.trim_start_matches(char::is_alphabetic).trim_start_matches(' ');
    // Most words have no figure after them, and need not be looked up.
    after_letters.chars().next().filter(|&next| next.is_ascii_digit() || is_sign(next))?;
    let leading = sign(text, vocabulary);
    let figure = leading.map_or(text, |sign| text[sign.len()..].trim_start_matches(' '));
    if !figure.starts_with(|it: char| it.is_ascii_digit()) {
        return None;
    }
    // In "iPhone 15 500 €" the 15 belongs to the phone.
    let stands_alone = before.is_none_or(|it| it.is(Class::GRAMMAR | Class::LINK | Class::BELOW));
    let (low, mut rest) = amount(figure, stands_alone && leading.is_none())?;
    let mut span = Span::point(low);
    if let Some(end) = rest.strip_prefix('-') {
        let end = end.strip_prefix(leading.unwrap_or_default()).unwrap_or(end);
        let (high, after) = amount(end, false)?;
        // The k of "10-15k" is for both.
        let low = if end[..end.len() - after.len()].ends_with('k') && low < 1e3 {
            low * 1e3
        } else {
            low
        };
        (span, rest) = (Span::new(low, high), after);
    }
    let after_space = rest.strip_prefix(' ').unwrap_or(rest);
    let trailing = sign(after_space, vocabulary).filter(|sign| {
        // The "$" of "rtx 4070 $500" belongs to the next number.
        !after_space[sign.len()..].starts_with(|it: char| it.is_ascii_digit())
    });
    if let Some(sign) = trailing {
        rest = &after_space[sign.len()..];
    } else if leading.is_some_and(is_a_word) && (code::run(rest) > 0 || !stands_alone) {
        // "PHP 8" and "CAD 2000x" are products.
        return None;
    }
    Some((Kind::Money(span, trailing.or(leading)?), text.len() - rest.len()))
}

/// The sign or name of a currency with which a text begins.
fn sign<'a>(text: &'a str, vocabulary: &Vocabulary) -> Option<&'a str> {
    let letters = text.find(|it: char| !it.is_alphabetic()).unwrap_or(text.len());
    let symbol = text[letters..].chars().next().filter(|&it| is_sign(it)).map_or(0, char::len_utf8);
    let signs = [&text[..letters + symbol], &text[..letters]];
    signs.into_iter().find(|sign| !sign.is_empty() && vocabulary.currencies(sign).is_some())
}

fn is_a_word(sign: &str) -> bool {
    sign.chars().all(char::is_alphabetic)
}

/// A sum with its thousands, as in `150 000` or `25k`.
fn amount(text: &str, takes_any_group: bool) -> Option<(f64, &str)> {
    let (mut value, mut rest) = sum(text)?;
    let is_grouped = text.len() - rest.len() <= 3;
    while let Some((group, after)) = spaced_group(rest)
        && is_grouped
        && (takes_any_group || (group == 0.0 && code::run(after) == 0))
    {
        (value, rest) = (value * 1000.0 + group, after);
    }
    let word = rest.strip_prefix(' ').unwrap_or(rest);
    let (scale, after) = word.split_at(code::run(word));
    Some(match scale {
        "k" | "grand" | "thousand" => (value * 1e3, after),
        "million" => (value * 1e6, after),
        _ => (value, rest),
    })
}
