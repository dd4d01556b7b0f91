//! Reading a number as people write it, in any of the usual notations.

/// Digits beyond which a number is a code, such as a barcode.
const DIGITS: usize = 7;
/// The same for a sum of money, which has a sign or a word to vouch for it.
const SUM_DIGITS: usize = 15;

/// Reads `12`, `12,000`, `2.5`, `2,5`, `.5`, `3/8`, `1-1/2` or `1 1/2` at the start of a text, and
/// returns what follows it.
pub fn number(text: &str) -> Option<(f64, &str)> {
    if let Some(fraction) = fraction(text) {
        return Some(fraction);
    }
    let (whole, rest) = grouped(text, DIGITS, &[','])?;
    if let Some((part, rest)) = decimals(rest, DIGITS) {
        return Some((whole + part, rest));
    }
    let part = rest.strip_prefix(['-', ' ']).and_then(|rest| fraction(rest.trim_start()));
    let (part, after) = part.unwrap_or((0.0, rest));
    (rest.len() < text.len()).then_some((whole + part, after))
}

/// Reads a sum of money such as `1,200.50` or `1.200,50`, and returns what follows it. Three digits
/// after a mark are thousands here, where in a size they are decimals.
pub fn sum(text: &str) -> Option<(f64, &str)> {
    let (whole, rest) = grouped(text, SUM_DIGITS, &[',', '.', '\''])?;
    let (part, after) = decimals(rest, 2).unwrap_or((0.0, rest));
    (rest.len() < text.len()).then_some((whole + part, after))
}

/// Reads the ` 000` of `150 000`. Whether it belongs to the number before it is for the caller to say.
pub fn spaced_group(text: &str) -> Option<(f64, &str)> {
    let (group, rest) = digits(text.strip_prefix(' ')?);
    Some((group.parse().ok().filter(|_| group.len() == 3)?, rest))
}

pub(super) fn digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// A whole number with its groups of thousands. Without a digit it is 0, as in `.5`.
fn grouped<'a>(text: &'a str, most_digits: usize, marks: &[char]) -> Option<(f64, &'a str)> {
    let (first, mut rest) = digits(text);
    if first.len() > most_digits {
        return None;
    }
    let mut value = first.parse().unwrap_or(0.0);
    while let Some((group, after)) = rest.strip_prefix(marks).map(digits)
        && group.len() == 3
        && (1..=3).contains(&first.len())
        && (1.0..1e12).contains(&value)
    {
        (value, rest) = (value * 1000.0 + group.parse::<f64>().ok()?, after);
    }
    Some((value, rest))
}

fn decimals(text: &str, most_after_a_point: usize) -> Option<(f64, &str)> {
    let (decimals, rest) = digits(text.strip_prefix(['.', ','])?);
    let most = if text.starts_with('.') { most_after_a_point } else { 2 };
    let whole: f64 = decimals.parse().ok().filter(|_| decimals.len() <= most)?;
    Some((whole / 10_f64.powi(decimals.len() as i32), rest))
}

/// Only the fractions of a ruler count, which leaves `10/100` and `12/2` as two numbers.
fn fraction(text: &str) -> Option<(f64, &str)> {
    let (above, rest) = digits(text);
    let (below, rest) = digits(rest.strip_prefix('/')?);
    let (above, below): (u8, u8) = (above.parse().ok()?, below.parse().ok()?);
    let is_common = above < below && (below == 3 || below.is_power_of_two());
    is_common.then(|| (f64::from(above) / f64::from(below), rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sum_and_a_size_differ_only_in_three_digits_after_a_point() {
        for (text, as_size, as_sum) in [
            ("1,200.50", 1200.5, 1200.5),
            ("19,99", 19.99, 19.99),
            ("1.200", 1.2, 1200.0),
            ("4070,500", 4070.0, 4070.0),
        ] {
            assert_eq!((number(text).unwrap().0, sum(text).unwrap().0), (as_size, as_sum));
        }
        assert_eq!(sum("1.200,50 eur"), Some((1200.5, " eur")));
        assert_eq!((number("."), sum("k")), (None, None));
    }
}
