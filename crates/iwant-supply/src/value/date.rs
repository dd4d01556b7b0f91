//! The dates of a sale, and of an offer's end.

use std::sync::LazyLock;
use std::time::Duration;

use iwant_core::Timestamp;
use regex::Regex;

use super::pattern;
use crate::DateOrder;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

static DATE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix-u)^ (?: [a-z]{3},\  )?
        (?<first> \d{1,4} | [a-z]{3,9} ) (?<mark> [-/.\ ] ) \ ?
        (?<second> \d\d? | [a-z]{3,9} ) [-/.,\ ] \ ? (?<third> \d{1,4} )
        (?: (?: T | ,?\ + ) (?<hour> \d\d? ) : (?<minute> \d\d ) (?: : (?<seconds> \d\d ) (?: \.\d+ )? )?
            \ ? (?<half> [ap]m )? )?
        \ ? (?: Z | UTC | GMT | (?<zone> [+-]\d\d ) :? (?<zone_minutes> \d\d )? )? $",
    )
});

/// Which end of a time a date stands for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum End {
    First,
    /// A time that ends on a day lasts through that day.
    Last,
}

/// Why dates were not read: the place of the one at fault, and whether an order would settle it.
#[derive(Debug, PartialEq)]
pub(crate) struct Unclear {
    pub place: usize,
    pub is_ambiguous: bool,
}

/// Reads dates that were written together, so that `11/25/2027` settles `11/01/2027`. Of two
/// readings that are both past, either will do.
pub(crate) fn read<const N: usize>(
    dates: [Option<(&str, End)>; N],
    order: Option<DateOrder>,
    now: Timestamp,
) -> Result<[Option<Timestamp>; N], Unclear> {
    let read_in = |order| {
        let mut instants = [None; N];
        for (place, date) in dates.iter().enumerate() {
            // Databases write zeros for no date.
            if let Some((text, end)) = date.filter(|(text, _)| !text.starts_with("0000")) {
                let unclear = Unclear { place, is_ambiguous: false };
                instants[place] = Some(instant(text, end, order).ok_or(unclear)?);
            }
        }
        Ok(instants)
    };
    if let Some(order) = order {
        return read_in(order);
    }
    match (read_in(DateOrder::DayFirst), read_in(DateOrder::MonthFirst)) {
        (Ok(one), Ok(other)) => {
            let matters = |&place: &usize| {
                one[place] != other[place] && one[place].max(other[place]) > Some(now)
            };
            (0..N).find(matters).map_or(Ok(one), |place| Err(Unclear { place, is_ambiguous: true }))
        }
        (one, other) => one.or(other),
    }
}

/// The two ends of `start/end`. Either may be empty.
pub(crate) fn ends_of(range: &str) -> Option<(&str, &str)> {
    let slashes = range.matches('/').count();
    let (middle, _) = range.match_indices('/').nth(slashes / 2).filter(|_| slashes % 2 == 1)?;
    Some((range[..middle].trim(), range[middle + 1..].trim()))
}

pub(crate) fn is_date(text: &str) -> bool {
    let reads = |order| instant(text, End::First, order).is_some();
    text.starts_with("0000-") || reads(DateOrder::DayFirst) || reads(DateOrder::MonthFirst)
}

fn instant(text: &str, end: End, order: DateOrder) -> Option<Timestamp> {
    let parts = DATE.captures(text)?;
    let (first, second, third) = (&parts["first"], &parts["second"], &parts["third"]);
    let is_name = |part: &str| part.starts_with(char::is_alphabetic);
    let (year, month, day) = match () {
        () if is_name(first) => (third, first, second),
        () if first.len() == 4 => (first, second, third),
        () if is_name(second) || &parts["mark"] == "." || order == DateOrder::DayFirst => {
            (third, second, first)
        }
        () => (third, first, second),
    };
    let named = || MONTHS.iter().position(|name| month.to_ascii_lowercase().starts_with(name));
    let month = month.parse().ok().or_else(|| named().map(|place| place + 1))?;
    let century = if year.len() == 2 { "20" } else { "" };
    let part = |name, absent| parts.name(name).map_or(absent, |part| part.as_str());
    let hour: u8 = part("hour", "0").parse().ok()?;
    let hour = match part("half", "").as_bytes() {
        [] => hour,
        [half, ..] => hour % 12 + if half.eq_ignore_ascii_case(&b'p') { 12 } else { 0 },
    };
    let [minute, seconds, zone_minutes] =
        ["minute", "seconds", "zone_minutes"].map(|it| part(it, "00"));
    let zone = part("zone", "+00");
    let iso = format!(
        "{century}{year}-{month:02}-{day:0>2}T{hour:02}:{minute}:{seconds}{zone}:{zone_minutes}"
    );
    let start: Timestamp = iso.parse().ok()?;
    Some(if end == End::Last && parts.name("hour").is_none() { start + DAY } else { start })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ends<const N: usize>(texts: [&str; N], order: Option<DateOrder>) -> Result<String, Unclear> {
        let read =
            read(texts.map(|text| Some((text, End::Last))), order, "2026-06-01".parse().unwrap());
        Ok(read?[0].unwrap().to_string())
    }

    #[test]
    fn a_date_with_one_reading_is_read() {
        for (text, end) in [
            ("2027-09-01T16:00-08:00", "2027-09-02T00:00:00Z"),
            ("2027-09-01T16:00:30+0200", "2027-09-01T14:00:30Z"),
            ("2027-09-01 0:00:00", "2027-09-01T00:00:00Z"),
            ("2027/9/1", "2027-09-02T00:00:00Z"),
            ("1. 9. 2027", "2027-09-02T00:00:00Z"),
            ("11/25/27, 3:04 PM", "2027-11-25T15:04:00Z"),
            ("25/11/2027", "2027-11-26T00:00:00Z"),
            ("5/5/2027", "2027-05-06T00:00:00Z"),
            ("Sep 1, 2027", "2027-09-02T00:00:00Z"),
            ("01-Sep-27", "2027-09-02T00:00:00Z"),
        ] {
            assert_eq!(ends([text], None).as_deref(), Ok(end), "for {text}");
        }
        assert_eq!(ends_of("2027/1/1 / 2027/2/1"), Some(("2027/1/1", "2027/2/1")));
    }

    #[test]
    fn a_date_with_two_readings_needs_something_to_settle_it() {
        let unclear = |is_ambiguous| Err(Unclear { place: 0, is_ambiguous });
        assert_eq!(ends(["01/09/2027"], None), unclear(true));
        assert_eq!(ends(["01/09/2026"], None), unclear(true));
        assert_eq!(
            [ends(["46631"], None), ends(["2027-02-30"], None)],
            [unclear(false), unclear(false)]
        );
        assert_eq!(
            ends(["01/09/2027"], Some(DateOrder::DayFirst)).unwrap(),
            "2027-09-02T00:00:00Z"
        );
        assert_eq!(ends(["01/09/2027", "01/20/2027"], None).unwrap(), "2027-01-10T00:00:00Z");
        assert!(ends(["01/09/2025"], None).is_ok());
    }
}
