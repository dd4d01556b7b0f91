//! Bytes become UTF-8.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::sync::LazyLock;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use regex::Regex;

use super::text::{BUFFER_BYTES, FailOnce};
use super::unpack::look_ahead;
use crate::value::pattern;
use crate::{Error, ReadOptions, Result};

/// How much chardetng sees.
const SAMPLE_BYTES: u64 = 256 << 10;

type Bytes<'a> = Box<dyn Read + 'a>;

pub(crate) fn encoding_named(label: &str) -> Result<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        Error::Invalid(format!(
            "{label:?} is not a known encoding; give --encoding one such as utf-8, utf-16le or \
             windows-1252"
        ))
    })
}

/// Decodes by the byte-order mark, else the given or declared encoding, else as chardetng says.
pub(super) fn decoded<'a>(
    bytes: &'a mut dyn Read,
    options: &ReadOptions,
    recognised: &'a Cell<Option<&'static Encoding>>,
) -> Result<Bytes<'a>> {
    let bytes = look_ahead(bytes, 256)?;
    let head = bytes.get_ref().0.get_ref();
    let given = options.encoding.as_deref().map(encoding_named).transpose()?;
    let named = given.or_else(|| declared_encoding(head));
    let is_in_pounds = options.currency.is_some_and(|it| it.code() == "GBP");
    Ok(match Encoding::for_bom(head).map(|(marked, _)| marked).or(named) {
        Some(encoding) => decoder(bytes, encoding)?,
        None => {
            let ascii = Some(BufReader::with_capacity(BUFFER_BYTES, Box::new(bytes) as Bytes));
            Box::new(Unnamed { ascii, rest: Box::new(io::empty()), is_in_pounds, recognised })
        }
    })
}

fn decoder<'a>(bytes: impl Read + 'a, encoding: &'static Encoding) -> io::Result<Bytes<'a>> {
    let mut builder = DecodeReaderBytesBuilder::new();
    builder.encoding(Some(encoding)).strip_bom(true);
    Ok(Box::new(builder.build_with_buffer(bytes, vec![0; BUFFER_BYTES])?))
}

fn declared_encoding(head: &[u8]) -> Option<&'static Encoding> {
    static DECLARATION: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?i)^\s*<\?xml[^>]*encoding\s*=\s*["']([a-z0-9_-]+)"#));
    let head = String::from_utf8_lossy(head);
    let label = DECLARATION.captures(&head)?.get(1)?.as_str();
    // A declaration that can be read as ASCII is not in UTF-16, whatever it says.
    Encoding::for_label(label.as_bytes()).map(Encoding::output_encoding)
}

/// ASCII is the same in every encoding, so chardetng is asked only where it ends. That may be
/// far into a feed.
struct Unnamed<'a> {
    ascii: Option<BufReader<Bytes<'a>>>,
    rest: Bytes<'a>,
    is_in_pounds: bool,
    recognised: &'a Cell<Option<&'static Encoding>>,
}

impl Read for Unnamed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some(input) = &mut self.ascii
            && input.fill_buf()?.is_ascii()
        {
            return input.read(buffer);
        }
        if let Some(mut input) = self.ascii.take() {
            let mut sample = Vec::new();
            let failure = input.by_ref().take(SAMPLE_BYTES).read_to_end(&mut sample).err();
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            detector.feed(&sample, false);
            // Without a hint, chardetng takes a lone £ for the Polish Ł.
            let country = (self.is_in_pounds || has_a_pound_sign(&sample)).then_some(&b"uk"[..]);
            let encoding = detector.guess(country, Utf8Detection::Allow);
            self.recognised.set(Some(encoding).filter(|&encoding| encoding != UTF_8));
            self.rest =
                decoder(Cursor::new(sample).chain(FailOnce(failure)).chain(input), encoding)?;
        }
        self.rest.read(buffer)
    }
}

/// Whether the byte of `£` stands outside any word.
fn has_a_pound_sign(sample: &[u8]) -> bool {
    sample.split(|byte| byte.is_ascii() && !byte.is_ascii_alphabetic()).any(|word| word == b"\xA3")
}
