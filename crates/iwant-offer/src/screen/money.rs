//! Amounts of money: a number beside a currency, or a bare one that is being offered.

use std::sync::LazyLock;

use regex::Regex;

use super::patterns::{ends_clause, last_words, pattern, words_of};
use super::vocabulary::{is_spaced_letter, words};

static NUMBER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"([0-9]{1,3}(?:[ .,'][0-9o]{3})+|[0-9][0-9o]*)(?:[.,][0-9]{1,2})?"));
static SIGN_BEFORE: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\p{Sc}💲💵💶💷💰] ?$"));
static SIGN_AFTER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^ ?(us|r)?[\p{Sc}💲💵💶💷💰]"));
/// The dash of "9000,-".
static NO_CENTS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[,.:]-($|[^ 0-9]| [^0-9])"));
static EMISSION_CLASS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^ ?euro[ -]?([1-7]|vi?|iv)($|[^0-9a-z]|[a-e]($|[^a-z]))"));

/// A number in digits or words, with any "k" or "thousand" after it taken in.
struct Quantity<'a> {
    before: &'a str,
    after: &'a str,
    /// A lower bound, which is all that the rules need.
    size: u64,
}

impl<'a> Quantity<'a> {
    fn new(before: &'a str, mut after: &'a str, mut size: u64) -> Self {
        while let Some(rest) = words("multipliers").strip_from(after.trim_start()) {
            after = rest.strip_prefix('.').filter(|rest| !ends_clause(rest)).unwrap_or(rest);
            size = size.saturating_mul(1000);
        }
        Self { before, after, size }
    }

    fn is_year(&self) -> bool {
        (1900..2100).contains(&self.size) && !self.size.is_multiple_of(50)
    }

    fn follows_a_currency(&self) -> bool {
        let lead = last_words(self.before, 1);
        // Up to 7, "Euro" is a class of emissions.
        SIGN_BEFORE.is_match(self.before)
            || (self.size > 7 && !self.is_year() && words("currencies that lead").ends(lead))
    }

    fn precedes_a_currency(&self) -> bool {
        let next = self.after.trim_start_matches([' ', '-']);
        let next = words("of").strip_from(next).unwrap_or(next);
        let is_large = |least| self.size >= least && !self.is_year();
        SIGN_AFTER.is_match(self.after)
            || (words("currencies").starts(next) && !EMISSION_CLASS.is_match(self.after))
            || (words("pounds").starts(next) && !self.is_a_weight())
            || (is_large(50) && NO_CENTS.is_match(self.after))
            || (is_large(100) && words("currencies that are words").starts(next))
            || (is_large(10_000) && words("currencies that are units").starts(next))
    }

    fn is_a_weight(&self) -> bool {
        let rest_of_sentence = self.after.split(['.', '?', '!']).next().unwrap_or_default();
        // "A 10 pound dumbbell" says what kind of thing it is.
        let noun = self.after.trim_start_matches([' ', '-']).strip_prefix("pound ");
        let describes = noun.is_some_and(|noun| {
            let lists =
                ["after an amount", "terms of payment", "reductions", "verdicts", "offering"];
            !ends_clause(noun) && !lists.iter().any(|list| words(list).starts(noun))
        });
        describes
            || [last_words(self.before, 8), rest_of_sentence].iter().any(|near| {
                words("weighing").occurs_in(near) || words("own weight").occurs_in(near)
            })
    }

    /// Whether its currency only says which thing is meant: "the 2 euro coin", "size EUR 42".
    fn names_a_thing(&self) -> bool {
        let next =
            self.after.trim_start_matches(|c: char| !c.is_alphanumeric() && !",.?!;".contains(c));
        let next = words("currencies")
            .strip_from(next)
            .or(words("pounds").strip_from(next))
            .unwrap_or(next);
        let next = next.trim_start_matches([' ', '-']);
        // One word may say which: "2 euro Vatican coin".
        let later = next.split_once(' ').filter(|(word, _)| {
            word.chars().all(char::is_alphabetic)
                && !words("after an amount").has(word)
                && !words("articles").has(word)
        });
        let is_a_kind = later.is_some_and(|(_, noun)| words("coins").starts(noun));
        let lead = last_words(self.before, 3);
        let is_named = is_a_kind
            || words("things named by an amount").starts(next)
            || words("things named by an amount")
                .find_in(lead)
                .any(|(_, between)| words("of").has(between.trim()))
            || (self.size < 60 && words("sizes").occurs_in(lead));
        is_named && !words("giving").occurs_in(last_words(self.before, 5))
    }

    /// "20% off", or "a discount of 10 percent".
    fn is_a_discount(&self) -> bool {
        let Some(rest) = words("percent").strip_from(self.after.trim_start()) else { return false };
        let rest = words("of")
            .strip_from(rest.trim_start())
            .filter(|rest| !words("articles").starts(rest))
            .unwrap_or(rest);
        let reduction = words("reductions")
            .strip_from(rest.trim_start())
            .filter(|_| !words("fillings").starts(rest));
        reduction
            .is_some_and(|rest| !rest.starts_with('-') && !words("after a comparison").starts(rest))
            || words("after a percentage").starts(rest)
            || ((ends_clause(rest) || words("after an amount").starts(rest))
                && self.follows("offering"))
    }

    /// Whether nothing but small words lie between a phrase of this list and the number.
    fn follows(&self, list: &str) -> bool {
        words(list).find_in(last_words(self.before, 8)).any(|(_, between)| {
            let mut between = between.split(|c: char| !c.is_alphanumeric());
            between.all(|word| {
                word.is_empty() || words("before an amount").has(word) || is_number_word(word)
            })
        })
    }

    /// The text since the last of these marks, up to the first word of the number.
    fn lead_since(&self, marks: &[char]) -> &'a str {
        let mut lead = self.before.rsplit(marks).next().unwrap_or_default().trim();
        while let Some(word) = lead.rsplit(' ').next().filter(|word| is_number_word(word)) {
            lead = lead[..lead.len() - word.len()].trim_end();
        }
        lead
    }

    /// A round number that is of nothing, in a sentence that is not about the thing or a time. No
    /// list holds all the ways to haggle, but little else is said so: "I was thinking 300."
    fn is_unexplained(&self) -> bool {
        let (lead, rest) = self.sentence();
        let is_explained = |text: &str| {
            ["weighing", "sizes", "code labels", "not about money"]
                .iter()
                .any(|list| words(list).occurs_in(text))
        };
        self.size >= 50
            && self.size.is_multiple_of(if self.size < 1000 { 5 } else { 50 })
            && words("before a round amount").ends(last_words(lead, 3))
            && !is_explained(lead)
            && !is_explained(rest)
    }

    /// A number that counts nothing, anywhere in a sentence that haggles: "Cash in hand, 520, today".
    fn is_haggled(&self) -> bool {
        let (lead, rest) = self.sentence();
        let is_of_a_thing = words("articles").ends(last_words(lead, 1))
            || lead.ends_with(|c: char| c.is_ascii_digit());
        let follows_a_name = lead.rsplit(' ').next().is_some_and(|word| {
            let lists = ["before a round amount", "before an amount", "haggling", "asking"];
            word.ends_with(char::is_alphabetic) && !lists.iter().any(|list| words(list).has(word))
        });
        // A postcode is not round.
        self.size >= 50
            && (self.size < 1000 || self.size.is_multiple_of(50))
            && !is_of_a_thing
            && !follows_a_name
            && [lead, rest].iter().any(|text| words("haggling").occurs_in(text))
            && ![lead, rest].iter().any(|text| {
                words("weighing").occurs_in(text) || words("code labels").occurs_in(text)
            })
    }

    /// The rest of its sentence, before it and after it.
    fn sentence(&self) -> (&'a str, &'a str) {
        const ENDS: [char; 3] = ['.', '?', '!'];
        (self.lead_since(&ENDS), self.after.split(ENDS).next().unwrap_or_default())
    }

    /// A number that is of nothing, and is put to the seller: "Is 400 ok?", "350 for both?", "9k?".
    fn is_put_to_the_seller(&self) -> bool {
        let clause = self.lead_since(&['.', '?', '!', ',', ';']);
        let is_bare = clause.is_empty() || words("asking").ends(last_words(clause, 2));
        let verdict = words("verdicts").strip_from(self.after.trim_start());
        let is_judged =
            verdict.is_some_and(|rest| ends_clause(rest) || words("after a verdict").starts(rest));
        let is_alone = self.before.trim().is_empty()
            && self.after.trim_matches([' ', '?', '!', '.']).is_empty();
        // Up to 31 it may be a day.
        self.size > 31 && is_bare && (is_judged || is_alone || words("for it").starts(self.after))
    }

    fn is_offered(&self) -> bool {
        let lead = last_words(self.before, 6);
        let is_part_of_more =
            self.before.ends_with(|c: char| is_spaced_letter(c) || "/:#-".contains(c));
        if self.size < 20 || self.is_year() || is_part_of_more {
            return false;
        }
        // Anything else after it is a unit or a thing being counted.
        let stands_alone = ends_clause(self.after) || words("after an amount").starts(self.after);
        // "Is the 308 enough?" is about a thing.
        let is_judged =
            words("verdicts on an amount").starts(self.after) && !words("articles").ends(lead);
        // "800 down jacket" goes on, and "knock 200 off" does not.
        let reduction = words("reductions").strip_from(self.after.trim_start());
        let is_reduction = reduction
            .is_some_and(|rest| ends_clause(rest) || words("after an amount").starts(rest));
        words("terms of payment").starts(self.after.trim_start_matches([',', ' ']))
            || (is_judged && self.size >= 100)
            || (is_reduction && !words("articles").ends(lead))
            || self.is_put_to_the_seller()
            || (stands_alone && (self.is_unexplained() || self.is_haggled()))
            || (stands_alone
                && (self.follows("offering") || (self.size >= 100 && self.follows("suggesting"))))
            || (stands_alone
                && self.follows("own limit")
                && !words("weighing").occurs_in(self.after))
    }
}

fn is_number_word(word: &str) -> bool {
    size_in_words(word).is_some()
}

/// A lower bound on a number written as one word, such as "nine" or "achttausendfünfhundert".
fn size_in_words(word: &str) -> Option<u64> {
    let lists = [("digits", 1), ("tens", 20), ("hundreds", 100), ("multipliers", 1000)];
    let simple = lists.iter().find(|(list, _)| word.len() > 1 && words(list).has(word));
    let is_compound = || words("parts of numbers").is_within(word);
    simple.map(|&(_, size)| size).or_else(|| is_compound().then_some(100))
}

fn quantities(text: &str) -> impl Iterator<Item = Quantity<'_>> {
    let in_digits = NUMBER.captures_iter(text).filter_map(|found| {
        let (whole, integer) = (found.get(0)?, &found[1]);
        let digits = integer.replace('o', "0").replace(|c: char| !c.is_ascii_digit(), "");
        // The "o" of "8500obo" is no zero.
        let end = whole.end() - usize::from(text[whole.end() - 1..].starts_with("ob"));
        Some(Quantity::new(
            &text[..whole.start()],
            &text[end..],
            digits.parse().unwrap_or(u64::MAX),
        ))
    });
    let in_words = words_of(text).filter_map(|(start, word)| {
        Some(Quantity::new(&text[..start], &text[start + word.len()..], size_in_words(word)?))
    });
    let in_ideographs = text.match_indices(['十', '百', '千', '万', '萬']);
    in_digits.chain(in_words).chain(
        in_ideographs.map(|(at, sign)| Quantity::new(&text[..at], &text[at + sign.len()..], 100)),
    )
}

pub(super) fn has_amount_with_currency(text: &str) -> bool {
    quantities(text)
        .any(|it| (it.follows_a_currency() || it.precedes_a_currency()) && !it.names_a_thing())
}

pub(super) fn has_bare_amount(text: &str) -> bool {
    words("shares of a price").occurs_in(text)
        || quantities(text).any(|it| it.is_offered() || it.is_a_discount())
}
