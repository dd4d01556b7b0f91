//! XML feeds: RSS, Atom, and any list of product elements.
//!
//! Real feeds are often not well-formed, so HTML entities, bare ampersands and unclosed HTML within
//! a field are forgiven. A missing end never is.

use std::io;
use std::sync::{Arc, LazyLock};

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Error as XmlError, Reader};
use regex::Regex;
use serde_json::Value;

use super::element::{Closed, Element, attributes_of, local};
use super::text::Text;
use crate::platform::{Medium, Platform};
use crate::record::{Field, Position, Products, Record, Sink, Vocabulary};
use crate::skip::Skip;
use crate::value::{fold, html, pattern};
use crate::{Error, Result, SkipReason};

/// The records' element in a feed that has none of its platform's.
const OTHER_ELEMENTS: &[&str] = &[
    "artikel",
    "produkt",
    "produit",
    "producto",
    "prodotto",
    "produto",
    "товар",
    "ad",
    "advert",
    "property",
    "vehicle",
    "car",
    "book",
];
/// Some feeds list their categories before the first product.
const PREAMBLE_BYTES: usize = 16 << 20;
/// The parser remembers the name of each tag that is never closed.
const UNCLOSED_BYTES: usize = 32 << 20;
/// Far more than a platform has, and few enough to look through.
const MOST_NAMES: usize = 200;

pub(super) fn read(text: Text, sink: &mut Sink) -> Result<()> {
    let names = names_in(&text.head);
    let platform = Platform::of(Medium::Xml, &names, sink.options.format);
    let has_any = |elements: &[&str]| names.iter().any(|name| elements.contains(&name.as_str()));
    let elements = if !has_any(platform.elements) && has_any(OTHER_ELEMENTS) {
        OTHER_ELEMENTS
    } else {
        platform.elements
    };
    let products = Products::new(Vocabulary::new(platform, &names, sink.options)?, false, sink)?;
    let mut document = Document { names, elements, products, state: State::default() };
    let outcome = read_events(text, &mut document, sink);
    document.products.finish(outcome, sink)
}

/// The folded names of the elements at a feed's start, after what else tells its platform.
fn names_in(head: &str) -> Vec<String> {
    static TAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"<([\w:.-]+)"));
    let mut tags = Vec::new();
    for tag in TAG.find_iter(head).map(|found| &found.as_str()[1..]) {
        if tags.len() < MOST_NAMES && !tags.contains(&tag) {
            tags.push(tag);
        }
    }
    let root = format!("root{}", fold(tags.first().unwrap_or(&"")));
    let google = if head.contains("base.google.com/ns") { "basegooglecom" } else { "" };
    [root, google.to_owned()]
        .into_iter()
        .chain(tags.into_iter().map(|tag| fold(local(tag))))
        .collect()
}

fn read_events(text: Text, document: &mut Document, sink: &mut Sink) -> Result<()> {
    let mut reader = Reader::from_reader(text.input);
    let config = reader.config_mut();
    (config.allow_dangling_amp, config.allow_unmatched_ends) = (true, true);
    (config.check_end_names, config.expand_empty_elements) = (false, true);
    text.gauge.allow(PREAMBLE_BYTES);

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
                if document.open(&tag, sink) {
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

struct Document {
    names: Vec<String>,
    /// What the records' element may be called.
    elements: &'static [&'static str],
    products: Products,
    state: State,
}

#[derive(Default)]
struct State {
    root: Option<String>,
    is_closed: bool,
    /// What the records' element is called.
    element: Option<String>,
    count: u64,
    record: Option<Record>,
    variants: Vec<Value>,
    /// A field of the record, or outside one a category.
    field: Option<Element>,
}

impl Document {
    /// Returns whether a record begins here.
    fn open(&mut self, tag: &BytesStart, sink: &mut Sink) -> bool {
        let (name, state, vocabulary) = (tag.name().0, &mut self.state, &self.products.vocabulary);
        if let Some(field) = state.field.as_mut().filter(|_| state.record.is_some()) {
            field.open(tag);
            return false;
        }
        if state.root.is_none() || state.is_closed {
            (state.root, state.is_closed) = (Some(name.to_owned()), false);
            return false;
        }
        if state.element.is_none() && self.elements.contains(&fold(local(name)).as_str()) {
            state.element = Some(name.to_owned());
        }
        if !state.is_record(name) {
            state.field = match state.record {
                Some(_) => {
                    let is_prose = matches!(
                        vocabulary.at(local(name)).field(),
                        Some(Field::Title | Field::Description)
                    );
                    Some(Element::new(tag, is_prose))
                }
                None => (state.count == 0 && name == "category").then(|| Element::new(tag, true)),
            };
            return false;
        }
        state.abandon_record(name, sink);
        let mut record = Record::default();
        for (key, value) in attributes_of(tag).filter(|(key, _)| *key != "type") {
            record.add_member(vocabulary, key, &value.into(), 1);
        }
        (state.record, state.count) = (Some(record), state.count + 1);
        true
    }

    fn close(&mut self, name: &str, sink: &mut Sink) -> Result<()> {
        let is_record = self.state.is_record(name);
        let state = &mut self.state;
        if let Some(field) = &mut state.field {
            if is_record && !field.has_open(name) {
                let unclosed = field.name().to_owned();
                state.abandon_record(&unclosed, sink);
            } else if let Some(closed) = field.close(name) {
                state.field = None;
                self.add_field(closed);
            }
        } else if let Some(record) = state.record.take_if(|_| is_record) {
            let variants = std::mem::take(&mut state.variants);
            let variants: Vec<_> = variants.iter().filter_map(Value::as_object).collect();
            self.products.take_with_variants(
                Position::Item(state.count),
                record,
                &variants,
                sink,
            )?;
        } else if state.root.as_deref().is_some_and(|root| root.eq_ignore_ascii_case(name)) {
            state.abandon_record("item", sink);
            state.is_closed = true;
        }
        Ok(())
    }

    fn add_text(&mut self, text: &str) {
        if let Some(field) = &mut self.state.field {
            field.add_text(text);
        }
    }

    fn add_field(&mut self, Closed { name, value, attributes }: Closed) {
        let (vocabulary, Some(value)) = (&mut self.products.vocabulary, value) else { return };
        let Some(record) = &mut self.state.record else {
            let id = attributes.into_iter().find(|(key, _)| key == "id");
            vocabulary
                .categories
                .extend(id.map(|(_, id)| id).zip(value.as_str().map(str::to_owned)));
            return;
        };
        // Google's own `g:id` goes before Atom's `id`, and that before another namespace's.
        let penalty = if name.starts_with("g:") { 0 } else { 1 + u16::from(name.contains(':')) };
        let kind = attributes.iter().find(|(key, _)| key == "type");
        let typed = kind.and_then(|(_, kind)| vocabulary.kind_of_price(local(&name), kind));
        let path = typed.as_deref().unwrap_or(local(&name));
        let variants = record.add_member(vocabulary, path, &value, penalty);
        self.state.variants.extend(variants.into_iter().cloned().map(Value::Object));
        for (key, value) in attributes {
            let path = format!("{}.{key}", local(&name));
            if vocabulary.platform.meaning_of(&fold(&path), 1).is_some() {
                record.add_member(vocabulary, &path, &value.into(), penalty);
            }
        }
    }

    fn end(&self) -> Result<()> {
        let (root, count) = (self.state.root.as_deref().unwrap_or_default(), self.state.count);
        if !self.state.is_closed {
            return Err(Error::cut_off(format_args!("after item {count}, before </{root}>")));
        }
        let may_be_empty =
            ["rss", "feed", "shop", "products", "items", "offers", "ymlcatalog", "mywebstore"];
        let is_bare =
            self.names.len() < 20 && !self.names.iter().any(|name| name.contains("price"));
        if count > 0 || is_bare && may_be_empty.contains(&fold(root).as_str()) || root == "rss" {
            return Ok(());
        }
        let names: Vec<_> =
            self.names.iter().skip(2).take(40).map(|name| format!("<{name}>")).collect();
        Err(Error::Unreadable(format!(
            "the XML is no product feed: it has {}, and no element for each product such as <item>, <product> or <offer>",
            names.join(", ")
        )))
    }

    fn failure(&self, error: XmlError) -> Error {
        match error {
            XmlError::Io(error) => Arc::try_unwrap(error)
                .unwrap_or_else(|shared| io::Error::other(shared.to_string()))
                .into(),
            error => Error::Unreadable(format!(
                "the XML is broken or cut off near item {}: {error}",
                self.state.count.max(1)
            )),
        }
    }
}

impl State {
    fn is_record(&self, name: &str) -> bool {
        self.element.as_ref().is_some_and(|element| element.eq_ignore_ascii_case(name))
    }

    fn abandon_record(&mut self, unclosed: &str, sink: &mut Sink) {
        (self.field, self.variants) = (None, Vec::new());
        if let Some(record) = self.record.take() {
            let message =
                format!("<{unclosed}> is never closed; a < in a text must be written &lt;");
            let skip = Skip::new(SkipReason::Malformed, message).with_id(record.get(Field::Id));
            sink.skip(Position::Item(self.count), skip);
        }
    }
}
