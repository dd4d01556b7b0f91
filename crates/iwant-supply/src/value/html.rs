//! HTML becomes text. Feeds mix both freely, so only what is plainly markup is taken out.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::pattern;

static UNSEEN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?is)<!--.*?-->|<script\b.*?</script\s*>|<style\b.*?</style\s*>"));
static BREAK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)</?(?:p|br|hr|div|li|ul|ol|dl|dt|dd|h[1-6]|tr|table|section|blockquote|pre)(?:\s[^<>]*)?/?>",
    )
});
static CELL_END: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)</t[dh]>"));
/// A known tag, or any that closes or has attributes. `Cable <USB-C>` has none.
static TAG: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix)
          <(?: a|b|i|u|em|strong|span|font|small|big|su[bp]|mark|code|center|strike|del|ins|o:p
             | t[dh]|tbody|thead|tfoot|caption|colgroup|col|figure|figcaption|article|header|footer
             | html|head|body ) \s* /?>
        | </[a-z][a-z0-9:-]*\s*>
        | <[a-z][a-z0-9:-]* \s+ [a-z][a-z0-9:_-]* \s*= [^<>]*>",
    )
});
/// Only with its semicolon, so that `?a=1&copy=2` stays as it is.
static ENTITY: LazyLock<Regex> = LazyLock::new(|| pattern("&#?[A-Za-z0-9]{1,32};"));

/// The text that a browser would show. Feeds often escape their HTML once more, so it looks twice.
pub(crate) fn to_text(html: &str) -> String {
    let mut text = html.to_owned();
    for _ in 0..2 {
        if text.contains('<') {
            for (markup, replacement) in
                [(&UNSEEN, ""), (&BREAK, "\n"), (&CELL_END, " "), (&TAG, "")]
            {
                if let Cow::Owned(replaced) = markup.replace_all(&text, replacement) {
                    text = replaced;
                }
            }
        }
        match decode_entities(&text) {
            Cow::Owned(decoded) => text = decoded,
            Cow::Borrowed(_) => break,
        }
    }
    text
}

/// What stands for a tag of this name in text.
pub(crate) fn gap_at(tag: &str) -> &'static str {
    if BREAK.is_match(&format!("<{tag}>")) { "\n" } else { "" }
}

pub(crate) fn decode_entities(text: &str) -> Cow<'_, str> {
    if !text.contains('&') {
        return text.into();
    }
    ENTITY
        .replace_all(text, |entity: &Captures| htmlize::unescape_attribute(&entity[0]).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_goes_and_text_stays() {
        for (html, text) in [
            ("<p class=x>Oak&nbsp;<b>top</b></p><style>p{}</style>", "\nOak\u{A0}top\n"),
            ("&lt;b&gt;caf&amp;eacute;&lt;/b&gt;", "café"),
            ("<td>Width</td><td>5</td>", "Width 5 "),
            ("Cable <USB-C>, <5 m & >2 m, R&D", "Cable <USB-C>, <5 m & >2 m, R&D"),
        ] {
            assert_eq!(to_text(html), text);
        }
        assert_eq!(decode_entities("?a=1&copy=2&amp;b=3"), "?a=1&copy=2&b=3");
    }
}
