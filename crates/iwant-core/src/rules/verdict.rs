//! How one listing stands to all of a Want's rules.

/// A set of checks, by their position in the criteria.
pub(super) type Checks = u128;

/// How one listing stands to all of the rules. The [`Criteria`](super::Criteria) that gave it can
/// put it in words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Verdict {
    pub(super) broken: Checks,
    pub(super) dropped: Checks,
    pub(super) flagged: Checks,
    /// Broken, but only by a reading that is not certain.
    pub(super) doubted: Checks,
    /// Not stated, and left to the Want's words.
    pub(super) open: Checks,
    pub(super) breaks_a_firm_rule: bool,
    pub(super) is_unsure: bool,
}

impl Verdict {
    /// The listing breaks no rule, and states all that it must.
    pub fn is_match(self) -> bool {
        self.broken | self.dropped == 0
    }

    /// The listing would match but for rules that the buyer called negotiable.
    pub fn is_near_miss(self) -> bool {
        self.broken != 0 && !self.breaks_a_firm_rule && self.dropped == 0
    }

    /// Nothing speaks against the listing, and it states every property that a rule names.
    pub fn is_sure(self) -> bool {
        !self.is_unsure
    }

    /// How many rules the listing is kept under without meeting them for certain.
    pub fn reservations(self) -> u32 {
        (self.flagged | self.doubted).count_ones()
    }
}
