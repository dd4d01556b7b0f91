//! Makes and years of vehicles, and which of them a part fits.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::facts::Stated;
use crate::measure::Span;
use crate::name::{Name, fold, words};

/// Each make, and after `=` its other names. Names of two words are written as one.
const MAKES: &str = "acura alfaromeo=alfa astonmartin audi bentley bmw buick byd cadillac \
    chevrolet=chevy chrysler citroen cupra dacia daewoo daihatsu dodge ferrari fiat ford genesis gmc \
    honda hummer hyundai infiniti isuzu iveco jaguar jeep kawasaki kia lada lamborghini lancia \
    landrover lexus lincoln maserati mazda mercedesbenz=mercedes=benz mercury mini mitsubishi nissan \
    oldsmobile opel peugeot plymouth polestar pontiac porsche ram renault rivian saab saturn scion \
    seat skoda subaru suzuki tesla toyota vauxhall volkswagen=vw volvo yamaha";
/// Makes that are also ordinary words, and so count only beside a year.
const ALSO_WORDS: &[&str] = &["genesis", "mercury", "mini", "ram", "saturn", "seat"];
/// Words after which a list of models has ended.
const AFTER_MODELS: &[&str] = &["with", "without", "except", "excluding", "not"];
/// Words of a list of models that are read.
const MODEL_WORDS: usize = 12;

static BY_NAME: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
    let names = |entry: &'static str| {
        let make = entry.split_once('=').map_or(entry, |(make, _)| make);
        entry.split('=').map(move |name| (name, make))
    };
    MAKES.split_whitespace().flat_map(names).collect()
});

/// Whether a folded word is a make of vehicle.
pub fn is_make(word: &str) -> bool {
    BY_NAME.contains_key(word)
}

/// Whether a folded word is a make and nothing else, unlike "seat" or "ram".
pub fn is_only_a_make(word: &str) -> bool {
    is_make(word) && !ALSO_WORDS.contains(&word)
}

/// A make under its usual name.
pub(super) fn make_name(text: &str) -> Name {
    let joined: String = words(&fold(text)).collect();
    Name::EMPTY.and(BY_NAME.get(joined.as_str()).unwrap_or(&joined.as_str()))
}

/// The year that a word spells, if a vehicle could be of that year.
pub fn year(word: &str) -> Option<f64> {
    let year = word.parse::<u16>().ok().filter(|year| (1920..2060).contains(year));
    year.map(f64::from)
}

/// Reads the first range of years, such as `2016-2021`, `2016 to 21`, `2016+` or `2016 2017`.
fn years(text: &str) -> Option<Span> {
    let is_digit = |c: char| c.is_ascii_digit();
    let first = words(text).find(|word| year(word).is_some())?;
    let (low, mut rest) = (year(first)?, text.split_once(first)?.1);
    if ["+", "-up", " up", " and up", "-on", " onward"].iter().any(|end| rest.starts_with(end)) {
        return Some(Span::new(low, f64::INFINITY));
    }
    let mut span = Span::point(low);
    loop {
        let (link, next) = rest.split_at(rest.find(is_digit).unwrap_or(rest.len()));
        let (number, after) = next.split_at(next.find(|c| !is_digit(c)).unwrap_or(next.len()));
        let high = match (link.trim(), number.len()) {
            ("-" | "to", 2) => {
                number.parse::<f64>().ok().map(|end| low + (end - low).rem_euclid(100.0))
            }
            ("-" | "to" | "thru" | "through" | "" | "," | "/", 4) => year(number),
            _ => None,
        };
        let Some(high) = high else { return Some(span) };
        (span, rest) = (Span::new(span.low.min(high), span.high.max(high)), after);
    }
}

/// The vehicles that a folded text says a part fits, each as a name and the years if stated.
///
/// The name is that of a make and a model, or of a make alone where no model follows.
pub fn fitments(text: &str) -> Vec<Stated> {
    let mut found = Vec::new();
    if !words(text).any(|word| is_make(word) || matches!(word, "rover" | "aston")) {
        return found;
    }
    let mut make = None;
    let overall = years(text);
    for vehicle in vehicles(text) {
        let span = years(vehicle).or(overall);
        let mut all: Vec<&str> = words(vehicle).collect();
        let named = (0..all.len()).find_map(|at| make_at(&all, at, span.is_some()));
        if let Some((name, models_at)) = named {
            // Without years or a "for", the make may be just the part's brand.
            let is_claim = all[..models_at]
                .iter()
                .any(|word| matches!(*word, "for" | "fit" | "fits" | "compatible"));
            make = (is_claim || span.is_some() || make.is_some()).then_some(name);
            all.drain(..models_at);
        }
        let Some(make) = make else { continue };
        let models = all.into_iter().take_while(|word| !AFTER_MODELS.contains(word));
        let models: Vec<_> = models.filter(|word| year(word).is_none()).take(MODEL_WORDS).collect();
        if models.is_empty() && named.is_some() {
            found.push(Stated { span, ..Stated::name(make) });
        }
        for at in 0..models.len() {
            let phrase = models[at..models.len().min(at + 3)].join(" ");
            found
                .extend(make.beginnings(&phrase).map(|name| Stated { span, ..Stated::name(name) }));
        }
    }
    found
}

/// Splits a list of vehicles so that each part has at most one make and one range of years.
fn vehicles(text: &str) -> Vec<&str> {
    let offset = |word: &str| word.as_ptr() as usize - text.as_ptr() as usize;
    let (mut parts, mut start) = (Vec::new(), 0);
    let (mut has_make, mut has_years, mut previous) = (false, false, "");
    for word in words(text) {
        let starts_years = year(word).is_some() && year(previous).is_none() && previous != "to";
        let starts_make = is_only_a_make(word) && !is_make(previous);
        if (starts_years && has_years) || (starts_make && has_make) {
            // In "Civic 2016-2021, Accord 2018" the model stands before its years.
            let part = &text[start..offset(word)];
            let cut = part.rfind([',', ';', '/', '&']).filter(|_| starts_years);
            let end = start + cut.unwrap_or(part.len());
            parts.push(&text[start..end]);
            (start, has_make, has_years) = (end, false, false);
        }
        has_make |= starts_make;
        has_years |= starts_years;
        previous = word;
    }
    parts.push(&text[start..]);
    parts
}

/// The make at a position, and where the words after it begin.
fn make_at(words: &[&str], at: usize, has_years: bool) -> Option<(Name, usize)> {
    let pair = words.get(at..at + 2).and_then(|pair| BY_NAME.get(pair.concat().as_str()));
    let (make, length) =
        pair.map(|make| (make, 2)).or(BY_NAME.get(words[at]).map(|make| (make, 1)))?;
    let is_only_a_word = ALSO_WORDS.contains(make)
        && (!has_years || words[at + 1..].iter().any(|word| is_make(word)));
    (!is_only_a_word).then(|| (Name::EMPTY.and(make), at + length))
}

/// The vehicles in a structured value: a text, an object like the rule's, or a list of either.
pub(super) fn stated_in(value: &Value) -> Vec<Stated> {
    match value {
        Value::Array(list) => list.iter().flat_map(stated_in).collect(),
        Value::String(text) => fitments(&format!("for {}", fold(text))),
        _ => Vehicle::from_value(value).map_or(Vec::new(), |vehicle| {
            let stated = |name| Stated { span: vehicle.years, ..Stated::name(name) };
            let trim = vehicle.trim.map(|trim| [Vehicle::trimmed(vehicle.name()), trim]);
            [vehicle.name()].into_iter().chain(trim.into_iter().flatten()).map(stated).collect()
        }),
    }
}

/// A vehicle that a part must fit.
#[derive(Clone, Debug)]
pub(super) struct Vehicle {
    make: Name,
    /// The make and the model.
    model: Option<Name>,
    /// The make, the model and the trim.
    trim: Option<Name>,
    years: Option<Span>,
}

impl Vehicle {
    /// Reads `{"year": 2018, "make": "Honda", "model": "Civic"}` or `"2018 Honda Civic"`.
    pub(super) fn from_value(value: &Value) -> Option<Self> {
        if let Value::String(text) = value {
            let text = fold(text);
            let all: Vec<_> = words(&text).filter(|word| year(word).is_none()).collect();
            let (make, models_at) = (0..all.len()).find_map(|at| make_at(&all, at, true))?;
            let model = all.get(models_at..).filter(|model| !model.is_empty());
            let model = model.map(|model| make.and(&model.concat()));
            return Some(Self { make, model, trim: None, years: years(&text) });
        }
        let text = |key: &str| match value.get(key)? {
            Value::Null => None,
            Value::String(text) => Some(fold(text)),
            other => Some(other.to_string()),
        };
        let make = make_name(&text("make")?);
        let model = text("model").map(|model| make.and(&model));
        let trim = model.zip(text("trim")).map(|(model, trim)| Self::trimmed(model).and(&trim));
        let span = ["year", "years", "year_from", "year_to", "year_min", "year_max"].map(text);
        let span = span.into_iter().flatten().collect::<Vec<_>>().join("-");
        Some(Self { make, model, trim, years: years(&span) })
    }

    fn name(&self) -> Name {
        self.model.unwrap_or(self.make)
    }

    /// Marks a model of which only certain trims fit.
    fn trimmed(model: Name) -> Name {
        model.and("trim")
    }

    /// Whether the stated vehicles include this one; `None` if they leave it open.
    pub(super) fn is_among(&self, stated: impl Iterator<Item = Stated> + Clone) -> Option<bool> {
        stated.clone().next()?;
        let in_years =
            |fit: &Stated| fit.span.zip(self.years).is_none_or(|(fit, own)| fit.contains(own));
        let named =
            |name: Name| stated.clone().filter(move |fit| fit.name == Some(name)).filter(in_years);
        if let Some(trim) = self.trim
            && named(Self::trimmed(self.name())).next().is_some()
            && named(trim).next().is_none()
        {
            return Some(false);
        }
        if named(self.name()).any(|fit| fit.span.is_some() || self.years.is_none()) {
            return Some(true);
        }
        let is_open =
            self.model.is_none() || named(self.name()).chain(named(self.make)).next().is_some();
        (!is_open).then_some(false)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn fitment_is_read_from_a_title() {
        let civic = json!({"year": 2018, "make": "Honda", "model": "Civic", "trim": "EX"});
        let civic = Vehicle::from_value(&civic).unwrap();
        for (title, fits) in [
            ("pads for 2016-2021 honda civic", Some(true)),
            ("pads honda civic 2016-21", Some(true)),
            ("pads fits honda accord, civic, cr-v 2017 2018 2019", Some(true)),
            ("pads for toyota corolla 2009-2013, honda civic 2016+", Some(true)),
            ("pads for honda accord 2016-2021, civic 2006-2011", Some(false)),
            ("pads for 2006-2011 honda civic, 2016-2021 accord", Some(false)),
            ("seat cover for 2016-2021 toyota corolla", Some(false)),
            ("pads for honda civic", None),
            ("pads for honda", None),
            ("honda brake pads", None),
            ("universal pads", None),
        ] {
            assert_eq!(civic.is_among(fitments(title).into_iter()), fits, "{title}");
        }
    }

    #[test]
    fn a_stated_trim_must_agree() {
        let vehicle =
            |trim| json!({"years": [2016, 2021], "make": "Chevy", "model": "Cruze", "trim": trim});
        let wanted = json!({"year": 2018, "make": "Chevrolet", "model": "Cruze", "trim": "LT"});
        let wanted = Vehicle::from_value(&wanted).unwrap();
        let fits = |trim| wanted.is_among(stated_in(&vehicle(trim)).into_iter());
        assert_eq!([Some("lt"), Some("LS"), None].map(fits), [Some(true), Some(false), Some(true)]);
    }
}
