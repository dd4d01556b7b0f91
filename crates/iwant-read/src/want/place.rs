//! The place that a Want asks for, looked up in the gazetteer and among the catalogue's own.

use iwant_core::name::{Name, fold};
use iwant_core::rules::{Area, Point};
use iwant_core::text::excerpt;

use crate::place::gazetteer::{self, Town};
use crate::place::{Place, town_in};
use crate::{Census, term};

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
    !chosen.is_empty() && gazetteer::towns(name).count() > chosen.len()
}

fn has_listings(census: &Census, name: Name) -> bool {
    census.has(&term::place(name))
}

/// Where most listings of a town are that only the catalogue knows.
fn own_centre(census: &Census, town: Name) -> Option<Point> {
    let places = census.starting_with(&format!("{}@", term::place(town)), 50);
    term::point_in(&places.into_iter().max_by_key(|(_, listings)| *listings)?.0)
}

impl Place {
    /// Whether the catalogue has listings there.
    pub(crate) fn has_listings(&self, census: &Census) -> bool {
        self.names().into_iter().any(|name| has_listings(census, name))
    }
}
