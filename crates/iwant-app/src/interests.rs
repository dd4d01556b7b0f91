//! The settings and the wiring of interest in an offer.

use serde::Deserialize;

use crate::parts::Parts;
use crate::{Base, Result};

/// The settings of interest in an offer.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct InterestSettings {}

pub(crate) fn install(_base: &Base, _parts: &mut Parts) -> Result<()> {
    Ok(())
}
