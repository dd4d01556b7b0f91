//! The units that quantities are read in.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

/// What a unit measures. Quantities compare only within one dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Dimension {
    Length,
    Distance,
    Area,
    Volume,
    Weight,
    Torque,
    Voltage,
    Current,
    Charge,
    Power,
    Heat,
    Light,
    Pressure,
    Frequency,
    Rotation,
    Storage,
    Temperature,
    Persons,
    Seasons,
    Rooms,
    Loudness,
    Pixels,
}

/// A unit of measurement.
#[derive(Debug, PartialEq)]
pub struct Unit {
    /// What it measures.
    pub dimension: Dimension,
    /// How it is written for people.
    pub symbol: &'static str,
    /// Its size in the dimension's base unit.
    factor: f64,
    /// Folded and without punctuation, with spaces between them.
    spellings: &'static str,
}

const fn unit(
    dimension: Dimension,
    symbol: &'static str,
    factor: f64,
    spellings: &'static str,
) -> Unit {
    Unit { dimension, symbol, factor, spellings }
}

#[rustfmt::skip]
static UNITS: &[Unit] = {
    use Dimension::*;
    &[
        unit(Length, "mm", 1.0, "mm millimeter millimeters millimetre millimetres"),
        unit(Length, "cm", 10.0, "cm centimeter centimeters centimetre centimetres"),
        unit(Length, "m", 1000.0, "m meter meters metre metres"),
        unit(Length, "in", 25.4, "in inch inches inchs zoll \" ''"),
        unit(Length, "ft", 304.8, "ft foot feet '"),
        unit(Length, "yd", 914.4, "yd yds yard yards"),
        unit(Distance, "km", 1.0, "km kms kilometer kilometers kilometre kilometres"),
        unit(Distance, "miles", 1.609_344, "mi mile miles"),
        unit(Area, "m²", 1.0, "m2 sqm squaremeter squaremeters squaremetre squaremetres"),
        unit(Area, "sq ft", 0.092_903_04, "ft2 sqft sf sqfeet squareft squarefoot squarefeet"),
        unit(Area, "acres", 4_046.856_422_4, "acre acres"),
        unit(Area, "ha", 10_000.0, "ha hectare hectares"),
        unit(Volume, "ml", 0.001, "ml cc milliliter milliliters millilitre millilitres"),
        unit(Volume, "l", 1.0, "l ltr liter liters litre litres"),
        unit(Volume, "fl oz", 0.029_573_53, "floz fluidounce fluidounces"),
        unit(Volume, "qt", 0.946_352_946, "qt qts quart quarts"),
        unit(Volume, "gal", 3.785_411_784, "gal gals gallon gallons"),
        unit(Volume, "cu ft", 28.316_846_592, "cuft ft3 cubicft cubicfoot cubicfeet"),
        unit(Weight, "g", 1.0, "g gr gram grams"),
        unit(Weight, "kg", 1000.0, "kg kgs kilo kilos kilogram kilograms"),
        unit(Weight, "oz", 28.349_523_125, "oz ounce ounces"),
        unit(Weight, "lb", 453.592_37, "lb lbs pound pounds"),
        unit(Torque, "Nm", 1.0, "nm newtonmeter newtonmeters newtonmetre newtonmetres"),
        unit(Torque, "ft-lb", 1.355_817_948, "ftlb ftlbs ftlbf lbft lbsft lbfft footlb footlbs footpound footpounds ftpound ftpounds"),
        unit(Torque, "in-lb", 0.112_984_829, "inlb inlbs inlbf lbfin inchlb inchlbs inchpound inchpounds inpound inpounds"),
        unit(Voltage, "V", 1.0, "v volt volts vdc vac vmax"),
        unit(Current, "A", 1.0, "a amp amps ampere amperes"),
        unit(Charge, "Ah", 1.0, "ah amphour amphours"),
        unit(Charge, "mAh", 0.001, "mah"),
        unit(Power, "W", 1.0, "w watt watts"),
        unit(Power, "kW", 1000.0, "kw kilowatt kilowatts"),
        unit(Power, "hp", 745.699_872, "hp horsepower"),
        unit(Heat, "BTU", 1.0, "btu btus"),
        unit(Light, "lm", 1.0, "lm lumen lumens"),
        unit(Pressure, "psi", 1.0, "psi"),
        unit(Frequency, "Hz", 1.0, "hz hertz"),
        unit(Frequency, "kHz", 1e3, "khz"),
        unit(Frequency, "MHz", 1e6, "mhz"),
        unit(Frequency, "GHz", 1e9, "ghz"),
        unit(Rotation, "rpm", 1.0, "rpm"),
        unit(Storage, "MB", 0.001, "mb megabyte megabytes"),
        unit(Storage, "GB", 1.0, "gb gig gigs gigabyte gigabytes"),
        unit(Storage, "TB", 1000.0, "tb terabyte terabytes"),
        unit(Temperature, "°C", 1.0, "c °c degc degreec degreesc celsius degreescelsius"),
        unit(Temperature, "°F", 5.0 / 9.0, "f °f degf degreef degreesf fahrenheit degreefahrenheit degreesfahrenheit"),
        unit(Persons, "persons", 1.0, "person persons people man personen osoby osob"),
        unit(Seasons, "seasons", 1.0, "season seasons"),
        unit(Rooms, "rooms", 1.0, "room rooms bedroom bedrooms bed beds br bd bdr bdrm zimmer izb izby izbovy izbova izbove izboveho izbovom pokoje pokojovy"),
        unit(Loudness, "dB", 1.0, "db dba decibel decibels"),
        unit(Pixels, "MP", 1.0, "mp megapixel megapixels"),
    ]
};

static BY_SPELLING: LazyLock<FxHashMap<&str, &Unit>> = LazyLock::new(|| {
    let spellings = |unit: &'static Unit| unit.spellings.split(' ').map(move |name| (name, unit));
    UNITS.iter().flat_map(spellings).collect()
});

impl Unit {
    /// The unit with exactly this folded spelling.
    pub fn spelt(spelling: &str) -> Option<&'static Self> {
        BY_SPELLING.get(spelling).copied()
    }

    /// The unit that a person would write so, such as `ft-lb` or `m²`.
    pub fn named(name: &str) -> Option<&'static Self> {
        Self::spelt(&crate::name::fold(name).replace([' ', '-', '.', '_'], ""))
    }

    /// Its place in the table, from 1, by which an index can keep it.
    pub(crate) fn number(&self) -> u64 {
        UNITS.iter().position(|unit| std::ptr::eq(unit, self)).map_or(0, |at| at as u64 + 1)
    }

    pub(crate) fn numbered(number: u64) -> Option<&'static Self> {
        UNITS.get((number as usize).checked_sub(1)?)
    }

    /// A value of this unit in the dimension's base unit.
    pub fn to_base(&self, value: f64) -> f64 {
        (value - self.zero()) * self.factor
    }

    /// A value of the dimension's base unit in this unit.
    pub fn express(&self, base: f64) -> f64 {
        base / self.factor + self.zero()
    }

    fn zero(&self) -> f64 {
        if self.symbol == "°F" { 32.0 } else { 0.0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_spelling_has_two_meanings_and_every_symbol_is_one() {
        let spellings = UNITS.iter().flat_map(|unit| unit.spellings.split(' '));
        assert_eq!(spellings.count(), BY_SPELLING.len());
        for unit in UNITS {
            assert_eq!(Unit::named(unit.symbol), Some(unit));
        }
    }
}
