//! The terms by which a listing can answer one word of a Want.

use iwant_core::rules::reading::words;

use super::clauses::Word;
use crate::rarity::{Rarity, Similar};
use crate::text::{self, Gap, Kind, LONGEST_TERM, Token};
use crate::vocabulary::{Class, Vocabulary};

/// What each kind of answer is worth beside the word itself, next to the same neighbour.
const APART: f32 = 0.9;
const LONE_CHARACTER: f32 = 0.4;
const SYNONYM: f32 = 0.87;
const DERIVED: f32 = 0.75;
const RESPELT: f32 = 0.75;
const WITHOUT_UNIT: f32 = 0.6;
const CODE_BEGINNING: f32 = 0.9;

const CODE_FAMILY: f32 = 0.6;
const CODE_PART: f32 = 0.8;
const LONGER_CODE: f32 = 0.85;

/// The letters from which a word may hold one typing error, and two.
const ONE_ERROR_FROM: usize = 4;
const TWO_ERRORS_FROM: usize = 8;
/// The letters that two forms of a word must share, and that either may have beyond them.
const SHARED_LETTERS: usize = 5;
const ENDING_LETTERS: usize = 4;
/// A word in at most one of so many listings may be a slip for one that is so much more usual.
const MISTYPED_ONE_IN: u64 = 15_000;
const MORE_USUAL: u64 = 10;
/// How fast a guess loses worth for being rarer than the best.
const LESS_USUAL: f32 = 0.1;
/// Terms that are tried for one guess.
const GUESSES: usize = 3;

pub(super) struct Answers {
    /// Each term with its share of the word's weight.
    pub(super) terms: Vec<(String, f32)>,
    /// Other names for it, which may also be words for something else.
    pub(super) synonyms: Vec<(String, f32)>,
    /// How many listings have the word.
    pub(super) listings: u64,
    /// What the word was taken for, if no listing has it.
    pub(super) correction: Option<String>,
}

impl Answers {
    fn add(&mut self, term: &str, share: f32) {
        match self.terms.iter_mut().find(|(known, _)| known == term) {
            Some((_, known)) => *known = known.max(share),
            None if (1..=LONGEST_TERM).contains(&term.len()) => {
                self.terms.push((term.into(), share));
            }
            None => {}
        }
    }
}

pub(super) fn of(
    tokens: &[Token<'_>],
    at: usize,
    counted: &[Word],
    vocabulary: &Vocabulary,
    rarity: &Rarity,
) -> Answers {
    let token = &tokens[at];
    let own = token.measure().unwrap_or_else(|| token.term.to_string());
    let mut answers = Answers {
        terms: Vec::new(),
        synonyms: Vec::new(),
        listings: rarity.count(&own),
        correction: None,
    };

    let counts = |at: usize| counted.iter().any(|word| word.at == at);
    let pairs = [at, at + 1].into_iter().filter_map(|second| {
        let [one, other] = tokens.get(second.checked_sub(1)?..=second)? else { return None };
        let are_linked = (counts(second - 1) && counts(second)) || other.class.is(Class::IN);
        (are_linked && other.gap != Gap::Break).then(|| text::pair(one, other).concat())
    });
    let pairs: Vec<_> = pairs.chain(hyphenated(tokens, at)).collect();
    let in_pairs = pairs.iter().map(|pair| rarity.count(pair)).max().unwrap_or(0);
    let alone = match token.kind {
        Kind::Character if !pairs.is_empty() => LONE_CHARACTER,
        Kind::Word | Kind::Number(_) if in_pairs > 0 => APART,
        _ => 1.0,
    };
    answers.add(&own, alone);
    answers.listings = answers.listings.max(in_pairs);
    pairs.iter().for_each(|pair| answers.add(pair, 1.0));

    for synonym in pairs.iter().chain([&own]).flat_map(|term| vocabulary.synonyms(term)) {
        answers.synonyms.push((synonym.clone(), SYNONYM));
        answers.listings = answers.listings.max(rarity.count(synonym));
    }
    match token.kind {
        Kind::Number(_) if own != token.term => {
            answers.add(&token.term, WITHOUT_UNIT);

            if answers.listings == 0 {
                answers.listings = rarity.count(&token.term);
            }
        }
        Kind::Code => add_related_codes(&mut answers, token, rarity),
        Kind::Word => {
            add_respelt(&mut answers, token, rarity);
            add_derived(&mut answers, &own, vocabulary, rarity);
        }
        _ => {}
    }
    answers
}

/// Three or more hyphenated words as one, which is how shops write a code such as IC-BLK-TS.
fn hyphenated(tokens: &[Token<'_>], at: usize) -> Option<String> {
    let start = tokens[..=at].iter().rposition(|token| token.gap != Gap::Hyphen)?;
    let more = tokens[start + 1..].iter().take_while(|token| token.gap == Gap::Hyphen).count();
    (more > 1).then(|| tokens[start..=start + more].iter().map(|token| token.text).collect())
}

/// A model number is never respelt, but shops add and drop its suffixes.
fn add_related_codes(answers: &mut Answers, code: &Token<'_>, rarity: &Rarity) {
    let share = |part: &str| (part.len() as f32 / code.term.len() as f32).min(1.0);
    let parts = words(code.text).filter(|part| part.len() > 2).map(|part| (part, CODE_PART));
    let beginnings = code.beginnings().map(|start| {
        // Other letters make a variant of a model; other digits make another model.
        let is_variant = code.term[start.len()..].starts_with(char::is_alphabetic);
        (start, if is_variant { CODE_BEGINNING } else { CODE_FAMILY })
    });
    for (part, worth) in beginnings.chain(parts) {
        answers.add(part, worth * share(part));
    }
    if answers.listings == 0 && code.term.ends_with(char::is_alphabetic) {
        for (longer, _) in rarity.starting_with(&code.term, GUESSES) {
            answers.add(&longer, LONGER_CODE);
        }
    }
    if answers.listings == 0 {
        let known =
            answers.terms.iter().map(|(term, _)| rarity.count(term)).find(|&count| count > 0);
        answers.listings = known.unwrap_or(0);
    }
}

/// "Lighting" for "light", and the reverse.
fn add_derived(answers: &mut Answers, word: &str, vocabulary: &Vocabulary, rarity: &Rarity) {
    let endings = &vocabulary.derivations;
    let root = endings.iter().find_map(|ending| word.strip_suffix(ending)).unwrap_or(word);
    if root.len() < ONE_ERROR_FROM {
        return;
    }
    // The root of "dining" is "dine", but that of "plan" is not "plane".
    let roots = if root == word { &[][..] } else { &["", "e"] };
    for ending in endings.iter().chain(roots) {
        let form = [root, ending].concat();
        if let listings @ 1.. = rarity.count(&form) {
            answers.add(&form, DERIVED);
            answers.listings = answers.listings.max(listings);
        }
    }
}

/// The catalogue's nearest words to one that it lacks.
fn add_respelt(answers: &mut Answers, token: &Token<'_>, rarity: &Rarity) {
    let word = &*token.term;
    let letters = word.chars().count();
    // Sellers mistype too, so a long word that hardly any listing has is also suspect.
    let known = answers.listings;
    let is_suspect =
        known == 0 || (letters >= TWO_ERRORS_FROM && known <= rarity.listings() / MISTYPED_ONE_IN);
    if !is_suspect || letters < ONE_ERROR_FROM || token.class != Class::default() {
        return;
    }
    let mut similar = meant_by(word, known, rarity);
    // A slip can look like an ending, and the stem of "cordles" is far from "cordless".
    if similar.is_empty() && known == 0 && token.text != word {
        similar = meant_by(token.text, known, rarity);
    }
    let worth = RESPELT.powi(similar.first().map_or(1, |nearest| nearest.distance as i32));
    let nearest = similar.iter().take_while(|other| other.distance == similar[0].distance);
    let mut guesses: Vec<_> =
        nearest.take(GUESSES).map(|near| (near.term.to_owned(), near.count)).collect();
    if guesses.is_empty() && known == 0 {
        guesses.extend(other_form(word, rarity));
    }
    let Some((best, listings)) = guesses.first().cloned() else { return };
    for (guess, count) in &guesses {
        answers.add(guess, worth * (*count as f32 / listings as f32).powf(LESS_USUAL));
    }
    (answers.listings, answers.correction) = (listings, Some(best));
}

/// The known words for which a word that is in `known` listings may be a slip, the nearest first.
fn meant_by<'a>(word: &str, known: u64, rarity: &'a Rarity) -> Vec<Similar<'a>> {
    let letters = word.chars().count();
    let mut similar =
        rarity.similar(word, if letters < TWO_ERRORS_FROM || known > 0 { 1 } else { 2 });
    // In a short word, another letter more often makes another word: a piano is no Plano.
    similar.retain(|other| {
        let has_same_letters = other.term.chars().all(|letter| word.contains(letter));
        let is_slip =
            letters > SHARED_LETTERS || other.term.len() != word.len() || has_same_letters;
        let starts_alike = other.term.chars().next() == word.chars().next();
        let is_close = starts_alike || (other.distance == 1 && letters > SHARED_LETTERS);
        // So does a letter less: a hose is no HSE.
        let is_word = is_spelt(other.term)
            && (other.term.len() >= ONE_ERROR_FROM
                || word.chars().all(|letter| other.term.contains(letter)));
        is_slip && is_close && is_word && other.count > known * MORE_USUAL
    });
    similar
}

/// A known word that differs only in its ending, for inflections that the language's table lacks.
fn other_form(word: &str, rarity: &Rarity) -> Option<(String, u64)> {
    let cuts = word.char_indices().skip(SHARED_LETTERS).map(|(at, _)| at).collect::<Vec<_>>();
    cuts.into_iter().rev().take(ENDING_LETTERS).find_map(|cut| {
        let forms = rarity.starting_with(&word[..cut], 10 * GUESSES).into_iter();
        let forms = forms.filter(|(form, _)| is_spelt(form) && form[cut..].chars().count() <= 1);
        forms.max_by_key(|(_, count)| *count)
    })
}

/// No slip turns a model number into a word.
fn is_spelt(term: &str) -> bool {
    !term.contains(|character: char| character.is_ascii_digit())
}
