//! XML feeds: RSS, Atom, Heureka, and any list of product elements.
//!
//! Real feeds are often not well-formed, so HTML entities, bare ampersands and unclosed HTML within
//! a field are forgiven. A missing end never is.

use std::io;
use std::sync::Arc;

use iwant_core::JsonObject;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Error as XmlError, Reader};
use serde_json::{Value, json};

use super::text::Text;
use super::{Position, Sink, Skip};
use crate::record::{Field, Record, Vocabulary};
use crate::value::{fold, html};
use crate::{Error, Format, Result, SkipReason};

const RECORD_NAMES: &[&str] =
    &["item", "entry", "shopitem", "product", "offer", "listing", "article", "record", "row"];
/// Some feeds list their categories before the first product.
const PREAMBLE_BYTES: usize = 16 << 20;
/// The parser remembers the name of each tag that is never closed.
const UNCLOSED_BYTES: usize = 32 << 20;

pub(super) fn read(text: Text, sink: &mut Sink) -> Result<()> {
    let is_google = text.head.contains("base.google.com/ns");
    let mut reader = Reader::from_reader(text.input);
    let config = reader.config_mut();
    (config.allow_dangling_amp, config.allow_unmatched_ends) = (true, true);
    (config.check_end_names, config.expand_empty_elements) = (false, true);
    text.gauge.allow(PREAMBLE_BYTES);

    let mut document = Document { is_google, ..Document::default() };
    let (mut buffer, mut unclosed, mut declares_entities) = (Vec::new(), 0, false);
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer).map_err(|error| document.failure(error))? {
            Event::Start(tag) => {
                unclosed += tag.name().0.len() + size_of::<usize>();
                if unclosed > UNCLOSED_BYTES {
                    return Err(Error::Unreadable(
                        "the XML has millions of tags that are never closed".to_owned(),
                    ));
                }
                if document.open(&tag, sink)? {
                    text.gauge.next_record();
                }
            }
            Event::End(tag) => {
                unclosed = unclosed.saturating_sub(tag.name().0.len() + size_of::<usize>());
                document.close(tag.name().0, sink)?;
            }
            Event::Text(text) => document.add_text(&text),
            Event::CData(text) => document.add_text(&text),
            Event::GeneralRef(name) => {
                let entity = format!("&{};", &*name);
                let decoded = html::decode_entities(&entity);
                if declares_entities && decoded == entity {
                    return Err(Error::Unreadable(
                        "the XML uses entities of its own, which are never expanded; write their text out".to_owned(),
                    ));
                }
                document.add_text(&decoded);
            }
            Event::DocType(definition) => declares_entities |= definition.contains("<!ENTITY"),
            Event::Eof => return document.end(),
            Event::Empty(_) | Event::Comment(_) | Event::Decl(_) | Event::PI(_) => {}
        }
    }
}

#[derive(Default)]
struct Document {
    is_google: bool,
    root: Option<String>,
    is_closed: bool,
    /// The name of the records' element, and what the names within it mean.
    kind: Option<(String, Vocabulary)>,
    count: u64,
    record: Option<Record>,
    field: Option<Element>,
}

/// A field of a record, while it is open.
#[derive(Default)]
struct Element {
    name: String,
    /// All text within it.
    text: String,
    attributes: Attributes,
    children: JsonObject,
    /// The child that is open, and where its text starts.
    child: Option<(String, usize)>,
}

/// The attributes of a field that carry a part of its value.
#[derive(Default)]
struct Attributes {
    href: Option<String>,
    is_other_link: bool,
    currency: Option<String>,
    name: Option<String>,
}

impl Document {
    /// Returns whether a record begins here.
    fn open(&mut self, tag: &BytesStart, sink: &mut Sink) -> Result<bool> {
        let name = tag.name().0;
        if let Some(field) = &mut self.field {
            field.text.push_str(html::gap_at(name));
            field.child.get_or_insert_with(|| (name.to_owned(), field.text.len()));
            return Ok(false);
        }
        if self.root.is_none() || self.is_closed {
            (self.root, self.is_closed) = (Some(name.to_owned()), false);
            return Ok(false);
        }
        if self.kind.is_none() && RECORD_NAMES.contains(&fold(local(name)).as_str()) {
            let own =
                if name.eq_ignore_ascii_case("shopitem") { Format::Heureka } else { Format::Plain };
            let format =
                sink.options.format.unwrap_or(if self.is_google { Format::Google } else { own });
            sink.reading.report.format = Some(format);
            self.kind = Some((name.to_owned(), Vocabulary::new(format, sink.options)?));
        }
        if !self.is_record(name) {
            if self.record.is_some() {
                self.field = Some(Element {
                    name: name.to_owned(),
                    attributes: Attributes::of(tag),
                    ..Element::default()
                });
            }
            return Ok(false);
        }
        self.abandon_record(name, sink);
        let mut record = Record::default();
        if let Some((_, vocabulary)) = &self.kind {
            for (key, value) in attributes_of(tag).filter(|(key, _)| *key != "type") {
                record.add_nested(vocabulary, &fold(key), &value.into(), 1);
            }
        }
        (self.record, self.count) = (Some(record), self.count + 1);
        Ok(true)
    }

    fn close(&mut self, name: &str, sink: &mut Sink) -> Result<()> {
        let is_record = self.is_record(name);
        if let Some(field) = &mut self.field {
            if let Some((child, start)) =
                field.child.take_if(|(child, _)| child.eq_ignore_ascii_case(name))
            {
                let values = field.children.entry(local(&child)).or_insert(Value::Null);
                let text = Value::from(field.text[start..].trim());
                match values {
                    Value::Null => *values = text,
                    Value::Array(list) => list.push(text),
                    first => *first = json!([first.take(), text]),
                }
            } else if field.name.eq_ignore_ascii_case(name) {
                self.finish_field();
                return Ok(());
            } else if is_record {
                let unclosed = field.name.clone();
                self.abandon_record(&unclosed, sink);
                return Ok(());
            }
            field.text.push_str(html::gap_at(name));
        } else if let Some((record, (_, vocabulary))) =
            self.record.take_if(|_| is_record).zip(self.kind.as_ref())
        {
            sink.take_record(Position::Item(self.count), &record, vocabulary.format)?;
        } else if self.root.as_deref().is_some_and(|root| root.eq_ignore_ascii_case(name)) {
            self.abandon_record("item", sink);
            self.is_closed = true;
        }
        Ok(())
    }

    fn add_text(&mut self, text: &str) {
        if let Some(field) = &mut self.field {
            field.text.push_str(text);
        }
    }

    fn finish_field(&mut self) {
        let (Some(field), Some(record), Some((_, vocabulary))) =
            (self.field.take(), &mut self.record, &self.kind)
        else {
            return;
        };
        let name = fold(local(&field.name));
        let meaning = vocabulary.field(&name);
        let value = match (field.attributes, meaning) {
            (Attributes { is_other_link: true, .. }, _) => return,
            (_, Some(Field::Title | Field::Description)) => field.text.into(),
            _ if !field.children.is_empty() => field.children.into(),
            (Attributes { href: Some(href), .. }, _) if field.text.trim().is_empty() => href.into(),
            (Attributes { name: Some(name), .. }, Some(Field::Facts)) => {
                json!({"name": name, "value": field.text})
            }
            (Attributes { currency: Some(code), .. }, _) if !field.text.trim().is_empty() => {
                format!("{} {code}", field.text).into()
            }
            _ => field.text.into(),
        };
        // Google's own `g:id` goes before Atom's `id`, and that before another namespace's.
        let penalty =
            if field.name.starts_with("g:") { 0 } else { 1 + u16::from(field.name.contains(':')) };
        record.add_nested(vocabulary, &name, &value, penalty);
    }

    fn abandon_record(&mut self, unclosed: &str, sink: &mut Sink) {
        self.field = None;
        if let Some(record) = self.record.take() {
            let message =
                format!("<{unclosed}> is never closed; a < in a text must be written &lt;");
            let skip = Skip::new(SkipReason::Malformed, message).with_id(record.get(Field::Id));
            sink.skip(Position::Item(self.count), skip);
        }
    }

    fn is_record(&self, name: &str) -> bool {
        self.kind.as_ref().is_some_and(|(record, _)| record.eq_ignore_ascii_case(name))
    }

    fn end(&self) -> Result<()> {
        let root = self.root.as_deref().unwrap_or_default();
        if !self.is_closed {
            return Err(Error::cut_off(format_args!(
                "after item {}, before </{root}>",
                self.count
            )));
        }
        let may_be_empty =
            ["rss", "feed", "shop", "products", "items"].contains(&fold(root).as_str());
        if self.count > 0 || may_be_empty {
            return Ok(());
        }
        Err(Error::Unreadable(format!(
            "the XML is no product feed: <{root}> holds no <item>, <entry>, <SHOPITEM> or <product>"
        )))
    }

    fn failure(&self, error: XmlError) -> Error {
        match error {
            XmlError::Io(error) => Arc::try_unwrap(error)
                .unwrap_or_else(|shared| io::Error::other(shared.to_string()))
                .into(),
            error => Error::Unreadable(format!(
                "the XML is broken or cut off near item {}: {error}",
                self.count.max(1)
            )),
        }
    }
}

impl Attributes {
    fn of(tag: &BytesStart) -> Self {
        let mut attributes = Self::default();
        for (key, value) in attributes_of(tag) {
            match key {
                "href" | "url" | "src" => attributes.href = Some(value),
                "rel" => attributes.is_other_link = value != "alternate",
                "currency" => attributes.currency = Some(value),
                "name" => attributes.name = Some(value),
                _ => {}
            }
        }
        attributes
    }
}

fn attributes_of<'a>(tag: &'a BytesStart) -> impl Iterator<Item = (&'a str, String)> {
    let mut attributes = tag.html_attributes();
    attributes.with_checks(false);
    attributes
        .map_while(Result::ok)
        .map(|it| (it.key.0, html::decode_entities(&it.value).into_owned()))
}

fn local(name: &str) -> &str {
    name.rsplit_once(':').map_or(name, |(_, local)| local)
}
