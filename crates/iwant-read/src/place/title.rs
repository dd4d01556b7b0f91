//! A place's name among the words of a title.

use std::ops::Range;

use super::Place;
use crate::token::{Gap, Kind, Token};
use crate::vocabulary::Class;

/// The most tokens of a place's name in a title.
const NAME_TOKENS: usize = 6;

/// The longest name of a place that starts at a token and is not the start of something else, as
/// "Texas" is in "Texas Ave". It is returned with its text, and whether it could be plain words.
pub(crate) fn in_title<'a>(
    tokens: &[Token<'_>],
    start: usize,
    text: &'a str,
    is_known: impl Fn(&Place, bool) -> bool,
) -> Option<(Range<usize>, &'a str)> {
    let is_a_word = |(at, token): &(usize, &Token<'_>)| {
        token.kind == Kind::Word && (*at == 0 || token.gap <= Gap::Space || token.gap == Gap::Comma)
    };
    let words = tokens.get(start..)?.iter().enumerate().take(NAME_TOKENS).take_while(is_a_word);
    (start + 1..=start + words.count()).rev().find_map(|end| {
        let ends_there = tokens.get(end).is_none_or(|next| {
            let is_a_limit = next.is(Class::BELOW | Class::ABOVE | Class::NOT);
            !next.gap.is_close() || next.is_talk() || is_a_limit || next.kind != Kind::Word
        });
        let name = &text[tokens[start].start..tokens[end - 1].end()];
        let (place, last) = (ends_there.then(|| Place::read(name))?, &tokens[end - 1]);
        // "In Portland or" and "near me" end in no state, unless the title ends there.
        let ends_in_talk = last.is_talk()
            && last.gap != Gap::Comma
            && tokens.get(end).is_some_and(|it| it.kind == Kind::Word);
        let is_a_district =
            place.town.is_some() && name.matches(',').count() > usize::from(place.is_qualified());
        let is_plain =
            tokens[start..end].iter().all(|it| !it.class.is_empty() || it.text.len() < 3);
        let is_short_form = tokens[start..end].iter().all(|it| it.class.is_empty());
        (!ends_in_talk
            && !is_a_district
            && (!is_plain || is_short_form)
            && is_known(&place, end - start == 1))
        .then_some((start..end, name))
    })
}

impl Place {
    /// Whether the gazetteer vouches for it: a town with its region, a large town, or a region.
    pub(crate) fn is_well_known(&self) -> bool {
        match self.town {
            Some(_) => self.towns.iter().any(|town| town.is_major || self.is_qualified()),
            None => !self.regions.is_empty(),
        }
    }

    /// Whether it is a town with its region or country.
    pub(crate) fn is_spelt_out(&self) -> bool {
        !self.towns.is_empty() && self.is_qualified()
    }

    /// Whether the gazetteer has it at all.
    pub(crate) fn exists(&self) -> bool {
        !self.towns.is_empty() || self.town.is_none()
    }
}
