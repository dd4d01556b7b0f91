//! The settings and the wiring of feeds.

use serde::Deserialize;

use crate::parts::Parts;
use crate::{Base, Result};

/// The settings of feeds.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SupplySettings {}

pub(crate) fn install(_base: &Base, _parts: &mut Parts) -> Result<()> {
    Ok(())
}
