//! How a check ends early.

/// What a check, or a step on the way to one, comes to.
pub(crate) type Verdict<T = ()> = Result<T, Stop>;

#[derive(Clone, Debug)]
pub(crate) enum Stop {
    Failed(String),
    Skipped(String),
}

impl Stop {
    /// A fault is reported by its own check. Those that build on that one are skipped.
    pub(crate) fn as_obstacle(&self) -> Self {
        match self {
            Self::Failed(fault) => Self::Skipped(format!("an earlier step failed: {fault}")),
            skipped => skipped.clone(),
        }
    }
}

pub(crate) fn skip<T>(reason: &str) -> Verdict<T> {
    Err(Stop::Skipped(reason.to_owned()))
}

/// Fails the check with a formatted message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(crate::verdict::Stop::Failed(format!($($message)+)));
        }
    };
}
pub(crate) use require;
