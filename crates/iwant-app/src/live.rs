//! The settings and the wiring of live sources.

use serde::Deserialize;

use crate::parts::Parts;
use crate::{Base, Result};

/// The settings of live sources.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct LiveSettings {}

pub(crate) fn install(_base: &Base, _parts: &mut Parts) -> Result<()> {
    Ok(())
}
