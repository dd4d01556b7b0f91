//! The files of a sentence-transformers model.

use std::fs;
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::Error;

pub(crate) const CONFIG: &str = "config.json";
pub(crate) const TOKENIZER: &str = "tokenizer.json";
/// The steps from text to vector. A plain export lacks it, and [`POOLING`] too.
pub(crate) const MODULES: &str = "modules.json";
pub(crate) const POOLING: &str = "1_Pooling/config.json";
pub(crate) const QUANTISED_ONNX: &str = "onnx/model_quantized.onnx";
pub(crate) const SAFETENSORS: &str = "model.safetensors";

/// What [`CONFIG`] says about a model's shape.
#[derive(Deserialize)]
pub(crate) struct Architecture {
    pub(crate) model_type: String,
    hidden_act: Option<String>,
    position_embedding_type: Option<String>,
}

impl Architecture {
    /// The fastest weights that we can run, of those that a model has.
    ///
    /// An ONNX file says how it is run. Safetensors are bare numbers, which we can run for BERT.
    pub(crate) fn weights(&self, has: impl Fn(&str) -> bool) -> Result<&'static str, String> {
        let is_bert = self.model_type == "bert"
            && self.hidden_act.as_ref().is_none_or(|name| name == "gelu")
            && self.position_embedding_type.as_ref().is_none_or(|name| name == "absolute");
        let files = [QUANTISED_ONNX, SAFETENSORS, "onnx/model.onnx", "model.onnx"];
        let runnable = files.into_iter().filter(|&file| is_bert || file != SAFETENSORS);
        runnable.clone().find(|file| has(file)).ok_or_else(|| {
            let files = runnable.collect::<Vec<_>>().join(", ");
            format!("this {} model needs one of {files}, and has none", self.model_type)
        })
    }
}

pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    let text = fs::read_to_string(path).map_err(Error::file(path))?;
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|problem| Error::unusable(path, problem))
}
