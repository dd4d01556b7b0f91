//! Reading facts under spec keys from a listing's text.

use iwant_core::rules::reading::{
    Name, Span, Spec, Stated, fitments, is_make, is_only_a_make, words, year,
};
use iwant_core::rules::{Facts, SpecKind, Specs};
use rustc_hash::FxHashSet;

use super::Role;
use crate::text::{Gap, Kind, Token};

/// How many words from a number its cue may stand.
const CUE_REACH: usize = 3;
/// The fewest characters of a part number.
const SHORTEST_CODE: usize = 5;
/// Words after a make that may be the model.
const MODEL_WORDS: usize = 4;

/// The spec keys that are read from text.
#[derive(Debug)]
pub(crate) struct TextFacts {
    specs: Vec<Spec>,
    /// Most texts have none of these, and need no search for the phrases that start with them.
    first_words: FxHashSet<String>,
    model: Option<u16>,
}

/// A title with the roles of its tokens, or a description without.
#[derive(Clone, Copy)]
struct Text<'a> {
    tokens: &'a [Token<'a>],
    roles: &'a [Role],
}

impl TextFacts {
    pub(crate) fn new(specs: &Specs) -> Self {
        let in_text: Vec<_> = specs.facts().filter(|spec| spec.key.in_text).cloned().collect();
        let first_words = in_text.iter().flat_map(Spec::first_words).map(String::from).collect();
        Self { specs: in_text, first_words, model: specs.get("model").map(|spec| spec.fact) }
    }

    /// Adds what a folded text says about facts that are still unknown.
    pub(super) fn add(
        &self,
        facts: &mut Facts,
        folded: &str,
        tokens: &[Token<'_>],
        roles: &[Role],
    ) {
        if tokens.is_empty() {
            return;
        }
        let text = Text { tokens, roles };
        let has_phrases = tokens.iter().any(|token| self.first_words.contains(token.text));
        let all_words: Vec<_> = if has_phrases { words(folded).collect() } else { Vec::new() };
        let year = text.own().find_map(|(_, token)| year(token.text));
        let is_a_make = if year.is_some() { is_make } else { is_only_a_make };
        let make = text.own().find(|(_, token)| is_a_make(token.text)).map(|(at, _)| at);

        for spec in &self.specs {
            facts.or_state(spec.fact, || match spec.key.kind {
                SpecKind::Number => text.numbers(spec),
                SpecKind::Year => year.map(Span::point).map(Stated::span).into_iter().collect(),
                SpecKind::Age => text.after_cue(spec).filter_map(Spec::dated).take(1).collect(),
                SpecKind::Code => text.codes(spec),
                SpecKind::Fitment => fitments(folded),
                SpecKind::Make => make.iter().flat_map(|&at| spec.named(tokens[at].text)).collect(),
                _ => spec.values_among(&all_words).into_iter().take(1).map(Stated::name).collect(),
            });
        }
        if let Some((fact, make)) = self.model.zip(make) {
            let after = tokens[make + 1..].iter().skip_while(|token| is_make(token.text));
            let model: Vec<_> = after.take(MODEL_WORDS).map(|token| token.text).collect();
            let model = model.join(" ");
            facts.or_state(fact, || Name::EMPTY.beginnings(&model).map(Stated::name));
        }
    }
}

impl<'a> Text<'a> {
    /// The tokens of a title that are about the thing itself.
    fn own(self) -> impl Iterator<Item = (usize, &'a Token<'a>)> {
        self.tokens
            .iter()
            .enumerate()
            .filter(move |(at, _)| self.roles.get(*at) >= Some(&Role::Title))
    }

    /// The quantities that are most surely about a key.
    fn numbers(self, spec: &Spec) -> Vec<Stated> {
        let candidates = self.tokens.iter().enumerate().filter_map(|(at, token)| {
            let Kind::Number(quantity) = token.kind else { return None };
            let span = spec.measure(quantity)?;
            let rank_among = |cues: &[String], reach| {
                let near = self.near(at, reach);
                near.filter_map(|(word, gap)| Some((cues.iter().position(|cue| cue == word)?, gap)))
                    .min()
            };
            if rank_among(&spec.key.not_near, CUE_REACH - 1).is_some() {
                return None;
            }
            let cue = if spec.key.cues.is_empty() {
                (0, 0)
            } else {
                rank_among(&spec.key.cues, CUE_REACH)?
            };
            // A description goes on to other things, so only its first number counts.
            let place = self.roles.get(at).map_or(at, |&role| usize::from(role == Role::Included));
            Some(((cue, place), span))
        });
        let candidates: Vec<_> = candidates.collect();
        let best = candidates.iter().map(|(rank, _)| *rank).min();
        let best = candidates.into_iter().filter(|(rank, _)| Some(*rank) == best);
        best.map(|(_, span)| Stated::span(span)).collect()
    }

    /// The words around a number, each with its distance. Those after it count as nearer.
    fn near(self, at: usize, reach: usize) -> impl Iterator<Item = (&'a str, usize)> {
        let is_word = |token: &&Token<'_>| !matches!(token.kind, Kind::Number(_));
        let after = self.tokens[at + 1..].iter().take_while(|token| token.gap != Gap::Break);
        let before = self.tokens[..at].iter().rev().take_while(is_word).take(reach);
        let texts = |(token, distance): (&Token<'a>, usize)| (token.text, distance);
        after.take_while(is_word).take(reach).zip(0..).chain(before.zip(reach..)).map(texts)
    }

    fn after_cue(self, spec: &Spec) -> impl Iterator<Item = &'a str> {
        let is_cue = |token: &Token<'_>| spec.key.cues.iter().any(|cue| cue == token.text);
        let after = self.tokens.iter().skip_while(move |token| !is_cue(token)).skip(1);
        after.take(CUE_REACH).map(|token| token.text)
    }

    fn codes(self, spec: &Spec) -> Vec<Stated> {
        let is_code = |text: &&str| {
            text.len() >= SHORTEST_CODE && text.contains(|c: char| c.is_ascii_digit())
        };
        let stated = |code| Stated::name(Name::EMPTY.and(code));
        if !spec.key.cues.is_empty() {
            return self.after_cue(spec).filter(is_code).map(stated).collect();
        }
        let may_be_code = |token: &&Token<'_>| {
            token.kind == Kind::Code || token.text.bytes().all(|byte| byte.is_ascii_digit())
        };
        self.tokens
            .iter()
            .filter(may_be_code)
            .map(|token| token.text)
            .filter(is_code)
            .map(stated)
            .collect()
    }
}
