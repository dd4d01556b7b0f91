//! A listing's terms, each in the greatest role that it plays.

use std::hash::BuildHasher as _;

use iwant_core::name::words;
use rustc_hash::FxBuildHasher;

use super::Role;
use super::title::is_extended;
use crate::term;
use crate::token::{self, Gap, Kind, Token};
use crate::vocabulary::Class;

/// The characters from which a model number names a thing by itself, and those of a whole word.
const WHOLE_CODE: usize = 5;
const WHOLE_WORD: usize = 4;

/// Nobody writes such neighbours as one or asks for them together, and pairs are most of an index.
fn stand_alone(first: &Token<'_>, second: &Token<'_>) -> bool {
    let is_a_code = |it: &Token<'_>| it.kind == Kind::Code && it.term.len() >= WHOLE_CODE;
    let is_a_word = |it: &Token<'_>| it.kind == Kind::Word && it.text.len() >= WHOLE_WORD;
    let only_links = |it: &Token<'_>| {
        it.is(Class::GRAMMAR) && it.is(Class::WITH | Class::FOR | Class::AND) && it.text.len() > 1
    };
    second.gap == Gap::Space
        && (is_a_code(first) && is_a_word(second)
            || is_a_word(first) && is_a_code(second)
            || only_links(first)
            || only_links(second))
}

/// They lie in one buffer, which spares an allocation for each.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Terms {
    text: String,
    /// By hash, once they are sorted.
    entries: Vec<Entry>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Entry {
    hash: u64,
    start: u32,
    length: u8,
    role: Role,
}

impl Terms {
    pub(super) fn new() -> Self {
        Self { text: String::with_capacity(384), entries: Vec::with_capacity(48) }
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&str, Role)> {
        self.entries.iter().map(|entry| (self.text_of(entry), entry.role))
    }

    pub(super) fn role(&self, term: &str) -> Option<Role> {
        let hash = FxBuildHasher.hash_one(term);
        let first = self.entries.partition_point(|entry| entry.hash < hash);
        let mut alike = self.entries[first..].iter().take_while(|entry| entry.hash == hash);
        alike.find(|entry| self.text_of(entry) == term).map(|entry| entry.role)
    }

    fn text_of(&self, entry: &Entry) -> &str {
        &self.text[entry.start as usize..][..entry.length.into()]
    }

    pub(super) fn push(&mut self, parts: &[&str], role: Role) {
        let start = self.text.len();
        self.text.extend(parts.iter().copied());
        let term = &self.text[start..];
        if (1..=term::LONGEST).contains(&term.len()) {
            let (hash, length) = (FxBuildHasher.hash_one(term), term.len() as u8);
            self.entries.push(Entry { hash, start: start as u32, length, role });
        }
    }

    pub(super) fn push_token(&mut self, token: &Token<'_>, role: Role) {
        if token.is(Class::GRAMMAR) && token.text.len() > 1 {
            return;
        }
        self.push(&[&token.term], role);
        if let Some(measure) = token.measure() {
            self.push(&[&measure], role);
        }
        if token.kind == Kind::Code {
            token.beginnings().for_each(|start| self.push(&[start], role.min(Role::Beginning)));
            let parts =
                words(token.text).filter(|part| (2..token.term.len()).contains(&part.len()));
            parts.for_each(|part| self.push(&[part], role.min(Role::Title)));
        }
    }

    /// Adds tokens, and each two neighbours as one term in the role of the stronger.
    pub(super) fn push_phrase(&mut self, tokens: &[Token<'_>], role: impl Fn(usize) -> Role) {
        for (index, token) in tokens.iter().enumerate() {
            let most = if is_extended(tokens, index) { Role::Beginning } else { Role::Head };
            self.push_token(token, role(index).min(most));
            if index > 0 && token.gap.is_close() && !stand_alone(&tokens[index - 1], token) {
                let stronger = role(index).max(role(index - 1));
                self.push(&token::pair(&tokens[index - 1], token), stronger.min(most));
            }
        }
    }

    /// Leaves each term once.
    pub(super) fn sort(&mut self) {
        let mut entries = std::mem::take(&mut self.entries);
        entries.sort_unstable_by_key(|entry| (entry.hash, !entry.role.byte()));
        entries.dedup_by(|a, b| a.hash == b.hash && self.text_of(a) == self.text_of(b));
        self.entries = entries;
    }
}
