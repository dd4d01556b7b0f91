//! Making a stranger's text safe for a model or a person to read.

use url::{Host, Url};

/// Longer links exist, but browsers and mail programs do not reliably follow them.
const LINK_BYTES: usize = 2048;

/// Characters that show nothing or turn the direction of writing, and so can hide instructions.
pub fn is_invisible(character: char) -> bool {
    matches!(character,
        '\u{AD}' | '\u{34F}' | '\u{61C}' | '\u{115F}' | '\u{1160}' | '\u{17B4}' | '\u{17B5}'
        | '\u{180B}'..='\u{180F}' | '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}'
        | '\u{2060}'..='\u{206F}' | '\u{3164}' | '\u{FE00}'..='\u{FE0F}' | '\u{FEFF}' | '\u{FFA0}'
        | '\u{FFF0}'..='\u{FFFB}' | '\u{1BCA0}'..='\u{1BCA3}' | '\u{1D173}'..='\u{1D17A}'
        | '\u{E0000}'..='\u{E0FFF}'
    ) || (character.is_control() && !character.is_whitespace())
}

/// Visible text on one line, with single spaces, cut to `limit` characters.
pub fn clean_line(text: &str, limit: usize) -> String {
    clean(text, limit, |_| ' ')
}

/// Like [`clean_line`], but white space that holds a line break becomes one line break.
pub fn clean_paragraphs(text: &str, limit: usize) -> String {
    clean(text, limit, |space| if matches!(space, '\n' | '\r') { '\n' } else { ' ' })
}

fn clean(text: &str, limit: usize, separator: impl Fn(char) -> char) -> String {
    // Most text is plain ASCII with single spaces, and an import cleans millions of them.
    let is_plain = text.len() <= limit && text.bytes().all(|byte| matches!(byte, b' '..=b'~'));
    if is_plain && text.trim_ascii() == text && !text.contains("  ") {
        return text.to_owned();
    }
    let mut cleaned = String::with_capacity(text.len().min(limit));
    let (mut length, mut pending, mut last) = (0, None, ' ');
    for (place, character) in text.char_indices() {
        let next =
            || text[place + character.len_utf8()..].chars().next().filter(|_| length + 2 <= limit);
        if is_invisible(character) && !shapes(last, character, next()) {
            continue;
        }
        last = character;
        if character.is_whitespace() {
            if length > 0 && pending != Some('\n') {
                pending = Some(separator(character));
            }
            continue;
        }
        length += 1 + usize::from(pending.is_some());
        if length > limit {
            break;
        }
        cleaned.extend(pending.take());
        cleaned.push(character);
    }
    cleaned
}

/// Whether an invisible character is needed where it stands: a joiner after a letter of a script
/// that joins, or within an emoji. One at a time can hide nothing.
fn shapes(last: char, character: char, next: Option<char>) -> bool {
    let joins =
        matches!(last, '\u{600}'..='\u{DFF}' | '\u{1000}'..='\u{109F}' | '\u{1780}'..='\u{18AF}');
    let is_emoji = |it| matches!(it, '\u{2194}'..='\u{2BFF}' | '\u{1F000}'..='\u{1FAFF}');
    match character {
        '\u{200C}' => joins,
        '\u{200D}' => joins || (is_emoji(last) || last == '\u{FE0F}') && next.is_some_and(is_emoji),
        '\u{FE0F}' => is_emoji(last),
        _ => false,
    }
}

/// One line of about `limit` characters at most, cut between words and ending in `…` if cut.
pub fn excerpt(text: &str, limit: usize) -> String {
    let mut line = clean_line(text, limit + 2);
    let Some((end, _)) = line.char_indices().nth(limit) else { return line };
    let word_end = line[..end].rfind(' ').filter(|&space| space > end / 2);
    line.truncate(word_end.unwrap_or(end));
    line.push('…');
    line
}

/// Whether it is one of the control characters that text in the wrong encoding leaves behind.
pub fn is_c1(character: char) -> bool {
    ('\u{80}'..='\u{9F}').contains(&character)
}

/// The link in its normal form, if it is an absolute http(s) URL of a usable length.
pub fn web_link(text: &str) -> Option<String> {
    let url = Url::parse(text).ok()?;
    let is_usable = matches!(url.scheme(), "http" | "https") && url.as_str().len() <= LINK_BYTES;
    is_usable.then(|| url.into())
}

/// Whether a URL of any scheme names this machine.
pub fn is_loopback(url: &Url) -> bool {
    // Under a scheme such as smtp, the host is left unparsed.
    match url.host_str().map(Host::parse) {
        Some(Ok(Host::Domain(name))) => name == "localhost",
        Some(Ok(Host::Ipv4(address))) => address.is_loopback(),
        Some(Ok(Host::Ipv6(address))) => address.is_loopback(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hidden_characters_are_stripped() {
        assert_eq!(clean_line(" Dr\u{200B}ill\u{202E}\0 \u{E0041}\n\tkit ", 99), "Drill kit");
        assert_eq!(clean_paragraphs("one \r\n\r\n two  three", 99), "one\ntwo three");
    }

    #[test]
    fn joiners_stay_where_a_script_or_an_emoji_needs_them() {
        for text in ["کتاب\u{200C}ها", "ශ්\u{200D}රී", "👩\u{200D}🔧", "🏳\u{FE0F}\u{200D}🌈"]
        {
            assert_eq!(clean_line(text, 99), text);
        }
        assert_eq!(
            clean_line("a\u{200D}b 🔧\u{200D}x ب\u{200C}\u{200D}\u{200C}", 99),
            "ab 🔧x ب\u{200C}"
        );
    }

    #[test]
    fn text_is_cut_by_characters() {
        assert_eq!(clean_line("žltý kôň", 6), "žltý k");
        assert_eq!(clean_line("žltý kôň", 5), "žltý");
        assert_eq!(excerpt("a cordless drill kit", 14), "a cordless…");
        assert_eq!(excerpt("a cordless drill", 16), "a cordless drill");
    }

    #[test]
    fn only_web_links_pass() {
        assert_eq!(web_link(" HTTPS://Shop.example/a b").unwrap(), "https://shop.example/a%20b");
        assert_eq!(web_link("javascript:alert(1)"), None);
        assert_eq!(web_link("/relative"), None);
    }
}
