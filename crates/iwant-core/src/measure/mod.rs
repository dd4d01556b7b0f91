//! Reading numbers, fractions, ranges and units as shops and buyers write them.

mod number;
mod units;

use std::fmt;

use self::number::digits;
pub use self::number::{number, spaced_group, sum};
pub use self::units::{Dimension, Unit};

/// The values from `low` to `high`. A single value has both alike.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    /// The least value.
    pub low: f64,
    /// The greatest value.
    pub high: f64,
}

impl Span {
    /// The span between two values, in either order.
    pub fn new(one: f64, other: f64) -> Self {
        Self { low: one.min(other), high: one.max(other) }
    }

    /// One value.
    pub fn point(value: f64) -> Self {
        Self { low: value, high: value }
    }

    pub(crate) fn contains(self, other: Self) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    /// How far apart two spans are; 0 if they overlap.
    pub(crate) fn gap(self, other: Self) -> f64 {
        (self.low - other.high).max(other.low - self.high).max(0.0)
    }

    /// Longer at both ends, by a share of each.
    pub(crate) fn widened(self, share: f64) -> Self {
        Self { low: self.low - self.low.abs() * share, high: self.high + self.high.abs() * share }
    }

    pub(crate) fn map(self, convert: impl Fn(f64) -> f64) -> Self {
        Self { low: convert(self.low), high: convert(self.high) }
    }
}

/// A number or a range, with its unit if it has one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quantity {
    /// The numbers as written.
    pub span: Span,
    /// Their unit.
    pub unit: Option<&'static Unit>,
}

impl Quantity {
    /// Reads the quantity with which a folded text begins, and returns the text after it.
    pub fn scan(text: &str) -> Option<(Self, &str)> {
        if let Some(rest) = text.strip_prefix('-') {
            return Self::scan_below_zero(rest);
        }
        let (value, rest) = number(text)?;
        if let Some((unit, rest)) = unit(rest) {
            // No odometer counts metres, so "150.000 km" is in thousands.
            let as_sum = sum(text).filter(|_| unit.dimension == Dimension::Distance);
            let value = as_sum.map_or(value, |(sum, _)| sum.max(value));
            let (ounces, rest) = ounces_after(unit, rest).unwrap_or((0.0, rest));
            let first = Self { span: Span::point(value + ounces / 16.0), unit: Some(unit) };
            return Some(first.up_to(rest).unwrap_or((first, rest)));
        }
        let bare = Self { span: Span::point(value), unit: None };
        Some(thousands(value, rest).or_else(|| bare.up_to(rest)).unwrap_or((bare, rest)))
    }

    /// The quantity that is all of a folded text, which may be a range such as `200-2600`.
    pub fn parse(text: &str) -> Option<Self> {
        let (first, rest) = Self::scan(text.trim())?;
        let Some(end) = rest.trim_start().strip_prefix('-') else {
            return rest.is_empty().then_some(first);
        };
        let (last, rest) = Self::scan(end.trim_start())?;
        let span = Span::new(first.span.low, last.span.high);
        rest.is_empty().then_some(Self { span, unit: last.unit.or(first.unit) })
    }

    /// A number that was written as a word, with the unit that begins the text after it.
    pub fn with_unit(value: f64, text: &str) -> Option<(Self, &str)> {
        let (unit, rest) = unit(text)?;
        Some((Self { span: Span::point(value), unit: Some(unit) }, rest))
    }

    /// The span in the base unit of its dimension.
    pub fn in_base_unit(self) -> Span {
        self.unit.map_or(self.span, |unit| self.span.map(|value| unit.to_base(value)))
    }

    /// What it measures.
    pub fn dimension(self) -> Option<Dimension> {
        self.unit.map(|unit| unit.dimension)
    }

    /// Only a temperature is negative; before anything else a dash is punctuation.
    fn scan_below_zero(text: &str) -> Option<(Self, &str)> {
        let (value, rest) = number(text)?;
        let (unit, rest) =
            unit(rest).filter(|(unit, _)| unit.dimension == Dimension::Temperature)?;
        Some((Self { span: Span::point(-value), unit: Some(unit) }, rest))
    }

    /// Reads the upper end of `10-150 ft-lb` or `10 ft-lb to 150 ft-lb`.
    fn up_to(self, text: &str) -> Option<(Self, &str)> {
        let text = text.trim_start_matches(' ');
        let text = ["-", "~", "to "].iter().find_map(|link| text.strip_prefix(link))?;
        let (high, rest) = number(text.trim_start_matches(' '))?;
        let (unit, rest) = unit(rest)?;
        let is_range = high > self.span.low && self.unit.is_none_or(|own| own == unit);
        is_range.then_some((Self { span: Span::new(self.span.low, high), unit: Some(unit) }, rest))
    }
}

impl From<Span> for Quantity {
    fn from(span: Span) -> Self {
        Self { span, unit: None }
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let symbol = self.unit.map(|unit| unit.symbol);
        let show = |value: f64| {
            if symbol == Some("in") { inches(value) } else { rounded(value).to_string() }
        };
        match self.span {
            Span { low, high } if low.is_infinite() => write!(formatter, "at most {}", show(high)),
            Span { low, high } if high.is_infinite() => write!(formatter, "at least {}", show(low)),
            Span { low, high } if low == high => formatter.write_str(&show(low)),
            Span { low, high } => write!(formatter, "{} to {}", show(low), show(high)),
        }?;
        symbol.map_or(Ok(()), |symbol| write!(formatter, " {symbol}"))
    }
}

/// To as many digits as people care about.
pub(crate) fn rounded(value: f64) -> f64 {
    let scale = if value.abs() < 100.0 { 100.0 } else { 1.0 };
    (value * scale).round() / scale + 0.0
}

/// Less than an inch is written as a fraction.
fn inches(value: f64) -> String {
    let fraction = [2.0, 4.0, 8.0, 16.0, 32.0].into_iter().find_map(|below: f64| {
        let above = (value * below).round();
        let is_close = (above / below - value).abs() <= value / 100.0;
        (is_close && (1.0..below).contains(&above)).then(|| format!("{above}/{below}"))
    });
    fraction.unwrap_or_else(|| rounded(value).to_string())
}

/// Reads the rest of `40k miles` or `150 000 km`.
fn thousands(value: f64, text: &str) -> Option<(Quantity, &str)> {
    let (units, rest) = match text.strip_prefix('k') {
        Some(rest) => (0.0, rest),
        None => spaced_group(text)?,
    };
    let is_large = |unit: &Unit| matches!(unit.dimension, Dimension::Distance | Dimension::Heat);
    let (unit, rest) = unit(rest).filter(|(unit, _)| is_large(unit))?;
    Some((Quantity { span: Span::point(value * 1000.0 + units), unit: Some(unit) }, rest))
}

fn ounces_after<'a>(first: &Unit, text: &'a str) -> Option<(f64, &'a str)> {
    let text = (first.symbol == "lb").then(|| text.trim_start_matches([' ', ',']))?;
    let (ounces, rest) = number(text)?;
    let (unit, rest) = unit(rest)?;
    (unit.symbol == "oz" && ounces < 16.0).then_some((ounces, rest))
}

/// Reads the unit that follows a number, with the full stop of an abbreviation.
fn unit(text: &str) -> Option<(&'static Unit, &str)> {
    let start = text.strip_prefix([' ', '-']).unwrap_or(text);
    if let Some(mark) = ["\"", "''", "'"].into_iter().find(|mark| start.starts_with(mark)) {
        let rest = &start[mark.len()..];
        return Unit::spelt(mark).filter(|_| !rest.starts_with('s')).map(|unit| (unit, rest));
    }
    let (first, rest) = unit_word(start)?;
    let between = rest.strip_prefix('.').unwrap_or(rest);
    let two_words = unit_word(between.strip_prefix([' ', '-', '/', '·']).unwrap_or(between))
        // The 3 of "7 ft. 3 in." is no power.
        .filter(|(second, _)| !second.starts_with(char::is_numeric))
        .and_then(|(second, rest)| Some((Unit::spelt(&[first, second].concat())?, rest)));
    let (unit, rest) = two_words.or_else(|| Some((Unit::spelt(first)?, rest)))?;

    let is_apart = start.len() < text.len();
    let is_a_word = match first {
        "a" | "c" | "f" => is_apart,
        // As in "3-in-1".
        "in" => number(rest.trim_start_matches([' ', '-'])).is_some_and(|(next, _)| next == 1.0),
        _ => false,
    };
    let stop = rest.strip_prefix('.').filter(|rest| !rest.starts_with(|c: char| c.is_numeric()));
    (!is_a_word).then_some((unit, stop.unwrap_or(rest)))
}

/// A run of letters that stands alone, or before the `x` of `4ftx8ft`.
fn unit_word(text: &str) -> Option<(&str, &str)> {
    let mut end = text.find(|c: char| !c.is_alphabetic() && c != '°').unwrap_or(text.len());
    let (number, after) = digits(&text[end..]);
    if !number.is_empty() {
        match text[..end].strip_suffix('x') {
            Some(unit) => end = unit.len(),
            None if matches!(number, "2" | "3") && !after.starts_with(char::is_alphabetic) => {
                end += 1;
            }
            None => return None,
        }
    }
    (end > 0).then(|| text.split_at(end))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_are_read_as_written() {
        for (text, low, high, symbol, rest) in [
            ("1/4\" drive", 0.25, 0.25, "in", " drive"),
            ("1/4-in. dr.", 0.25, 0.25, "in", " dr."),
            ("1-1/2 inch", 1.5, 1.5, "in", ""),
            ("10-150 ft. lbs.", 10.0, 150.0, "ft-lb", ""),
            ("20 in-lb to 200 in-lb", 20.0, 200.0, "in-lb", ""),
            ("2 lb 12 oz", 2.75, 2.75, "lb", ""),
            ("2,4 kg", 2.4, 2.4, "kg", ""),
            ("12,000 btu", 12_000.0, 12_000.0, "BTU", ""),
            ("40k miles", 40_000.0, 40_000.0, "miles", ""),
            ("150 000 km", 150_000.0, 150_000.0, "km", ""),
            ("-10°c bag", -10.0, -10.0, "°C", " bag"),
            ("68 m2", 68.0, 68.0, "m²", ""),
            ("7 ft. 3 in.", 7.0, 7.0, "ft", " 3 in."),
            ("5 m 2 pack", 5.0, 5.0, "m", " 2 pack"),
            ("4ftx8ft", 4.0, 4.0, "ft", "x8ft"),
            ("3-in-1", 3.0, 3.0, "", "-in-1"),
            ("10/100", 10.0, 10.0, "", "/100"),
            ("4k tv", 4.0, 4.0, "", "k tv"),
            ("2 a day", 2.0, 2.0, "", " a day"),
        ] {
            let (quantity, after) = Quantity::scan(text).unwrap();
            let unit = quantity.unit.map_or("", |unit| unit.symbol);
            assert_eq!((quantity.span, unit, after), (Span { low, high }, symbol, rest), "{text}");
        }
        assert_eq!(Quantity::scan("012345678905"), None);
    }
}
