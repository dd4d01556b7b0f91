//! What a Want's words ask for.

use std::fmt;
use std::sync::Arc;

use iwant_core::measure::{Quantity, Span};
use iwant_core::name::fold;
use iwant_core::rules::{Force, Limit, Subject};
use iwant_core::{Currency, Period};

use super::Form;
use super::place::Sought;
use crate::term;

/// A title as it was read. Wants that differ only in the rules that they send can share it.
#[derive(Clone, Debug, Default)]
pub struct Wording {
    /// The things that would do. "A or B" gives two.
    pub choices: Vec<Choice>,
    /// What the buyer rules out.
    pub exclusions: Vec<Exclusion>,
    /// A listing with one of these terms is the very one: it has this title, or this id.
    pub identities: Vec<String>,
    /// The kind of thing, by which Wants can be grouped: `canoe` for "used touring canoes under
    /// $500". If the catalogue sells canoes, it is `touring canoe`.
    pub kind: String,
    /// The things that it seems to list, as "tent and stove" does. This is a guess.
    pub several_things: Vec<String>,
    /// The buyer asks for the cheapest.
    pub wants_the_cheapest: bool,
    /// The buyer asks for something like the thing, and not for the thing.
    pub likeness: Option<Likeness>,
    /// The folded title.
    pub(super) text: String,
    pub(super) limits: Vec<Stated>,
    pub(super) place: Option<Sought>,
    pub(super) radius_km: Option<f64>,
    /// What the title's sign or name of money can mean.
    pub(super) currencies: Vec<Currency>,
    pub(super) notes: Vec<String>,
}

/// One thing that would do.
#[derive(Clone, Debug)]
pub struct Choice {
    /// The words that count, in their order. There is at least one.
    pub words: Vec<Word>,
    /// The one among them that names the thing.
    pub head: Option<usize>,
    /// How it names it.
    pub thing: Thing,
    /// What a sentence model reads of it.
    pub gist: String,
    /// The same of the thing's own word. It is the whole gist where no common noun names the thing.
    pub gist_of_head: String,
    /// The thing often comes with other things, as a battery does.
    pub is_accessory: bool,
    /// No other word can be the thing, as one can where buyers put details last.
    pub is_head_certain: bool,
}

/// How a Want names what it asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Thing {
    /// By a common noun, which must also be what the listing is: a "kayak rack" is no kayak.
    Kind,
    /// By a brand or a model, after which a listing may add what it is.
    Name,
    /// By properties alone.
    Unnamed,
    /// By an example, which no other thing is for sure.
    Like,
    /// By what it is to do.
    Need,
}

/// A word that counts.
#[derive(Clone, Debug)]
pub struct Word {
    /// As the buyer wrote it, but folded.
    pub label: Box<str>,
    /// Where it stands.
    pub clause: Clause,
    /// What it tells.
    pub nature: Nature,
    /// A sure match must have it.
    pub is_required: bool,
    /// A listing without it is another kind of thing.
    pub names_the_kind: bool,
    /// It is a noun that may make another kind of the thing, as "massage" does of "chair".
    pub narrows_the_kind: bool,
    /// The Want goes on to a longer model's name itself, as after the 4070 of "4070 Ti".
    pub is_extended: bool,
    /// A dash stands before it, as before the number in "Carrying Case - 9UEA017".
    pub is_set_off: bool,
    /// How many listings have it.
    pub listings: u64,
    /// What it was also taken for, as a slip.
    pub correction: Option<String>,
    /// The terms by which a listing can have it.
    pub forms: Arc<[Form]>,
}

/// The part of a Want in which a word stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clause {
    /// The thing's own phrase.
    Thing,
    /// After "with", "in", "that" or a comma.
    Detail,
    /// After "for".
    Purpose,
    /// After "because" and the like, or in the description.
    Remark,
}

/// What a word tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nature {
    /// It could name a thing.
    Noun,
    /// A colour, a material or a size.
    Look,
    /// Any other property, or a count.
    Property,
    /// Little.
    Vague,
    /// A number with a unit.
    Measure,
    /// A model or part number.
    Code,
}

/// Listings that have a term are left out, unless they also say that they are without it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exclusion {
    /// In the buyer's words.
    pub label: String,
    /// The term, and others that mean the same.
    pub terms: Vec<String>,
    /// The terms that say so, as "rust-resistant" does.
    pub unless: Vec<String>,
}

/// The thing that another is to be like.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Likeness {
    /// Its name.
    pub of: String,
    /// The other is to cost less.
    pub is_cheaper: bool,
}

/// A limit in the title, with the buyer's words for it.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Stated {
    /// In major units, since the currency is not settled yet. An open end is infinite.
    Price {
        said: String,
        span: Span,
        period: Option<Period>,
        force: Force,
    },
    Property {
        said: String,
        limit: Limit,
    },
}

impl Wording {
    /// Asks for the listing with this id, whatever it says.
    pub fn of_one_listing(source_id: &str) -> Self {
        Self { identities: vec![term::id(&fold(source_id))], ..Self::default() }
    }

    /// The title without the words that state a rule, such as `price_max` or `specs.year`.
    pub fn title_without(&self, rule: &str) -> String {
        let stating = self.limits.iter().filter_map(|limit| match limit {
            Stated::Price { said, .. } => rule.starts_with("price_m").then_some(said),
            Stated::Property { said, limit: Limit { subject: Subject::Spec { key, .. }, .. } } => {
                (rule.strip_prefix("specs.") == Some(key)).then_some(said)
            }
            Stated::Property { .. } => None,
        });
        let place =
            self.place.as_ref().filter(|_| rule.starts_with("loca")).map(|place| &place.said);
        let title =
            stating.chain(place).fold(self.text.clone(), |title, said| title.replacen(said, "", 1));
        title.split_whitespace().collect::<Vec<_>>().join(" ").trim_matches([',', ' ']).into()
    }

    /// A title for another thing, with the same budget and place.
    pub fn title_for(&self, thing: &str) -> String {
        let budgets = self.limits.iter().filter_map(|limit| match limit {
            Stated::Price { said, force: Force::Rule, .. } => Some(said.as_str()),
            _ => None,
        });
        let place = self.place.as_ref().map(|place| place.said.as_str());
        [thing].into_iter().chain(place).chain(budgets).collect::<Vec<_>>().join(", ")
    }
}

impl Word {
    /// As it was meant.
    pub(super) fn spelling(&self) -> &str {
        self.correction.as_deref().unwrap_or(&self.label)
    }
}

impl Choice {
    /// The words that describe the thing, for a source that does its own searching.
    pub fn keywords(&self) -> String {
        let telling = self.words.iter().filter(|word| word.clause != Clause::Remark);
        telling.map(|word| &*word.label).collect::<Vec<_>>().join(" ")
    }
}

/// A line for each thing that was read. The thing's word is in brackets, and a word that a sure match
/// may lack in parentheses.
impl fmt::Display for Wording {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for choice in &self.choices {
            formatter.write_str(if choice.thing == Thing::Need { "needs:" } else { "wants:" })?;
            for (index, Word { label, is_required, .. }) in choice.words.iter().enumerate() {
                match is_required {
                    _ if Some(index) == choice.head => write!(formatter, " [{label}]"),
                    true => write!(formatter, " {label}"),
                    false => write!(formatter, " ({label})"),
                }?;
            }
            writeln!(formatter)?;
        }
        self.limits.iter().try_for_each(|limit| writeln!(formatter, "{limit}"))?;
        self.place.iter().try_for_each(|it| writeln!(formatter, "place: {}", it.area.label))?;
        self.exclusions.iter().try_for_each(|it| writeln!(formatter, "rules out: {}", it.label))
    }
}

impl fmt::Display for Stated {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Price { force, .. } | Self::Property { limit: Limit { force, .. }, .. }) = self;
        formatter.write_str(if *force == Force::Doubt { "ranks: " } else { "rule: " })?;
        match self {
            Self::Price { span, .. } => write!(formatter, "price {}", Quantity::from(*span)),
            Self::Property {
                limit: Limit { subject: Subject::Spec { key, value, .. }, .. },
                ..
            } => {
                let end = |name, open: f64| value[name].as_f64().unwrap_or(open);
                let span = Span::new(end("min", f64::NEG_INFINITY), end("max", f64::INFINITY));
                match (value.is_object(), value["unit"].as_str()) {
                    (true, Some(unit)) => {
                        write!(formatter, "{key} {} {unit}", Quantity::from(span))
                    }
                    (true, None) => write!(formatter, "{key} {}", Quantity::from(span)),
                    (false, _) => write!(formatter, "{key} {value}"),
                }
            }
            Self::Property { said, .. } => formatter.write_str(said),
        }
    }
}
