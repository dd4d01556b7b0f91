//! Reading a Want: the limits in its title, the thing that it asks for, and how much each word counts.

mod alternatives;
mod clauses;
mod limits;

use std::sync::Arc;

use iwant_core::rules::Criteria;
use iwant_core::rules::reading::{fold, is_only_a_make};
use iwant_core::{Currency, Demand, Timestamp};

use self::alternatives::Answers;
use self::clauses::{Clause, Phrasing, Word};
use crate::query::{MOST_CONCEPTS, Wording};
use crate::score::{HAS_WORD, Sought};
use crate::text::{self, Gap, Kind, Token};
use crate::vocabulary::Class;
use crate::{Alternative, Concept, Query, Rarity, Reader};

/// Listings that are imagined besides the real ones, so that a tiny catalogue weighs words alike.
const IMAGINED_LISTINGS: f32 = 50.0;
/// How steeply weight grows with rarity.
const RARITY_POWER: f32 = 0.75;
/// Factors on the weight of a word that no listing has, a vague word, a quantity and a code.
const UNKNOWN: f32 = 0.35;
const VAGUE: f32 = 0.3;
const MEASURE: f32 = 1.15;
const CODE: f32 = 2.0;
/// The head weighs less than its rarity says, because lacking it is also penalised.
const HEAD: f32 = 0.7;
/// The least share of the weight that the head has in a Want of up to so many words.
const HEAD_SHARE: f32 = 0.25;
const HEAD_SHARE_WORDS: f32 = 3.0;
/// The least share of the nouns that name the kind of thing.
const NOUNS_SHARE: f32 = 0.48;
/// A code of this length names one model if so few listings have it, or one in so many.
const MODEL_CHARACTERS: usize = 5;
const MODEL_LISTINGS: u64 = 4;
const MODEL_ONE_IN: u64 = 2000;
/// For each later clause: the weight of its words, and of them all beside the thing's own.
const DETAIL: f32 = 0.8;
const DETAIL_CAP: f32 = 1.0;
const PURPOSE: f32 = 0.6;
const PURPOSE_CAP: f32 = 0.4;
const REMARK: f32 = 0.3;
const REMARK_CAP: f32 = 0.12;
/// Words of a description that count, as remarks.
const DESCRIPTION_WORDS: usize = 4;

/// A Want's folded text, without the limits that its title states.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Text {
    title: String,
    description: String,
}

/// A Want's rules, both those sent and those of its title.
pub(crate) struct Rules {
    criteria: Criteria,
    notes: Vec<String>,
}

impl Rules {
    pub(crate) fn into_query(self, wording: Arc<Wording>) -> Query {
        let Self { criteria, mut notes } = self;
        notes.extend(wording.notes.iter().chain(criteria.notes()).cloned());
        Query { wording, criteria, notes }
    }
}

/// Reads the rules, and leaves the text for [`read_text`].
pub(crate) fn read_rules(
    reader: &Reader,
    demand: &Demand,
    default_currency: Currency,
    now: Timestamp,
) -> (Rules, Text) {
    let limits::Limits { demand, title, notes } = limits::read(reader, demand, default_currency);
    let criteria = Criteria::new(&demand, &reader.specs, default_currency, now);
    let description = fold(demand.description.as_deref().unwrap_or_default());
    (Rules { criteria, notes }, Text { title, description })
}

pub(crate) fn read_text(reader: &Reader, text: &Text, rarity: &Rarity) -> Wording {
    let mut tokens = text::tokens(&text.title, &reader.vocabulary);
    let Phrasing { mut words, mut head, exclusions } =
        clauses::read(&tokens, &reader.vocabulary, rarity);
    add_description(&text.description, &mut tokens, &mut words, reader, rarity);
    words.truncate(MOST_CONCEPTS);
    head.take_if(|head| *head >= MOST_CONCEPTS);

    let answers =
        |word: &Word| alternatives::of(&tokens, word.at, &words, &reader.vocabulary, rarity);
    let answers: Vec<_> = words.iter().map(answers).collect();
    let weight = |index: usize| {
        weight(&tokens[words[index].at], answers[index].listings, Some(index) == head, rarity)
    };
    let weights = (0..words.len()).map(weight).collect();
    let model = model(&tokens, &words, &answers, head, rarity);
    let weights = shares(weights, &tokens, &words, model.or(head));

    let (mut concepts, mut notes) = (Vec::with_capacity(words.len()), Vec::new());
    for (index, (word, Answers { terms, synonyms, correction, .. })) in
        words.iter().zip(answers).enumerate()
    {
        let (label, weight) = (tokens[word.at].text, weights[index]);
        notes.extend(correction.map(|term| format!("\"{label}\" was also read as \"{term}\".")));
        let sought = match [head, model].contains(&Some(index)) {
            true if tokens[word.at].class.is(Class::ACCESSORY) => Sought::Accessory,
            true => Sought::Head,
            false => Sought::Detail,
        };
        let needed = if word.clause == Clause::Remark { 0.0 } else { weight * HAS_WORD };
        let renamed = if sought == Sought::Detail { sought } else { Sought::Renamed };
        let alternatives =
            [(terms, sought), (synonyms, renamed)].into_iter().flat_map(|(terms, sought)| {
                terms.into_iter().map(move |(term, share)| Alternative {
                    term: term.into(),
                    credit: weight * share,
                    sought,
                })
            });
        let alternatives = alternatives.collect();
        concepts.push(Concept { label: label.into(), weight, needed, alternatives });
    }
    for (label, _) in &exclusions {
        notes.push(format!(
            "The title rules out \"{label}\", so listings that name it are left out."
        ));
    }
    if concepts.is_empty() {
        notes.push("The title names no thing, so nothing can match.".into());
    }
    let telling = words.iter().filter(|word| word.clause != Clause::Remark);
    let keywords = telling.map(|word| tokens[word.at].text).collect::<Vec<_>>().join(" ");
    let exclusions = exclusions.into_iter().map(|(_, term)| term).collect();
    Wording { concepts, head: model.or(head), exclusions, notes, keywords }
}

/// The model number that says better than any noun what the thing is.
fn model(
    tokens: &[Token<'_>],
    words: &[Word],
    answers: &[Answers],
    head: Option<usize>,
    rarity: &Rarity,
) -> Option<usize> {
    // A "DCD791 battery" is no DCD791.
    if head.is_some_and(|head| tokens[words[head].at].class.is(Class::ACCESSORY)) {
        return None;
    }
    let is_rare = |listings: u64| {
        (1..=MODEL_LISTINGS.max(rarity.listings() / MODEL_ONE_IN)).contains(&listings)
    };
    words.iter().zip(answers).position(|(word, answers)| {
        let token = &tokens[word.at];
        let is_code = token.kind == Kind::Code && token.term.len() >= MODEL_CHARACTERS;
        is_code && word.clause <= Clause::Detail && is_rare(answers.listings)
    })
}

/// Adds, as remarks, the description's first words that the catalogue knows.
fn add_description<'a>(
    description: &'a str,
    tokens: &mut Vec<Token<'a>>,
    words: &mut Vec<Word>,
    reader: &Reader,
    rarity: &Rarity,
) {
    let described = text::tokens(description, &reader.vocabulary);
    if described.is_empty() || words.is_empty() {
        return;
    }
    let found = clauses::read(&described, &reader.vocabulary, rarity).words.into_iter();
    let telling = found.map(|word| &described[word.at]).filter(|token| {
        let is_new = tokens.iter().all(|known| known.term != token.term);
        is_new && !clauses::is_talk(token) && rarity.count(&token.term) > 0
    });
    for token in telling.take(DESCRIPTION_WORDS).collect::<Vec<_>>() {
        words.push(Word { at: tokens.len(), clause: Clause::Remark });
        tokens.push(Token { gap: Gap::Break, ..token.clone() });
    }
}

/// The fewer listings have a word, the more it tells.
fn weight(token: &Token<'_>, listings: u64, is_head: bool, rarity: &Rarity) -> f32 {
    let all = rarity.listings() as f32 + IMAGINED_LISTINGS;
    let rareness = (all / (listings as f32 + 1.0)).ln_1p().powf(RARITY_POWER);
    let kind = match token.kind {
        Kind::Code => CODE,
        Kind::Number(quantity) if quantity.unit.is_some() => MEASURE,
        Kind::Word if token.class.is(Class::VAGUE) || token.text.len() == 1 => VAGUE,
        _ => 1.0,
    };
    // An unknown detail cannot tell listings apart; an unknown thing is what none of them is.
    let place = match (is_head, listings) {
        (true, 0) | (false, 1..) => 1.0,
        (true, _) => HEAD,
        (false, 0) => UNKNOWN,
    };
    rareness * kind * place
}

/// Scales the words' weights by their place in the Want, and so that they add up to 1.
fn shares(
    mut weights: Vec<f32>,
    tokens: &[Token<'_>],
    words: &[Word],
    head: Option<usize>,
) -> Vec<f32> {
    let sum_of = |weights: &[f32], clause| {
        words
            .iter()
            .zip(weights)
            .filter(|(word, _)| word.clause == clause)
            .map(|(_, w)| w)
            .sum::<f32>()
    };
    let own = sum_of(&weights, Clause::Thing);
    let later = [
        (Clause::Detail, DETAIL, DETAIL_CAP),
        (Clause::Purpose, PURPOSE, PURPOSE_CAP),
        (Clause::Remark, REMARK, REMARK_CAP),
    ];
    for (clause, factor, cap) in later {
        let scale = factor.min(cap * own / sum_of(&weights, clause));
        let in_clause = words.iter().zip(&mut weights).filter(|(word, _)| word.clause == clause);
        in_clause.for_each(|(_, weight)| *weight *= scale);
    }
    let head_share = HEAD_SHARE * (HEAD_SHARE_WORDS / words.len() as f32).min(1.0);
    raise(&mut weights, head_share, |index| Some(index) == head);
    // A drill of another voltage is still a drill, unless one model was asked for.
    if words.iter().all(|word| tokens[word.at].kind != Kind::Code) {
        let names_the_kind = |word: Word| word.clause == Clause::Thing && tokens[word.at].is_noun();
        raise(&mut weights, NOUNS_SHARE, |index| names_the_kind(words[index]));
    }
    let total: f32 = weights.iter().sum();
    weights.iter().map(|weight| weight / total).collect()
}

/// Scales some of the weights up until together they have at least a share of all.
fn raise(weights: &mut [f32], share: f32, is_chosen: impl Fn(usize) -> bool) {
    let chosen: Vec<_> = (0..weights.len()).filter(|&index| is_chosen(index)).collect();
    let own: f32 = chosen.iter().map(|&index| weights[index]).sum();
    let others = weights.iter().sum::<f32>() - own;
    let scale = (others * share / (1.0 - share) / own).max(1.0);
    chosen.into_iter().for_each(|index| weights[index] *= scale);
}

/// The head of a title, with the noun before it.
pub(crate) fn kind_of_thing(reader: &Reader, title: &str) -> String {
    let demand = Demand::new(title);
    let limits = limits::read(reader, &demand, Currency::USD);
    let tokens = text::tokens(&limits.title, &reader.vocabulary);
    let Phrasing { words, head, .. } =
        clauses::read(&tokens, &reader.vocabulary, &Rarity::default());
    let Some(head) = head.map(|head| words[head].at) else { return fold(title) };
    let spelling = |at: usize| {
        if reader.vocabulary.has_plain_stems { &*tokens[at].term } else { tokens[at].text }
    };
    let describes = |at: &usize| {
        let token = &tokens[*at];
        words.iter().any(|word| word.at == *at) && token.is_noun() && !is_only_a_make(token.text)
    };
    match head.checked_sub(1).filter(describes) {
        Some(before) => format!("{} {}", spelling(before), spelling(head)),
        None => spelling(head).to_owned(),
    }
}
