//! The place that a Want asks for, looked up in the gazetteer and among the catalogue's own.

use std::ops::Range;

use iwant_core::name::{Name, fold};
use iwant_core::rules::{Area, Point};
use iwant_core::text::excerpt;

use super::{Place, Town, town_in};
use crate::token::{Gap, Kind, Token};
use crate::vocabulary::Class;
use crate::{Census, term};

/// The most tokens of a place's name in a title.
const NAME_TOKENS: usize = 6;
/// Towns of one name that a note lists, and that a radius is drawn around.
const NAMESAKES: usize = 6;

/// An area, with what the buyer should know about how it was found.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Sought {
    pub(crate) area: Area,
    /// The words of the title that name it.
    pub(crate) said: String,
    pub(crate) notes: Vec<String>,
}

impl Sought {
    pub(crate) fn named(text: &str, census: &Census) -> Self {
        let (label, mut place) = (excerpt(text, 60), Place::read(&fold(text)));
        let (names, town) = (place.names(), place.town.unwrap_or(Name::EMPTY));
        place.prefer(|it| has_listings(census, town_in(town, it.region)));
        let is_settled = place.possible_regions().len() == 1;
        place.prefer(|it| it.is_major || has_listings(census, town_in(town, it.region)));
        place.towns.truncate(NAMESAKES);

        let mut centres: Vec<_> = place.towns.iter().map(|town| town.centre()).collect();
        if centres.is_empty() {
            centres.extend(own_centre(census, town));
        }
        let regions: Vec<_> = place.possible_regions().iter().map(|it| it.label()).collect();
        let is_known = !centres.is_empty() || names.iter().any(|&name| has_listings(census, name));
        let note = match place.town {
            Some(_) if !is_known => Some(format!(
                "\"{label}\" is no place that we know, and no listing is there. Send a nearby town \
                 with its region, or location.lat and location.lng."
            )),
            Some(_) if !is_settled && !regions.is_empty() => Some(format!(
                "\"{label}\" is ambiguous, and every town of that name counts, such as those in {}. \
                 Add the region to choose one.",
                regions.join("; "),
            )),
            Some(_) if !place.is_qualified() && has_namesakes(&place.towns, town) => {
                Some(format!("\"{label}\" was taken for the one in {}.", regions.join("; ")))
            }
            _ => None,
        };
        Self {
            area: Area { label, names, centres },
            said: String::new(),
            notes: Vec::from_iter(note),
        }
    }

    /// Widens it by another place that would do as well.
    pub(crate) fn or(mut self, other: Self) -> Self {
        self.area.label = format!("{} or {}", self.area.label, other.area.label);
        self.area.names.extend(other.area.names);
        self.area.centres.extend(other.area.centres);
        self.notes.extend(other.notes);
        self
    }
}

fn has_namesakes(chosen: &[&Town], name: Name) -> bool {
    !chosen.is_empty() && super::gazetteer::towns(name).count() > chosen.len()
}

fn has_listings(census: &Census, name: Name) -> bool {
    census.has(&term::place(name))
}

/// Where most listings of a town are that only the catalogue knows.
fn own_centre(census: &Census, town: Name) -> Option<Point> {
    let places = census.starting_with(&format!("{}@", term::place(town)), 50);
    term::point_in(&places.into_iter().max_by_key(|(_, listings)| *listings)?.0)
}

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
    /// Whether the catalogue has listings there.
    pub(crate) fn has_listings(&self, census: &Census) -> bool {
        self.names().into_iter().any(|name| has_listings(census, name))
    }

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
