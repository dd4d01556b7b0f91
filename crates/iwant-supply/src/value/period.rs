//! The time that a rent pays for, as in `£950 pcm` and `Price per night`.

use std::sync::LazyLock;

use iwant_core::Period;
use regex::Regex;

use super::{bare, pattern};

const WORDS: &[(Period, &str)] = &[
    (Period::Hour, "hour hourly hr h stunde heure hora ora uur godz час"),
    (
        Period::Day,
        "day daily night nightly tag nacht jour nuit dia noche giorno notte dag dzien сутки день",
    ),
    (Period::Week, "week weekly wk pw woche semaine semana settimana tydzien неделю"),
    (
        Period::Month,
        "month monthly mo mth pcm pm calendarmonth monat monatlich mtl mois mensuel mes mensual mensal mese \
         mensile maand mnd miesiac mies mesic мес месяц",
    ),
    (Period::Year, "year yearly annum annual annually yr pa jahr an ano anno jaar rok год"),
];

/// The last word, and what leads up to it.
static ENDING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(?:\s*/\s*|[\s_](?:per|a|pro|par|por|al|za|в)[\s_]+|[\s_(]+)?(\p{L}[\p{L}.]*)\)?$",
    )
});

pub(crate) fn named(word: &str) -> Option<Period> {
    let word = bare(word);
    let has = |words: &str| {
        words.split(' ').any(|known| known == word || word.strip_prefix("per") == Some(known))
    };
    WORDS.iter().find(|(_, words)| has(words)).map(|(period, _)| *period)
}

/// What stands before a period, and the period.
pub(crate) fn split(text: &str) -> Option<(&str, Period)> {
    // Most prices end in a digit or in a currency's code.
    let tail = text.as_bytes().last_chunk::<4>();
    let is_code = tail.is_some_and(|[space, code @ ..]| {
        *space == b' ' && code != b"PCM" && code.iter().all(u8::is_ascii_uppercase)
    });
    if is_code || text.ends_with(char::is_numeric) {
        return None;
    }
    let ending = ENDING.captures(text)?;
    Some((&text[..ending.get(0)?.start()], named(&ending[1])?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_period_is_parted_from_its_price() {
        for (text, price, period) in [
            ("£950pcm", "£950", Period::Month),
            ("$1,200 / mo.", "$1,200", Period::Month),
            ("80 EUR per night", "80 EUR", Period::Day),
            ("690 € pro Monat", "690 €", Period::Month),
            ("Rent (weekly)", "Rent", Period::Week),
            ("price_per_hour", "price", Period::Hour),
        ] {
            assert_eq!(split(text), Some((price, period)));
        }
        assert_eq!(["12.50", "12 EUR", "12 Kč", "5 per kg"].map(split), [None; 4]);
    }
}
