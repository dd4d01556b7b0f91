//! Tools and replies in the fewest characters, for a model that pays for each.

pub(super) mod replies;
pub(super) mod tools;
