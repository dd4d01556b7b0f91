//! Wants for something like a thing, and not for the thing.

use iwant_core::Listing;
use iwant_core::name::fold;

use super::clauses::{self, Counted, Phrasing};
use super::title::Title;
use super::wording::{Clause, Exclusion, Thing, Wording};
use crate::token::{self, Gap, Token};
use crate::{Census, Reader, term};

/// The example's kind is the thing, and its other words only rank.
pub(super) fn read_likeness(
    reader: &Reader,
    title: &str,
    example: &Listing,
    census: &Census,
) -> Wording {
    let (text, reading) = (fold(title), reader.read_listing(example));
    let [name, brand, kind] = [Some(&example.title), example.brand.as_ref(), Some(&reading.kind)]
        .map(|it| fold(it.map_or("", |it| it)));
    let mut own = Title::new(&text, reader, census);
    own.read_limits();
    let asked = clauses::read(&own.tokens, &own);
    let named = own.choice(own.tokens.clone(), asked, &[]);
    own.wording.choices.extend(named);
    own.rule_out_the_example();
    let details =
        if own.wording.likeness.take().is_some() { Vec::new() } else { own.tokens.clone() };

    let (mut tokens, mut words) = (Vec::<Token<'_>>::new(), Vec::<Counted>::new());
    let cut = |text| token::tokens(text, &reader.vocabulary);
    let phrases = [
        (cut(&kind), Clause::Thing),
        (details, Clause::Detail),
        (cut(&name), Clause::Purpose),
        (cut(&brand), Clause::Purpose),
    ];
    let head = crate::listing::title::head(&phrases[0].0, &reader.vocabulary)
        .map(|at| phrases[0].0[at].term.clone());
    for (phrase, clause) in phrases {
        for (at, token) in phrase.into_iter().enumerate() {
            let is_new = words.iter().all(|word| tokens[word.at].term != token.term);
            if is_new && (clause == Clause::Thing || !token.is_talk()) {
                words.push(Counted {
                    at: tokens.len(),
                    clause,
                    is_required: clause <= Clause::Detail,
                });
            }
            tokens.push(Token { gap: if at == 0 { Gap::Stop } else { token.gap }, ..token });
        }
    }
    if words.first().is_some_and(|first| first.clause != Clause::Thing) {
        words.iter_mut().for_each(|word| word.clause = Clause::Thing);
    }
    let head = words.iter().position(|word| Some(&tokens[word.at].term) == head.as_ref());
    let mut like = Title::new("", reader, census);
    own.wording.choices =
        Vec::from_iter(like.choice(tokens, Phrasing { words, head, thing: Thing::Like }, &[]));
    for choice in &mut own.wording.choices {
        (choice.gist, choice.gist_of_head) = (reading.gist().into(), reading.gist().into());
    }
    (own.wording.kind, own.wording.identities) = (reading.kind, Vec::new());
    own.finish()
}

impl Title<'_> {
    /// "Like a Lexus RX" is anything but one. Until an example is found, only meaning can tell what.
    pub(super) fn rule_out_the_example(&mut self) {
        let (Some(likeness), Some(named)) =
            (&mut self.wording.likeness, self.wording.choices.first_mut())
        else {
            return;
        };
        (likeness.of, named.thing, named.head) = (named.keywords(), Thing::Need, None);
        let tokens = token::tokens(&likeness.of, &self.reader.vocabulary);
        let term = match &tokens[..] {
            [first, second, ..] => token::pair(first, second).concat(),
            [only] => only.term.to_string(),
            [] => return,
        };
        let (label, unless) = (likeness.of.clone(), vec![term::absent(&term)]);
        self.wording.exclusions.push(Exclusion { label, terms: vec![term], unless });
    }
}
