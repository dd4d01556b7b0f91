//! The score: how much of what was asked for a listing has.

use serde::{Deserialize, Serialize};

use crate::{Role, Shape};

/// What is left of a score when the listing is not the kind of thing that was asked for.
const OTHER_KIND: f32 = 0.5;
/// The same in a long Want, whose other words say more and whose head is less sure.
const OTHER_KIND_IF_LONG: f32 = 0.78;
/// The concepts of a short Want, and of a long one.
const SHORT_WANT: usize = 2;
const LONG_WANT: usize = 7;
/// The most that a long title costs, and the length at which it costs half of that.
const LENGTH_COST: f32 = 0.1;
const USUAL_LENGTH: f32 = 12.0;
/// What each rule that the listing is silent on leaves of a score.
const UNVERIFIED: f32 = 0.96;
/// The share of credit that scores 0.8. A listing that has every word gets at least this.
const ALL_WORDS: f32 = 0.75;
/// The part of a word's weight from which a listing is said to have the word.
pub(crate) const HAS_WORD: f32 = 0.76;
/// The share of credit at which a listing is the kind of thing that was asked for.
const RIGHT_KIND: f32 = 0.42;

/// What the kind of thing earns in each role but that of the listing's own head.
const HEAD_ELSEWHERE: f32 = 0.88;
const HEAD_INCLUDED: f32 = 0.85;
const ACCESSORY_INCLUDED: f32 = 0.55;
const RENAMED_ELSEWHERE: f32 = 0.5;
const HEAD_MENTIONED: f32 = 0.4;
const HEAD_SERVED: f32 = 0.15;
/// What any other word earns outside the title's own words and the structured fields.
const DETAIL_BESIDE: f32 = 0.95;
const DETAIL_MENTIONED: f32 = 0.55;
/// What a model number earns as the start of a longer one.
const BEGINNING: f32 = 0.85;

/// How well a listing answers a Want, in thousandths.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(transparent)]
pub struct Score(u16);

impl Score {
    /// Below this a listing is no match.
    pub const FLOOR: Self = Self(300);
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
    fn of_share(share: f32) -> Self {
        let between = |from: f32, to: f32| ((share - from) / (to - from)).clamp(0.0, 1.0);
        let thousandths = 500.0 * between(0.0, RIGHT_KIND)
            + 300.0 * between(RIGHT_KIND, ALL_WORDS)
            + 200.0 * between(ALL_WORDS, 1.0);
        Self((thousandths + 0.5) as u16)
    }
}

/// What a listing has earned, before the penalties.
pub(crate) struct Earnings {
    pub(crate) credit: f32,
    /// The part of the head's weight that it earned.
    pub(crate) kind: f32,
    pub(crate) concepts: usize,
    pub(crate) has_all_words: bool,
}

impl Earnings {
    pub(crate) fn score(&self, shape: Shape, unverified: u32) -> Score {
        let wordiness = (self.concepts.clamp(SHORT_WANT, LONG_WANT) - SHORT_WANT) as f32
            / (LONG_WANT - SHORT_WANT) as f32;
        let other_kind = OTHER_KIND + (OTHER_KIND_IF_LONG - OTHER_KIND) * wordiness;
        let kind = other_kind + (1.0 - other_kind) * self.kind.min(1.0);
        let length = 1.0 - LENGTH_COST * (1.0 - USUAL_LENGTH / (f32::from(shape.0) + USUAL_LENGTH));
        let share =
            (self.credit * kind * length).max(if self.has_all_words { ALL_WORDS } else { 0.0 });
        Score::of_share((0..unverified).fold(share, |share, _| share * UNVERIFIED))
    }
}

/// One thing that a Want asks for, such as a word, a size or a model number.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Concept {
    /// In the buyer's words.
    pub(crate) label: Box<str>,
    pub(crate) weight: f32,
    /// The credit with which a listing has the word; 0 for a word of a mere remark.
    pub(crate) needed: f32,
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
    /// The kind of thing, where that often comes with other things.
    Accessory,
    /// The kind of thing under another name: a "flat" is an apartment, and a "flat washer" none.
    Renamed,
    Detail,
}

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
            (Sought::Detail, Role::Mentioned) => DETAIL_MENTIONED,
            (Sought::Detail, _) => DETAIL_BESIDE,
            (Sought::Renamed, Role::Title | Role::Included) => RENAMED_ELSEWHERE,
            (_, Role::Title | Role::Attribute | Role::Fragment) => HEAD_ELSEWHERE,
            (Sought::Accessory, Role::Included) => ACCESSORY_INCLUDED,
            (_, Role::Included) => HEAD_INCLUDED,
            (_, Role::Served) => HEAD_SERVED,
            (_, Role::Mentioned) => HEAD_MENTIONED,
        };
        self.credit * share
    }

    /// What it earns in the best role.
    pub fn best_credit(&self) -> f32 {
        self.credit
    }
}
