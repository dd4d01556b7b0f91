//! JSON: a record on each line, or documents with lists of records, which are streamed too.

use std::fmt;
use std::io::{self, BufRead};

use iwant_core::text::excerpt;
use iwant_core::{JsonObject, Listing, wire};
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::text::{Gauge, Text};
use crate::platform::{Medium, Platform};
use crate::record::{Position, Products, Sink, Vocabulary, member};
use crate::skip::Skip;
use crate::value::{fold, price};
use crate::{Error, Format, Result, SkipReason};

/// The keys under which a document keeps its records.
const LISTS: &str = "products product listings items entries rows records results data catalog catalogue \
    inventory graph itemlistelement";

/// A program writes every line alike, so later ones take a faster path that notices none.
const LINES_CHECKED_FOR_TYPOS: u64 = 1000;

pub(super) fn read(text: Text, sink: &mut Sink) -> Result<()> {
    let mut records = Records { sink, kind: None };
    let read = if has_record_per_line(&text.head) { read_lines } else { read_documents };
    let outcome = read(text, &mut records);
    match &mut records.kind {
        Some(Kind::Foreign(products)) => products.finish(outcome, records.sink),
        Some(Kind::Ours) | None => outcome,
    }
}

fn has_record_per_line(head: &str) -> bool {
    let is_record = |line: &str| {
        let Ok(value @ Value::Object(_)) = serde_json::from_str(line) else { return false };
        member(&value, LISTS).is_none()
            || member(&value, "price pricecents variants offers").is_some()
    };
    // The first line may be the broken one.
    let mut lines = head.split(['\n', '\r']).filter(|line| !line.trim().is_empty());
    match (lines.next(), lines.next()) {
        (Some(first), _) if is_record(first) => true,
        (Some(first), Some(second)) => {
            !first.starts_with('[') && !first.trim_end().ends_with('[') && is_record(second)
        }
        _ => false,
    }
}

fn read_lines(mut text: Text, records: &mut Records) -> Result<()> {
    let line_end =
        if text.head.contains('\n') || !text.head.contains('\r') { b'\n' } else { b'\r' };
    let mut line = Vec::new();
    for number in text.blank_lines + 1.. {
        line.clear();
        text.gauge.next_record();
        if text.input.read_until(line_end, &mut line)? == 0 {
            break;
        }
        // Files that were joined have a byte-order mark in their midst.
        let json = str::from_utf8(&line).map_err(io::Error::other)?;
        let (at, json) = (Position::Line(number), json.trim().trim_start_matches('\u{FEFF}'));
        if json.is_empty() {
            continue;
        }
        if number > LINES_CHECKED_FOR_TYPOS
            && matches!(records.kind, Some(Kind::Ours))
            && let Ok(listing) = serde_json::from_str(json)
        {
            records.sink.take(at, Ok(listing))?;
            continue;
        }
        match serde_json::from_str(json) {
            Ok(value) => records.take(at, value)?,
            Err(error) if error.is_eof() && line.last() != Some(&line_end) => {
                return Err(Error::cut_off(format_args!("in {at}")));
            }
            Err(error) => {
                let message = format!("it is not JSON: {error}").replace("line 1 column", "column");
                records.sink.skip(at, Skip::new(SkipReason::Malformed, message));
            }
        }
    }
    Ok(())
}

fn note_unknown_field(given: &JsonObject, listing: &Listing, sink: &mut Sink) {
    let kept = serde_json::json!(listing);
    let is_scalar = |value: &Value| value.is_boolean() || value.is_number();
    let is_lost = |name: &str, value: &Value| {
        kept.get(name).is_none()
            && (is_scalar(value)
                || value.as_str().is_some_and(|text| !matches!(text, "" | "unknown")))
    };
    if let Some((name, _)) = given.iter().find(|(name, value)| is_lost(name, value)) {
        let name = excerpt(name, 40);
        sink.notes.add("fields", || {
            format!("the field {name:?} was not read; check its spelling, or put it in attributes")
        });
    }
}

fn read_documents(mut text: Text, records: &mut Records) -> Result<()> {
    let mut stream = Stream { records, gauge: text.gauge, count: 0, failure: None };
    while has_more(&mut text.input)? {
        text.gauge.next_record();
        let document =
            (&mut stream).deserialize(&mut serde_json::Deserializer::from_reader(&mut text.input));
        let stray = document.map_err(|error| match stream.failure.take() {
            Some(failure) => failure,
            None if error.is_io() || error.is_eof() => io::Error::from(error).into(),
            None => Error::Unreadable(format!("the JSON is broken: {error}")),
        })?;
        if stray.is_some() {
            return Err(Error::Unreadable(
                "the JSON is broken: a value stands outside any record".to_owned(),
            ));
        }
    }
    Ok(())
}

/// Passes over white space.
fn has_more(input: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let buffer = input.fill_buf()?;
        let (length, rest) = (buffer.len(), buffer.trim_ascii_start().len());
        input.consume(length - rest);
        if rest > 0 || length == 0 {
            return Ok(rest > 0);
        }
    }
}

/// Visits a list of records, an object that holds such a list, or a lone record.
struct Stream<'a, 'b, 'c> {
    records: &'a mut Records<'b, 'c>,
    gauge: &'a Gauge,
    count: u64,
    /// Our own error, which serde cannot carry.
    failure: Option<Error>,
}

impl Stream<'_, '_, '_> {
    fn take<E: de::Error>(&mut self, record: Value) -> Result<(), E> {
        self.count += 1;
        self.gauge.next_record();
        self.failure = self.records.take(Position::Item(self.count), record).err();
        self.failure.as_ref().map_or(Ok(()), |failure| Err(E::custom(failure)))
    }
}

impl<'de> DeserializeSeed<'de> for &mut Stream<'_, '_, '_> {
    type Value = Option<Value>;

    fn deserialize<D: de::Deserializer<'de>>(self, input: D) -> Result<Self::Value, D::Error> {
        input.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Stream<'_, '_, '_> {
    /// A plain value that stood where a list might, as in `"results": 20`.
    type Value = Option<Value>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a list of products")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Some(Value::Null))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Self::Value, E> {
        Ok(Some(number.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Some(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        while let Some(record) = list.next_element()? {
            self.take(record)?;
        }
        Ok(None)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Self::Value, A::Error> {
        let (mut rest, mut has_list) = (JsonObject::new(), false);
        while let Some(key) = members.next_key::<String>()? {
            let name = fold(&key);
            if LISTS.split(' ').any(|list| list == name) {
                let plain = members.next_value_seed(&mut *self)?;
                has_list |= plain.is_none();
                rest.extend(plain.map(|value| (key, value)));
            } else {
                rest.insert(key, members.next_value()?);
            }
        }
        if has_list { Ok(None) } else { self.take(rest.into()).map(|()| None) }
    }
}

/// Takes JSON records, in the format that the first of them shows.
struct Records<'a, 'b> {
    sink: &'a mut Sink<'b>,
    kind: Option<Kind>,
}

enum Kind {
    Ours,
    Foreign(Box<Products>),
}

impl Records<'_, '_> {
    fn take(&mut self, at: Position, value: Value) -> Result<()> {
        let sink = &mut *self.sink;
        let Value::Object(object) = &value else {
            sink.skip(at, Skip::new(SkipReason::Malformed, "it is not a JSON object"));
            return Ok(());
        };
        // A server that fails once it has begun to answer says so in a last record.
        if let Some(error) = object.get("error").filter(|_| object.len() <= 2) {
            let message =
                excerpt(object.get("message").and_then(Value::as_str).unwrap_or_default(), 100);
            let error = excerpt(&error.to_string(), 100);
            return Err(Error::cut_off(format_args!(
                "in {at} by its server's error {error} {message}"
            )));
        }
        let kind = match &mut self.kind {
            Some(kind) => kind,
            unknown => unknown.insert(kind_of(object, sink)?),
        };
        match kind {
            Kind::Ours => {
                let listing = own_listing(value.clone(), sink);
                listing.iter().for_each(|listing| note_unknown_field(object, listing, sink));
                sink.take(at, listing)
            }
            Kind::Foreign(products) if products.vocabulary.platform.format == Format::JsonLd => {
                products.take_json_ld(&value, || at, sink)
            }
            Kind::Foreign(products) => products.take_json(at, object, sink),
        }
    }
}

fn kind_of(record: &JsonObject, sink: &mut Sink) -> Result<Kind> {
    let mut names = Vec::new();
    for (key, value) in record {
        names.push(fold(key));
        names.extend(
            value.as_object().into_iter().flatten().map(|(inner, _)| fold(key) + &fold(inner)),
        );
    }
    let (options, has) = (sink.options, |key| record.contains_key(key));
    let is_ours = has("source_id") && !has("price")
        || has("price_cents") && has("price_currency") && !has("id") && !has("sku");
    let format = options.format.unwrap_or(match Platform::of(Medium::Json, &names, None).format {
        _ if has("@type") || has("@context") => Format::JsonLd,
        _ if is_ours && options.map.is_empty() => Format::Listings,
        Format::Plain if !has("price") && record.get("variants").is_some_and(is_acp) => Format::Acp,
        format => format,
    });
    if format == Format::Listings {
        (sink.reading.report.format, sink.can_stop) = (Some(format), false);
        return Ok(Kind::Ours);
    }
    let vocabulary =
        Vocabulary::new(Platform::of(Medium::Json, &names, Some(format)), &names, options)?;
    Ok(Kind::Foreign(Products::new(vocabulary, false, sink)?.into()))
}

/// The protocol's prices are objects, and may be absent.
fn is_acp(variants: &Value) -> bool {
    let variants = variants.as_array().map_or(&[][..], Vec::as_slice);
    let mut prices = variants.iter().filter_map(|variant| variant.get("price"));
    !variants.is_empty() && prices.all(|price| price["amount"].is_u64())
}

/// Reads one of our own listings the slow way, which can say what is wrong with it.
fn own_listing(mut value: Value, sink: &Sink) -> Result<Listing, Skip> {
    if let Some(currency) = sink.options.currency.filter(|_| value["price_currency"].is_null()) {
        value["price_currency"] = currency.code().into();
    }
    let required = [
        ("source_id", SkipReason::NoId),
        ("title", SkipReason::NoTitle),
        ("price_cents", SkipReason::NoPrice),
    ];
    let listing = match required.into_iter().find(|(key, _)| value[key].is_null()) {
        Some((key, reason)) => Err(Skip::new(reason, format_args!("it has no {key}"))),
        None if value["price_currency"].is_null() => Err(price::no_currency()),
        None => {
            wire::with_paths(&value).map_err(|error| Skip::new(SkipReason::InvalidValue, error))
        }
    };
    let id = &value["source_id"];
    let id = id.as_str().map(str::to_owned).or_else(|| id.as_number().map(ToString::to_string));
    listing.map_err(|skip| skip.with_id(id.as_deref()))
}
