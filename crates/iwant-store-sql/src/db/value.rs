//! Between Rust values and the three kinds of column.

use iwant_core::{Amount, EventId, Timestamp, WantId, WatchId};
use iwant_store::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::failed;

/// One cell. A null keeps its kind, because PostgreSQL needs the type of each parameter.
#[derive(Clone, Debug)]
pub(crate) enum Value {
    Int(Option<i64>),
    Text(Option<String>),
    Bytes(Option<Vec<u8>>),
}

impl Value {
    fn is_null(&self) -> bool {
        matches!(self, Self::Int(None) | Self::Text(None) | Self::Bytes(None))
    }
}

/// A column that holds JSON text.
pub(crate) struct Json<T>(pub(crate) T);

/// A hash that fits a `BIGINT`, and that a stranger cannot make collide with a given one.
pub(crate) fn digest(bytes: &[u8]) -> i64 {
    let hash = ring::digest::digest(&ring::digest::SHA256, bytes);
    hash.as_ref().iter().take(8).fold(0, |number, &byte| number << 8 | i64::from(byte))
}

/// What can be a parameter.
pub(crate) trait ToSql {
    const NULL: Value;

    fn to_sql(&self) -> Result<Value>;
}

/// What a column can be read as.
pub(crate) trait FromSql: Sized {
    fn from_sql(value: Value) -> Result<Self>;
}

fn mismatch<T>() -> Result<T> {
    Err(failed(format!("a column does not hold a {}", std::any::type_name::<T>())))
}

impl<T: ToSql + ?Sized> ToSql for &T {
    const NULL: Value = T::NULL;

    fn to_sql(&self) -> Result<Value> {
        T::to_sql(self)
    }
}

impl<T: ToSql> ToSql for Option<T> {
    const NULL: Value = T::NULL;

    fn to_sql(&self) -> Result<Value> {
        self.as_ref().map_or(Ok(T::NULL), T::to_sql)
    }
}

impl<T: FromSql> FromSql for Option<T> {
    fn from_sql(value: Value) -> Result<Self> {
        if value.is_null() { Ok(None) } else { T::from_sql(value).map(Some) }
    }
}

macro_rules! integers {
    ($($type:ty: $to:expr, $from:expr;)+) => {$(
        impl ToSql for $type {
            const NULL: Value = Value::Int(None);

            fn to_sql(&self) -> Result<Value> {
                Ok(Value::Int(Some($to(*self))))
            }
        }

        impl FromSql for $type {
            fn from_sql(value: Value) -> Result<Self> {
                let Value::Int(Some(number)) = value else { return mismatch() };
                $from(number).map_or_else(mismatch, Ok)
            }
        }
    )+};
}

/// A limit or position past the largest number means the same as the largest.
fn saturate(number: impl TryInto<i64>) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

fn narrow<T: TryFrom<i64>>(number: i64) -> Option<T> {
    number.try_into().ok()
}

integers! {
    i64: saturate, narrow;
    u16: saturate, narrow;
    u32: saturate, narrow;
    u64: saturate, narrow;
    usize: saturate, narrow;
    bool: saturate, |number| Some(number != 0);
    Amount: |Amount(amount)| saturate(amount), |number| narrow(number).map(Amount);
    Timestamp: Timestamp::unix_millis, |millis| Some(Timestamp::from_unix_millis(millis));
}

/// PostgreSQL refuses NUL in text and SQLite takes it, so both get it escaped. The escapes keep
/// the byte order of texts.
impl ToSql for str {
    const NULL: Value = Value::Text(None);

    fn to_sql(&self) -> Result<Value> {
        let is_plain = !self.as_bytes().contains(&0) && !self.as_bytes().contains(&1);
        let escaped = || self.replace('\x01', "\x01\x02").replace('\0', "\x01\x01");
        Ok(Value::Text(Some(if is_plain { self.to_owned() } else { escaped() })))
    }
}

impl ToSql for String {
    const NULL: Value = Value::Text(None);

    fn to_sql(&self) -> Result<Value> {
        self.as_str().to_sql()
    }
}

impl FromSql for String {
    fn from_sql(value: Value) -> Result<Self> {
        match value {
            Value::Text(Some(text)) if !text.as_bytes().contains(&1) => Ok(text),
            Value::Text(Some(text)) => {
                Ok(text.replace("\x01\x01", "\0").replace("\x01\x02", "\x01"))
            }
            _ => mismatch(),
        }
    }
}

macro_rules! texts {
    ($($type:ty),+) => {$(
        impl ToSql for $type {
            const NULL: Value = Value::Text(None);

            fn to_sql(&self) -> Result<Value> {
                Ok(Value::Text(Some(self.to_string())))
            }
        }

        impl FromSql for $type {
            fn from_sql(value: Value) -> Result<Self> {
                String::from_sql(value)?.parse().map_err(failed)
            }
        }
    )+};
}

texts!(
    EventId,
    WantId,
    WatchId,
    iwant_core::Currency,
    iwant_core::OutcomeEvent,
    iwant_core::WantStatus,
    iwant_core::interest::Status,
    iwant_core::watch::DeliveryStatus,
    iwant_core::watch::WatchStatus
);

impl<T: Serialize> ToSql for Json<T> {
    const NULL: Value = Value::Text(None);

    fn to_sql(&self) -> Result<Value> {
        Ok(Value::Text(Some(serde_json::to_string(&self.0).map_err(failed)?)))
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn from_sql(value: Value) -> Result<Self> {
        let Value::Text(Some(text)) = value else { return mismatch() };
        serde_json::from_str(&text).map(Self).map_err(failed)
    }
}

impl ToSql for [u8] {
    const NULL: Value = Value::Bytes(None);

    fn to_sql(&self) -> Result<Value> {
        Ok(Value::Bytes(Some(self.to_vec())))
    }
}

impl ToSql for Vec<u8> {
    const NULL: Value = Value::Bytes(None);

    fn to_sql(&self) -> Result<Value> {
        self.as_slice().to_sql()
    }
}

impl<const N: usize> ToSql for [u8; N] {
    const NULL: Value = Value::Bytes(None);

    fn to_sql(&self) -> Result<Value> {
        self.as_slice().to_sql()
    }
}

impl FromSql for Vec<u8> {
    fn from_sql(value: Value) -> Result<Self> {
        let Value::Bytes(Some(bytes)) = value else { return mismatch() };
        Ok(bytes)
    }
}

impl<const N: usize> FromSql for [u8; N] {
    fn from_sql(value: Value) -> Result<Self> {
        Vec::from_sql(value)?.try_into().or_else(|_| mismatch())
    }
}

/// A tuple of parameters, or one row of a batch.
pub(crate) trait ToRow {
    const WIDTH: usize;

    fn push_to(self, values: &mut Vec<Value>) -> Result<()>;
}

/// A tuple that a row is read as.
pub(crate) trait FromRow: Sized {
    fn from_row(cell: impl Fn(usize) -> Result<Value>) -> Result<Self>;
}

impl ToRow for () {
    const WIDTH: usize = 0;

    fn push_to(self, _: &mut Vec<Value>) -> Result<()> {
        Ok(())
    }
}

macro_rules! tuples {
    ([$($done:tt)*]) => {};
    ([$($type:ident $index:tt)*] $next:ident $last:tt $($rest:tt)*) => {
        impl<$($type: ToSql,)* $next: ToSql> ToRow for ($($type,)* $next,) {
            const WIDTH: usize = $last + 1;

            fn push_to(self, values: &mut Vec<Value>) -> Result<()> {
                values.extend([$(self.$index.to_sql()?,)* self.$last.to_sql()?]);
                Ok(())
            }
        }

        impl<$($type: FromSql,)* $next: FromSql> FromRow for ($($type,)* $next,) {
            fn from_row(cell: impl Fn(usize) -> Result<Value>) -> Result<Self> {
                Ok(($($type::from_sql(cell($index)?)?,)* $next::from_sql(cell($last)?)?,))
            }
        }

        tuples!([$($type $index)* $next $last] $($rest)*);
    };
}

tuples!([] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11 M 12 N 13 O 14 P 15 Q 16 R 17 S 18 T 19);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escaped_text_comes_back_and_keeps_its_order() {
        let letters = ["", "\0", "\x01", "\x02", "a"];
        let mut texts: Vec<String> = (0..625)
            .map(|n| [n / 125, n / 25 % 5, n / 5 % 5, n % 5].map(|digit| letters[digit]).concat())
            .collect();
        texts.sort();
        let stored = texts.iter().map(|text| {
            let value = text.to_sql().unwrap();
            assert_eq!(&String::from_sql(value.clone()).unwrap(), text);
            let Value::Text(Some(stored)) = value else { unreachable!() };
            assert!(!stored.contains('\0'));
            stored
        });
        assert!(stored.is_sorted());
    }
}
