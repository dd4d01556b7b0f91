//! The only amounts that sellers are told of: 1, 1.5, 2, 3, 4, 5 and 7.5 times a power of ten.

use iwant_core::Amount;
use serde::{Deserialize, Serialize};

const MULTIPLES: [u64; 7] = [10, 15, 20, 30, 40, 50, 75];

/// A budget, rounded down to a fixed step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Step {
    UpTo(Amount),
    /// No budget was named.
    AnyPrice,
}

impl Step {
    pub(super) fn below(Amount(amount): Amount) -> Self {
        let scale = 10_u64.pow(amount.max(10).ilog10() - 1);
        let multiple = MULTIPLES.into_iter().rfind(|&multiple| multiple <= amount / scale);
        Self::UpTo(Amount(multiple.unwrap_or(0) * scale))
    }

    pub(super) fn amount(self) -> Option<Amount> {
        if let Self::UpTo(amount) = self { Some(amount) } else { None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_budget_is_rounded_down() {
        let cases =
            [(0, 0), (9, 0), (10, 10), (14_999, 10_000), (15_000, 15_000), (99_999, 75_000)];
        for (budget, step) in cases.into_iter().chain([(u64::MAX, 15 * 10_u64.pow(18))]) {
            assert_eq!(Step::below(Amount(budget)), Step::UpTo(Amount(step)));
        }
    }
}
