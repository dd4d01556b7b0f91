//! The word lists of `vocabulary.txt`.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::fold::fold;

static LISTS: LazyLock<HashMap<&str, Words>> = LazyLock::new(|| {
    let sections = include_str!("vocabulary.txt").split("\n[").skip(1);
    let sections = sections.filter_map(|section| section.split_once(']'));
    sections.map(|(name, body)| (name, Words::parse(body))).collect()
});

/// The list under a heading of the vocabulary.
pub(super) fn words(heading: &str) -> &'static Words {
    &LISTS[heading]
}

/// Folded words and phrases. Each is found only whole, unless it is a stem.
pub(super) struct Words(Vec<Entry>);

struct Entry {
    text: String,
    is_stem: bool,
}

impl Words {
    fn parse(body: &str) -> Self {
        let entries = body.lines().filter(|line| !line.starts_with('#'));
        let entries = entries.flat_map(|line| line.split(',')).map(fold);
        let entries = entries.filter(|entry| !entry.is_empty()).map(|entry| Entry {
            is_stem: entry.ends_with('*'),
            text: entry.trim_end_matches('*').to_owned(),
        });
        let mut entries: Vec<_> = entries.collect();
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.text.len()));
        Self(entries)
    }

    /// Whether `word` is one of them.
    pub(super) fn has(&self, word: &str) -> bool {
        self.strip_from(word) == Some("")
    }

    /// What follows the longest of them that `text` starts with.
    pub(super) fn strip_from<'a>(&self, text: &'a str) -> Option<&'a str> {
        self.0.iter().find_map(|entry| {
            let rest = text.strip_prefix(&entry.text)?;
            if entry.is_stem {
                return Some(rest.trim_start_matches(is_spaced_letter));
            }
            (!splits_word(&entry.text, rest)).then_some(rest)
        })
    }

    /// Whether `text` starts with one of them, after any space.
    pub(super) fn starts(&self, text: &str) -> bool {
        self.strip_from(text.trim_start()).is_some()
    }

    /// Whether `text` ends with one of them, before any space.
    pub(super) fn ends(&self, text: &str) -> bool {
        self.find_in(text).any(|(_, after)| after.trim_start().is_empty())
    }

    /// Whether one of them is anywhere in `text`.
    pub(super) fn occurs_in(&self, text: &str) -> bool {
        self.find_in(text).next().is_some()
    }

    /// Whether one of them is any part of `word`.
    pub(super) fn is_within(&self, word: &str) -> bool {
        self.0.iter().any(|entry| word.contains(&entry.text))
    }

    /// The text before and after each of them in `text`.
    pub(super) fn find_in<'a>(&self, text: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        let cuts = text.char_indices().map(|(at, _)| text.split_at(at));
        cuts.filter(|(before, rest)| !rest.starts_with(' ') && !splits_word(before, rest))
            .filter_map(|(before, rest)| Some((before, self.strip_from(rest)?)))
    }

    /// How many of them, written with no spaces between, make up `word`.
    pub(super) fn count_joined(&self, mut word: &str) -> Option<usize> {
        let mut count = 0;
        while !word.is_empty() {
            word = self.0.iter().find_map(|entry| word.strip_prefix(&entry.text))?;
            count += 1;
        }
        Some(count)
    }
}

/// Whether it is a letter of a script that puts spaces between words.
pub(super) fn is_spaced_letter(character: char) -> bool {
    const THAI: char = '\u{E00}';
    character.is_alphabetic() && character < THAI
}

fn splits_word(before: &str, after: &str) -> bool {
    before.ends_with(is_spaced_letter) && after.starts_with(is_spaced_letter)
}
