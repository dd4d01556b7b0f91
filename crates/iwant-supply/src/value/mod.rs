//! Single values as shops write them: prices, dates, shipping rates, markup and keywords.

pub(crate) mod date;
pub(crate) mod html;
pub(crate) mod price;
pub(crate) mod shipping;
pub(crate) mod words;

use regex::Regex;

/// A name or keyword without its letter case, spaces and punctuation.
pub(crate) fn fold(text: &str) -> String {
    use unicode_normalization::UnicodeNormalization as _;

    if text.is_ascii() {
        let letters = text.bytes().filter(u8::is_ascii_alphanumeric);
        return letters.map(|letter| char::from(letter.to_ascii_lowercase())).collect();
    }
    text.nfkc().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Compiles one of our own patterns.
pub(crate) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a constant, and tests compile it")
}
