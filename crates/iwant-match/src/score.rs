//! The score: how much of what was asked for a listing has.

use serde::{Deserialize, Serialize};

use crate::{Role, Shape};

/// What is left of a score when the listing is not the kind of thing that was asked for.
const OTHER_KIND: f32 = 0.6;
/// The most that a long title costs, and the length at which it costs half of that.
const LENGTH_COST: f32 = 0.1;
const USUAL_LENGTH: f32 = 12.0;
/// What each rule that the listing is silent on leaves of a score.
const UNVERIFIED: f32 = 0.96;
/// The share of credit that is left by a listing with every word in the least telling places.
const ALL_WORDS: f32 = 0.68;
/// The share of credit at which a listing is the kind of thing that was asked for.
const RIGHT_KIND: f32 = 0.42;

/// How well a listing answers a Want, in thousandths.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(transparent)]
pub struct Score(u16);

impl Score {
    /// Below this a listing is no match.
    pub const FLOOR: Self = Self(250);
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

    /// Maps a share of the credit onto the scale on which 0.5 and 0.8 have their meanings.
    pub(crate) fn of_share(share: f32) -> Self {
        let between = |from: f32, to: f32| ((share - from) / (to - from)).clamp(0.0, 1.0);
        let thousandths = 500.0 * between(0.0, RIGHT_KIND)
            + 300.0 * between(RIGHT_KIND, ALL_WORDS)
            + 200.0 * between(ALL_WORDS, 1.0);
        Self((thousandths + 0.5) as u16)
    }
}

/// What the penalties leave of a listing's credit. `kind` is the part of the head's that it earns.
pub(crate) fn after_penalties(kind: f32, shape: Shape, unverified: u32) -> f32 {
    let length = 1.0 - LENGTH_COST * (1.0 - USUAL_LENGTH / (f32::from(shape.0) + USUAL_LENGTH));
    let unverified = (0..unverified).fold(1.0, |left, _| left * UNVERIFIED);
    (OTHER_KIND + (1.0 - OTHER_KIND) * kind.min(1.0)) * length * unverified
}

/// One thing that a Want asks for, such as a word, a size or a model number.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Concept {
    /// In the buyer's words.
    pub(crate) label: Box<str>,
    pub(crate) weight: f32,
    pub(crate) alternatives: Vec<Alternative>,
}

impl Concept {
    /// The terms that answer it. A listing earns the credit of the best that it has.
    pub fn alternatives(&self) -> &[Alternative] {
        &self.alternatives
    }

    /// The most that a listing can earn.
    pub fn best_credit(&self) -> f32 {
        self.alternatives.iter().map(Alternative::best_credit).fold(0.0, f32::max)
    }
}

/// A term that answers a concept.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Alternative {
    pub(crate) term: Box<str>,
    /// The concept's weight, less what this term falls short of it.
    pub(crate) credit: f32,
    pub(crate) sought: Sought,
}

/// What a concept is to the buyer, which decides the roles in which it counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sought {
    /// The kind of thing.
    Head,
    Detail,
}

const HEAD_MENTIONED: f32 = 0.35;
const HEAD_SERVED: f32 = 0.2;
const HEAD_INCLUDED: f32 = 0.55;
const HEAD_ELSEWHERE: f32 = 0.88;
const DETAIL_MENTIONED: f32 = 0.55;
const DETAIL_BESIDE: f32 = 0.92;
const BEGINNING: f32 = 0.85;

impl Alternative {
    /// The term.
    pub fn term(&self) -> &str {
        &self.term
    }

    /// What a listing earns by having the term in a role.
    pub fn credit(&self, role: Role) -> f32 {
        let share = match (self.sought, role) {
            (_, Role::Head) | (Sought::Detail, Role::Title | Role::Attribute) => 1.0,
            (_, Role::Beginning) => BEGINNING,
            (Sought::Head, Role::Title | Role::Attribute) => HEAD_ELSEWHERE,
            (Sought::Head, Role::Included) => HEAD_INCLUDED,
            (Sought::Head, Role::Served) => HEAD_SERVED,
            (Sought::Head, Role::Mentioned) => HEAD_MENTIONED,
            (Sought::Detail, Role::Included | Role::Served) => DETAIL_BESIDE,
            (Sought::Detail, Role::Mentioned) => DETAIL_MENTIONED,
        };
        self.credit * share
    }

    /// What it earns in the best role.
    pub fn best_credit(&self) -> f32 {
        self.credit
    }
}
