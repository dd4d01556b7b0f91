use std::fmt;
use std::str::FromStr;

use iwant_core::Error;
use iwant_core::text::is_invisible;
use serde::{Deserialize, Serialize};
use url::Host;

/// RFC 5321, §4.5.3.1.
const ADDRESS_BYTES: usize = 254;
const LOCAL_BYTES: usize = 64;
const LABEL_BYTES: usize = 63;

/// One e-mail address, in the plain form that every mail server takes. It is never printed by
/// accident: [`as_str`](Self::as_str) is the only way to its text.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct EmailAddress(String);

impl EmailAddress {
    /// The address, with its domain in lower case and in ASCII.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The address in lower case. It keeps a `+tag`, since a marketplace may tell its sellers
    /// apart by nothing else.
    pub fn mailbox(&self) -> String {
        self.0.to_ascii_lowercase()
    }

    /// The [mailbox](Self::mailbox) without a `+tag`.
    pub fn untagged(&self) -> String {
        let mailbox = self.mailbox();
        let (local, domain) = mailbox.split_once('@').unwrap_or_default();
        format!("{}@{domain}", local.split('+').next().unwrap_or_default())
    }

    /// One spelling for all that surely reach the same inbox. Gmail also ignores dots.
    pub fn inbox(&self) -> String {
        let untagged = self.untagged();
        match untagged.split_once('@') {
            Some((local, "gmail.com" | "googlemail.com")) => local.replace('.', "") + "@gmail.com",
            _ => untagged,
        }
    }
}

impl FromStr for EmailAddress {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let is_atom = |atom: &str| {
            let is_allowed =
                |c: char| c.is_ascii_alphanumeric() || "!#$%&'*+-/=?^_`{|}~".contains(c);
            !atom.is_empty() && atom.chars().all(is_allowed)
        };
        let is_label = |label: &str| {
            (1..=LABEL_BYTES).contains(&label.len())
                && label.split('-').all(|part| part.chars().all(|c| c.is_ascii_alphanumeric()))
                && label.trim_matches('-') == label
        };
        let read = |text: &str| {
            let (local, domain) = text.split_once('@').filter(|_| text.len() <= ADDRESS_BYTES)?;
            let Ok(Host::Domain(domain)) = Host::parse(domain) else { return None };
            let address = format!("{local}@{domain}");
            let is_valid = local.len() <= LOCAL_BYTES
                && address.len() <= ADDRESS_BYTES
                && local.split('.').all(is_atom)
                && domain.split('.').all(is_label)
                && (domain.contains('.') || domain == "localhost");
            is_valid.then_some(Self(address))
        };
        // What is pasted from a contact card often ends in a mark of direction.
        read(text.trim_matches(|c: char| c.is_whitespace() || is_invisible(c)))
            .ok_or_else(|| Error::invalid("email", "must be one address, such as name@example.com"))
    }
}

impl fmt::Debug for EmailAddress {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("EmailAddress(..)")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_read_as_people_type_it() {
        let address: EmailAddress = " Jo.O'Neil+Cars@Bücher.Example\u{202C}\n".parse().unwrap();
        assert_eq!(address.as_str(), "Jo.O'Neil+Cars@xn--bcher-kva.example");
        assert_eq!(address.inbox(), "jo.o'neil@xn--bcher-kva.example");
        let dotted: EmailAddress = "J.o+x.y@googlemail.com".parse().unwrap();
        assert_eq!(dotted.inbox(), "jo@gmail.com");
    }

    #[test]
    fn nothing_but_one_address_passes() {
        let overlong = format!("{}@example.com", "a".repeat(65));
        for text in [
            "",
            "a",
            "a@",
            "@example.com",
            "a@example",
            "a@example..com",
            "a@-example.com",
            "a@[127.0.0.1]",
            "a@127.0.0.1",
            "a..b@example.com",
            "a b@example.com",
            "A <a@example.com>",
            "a@example.com,b@example.com",
            "a@example.com\r\nBcc: b@example.com",
            &overlong,
        ] {
            assert!(text.parse::<EmailAddress>().is_err(), "{text:?}");
        }
    }
}
