//! Keywords and barcodes.

use iwant_core::{Condition, Stock};

use super::fold;

/// A keyword in its folded form. schema.org writes its keywords as links.
fn keyword(text: &str) -> String {
    fold(text.rsplit_once("schema.org/").map_or(text, |(_, word)| word))
}

pub(crate) fn flag(text: &str) -> Option<bool> {
    match fold(text).as_str() {
        "1" if text.contains('-') => Some(false),
        "1" | "true" | "yes" | "y" | "ja" | "oui" | "si" | "sí" | "ano" | "да" | "wahr"
        | "vrai" => Some(true),
        "0" | "false" | "no" | "n" | "nein" | "non" | "ne" | "nie" | "нет" | "falsch" | "faux" => {
            Some(false)
        }
        _ => None,
    }
}

/// Whether a status says that the shop does not offer the thing.
pub(crate) fn is_withheld(status: &str) -> bool {
    const WORDS: &[&str] = &[
        "draft",
        "archived",
        "private",
        "hidden",
        "staging",
        "inactive",
        "disabled",
        "deleted",
        "unpublished",
        "sold",
    ];
    flag(status) == Some(false) || WORDS.contains(&fold(status).as_str())
}

/// Reads a word for availability, or a quantity.
pub(crate) fn stock(text: &str) -> Option<Stock> {
    if let Ok(quantity) =
        text.trim_start_matches(['\'', '>']).trim_end_matches('+').replace(',', ".").parse::<f64>()
    {
        return quantity.is_finite().then_some(Some(quantity > 0.0).into());
    }
    match keyword(text).as_str() {
        "instock"
        | "available"
        | "limitedavailability"
        | "limitedstock"
        | "lowstock"
        | "onlineonly"
        | "instoreonly"
        | "enstock"
        | "auflager"
        | "lieferbar"
        | "disponible"
        | "skladem"
        | "skladom"
        | "вналичии" => Some(Stock::In),
        "outofstock"
        | "notinstock"
        | "soldout"
        | "sold"
        | "discontinued"
        | "unavailable"
        | "notavailable"
        | "pending"
        | "markassold"
        | "reserved"
        | "épuisé"
        | "rupturedestock"
        | "ausverkauft"
        | "agotado"
        | "vyprodáno"
        | "vypredané"
        | "нетвналичии" => Some(Stock::Out),
        "preorder" | "presale" | "backorder" | "onbackorder" | "availablefororder"
        | "madetoorder" | "unknown" => Some(Stock::Unknown),
        _ => flag(text).map(|in_stock| Some(in_stock).into()),
    }
}

pub(crate) fn condition(text: &str) -> Option<Condition> {
    let word = keyword(text);
    Some(match word.strip_suffix("condition").unwrap_or(&word) {
        "new" | "brandnew" | "newwithtags" | "neu" | "neuf" | "nuevo" | "nuovo" | "novo"
        | "nieuw" | "nové" | "nový" | "новый" => Condition::New,
        "likenew" | "usedlikenew" | "asnew" | "openbox" | "openboxnew" | "mint" => {
            Condition::LikeNew
        }
        "good" | "usedgood" | "verygood" | "usedverygood" | "excellent" | "refurbished"
        | "renewed" | "reconditioned" | "remanufactured" | "reconditionné" | "generalüberholt" => {
            Condition::Good
        }
        "fair" | "usedfair" | "acceptable" | "usedacceptable" => Condition::Fair,
        "used" | "secondhand" | "preowned" | "cpo" | "damaged" | "poor" | "bazar" | "gebraucht"
        | "occasion" | "usado" | "usato" | "použité" | "бу" => Condition::Used,
        _ => return None,
    })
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
        let stocks =
            ["In Stock", "https://schema.org/SoldOut", "PRE-ORDER", "12", "'-1", "soon"].map(stock);
        let (is_in, is_out) = (Some(Stock::In), Some(Stock::Out));
        assert_eq!(stocks, [is_in, is_out, Some(Stock::Unknown), is_in, is_out, None]);
        assert_eq!(condition("http://schema.org/RefurbishedCondition"), Some(Condition::Good));
        assert_eq!(condition("open_box_new"), Some(Condition::LikeNew));
        assert_eq!(["'-1", "Draft", "1", "active"].map(is_withheld), [true, true, false, false]);
    }

    #[test]
    fn a_barcode_needs_its_check_digit() {
        assert_eq!(gtin("'4006381333931").as_deref(), Some("4006381333931"));
        assert_eq!(gtin("36000291452").as_deref(), Some("036000291452"));
        assert_eq!(
            ["4006381333932", "4.00638E+12", "00000000", ""].map(gtin),
            [None, None, None, None]
        );
    }
}
