//! How much each word of a Want counts. The weights add up to 1.

use iwant_read::{Census, Choice, Clause, Nature, Word};

/// Listings that are imagined besides the real ones, so that a tiny catalogue weighs words alike.
const IMAGINED_LISTINGS: f32 = 50.0;
/// How steeply weight grows with rarity.
const RARITY_POWER: f32 = 0.46;
/// Factors on the weight of a word that no listing has, a vague word, a quantity and a code.
const UNKNOWN: f32 = 0.23;
const VAGUE: f32 = 0.56;
const MEASURE: f32 = 1.31;
const CODE: f32 = 3.5;
/// The head weighs less than its rarity says, because lacking it is also penalised.
const HEAD: f32 = 0.52;
/// The least share of the weight that the head has in a Want of up to so many words.
const HEAD_SHARE: f32 = 0.17;
const HEAD_SHARE_WORDS: f32 = 3.0;
/// The least share of the nouns that name the kind of thing.
const NOUNS_SHARE: f32 = 0.41;
/// A code of this length names one model if so few listings have it, or one in so many.
const MODEL_CHARACTERS: usize = 5;
const MODEL_LISTINGS: u64 = 4;
const MODEL_ONE_IN: u64 = 2000;
/// For each later clause: the weight of its words, and of them all beside the thing's own.
const LATER_CLAUSES: [(Clause, f32, f32); 3] =
    [(Clause::Detail, 0.8, 1.0), (Clause::Purpose, 0.6, 0.4), (Clause::Remark, 0.3, 0.12)];

/// The model number that says better than any noun what the thing is.
pub(super) fn model(choice: &Choice, census: &Census) -> Option<usize> {
    let rare = 1..=MODEL_LISTINGS.max(census.listings() / MODEL_ONE_IN);
    let names_one = |word: &Word| {
        let is_code = word.nature == Nature::Code && word.forms[0].term.len() >= MODEL_CHARACTERS;
        is_code && rare.contains(&word.listings)
    };
    // A "DCD791 battery" is no DCD791, but a number that is set off at the end is the thing's own.
    let at_the_end = choice.words.iter().rposition(|word| word.is_set_off && names_one(word));
    let in_the_name = |word: &Word| word.clause <= Clause::Detail && names_one(word);
    at_the_end
        .or_else(|| choice.words.iter().position(in_the_name).filter(|_| !choice.is_accessory))
}

/// `lead` is the word that says most about what the thing is.
pub(super) fn of(choice: &Choice, lead: Option<usize>, census: &Census) -> Vec<f32> {
    let words = &choice.words;
    let weight = |(index, word)| by_rarity(word, Some(index) == choice.head, census);
    let mut weights: Vec<_> = words.iter().enumerate().map(weight).collect();
    let sum_of = |weights: &[f32], clause| {
        words
            .iter()
            .zip(weights)
            .filter(|(word, _)| word.clause == clause)
            .map(|it| it.1)
            .sum::<f32>()
    };
    let own = sum_of(&weights, Clause::Thing);
    for (clause, factor, cap) in LATER_CLAUSES {
        let scale = factor.min(cap * own / sum_of(&weights, clause));
        let in_clause = words.iter().zip(&mut weights).filter(|(word, _)| word.clause == clause);
        in_clause.for_each(|(_, weight)| *weight *= scale);
    }
    let head_share = HEAD_SHARE * (HEAD_SHARE_WORDS / words.len() as f32).min(1.0);
    raise(&mut weights, head_share, |index| Some(index) == lead);
    // A drill of another voltage is still a drill, unless one model was asked for.
    if words.iter().all(|word| word.nature != Nature::Code) {
        let names_the_kind =
            |word: &Word| word.clause == Clause::Thing && word.nature == Nature::Noun;
        raise(&mut weights, NOUNS_SHARE, |index| names_the_kind(&words[index]));
    }
    let total: f32 = weights.iter().sum();
    weights.iter().map(|weight| weight / total).collect()
}

/// The fewer listings have a word, the more it tells.
fn by_rarity(word: &Word, is_head: bool, census: &Census) -> f32 {
    let all = census.listings() as f32 + IMAGINED_LISTINGS;
    let rareness = (all / (word.listings as f32 + 1.0)).ln_1p().powf(RARITY_POWER);
    let nature = match word.nature {
        Nature::Code => CODE,
        Nature::Measure => MEASURE,
        Nature::Vague => VAGUE,
        Nature::Noun | Nature::Property | Nature::Look => 1.0,
    };
    // An unknown detail cannot tell listings apart; an unknown thing is what none of them is.
    let place = match (is_head, word.listings) {
        (true, 0) | (false, 1..) => 1.0,
        (true, _) => HEAD,
        (false, 0) => UNKNOWN,
    };
    rareness * nature * place
}

/// Scales some of the weights up until together they have at least a share of all.
fn raise(weights: &mut [f32], share: f32, is_chosen: impl Fn(usize) -> bool) {
    let chosen = (0..weights.len()).filter(|&index| is_chosen(index));
    let own: f32 = chosen.clone().map(|index| weights[index]).sum();
    let others = weights.iter().sum::<f32>() - own;
    let scale = (others * share / (1.0 - share) / own).max(1.0);
    chosen.for_each(|index| weights[index] *= scale);
}
