//! Reduces the many ways of writing a character to one.

use std::sync::LazyLock;

use iwant_core::text::is_invisible;
use regex::{Captures, Regex};
use unicode_normalization::UnicodeNormalization;

use super::patterns::pattern;

static FOREIGN_DIGIT: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\d--0-9]"));
static UNSPACED_SENTENCE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\.(\p{Lu}\p{Ll})"));

/// Lower case on one line, with ASCII digits, and without accents or invisible characters.
pub(super) fn fold(text: &str) -> String {
    let is_mark = |c| matches!(c, '\u{300}'..='\u{36F}' | '\u{20D0}'..='\u{20FF}');
    let plain: String =
        text.nfkd().filter(|&c| !is_invisible(c) && !is_mark(c)).map(plain_form).nfc().collect();
    let plain = FOREIGN_DIGIT.replace_all(&plain, |digit: &Captures| ascii_digits(&digit[0]));
    // The capital is all that tells "Hello.Info please" from a domain, and it is about to go.
    let plain = UNSPACED_SENTENCE.replace_all(&plain, ". $1").to_lowercase();
    plain.split_whitespace().map(without_lookalikes).collect::<Vec<_>>().join(" ")
}

fn plain_form(character: char) -> char {
    let counted_from = |one: char| char::from(b'1' + (character as u32 - one as u32) as u8);
    match character {
        '‐'..='―' | '−' => '-',
        '‘' | '’' => '\'',
        'ł' | 'Ł' => 'l',
        'ı' => 'i',
        '⓿' => '0',
        '❶'..='❾' => counted_from('❶'),
        '➀'..='➈' => counted_from('➀'),
        '➊'..='➒' => counted_from('➊'),
        other => other,
    }
}

/// Unicode lays out each script's digits as ten in a row, from zero.
fn ascii_digits(digits: &str) -> String {
    let is_digit = |c: &char| FOREIGN_DIGIT.is_match(c.encode_utf8(&mut [0; 4]));
    let value = |digit| ('\0'..digit).rev().take_while(is_digit).count() % 10;
    digits.chars().map(|digit| char::from(b'0' + value(digit) as u8)).collect()
}

/// Replaces Cyrillic and Greek letters that pose as Latin ones in a mostly Latin word.
fn without_lookalikes(word: &str) -> String {
    const LOOKALIKES: &str = "асеіјкморѕтхуαικνορ";
    const LATIN: &[u8] = b"aceijkmopstxyaikvop";
    let latin = |c| LOOKALIKES.chars().position(|other| other == c).map(|at| char::from(LATIN[at]));
    let is_posing = word.contains(|c: char| c.is_ascii_alphabetic())
        && word.chars().all(|c| c.is_ascii() || !c.is_alphabetic() || latin(c).is_some());
    word.chars().map(|c| latin(c).filter(|_| is_posing).unwrap_or(c)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn disguised_characters_become_plain() {
        assert_eq!(fold("２ ٠ ९ 𝟕 ⑤ ❸ 4\u{FE0F}\u{20E3}"), "2 0 9 7 5 3 4");
        assert_eq!(fold("Žltý\n\u{200B}ex\u{430}mple, сор"), "zlty example, сор");
    }
}
