//! The dates of a sale.

use std::sync::LazyLock;
use std::time::Duration;

use iwant_core::Timestamp;
use iwant_core::text::excerpt;
use regex::Regex;

use super::pattern;
use crate::SkipReason;
use crate::read::Skip;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// Year first, or day first with points. `01/02/2027` is left out: it is two different days.
static DATE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix-u)^
        (?: (\d{4})[-/.](\d\d?)[-/.](\d\d?) | (\d\d?)\.\ ?(\d\d?)\.\ ?(\d{4}) )
        (?: [T\ ] (\d\d?):(\d\d) (?: :(\d\d) (?:\.\d+)? )? )?
        \ ? (?: Z | UTC | ([+-]\d\d) :? (\d\d)? )? $",
    )
});

/// The first instant of a sale.
pub(crate) fn start(text: &str) -> Result<Timestamp, Skip> {
    instant(text).map(|(instant, _)| instant)
}

/// The first instant after a sale. One that ends on a day lasts through that day.
pub(crate) fn end(text: &str) -> Result<Timestamp, Skip> {
    instant(text).map(|(instant, has_time)| if has_time { instant } else { instant + DAY })
}

/// The two ends of `start/end`. Either may be empty.
pub(crate) fn ends_of(range: &str) -> Result<(&str, &str), Skip> {
    let slashes = range.matches('/').count();
    let middle = range.match_indices('/').nth(slashes / 2).filter(|_| slashes % 2 == 1);
    let (middle, _) = middle.ok_or_else(|| unreadable(range, "2027-05-01/2027-05-31"))?;
    Ok((range[..middle].trim(), range[middle + 1..].trim()))
}

fn instant(text: &str) -> Result<(Timestamp, bool), Skip> {
    let read = DATE.captures(text).and_then(|parts| {
        let part = |index| parts.get(index).map(|part| part.as_str());
        let [year, month, day] =
            [(1, 6), (2, 5), (3, 4)].map(|(iso, dotted)| part(iso).or(part(dotted)));
        let [hour, minute, second, zone_minutes] =
            [7, 8, 9, 11].map(|index| part(index).unwrap_or("00"));
        let zone = part(10).unwrap_or("+00");
        let iso = format!(
            "{}-{:0>2}-{:0>2}T{hour:0>2}:{minute}:{second}{zone}:{zone_minutes}",
            year?, month?, day?
        );
        Some((iso.parse().ok()?, part(7).is_some()))
    });
    read.ok_or_else(|| unreadable(text, "2027-05-31 or 2027-05-31T18:00+02:00"))
}

fn unreadable(text: &str, example: &str) -> Skip {
    let text = excerpt(text, 60);
    Skip::new(
        SkipReason::InvalidValue,
        format_args!("the sale's date {text:?} is not clear; write it as {example}"),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_are_read_unless_they_are_ambiguous() {
        for (text, read) in [
            ("2027-09-01T16:00-08:00", "2027-09-02T00:00:00Z"),
            ("2027-09-01T16:00:30+0200", "2027-09-01T14:00:30Z"),
            ("2027-09-01 0:00:00", "2027-09-01T00:00:00Z"),
            ("2027/9/1", "2027-09-02T00:00:00Z"),
            ("1.9.2027", "2027-09-02T00:00:00Z"),
        ] {
            assert_eq!(end(text).unwrap().to_string(), read, "for {text}");
        }
        for text in ["01/09/2027", "46631", "2027-02-30"] {
            assert!(start(text).is_err(), "for {text}");
        }
        assert_eq!(ends_of("2027/1/1 / 2027/2/1"), Ok(("2027/1/1", "2027/2/1")));
    }
}
