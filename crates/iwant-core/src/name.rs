//! Comparing text with case, accents and typography aside.

use celes::Country;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// The text in lower case, with plain punctuation and without Latin or Greek accents.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let mut plain = String::with_capacity(text.len());
    for character in text.chars().flat_map(char::to_lowercase) {
        match character {
            // Without the space, 1½ would decompose to 11/2.
            '¼'..='¾' | '⅐'..='⅞' => plain.extend([' ', character]),
            _ => match plain_form(character) {
                Some(form) => plain.push_str(form),
                None => plain.push(character),
            },
        }
    }
    // In other scripts a mark makes another letter, as in й or が.
    let mut takes_accents = false;
    let bare = plain.nfkd().filter(|&character| {
        let is_accent = ('\u{300}'..='\u{36F}').contains(&character);
        if !is_accent {
            takes_accents = character < '\u{400}';
        }
        !(is_accent && takes_accents)
    });
    let slashed = bare.map(|character| if character == '⁄' { '/' } else { character });
    slashed.flat_map(char::to_lowercase).nfc().collect()
}

fn plain_form(character: char) -> Option<&'static str> {
    Some(match character {
        '″' | '“' | '”' | '„' => "\"",
        '′' | '‘' | '’' | '´' => "'",
        '‐'..='―' | '−' => "-",
        '™' | '®' | '©' => " ",
        '×' => "x",
        // Joiners shape a word, and are no part of its spelling.
        '\u{200C}' | '\u{200D}' | '\u{FE0F}' => "",
        'º' | '˚' => "°",
        'ß' => "ss",
        'æ' => "ae",
        'œ' => "oe",
        'ø' => "o",
        'ł' => "l",
        'đ' | 'ð' => "d",
        'ı' => "i",
        'ς' => "σ",
        'ё' => "е",
        _ => return None,
    })
}

/// Whether it is a letter, a digit, or a mark without which a Hindi or Thai word is another.
#[inline]
pub fn is_in_a_word(character: char) -> bool {
    character.is_alphanumeric() || (!character.is_ascii() && is_combining_mark(character))
}

/// The runs of letters and digits in a text.
pub fn words(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split(|character| !is_in_a_word(character)).filter(|word| !word.is_empty())
}

/// A country's two-letter code, from any of its ISO 3166 codes or English names.
pub fn country_code(text: &str) -> Option<&'static str> {
    let compact: String = words(&fold(text)).collect();
    compact.parse::<Country>().ok().map(|country| country.alpha2)
}

/// A hash of some texts that never changes, for what is stored.
pub fn stable_hash(texts: &[&str]) -> u64 {
    stable_hash_of(texts.iter().copied())
}

/// The same, for texts that are not at hand all at once.
pub fn stable_hash_of<'a>(mut texts: impl Iterator<Item = &'a str>) -> u64 {
    let add = |hash, text: &str| text.bytes().fold(hash, hash_step);
    let first = add(Name::EMPTY.0, texts.next().unwrap_or_default());
    texts.fold(first, |hash, text| add(hash_step(hash, 0), text))
}

/// FNV-1a.
fn hash_step(hash: u64, byte: u8) -> u64 {
    (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
}

/// A name reduced to a number, so that an index can keep it in a column. Case, accents, spaces
/// and punctuation make no difference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(pub(crate) u64);

impl Name {
    /// The name without letters.
    pub const EMPTY: Self = Self(0xcbf2_9ce4_8422_2325);

    /// The name that no text spells, for a fact of our own.
    pub(crate) const fn reserved(number: u64) -> Self {
        Self(number << 16)
    }

    /// The name that a text spells.
    pub fn of(text: &str) -> Self {
        Self::EMPTY.and(&fold(text))
    }

    /// The name of a country's two-letter code, whichever code or English name the text gives.
    pub(crate) fn of_country(text: &str) -> Self {
        Self::of(country_code(text).unwrap_or(text))
    }

    /// This name followed by some folded text.
    #[must_use]
    pub fn and(self, folded: &str) -> Self {
        Self(words(folded).fold(self.0, |hash, word| word.bytes().fold(hash, hash_step)))
    }

    /// The names of the first word, the first two words, and so on.
    pub fn beginnings(self, folded: &str) -> impl Iterator<Item = Self> {
        words(folded).scan(self, |name, word| {
            *name = name.and(word);
            Some(*name)
        })
    }

    /// The number itself.
    pub fn number(self) -> u64 {
        self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn typography_and_accents_fold_away() {
        assert_eq!(
            fold("Košice STRAẞE Ｘ１ 1½″ 20℉ 50 m²"),
            "kosice strasse x1 1 1/2\" 20°f 50 m2"
        );
        assert_eq!(fold("Чайник ガス"), "чайник ガス");
    }

    #[test]
    fn names_ignore_punctuation() {
        assert_eq!(Name::of("Black+Décker®"), Name::of("black & decker"));
        assert_ne!(Name::of("Bosch"), Name::of("Bosc"));
    }
}
