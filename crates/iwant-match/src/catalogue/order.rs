//! The one total order of matches: by standing, then source, then id (§6.3).

use std::cmp::Reverse;

use iwant_core::rules::{Criteria, Facts};
use iwant_core::{Amount, Match, Sort};
use iwant_store::listings::Seq;
use serde::{Deserialize, Serialize};

use crate::Score;

/// The bits of a sort key that hold any [`Amount`].
const AMOUNT_BITS: u32 = 52;

/// What matches are ordered by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// The highest score first.
    Score,
    /// By score, and then by how near the price is to the budget. This is for near misses.
    ScoreAndPrice,
    /// Sure matches in this order, then those of the right kind, then the rest, so that a cheap
    /// accessory never leads.
    Sorted(Sort),
}

/// Where a match stands before its source and id settle a tie. The least comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Standing {
    band: Reverse<Score>,
    key: u64,
    score: Reverse<Score>,
}

/// A place in the total order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Rank<Text = String> {
    /// It decides first.
    pub standing: Standing,
    /// It settles a tie.
    pub source: Text,
    /// It settles the rest.
    pub source_id: Text,
}

impl Order {
    /// Where a listing stands. `added` gives the change that added it.
    pub fn standing(
        self,
        score: Score,
        criteria: &Criteria,
        facts: &Facts,
        added: impl FnOnce() -> Seq,
    ) -> Standing {
        let price = facts.price().0;
        // Prices in different currencies are never compared, so each currency has its own run.
        let in_its_currency =
            |key: u64| u64::from(!facts.currency_number() & 0x3ff) << AMOUNT_BITS | key;
        let key = match self {
            Self::Score => 0,
            Self::ScoreAndPrice => {
                let prices = criteria.prices();
                price.saturating_sub(prices.end().0).max(prices.start().0.saturating_sub(price))
            }
            Self::Sorted(Sort::PriceDesc) => in_its_currency(Amount::MAX.0.saturating_sub(price)),
            Self::Sorted(Sort::Distance) => {
                criteria.distance_km(facts).map_or(u64::MAX, |km| km.ceil() as u64)
            }
            Self::Sorted(Sort::Newest) => !added(),
            Self::Sorted(_) => in_its_currency(price),
        };
        Standing { key, ..self.at_best(score) }
    }

    /// No listing with this score stands better.
    pub fn at_best(self, score: Score) -> Standing {
        let band = match self {
            Self::Score | Self::ScoreAndPrice => score,
            Self::Sorted(_) => [Score::SURE, Score::KIND]
                .into_iter()
                .find(|&band| band <= score)
                .unwrap_or(Score::FLOOR),
        };
        Standing { band: Reverse(band), key: 0, score: Reverse(score) }
    }
}

impl Standing {
    /// The match's score.
    pub fn score(self) -> Score {
        self.score.0
    }

    /// A listing that scores less comes after this one, whatever else it has.
    pub fn bar(self) -> Score {
        self.band.0
    }

    /// What orders the matches that reach the [bar](Self::bar) alike: the lower comes first.
    pub fn key(self) -> u64 {
        self.key
    }
}

impl Rank {
    /// The same place, to compare with those of borrowed names.
    pub fn borrowed(&self) -> Rank<&str> {
        Rank { standing: self.standing, source: &self.source, source_id: &self.source_id }
    }
}

impl<'a> Rank<&'a str> {
    /// The place of a match in the order by score.
    pub fn by_score(shown: &'a Match) -> Self {
        let standing = Order::Score.at_best(Score::at_least(shown.score));
        Self { standing, source: &shown.source, source_id: &shown.source_id }
    }

    /// The same place, to keep.
    pub fn owned(self) -> Rank {
        Rank {
            standing: self.standing,
            source: self.source.into(),
            source_id: self.source_id.into(),
        }
    }
}
