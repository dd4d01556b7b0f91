//! Telling the thing that a title asks for from its details, its purpose and mere talk.

use iwant_core::rules::vehicles::is_only_a_make;

use super::title::Title;
use super::wording::{Clause, Thing};
use crate::Census;
use crate::listing::title::{self, is_common};
use crate::token::{self, Gap, Kind, Token};
use crate::vocabulary::{Class, Vocabulary};

/// The most words of a verb such as "track down".
const VERB_WORDS: usize = 2;
/// A word that so many listings have, and that names fewer than one in so many of them, describes.
const USUAL: u32 = 30;

/// A token that counts.
#[derive(Clone, Copy, Debug)]
pub(super) struct Counted {
    pub(super) at: usize,
    pub(super) clause: Clause,
    pub(super) is_required: bool,
}

#[derive(Debug)]
pub(super) struct Phrasing {
    pub(super) words: Vec<Counted>,
    /// The one among the words that names the thing.
    pub(super) head: Option<usize>,
    pub(super) thing: Thing,
}

pub(super) fn read(tokens: &[Token<'_>], title: &Title<'_>) -> Phrasing {
    let sentence = Sentence { tokens, census: title.census, vocabulary: title.vocabulary() };
    let start = sentence.after_story();
    let mut words = sentence.counted_from(start);
    if words.iter().all(|word| word.clause != Clause::Thing) {
        // "The Who" and "Best Buy" are nothing but filler.
        let all = 0..tokens.len();
        words = all.map(|at| Counted { at, clause: Clause::Thing, is_required: true }).collect();
    }
    if sentence.states_a_need(start, &words) {
        return Phrasing { words, head: None, thing: Thing::Need };
    }
    let (head, thing) = sentence.head(&words);
    if head.is_some_and(|head| tokens[words[head].at].is(Class::ACCESSORY)) {
        // A "case for my phone" must fit it, where a "wrench for my car" need not say so.
        let purpose = words.iter_mut().filter(|word| word.clause == Clause::Purpose);
        purpose.for_each(|word| word.is_required = !tokens[word.at].is(Class::VAGUE));
    }
    Phrasing { words, head, thing }
}

/// A choice's tokens, with the catalogue that can tell a name from talk.
struct Sentence<'a> {
    tokens: &'a [Token<'a>],
    census: &'a Census,
    vocabulary: &'a Vocabulary,
}

impl Sentence<'_> {
    fn counted_from(&self, start: usize) -> Vec<Counted> {
        let (mut words, mut clause, mut is_named) = (Vec::new(), Clause::Thing, false);
        // After "ideally", and in "for my garage", a word is a wish and no condition.
        let mut is_a_wish = false;
        for (at, token) in self.tokens.iter().enumerate().skip(start) {
            if is_named && token.gap.ends_a_phrase() {
                clause = if self.begins_a_remark(at) { Clause::Remark } else { Clause::Detail };
                is_a_wish = false;
            }
            is_a_wish |= is_named
                && (token.class.contains(Class::ASIDE | Class::OPINION) || token.is(Class::MY));
            if clause == Clause::Thing && self.starts_over(at, &words) {
                (words, is_named) = (Vec::new(), false);
            } else if let Some(linked) = linked_by(token).filter(|_| !self.is_hyphenated(at)) {
                if is_named && !self.is_part_of_a_name(at) {
                    clause = if token.is(Class::THAT) { linked } else { clause.max(linked) };
                }
            } else if let Some(clause) = self.counts_in(at, clause, &words) {
                let is_a_condition = token.is(Class::COLOR | Class::SIZE | Class::MATERIAL)
                    || token.kind != Kind::Word
                    || token.term.starts_with('!');
                let is_required = match clause {
                    _ if token.is(Class::VAGUE) => false,
                    Clause::Thing => true,
                    Clause::Remark => is_a_condition && !is_a_wish,
                    _ => !is_a_wish || (clause == Clause::Purpose && token.is(Class::AUDIENCE)),
                };
                words.push(Counted { at, clause, is_required });
                is_named |=
                    clause == Clause::Thing && (token.is_noun() || token.kind == Kind::Code);
            }
        }
        words
    }

    fn next(&self, at: usize) -> Option<&Token<'_>> {
        token::next(self.tokens, at)
    }

    fn is_hyphenated(&self, at: usize) -> bool {
        self.tokens[at..].iter().take(2).any(|token| token.gap == Gap::Hyphen)
    }

    /// How many listings have a token and the next one side by side.
    fn together(&self, at: usize) -> u64 {
        self.next(at)
            .map_or(0, |next| self.census.count(&token::pair(&self.tokens[at], next).concat()))
    }

    /// The catalogue knows that a "can opener" or "fine point" is no talk.
    fn starts_a_name(&self, at: usize) -> bool {
        self.next(at).is_some_and(|next| next.kind == Kind::Word && !next.is_talk())
            && self.together(at) > 0
    }

    /// Whether a linking word links nothing here, as in "steel I beam" and "HDMI to VGA adapter".
    fn is_part_of_a_name(&self, at: usize) -> bool {
        let (word, link) = (&self.tokens[at - 1], &self.tokens[at]);
        let mostly_follows =
            || self.together(at - 1) * 3 > self.census.count(&word.term).max(3) * 2;
        let converts = || {
            let is_a_verb =
                |next: &Token<'_>| next.kind == Kind::Word && is_common(next, self.vocabulary);
            !self.next(at).is_none_or(is_a_verb)
                || (self.together(at - 1) > 0 && self.together(at) > 0)
        };
        (link.is(Class::IN) && mostly_follows())
            || (link.is(Class::TO) && converts())
            || (link.is(Class::GRAMMAR) && self.starts_a_name(at))
    }

    fn is_a_sentence(&self) -> bool {
        let first = self.tokens.iter().find(|token| !token.is(Class::ARTICLE));
        first.is_some_and(|token| token.is(Class::GRAMMAR | Class::OPENING | Class::FOR))
    }

    /// Whether the phrase that begins here is talk or a sentence, and no list of features.
    fn begins_a_remark(&self, at: usize) -> bool {
        let first = &self.tokens[at];
        let mut rest = self.tokens[at + 1..].iter().take_while(|token| !token.gap.ends_a_phrase());
        let makes_a_sentence = |token: &Token<'_>| {
            token.is(Class::GRAMMAR) && !token.is(Class::CONJUNCTION | Class::ARTICLE | Class::OF)
        };
        !first.is(Class::WITH | Class::IN | Class::FOR)
            && (first.is_talk() || rest.any(makes_a_sentence))
    }

    /// Where the request begins in "My son is off to college and needs a laptop".
    fn after_story(&self) -> usize {
        let verb = self.tokens.iter().position(|token| token.is(Class::DESIRE));
        let has_an_object = |&verb: &usize| {
            let object = &self.tokens[verb + 1..];
            object.iter().take(2).any(|token| token.is(Class::ARTICLE | Class::NEED))
                && !object.iter().all(Token::is_talk)
        };
        verb.filter(has_an_object).filter(|_| self.is_a_sentence()).unwrap_or(0)
    }

    /// As "get rid of mice", "something warm", "keep drinks cold" and "my basement is damp" do.
    fn states_a_need(&self, start: usize, words: &[Counted]) -> bool {
        let first_noun =
            words.iter().find(|word| self.tokens[word.at].is_noun()).map(|word| word.at);
        let opening = &self.tokens[start..first_noun.unwrap_or(self.tokens.len()).max(start)];
        let is_unnamed = || {
            let mut rest = opening.iter().skip_while(|token| !token.text.ends_with("thing"));
            rest.next().is_some()
                && (first_noun.is_none() || rest.any(|token| token.is(Class::LINK)))
        };
        let complains = || {
            let mut rest = self.tokens.iter().skip(1).take(4).skip_while(|token| !token.is_talk());
            self.tokens[0].is(Class::MY)
                && rest
                    .next()
                    .is_some_and(|it| it.is(Class::CARRIER) && !it.is(Class::LINK | Class::DESIRE))
        };
        let commands = || {
            first_noun == Some(0)
                && self.tokens[0].is(Class::VERB)
                && words.len() > 2
                && !self.tokens[1].is(Class::CONJUNCTION)
                && self.together(0) == 0
        };
        opening.iter().any(|token| token.is(Class::NEED))
            || is_unnamed()
            || (start == 0 && first_noun.is_some() && complains())
            || commands()
    }

    /// Whether an article shows the words before it to be talk: "Could you track down a drill".
    fn starts_over(&self, at: usize, words: &[Counted]) -> bool {
        let is_unknown = |word: &Counted| {
            self.census.listings() > 0 && !self.census.has(&self.tokens[word.at].term)
        };
        let asks = |token: &Token<'_>| token.is(Class::DESIRE | Class::FOR | Class::NEED);
        let is_asked_for = |word: &Counted| self.tokens[..word.at].iter().rev().take(2).any(asks);
        self.tokens[at].is(Class::ARTICLE)
            && words.len() <= VERB_WORDS
            && words.last().is_some_and(|last| last.at + 1 == at)
            && !is_asked_for(&words[0])
            && (self.is_a_sentence() || words.iter().all(is_unknown))
            && self.tokens[at..].iter().take(2).all(|token| token.gap == Gap::Space)
            && self.together(at - 1) == 0
            && !self.tokens[at..].iter().all(Token::is_talk)
    }

    /// The clause in which a token counts, unless it is filler or a repetition.
    fn counts_in(&self, at: usize, clause: Clause, words: &[Counted]) -> Option<Clause> {
        let token = &self.tokens[at];
        let repeats = |word: &Counted| {
            matches!(token.kind, Kind::Word | Kind::Code) && self.tokens[word.at].term == token.term
        };
        let is_first = words.iter().all(|word| word.clause == Clause::Remark);
        let counts = match clause {
            _ if words.iter().any(repeats) || self.only_praises(at) => false,
            _ if token.is(Class::GRAMMAR) => token.text.len() == 1 && self.is_hyphenated(at),
            _ if token.is(Class::OPINION) => {
                return self.starts_a_name(at).then_some(Clause::Remark);
            }
            Clause::Thing if is_first && token.is(Class::OPENING) => self.is_no_opening(at),
            Clause::Thing if is_first && token.is(Class::WILL) => self.starts_a_name(at),
            Clause::Thing => true,
            _ => !token.is(Class::CIRCUMSTANCE | Class::CARRIER) || self.starts_a_name(at),
        };
        counts.then_some(clause)
    }

    /// Whether a word such as "hunting" or "can" begins a name here.
    fn is_no_opening(&self, at: usize) -> bool {
        let before = at.checked_sub(1).map(|before| &self.tokens[before]);
        let is_before_a_noun = self.next(at).is_some_and(|next| {
            next.kind == Kind::Word && !next.is_talk() && !next.is(Class::OPENING)
        });
        let stands_as_a_noun = self.tokens[at].is(Class::ALSO_A_NOUN)
            && before.is_none_or(|it| {
                it.is(Class::ARTICLE | Class::OPINION | Class::FOR | Class::DESIRE)
            });
        self.is_hyphenated(at)
            || (is_before_a_noun && stands_as_a_noun)
            || (self.starts_a_name(at) && before.is_none_or(|before| !before.is(Class::TO)))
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

    /// The noun of the thing's own clause, or failing that its model number or its make.
    fn head(&self, words: &[Counted]) -> (Option<usize>, Thing) {
        let own = words.iter().filter(|word| word.clause == Clause::Thing);
        let own: Vec<_> = own.map(|word| self.tokens[word.at].clone()).collect();
        let index_of =
            |own: &Token<'_>| words.iter().position(|word| self.tokens[word.at].start == own.start);
        let Some(mut head) = title::head(&own, self.vocabulary) else {
            let name = own
                .iter()
                .rfind(|it| it.kind == Kind::Code)
                .or(own.iter().rfind(|it| it.is_noun()));
            return (
                name.and_then(index_of),
                if name.is_some() { Thing::Name } else { Thing::Unnamed },
            );
        };
        // Buyers also put the thing first: "door exterior".
        let count = |at: usize| self.census.counts(&own[at].term);
        if count(head).all >= USUAL
            && count(head).as_head * USUAL < count(head).all
            && let Some(other) =
                (0..head).rfind(|&at| own[at].is_noun() && count(at).as_head * 3 > count(at).all)
        {
            head = other;
        }
        // A "charger iPhone" is a charger. A "battery drill" is a drill, since that is no name.
        let is_a_known_name = !is_common(&own[head], self.vocabulary) && count(head).all > 0;
        if is_a_known_name && own[0].is(Class::ACCESSORY) {
            head = 0;
        }
        let is_a_name = !is_common(&own[head], self.vocabulary)
            || own[head].kind == Kind::Character
            || title::model_after(&own, head).is_some()
            || (own[..head].iter().any(|it| is_only_a_make(it.text))
                && !own[head].is(Class::ACCESSORY));
        (index_of(&own[head]), if is_a_name { Thing::Name } else { Thing::Kind })
    }
}

fn linked_by(token: &Token<'_>) -> Option<Clause> {
    let links = [
        (Class::ASIDE, Clause::Remark),
        (Class::FOR, Clause::Purpose),
        (Class::WITH | Class::IN | Class::THAT, Clause::Detail),
    ];
    links.into_iter().find(|(class, _)| token.is(*class)).map(|(_, clause)| clause)
}
