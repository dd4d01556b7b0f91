use std::borrow::Cow;
use std::fmt;
use std::ops::{Add, Sub};
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use time::format_description::well_known::{Iso8601, Rfc3339};
use time::{Date, OffsetDateTime, PrimitiveDateTime};

use crate::{Error, wire};

/// An instant in UTC, to the millisecond, within the years 1 to 9999. On the wire it is RFC 3339.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(i64);

impl Timestamp {
    /// The earliest instant. Arithmetic stops here.
    pub const MIN: Self = Self(-62_135_596_800_000);
    /// The latest instant. Arithmetic stops here.
    pub const MAX: Self = Self(253_402_300_799_999);

    /// The instant that many milliseconds after 1970 began.
    pub fn from_unix_millis(millis: i64) -> Self {
        Self(millis.clamp(Self::MIN.0, Self::MAX.0))
    }

    /// Milliseconds since 1970 began.
    pub const fn unix_millis(self) -> i64 {
        self.0
    }

    /// Whole seconds since 1970 began.
    pub const fn unix_seconds(self) -> i64 {
        self.0.div_euclid(1000)
    }

    /// The time that has passed since `earlier`, or zero if that is later.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis((self.0 - earlier.0).try_into().unwrap_or(0))
    }

    fn from_date_time(instant: OffsetDateTime) -> Self {
        Self::from_unix_millis(instant.unix_timestamp() * 1000 + i64::from(instant.millisecond()))
    }
}

fn millis(duration: Duration) -> i64 {
    duration.as_millis().try_into().unwrap_or(i64::MAX)
}

impl Add<Duration> for Timestamp {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self::from_unix_millis(self.0.saturating_add(millis(duration)))
    }
}

impl Sub<Duration> for Timestamp {
    type Output = Self;

    fn sub(self, duration: Duration) -> Self {
        Self::from_unix_millis(self.0.saturating_sub(millis(duration)))
    }
}

impl From<SystemTime> for Timestamp {
    fn from(time: SystemTime) -> Self {
        Self::from_date_time(time.into())
    }
}

impl From<Timestamp> for SystemTime {
    fn from(Timestamp(millis): Timestamp) -> Self {
        let distance = Duration::from_millis(millis.unsigned_abs());
        if millis < 0 { Self::UNIX_EPOCH - distance } else { Self::UNIX_EPOCH + distance }
    }
}

impl FromStr for Timestamp {
    type Err = Error;

    /// Reads ISO 8601. A time without a zone is UTC, and a date alone is the start of that day.
    fn from_str(text: &str) -> Result<Self, Error> {
        let (text, iso) = (text.trim(), &Iso8601::PARSING);
        OffsetDateTime::parse(text, &Rfc3339)
            .or_else(|_| OffsetDateTime::parse(text, iso))
            .or_else(|_| PrimitiveDateTime::parse(text, iso).map(PrimitiveDateTime::assume_utc))
            .or_else(|_| Date::parse(text, iso).map(|date| date.midnight().assume_utc()))
            .map(Self::from_date_time)
            .map_err(|_| wire::unreadable(text, "an ISO 8601 time such as 2027-05-31T18:00:00Z"))
    }
}

impl Timestamp {
    /// Reads the end of a period. There a date alone means all of that day. Name it in a
    /// field's `deserialize_with`.
    pub fn deserialize_end<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Self>, D::Error> {
        let read = |text: String| {
            let is_date = Date::parse(text.trim(), &Iso8601::PARSING).is_ok()
                && !text.contains([':', 'T', 't']);
            let rest_of_day = Duration::from_millis(if is_date { 86_399_999 } else { 0 });
            text.parse::<Self>().map(|start| start + rest_of_day).map_err(serde::de::Error::custom)
        };
        Option::deserialize(input)?.map(read).transpose()
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let instant = OffsetDateTime::UNIX_EPOCH + time::Duration::milliseconds(self.0);
        formatter.pad(&instant.format(&Rfc3339).map_err(|_| fmt::Error)?)
    }
}

impl fmt::Debug for Timestamp {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        wire::from_text(deserializer)
    }
}

impl JsonSchema for Timestamp {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Timestamp".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "format": "date-time"})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_period_that_ends_on_a_day_lasts_through_it() {
        let end = |text| {
            Timestamp::deserialize_end(serde_json::json!(text)).unwrap().unwrap().to_string()
        };
        assert_eq!(end("2030-05-31"), "2030-05-31T23:59:59.999Z");
        assert_eq!(end("2030-05-31T00:00:00Z"), "2030-05-31T00:00:00Z");
    }

    #[test]
    fn iso_8601_spellings_are_read() {
        for (given, read) in [
            ("2027-05-31T18:00:00.250+02:00", "2027-05-31T16:00:00.25Z"),
            ("2027-05-31T18:00-08:00", "2027-06-01T02:00:00Z"),
            ("2027-05-31T18:00:00", "2027-05-31T18:00:00Z"),
            ("2027-05-31", "2027-05-31T00:00:00Z"),
        ] {
            assert_eq!(given.parse::<Timestamp>().unwrap().to_string(), read);
        }
        assert!("next week".parse::<Timestamp>().is_err());
    }

    #[test]
    fn arithmetic_stays_printable() {
        let now = Timestamp::from_unix_millis(0);
        assert_eq!((now + Duration::MAX).to_string(), "9999-12-31T23:59:59.999Z");
        assert_eq!((now - Duration::MAX).to_string(), "0001-01-01T00:00:00Z");
    }
}
