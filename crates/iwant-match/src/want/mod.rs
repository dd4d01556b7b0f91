//! Reading a Want: the limits in its title, the thing that it asks for, and how much each word counts.

mod alternatives;
mod clauses;
mod limits;

use iwant_core::rules::Criteria;
use iwant_core::rules::reading::{fold, is_make};
use iwant_core::{Currency, Demand, Timestamp};

use self::alternatives::Answers;
use self::clauses::{Clause, Phrasing, Word};
use crate::query::MOST_CONCEPTS;
use crate::score::Sought;
use crate::text::{self, Kind};
use crate::vocabulary::Class;
use crate::{Alternative, Concept, Query, Rarity, Reader};

/// Listings that are imagined besides the real ones, so that a tiny catalogue weighs words alike.
const IMAGINED_LISTINGS: f32 = 50.0;
/// How steeply weight grows with rarity.
const RARITY_POWER: f32 = 1.0;
/// What is left of the weight of a word that no listing has, of a vague word, and of a number.
const UNKNOWN: f32 = 0.5;
const VAGUE: f32 = 0.3;
const NUMBER: f32 = 1.0;
/// A model number says more than a word that is as rare.
const CODE: f32 = 1.5;
const HEAD: f32 = 1.2;
/// The least share of the weight that the kind of thing has.
const HEAD_SHARE: f32 = 0.25;
/// For each later clause: the weight of its words, and of them all beside the thing's own.
const DETAIL: f32 = 0.8;
const DETAIL_CAP: f32 = 1.0;
const PURPOSE: f32 = 0.6;
const PURPOSE_CAP: f32 = 0.45;
const REMARK: f32 = 0.3;
const REMARK_CAP: f32 = 0.12;

pub(crate) fn read(
    reader: &Reader,
    demand: &Demand,
    default_currency: Currency,
    now: Timestamp,
    rarity: &Rarity,
) -> Query {
    let limits::Limits { demand, title, mut notes } =
        limits::read(reader, demand, default_currency);
    let criteria = Criteria::new(&demand, &reader.specs, default_currency, now);
    let tokens = text::tokens(&title, &reader.vocabulary);
    let Phrasing { mut words, mut head, exclusions } =
        clauses::read(&tokens, &reader.vocabulary, rarity);
    words.truncate(MOST_CONCEPTS);
    head.take_if(|head| *head >= MOST_CONCEPTS);

    let answers =
        |word: &Word| alternatives::of(&tokens, word.at, &words, &reader.vocabulary, rarity);
    let answers: Vec<_> = words.iter().map(answers).collect();
    let weights = words.iter().zip(&answers).map(|(word, answers)| {
        let token = &tokens[word.at];
        let kind = match token.kind {
            Kind::Code => CODE,
            Kind::Number(_) => NUMBER,
            Kind::Word if token.class.is(Class::VAGUE) || token.text.len() == 1 => VAGUE,
            _ => 1.0,
        };
        kind * weight_of(answers.listings, rarity)
    });
    let weights = shares(weights.collect(), &words, head);

    let mut concepts = Vec::with_capacity(words.len());
    for (index, (word, Answers { terms, correction, .. })) in words.iter().zip(answers).enumerate()
    {
        let (label, weight) = (tokens[word.at].text, weights[index]);
        notes.extend(correction.map(|term| format!("\"{label}\" was also read as \"{term}\".")));
        let sought = if Some(index) == head { Sought::Head } else { Sought::Detail };
        let alternative = |(term, share): (String, f32)| Alternative {
            term: term.into(),
            credit: weight * share,
            sought,
        };
        let alternatives = terms.into_iter().map(alternative).collect();
        concepts.push(Concept { label: label.into(), weight, alternatives });
    }
    for (label, _) in &exclusions {
        notes.push(format!(
            "The title rules out \"{label}\", so listings that name it are left out."
        ));
    }
    notes.extend_from_slice(criteria.notes());
    let telling = words.iter().filter(|word| word.clause != Clause::Remark);
    let keywords = telling.map(|word| tokens[word.at].text).collect::<Vec<_>>().join(" ");
    let exclusions = exclusions.into_iter().map(|(_, term)| term).collect();
    Query { concepts, head, exclusions, criteria, notes, keywords }
}

/// The fewer listings have a word, the more it tells.
fn weight_of(listings: u64, rarity: &Rarity) -> f32 {
    let all = rarity.listings() as f32 + IMAGINED_LISTINGS;
    let weight = (all / (listings as f32 + 1.0)).ln_1p().powf(RARITY_POWER);
    if listings == 0 { weight * UNKNOWN } else { weight }
}

/// Scales the words' weights by their place in the Want, and so that they add up to 1.
fn shares(mut weights: Vec<f32>, words: &[Word], head: Option<usize>) -> Vec<f32> {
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
    if let Some(head) = head {
        let others = weights.iter().sum::<f32>() - weights[head];
        weights[head] = (weights[head] * HEAD).max(others * HEAD_SHARE / (1.0 - HEAD_SHARE));
    }
    let total: f32 = weights.iter().sum();
    weights.iter().map(|weight| weight / total).collect()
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
        words.iter().any(|word| word.at == *at) && token.is_noun() && !is_make(token.text)
    };
    match head.checked_sub(1).filter(describes) {
        Some(before) => format!("{} {}", spelling(before), spelling(head)),
        None => spelling(head).to_owned(),
    }
}
