//! Keywords and barcodes.

use iwant_core::Condition;

use super::bare;

const CONDITIONS: &[(Condition, &str)] = &[
    (
        Condition::New,
        "new brandnew newwithtags newwithbox neu neuf nuevo nuovo novo nieuw nove novy nowy nowe новыи новии",
    ),
    (
        Condition::LikeNew,
        "likenew usedlikenew asnew openbox openboxnew mint newother newotherseedetails newwithouttags \
         newwithoutbox wieneu neuwertig commeneuf comonuevo",
    ),
    (
        Condition::Good,
        "good usedgood verygood usedverygood excellent preownedexcellent preownedgood refurbished renewed \
         sellerrefurbished certifiedrefurbished excellentrefurbished verygoodrefurbished goodrefurbished \
         reconditioned remanufactured reconditionne generaluberholt reacondicionado ricondizionato gut sehrgut",
    ),
    (Condition::Fair, "fair usedfair preownedfair acceptable usedacceptable"),
    (
        Condition::Used,
        "used secondhand preowned cpo damaged poor newwithdefects forpartsornotworking bazar gebraucht occasion \
         usado usato gebruikt pouzite uzywany бу",
    ),
];

/// A keyword in its bare form. schema.org writes its keywords as links.
pub(super) fn keyword(text: &str) -> String {
    bare(text.rsplit_once("schema.org/").map_or(text, |(_, word)| word))
}

/// Whether a cell is what people and programs write for "nothing here".
pub(crate) fn is_placeholder(text: &str) -> bool {
    text.len() <= 6
        && (text.chars().all(|c| matches!(c, '-' | '–' | '—'))
            || ["n/a", "#n/a", "n.a.", "null", "nan", "\\N"]
                .iter()
                .any(|it| it.eq_ignore_ascii_case(text)))
}

pub(crate) fn flag(text: &str) -> Option<bool> {
    // WooCommerce writes -1 for a draft.
    match (text, text.trim_start_matches('\'').replace(',', ".").parse::<f64>()) {
        ("✓" | "✔", _) | (_, Ok(1.0)) => return Some(true),
        ("✗" | "✘", _) | (_, Ok(0.0 | -1.0)) => return Some(false),
        _ => {}
    }
    match bare(text).as_str() {
        "true" | "t" | "yes" | "y" | "ja" | "j" | "oui" | "si" | "sim" | "tak" | "ano" | "да"
        | "так" | "ναι" | "wahr" | "vrai" | "verdadero" | "verdadeiro" | "vero" | "waar"
        | "prawda" | "pravda" | "истина" => Some(true),
        "false" | "f" | "no" | "n" | "nein" | "non" | "nao" | "nee" | "nej" | "ne" | "nie"
        | "нет" | "ні" | "οχι" | "falsch" | "faux" | "falso" | "onwaar" | "fałsz" | "nepravda"
        | "ложь" => Some(false),
        _ => None,
    }
}

pub(crate) fn condition(text: &str) -> Option<Condition> {
    let word = keyword(text);
    let word = word.strip_suffix("condition").unwrap_or(&word);
    let has = |words: &str| words.split(' ').any(|known| known == word);
    CONDITIONS.iter().find(|(_, words)| has(words)).map(|(condition, _)| *condition)
}

/// The first right barcode in a list such as `ean:4006381333931; upc:036000291452`.
pub(crate) fn gtin_among(list: &str) -> Option<String> {
    list.split([';', ',', '|']).find_map(|entry| gtin(entry.rsplit(':').next()?))
}

/// The barcode, if its check digit is right. Spreadsheets drop a UPC's leading zero, and guard
/// others with an apostrophe.
pub(crate) fn gtin(text: &str) -> Option<String> {
    let text = text.strip_suffix(".0").unwrap_or(text);
    let mut digits = text.replace(|c: char| c.is_whitespace() || matches!(c, '\'' | '-'), "");
    if digits.len() == 11 {
        digits.insert(0, '0');
    }
    let weighted = digits.chars().rev().zip([1, 3].into_iter().cycle());
    let sum = weighted
        .take(14)
        .map(|(digit, weight)| Some(digit.to_digit(10)? * weight))
        .sum::<Option<u32>>()?;
    (matches!(digits.len(), 8 | 12..=14) && sum > 0 && sum % 10 == 0).then_some(digits)
}

/// Whether a spreadsheet has rounded a long number to the likes of `4.00638E+12`.
pub(crate) fn is_rounded_by_spreadsheet(text: &str) -> bool {
    text.split_once("E+").is_some_and(|(mantissa, exponent)| {
        mantissa.replace(',', ".").parse::<f64>().is_ok() && exponent.parse::<u8>().is_ok()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keywords_are_read_in_any_spelling() {
        assert_eq!(condition("http://schema.org/RefurbishedCondition"), Some(Condition::Good));
        assert_eq!(condition("open_box_new"), Some(Condition::LikeNew));
        assert_eq!(condition("Новый"), Some(Condition::New));
        assert_eq!(
            ["Não", "'-1", "WAHR", "2"].map(flag),
            [Some(false), Some(false), Some(true), None]
        );
    }

    #[test]
    fn a_barcode_needs_its_check_digit() {
        assert_eq!(gtin("'4006381333931").as_deref(), Some("4006381333931"));
        assert_eq!(gtin_among("asin:B01; upc:36000291452").as_deref(), Some("036000291452"));
        assert_eq!(
            ["4006381333932", "4.00638E+12", "00000000", ""].map(gtin),
            [None, None, None, None]
        );
    }
}
