//! Telephone numbers: long runs of digits that nothing else explains.
//!
//! A message does not say which country it is from, and between them the world's numbering plans
//! allow nearly any eight to eleven digits. So validity tells little, and context decides.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::patterns::{last_words, pattern, words_of};
use super::vocabulary::words;

/// The shortest number that can be dialled, within an area.
const FEWEST_DIGITS: usize = 7;

static LETTERS_FOR_DIGITS: LazyLock<Regex> = LazyLock::new(|| pattern(r"[a-z0-9]{2,}"));
static RUN: LazyLock<Regex> = LazyLock::new(|| pattern(r"[0-9]+([^\pL0-9×?!%°\x22]{1,4}[0-9]+)*"));
static LOCAL_NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[2-9][0-9]{2}[-.][0-9]{4}$"));
static THOUSANDS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[1-9][0-9]?([ .,'][0-9]{3}){2}([.,][0-9]{1,2})?$"));
static QUANTITY_AT_END: LazyLock<Regex> = LazyLock::new(|| {
    let number = r"([1-9][0-9]{0,2}[ .,'][0-9]{3}|[1-9][0-9]{0,6})([.,][0-9]{1,2})?";
    pattern(&format!(r"(^|[^0-9]){number}( ?[-/*] ?{number}){{0,2}}$"))
});
/// Dates, times, years, decimals, fractions and tyre sizes, and ranges of them.
static EVERYDAY_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let (day, year) = ("(0?[1-9]|[12][0-9]|3[01])", "(19[0-9]{2}|20[0-4][0-9])");
    let shapes = [
        format!(r"{day}(\. ?|[/-]){day}(\. ?|[/-])({year}|[0-9]{{2}})"),
        format!(r"({day}\.?-)?{day}\. ?{day}\.( ?{year})?"),
        format!(r"({day}-)?{day}/{day}(/{year})?"),
        format!(r"{year}(\. ?|[/-]){day}((\. ?|[/-]){day})?"),
        format!(r"({day}[./]|{day}, )?{year}"),
        r"([01]?[0-9]|2[0-4])[:.][0-5][0-9](:[0-5][0-9])?".to_owned(),
        r"[0-9]{1,2}[.,][0-9]".to_owned(),
        r"[1-3][0-9]5/[2-8][05](/[12][0-9])?".to_owned(),
    ];
    let one = format!("({})", shapes.join("|"));
    pattern(&format!(r"^{one}( ?[-/] ?{one})*($|[.,;)]* \(?|,)"))
});

pub(super) fn has_number(text: &str) -> bool {
    let text = with_digits_restored(text);
    RUN.find_iter(&text).any(|run| is_phone(&text[..run.start()], run.as_str(), &text[run.end()..]))
}

/// Turns number words and the `O` of `2O2` into digits. Only their count matters.
fn with_digits_restored(text: &str) -> String {
    let (mut restored, mut copied) = (String::new(), 0);
    for (start, word) in words_of(text) {
        let digits = match word {
            _ if words("between digits").has(word) => Some(0),
            _ if words("tens").has(word) => Some(2),
            _ => words("digits").count_joined(word).filter(|&count| count != 2 || !word.is_ascii()),
        };
        if let Some(count) = digits {
            restored += &text[copied..start];
            restored += &"5".repeat(count);
            copied = start + word.len();
        }
    }
    restored += &text[copied..];
    let restored = restored.replace(|c| "〇零一二三四五六七八九幺".contains(c), "5");
    let restore = |token: &Captures| {
        let is_disguised = digit_count(&token[0]) > 0
            && token[0].chars().all(|c| c.is_ascii_digit() || matches!(c, 'o' | 'l' | 'i'));
        token[0].replace(|c: char| is_disguised && c.is_ascii_alphabetic(), "0")
    };
    LETTERS_FOR_DIGITS.replace_all(&restored, restore).into_owned()
}

fn digit_count(text: &str) -> usize {
    text.bytes().filter(u8::is_ascii_digit).count()
}

/// What the words around a number say that it is.
#[derive(Clone, Copy, PartialEq)]
enum Label {
    Phone,
    Code,
}

/// The nearest label before the number, or else one just after it.
fn label(before: &str, after: &str) -> Option<Label> {
    let lead = last_words(before, 6);
    let distance = |list| words(list).find_in(lead).map(|(_, rest)| rest.len()).min();
    let trail: String = after.split_inclusive(' ').take(5).collect();
    let trail = trail.split(['.', '?', '!']).next().unwrap_or_default();
    match (distance("phone labels"), distance("code labels")) {
        (Some(phone), code) if code.is_none_or(|code| phone <= code) => Some(Label::Phone),
        _ if words("phone labels").occurs_in(trail) => Some(Label::Phone),
        (_, Some(_)) => Some(Label::Code),
        _ => words("code labels").occurs_in(trail).then_some(Label::Code),
    }
}

fn is_phone(before: &str, run: &str, after: &str) -> bool {
    if digit_count(run) < FEWEST_DIGITS {
        return false;
    }
    if before.trim_end_matches([' ', '(']).ends_with('+') && !EVERYDAY_NUMBER.is_match(run) {
        return digit_count(run) > FEWEST_DIGITS;
    }
    let label = label(before, after);
    let unexplained = without_everyday_numbers(run);
    match label {
        Some(Label::Code) => return false,
        Some(Label::Phone) if digit_count(run) > 8 && digit_count(unexplained) > 8 => return true,
        None if is_barcode(run) => return false,
        _ => {}
    }
    let (mut digits, is_labelled) = (unexplained, label.is_some());
    if words("units").starts(after) {
        digits = QUANTITY_AT_END.find(digits).map_or(digits, |last| &digits[..last.start()]);
    }
    // What is left may be the tail of a number whose head looked like a year.
    let is_whole = digits.len() == run.len();
    match digit_count(digits) {
        _ if THOUSANDS.is_match(unexplained) && !is_labelled => false,
        ..FEWEST_DIGITS => is_labelled && !is_whole && is_year_and_more(run),
        _ if is_labelled => true,
        _ if is_within_a_code(before, run, after) || is_list(digits) => false,
        FEWEST_DIGITS => LOCAL_NUMBER.is_match(digits) && !digits.ends_with("00"),
        _ => true,
    }
}

/// An EAN or a UPC with its check digit right, whole or grouped as it is printed.
fn is_barcode(run: &str) -> bool {
    let groups: Vec<_> = run.split([' ', '-']).map(str::len).collect();
    let digits = run.bytes().rev().filter(u8::is_ascii_digit).map(|digit| u32::from(digit - b'0'));
    let sum: u32 =
        digits.zip([1, 3].into_iter().cycle()).map(|(digit, weight)| digit * weight).sum();
    let has_shape = matches!(groups[..], [12 | 13] | [1, 6, 6] | [1, 5, 5, 1])
        || (run.starts_with("97") && groups.len() == 5);
    has_shape && digit_count(run) >= 12 && !run.starts_with("00") && sum.is_multiple_of(10)
}

/// Two groups of four, as in Denmark or Hong Kong, of which the first only looks like a year.
fn is_year_and_more(run: &str) -> bool {
    let groups = run.split_once(' ').filter(|(head, tail)| head.len() == 4 && tail.len() == 4);
    groups.is_some_and(|(_, tail)| !EVERYDAY_NUMBER.is_match(tail))
}

/// The run without the dates, times and the like at its start.
fn without_everyday_numbers(mut run: &str) -> &str {
    while let Some(first) = EVERYDAY_NUMBER.find(run) {
        run = &run[first.end()..];
    }
    // A model's number may lead them, as in "308 2018 1.6", but "11 2012 3456" is a phone.
    let is_model = |head: &str| head.len() <= 4 && !head.starts_with('0');
    match run.split_once(' ') {
        Some((head, tail)) if is_model(head) && EVERYDAY_NUMBER.is_match(tail) => {
            Some(without_everyday_numbers(tail)).filter(|rest| rest.len() != 4).unwrap_or(run)
        }
        _ => run,
    }
}

/// Whether letters are part of it, as in a VIN or `04E-115-561-H`.
fn is_within_a_code(before: &str, run: &str, after: &str) -> bool {
    const VIN_LENGTH: usize = 17;
    let is_joined = |c: char| c.is_ascii_alphanumeric() || c == '-';
    let head = before[before.trim_end_matches(is_joined).len()..].trim_matches('-');
    let tail = after[..after.len() - after.trim_start_matches(is_joined).len()].trim_matches('-');
    let is_code = |part: &str| matches!(part.len(), 1..=3) || digit_count(part) > 0;
    is_code(head)
        || is_code(tail)
        || head.len() + run.len() + tail.len() == VIN_LENGTH && !head.is_empty()
}

/// Whether it counts things off: "120, 140, 160" or "38/40/42/44".
fn is_list(run: &str) -> bool {
    let groups = run.split(|c: char| !c.is_ascii_digit()).filter(|group| !group.is_empty());
    let groups: Vec<_> = groups.collect();
    let values: Vec<u64> = groups.iter().filter_map(|group| group.parse().ok()).collect();
    let has_leading_zero = groups.iter().any(|group| group.starts_with('0') && *group != "000");
    let climbs_gently = values.len() > 2
        && values
            .windows(2)
            .all(|pair| pair[0] < pair[1] && pair[1] - pair[0] <= pair[0].min(200) / 4 + 1);
    let is_round = groups.len() > 1
        && values.iter().all(|value| value.is_multiple_of(10))
        && run.contains(['-', '/', ',']);
    let has_commas = run.split(", ").all(|item| digit_count(item) < FEWEST_DIGITS)
        && groups.iter().any(|group| group.len() > 1);
    !has_leading_zero && (climbs_gently || is_round || has_commas)
}
