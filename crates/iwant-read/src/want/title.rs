//! A Want's title while it is being read.

use std::ops::Range;

use iwant_core::rules::{Force, Limit, Subject};

use super::wording::{Stated, Wording};
use crate::token::{self, Gap, Token};
use crate::vocabulary::{Class, Vocabulary};
use crate::{Census, Reader};

/// The most limits that are read from one title.
const MOST_LIMITS: usize = 16;

pub(super) struct Title<'a> {
    pub(super) text: &'a str,
    /// What no step has taken yet.
    pub(super) tokens: Vec<Token<'a>>,
    pub(super) reader: &'a Reader,
    pub(super) census: &'a Census,
    /// Absences that speak for a listing which states them.
    pub(super) hoped_for: Vec<Token<'a>>,
    pub(super) wording: Wording,
}

impl<'a> Title<'a> {
    pub(super) fn new(text: &'a str, reader: &'a Reader, census: &'a Census) -> Self {
        let tokens = token::tokens(text, &reader.vocabulary);
        Self {
            text,
            tokens,
            reader,
            census,
            hoped_for: Vec::new(),
            wording: Wording { text: text.into(), ..Wording::default() },
        }
    }

    pub(super) fn vocabulary(&self) -> &'a Vocabulary {
        &self.reader.vocabulary
    }

    pub(super) fn next(&self, at: usize) -> Option<&Token<'a>> {
        token::next(&self.tokens, at)
    }

    pub(super) fn previous(&self, at: usize) -> Option<&Token<'a>> {
        token::previous(&self.tokens, at)
    }

    /// The positions before a token in its phrase, the nearest first.
    pub(super) fn back_from(&self, at: usize) -> impl Iterator<Item = usize> + Clone {
        (0..at).rev().take_while(|&before| !self.tokens[before + 1].gap.ends_a_phrase())
    }

    /// The positions from a token on, for as long as its phrase before it goes on.
    pub(super) fn on_from(&self, at: usize) -> impl Iterator<Item = usize> + Clone {
        (at..self.tokens.len()).take_while(|&next| !self.tokens[next].gap.ends_a_phrase())
    }

    /// Whether some listing has a token and the one before it side by side.
    pub(super) fn is_known_pair(&self, second: usize) -> bool {
        let first = self.previous(second);
        first.is_some_and(|it| self.census.has(&token::pair(it, &self.tokens[second]).concat()))
    }

    /// Whether a thing is named among these tokens.
    pub(super) fn names_a_thing(&self, among: Range<usize>) -> bool {
        let is_a_thing = |token: &Token<'_>| {
            (token.is_noun() || token.kind == token::Kind::Code)
                && !token.is(Class::OPENING | Class::CARRIER | Class::BELOW | Class::OF_MONEY)
        };
        self.tokens[among].iter().any(is_a_thing)
    }

    /// Whether a token says what the thing is for, as in "stand for TVs over 55 inches".
    pub(super) fn is_in_a_purpose(&self, at: usize) -> bool {
        let link = self.back_from(at).find(|&before| self.tokens[before].is(Class::LINK));
        link.is_some_and(|link| self.tokens[link].is(Class::FOR) && self.names_a_thing(0..link))
    }

    /// The buyer's words for some tokens.
    pub(super) fn said(&self, tokens: Range<usize>) -> String {
        self.text[self.tokens[tokens.start].start..self.tokens[tokens.end - 1].end()].into()
    }

    pub(super) fn take_out(&mut self, tokens: Range<usize>) {
        let gap = self.tokens[tokens.start].gap;
        self.tokens.drain(tokens.clone());
        if let Some(next) = self.tokens.get_mut(tokens.start) {
            next.gap = next.gap.max(gap).max(Gap::Hole);
        }
    }

    pub(super) fn note(&mut self, note: String) {
        if !self.wording.notes.contains(&note) {
            self.wording.notes.push(note);
        }
    }

    pub(super) fn state(&mut self, stated: Stated) {
        if self.wording.limits.len() < MOST_LIMITS && !self.wording.limits.contains(&stated) {
            self.wording.limits.push(stated);
        }
    }

    pub(super) fn limit(&mut self, said: String, subject: Subject, force: Force) {
        self.state(Stated::Property { said, limit: Limit { subject, force } });
    }

    pub(super) fn finish(mut self) -> Wording {
        let words = self.wording.choices.iter().flat_map(|choice| &choice.words);
        let corrections = words.filter_map(|word| Some((&word.label, word.correction.as_ref()?)));
        let notes =
            corrections.map(|(word, other)| format!("\"{word}\" was also read as \"{other}\"."));
        notes.collect::<Vec<_>>().into_iter().for_each(|note| self.note(note));
        if self.wording.choices.is_empty() {
            self.note("The title names no thing, so nothing can match.".into());
        }
        self.wording
    }
}
