//! Telling the thing that a title asks for from its details, its purpose and mere talk.

use iwant_core::rules::reading::is_only_a_make;

use crate::Rarity;
use crate::text::{self, Gap, Kind, Token};
use crate::vocabulary::{Class, Vocabulary};

/// The most words of a verb such as "track down".
const VERB_WORDS: usize = 2;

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

#[derive(Debug)]
pub(super) struct Phrasing {
    pub(super) words: Vec<Word>,
    /// The one among the words that names the kind of thing.
    pub(super) head: Option<usize>,
    /// What the buyer rules out, in their words and as a term.
    pub(super) exclusions: Vec<(String, String)>,
}

pub(super) fn read(tokens: &[Token<'_>], vocabulary: &Vocabulary, rarity: &Rarity) -> Phrasing {
    let title = Title { tokens, rarity };
    let (mut words, mut exclusions) = (Vec::new(), Vec::new());
    let (mut clause, mut is_named, mut resume_at) = (Clause::Thing, false, title.after_story());
    for (at, token) in tokens.iter().enumerate() {
        if at < resume_at {
            continue;
        }
        if is_named && token.gap == Gap::Break {
            clause = if title.begins_a_remark(at) { Clause::Remark } else { Clause::Detail };
        }
        if is_named && token.class.is(Class::NOT) && !title.is_hyphenated(at) {
            let negated = negated(&tokens[at + 1..]);
            exclusions.extend(names_among(negated));
            (clause, resume_at) = (clause.max(Clause::Detail), at + 1 + negated.len());
        } else if clause == Clause::Thing && title.starts_over(at, &words) {
            (words, is_named) = (Vec::new(), false);
        } else if let Some(linked) = linked_by(token).filter(|_| !title.is_hyphenated(at)) {
            if is_named && !title.is_part_of_a_name(at) {
                clause = clause.max(linked);
            }
        } else if let Some(clause) = title.counts_in(at, clause, &words) {
            words.push(Word { at, clause });
            is_named |= clause == Clause::Thing && (token.is_noun() || token.kind == Kind::Code);
        }
    }
    if words.iter().all(|word| word.clause != Clause::Thing) {
        // "The Who" and "Best Buy" are nothing but filler.
        words = (0..tokens.len()).map(|at| Word { at, clause: Clause::Thing }).collect();
    }
    Phrasing { head: head(&words, tokens, vocabulary), words, exclusions }
}

/// A title's tokens, with the catalogue that can tell a name from talk.
struct Title<'a> {
    tokens: &'a [Token<'a>],
    rarity: &'a Rarity,
}

impl Title<'_> {
    fn next(&self, at: usize) -> Option<&Token<'_>> {
        self.tokens.get(at + 1).filter(|next| next.gap != Gap::Break)
    }

    fn is_hyphenated(&self, at: usize) -> bool {
        self.tokens[at..].iter().take(2).any(|token| token.gap == Gap::Hyphen)
    }

    /// How many listings have a token and the next one side by side.
    fn together(&self, at: usize) -> u64 {
        self.next(at)
            .map_or(0, |next| self.rarity.count(&text::pair(&self.tokens[at], next).concat()))
    }

    /// The catalogue knows that a "can opener" or "fine point" is no talk.
    fn starts_a_name(&self, at: usize) -> bool {
        self.next(at).is_some_and(|next| next.kind == Kind::Word && !is_talk(next))
            && self.together(at) > 0
    }

    /// Whether a linking word links nothing here, as in "built in oven" and "steel I beam".
    fn is_part_of_a_name(&self, at: usize) -> bool {
        let (word, class) = (&self.tokens[at - 1], self.tokens[at].class);
        let mostly_follows =
            || self.together(at - 1) * 3 > self.rarity.count(&word.term).max(3) * 2;
        (class.is(Class::IN) && mostly_follows())
            || (class.is(Class::GRAMMAR) && self.starts_a_name(at))
    }

    fn is_a_sentence(&self) -> bool {
        let opens =
            |token: &Token<'_>| token.class.is(Class::GRAMMAR | Class::OPENING | Class::FOR);
        let first = self.tokens.iter().find(|token| !token.class.is(Class::ARTICLE));
        first.is_some_and(opens)
    }

    /// Whether the phrase that begins here is talk or a sentence, and no list of features.
    fn begins_a_remark(&self, at: usize) -> bool {
        let first = &self.tokens[at];
        let mut rest = self.tokens[at + 1..].iter().take_while(|token| token.gap != Gap::Break);
        let makes_a_sentence = |token: &Token<'_>| {
            token.class.is(Class::GRAMMAR) && !token.class.is(Class::CONJUNCTION | Class::ARTICLE)
        };
        !first.class.is(Class::WITH | Class::IN | Class::FOR)
            && (is_talk(first) || rest.any(makes_a_sentence))
    }

    /// Where the request begins in "My son is off to college and needs a laptop".
    fn after_story(&self) -> usize {
        let verb = self.tokens.iter().position(|token| token.class.is(Class::DESIRE));
        let has_an_object = |&verb: &usize| {
            let object = &self.tokens[verb + 1..];
            object.iter().take(2).any(|token| token.class.is(Class::ARTICLE))
                && !object.iter().all(is_talk)
        };
        verb.filter(has_an_object).filter(|_| self.is_a_sentence()).unwrap_or(0)
    }

    /// Whether an article shows the words before it to be talk: "Could you track down a drill".
    fn starts_over(&self, at: usize, words: &[Word]) -> bool {
        let is_unknown = |word: &Word| {
            self.rarity.listings() > 0 && self.rarity.count(&self.tokens[word.at].term) == 0
        };
        let asks = |token: &Token<'_>| token.class.is(Class::DESIRE | Class::FOR);
        let is_asked_for = |word: &Word| self.tokens[..word.at].iter().rev().take(2).any(asks);
        self.tokens[at].class.is(Class::ARTICLE)
            && words.len() <= VERB_WORDS
            && words.last().is_some_and(|last| last.at + 1 == at)
            && !is_asked_for(&words[0])
            && (self.is_a_sentence() || words.iter().all(is_unknown))
            && self.tokens[at..].iter().take(2).all(|token| token.gap == Gap::Space)
            && self.together(at - 1) == 0
            && !self.tokens[at..].iter().all(is_talk)
    }

    /// The clause in which a token counts, unless it is filler or a repetition.
    fn counts_in(&self, at: usize, clause: Clause, words: &[Word]) -> Option<Clause> {
        let (token, class) = (&self.tokens[at], self.tokens[at].class);
        let repeats = |word: &Word| {
            matches!(token.kind, Kind::Word | Kind::Code) && self.tokens[word.at].term == token.term
        };
        let is_first = words.iter().all(|word| word.clause == Clause::Remark);
        let counts = match clause {
            _ if words.iter().any(repeats) || self.only_praises(at) => false,
            _ if class.is(Class::GRAMMAR) => token.text.len() == 1 && self.is_hyphenated(at),
            _ if class.is(Class::OPINION) => {
                return self.starts_a_name(at).then_some(Clause::Remark);
            }
            Clause::Thing if is_first && class.is(Class::OPENING) => self.is_no_opening(at),
            Clause::Thing => true,
            _ => !class.is(Class::CIRCUMSTANCE) || self.starts_a_name(at),
        };
        counts.then_some(clause)
    }

    /// Whether a word such as "hunting" or "can" begins a name here.
    fn is_no_opening(&self, at: usize) -> bool {
        let before = at.checked_sub(1).map(|before| &self.tokens[before]);
        let is_before_a_noun = self.next(at).is_some_and(|next| {
            next.kind == Kind::Word && !is_talk(next) && !next.class.is(Class::OPENING)
        });
        let stands_as_a_noun = self.tokens[at].class.is(Class::ALSO_A_NOUN)
            && before.is_none_or(|before| {
                before.class.is(Class::ARTICLE | Class::OPINION | Class::FOR | Class::DESIRE)
            });
        self.is_hyphenated(at)
            || (is_before_a_noun && stands_as_a_noun)
            || (self.starts_a_name(at) && before.is_none_or(|before| before.text != "to"))
    }

    /// Whether a word only adds to an opinion, as in "top rated", "best value" and "mid-range".
    fn only_praises(&self, at: usize) -> bool {
        let class = self.tokens[at].class;
        let before = at.checked_sub(1).map(|before| self.tokens[before].class).unwrap_or_default();
        let after = self.next(at).map(|next| next.class).unwrap_or_default();
        let is_paired =
            |degree: Class, other: Class| degree.is(Class::DEGREE) && other.is(Class::JUDGED);
        is_paired(class, after) || is_paired(before, class)
    }
}

fn linked_by(token: &Token<'_>) -> Option<Clause> {
    let links = [
        (Class::ASIDE, Clause::Remark),
        (Class::FOR, Clause::Purpose),
        (Class::WITH | Class::IN, Clause::Detail),
    ];
    links.into_iter().find(|(class, _)| token.class.is(*class)).map(|(_, clause)| clause)
}

pub(super) fn is_talk(token: &Token<'_>) -> bool {
    token.class.is(Class::GRAMMAR | Class::OPINION | Class::CIRCUMSTANCE)
        || linked_by(token).is_some()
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
fn names_among(negated: &[Token<'_>]) -> Vec<(String, String)> {
    let names = negated.split(|token| token.class.is(Class::CONJUNCTION));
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
