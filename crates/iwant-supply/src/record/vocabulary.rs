//! What each name in a feed means: by the operator's word, its platform's table, or its look.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::column::{Column, Meaning, RANK_STEP, ordinary};
use super::mapping::{Mapping, Part, Reference, fold_name};
use super::unknown::{Look, Topic, hint_in, is_other_price, look_of};
use super::{Field, Record};
use crate::platform::Platform;
use crate::value::price::currencies_of;
use crate::value::{bare, fold, period};
use crate::{Error, Format, ReadOptions, Result};

/// Records whose keys are data would otherwise be remembered without end.
const MOST_COLUMNS: usize = 20_000;

/// The names of one feed.
#[derive(Debug)]
pub(crate) struct Vocabulary {
    pub platform: &'static Platform,
    mappings: Vec<Mapping>,
    ignored: Vec<Reference>,
    /// The operator's `--read-as`, by the bare word.
    words: HashMap<String, String>,
    /// Names by their ids, where a feed lists its categories apart.
    pub categories: HashMap<String, String>,
    columns: RefCell<Vec<Rc<Column>>>,
    by_path: RefCell<HashMap<String, Rc<Column>>>,
}

impl Vocabulary {
    /// `names` are a table's folded names, or those of the first record.
    pub(crate) fn new(
        platform: &'static Platform,
        names: &[String],
        options: &ReadOptions,
    ) -> Result<Self> {
        let is_name = |name: &str| names.iter().any(|known| known == name);
        Ok(Self {
            platform,
            mappings: Mapping::all(options, &is_name)?,
            ignored: options.ignore.iter().map(|given| Reference::new(given, &is_name)).collect(),
            words: options
                .read_as
                .iter()
                .map(|(word, meaning)| (bare(word), meaning.clone()))
                .collect(),
            categories: HashMap::new(),
            columns: RefCell::default(),
            by_path: RefCell::default(),
        })
    }

    /// Remembers a column, for messages.
    pub(crate) fn add(&self, mut column: Column) -> Rc<Column> {
        let mut columns = self.columns.borrow_mut();
        column.number = u16::try_from(columns.len()).unwrap_or(u16::MAX);
        let column = Rc::new(column);
        if columns.len() < MOST_COLUMNS {
            columns.push(column.clone());
        }
        column
    }

    /// What stands at a path such as `price.amount`.
    pub(crate) fn at(&self, path: &str) -> Rc<Column> {
        if let Some(column) = self.by_path.borrow().get(path) {
            return column.clone();
        }
        let column = self.add(self.column(path, None));
        if usize::from(column.number) < MOST_COLUMNS {
            self.by_path.borrow_mut().insert(path.to_owned(), column.clone());
        }
        column
    }

    /// Tells what a name means. `place` is its place in a table.
    pub(crate) fn column(&self, name: &str, place: Option<usize>) -> Column {
        let (name, folded) = (name.trim(), fold_name(name));
        let mut meanings = self.mapped(&folded, place);
        let (own, currency) = match self.known(&folded) {
            Some(meaning) => (Some(meaning), None),
            None => self.qualified(name).unwrap_or_else(|| (self.by_look(name), None)),
        };
        let is_ignored = self.ignored.iter().any(|ignored| ignored.names(&folded, place));
        let is_mapped_to_field =
            meanings.iter().any(|it| !matches!(it, Meaning::Attribute(_) | Meaning::Spec(_)));
        // `Estado` is a region or a status, and `Stan` a condition or a stock.
        let is_open = own
            .as_ref()
            .is_none_or(|own| matches!(own.field(), Some(Field::Region | Field::Condition)));
        let may_hint =
            is_open && !is_ignored && meanings.is_empty() && self.platform.format == Format::Plain;
        match own {
            _ if is_ignored => meanings.push(Meaning::Field(Field::Ignored, 0)),
            // A mapped column goes on being what it was, unless that is what the mapping corrects.
            Some(
                Meaning::Field(Field::Id | Field::Url, _)
                | Meaning::Attribute(_)
                | Meaning::Suspect(_),
            ) if !meanings.is_empty() => {}
            Some(Meaning::Field(field, _))
                if is_mapped_to_field && (field.can_stop() || field.is_price()) => {}
            Some(Meaning::Field(field, _)) if self.is_mapped(field) => {
                meanings.push(Meaning::Field(Field::Ignored, 0));
            }
            // The operator has said which the price is.
            Some(Meaning::Suspect(Topic::Price)) if self.is_mapped(Field::Price) => {}
            own => meanings.extend(own),
        }
        meanings.extend(may_hint.then(|| hint_in(name)).flatten().map(Meaning::Suspect));
        let currency = currency.or_else(|| qualifier(name).map(|(_, it)| it.to_owned()));
        let currency = currency.filter(|sign| !currencies_of(sign).is_empty());
        Column { name: name.to_owned(), number: 0, meanings, currency }
    }

    fn mapped(&self, folded: &str, place: Option<usize>) -> Vec<Meaning> {
        let mut meanings = Vec::new();
        for (number, mapping) in self.mappings.iter().enumerate() {
            for (part, given) in mapping.parts.iter().enumerate() {
                if matches!(given, Part::Column(column) if column.names(folded, place)) {
                    let is_direct = mapping.is_direct();
                    meanings.push(if is_direct {
                        mapping.target.clone()
                    } else {
                        Meaning::Part(number, part)
                    });
                }
            }
        }
        meanings
    }

    /// Whether `--map` fills such a field.
    pub(crate) fn maps(&self, is_wanted: impl Fn(Field) -> bool) -> bool {
        self.mappings.iter().filter_map(|mapping| mapping.target.field()).any(is_wanted)
    }

    fn is_mapped(&self, field: Field) -> bool {
        self.maps(|it| it == field || it.is_price() && field.is_price())
    }

    /// The name that says what kind of price it is, for the likes of `<price type="cost">`.
    pub(crate) fn kind_of_price(&self, name: &str, kind: &str) -> Option<String> {
        self.at(name).field().filter(|field| field.is_price())?;
        let named = format!("{kind} {name}");
        let is_known = self.known(&fold(&named)).is_some() || is_other_price(&named);
        is_known.then_some(named)
    }

    fn known(&self, folded: &str) -> Option<Meaning> {
        let exact =
            |name: &str| self.platform.meaning_of(name, RANK_STEP).or_else(|| ordinary(name));
        exact(folded).or_else(|| {
            // One of a series, such as `image2` or `option1name`.
            let number: u16 =
                folded.matches(|c: char| c.is_ascii_digit()).collect::<String>().parse().ok()?;
            match exact(&folded.replace(|c: char| c.is_ascii_digit(), ""))? {
                Meaning::Field(Field::Image, rank) => {
                    Some(Meaning::Field(Field::Image, rank + number.min(RANK_STEP - 2)))
                }
                Meaning::Field(field @ (Field::OptionName | Field::OptionValue), _) => {
                    Some(Meaning::Field(field, number))
                }
                Meaning::Attribute(key) if key == "variant" => {
                    Some(Meaning::Attribute(folded.to_owned()))
                }
                ignored @ Meaning::Field(Field::Ignored, _) => Some(ignored),
                _ => None,
            }
        })
    }

    /// A known name with a currency, a period or a remark after it.
    fn qualified(&self, name: &str) -> Option<(Option<Meaning>, Option<String>)> {
        if let Some((stem, period)) = period::split(name) {
            // `Rent (£ pcm)` leaves `Rent (£`.
            let (stem, currency) =
                self.qualified(stem).unwrap_or_else(|| (self.known(&fold(stem)), None));
            if let Some(Meaning::Field(field, rank)) =
                stem.filter(|it| it.field().is_some_and(Field::is_price))
            {
                let field =
                    if field == Field::NetPrice { field } else { Field::Rent(Some(period)) };
                return Some((Some(Meaning::Field(field, rank)), currency));
            }
        }
        let (stem, remark) = qualifier(name)?;
        let meaning = self.known(&fold(stem.trim_end().trim_end_matches(" in")))?;
        let field = meaning.field()?;
        let is_currency = field.is_money() && !currencies_of(remark).is_empty();
        // Such as `Active (0/1)` and `shipping(country:price)`.
        let is_legend =
            name.ends_with(')') && remark.contains(['/', ':', '=']) && !field.is_price();
        let fits = is_currency || is_legend && (field.can_stop() || field == Field::Shipping);
        fits.then(|| (Some(meaning), is_currency.then(|| remark.to_owned())))
    }

    fn by_look(&self, name: &str) -> Option<Meaning> {
        match look_of(name) {
            _ if self.platform.aside.is_some_and(|mark| name.contains(mark)) => None,
            Look::Decides(topic) if !self.platform.is_closed => Some(Meaning::Suspect(topic)),
            // A platform's own columns are many, and few are meant for buyers.
            Look::Property(key) if self.platform.format == Format::Plain && !name.contains('.') => {
                Some(Meaning::Attribute(key))
            }
            _ => None,
        }
    }

    /// A keyword as the operator or the platform means it.
    pub(super) fn translate<'a>(&'a self, field: Field, text: &'a str) -> &'a str {
        let own = (!self.words.is_empty() && (field.can_stop() || field == Field::Condition))
            .then(|| self.words.get(&bare(text)));
        own.flatten()
            .map(String::as_str)
            .or_else(|| self.platform.word(field, text))
            .unwrap_or(text)
    }

    /// Adds the constants and the joined columns of `--map` to a record.
    pub(crate) fn complete(&self, record: &mut Record) {
        let found = std::mem::take(&mut record.parts);
        for (number, mapping) in self.mappings.iter().enumerate().filter(|(_, it)| !it.is_direct())
        {
            let texts = mapping.parts.iter().enumerate().filter_map(|(place, part)| match part {
                Part::Constant(text) => Some(text.as_str()),
                Part::Column(_) => {
                    found.iter().find(|(at, _)| *at == (number, place)).map(|(_, it)| it.as_str())
                }
            });
            let column = Column {
                name: mapping.flag.clone(),
                number: u16::MAX,
                meanings: vec![mapping.target.clone()],
                currency: None,
            };
            record.add(self, &column, texts.collect::<Vec<_>>().join(" ").as_str().into(), 0);
        }
    }

    /// Refuses a `--map` that names none of the columns that were seen.
    pub(crate) fn check_mappings(&self) -> Result<()> {
        let columns = self.columns.borrow();
        let is_table = self.by_path.borrow().is_empty();
        let is_found = |part: &Part| match part {
            Part::Column(wanted) => columns.iter().enumerate().any(|(place, column)| {
                wanted.names(&fold_name(&column.name), is_table.then_some(place))
            }),
            Part::Constant(_) => true,
        };
        match self.mappings.iter().find(|mapping| !mapping.parts.iter().all(is_found)) {
            Some(Mapping { flag, .. }) => Err(Error::Invalid(format!(
                "{flag} names none of the columns {}; a constant is written FIELD==VALUE",
                self.listed(|_| true)
            ))),
            None => Ok(()),
        }
    }

    /// The columns that `--map` names by their place reach this far.
    pub(crate) fn mapped_width(&self) -> usize {
        let places =
            self.mappings.iter().flat_map(|mapping| &mapping.parts).map(|part| match part {
                Part::Column(Reference::Place(place)) => place + 1,
                _ => 0,
            });
        places.max().unwrap_or(0)
    }

    /// The columns that were seen and pass a test, for a message.
    pub(crate) fn listed(&self, is_wanted: impl Fn(&Column) -> bool) -> String {
        let columns = self.columns.borrow();
        let names: Vec<_> =
            columns.iter().filter(|it| is_wanted(it)).take(40).map(|it| it.label()).collect();
        names.join(", ")
    }

    pub(super) fn numbered(&self, number: u16) -> Option<Rc<Column>> {
        self.columns.borrow().get(usize::from(number)).cloned()
    }
}

/// Parts `Price (EUR)` and `price_usd` before their last word.
fn qualifier(name: &str) -> Option<(&str, &str)> {
    let inner = name.trim_end_matches([')', ']']);
    inner.rsplit_once(['(', '[']).or_else(|| inner.rsplit_once([' ', '_']))
}
