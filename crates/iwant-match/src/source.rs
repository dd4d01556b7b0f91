//! Supply that is asked at search time: an embedder's own catalogue, or someone else's service.

use std::time::Duration;

use async_trait::async_trait;
use iwant_core::{
    Amount, Category, Currency, Demand, Listing, Location, ModePreference, Result, Rules, Timestamp,
};
use iwant_read::{Choice, Clause, Nature, Word};
use serde::Serialize;

use crate::Query;

/// Long enough for a call across the world, and short enough for an agent in a conversation.
const DEFAULT_DEADLINE: Duration = Duration::from_secs(3);

/// Somewhere to look for listings. It only has to offer candidates: rules, scores, order and
/// pages are applied to whatever it returns.
///
/// ```
/// use iwant_core::{Listing, Result};
/// use iwant_match::{Candidates, SourceQuery, SupplySource};
///
/// struct Shelf(Vec<Listing>);
///
/// #[async_trait::async_trait]
/// impl SupplySource for Shelf {
///     fn name(&self) -> &str {
///         "shelf"
///     }
///
///     async fn search(&self, _: &SourceQuery) -> Result<Candidates> {
///         Ok(self.0.clone().into())
///     }
/// }
/// ```
#[async_trait]
pub trait SupplySource: Send + Sync {
    /// The `source` of its matches.
    fn name(&self) -> &str;

    /// Whether someone else runs it. Then it is asked only with the buyer's consent (§13).
    fn is_outside(&self) -> bool {
        false
    }

    /// How long a search waits for it before answering without it.
    fn deadline(&self) -> Duration {
        DEFAULT_DEADLINE
    }

    /// Listings that may match. Each page of a search asks again, with the same query.
    async fn search(&self, query: &SourceQuery) -> Result<Candidates>;
}

/// What a source learns of a Want: its words and filters. A source may ignore any filter.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SourceQuery {
    /// The Want's words, without filler.
    pub words: String,
    /// For a source that needs every word to be there: each thing that would do, in the fewest
    /// words. If it is empty, `words` are one such thing.
    pub choices: Vec<String>,
    /// The currency that listings must be in. There is one whenever a rule names an amount.
    pub currency: Option<Currency>,
    /// Goods, services or other.
    pub category: Option<Category>,
    /// New or second-hand supply.
    pub mode: Option<ModePreference>,
    /// The rules. Here `price_max` is the ceiling, however the Want gave it.
    pub rules: Rules,
    /// Where the buyer is. An outside source is never told.
    pub location: Option<Location>,
    /// The servers that the search has come through, by which one can tell that it is in a loop.
    pub via: Vec<String>,
    /// No buyer is waiting: this is a watch's check.
    pub is_background: bool,
}

impl SourceQuery {
    /// A query for words, without filters.
    pub fn new(words: impl Into<String>) -> Self {
        Self { words: words.into(), ..Self::default() }
    }

    pub(crate) fn of(demand: &Demand, query: &Query, is_outside: bool) -> Self {
        let (mut rules, mut location) = (demand.constraints.rules.clone(), demand.location.clone());
        let (floor, ceiling) = query.criteria().prices().into_inner();
        rules.price_min = Some(floor).filter(|floor| floor.0 > 0);
        rules.price_max = Some(ceiling).filter(|&ceiling| ceiling <= Amount::MAX);
        let choices = &query.relevance().wording().choices;
        if is_outside {
            rules.extensions.clear();
            (location, rules.local_only) = (None, None);
        }
        Self {
            choices: choices.iter().map(fewest_words).collect(),
            currency: query.criteria().currency(),
            category: demand.category,
            mode: demand.mode,
            rules,
            location,
            ..Self::new(all_words(choices))
        }
    }
}

/// What choices share is said once.
fn all_words(choices: &[Choice]) -> String {
    let mut words: Vec<&str> = Vec::new();
    for choice in choices {
        let earlier = words.len();
        for word in choice.words.iter().filter(|word| word.clause != Clause::Remark) {
            if !words[..earlier].contains(&&*word.label) {
                words.push(&word.label);
            }
        }
    }
    words.join(" ")
}

/// The words that a seller's title can be expected to have. It does not say what a drill is for,
/// but it does say which phone a case fits.
fn fewest_words(choice: &Choice) -> String {
    let is_expected = |word: &&Word| match word.clause {
        _ if !word.is_required => false,
        Clause::Thing => true,
        Clause::Purpose => choice.is_accessory || word.nature == Nature::Code,
        Clause::Detail => matches!(word.nature, Nature::Look | Nature::Code),
        Clause::Remark => false,
    };
    let words: Vec<_> = choice.words.iter().filter(is_expected).map(|word| &*word.label).collect();
    if words.is_empty() { choice.keywords() } else { words.join(" ") }
}

/// A source's answer. A plain list of listings converts into one.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Candidates {
    /// They are [cleaned](Listing::cleaned) before use, and those that cannot be are left out.
    pub listings: Vec<Listing>,
    /// When they were fetched, if that was before this search.
    pub retrieved_at: Option<Timestamp>,
    /// For how long after that they count as fresh.
    pub fresh_for: Option<Duration>,
    /// A part of the source failed, so the reply will say `degraded`.
    pub is_incomplete: bool,
    /// See [`vouched`](Self::vouched).
    pub is_vouched: bool,
}

impl Candidates {
    /// Listings that the source knows to be the kind of thing asked for, as a sofa is for "couch".
    /// Each scores at least 0.5, whatever its words. Rules, words that the buyer ruled out and
    /// the order apply as ever, and only words can make a match a sure one.
    pub fn vouched(listings: Vec<Listing>) -> Self {
        Self { is_vouched: true, ..listings.into() }
    }
}

impl From<Vec<Listing>> for Candidates {
    fn from(listings: Vec<Listing>) -> Self {
        Self { listings, ..Self::default() }
    }
}
