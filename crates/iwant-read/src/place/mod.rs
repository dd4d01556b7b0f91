//! Reading a place's name: a town, a region, a country, or a town with either after it.

pub(crate) mod gazetteer;
mod title;

use iwant_core::Listing;
use iwant_core::name::{Name, fold, words};
use iwant_core::rules::Point;

pub(crate) use self::gazetteer::EDITION;
use self::gazetteer::{Region, Town};
pub(crate) use self::title::in_title;

/// The most words of a region's or a country's name.
const QUALIFIER_WORDS: usize = 4;
/// A listing's town is the gazetteer's of that name if their coordinates are this close.
const SAME_TOWN_KM: f64 = 60.0;
/// Words of a place's name that are read.
const MOST_WORDS: usize = 16;

/// What a text says about a place.
#[derive(Debug, Default)]
pub(crate) struct Place {
    pub(crate) town: Option<Name>,
    /// The gazetteer's towns that it can be.
    pub(crate) towns: Vec<&'static Town>,
    /// The regions that it can mean, if it names one.
    regions: Vec<&'static Region>,
    country: Option<&'static str>,
}

impl Place {
    /// Reads a folded name. Of the ways to split it, the first that the gazetteer knows counts.
    pub(crate) fn read(text: &str) -> Self {
        let parts = text.split([',', ';', '(', '/']).map(|part| {
            words(part).filter(|word| !word.contains(char::is_numeric)).collect::<Vec<_>>()
        });
        let parts: Vec<_> = parts.filter(|part| !part.is_empty()).take(MOST_WORDS).collect();
        let all = parts.concat();
        let all = &all[..all.len().min(MOST_WORDS)];
        let by_its_text = || Self { town: Some(Name::EMPTY.and(text)), ..Self::default() };
        if all.is_empty() {
            // It may be a postal code.
            return by_its_text();
        }
        let starts = parts.iter().scan(0, |at, part| Some(std::mem::replace(at, *at + part.len())));
        let starts: Vec<_> = starts.filter(|&start| start < all.len()).collect();

        let mut guess = None;
        for end in (all.len().saturating_sub(2 * QUALIFIER_WORDS)..=all.len()).rev() {
            let Some(mut place) = Self::qualifier(&all[end..]) else { continue };
            let Some(&start) = starts.iter().rfind(|&&start| start < end) else {
                return place;
            };
            place.name_town(&all[start..end]);
            // "Texas" is a state, though it is a town too. "New York" and "Portland" are towns.
            let wider = Self::qualifier(&all[start..]).filter(|_| end == all.len());
            let outranks = |wider: &Self, town: &Town| {
                let is_obscure =
                    wider.country.is_none() && !wider.regions.iter().any(|it| it.is_large);
                town.is_major && (is_obscure || wider.regions.contains(&town.region))
            };
            let is_a_town = wider.is_none_or(|wider| {
                start == 0 && place.towns.iter().any(|it| outranks(&wider, it))
            });
            if !place.towns.is_empty() && is_a_town {
                return place;
            } else if guess.is_none() || starts.contains(&end) {
                guess = Some((place, start..end));
            }
        }
        let Some((mut place, name)) = guess else {
            return by_its_text();
        };
        // "Berlin Mitte" lies in Berlin, where "Austin Street" is no town at all.
        if text.contains('-') && name.len() > 1 {
            let whole = place.town;
            place.name_town(&all[name.start..=name.start]);
            place.town = place.town.filter(|_| !place.towns.is_empty()).or(whole);
        }
        place
    }

    /// Reads a region, a country, both or nothing.
    fn qualifier(words: &[&str]) -> Option<Self> {
        let (regions, country) = (gazetteer::regions(words), gazetteer::country(words));
        if words.is_empty() || !regions.is_empty() || country.is_some() {
            return Some(Self { regions, country, ..Self::default() });
        }
        (1..words.len()).find_map(|at| {
            let (mut regions, country) =
                (gazetteer::regions(&words[..at]), gazetteer::country(&words[at..])?);
            regions.retain(|region| region.country == country);
            (!regions.is_empty()).then(|| Self { regions, ..Self::default() })
        })
    }

    fn name_town(&mut self, words: &[&str]) {
        let name = gazetteer::town_name(words);
        let is_within = |town: &&Town| {
            !self.is_qualified()
                || self.regions.contains(&town.region)
                || self.country == Some(town.region.country)
        };
        (self.town, self.towns) = (Some(name), gazetteer::towns(name).filter(is_within).collect());
    }

    pub(crate) fn is_qualified(&self) -> bool {
        !self.regions.is_empty() || self.country.is_some()
    }

    /// Keeps the towns that pass a test, if any does.
    pub(crate) fn prefer(&mut self, is_likely: impl Fn(&Town) -> bool) {
        if self.towns.iter().any(|town| is_likely(town)) {
            self.towns.retain(|town| is_likely(town));
        }
    }

    /// The regions that it may lie in.
    pub(crate) fn possible_regions(&self) -> Vec<&'static Region> {
        let mut regions: Vec<_> = self.towns.iter().map(|town| town.region).collect();
        regions.dedup();
        if regions.is_empty() { self.regions.clone() } else { regions }
    }

    /// The names of which a listing that lies here has one.
    pub(crate) fn names(&self) -> Vec<Name> {
        let regions = self.possible_regions().into_iter();
        match self.town {
            Some(town) if self.is_qualified() && regions.len() > 0 => {
                regions.map(|region| town_in(town, region)).collect()
            }
            Some(town) => vec![town],
            None => regions.map(Region::id).chain(self.country.map(country_id)).collect(),
        }
    }
}

pub(crate) fn town_in(town: Name, region: &Region) -> Name {
    town.and(&region.id().number().to_string())
}

fn country_id(code: &str) -> Name {
    Name::of("country").and(code)
}

/// Where a listing is.
#[derive(Debug, Default)]
pub(crate) struct Whereabouts {
    /// Every name that a Want for a place around it may have.
    pub(crate) names: Vec<Name>,
    pub(crate) names_its_town: bool,
    /// The middle of its town.
    pub(crate) centre: Option<Point>,
    /// Its town, if the gazetteer lacks that.
    pub(crate) unknown_town: Option<Name>,
}

impl Whereabouts {
    pub(crate) fn of(listing: &Listing) -> Option<Self> {
        let location = listing.location.as_ref()?;
        let point = location.lat.zip(location.lng).map(|(lat, lng)| Point { lat, lng }.blurred());
        let text = location.text.as_deref().map(fold).unwrap_or_default();
        let mut place =
            if text.is_empty() { point.map(|_| Place::default())? } else { Place::read(&text) };
        if let Some(point) = point {
            place.towns.retain(|town| town.centre().km_to(point) < SAME_TOWN_KM);
            if !place.is_qualified() {
                place.regions.extend(gazetteer::region_at(point));
            }
        }
        place.prefer(|town| listing.price_currency.is_used_in(town.region.country));
        place.prefer(|town| town.is_major);

        let regions = place.possible_regions();
        let towns =
            place.towns.iter().filter_map(|town| gazetteer::whole_of(town)).chain(place.town);
        let mut names: Vec<_> = towns.collect();
        for town in names.clone() {
            names.extend(regions.iter().map(|region| town_in(town, region)));
        }
        if let [region] = regions[..] {
            names.push(region.id());
        }
        let countries = regions.iter().map(|region| region.country);
        let country = countries.clone().min().filter(|&it| Some(it) == countries.max());
        names.extend(country.or(place.country).map(country_id));
        // A district before the town, or a postal code.
        let parts = text.split(',').rev().skip(1).map(|part| Name::EMPTY.and(part));
        let codes = words(&text).filter(|word| word.len() > 3 && word.contains(char::is_numeric));
        names.extend(parts.chain(codes.map(|code| Name::EMPTY.and(code))).take(MOST_WORDS));
        names.sort_unstable();
        names.dedup();
        Some(Self {
            names,
            names_its_town: place.town.is_some(),
            centre: place.towns.first().filter(|_| regions.len() == 1).map(|town| town.centre()),
            unknown_town: place.town.filter(|_| place.towns.is_empty()),
        })
    }
}

#[cfg(test)]
mod tests {
    use iwant_core::{Amount, Currency};
    use serde_json::json;

    use super::*;

    fn lies_in(location: serde_json::Value, sought: &str) -> bool {
        let mut listing = Listing::new("1", "Flat", Amount(1), Currency::USD);
        listing.location = serde_json::from_value(location).unwrap();
        let names = Whereabouts::of(&listing).unwrap().names;
        Place::read(&fold(sought)).names().iter().any(|name| names.contains(name))
    }

    #[test]
    fn a_listing_lies_in_its_town_region_and_country_under_any_name() {
        for (text, within, outside) in [
            (
                "Portland, OR",
                "Portland|portland oregon|Oregon|USA|Portland, OR, US",
                "Portland, Maine|Maine",
            ),
            ("St. Louis, MO 63101", "Saint Louis|st louis missouri|63101", "Louis|Texas"),
            (
                "Brooklyn, NY",
                "NYC|New York|New York, NY|New York State|Brooklyn",
                "Brooklyn, OH|Queens",
            ),
            ("Buffalo, New York", "NY|New York State", "New York|NYC"),
            ("12 Texas Ave, Shreveport, LA", "Shreveport|Louisiana", "Texas|Los Angeles"),
            ("München", "Munich|Munich, Germany|Bavaria|Deutschland", "Berlin"),
            ("Berlin-Mitte", "Berlin", "Hamburg"),
            ("Košice", "kosice|Slovakia", "Bratislava"),
            ("Tiny Hollow, KS", "Tiny Hollow|Tiny Hollow, Kansas|Kansas", "Tiny Hollow, TX"),
        ] {
            for (places, expected) in [(within, true), (outside, false)] {
                for place in places.split('|') {
                    assert_eq!(
                        lies_in(json!({"text": text}), place),
                        expected,
                        "{text} in {place}"
                    );
                }
            }
        }
    }

    #[test]
    fn coordinates_tell_the_region() {
        let in_maine = json!({"text": "Portland", "lat": 43.66, "lng": -70.26});
        assert!(lies_in(in_maine.clone(), "Portland, ME") && !lies_in(in_maine, "Portland, OR"));
        assert!(lies_in(json!({"lat": 30.27, "lng": -97.74}), "Texas"));
    }
}
