use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::Error;
use crate::layout::{MODULES, POOLING, read_json};

/// How the states of a text's tokens become one vector.
#[derive(Clone, Copy)]
pub(super) enum Pooling {
    Mean = 0,
    First = 1,
}

#[derive(Deserialize)]
struct Module {
    r#type: String,
}

impl Pooling {
    /// What a model asks for. If it does not say, that is the mean, as in sentence-transformers.
    pub(super) fn of(folder: &Path) -> Result<Self, Error> {
        let (modules, pooling) = (folder.join(MODULES), folder.join(POOLING));
        if modules.exists() {
            for Module { r#type } in read_json::<Vec<_>>(&modules)? {
                let step = r#type.rsplit('.').next().unwrap_or_default();
                if !["Transformer", "Pooling", "Normalize"].contains(&step) {
                    let problem = format!("a {step} step is not supported; choose another model");
                    return Err(Error::unusable(modules, problem));
                }
            }
        } else if !pooling.exists() {
            return Ok(Self::Mean);
        }
        let settings: Map<String, Value> = read_json(&pooling)?;
        // Later releases name the mode, and earlier ones have a flag for each.
        let modes = settings.iter().filter_map(|(name, value)| match value {
            Value::String(mode) if name == "pooling_mode" => Some(mode.as_str()),
            Value::Bool(true) => name.strip_prefix("pooling_mode_"),
            _ => None,
        });
        match modes.collect::<Vec<_>>()[..] {
            ["mean" | "mean_tokens" | "mean_sqrt_len_tokens"] => Ok(Self::Mean),
            ["cls" | "cls_token"] => Ok(Self::First),
            _ => Err(Error::unusable(pooling, "only mean and CLS pooling are supported")),
        }
    }

    /// A sum stands for the mean, since only the direction counts.
    pub(super) fn apply(self, states: &[f32], dimensions: usize) -> Vec<f32> {
        let tokens = match self {
            Self::Mean => usize::MAX,
            Self::First => 1,
        };
        let mut sum = vec![0.0; dimensions];
        for state in states.chunks_exact(dimensions.max(1)).take(tokens) {
            sum.iter_mut().zip(state).for_each(|(sum, value)| *sum += value);
        }
        sum
    }
}
