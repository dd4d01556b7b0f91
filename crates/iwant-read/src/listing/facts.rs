//! Reading facts under spec keys from a listing's text.

use iwant_core::measure::{Quantity, Span};
use iwant_core::name::{Name, words};
use iwant_core::rules::vehicles::{fitments, is_make, is_only_a_make, year};
use iwant_core::rules::{Attribute, Facts, Spec, SpecKind, Specs, Stated};
use rustc_hash::FxHashSet;

use super::Role;
use crate::token::{self, Kind, Token};
use crate::vocabulary::Class;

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
    model: Option<Name>,
    /// Each pair of facts, stated together, shows a home or a vehicle.
    immovable: Vec<[Name; 2]>,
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
        let fact = |key| specs.get(key).map(|spec| spec.fact);
        let pairs = [("rooms", "area_min"), ("rooms", "offer_type"), ("make", "mileage_max")];
        let immovable =
            pairs.into_iter().filter_map(|(one, other)| Some([fact(one)?, fact(other)?]));
        Self { specs: in_text, first_words, model: fact("model"), immovable: immovable.collect() }
    }

    pub(super) fn show_a_home_or_a_vehicle(&self, facts: &Facts) -> bool {
        let is_stated = |fact: &Name| facts.stated(*fact).next().is_some();
        self.immovable.iter().any(|pair| pair.iter().all(is_stated))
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
        let has_phrases = words(folded).any(|word| self.first_words.contains(word));
        let all_words: Vec<_> = if has_phrases { words(folded).collect() } else { Vec::new() };
        let year = text.own().find_map(|(_, token)| year(token.text));
        let is_a_make = if year.is_some() { is_make } else { is_only_a_make };
        let make = text.own().find(|(_, token)| is_a_make(token.text)).map(|(at, _)| at);
        let quantities: Vec<_> = tokens.iter().filter_map(Token::quantity).collect();
        let may_be_stated = |spec: &&Spec| match spec.key.kind {
            SpecKind::Number => quantities.iter().any(|&it| spec.measure(it).is_some()),
            SpecKind::Year => year.is_some(),
            SpecKind::Make => make.is_some(),
            SpecKind::Fitment | SpecKind::Age | SpecKind::Code => true,
            _ => has_phrases,
        };

        for spec in self.specs.iter().filter(may_be_stated) {
            facts.or_spec(spec.fact, || match spec.key.kind {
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
            facts.or_spec(fact, || Name::EMPTY.beginnings(&model).map(Stated::name));
        }
    }
}

/// Adds a title's quantities: the largest of each dimension, and those that say what they are of.
pub(super) fn add_sizes(facts: &mut Facts, title: &[Token<'_>], roles: &[Role]) {
    let mut largest: Vec<Quantity> = Vec::new();
    let has_one_head = roles.iter().filter(|role| **role == Role::Head).count() == 1;
    for (at, token) in title.iter().enumerate() {
        let Some(quantity) = token.quantity().filter(|it| it.unit.is_some()) else { continue };
        let label = label_at(title, at).filter(|&at| roles[at] != Role::Head || !has_one_head);
        if let Some(label) = token.side().or(label.map(|at| title[at].text)) {
            facts.or_state(Attribute::named(label).fact(), || [quantity.into()]);
        }
        match largest.iter_mut().find(|known| known.dimension() == quantity.dimension()) {
            _ if roles[at] < Role::Title => {}
            Some(known) if known.in_base_unit().high < quantity.in_base_unit().high => {
                *known = quantity
            }
            Some(_) => {}
            None => largest.push(quantity),
        }
    }
    for (quantity, dimension) in largest.iter().filter_map(|it| Some((*it, it.dimension()?))) {
        facts.or_state(Attribute::largest_in_title(dimension), || [quantity.into()]);
    }
}

/// The word that ends "20 g of protein" or "48 in wide". In "60 g protein bar" there is none.
fn label_at(title: &[Token<'_>], number: usize) -> Option<usize> {
    let at = number + 1 + usize::from(token::next(title, number)?.is(Class::OF));
    let label = token::next(title, at - 1).filter(|label| label.kind == Kind::Word)?;
    let is_last =
        token::next(title, at).is_none_or(|next| next.kind != Kind::Word || next.is_talk());
    (is_last && !label.is_talk()).then_some(at)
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

    /// The words around a number, each with its distance. Those after it count as nearer, and the
    /// "RAM" of "8GB RAM 512GB SSD" belongs to the number before it.
    fn near(self, at: usize, reach: usize) -> impl Iterator<Item = (&'a str, usize)> {
        let is_word = |token: &&Token<'_>| token.quantity().is_none();
        let after = self.tokens[at + 1..].iter().take_while(|token| token.gap.is_close());
        let words = self.tokens[..at].iter().rev().take_while(is_word).count();
        let is_claimed = words < at && self.tokens[at - words].gap.is_close();
        let before =
            self.tokens[..at].iter().rev().take(words.saturating_sub(is_claimed.into()).min(reach));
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
