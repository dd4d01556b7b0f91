//! The world's towns of a thousand people or more, from GeoNames (<https://www.geonames.org>,
//! CC BY 4.0). They are read when a place is first looked up.

use std::sync::LazyLock;

use iwant_core::name::{Name, country_code, fold, words};
use iwant_core::rules::Point;
use rustc_hash::FxHashMap;

use crate::vocabulary::entries;

const TOWNS: &str = include_str!(concat!(env!("OUT_DIR"), "/towns.tsv"));
const REGIONS: &str = include_str!(concat!(env!("OUT_DIR"), "/regions.tsv"));
const OTHER_NAMES: &str = include_str!("names.txt");

/// Differs between gazetteers that place a listing differently.
pub(crate) const EDITION: (usize, usize, &str) = (TOWNS.len(), REGIONS.len(), OTHER_NAMES);

static ALL_REGIONS: LazyLock<Vec<Region>> =
    LazyLock::new(|| REGIONS.lines().filter_map(Region::read).collect());
static REGIONS_BY_NAME: LazyLock<FxHashMap<Name, Vec<&Region>>> = LazyLock::new(|| {
    let mut by_name = FxHashMap::<_, Vec<_>>::default();
    for region in ALL_REGIONS.iter() {
        let names = [region.name, region.abbreviation].into_iter().filter(|it| !it.is_empty());
        names.for_each(|name| by_name.entry(Name::of(name)).or_default().push(region));
    }
    by_name
});
/// In order of name.
static ALL_TOWNS: LazyLock<Vec<Town>> = LazyLock::new(|| {
    let mut towns: Vec<_> = TOWNS.lines().filter_map(Town::read).collect();
    towns.sort_by_key(|town| town.name);
    towns
});
/// By whole degrees.
static TOWNS_BY_CELL: LazyLock<FxHashMap<(i16, i16), Vec<&Town>>> = LazyLock::new(|| {
    let mut cells = FxHashMap::<_, Vec<_>>::default();
    ALL_TOWNS.iter().for_each(|town| cells.entry(cell(town.centre())).or_default().push(town));
    cells
});
static USUAL_NAMES: LazyLock<FxHashMap<(&str, Name), &str>> = LazyLock::new(|| {
    let usual = |(section, entry): (_, &'static str)| {
        entry.split_once('>').map(|(other, usual)| ((section, Name::of(other)), usual))
    };
    entries(OTHER_NAMES).filter_map(usual).collect()
});

/// A state, province or the like.
#[derive(Debug, PartialEq)]
pub(crate) struct Region {
    /// Its ISO 3166 code.
    pub(super) country: &'static str,
    name: &'static str,
    abbreviation: &'static str,
    /// It has many towns.
    pub(super) is_large: bool,
}

#[derive(Debug)]
pub(crate) struct Town {
    name: Name,
    pub(crate) region: &'static Region,
    centre: [f32; 2],
    /// Among its country's largest.
    pub(crate) is_major: bool,
}

impl Region {
    fn read(line: &'static str) -> Option<Self> {
        let mut fields = line.split('\t');
        let (country, name, abbreviation) = (fields.next()?, fields.next()?, fields.next()?);
        Some(Self { country, name, abbreviation, is_large: fields.next()? == "1" })
    }

    /// What listings are placed under.
    pub(super) fn id(&self) -> Name {
        Name::of("region").and(self.country).and(self.name).and(self.abbreviation)
    }

    /// As people write it after a town.
    pub(crate) fn label(&self) -> String {
        match self.abbreviation {
            "" => format!("{}, {}", self.name, self.country),
            abbreviation => abbreviation.into(),
        }
    }
}

impl Town {
    fn read(line: &str) -> Option<Self> {
        let mut fields = line.split('\t');
        let name = spelt_out(words(&fold(fields.next()?)));
        let region = ALL_REGIONS.get(fields.next()?.parse::<usize>().ok()?)?;
        let centre = [fields.next()?.parse().ok()?, fields.next()?.parse().ok()?];
        Some(Self { name, region, centre, is_major: fields.next()? == "1" })
    }

    pub(crate) fn centre(&self) -> Point {
        Point { lat: self.centre[0].into(), lng: self.centre[1].into() }
    }
}

/// The name under which the gazetteer would have a town.
pub(super) fn town_name(words: &[&str]) -> Name {
    let name = spelt_out(words.iter().copied());
    usual("towns", name).map_or(name, Name::of)
}

pub(crate) fn towns(name: Name) -> impl Iterator<Item = &'static Town> {
    let first = ALL_TOWNS.partition_point(|town| town.name < name);
    ALL_TOWNS[first..].iter().take_while(move |town| town.name == name)
}

/// The town of which this one is a part.
pub(super) fn whole_of(town: &Town) -> Option<Name> {
    let whole = Name::of(usual("parts", town.name)?);
    towns(whole).any(|it| it.region == town.region).then_some(whole)
}

pub(super) fn regions(words: &[&str]) -> Vec<&'static Region> {
    let name = Name::EMPTY.and(&words.concat());
    let names = [Some(name), usual("regions", name).map(Name::of)];
    let found = names.into_iter().flatten().filter_map(|name| REGIONS_BY_NAME.get(&name));
    let mut found: Vec<_> = found.flatten().copied().collect();
    found.dedup();
    found
}

pub(super) fn country(words: &[&str]) -> Option<&'static str> {
    let name = words.concat();
    country_code(usual("countries", Name::EMPTY.and(&name)).unwrap_or(&name))
}

/// The region of the nearest town within the same degree of latitude and longitude.
pub(super) fn region_at(point: Point) -> Option<&'static Region> {
    let away = |town: &Town| (town.centre().lat - point.lat).hypot(town.centre().lng - point.lng);
    let nearest =
        TOWNS_BY_CELL.get(&cell(point))?.iter().min_by(|a, b| away(a).total_cmp(&away(b)));
    nearest.map(|town| town.region)
}

fn cell(point: Point) -> (i16, i16) {
    (point.lat.floor() as i16, point.lng.floor() as i16)
}

fn usual(section: &'static str, name: Name) -> Option<&'static str> {
    USUAL_NAMES.get(&(section, name)).copied()
}

fn spelt_out<'a>(words: impl Iterator<Item = &'a str>) -> Name {
    words.fold(Name::EMPTY, |name, word| {
        let is_short = word.len() <= 3;
        name.and(is_short.then(|| usual("words", Name::EMPTY.and(word))).flatten().unwrap_or(word))
    })
}
