//! How templates write a time.

use iwant_core::Timestamp;
pub use jiff::tz::TimeZone;
use minijinja::{Environment, State};

const HOUR_SECONDS: u64 = 60 * 60;

pub(super) fn add_filters(environment: &mut Environment<'_>, zone: &TimeZone) {
    // In digits, which read alike in every language.
    for (name, format) in [("when", "%Y-%m-%d %H:%M %Z"), ("day", "%Y-%m-%d")] {
        let zone = zone.clone();
        environment.add_filter(name, move |time: &str| {
            let local =
                time.parse::<jiff::Timestamp>().map(|time| time.to_zoned_datetime(zone.clone()));
            local.map_or_else(|_| time.to_owned(), |local| local.strftime(format).to_string())
        });
    }
    environment.add_filter("time_left", |state: &State<'_, '_>, end: &str| {
        let now = state.lookup("now").and_then(|now| now.as_str()?.parse().ok());
        now.zip(end.parse().ok()).map(|(now, end)| time_left(now, end)).unwrap_or_default()
    });
}

/// Right in every time zone. It rounds down, but for the minutes in which a mail travels.
fn time_left(now: Timestamp, end: Timestamp) -> String {
    let seconds = end.since(now).as_secs();
    match (seconds + 5 * 60) / HOUR_SECONDS {
        0..2 if seconds < 120 => "a minute".into(),
        0..2 => format!("{} minutes", seconds / 60),
        hours @ 2..48 => format!("{hours} hours"),
        hours => format!("{} days", hours / 24),
    }
}
