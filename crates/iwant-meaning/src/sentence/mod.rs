//! Running a sentence model in this process, on rten.

mod bert;
mod graph;
mod pooling;

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fmt, fs};

use ring::digest::{Context, SHA256, digest};
use rten::{ModelOptions, NodeId, RunOptions, ThreadPool, Value};
use tokenizers::{EncodeOptions, Override, Tokenizer, TruncationParams};

use self::pooling::Pooling;
use crate::layout::{Architecture, CONFIG, SAFETENSORS, TOKENIZER, read_json};
use crate::pinned::PINNED;
use crate::{Error, Model, ModelError, Vector};

/// Enough for a long title or request. Time grows with each token.
const MAX_TOKENS: usize = 64;

/// Far more than [`MAX_TOKENS`] take, so that a huge text is not read to its end.
const MAX_BYTES: usize = 2048;

/// Part of every model's name. Raise it with any change here that gives a text another vector.
const RECIPE: u8 = 1;

/// A sentence-transformers model, run in this process. It reads the first 64 tokens of a text.
///
/// A call uses one core, so call it from as many threads as you want busy.
pub struct SentenceModel {
    name: String,
    tokenizer: Tokenizer,
    options: EncodeOptions,
    network: rten::Model,
    inputs: Vec<(NodeId, Input)>,
    pooling: Pooling,
    /// rten runs only in a pool, so each call borrows one that has a single thread.
    idle_pools: Mutex<Vec<Arc<ThreadPool>>>,
}

/// What a network takes for a token, given its position and its id.
type Input = fn(i32, u32) -> i32;

impl SentenceModel {
    /// Loads the model in a folder, which blocks. The folder has `config.json`, `tokenizer.json`
    /// and weights: ONNX for any encoder, or `model.safetensors` for BERT, which are then rounded
    /// to 8 bits. The same files get the same [name](Model::name) wherever they lie.
    ///
    /// # Errors
    ///
    /// If a file is missing or broken, or the model is of a kind that cannot be run.
    pub fn load(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let folder = folder.as_ref();
        let read = |file| {
            let path = folder.join(file);
            fs::read(&path).map_err(Error::file(&path))
        };
        let architecture: Architecture = read_json(&folder.join(CONFIG))?;
        let file = architecture.weights(|file| folder.join(file).is_file());
        let file = file.map_err(|problem| Error::unusable(folder, problem))?;
        let pooling = Pooling::of(folder)?;
        let (weights, vocabulary) = (read(file)?, read(TOKENIZER)?);
        let name = name(&architecture, &weights, &vocabulary, pooling);

        let tokenizer = tokenizers::from_bytes(vocabulary)
            .map_err(|problem| Error::unusable(folder.join(TOKENIZER), problem))?;
        let options = EncodeOptions::default()
            // A listing that says "[SEP]" means those letters.
            .with_encode_special_tokens(true)
            .with_padding(Override::Off)
            .with_truncation(TruncationParams::new(MAX_TOKENS));

        let unusable = |problem: ModelError| Error::unusable(folder.join(file), problem);
        let onnx = match file {
            SAFETENSORS => bert::to_onnx(&read_json(&folder.join(CONFIG))?, weights),
            _ => Ok(weights),
        };
        let network = ModelOptions::with_all_ops()
            .prepack_weights(true)
            .load(onnx.map_err(unusable)?)
            .map_err(|problem| unusable(problem.into()))?;
        let inputs = inputs(&network).map_err(unusable)?;
        let idle_pools = Mutex::default();
        let model = Self { name, tokenizer, options, network, inputs, pooling, idle_pools };
        model.embed(&["a trial"]).map_err(unusable)?;
        Ok(model)
    }

    fn embed_one(&self, text: &str, pool: &Arc<ThreadPool>) -> Result<Vector, ModelError> {
        let mut tokens = Vec::new();
        let text = &text[..text.floor_char_boundary(MAX_BYTES)];
        self.tokenizer.encode_into(text, &self.options, &mut tokens)?;
        let inputs = self.inputs.iter().map(|&(node, input)| {
            let values = (0..).zip(&tokens).map(|(position, token)| input(position, token.id()));
            Ok((node, Value::from_shape([1, tokens.len()], values.collect::<Vec<_>>())?.into()))
        });
        let inputs = inputs.collect::<Result<_, ModelError>>()?;
        let output = *self.network.output_ids().first().ok_or("the network has no output")?;
        let options = RunOptions::default().with_thread_pool(Some(Arc::clone(pool)));
        let [states] = self.network.run_n(inputs, [output], Some(options))?;
        let ([_, _, dimensions], states) = states.into_shape_vec::<f32, 3>()?;
        Ok(Vector::new(&self.pooling.apply(&states, dimensions))?)
    }

    fn idle_pools(&self) -> MutexGuard<'_, Vec<Arc<ThreadPool>>> {
        self.idle_pools.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Model for SentenceModel {
    fn name(&self) -> &str {
        &self.name
    }

    fn embed(&self, texts: &[&str]) -> Result<Vec<Vector>, ModelError> {
        let idle = self.idle_pools().pop();
        let pool = idle.unwrap_or_else(|| Arc::new(ThreadPool::with_num_threads(1)));
        // One by one: an 8-bit network scales its numbers by the largest in the whole batch.
        let vectors = pool.run(|| texts.iter().map(|text| self.embed_one(text, &pool)).collect());
        self.idle_pools().push(pool);
        vectors
    }
}

impl fmt::Debug for SentenceModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SentenceModel").field("name", &self.name).finish_non_exhaustive()
    }
}

/// A word for people, and a hash of what decides the vectors.
fn name(architecture: &Architecture, weights: &[u8], tokenizer: &[u8], pooling: Pooling) -> String {
    let checksum = hex::encode(digest(&SHA256, weights));
    let pinned = PINNED.iter().find(|pinned| pinned.files.iter().any(|file| file.2 == checksum));
    let label = pinned.map_or(&*architecture.model_type, |pinned| pinned.model);
    let mut hash = Context::new(&SHA256);
    for part in [&[RECIPE, pooling as u8], checksum.as_bytes(), tokenizer] {
        hash.update(part);
    }
    format!("{label}@{}", hex::encode(&hash.finish().as_ref()[..6]))
}

fn inputs(network: &rten::Model) -> Result<Vec<(NodeId, Input)>, ModelError> {
    let input = |&node: &NodeId| {
        let name = network.node_info(node).and_then(|info| info.name()).unwrap_or_default();
        let input: Input = match name {
            "input_ids" => |_, id| id.cast_signed(),
            "position_ids" => |position, _| position,
            "attention_mask" => |_, _| 1,
            "token_type_ids" => |_, _| 0,
            _ => return Err(format!("it takes `{name}`, which no text encoder does").into()),
        };
        Ok((node, input))
    };
    network.input_ids().iter().map(input).collect()
}
