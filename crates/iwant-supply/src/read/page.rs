//! A web page, for the JSON-LD within it.

use std::io::Read;
use std::sync::LazyLock;

use iwant_core::limits::REPLY_BYTES;
use regex::Regex;

use super::text::Text;
use crate::platform::{Medium, Platform};
use crate::record::{Position, Products, Sink, Vocabulary};
use crate::skip::Skip;
use crate::value::pattern;
use crate::{Error, Format, Result, SkipReason};

static HTML: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?is)^(?:\s|<\?xml.*?>|<!--.*?-->)*<(?:!doctype\s+html|html|head|body|script|meta|div)[\s>]",
    )
});
static BLOCK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?is)<script[^>]*application/ld\+json[^>]*>(.*?)(?:</script|\z)"));

pub(super) fn is_html(head: &str) -> bool {
    HTML.is_match(&head[..head.floor_char_boundary(1000)])
}

pub(super) fn read(mut text: Text, sink: &mut Sink) -> Result<()> {
    let mut page = String::new();
    text.gauge.allow(REPLY_BYTES);
    text.input.read_to_string(&mut page)?;
    let platform = Platform::of(Medium::Json, &[], Some(Format::JsonLd));
    let products = Products::new(Vocabulary::new(platform, &[], sink.options)?, false, sink)?;
    let mut count = 0;
    let mut next_place = || {
        count += 1;
        Position::Item(count)
    };
    for block in BLOCK.captures_iter(&page) {
        // Templates put line breaks into strings, which JSON does not allow.
        match serde_json::from_str(&block[1].replace(['\n', '\r', '\t'], " ")) {
            Ok(value) => products.take_json_ld(&value, &mut next_place, sink)?,
            Err(error) => {
                let message = format!("a block of JSON-LD is broken: {error}");
                sink.skip(next_place(), Skip::new(SkipReason::Malformed, message));
            }
        }
    }
    if count == 0 {
        return Err(Error::Unreadable(
            "this is a web page with no product in JSON-LD, perhaps a login or error page; give the feed's own address".to_owned(),
        ));
    }
    Ok(())
}
