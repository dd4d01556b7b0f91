//! What words mean to the reader. The words themselves are in the tables beside this file.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::fmt;
use std::ops::BitOr;

use frostem::Stemmer;
use iwant_core::rules::reading::fold;
use iwant_core::{Currency, Error, Result};
use rustc_hash::FxHashMap;

use crate::text;

const ENGLISH: &str = include_str!("en.txt");
const OTHER_TABLES: &[(&str, &str)] = &[
    ("cs", include_str!("cs-sk.txt")),
    ("sk", include_str!("cs-sk.txt")),
    ("de", include_str!("de.txt")),
    ("es", include_str!("es.txt")),
    ("fr", include_str!("fr.txt")),
];
/// Languages whose words need no stemming.
const UNINFLECTED: &[&str] = &["ja", "ko", "th", "vi", "zh"];
/// Languages that put a noun before the words that describe it.
const HEAD_FIRST: &[&str] = &["ca", "es", "fr", "id", "it", "pt", "ro", "th", "vi"];
/// Bytes that an ending must leave.
const SHORTEST_STEM: usize = 3;

/// The tables in force. English always is, because assistants fall back on it.
pub(crate) fn tables(language: &str) -> impl Iterator<Item = &'static str> {
    let own = OTHER_TABLES.iter().find(|(code, _)| *code == language);
    [ENGLISH].into_iter().chain(own.map(|(_, table)| *table))
}

/// The parts that a word can play. `en.txt` describes each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Class(u32);

impl Class {
    pub(crate) const GRAMMAR: Self = Self(1);
    pub(crate) const OPENING: Self = Self(1 << 1);
    pub(crate) const OPINION: Self = Self(1 << 2);
    pub(crate) const CIRCUMSTANCE: Self = Self(1 << 3);
    pub(crate) const VAGUE: Self = Self(1 << 4);
    pub(crate) const TRAIT: Self = Self(1 << 5);
    pub(crate) const ACCESSORY: Self = Self(1 << 6);
    pub(crate) const WITH: Self = Self(1 << 7);
    pub(crate) const FOR: Self = Self(1 << 8);
    pub(crate) const IN: Self = Self(1 << 9);
    pub(crate) const ASIDE: Self = Self(1 << 10);
    pub(crate) const NOT: Self = Self(1 << 11);
    pub(crate) const FREE: Self = Self(1 << 12);
    pub(crate) const DESIRE: Self = Self(1 << 13);
    pub(crate) const ARTICLE: Self = Self(1 << 14);
    pub(crate) const ALSO_A_NOUN: Self = Self(1 << 15);
    pub(crate) const DEGREE: Self = Self(1 << 16);
    pub(crate) const JUDGED: Self = Self(1 << 17);
    pub(crate) const CONJUNCTION: Self = Self(1 << 18);

    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "grammar" => Self::GRAMMAR,
            "article" => Self::ARTICLE | Self::GRAMMAR,
            "opening" => Self::OPENING,
            "desire" => Self::DESIRE | Self::OPENING,
            "person" => Self::OPENING | Self::CIRCUMSTANCE,
            "also a noun" => Self::ALSO_A_NOUN,
            "degree" => Self::DEGREE,
            "judged" => Self::JUDGED,
            "conjunction" => Self::CONJUNCTION | Self::GRAMMAR,
            "opinion" => Self::OPINION,
            "circumstance" => Self::CIRCUMSTANCE,
            "vague" => Self::VAGUE,
            "trait" => Self::TRAIT,
            "accessory" => Self::ACCESSORY,
            "with" => Self::WITH,
            "for" => Self::FOR,
            "in" => Self::IN,
            "aside" => Self::ASIDE,
            "not" => Self::NOT,
            "free" => Self::FREE,
            _ => return None,
        })
    }

    /// Whether the two have a part in common.
    pub(crate) fn is(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for Class {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// What a phrase beside a number makes of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bound {
    AtMost,
    AtLeast,
    /// Neither, as in "around $100".
    Near,
}

#[derive(Default)]
pub(crate) struct Vocabulary {
    classes: FxHashMap<String, Class>,
    /// Each ending with what replaces it, longest first.
    endings: Vec<(&'static str, &'static str)>,
    spellings: FxHashMap<&'static str, &'static str>,
    stemmer: Option<Stemmer>,
    synonyms: FxHashMap<String, Vec<String>>,
    /// Endings that make a related word, such as "light" and "lighting".
    pub(crate) derivations: Vec<&'static str>,
    /// Phrases that stand before a number, and after one, longest first.
    pub(crate) bounds_before: Vec<(&'static str, Bound)>,
    pub(crate) bounds_after: Vec<(&'static str, Bound)>,
    /// Each sign or name of money with the currencies that it can mean, the usual one first.
    pub(crate) currencies: Vec<(&'static str, Vec<Currency>)>,
    pub(crate) is_head_first: bool,
    /// Whether a stem is still a word that people would recognise.
    pub(crate) has_plain_stems: bool,
}

impl Vocabulary {
    pub(crate) fn new(language: &str, synonyms: &[Vec<String>]) -> Result<Self> {
        let mut all = Self {
            is_head_first: HEAD_FIRST.contains(&language),
            has_plain_stems: language == "en",
            ..Self::default()
        };
        let own = tables(language).last().filter(|&table| table != ENGLISH || language == "en");
        for ending in own.into_iter().flat_map(entries).filter(|(name, _)| *name == "endings") {
            all.endings.push(ending.1.split_once('>').unwrap_or((ending.1, "")));
        }
        all.endings.sort_by_key(|(ending, _)| Reverse(ending.len()));
        if all.endings.is_empty() && !UNINFLECTED.contains(&language) {
            let stemmer = Stemmer::try_from_name(language).ok().filter(|_| language.len() == 2);
            let problem = format!("{language:?} is not known; use a code such as en, de or sk");
            all.stemmer = Some(stemmer.ok_or_else(|| Error::invalid("language", problem))?);
        }
        for (section, entry) in tables(language).flat_map(entries) {
            all.add(section, entry)?;
        }
        all.bounds_before.sort_by_key(|(phrase, _)| Reverse(phrase.len()));
        all.bounds_after.sort_by_key(|(phrase, _)| Reverse(phrase.len()));
        all.currencies.sort_by_key(|(name, _)| Reverse(name.len()));
        for group in synonyms {
            let group: Vec<_> = group.iter().map(String::as_str).collect();
            all.add_synonyms(&group, &group)?;
        }
        Ok(all)
    }

    fn add(&mut self, section: &str, entry: &'static str) -> Result<()> {
        let names = |list: &'static str| list.split('=').collect::<Vec<_>>();
        match section {
            "endings" => {}
            "spellings" => {
                self.spellings.extend(entry.split_once('>').filter(|_| self.has_plain_stems))
            }
            "derivations" => self.derivations.push(entry),
            "at most" => self.bounds_before.push((entry, Bound::AtMost)),
            "at least" => self.bounds_before.push((entry, Bound::AtLeast)),
            "near" => self.bounds_before.push((entry, Bound::Near)),
            "or less" => self.bounds_after.push((entry, Bound::AtMost)),
            "or more" => self.bounds_after.push((entry, Bound::AtLeast)),
            "currencies" => {
                let (signs, codes) = entry.split_once('>').unwrap_or((entry, entry));
                let codes: Vec<_> = codes.split('=').map(str::parse).collect::<Result<_>>()?;
                self.currencies.extend(signs.split('=').map(|sign| (sign, codes.clone())));
            }
            "synonyms" => {
                let (asked, offered) = entry.split_once('>').unwrap_or((entry, entry));
                self.add_synonyms(&names(asked), &names(offered))?;
            }
            _ => {
                let unknown = || Error::internal(format_args!("no class is named {section}"));
                let class = Class::named(section).ok_or_else(unknown)?;
                let known = self.classes.entry(entry.into()).or_default();
                *known = *known | class;
            }
        }
        Ok(())
    }

    fn add_synonyms(&mut self, asked: &[&str], offered: &[&str]) -> Result<()> {
        let offered = offered.iter().map(|name| self.term_of(name)).collect::<Result<Vec<_>>>()?;
        for name in asked {
            let term = self.term_of(name)?;
            let others = offered.iter().filter(|other| **other != term).cloned();
            self.synonyms.entry(term.clone()).or_default().extend(others);
        }
        Ok(())
    }

    fn term_of(&self, name: &str) -> Result<String> {
        match text::tokens(&fold(name), self).as_slice() {
            [word] => Ok(word.term.to_string()),
            [first, second] => Ok(text::pair(first, second).concat()),
            _ => Err(Error::invalid("synonyms", format_args!("{name:?} must be one or two words"))),
        }
    }

    /// The class of a folded word. Only nouns are found by their stem: "cans" is no verb.
    pub(crate) fn class(&self, word: &str, stem: &str) -> Class {
        let nouns = Class::ACCESSORY | Class::TRAIT | Class::CIRCUMSTANCE;
        let by_stem = || self.classes.get(stem).map(|class| Class(class.0 & nouns.0));
        let class = self.classes.get(word).copied().unwrap_or_default();
        class | (word != stem).then(by_stem).flatten().unwrap_or_default()
    }

    /// A folded word without its inflection.
    pub(crate) fn stem<'a>(&self, word: &'a str) -> Cow<'a, str> {
        if let Some(&usual) = self.spellings.get(word) {
            return usual.into();
        }
        if let Some(stemmer) = &self.stemmer {
            return stemmer.stem(word);
        }
        let last = word.as_bytes().last();
        let mut endings = self.endings.iter().filter(|(end, _)| end.as_bytes().last() == last);
        let cut = endings.find_map(|(ending, replacement)| {
            let stem = word.strip_suffix(ending)?;
            (stem.len() + replacement.len() >= SHORTEST_STEM).then_some((stem, *replacement))
        });
        match cut {
            None => word.into(),
            Some((stem, "")) => stem.into(),
            Some((stem, replacement)) => [stem, replacement].concat().into(),
        }
    }

    /// The terms that a buyer who asks for this one would accept.
    pub(crate) fn synonyms(&self, term: &str) -> &[String] {
        self.synonyms.get(term).map_or(&[], Vec::as_slice)
    }
}

/// The entries of a table, each with the name of its section.
fn entries(table: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    table.split("\n[").skip(1).filter_map(|section| section.split_once(']')).flat_map(
        |(name, body)| {
            let lines = body.lines().filter(|line| !line.starts_with('#'));
            let entries = lines.flat_map(|line| line.split(',')).map(str::trim);
            entries.filter(|entry| !entry.is_empty()).map(move |entry| (name, entry))
        },
    )
}

impl fmt::Debug for Vocabulary {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Vocabulary").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_table_loads_and_is_folded() {
        for (language, table) in OTHER_TABLES.iter().chain([&("en", ENGLISH)]) {
            Vocabulary::new(language, &[]).unwrap();
            entries(table).for_each(|(_, entry)| assert_eq!(fold(entry), entry));
        }
    }

    #[test]
    fn inflected_forms_share_a_stem() {
        for (language, one, other) in [
            ("en", "battery", "batteries"),
            ("en", "tie", "ties"),
            ("en", "glass", "glasses"),
            ("en", "shelf", "shelves"),
            ("en", "valve", "valves"),
            ("sk", "kosice", "kosiciach"),
            ("sk", "bratislava", "bratislave"),
            ("de", "lampe", "lampen"),
            ("sv", "stol", "stolar"),
        ] {
            let vocabulary = Vocabulary::new(language, &[]).unwrap();
            assert_eq!(vocabulary.stem(one), vocabulary.stem(other));
        }
    }
}
