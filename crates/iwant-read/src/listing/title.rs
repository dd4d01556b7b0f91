//! Telling what a title's thing is from what it has, what it lacks and what it is for.

use iwant_core::rules::vehicles::{is_make, is_only_a_make, year};

use super::Role;
use crate::term;
use crate::token::{self, Gap, Kind, Token};
use crate::vocabulary::{Class, Vocabulary};

/// Gives the words after "no" or "without" the terms of what is absent.
pub(super) fn mark_absences(tokens: &mut [Token<'_>]) {
    let (mut is_absent, mut lasts_the_phrase) = (false, false);
    for token in tokens {
        is_absent &= token.gap.is_close() && !token.is(Class::LINK);
        if token.is(Class::WITHOUT | Class::NO) {
            (is_absent, lasts_the_phrase) = (true, !token.is(Class::NO));
        } else if is_absent && !token.is(Class::GRAMMAR) {
            // "No. 4" lacks nothing, and "no added sugar" lacks sugar.
            is_absent = lasts_the_phrase || token.is(Class::TRAIT);
            if token.kind == Kind::Word || lasts_the_phrase {
                (token.term, token.kind) = (term::absent(&token.term).into(), Kind::Word);
                token.class = Class::TRAIT;
            }
        }
    }
}

/// Lets a name go on after brackets that come before its noun: "Soft White (2700K) Light Bulb".
pub(super) fn pass_over_brackets(tokens: &mut [Token<'_>], text: &str, vocabulary: &Vocabulary) {
    let is_a_thing = |it: &Token<'_>| it.is_noun() && is_common(it, vocabulary);
    let mut opened = None;
    for at in 1..tokens.len() {
        if tokens[at].gap != Gap::Stop {
            continue;
        }
        let between = text.get(tokens[at - 1].end()..tokens[at].start).unwrap_or_default();
        let phrase = tokens[at..].chunk_by(|_, next| next.gap.is_close()).next();
        let names_a_thing =
            phrase.into_iter().flatten().take_while(|it| !it.is_talk()).any(is_a_thing);
        let is_a_figure = tokens[at].kind == Kind::Code && token::next(tokens, at).is_none();
        match (between.trim_matches([' ', '.']), opened.take()) {
            ("(", _) if !is_a_thing(&tokens[at - 1]) || is_a_figure => opened = Some(at),
            (")", Some(first)) if names_a_thing => {
                (tokens[first].gap, tokens[at].gap) = (Gap::Space, Gap::Space);
            }
            _ => {}
        }
    }
}

/// The role of each token.
pub(super) fn roles(tokens: &[Token<'_>], vocabulary: &Vocabulary) -> Vec<Role> {
    let mut roles = Vec::with_capacity(tokens.len());
    let (mut role, mut nouns, mut name_end) = (Role::Title, 0, None);
    for (index, token) in tokens.iter().enumerate() {
        // In "all-in-one" a preposition links nothing.
        let is_hyphenated = tokens[index..].iter().take(2).any(|it| it.gap == Gap::Hyphen);
        let links = |class| nouns > 0 && !is_hyphenated && token.is(class);
        if token.gap.ends_a_phrase() && role != Role::Served {
            role = Role::Title;
        }
        if links(Class::FOR) {
            role = Role::Served;
        } else if links(Class::WITH) {
            role = Role::Included;
        }
        // A first word before a dash, or one that is in no dictionary, is more often a brand.
        let is_named = || {
            let is_a_thing = |it: &Token<'_>| it.is_noun() && is_common(it, vocabulary);
            let is_alone = index == 1 && token.gap != Gap::Comma;
            nouns > 1 || (!is_alone && tokens[..index].iter().any(is_a_thing))
        };
        let begins_details = links(Class::FOR | Class::WITH | Class::IN) && !token.is(Class::TO);
        if name_end.is_none() && (begins_details || (token.gap.ends_a_phrase() && is_named())) {
            name_end = Some(index);
        }
        nouns += usize::from(token.is_noun());
        roles.push(role);
    }
    mark_heads(&tokens[..name_end.unwrap_or(tokens.len())], &mut roles, vocabulary);
    roles
}

fn mark_heads(name: &[Token<'_>], roles: &mut [Role], vocabulary: &Vocabulary) {
    let Some(mut head) = head(name, vocabulary) else { return };
    roles[head] = Role::Head;
    // A "drill/driver" is both, and a "drill and 2 batteries" is no accessory.
    while !vocabulary.is_head_first
        && let Some(before) = name[..head].iter().rposition(Token::is_noun)
        && name[before + 1..=head].iter().find(|token| !token.is(Class::VAGUE)).is_some_and(joins)
    {
        head = before;
        roles[head] = Role::Head;
    }
    let is_accessory = name[head].is(Class::ACCESSORY);
    let is_a_vehicle = is_a_vehicle(name);
    let names_a_line = |at: usize| {
        name[at].is_noun() && model_after(name, at).is_some_and(|it| it.kind != Kind::Code)
    };
    for at in (0..name.len()).filter(|&at| name[at].is_noun() || name[at].may_be_a_model()) {
        match roles[at] {
            Role::Title if is_accessory => roles[at] = Role::Served,
            Role::Title if is_a_vehicle || names_a_line(at) => {
                roles[at] = Role::Head;
            }
            _ => {}
        }
    }
}

pub(super) fn is_a_vehicle(title: &[Token<'_>]) -> bool {
    matches!(title, [first, second, ..] if year(first.text).is_some() && is_make(second.text))
}

/// The noun in a phrase that names the kind of thing. Letters such as "XLE" may follow it.
pub(crate) fn head(tokens: &[Token<'_>], vocabulary: &Vocabulary) -> Option<usize> {
    let mut nouns =
        (0..tokens.len()).filter(|&at| tokens[at].is_noun() && !is_only_a_make(tokens[at].text));
    if vocabulary.is_head_first {
        return nouns.next();
    }
    let is_letters =
        |&at: &usize| tokens[at].text.len() <= 3 && !is_common(&tokens[at], vocabulary);
    nouns.clone().rfind(|at| !is_letters(at)).or(nouns.next_back())
}

/// Whether a noun is one of the language, and not the name of a brand or a model.
pub(crate) fn is_common(noun: &Token<'_>, vocabulary: &Vocabulary) -> bool {
    !vocabulary.is_english
        || noun.kind == Kind::Character
        || vocabulary.is_in_dictionary(&noun.term)
}

/// The model's number that follows a word, as in "Marlin 7" and "Air Max 270", and not in
/// "Faucet 2-Pack".
pub(crate) fn model_after<'t, 'a>(tokens: &'t [Token<'a>], mut at: usize) -> Option<&'t Token<'a>> {
    at += usize::from(token::next(tokens, at)?.is(Class::SERIES | Class::EDITION));
    let counts = |after: &Token<'_>| {
        !after.is(Class::EDITION) && (after.gap <= Gap::Times || after.is(Class::COUNT))
    };
    let model =
        token::next(tokens, at).filter(|it| it.may_be_a_model() && !it.term.contains('.'))?;
    (model.gap != Gap::Times && !token::next(tokens, at + 1).is_some_and(counts)).then_some(model)
}

/// Whether what follows a token makes another model of it, as "Ti" does of "4070".
pub(crate) fn is_extended(tokens: &[Token<'_>], at: usize) -> bool {
    if !token::next(tokens, at).is_some_and(|next| next.is(Class::EDITION)) {
        return false;
    }
    let model = tokens[..=at].iter().rposition(|token| !token.is(Class::EDITION));
    model.is_some_and(|model| {
        let is_named = || token::previous(tokens, model).is_some_and(|it| it.kind == Kind::Word);
        tokens[model].kind == Kind::Code || (tokens[model].may_be_a_model() && is_named())
    })
}

fn joins(token: &Token<'_>) -> bool {
    token.gap >= Gap::Join || token.is(Class::CONJUNCTION)
}

pub(super) fn first_head<'t, 'a>(tokens: &'t [Token<'a>], roles: &[Role]) -> Option<&'t Token<'a>> {
    let heads = tokens.iter().zip(roles).filter(|(_, role)| **role == Role::Head);
    let mut heads = heads.map(|(token, _)| token).rev().peekable();
    let mut head = heads.next()?;
    while joins(head)
        && let Some(before) = heads.next()
    {
        head = before;
    }
    Some(head)
}
