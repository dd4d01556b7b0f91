//! Telling the thing that a title asks for from its details, its purpose and mere talk.

use iwant_core::rules::reading::is_only_a_make;

use crate::Rarity;
use crate::text::{self, Gap, Kind, Token};
use crate::vocabulary::{Class, Vocabulary};

/// The part of a Want in which a word stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Clause {
    Thing,
    /// After "with", "in" or a comma.
    Detail,
    /// After "for".
    Purpose,
    /// After "that", "because" and the like.
    Remark,
}

/// A token that counts.
#[derive(Clone, Copy, Debug)]
pub(super) struct Word {
    pub(super) at: usize,
    pub(super) clause: Clause,
}

#[derive(Debug, Default)]
pub(super) struct Phrasing {
    pub(super) words: Vec<Word>,
    /// The one among the words that names the kind of thing.
    pub(super) head: Option<usize>,
    /// What the buyer rules out, in their words and as a term.
    pub(super) exclusions: Vec<(String, String)>,
}

pub(super) fn read(tokens: &[Token<'_>], vocabulary: &Vocabulary, rarity: &Rarity) -> Phrasing {
    let mut phrasing = Phrasing::default();
    let (mut clause, mut is_named, mut resume_at) = (Clause::Thing, false, after_story(tokens));
    for (at, token) in tokens.iter().enumerate() {
        if at < resume_at {
            continue;
        }
        let next = tokens.get(at + 1).filter(|next| next.gap != Gap::Break);
        let is_hyphenated =
            token.gap == Gap::Hyphen || next.is_some_and(|next| next.gap == Gap::Hyphen);
        // The catalogue knows that a "can opener" or a "shop vac" is a thing.
        let starts_a_name = || {
            next.is_some_and(|next| {
                !is_talk(next) && rarity.count(&text::pair(token, next).concat()) > 0
            })
        };
        if is_named && token.gap == Gap::Break {
            clause = Clause::Detail;
        }
        if token.class.is(Class::NOT) && is_named && !is_hyphenated {
            let negated = negated(&tokens[at + 1..]);
            phrasing.exclusions.extend(exclusions(negated));
            (clause, resume_at) = (clause.max(Clause::Detail), at + 1 + negated.len());
            continue;
        }
        if let Some(linked) = linked_by(token).filter(|_| !is_hyphenated) {
            if is_named && !is_particle(&tokens[at - 1], token, rarity) {
                clause = clause.max(linked);
            }
            continue;
        }
        let is_filler = match clause {
            _ if token.class.is(Class::GRAMMAR) => !(is_hyphenated && token.text.len() == 1),
            _ if token.class.is(Class::OPINION) => true,
            Clause::Thing if phrasing.words.is_empty() && token.class.is(Class::OPENING) => {
                !is_hyphenated && !names_a_thing(tokens, at, starts_a_name)
            }
            Clause::Thing => praises(tokens, at),
            _ => token.class.is(Class::CIRCUMSTANCE) && !starts_a_name(),
        };
        let is_repeated = |word: &Word| {
            matches!(token.kind, Kind::Word | Kind::Code) && tokens[word.at].term == token.term
        };
        if !is_filler && !phrasing.words.iter().any(is_repeated) {
            phrasing.words.push(Word { at, clause });
            is_named |= token.is_noun() || token.kind == Kind::Code;
        }
    }
    if phrasing.words.is_empty() {
        // "The Who" and "Best Buy" are nothing but filler.
        phrasing.words = (0..tokens.len()).map(|at| Word { at, clause: Clause::Thing }).collect();
    }
    phrasing.head = head(&phrasing.words, tokens, vocabulary);
    phrasing
}

/// Where the request begins in "My son is off to college and needs a laptop".
fn after_story(tokens: &[Token<'_>]) -> usize {
    let is_sentence = tokens.first().is_some_and(|first| {
        !first.class.is(Class::ARTICLE)
            && first.class.is(Class::GRAMMAR | Class::OPENING | Class::FOR)
    });
    let verb = tokens.iter().position(|token| token.class.is(Class::DESIRE)).filter(|&verb| {
        let object = &tokens[verb + 1..];
        object.iter().take(2).any(|token| token.class.is(Class::ARTICLE))
            && !object.iter().all(is_talk)
    });
    verb.filter(|_| is_sentence).unwrap_or(0)
}

fn linked_by(token: &Token<'_>) -> Option<Clause> {
    let links = [
        (Class::ASIDE, Clause::Remark),
        (Class::FOR, Clause::Purpose),
        (Class::WITH | Class::IN, Clause::Detail),
    ];
    links.into_iter().find(|(class, _)| token.class.is(*class)).map(|(_, clause)| clause)
}

/// Whether a preposition mostly follows this word in the catalogue, as in "built in".
fn is_particle(word: &Token<'_>, preposition: &Token<'_>, rarity: &Rarity) -> bool {
    let together = rarity.count(&text::pair(word, preposition).concat());
    preposition.class.is(Class::IN) && together > 2 && together * 3 > rarity.count(&word.term) * 2
}

pub(super) fn is_talk(token: &Token<'_>) -> bool {
    token.class.is(Class::GRAMMAR | Class::OPINION | Class::CIRCUMSTANCE)
        || linked_by(token).is_some()
}

/// Whether a word such as "can" or "search" is part of a name here, and no verb.
fn names_a_thing(tokens: &[Token<'_>], at: usize, starts_a_name: impl Fn() -> bool) -> bool {
    let is_before_a_word = tokens.get(at + 1).is_some_and(|next| next.kind == Kind::Word);
    let is_after_a_verb = at > 0 && tokens[at - 1].text == "to";
    is_before_a_word && !is_after_a_verb && starts_a_name()
}

/// Whether a word only adds to an opinion, like those of "high quality" and "good value".
fn praises(tokens: &[Token<'_>], at: usize) -> bool {
    let is_opinion = |at: usize| tokens.get(at).is_some_and(|token| token.class.is(Class::OPINION));
    let is_hyphenated_talk = |at: usize| {
        let pair = at.checked_sub(1).and_then(|before| tokens.get(before..=at));
        pair.is_some_and(|pair| pair[1].gap == Gap::Hyphen && pair.iter().all(is_talk))
    };
    let is_last = tokens.get(at + 1).is_none_or(|next| next.gap == Gap::Break || is_talk(next));
    let is_joined = tokens.get(at + 1).is_some_and(|next| next.gap != Gap::Break);
    let leads = tokens[at].class.is(Class::TRAIT) && is_joined && is_opinion(at + 1);
    let follows = !is_last && at > 0 && is_opinion(at - 1) && tokens[at].class.is(Class::OPENING);
    tokens[at].class.is(Class::CIRCUMSTANCE)
        && (leads || follows || is_hyphenated_talk(at) || is_hyphenated_talk(at + 1))
}

/// The tokens that a "not" before them is about.
fn negated<'t, 'a>(tokens: &'t [Token<'a>]) -> &'t [Token<'a>] {
    let ends = |(at, token): (usize, &Token<'_>)| {
        token.gap == Gap::Break
            || token.class.is(Class::NOT)
            || (at > 0 && linked_by(token).is_some())
    };
    &tokens[..tokens.iter().enumerate().position(ends).unwrap_or(tokens.len())]
}

/// Only a plain name is ruled out: "not too big" and "no rush" are no names of things.
fn exclusions(negated: &[Token<'_>]) -> Vec<(String, String)> {
    let names = negated.split(|token| matches!(token.text, "or" | "and" | "nor"));
    let names = names.filter_map(|name| {
        let name = match name {
            [first, rest @ ..] if first.class.is(Class::ARTICLE | Class::IN) => rest,
            name => name,
        };
        match name {
            _ if name.iter().any(is_talk) => None,
            [word] => Some((word.text.to_owned(), word.measure().unwrap_or(word.term.to_string()))),
            [first, second] => Some((
                format!("{} {}", first.text, second.text),
                text::pair(first, second).concat(),
            )),
            _ => None,
        }
    });
    names.collect()
}

/// The last noun of the thing's own clause, or failing that its model number or its make.
fn head(words: &[Word], tokens: &[Token<'_>], vocabulary: &Vocabulary) -> Option<usize> {
    let find = |is_head: &dyn Fn(&Token<'_>) -> bool| {
        let is_head = |word: &Word| word.clause == Clause::Thing && is_head(&tokens[word.at]);
        let mut words = words.iter();
        if vocabulary.is_head_first { words.position(is_head) } else { words.rposition(is_head) }
    };
    find(&|token| token.is_noun() && !is_only_a_make(token.text))
        .or_else(|| find(&|token| token.kind == Kind::Code))
        .or_else(|| find(&|token| token.is_noun()))
}
