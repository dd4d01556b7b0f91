//! Reading a Want's title. Each step takes its words out and leaves the rest to the next: limits,
//! negations, a place, and then the thing itself.

mod bounds;
mod choices;
mod clauses;
mod figure;
mod forms;
mod gist;
mod likeness;
mod named;
mod negation;
mod place;
mod rules;
mod several;
mod subject;
mod title;
mod wording;

use iwant_core::Listing;
use iwant_core::name::fold;
use iwant_core::rules::vehicles::is_only_a_make;

use self::clauses::{Counted, Phrasing};
pub use self::forms::{Fidelity, Form};
use self::likeness::read_likeness;
pub use self::rules::Setting;
use self::title::Title;
pub use self::wording::{Choice, Clause, Exclusion, Likeness, Nature, Thing, Word, Wording};
use crate::listing::title::{is_common, is_extended};
use crate::token::{self, Gap, Kind, Token};
use crate::vocabulary::Class;
use crate::{Census, Reader, term};

/// Words that are kept of one choice.
const MOST_WORDS: usize = 32;
/// Words of a description that count, as remarks.
const DESCRIPTION_WORDS: usize = 4;

impl Reader {
    /// Reads a Want for things like a listing. Its title may add limits and details.
    pub fn read_likeness(&self, title: &str, example: &Listing, census: &Census) -> Wording {
        read_likeness(self, title, example, census)
    }

    /// Reads what a Want's words ask for. Its rules follow from [`Self::read_rules`].
    pub fn read_title(&self, title: &str, description: &str, census: &Census) -> Wording {
        read(self, title, description, census)
    }
}

fn read(reader: &Reader, title: &str, description: &str, census: &Census) -> Wording {
    let (text, description) = (fold(title), fold(description));
    let mut title = Title::new(&text, reader, census);
    title.wording.identities.push(term::title(&text));
    title.read_limits();
    let described = title.telling_words(&description);
    for tokens in choices::of(&title) {
        let phrasing = clauses::read(&tokens, &title);
        if title.wording.choices.is_empty() {
            title.wording.several_things = several::things(&title, &tokens, &phrasing.words);
        }
        let choice = title.choice(tokens, phrasing, &described);
        title.wording.choices.extend(choice);
    }
    title.rule_out_the_example();
    title.finish()
}

impl<'a> Title<'a> {
    /// Reads all but the thing.
    fn read_limits(&mut self) {
        self.wording
            .currencies
            .extend(self.vocabulary().currencies_in(self.text).unwrap_or_default());
        self.read_place();
        self.read_bounds();
        self.read_negations();
        self.read_order_and_likeness();
        self.read_named_values();
    }

    /// The description's first words that the catalogue knows and the title lacks.
    fn telling_words(&self, description: &'a str) -> Vec<Token<'a>> {
        let mut described = Title::new(description, self.reader, self.census);
        described.read_negations();
        let counted = clauses::read(&described.tokens, self).words.into_iter();
        let telling = counted.map(|word| &described.tokens[word.at]).filter(|token| {
            let is_new = self.tokens.iter().all(|known| known.term != token.term);
            is_new && !token.is_talk() && self.census.has(&token.term)
        });
        telling.take(DESCRIPTION_WORDS).map(|it| Token { gap: Gap::Stop, ..it.clone() }).collect()
    }

    fn choice(
        &mut self,
        mut tokens: Vec<Token<'a>>,
        phrasing: Phrasing,
        described: &[Token<'a>],
    ) -> Option<Choice> {
        let Phrasing { mut words, mut head, thing } = phrasing;
        words.first()?;
        if self.wording.kind.is_empty() {
            self.wording.kind = self.kind(&tokens, &words, head);
        }
        self.note_sku(&tokens, &words);
        self.note_vehicle(&tokens, &words);
        for token in described.iter().chain(&self.hoped_for) {
            words.push(Counted { at: tokens.len(), clause: Clause::Remark, is_required: false });
            tokens.push(token.clone());
        }
        words.truncate(MOST_WORDS);
        head.take_if(|head| *head >= MOST_WORDS);

        let is_accessory = head.is_some_and(|head| tokens[words[head].at].is(Class::ACCESSORY));
        let is_generic = head.is_some_and(|head| tokens[words[head].at].is(Class::GENERIC));
        let read = |(index, &Counted { at, clause, is_required }): (usize, &Counted)| {
            let forms = forms::of(&tokens, at, &words, self.vocabulary(), self.census);
            Word {
                label: tokens[at].text.into(),
                clause,
                nature: nature(&tokens[at]),
                is_required,
                names_the_kind: Some(index) == head
                    || (is_generic && Some(index + 1) == head && tokens[at].kind == Kind::Word),
                narrows_the_kind: Some(index + 1) == head
                    && thing == Thing::Kind
                    && tokens[at].is_noun()
                    && is_common(&tokens[at], self.vocabulary()),
                is_extended: is_extended(&tokens, at),
                is_set_off: tokens[at].gap == Gap::Dash,
                listings: forms.listings,
                correction: forms.correction,
                forms: forms.forms.into(),
            }
        };
        let read: Vec<_> = words.iter().enumerate().map(read).collect();
        let gist = match thing {
            // A model for English finds all Chinese alike.
            _ if self.vocabulary().is_english
                && tokens.iter().any(|it| it.kind == Kind::Character) =>
            {
                String::new()
            }
            Thing::Need => gist::of_a_need(&tokens, &words),
            _ => gist::of_a_thing(&tokens, &words, &read, thing),
        };
        let own_word = head.filter(|_| thing == Thing::Kind).map(|head| &read[head]);
        let gist_of_head = own_word.map_or(&*gist, Word::spelling).to_owned();
        let is_head_certain = head.is_some_and(|head| {
            thing == Thing::Kind
                && (is_accessory || self.ends_a_name(&tokens, words[head].at, &read[head]))
        });
        Some(Choice { words: read, head, thing, gist, gist_of_head, is_accessory, is_head_certain })
    }

    /// Whether a noun is the thing beyond doubt: shops write it after the same word, or it is a
    /// proper word for something that this one does not sell.
    fn ends_a_name(&self, tokens: &[Token<'_>], at: usize, noun: &Word) -> bool {
        let follows = |before| self.census.has(&token::pair(before, &tokens[at]).concat());
        noun.listings == 0 || token::previous(tokens, at).is_some_and(follows)
    }

    fn kind(&self, tokens: &[Token<'_>], words: &[Counted], head: Option<usize>) -> String {
        let own = words.iter().filter(|word| word.clause == Clause::Thing);
        let mut own: Vec<_> = own.map(|word| &tokens[word.at]).collect();
        if let Some(head) =
            head.map(|head| &tokens[words[head].at]).filter(|it| it.kind != Kind::Character)
        {
            let is_broad = head.is(Class::GENERIC | Class::ACCESSORY)
                || self.census.counts(&head.term).as_head > 0;
            let at = own.iter().position(|token| token.start == head.start).unwrap_or_default();
            let before = own[..at]
                .last()
                .copied()
                .filter(|it| is_broad && it.is_noun() && is_common(it, self.vocabulary()));
            own = before.filter(|it| !is_only_a_make(it.text)).into_iter().chain([head]).collect();
        }
        let spell = |token: &&Token<'_>| match token.kind {
            Kind::Character => token.text.to_owned(),
            Kind::Word if self.vocabulary().is_english && !token.term.starts_with('!') => {
                format!(" {}", token.term)
            }
            _ => format!(" {}", token.text),
        };
        own.iter().map(spell).collect::<String>().trim().to_owned()
    }

    /// A title that is nothing but a code may be a seller's id.
    fn note_sku(&mut self, tokens: &[Token<'_>], words: &[Counted]) {
        let (first, last) = (&tokens[words[0].at], &tokens[words[words.len() - 1].at]);
        let code = self.text.get(first.start..last.end()).unwrap_or_default();
        if !code.contains(' ') || words.iter().all(|word| !tokens[word.at].is_noun()) {
            self.wording.identities.extend(term::sku(code));
        }
    }
}

fn nature(token: &Token<'_>) -> Nature {
    match token.kind {
        Kind::Code => Nature::Code,
        Kind::Number(quantity) if quantity.unit.is_some() => Nature::Measure,
        Kind::Word if token.is(Class::VAGUE) || token.text.len() == 1 => Nature::Vague,
        _ if token.is_noun() => Nature::Noun,
        _ if token.is(Class::COLOR | Class::MATERIAL | Class::SIZE) => Nature::Look,
        _ => Nature::Property,
    }
}
