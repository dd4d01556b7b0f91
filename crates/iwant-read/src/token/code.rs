//! Telling model and part numbers from words and plain numbers.

use iwant_core::measure::Quantity;
use iwant_core::name::is_in_a_word;
use iwant_core::rules::vehicles::year;

use super::Token;

/// A part of a hyphenated code with this many letters and no digit is a word of its own.
const WORD_LETTERS: usize = 5;
/// The fewest characters by which the start of a code can identify it.
const SHORTEST_CODE: usize = 4;

impl Token<'_> {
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

/// Whether the number that takes up `length` bytes is not just the start of a code.
pub(super) fn is_plain_number(text: &str, length: usize) -> bool {
    let (number, rest) = text.split_at(length);
    let is_whole = number.bytes().all(|byte| byte.is_ascii_digit());
    let code = &text[..self::length(text).unwrap_or(0)];
    let is_years = year(number).is_some() && matches!(code.len(), 7 | 9);
    let is_product = rest
        .strip_prefix('x')
        .and_then(Quantity::scan)
        .is_some_and(|(_, after)| !after.starts_with(|c: char| c.is_alphabetic() && c != 'x'));
    match rest.chars().next() {
        _ if is_product => true,
        Some(next) if next.is_alphanumeric() && !is_unspaced(next) => !is_whole,
        _ => {
            !is_whole
                || code.len() <= length.max(6)
                || length < 3 && !has_a_coded_part(code)
                || is_years
        }
    }
}

/// "71-QX408" is a code, where "12-pack" and "10-32" count something.
fn has_a_coded_part(code: &str) -> bool {
    code.split('-').skip(1).any(|part| part.len() > 3 && has_digit(part) && !part.contains('/'))
}

/// The length of the model number with which a text begins, such as `kx-fa83` or `m.2`.
pub(super) fn length(text: &str) -> Option<usize> {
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
pub(super) fn run(text: &str) -> usize {
    let plain = text.bytes().take_while(u8::is_ascii_alphanumeric).count();
    let rest = &text[plain..];
    plain + rest.find(|c| !is_in_a_word(c) || is_unspaced(c)).unwrap_or(rest.len())
}

fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

/// Thai, Lao, Burmese, Khmer, kana and Han.
pub(super) fn is_unspaced(character: char) -> bool {
    matches!(character,
        '\u{E00}'..='\u{EFF}' | '\u{1000}'..='\u{109F}' | '\u{1780}'..='\u{17FF}'
        | '\u{3040}'..='\u{30FF}' | '\u{3400}'..='\u{9FFF}' | '\u{20000}'..='\u{2FFFF}')
}
