//! Single values as shops write them: prices, dates, shipping rates, markup and keywords.

pub(crate) mod date;
pub(crate) mod html;
pub(crate) mod period;
pub(crate) mod price;
pub(crate) mod shipping;
pub(crate) mod standing;
pub(crate) mod words;

use regex::Regex;
use unicode_normalization::UnicodeNormalization as _;
use unicode_normalization::char::is_combining_mark;

/// A name or keyword without its letter case, spaces and punctuation.
pub(crate) fn fold(text: &str) -> String {
    if text.is_ascii() {
        let letters = text.bytes().filter(u8::is_ascii_alphanumeric);
        return letters.map(|letter| char::from(letter.to_ascii_lowercase())).collect();
    }
    text.nfkc().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Like [`fold`], and without accents, which people leave out.
pub(crate) fn bare(text: &str) -> String {
    let folded = fold(text);
    if folded.is_ascii() {
        return folded;
    }
    folded
        .nfd()
        .filter(|&c| !is_combining_mark(c))
        .map(|c| if c == 'ς' { 'σ' } else { c })
        .collect()
}

/// The [bare] words of a text, or of a name such as `salePrice` or `sale_price2`.
pub(crate) fn words_in(text: &str) -> Vec<String> {
    let (mut spaced, mut last) = (String::with_capacity(text.len()), ' ');
    for character in text.nfc() {
        if last.is_lowercase() && character.is_uppercase()
            || last.is_numeric() != character.is_numeric()
        {
            spaced.push(' ');
        }
        spaced.push(character);
        last = character;
    }
    spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(bare).collect()
}

/// Whether a text holds a digit other than zero.
pub(crate) fn is_some_amount(text: &str) -> bool {
    text.contains(|c: char| c.is_numeric() && c != '0')
}

/// Compiles one of our own patterns.
pub(crate) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a constant, and tests compile it")
}
