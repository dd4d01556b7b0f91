//! The kind of thing that a title asks for.

use iwant_core::name::{fold, words};
use iwant_match::Matcher;
use iwant_store::reports::Thing;

/// How much longer than a kind's word the same word may be as it was typed, and how much of the
/// former's end it may lack: "knives" for "knife".
const ENDING_CHARS: usize = 3;
const CHANGED_CHARS: usize = 2;

pub(crate) fn thing_wanted(matcher: &Matcher, title: &str) -> Thing {
    let kind = matcher.kind_of_thing(title);
    let wording: Vec<_> = kind.split(' ').map(|word| as_typed(word, title)).collect();
    Thing { wording: wording.join(" "), kind: matcher.reader().usual_kind(&kind) }
}

/// A word of the kind, with the accents and the ending that reading took from it.
fn as_typed(word: &str, title: &str) -> String {
    // From here on scripts have no spaces, so what follows a word is no ending.
    const THAI: char = '\u{E00}';
    let length = word.chars().count();
    let likeness = |typed: &&str| {
        let folded = fold(typed);
        let shared =
            folded.chars().zip(word.chars()).take_while(|(own, other)| own == other).count();
        let rest = folded.chars().count() - shared;
        let is_inflected = shared >= 3 && shared + CHANGED_CHARS >= length && rest <= ENDING_CHARS;
        (folded == word || (is_inflected && folded.chars().all(|letter| letter < THAI)))
            .then_some((shared, rest == 0))
    };
    let typed = words(title).filter(|typed| likeness(typed).is_some());
    typed.max_by_key(likeness).map_or_else(|| word.to_owned(), str::to_lowercase)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_gets_back_what_reading_took() {
        for (word, title, expected) in [
            ("kuhlschrank", "Großer Kühlschrank, neu", "kühlschrank"),
            ("knife", "knit cover for Knives", "knives"),
            ("car", "cargo car", "car"),
            ("独木舟", "独木舟二手", "独木舟"),
        ] {
            assert_eq!(as_typed(word, title), expected);
        }
    }
}
