//! The scale: what each score promises, and how a listing's merit is put on it.

use iwant_core::rules::Verdict;
use serde::{Deserialize, Serialize};

/// The shares of the credit from which a listing is related, and usually of the right kind.
const RELATED: f32 = 0.18;
const RIGHT_KIND: f32 = 0.39;
/// The share below which sure matches all score alike.
const MOST_WORDS: f32 = 0.6;
/// What each rule that a listing does not meet for certain leaves of its share.
const RESERVATION: f32 = 0.96;

/// How well a listing answers a Want, in thousandths.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(transparent)]
pub struct Score(u16);

impl Score {
    /// Below this a listing is no match.
    pub const FLOOR: Self = Self(300);
    /// From here on it is the kind of thing that was asked for.
    pub const KIND: Self = Self(500);
    /// From here on it is the thing, with all that was named.
    pub const SURE: Self = Self(800);
    /// The highest score.
    pub const MAX: Self = Self(1000);

    /// The score of so many thousandths, up to [`Self::MAX`].
    pub fn from_thousandths(thousandths: u16) -> Self {
        Self(thousandths).min(Self::MAX)
    }

    /// The least score that reaches a `min_score`.
    pub fn at_least(value: f64) -> Self {
        Self::from_thousandths((value * 1000.0 - 1e-6).ceil() as u16)
    }

    /// The score in thousandths.
    pub fn thousandths(self) -> u16 {
        self.0
    }

    /// The score from 0 to 1.
    pub fn value(self) -> f64 {
        f64::from(self.0) / 1000.0
    }
}

/// What a listing is to a Want, from the least.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Tier {
    /// Another kind of thing, which may be for it or named after it.
    #[default]
    Other,
    /// The kind of thing.
    Kind,
    /// The thing, with every word that matters.
    Sure,
    /// The one listing that was named, by its whole title or its id.
    Itself,
}

/// A listing's tier, which decides the promise that its score makes, and its share of the credit,
/// which orders the listings of a tier.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Merit {
    /// What the listing is.
    pub tier: Tier,
    /// From 0 to 1.
    pub share: f32,
    /// A sentence model gave it this, where its words would not.
    pub is_by_meaning: bool,
}

impl Merit {
    /// It never falls when the tier, the share or the verdict improves.
    pub fn score(self, verdict: Verdict) -> Score {
        let share = self.share * RESERVATION.powi(verdict.reservations() as i32);
        let tier = if verdict.is_sure() || self.tier == Tier::Itself {
            self.tier
        } else {
            self.tier.min(Tier::Kind)
        };
        let curve: &[(f32, f32)] = match tier {
            Tier::Other => &[(0.0, 0.0), (RELATED, 300.0), (RIGHT_KIND, 420.0), (1.0, 499.0)],
            Tier::Kind => &[(RELATED, 500.0), (RIGHT_KIND, 530.0), (1.0, 799.0)],
            Tier::Sure => &[(MOST_WORDS, 800.0), (1.0, 990.0)],
            Tier::Itself => &[(1.0, 1000.0)],
        };
        let on_segment = |pair: &[(f32, f32)]| {
            let ((from, low), (to, high)) = (pair[0], pair[1]);
            (high - low) * ((share - from) / (to - from)).clamp(0.0, 1.0)
        };
        Score((curve[0].1 + curve.windows(2).map(on_segment).sum::<f32>() + 0.5) as u16)
    }
}
