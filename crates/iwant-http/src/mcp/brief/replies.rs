//! A short first look at matches. A call that sends `limit` gets them whole.

use iwant_core::text;
use iwant_service::operation::Operation;
use serde_json::Value;

/// The most characters in a reply.
const BUDGET: usize = 6000;
const MATCHES: usize = 5;
const NOTE: &str =
    "Long fields were cut. Send limit for whole matches, or read one with get_listing.";

/// How much of each match stays.
struct Allowance {
    description_chars: usize,
    attributes: usize,
    attribute_chars: usize,
    /// Pictures, near misses and each facet's values are counted in these.
    extras: usize,
    variants: usize,
}

/// Prose goes first, and the sizes that a buyer chooses among go last.
#[rustfmt::skip]
const ALLOWANCES: [Allowance; 5] = [
    Allowance { description_chars: 160, attributes: 12, attribute_chars: 80, extras: 3, variants: 50 },
    Allowance { description_chars: 0, attributes: 8, attribute_chars: 40, extras: 2, variants: 50 },
    Allowance { description_chars: 0, attributes: 5, attribute_chars: 30, extras: 1, variants: 8 },
    Allowance { description_chars: 0, attributes: 3, attribute_chars: 30, extras: 1, variants: 4 },
    Allowance { description_chars: 0, attributes: 0, attribute_chars: 0, extras: 0, variants: 0 },
];

/// The sizes of page to try in turn, if this call gets a short reply. A write is made once.
pub(in crate::mcp) fn page_sizes(operation: &Operation, arguments: &Value) -> &'static [usize] {
    let has_no_limit = arguments.is_object() && arguments["limit"].is_null();
    match operation.name {
        "demand.search" if has_no_limit => &[MATCHES, 2, 1],
        "demand.create_want" if has_no_limit => &[MATCHES],
        "demand.search_bundle" if has_no_limit => &[3, 1],
        _ => &[],
    }
}

/// Cuts a reply as little as will do, and returns whether it fits.
pub(in crate::mcp) fn fit(reply: &mut Value) -> bool {
    // Some clients write it out again with a space after each comma and colon, so leave room.
    let fits = |reply: &Value| reply.to_string().chars().count() <= BUDGET * 9 / 10;
    for (step, allowance) in ALLOWANCES.iter().enumerate() {
        if fits(reply) {
            return true;
        }
        let page = if reply["matches"].is_object() { &mut reply["matches"] } else { &mut *reply };
        allowance.cut_page(page);
        match &mut page["x_iwant_notes"] {
            _ if step > 0 => {}
            Value::Array(notes) => notes.push(NOTE.into()),
            none => *none = vec![NOTE].into(),
        }
    }
    fits(reply)
}

fn entries<'a>(object: &'a mut Value, name: &str) -> Option<&'a mut Vec<Value>> {
    object.get_mut(name)?.as_array_mut()
}

impl Allowance {
    fn cut_page(&self, page: &mut Value) {
        if let Some(misses) = entries(page, "x_iwant_near_misses") {
            misses.truncate(self.extras + 1);
        }
        for name in ["matches", "x_iwant_near_misses"] {
            entries(page, name).into_iter().flatten().for_each(|shown| self.cut_match(shown));
        }
        entries(page, "bundles").into_iter().flatten().for_each(|bundle| self.cut_page(bundle));
        page.get_mut("cheapest").into_iter().for_each(|bundle| self.cut_page(bundle));
        if let Some(Value::Object(facets)) = page.get_mut("x_iwant_facets") {
            let values = facets.values_mut().filter_map(Value::as_array_mut);
            values.for_each(|values| values.truncate(3 * (self.extras + 1)));
        }
    }

    fn cut_match(&self, shown: &mut Value) {
        for (name, most) in [("images", self.extras / 2), ("x_iwant_variants", self.variants)] {
            entries(shown, name).into_iter().for_each(|entries| entries.truncate(most));
        }
        if let Some(Value::String(description)) = shown.get_mut("description") {
            *description = text::excerpt(description, self.description_chars);
        }
        if let Some(Value::Object(attributes)) = shown.get_mut("attributes") {
            let mut room = 0..self.attributes;
            let is_short =
                |value: &Value| value.to_string().chars().count() <= self.attribute_chars;
            attributes.retain(|_, value| is_short(value) && room.next().is_some());
        }
        if let Value::Object(fields) = shown {
            fields.retain(|name, value| match name.as_str() {
                "description" => self.description_chars > 0,
                _ => value.as_array().is_none_or(|entries| !entries.is_empty()),
            });
        }
    }
}
