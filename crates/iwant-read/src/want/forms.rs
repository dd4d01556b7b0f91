//! The terms by which a listing can have one word of a Want.

use iwant_core::name::words;

use super::clauses::Counted;
use crate::census::Nearby;
use crate::token::{self, Gap, Kind, Token};
use crate::vocabulary::{Class, Vocabulary};
use crate::{Census, term};

/// What each form is worth beside the word itself, next to the same neighbour.
const APART: f32 = 0.9;
const TORN: f32 = 0.8;
const LONE_CHARACTER: f32 = 0.4;
const SYNONYM: f32 = 0.87;
const DERIVED: f32 = 0.75;
const RESPELT: f32 = 0.7;
const WITHOUT_UNIT: f32 = 0.6;
const CODE_BEGINNING: f32 = 0.9;
const CODE_FAMILY: f32 = 0.6;
const CODE_PART: f32 = 0.8;
const LONGER_CODE: f32 = 0.85;

/// The letters from which a word may hold one typing error, and two.
const ONE_ERROR_FROM: usize = 4;
const TWO_ERRORS_FROM: usize = 7;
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

/// A term by which a listing can have a word.
#[derive(Clone, Debug, PartialEq)]
pub struct Form {
    /// The term.
    pub term: Box<str>,
    /// What it is worth beside the word itself, up to 1.
    pub share: f32,
    /// How surely it means the word.
    pub fidelity: Fidelity,
}

/// How surely a term means a word, from the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fidelity {
    /// It is related: another form of the word, a guess at a slip, or a part of a model number.
    Akin,
    /// It names something that may do instead, and may also be a word for something else.
    Substitute,
    /// It is another name for the same, and may also be a word for something else.
    Synonym,
    /// It is the word.
    Same,
}

pub(super) struct Forms {
    pub(super) forms: Vec<Form>,
    /// How many listings have the word.
    pub(super) listings: u64,
    /// What the word was taken for, as a slip.
    pub(super) correction: Option<String>,
}

impl Forms {
    fn add(&mut self, term: &str, share: f32, fidelity: Fidelity) {
        match self.forms.iter_mut().find(|known| &*known.term == term) {
            Some(known) => {
                (known.share, known.fidelity) =
                    (known.share.max(share), known.fidelity.max(fidelity))
            }
            None if (1..=term::LONGEST).contains(&term.len()) => {
                self.forms.push(Form { term: term.into(), share, fidelity });
            }
            None => {}
        }
    }

    /// Adds a term if some listing has it.
    fn add_known(&mut self, term: &str, share: f32, fidelity: Fidelity, census: &Census) {
        if let listings @ 1.. = census.count(term) {
            self.add(term, share, fidelity);
            self.listings = self.listings.max(listings);
        }
    }
}

pub(super) fn of(
    tokens: &[Token<'_>],
    at: usize,
    counted: &[Counted],
    vocabulary: &Vocabulary,
    census: &Census,
) -> Forms {
    let token = &tokens[at];
    let own = token.measure().unwrap_or_else(|| token.term.to_string());
    let mut forms = Forms { forms: Vec::new(), listings: census.count(&own), correction: None };

    let counts = |at: usize| counted.iter().any(|word| word.at == at);
    let pairs = [at, at + 1].into_iter().filter_map(|second| {
        let [one, other] = tokens.get(second.checked_sub(1)?..=second)? else { return None };
        let are_linked = (counts(second - 1) && counts(second)) || other.is(Class::IN);
        let pair =
            (are_linked && other.gap.is_close()).then(|| token::pair(one, other).concat())?;
        Some((census.count(&pair), pair, second == at, other.gap == Gap::Times))
    });
    let pairs: Vec<_> = pairs.collect();
    let in_pairs = pairs.iter().map(|(listings, ..)| *listings).max().unwrap_or(0);
    // The 4 of "2x4" and the Y of "Model Y" are nothing by themselves.
    let is_a_mark = token.text.len() <= 2 && (token.may_be_a_model() || token.text.len() == 1);
    let is_torn = pairs.iter().any(|&(listings, _, is_before, is_a_product)| {
        is_a_product
            || (is_a_mark
                && is_before
                && listings > 0
                && !tokens[at - 1].is(Class::SIZE | Class::VAGUE)
                || tokens[at - usize::from(is_before)].is(Class::SERIES) && is_a_mark && is_before)
    });
    let (alone, fidelity) = match token.kind {
        Kind::Character if !pairs.is_empty() => (LONE_CHARACTER, Fidelity::Akin),
        _ if is_torn => (TORN, Fidelity::Akin),
        Kind::Word | Kind::Number(_) if in_pairs > 0 => (APART, Fidelity::Same),
        _ => (1.0, Fidelity::Same),
    };
    forms.add(&own, alone, fidelity);
    forms.listings = forms.listings.max(in_pairs);
    for (_, pair, _, is_a_product) in &pairs {
        // A pair has no unit, so "8 ft ladder" is not "8 in ladder" by it.
        let lacks_its_unit = token.measure().is_some() && !is_a_product;
        let is_beside_a_product =
            is_torn && token.quantity().is_some() && !is_a_product && pairs.iter().any(|it| it.3);
        forms.add(
            pair,
            1.0,
            if lacks_its_unit || is_beside_a_product { Fidelity::Akin } else { Fidelity::Same },
        );
    }
    hyphenated(tokens, at).iter().for_each(|whole| forms.add(whole, 1.0, Fidelity::Same));

    for synonym in
        pairs.iter().map(|(_, pair, ..)| pair).chain([&own]).flat_map(|it| vocabulary.synonyms(it))
    {
        forms.add(
            &synonym.term,
            SYNONYM,
            if synonym.is_exact { Fidelity::Synonym } else { Fidelity::Substitute },
        );
        forms.listings = forms.listings.max(census.count(&synonym.term));
    }
    match (token.kind, own.strip_prefix('!')) {
        (_, Some(absent)) => {
            let spelt = vocabulary.absences.iter().map(|pattern| pattern.replace('_', absent));
            spelt.for_each(|term| forms.add_known(&term, SYNONYM, Fidelity::Same, census));
            let others = vocabulary.synonyms(absent).iter().filter(|synonym| synonym.is_exact);
            others.for_each(|it| {
                forms.add_known(&term::absent(&it.term), SYNONYM, Fidelity::Same, census)
            });
        }
        (Kind::Number(_), _) if own != token.term => {
            forms.add(&token.term, WITHOUT_UNIT, Fidelity::Akin);
            if forms.listings == 0 {
                forms.listings = census.count(&token.term);
            }
        }
        (Kind::Code, _) => add_related_codes(&mut forms, token, census),
        (Kind::Word, _) => {
            add_respelt(&mut forms, token, vocabulary, census);
            add_derived(&mut forms, &own, vocabulary, census);
        }
        _ => {}
    }
    forms
}

/// Three or more hyphenated words as one, which is how shops write a code such as IC-BLK-TS.
fn hyphenated(tokens: &[Token<'_>], at: usize) -> Option<String> {
    let start = tokens[..=at].iter().rposition(|token| token.gap != Gap::Hyphen)?;
    let more = tokens[start + 1..].iter().take_while(|token| token.gap == Gap::Hyphen).count();
    (more > 1).then(|| tokens[start..=start + more].iter().map(|token| token.text).collect())
}

/// A model number is never respelt, but shops add and drop its suffixes.
fn add_related_codes(forms: &mut Forms, code: &Token<'_>, census: &Census) {
    let share = |part: &str| (part.len() as f32 / code.term.len() as f32).min(1.0);
    let parts = words(code.text).filter(|part| part.len() > 2).map(|part| (part, CODE_PART));
    let beginnings = code.beginnings().map(|start| {
        // Other letters make a variant of a model; other digits make another model.
        let is_variant = code.term[start.len()..].starts_with(char::is_alphabetic);
        (start, if is_variant { CODE_BEGINNING } else { CODE_FAMILY })
    });
    for (part, worth) in beginnings.chain(parts) {
        forms.add(part, worth * share(part), Fidelity::Akin);
    }
    if forms.listings == 0 && code.term.ends_with(char::is_alphabetic) {
        for (longer, _) in census.starting_with(&code.term, GUESSES) {
            forms.add(&longer, LONGER_CODE, Fidelity::Akin);
        }
    }
    if forms.listings == 0 {
        let known =
            forms.forms.iter().map(|form| census.count(&form.term)).find(|&count| count > 0);
        forms.listings = known.unwrap_or(0);
    }
    if code.term.contains(char::is_alphabetic) && !census.has(&code.term) {
        term::sku(code.text).iter().for_each(|sku| forms.add(sku, 1.0, Fidelity::Same));
    }
}

/// "Lighting" for "light", and the reverse.
fn add_derived(forms: &mut Forms, word: &str, vocabulary: &Vocabulary, census: &Census) {
    let endings = &vocabulary.derivations;
    let root = endings.iter().find_map(|ending| word.strip_suffix(ending)).unwrap_or(word);
    if root.len() < ONE_ERROR_FROM {
        return;
    }
    // The root of "dining" is "dine", but that of "plan" is not "plane".
    let roots = if root == word { &[][..] } else { &["", "e"] };
    for ending in endings.iter().chain(roots) {
        forms.add_known(&[root, ending].concat(), DERIVED, Fidelity::Akin, census);
    }
}

/// The catalogue's nearest words to one that it lacks, unless that is spelt rightly.
fn add_respelt(forms: &mut Forms, token: &Token<'_>, vocabulary: &Vocabulary, census: &Census) {
    let word = &*token.term;
    let letters = word.chars().count();
    // Sellers mistype too, so a long word that hardly any listing has is also suspect.
    let known = forms.listings;
    let is_suspect =
        known == 0 || (letters > SHARED_LETTERS && known <= census.listings() / MISTYPED_ONE_IN);
    let is_a_word = || token.text.contains(' ') || vocabulary.is_in_dictionary(token.text);
    if !is_suspect
        || letters < ONE_ERROR_FROM
        || !(token.class - Class::TRAIT).is_empty()
        || is_a_word()
    {
        return;
    }
    // Without a dictionary, only a long word is unlikely to be another one.
    let may_be_a_slip = vocabulary.is_english || letters > TWO_ERRORS_FROM;
    let mut nearby = if may_be_a_slip { meant_by(word, known, census) } else { Vec::new() };
    // A slip can look like an ending, and the stem of "cordles" is far from "cordless".
    if may_be_a_slip && nearby.is_empty() && known == 0 && token.text != word {
        nearby = meant_by(token.text, known, census);
    }
    let distance = nearby.first().map_or(1, |nearest| nearest.distance);
    let nearest = nearby.iter().take_while(|other| other.distance == distance);
    let mut guesses: Vec<_> =
        nearest.take(GUESSES).map(|near| (near.term.to_owned(), near.count)).collect();
    if guesses.is_empty() && known == 0 {
        guesses.extend(other_form(word, census));
    }
    let Some((best, listings)) = guesses.first().cloned() else { return };
    // One wrong letter in a long word leaves no doubt.
    let is_plain = nearby.len() == 1
        && distance == 1
        && letters > SHARED_LETTERS
        && vocabulary.is_in_dictionary(&best);
    for (guess, count) in &guesses {
        let share =
            RESPELT.powi(distance as i32) * (*count as f32 / listings as f32).powf(LESS_USUAL);
        let (share, fidelity) =
            if is_plain { (SYNONYM, Fidelity::Synonym) } else { (share, Fidelity::Substitute) };
        forms.add(guess, share, fidelity);
    }
    (forms.listings, forms.correction) = (listings, Some(best));
}

/// The known words for which a word that is in `known` listings may be a slip, the nearest first.
fn meant_by<'a>(word: &str, known: u64, census: &'a Census) -> Vec<Nearby<'a>> {
    let letters = word.chars().count();
    let mut nearby =
        census.nearby(word, if letters < TWO_ERRORS_FROM || known > 0 { 1 } else { 2 });
    nearby.retain(|other| {
        let starts_alike = initial_sound(other.term) == initial_sound(word);
        let is_close = starts_alike || (other.distance == 1 && letters > SHARED_LETTERS);
        let is_word = other.term.len() >= ONE_ERROR_FROM
            || word.chars().all(|letter| other.term.contains(letter));
        is_close && is_word && other.count > known * MORE_USUAL
    });
    nearby
}

/// Fingers seldom slip on a word's first letter, but ears do not tell all letters apart.
fn initial_sound(word: &str) -> Option<char> {
    word.chars().next().map(|letter| match letter {
        'k' | 'q' => 'c',
        'z' => 's',
        other => other,
    })
}

/// A known word that differs only in its ending, for inflections that the language's table lacks.
fn other_form(word: &str, census: &Census) -> Option<(String, u64)> {
    let cuts = word.char_indices().skip(SHARED_LETTERS).map(|(at, _)| at).collect::<Vec<_>>();
    cuts.into_iter().rev().take(ENDING_LETTERS).find_map(|cut| {
        let forms = census.starting_with(&word[..cut], 10 * GUESSES).into_iter();
        let is_a_form =
            |form: &str| form.chars().all(char::is_alphabetic) && form[cut..].chars().count() <= 1;
        forms.filter(|(form, _)| is_a_form(form)).max_by_key(|(_, count)| *count)
    })
}
