//! What a title rules out. Only a plain name, set off from the thing's own, filters. Any other
//! negation asks for listings that say the same, and never for what it negates.

use std::ops::Range;

use super::title::Title;
use super::wording::Exclusion;
use crate::term;
use crate::token::{self, Gap, Kind, Token};
use crate::vocabulary::Class;

/// The most words of a name that is ruled out.
const NAME_WORDS: usize = 2;
/// The most names that one title rules out.
const MOST_EXCLUSIONS: usize = 16;

impl Title<'_> {
    pub(super) fn read_negations(&mut self) {
        self.spread_free();
        let mut at = 0;
        while at < self.tokens.len() {
            if !self.tokens[at].is(Class::NOT) {
                at += 1;
            } else if self.is_part_of_a_name(at) {
                let is_a_number_sign = self.tokens[at].is(Class::NO);
                self.tokens[at].class =
                    if is_a_number_sign { Class::GRAMMAR } else { Class::TRAIT };
            } else {
                self.read_negation(at);
            }
        }
    }

    /// In "fat and gluten free" the fat is absent too.
    fn spread_free(&mut self) {
        for at in (0..self.tokens.len()).rev() {
            let is_linked = self.next(at).is_some_and(|next| next.is(Class::CONJUNCTION));
            let next = self.tokens.get(at + 1 + usize::from(is_linked));
            let is_listed = next.is_some_and(|next| {
                let is_free = next.text.ends_with("free") || next.is(Class::FREE);
                next.term.starts_with('!')
                    && is_free
                    && (is_linked || matches!(next.gap, Gap::Join | Gap::Comma))
            });
            if is_listed
                && self.tokens[at].is(Class::SUBSTANCE)
                && self.names_a_thing_besides(at..at + 1)
            {
                make_absent(&mut self.tokens[at]);
                self.tokens[at].class |= Class::FREE;
            }
        }
    }

    /// As in "No. 4", "7.5 no. heel" and "Nothing Phone".
    fn is_part_of_a_name(&self, at: usize) -> bool {
        let token = &self.tokens[at];
        let is_a_number = |token: &Token<'_>| token.quantity().is_some_and(|it| it.unit.is_none());
        if token.is(Class::NO) {
            let is_abbreviated = self.text[token.end()..].starts_with('.');
            return self.next(at).is_some_and(is_a_number)
                || (is_abbreviated && self.previous(at).is_some_and(is_a_number))
                || self.next(at).is_none();
        }
        let names = self.next(at).is_some_and(|next| !next.is_talk()) && self.is_known_pair(at + 1);
        !token.is(Class::WITHOUT) && !token.text.contains([' ', '\'']) && names
    }

    fn read_negation(&mut self, at: usize) {
        // After "no" comes a noun, even one such as "show".
        let carriers = if self.tokens[at].is(Class::NO) { Class::ARTICLE } else { Class::CARRIER };
        let is_carried =
            |&next: &usize| self.tokens[next].is(carriers) && !self.tokens[next].is(Class::LENIENT);
        let carriers = self.on_from(at + 1).take_while(is_carried).count();
        let start = at + 1 + carriers;
        let end = self.end_of_scope(start);
        let first = self.on_from(start).next().map(|first| &self.tokens[first]);
        let is_needless =
            self.tokens[at + 1..start].iter().any(|it| it.is(Class::DESIRE) && !it.is(Class::WILL));
        if first.is_some_and(|it| it.text == "only") {
            return self.take_out(at..start + 1);
        } else if first.is_some_and(|it| it.is(Class::LENIENT)) || is_needless {
            let end = if self.names_a_thing_besides(at..end) { end.max(start + 1) } else { start };
            return self.take_out(at..end.min(self.tokens.len()));
        }
        // "Can't live without X" asks for X.
        let second = self.on_from(start).take(2).find(|&next| self.tokens[next].is(Class::WITHOUT));
        if let Some(second) = second.filter(|_| !self.tokens[at].is(Class::WITHOUT | Class::NO)) {
            return self.take_out(at..second + 1);
        }

        let (names, end) = self.names_from(start, end);
        let is_set_off = self.previous(at).is_none_or(|before| before.is_talk());
        let may_be_a_name = self.tokens[at].is(Class::NO) && !is_set_off;
        let is_plain = |name: &Range<usize>| self.is_a_plain_name(at, name, may_be_a_name);
        let is_no_name =
            self.names_a_thing_besides(at..end) || !self.tokens[at].is(Class::NO | Class::WITHOUT);
        if self.names_a_thing_besides(at..end) && names.iter().any(is_plain) {
            let plain: Vec<_> = names.into_iter().filter(is_plain).collect();
            plain.into_iter().for_each(|name| self.rule_out(name));
            self.take_out(at..end);
        } else if start < end
            && !self.tokens[start].is_talk()
            && (self.tokens[at].is(Class::NO) || !is_no_name)
        {
            self.ask_for_absence(at, start);
        } else if self.names_a_thing_besides(at..end) {
            self.take_out(at..end.max(at + 1));
        } else {
            // "Not too heavy laptop" still names a thing, after what it negates.
            let negated = (start..end).find(|&word| !self.tokens[word].is(Class::GRAMMAR));
            self.take_out(at..negated.map_or(start, |word| word + 1));
        }
    }

    /// Whether the words that a negation is about are something that a listing can be said to have.
    fn is_a_plain_name(&self, negation: usize, name: &Range<usize>, may_be_a_name: bool) -> bool {
        let (not, words) = (&self.tokens[negation], &self.tokens[name.clone()]);
        let is_bare = name.start == negation + 1 && !not.is(Class::NO);
        // "Won't rust" and "not tested on animals" say what the thing does, or has undergone.
        let is_a_verb = is_bare
            && not.text.replace('\'', "").ends_with("nt")
            && !not.text.starts_with(['i', 'a']);
        let goes_on = is_bare
            && not.text == "not"
            && self.next(name.end.max(1) - 1).is_some_and(|it| it.is(Class::IN));
        let is_short = match words {
            [_] => true,
            // "No slip soles" may be soles, and "without disturbing others" names nothing.
            [first, _] => {
                !may_be_a_name
                    && (first.is(Class::TRAIT)
                        || first.text.ends_with("ed")
                        || !(not.is(Class::NO) || first.text.ends_with("ing")))
            }
            _ => false,
        };
        is_short
            && !is_a_verb
            && !goes_on
            && !words.iter().any(|it| it.is_talk() || it.is(Class::EXCESS))
    }

    fn names_a_thing_besides(&self, tokens: Range<usize>) -> bool {
        self.names_a_thing(0..tokens.start)
            || self.names_a_thing(tokens.end.min(self.tokens.len())..self.tokens.len())
    }

    /// Where the words end that a negation before them is about.
    fn end_of_scope(&self, start: usize) -> usize {
        let goes_on = |&at: &usize| {
            let token = &self.tokens[at];
            // "Not black and waterproof" negates one word, and "not black and white" two.
            let is_parallel = || {
                at > start
                    && self.next(at).is_some_and(|next| self.are_alike(&self.tokens[at - 1], next))
            };
            token.gap != Gap::Hole
                && !token.is(Class::NOT)
                && (at == start || !token.is(Class::LINK))
                && (!token.is(Class::AND) || is_parallel())
        };
        start + self.on_from(start).take_while(goes_on).count()
    }

    fn are_alike(&self, one: &Token<'_>, other: &Token<'_>) -> bool {
        let is_a_brand = |it: &Token<'_>| {
            it.is_noun()
                && self.vocabulary().is_english
                && !self.vocabulary().is_in_dictionary(&it.term)
        };
        (one.class & other.class)
            .is(Class::COLOR | Class::MATERIAL | Class::SUBSTANCE | Class::SIZE)
            || (is_a_brand(one) && is_a_brand(other))
    }

    /// The names in a negation's scope, and where they end: "Ryobi, Hart or Bauer" goes on past commas.
    fn names_from(&self, start: usize, mut end: usize) -> (Vec<Range<usize>>, usize) {
        let mut listed = end;
        while self
            .tokens
            .get(listed)
            .is_some_and(|next| next.gap == Gap::Comma && !next.is(Class::NOT | Class::LINK))
        {
            let (first, next) = (listed, self.end_of_scope(listed + 1));
            let has_or = self.tokens[first..next].iter().any(|token| token.is(Class::OR));
            let is_alike = next == first + 1
                && start < end
                && self.are_alike(&self.tokens[start], &self.tokens[first]);
            if next - first > NAME_WORDS && !has_or {
                break;
            }
            listed = next;
            if has_or || is_alike {
                end = listed;
            }
        }
        let (mut names, mut first) = (Vec::new(), start);
        for at in start..=end {
            let token = self.tokens[..end].get(at);
            if token
                .is_none_or(|it| it.is(Class::CONJUNCTION) || (at > first && it.gap >= Gap::Join))
            {
                names.push(first..at);
                first = at;
            }
            if at == first && token.is_some_and(|it| it.is(Class::CONJUNCTION | Class::ARTICLE)) {
                first += 1;
            }
        }
        // "Not the black one" rules out black.
        for name in &mut names {
            let last = self.tokens[name.clone()].last().filter(|_| name.len() > 1);
            name.end -= usize::from(last.is_some_and(|it| it.term == "1" || it.is(Class::VAGUE)));
        }
        (names, end)
    }

    fn rule_out(&mut self, name: Range<usize>) {
        let (label, words) = (self.said(name.clone()), &self.tokens[name.clone()]);
        let term = match words {
            [first, second] => token::pair(first, second).concat(),
            _ => words[0].measure().unwrap_or(words[0].term.to_string()),
        };
        // A "tub without tub surround" is still a tub.
        let is_wanted =
            self.tokens.iter().enumerate().any(|(at, it)| it.term == term && !name.contains(&at));
        let mut absent = Token { gap: Gap::Stop, ..words[0].clone() };
        make_absent(&mut absent);
        let spelt = self.vocabulary().absences.iter().map(|it| it.replace('_', &words[0].term));
        let unless = spelt.chain([absent.term.to_string()]).collect();
        if !is_wanted && self.wording.exclusions.len() < MOST_EXCLUSIONS {
            let synonyms = self.vocabulary().synonyms(&term).iter().filter(|it| it.is_exact);
            let terms =
                synonyms.map(|synonym| synonym.term.clone()).chain([term.clone()]).collect();
            self.note(format!(
                "The title rules out \"{label}\", so listings that name it are left out."
            ));
            self.wording.exclusions.push(Exclusion { label, terms, unless });
        }
        if self.census.has(&absent.term) {
            self.hoped_for.push(absent);
        }
    }

    /// Makes one word of "no parking", which only a listing that says the same has.
    fn ask_for_absence(&mut self, negation: usize, word: usize) {
        let (first, mut absent) = (self.tokens[negation].clone(), self.tokens[word].clone());
        make_absent(&mut absent);
        let text = &self.text[first.start..absent.end()];
        let said = self.said(negation..word + 1);
        if !self.census.has(&absent.term) {
            self.note(format!(
                "\"{said}\" may be part of a name, so it rules nothing out. To rule it out, write \
                 \"without\" after the thing, or send a rule."
            ));
        }
        self.tokens.splice(
            negation..=word,
            [Token { text, gap: first.gap, start: first.start, ..absent }],
        );
    }
}

fn make_absent(token: &mut Token<'_>) {
    (token.term, token.kind, token.class) =
        (term::absent(&token.term).into(), Kind::Word, Class::TRAIT);
}
