//! A field of a record in XML, with whatever is within it, on its way to the likeness of JSON.

use iwant_core::JsonObject;
use quick_xml::events::BytesStart;
use serde_json::{Value, json};

use crate::value::html;

/// Deeper elements add only their text.
const DEEPEST: usize = 5;

pub(super) struct Element {
    /// All text within it.
    text: String,
    /// Itself, and then the elements within it that are open.
    open: Vec<Node>,
    /// Markup within it is HTML, and only parts its text.
    is_prose: bool,
}

struct Node {
    name: String,
    attributes: Vec<(String, String)>,
    /// Where its text starts.
    start: usize,
    children: JsonObject,
}

/// A field that has been closed.
pub(super) struct Closed {
    pub name: String,
    pub value: Option<Value>,
    pub attributes: Vec<(String, String)>,
}

impl Element {
    pub(super) fn new(tag: &BytesStart, is_prose: bool) -> Self {
        Self { text: String::new(), open: vec![Node::new(tag, 0)], is_prose }
    }

    pub(super) fn name(&self) -> &str {
        self.open.first().map_or("", |node| &node.name)
    }

    pub(super) fn add_text(&mut self, text: &str) {
        self.text.push_str(text);
    }

    pub(super) fn open(&mut self, tag: &BytesStart) {
        self.text.push_str(html::gap_at(tag.name().0));
        if !self.is_prose && self.open.len() < DEEPEST {
            self.open.push(Node::new(tag, self.text.len()));
        }
    }

    pub(super) fn has_open(&self, name: &str) -> bool {
        self.open.iter().any(|node| node.name.eq_ignore_ascii_case(name))
    }

    /// Closes an element, and any within it that were left open. Returns the field if that has ended.
    pub(super) fn close(&mut self, name: &str) -> Option<Closed> {
        if let Some(place) = self.open.iter().rposition(|node| node.name.eq_ignore_ascii_case(name))
        {
            self.open.truncate(place + 1);
            let mut node = self.open.pop()?;
            let value = node.value(&self.text);
            let Some(parent) = self.open.last_mut() else {
                return Some(Closed { name: node.name, value, attributes: node.attributes });
            };
            match (parent.children.entry(local(&node.name)).or_insert(Value::Null), value) {
                (_, None) => {}
                (none @ Value::Null, Some(value)) => *none = value,
                (Value::Array(list), Some(value)) => list.push(value),
                (first, Some(value)) => *first = json!([first.take(), value]),
            }
        }
        self.text.push_str(html::gap_at(name));
        None
    }
}

impl Node {
    fn new(tag: &BytesStart, start: usize) -> Self {
        let attributes = attributes_of(tag).map(|(key, value)| (key.to_owned(), value)).collect();
        Self { name: tag.name().0.to_owned(), attributes, start, children: JsonObject::new() }
    }

    fn value(&mut self, all_text: &str) -> Option<Value> {
        if !self.children.is_empty() {
            let mut members = std::mem::take(&mut self.children);
            members.extend(self.attributes.drain(..).map(|(key, value)| (key, value.into())));
            return Some(members.into());
        }
        let text = all_text[self.start..].trim();
        let get = |keys: &[&str]| {
            self.attributes.iter().find(|(key, _)| keys.contains(&key.as_str())).map(|it| &it.1)
        };
        Some(match (get(&["href", "url", "src"]), get(&["name"]), get(&["currency"])) {
            _ if get(&["rel"]).is_some_and(|relation| relation != "alternate") => return None,
            (Some(link), ..) if text.is_empty() => link.as_str().into(),
            (_, Some(name), _) if is_fact(&self.name) => {
                json!({"name": name, "value": text, "unit": get(&["unit"])})
            }
            (.., Some(code)) if !text.is_empty() => format!("{text} {code}").into(),
            _ => text.into(),
        })
    }
}

/// Whether an element with a `name` is a fact of that name.
fn is_fact(element: &str) -> bool {
    ["param", "a", "spec", "attribute", "attributes", "specs", "property"]
        .iter()
        .any(|it| it.eq_ignore_ascii_case(element))
}

pub(super) fn attributes_of<'a>(tag: &'a BytesStart) -> impl Iterator<Item = (&'a str, String)> {
    let mut attributes = tag.html_attributes();
    attributes.with_checks(false);
    attributes
        .map_while(Result::ok)
        .map(|it| (it.key.0, html::decode_entities(&it.value).into_owned()))
}

pub(super) fn local(name: &str) -> &str {
    name.rsplit_once(':').map_or(name, |(_, local)| local)
}
