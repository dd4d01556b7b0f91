//! Where supply is, and where it must be.

use super::facts::Facts;
use super::prefilter::Prefilter;
use crate::name::Name;

const EARTH_RADIUS_KM: f64 = 6371.0;
/// The side of the cells that listings are placed in: a little over a kilometre.
const CELL_DEGREES: f64 = 0.01;

/// A latitude and a longitude, in degrees.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    /// North of the equator.
    pub lat: f64,
    /// East of Greenwich.
    pub lng: f64,
}

impl Point {
    /// The great-circle distance to another point.
    pub fn km_to(self, other: Self) -> f64 {
        let haversine = |degrees: f64| (degrees.to_radians() / 2.0).sin().powi(2);
        let across = self.lat.to_radians().cos() * other.lat.to_radians().cos();
        let chord = haversine(other.lat - self.lat) + across * haversine(other.lng - self.lng);
        2.0 * EARTH_RADIUS_KM * chord.sqrt().min(1.0).asin()
    }

    /// The middle of the cell around it. Rules see a listing only there, so no series of searches
    /// can place a seller more finely.
    #[must_use]
    pub fn blurred(self) -> Self {
        let middle = |degrees: f64, side: f64| ((degrees / side).floor() + 0.5) * side;
        let lat = middle(self.lat.clamp(-89.999, 89.999), CELL_DEGREES);
        // Meridians meet at the poles, so cells there span more of them.
        let cells = (360.0 / CELL_DEGREES * lat.to_radians().cos()).floor().max(1.0);
        Self { lat, lng: middle((self.lng + 180.0) % 360.0, 360.0 / cells) - 180.0 }
    }
}

/// A place that a Want names, as a reader has looked it up.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Area {
    /// Its name, for reasons.
    pub label: String,
    /// A listing that is [placed](Facts::place_in) under one of these names lies in it.
    pub names: Vec<Name>,
    /// The middle of each town that it can mean.
    pub centres: Vec<Point>,
}

/// An area or a point, with the distance around it that counts.
#[derive(Clone, Debug)]
pub(super) struct Reach {
    pub(super) area: Area,
    /// Without one, a town is its own area.
    pub(super) radius_km: Option<f64>,
    /// Whether a listing that can be shipped may lie anywhere.
    pub(super) unless_shipped: bool,
    /// Whether a listing that does not say where it is stays.
    pub(super) keeps_unplaced: bool,
}

impl Reach {
    /// How far a town is taken to stretch, for a listing that has only coordinates.
    const TOWN_KM: f64 = 10.0;

    pub(super) fn km_to(&self, facts: &Facts) -> Option<f64> {
        let place = facts.place?;
        self.area.centres.iter().map(|centre| centre.km_to(place)).reduce(f64::min)
    }

    /// `None` if the listing does not say where it is.
    pub(super) fn contains(&self, facts: &Facts) -> Option<bool> {
        let places = facts.stated(Facts::PLACE).filter_map(|stated| stated.name);
        let is_named = places.map(|name| self.area.names.contains(&name)).max();
        let has_town = facts.stated(Facts::TOWN).next().is_some();
        let radius = self.radius_km.or((!has_town).then_some(Self::TOWN_KM));
        let is_near = self.km_to(facts).zip(radius).map(|(away, radius)| away <= radius);
        is_named.filter(|_| !self.area.names.is_empty()).max(is_near)
    }

    /// What lies within it passes.
    pub(super) fn prefilter(&self) -> Prefilter {
        let radius = self.radius_km.unwrap_or(Self::TOWN_KM);
        let boxes = self.area.centres.iter().map(|&centre| box_around(centre, radius));
        Prefilter::Any(boxes.chain([Prefilter::naming(Facts::PLACE, &self.area.names)]).collect())
    }
}

/// It is a whole belt near a pole or the date line.
fn box_around(Point { lat, lng }: Point, radius_km: f64) -> Prefilter {
    const MARGIN: f64 = 1.001;
    let angle = radius_km / EARTH_RADIUS_KM * MARGIN;
    let (up, across) = (angle.to_degrees(), (angle.sin() / lat.to_radians().cos()).asin());
    let mut sides = vec![Prefilter::Within("lat", (lat - up).max(-90.0), (lat + up).min(90.0))];
    let across = across.to_degrees();
    if lat.abs() + up < 90.0 && lng.abs() + across < 180.0 {
        sides.push(Prefilter::Within("lng", lng - across, lng + across));
    }
    Prefilter::All(sides)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_is_about_a_kilometre_across_at_any_latitude() {
        for lat in [0.0, 48.7234, -69.65, 85.0] {
            let cell = |lng| Point { lat, lng }.blurred();
            let own = cell(21.2567);
            let next =
                (1..).map(|step| cell(21.2567 + f64::from(step) / 1000.0)).find(|it| *it != own);
            assert!((1.1..1.2).contains(&own.km_to(next.unwrap())), "at {lat}");
            assert!(own.km_to(Point { lat, lng: 21.2567 }) < 0.8);
        }
    }
}
