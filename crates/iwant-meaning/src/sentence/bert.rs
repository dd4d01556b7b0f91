//! BERT as an ONNX graph with 8-bit weights, so that one runtime serves both kinds of file.

use half::{bf16, f16};
use rten_onnx::onnx::DataType;
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;

use super::graph::{Attribute, Graph, Name};
use crate::ModelError;
use crate::vector::quantise;

type Result<T> = std::result::Result<T, ModelError>;

/// The range of a multiplied weight. Processors without VNNI add two products in 16 bits, which
/// larger weights would overflow.
const WEIGHT_STEPS: i8 = 64;

/// What `config.json` says that the weights do not.
#[derive(Deserialize)]
pub(super) struct Config {
    num_hidden_layers: usize,
    num_attention_heads: u16,
    hidden_size: u16,
    layer_norm_eps: f32,
}

/// The network for one text without padding, from the bytes of `model.safetensors`.
pub(super) fn to_onnx(config: &Config, file: Vec<u8>) -> Result<Vec<u8>> {
    let mut bert =
        Bert { config, tensors: SafeTensors::deserialize(&file)?, graph: Graph::default() };
    let mut states = bert.embeddings()?;
    for layer in 0..config.num_hidden_layers {
        states = bert.layer(&format!("encoder.layer.{layer}"), &states)?;
    }
    bert.graph.finish(states)
}

struct Bert<'a> {
    config: &'a Config,
    tensors: SafeTensors<'a>,
    graph: Graph,
}

impl<'a> Bert<'a> {
    fn embeddings(&mut self) -> Result<Name> {
        let words = self.look_up("word_embeddings", "input_ids")?;
        let positions = self.look_up("position_embeddings", "position_ids")?;
        let types = self.look_up("token_type_embeddings", "token_type_ids")?;
        let sum = self.graph.apply("Add", &[&words, &types]);
        self.add_and_normalise("embeddings", &sum, &positions)
    }

    fn layer(&mut self, layer: &str, states: &Name) -> Result<Name> {
        let attended = self.attention(&format!("{layer}.attention.self"), states)?;
        let attended = self.linear(&format!("{layer}.attention.output.dense"), &attended)?;
        let states =
            self.add_and_normalise(&format!("{layer}.attention.output"), &attended, states)?;
        let wide = self.linear(&format!("{layer}.intermediate.dense"), &states)?;
        let wide = self.graph.apply("Gelu", &[&wide]);
        let narrow = self.linear(&format!("{layer}.output.dense"), &wide)?;
        self.add_and_normalise(&format!("{layer}.output"), &narrow, &states)
    }

    fn attention(&mut self, prefix: &str, states: &Name) -> Result<Name> {
        let &Config { num_attention_heads: heads, hidden_size, .. } = self.config;
        let by_head = self.graph.ints(&[0, 0, heads.into(), -1]);
        let mut project = |part: &str, order| -> Result<Name> {
            let projected = self.linear(&format!("{prefix}.{part}"), states)?;
            let split = self.graph.apply("Reshape", &[&projected, &by_head]);
            Ok(self.transpose(&split, order))
        };
        let query = project("query", &[0, 2, 1, 3])?;
        let key = project("key", &[0, 2, 3, 1])?;
        let value = project("value", &[0, 2, 1, 3])?;
        let scale = self.graph.floats(&[], &[(f32::from(heads) / f32::from(hidden_size)).sqrt()]);
        let scores = self.graph.apply("MatMul", &[&query, &key]);
        let scores = self.graph.apply("Mul", &[&scores, &scale]);
        let shares = self.graph.apply("Softmax", &[&scores]);
        let mixed = self.graph.apply("MatMul", &[&shares, &value]);
        let mixed = self.transpose(&mixed, &[0, 2, 1, 3]);
        let joined = self.graph.ints(&[0, 0, -1]);
        Ok(self.graph.apply("Reshape", &[&mixed, &joined]))
    }

    fn look_up(&mut self, table: &str, input: &str) -> Result<Name> {
        let (table, steps) = self.matrix(&format!("embeddings.{table}.weight"), i8::MAX)?;
        let steps = self.graph.floats(&[steps.len(), 1], &steps);
        let ids = self.graph.input(input);
        let rows = self.graph.apply("Gather", &[&table, &ids]);
        let steps = self.graph.apply("Gather", &[&steps, &ids]);
        Ok(self.scale(&rows, &steps))
    }

    fn linear(&mut self, prefix: &str, input: &Name) -> Result<Name> {
        let (weights, steps) = self.matrix(&format!("{prefix}.weight"), WEIGHT_STEPS)?;
        let weights = self.transpose(&weights, &[1, 0]);
        let steps = self.graph.floats(&[steps.len()], &steps);
        let bias = self.vector(&format!("{prefix}.bias"))?;
        let [input, step, zero] = self.graph.apply_with("DynamicQuantizeLinear", &[input], None);
        let product = self.graph.apply("MatMulInteger", &[&input, &weights, &zero]);
        let steps = self.graph.apply("Mul", &[&step, &steps]);
        let product = self.scale(&product, &steps);
        Ok(self.graph.apply("Add", &[&product, &bias]))
    }

    fn add_and_normalise(&mut self, prefix: &str, a: &Name, b: &Name) -> Result<Name> {
        let weight = self.vector(&format!("{prefix}.LayerNorm.weight"))?;
        let bias = self.vector(&format!("{prefix}.LayerNorm.bias"))?;
        let sum = self.graph.apply("Add", &[a, b]);
        let epsilon = Some(Attribute::Float("epsilon", self.config.layer_norm_eps));
        let [normal] =
            self.graph.apply_with("LayerNormalization", &[&sum, &weight, &bias], epsilon);
        Ok(normal)
    }

    fn transpose(&mut self, input: &Name, order: &'static [i64]) -> Name {
        let order = Some(Attribute::Ints("perm", order));
        let [transposed] = self.graph.apply_with("Transpose", &[input], order);
        transposed
    }

    /// From whole steps back to floats.
    fn scale(&mut self, integers: &Name, steps: &Name) -> Name {
        let to_float = Some(Attribute::Int("to", DataType::FLOAT.0.into()));
        let [floats] = self.graph.apply_with("Cast", &[integers], to_float);
        self.graph.apply("Mul", &[&floats, steps])
    }

    fn vector(&mut self, name: &str) -> Result<Name> {
        let values: Vec<f32> = self.rows(name)?.flatten().collect();
        Ok(self.graph.floats(&[values.len()], &values))
    }

    /// A matrix in whole steps, and the size of a step in each row.
    fn matrix(&mut self, name: &str, range: i8) -> Result<(Name, Vec<f32>)> {
        let (mut bytes, mut steps) = (Vec::new(), Vec::new());
        for row in self.rows(name)? {
            let (values, step) = quantise(&row, range);
            bytes.extend(values.map(i8::cast_unsigned));
            steps.push(step);
        }
        let shape = [steps.len(), bytes.len() / steps.len()];
        Ok((self.graph.constant(DataType::INT8, &shape, bytes), steps))
    }

    /// The rows of a tensor, of which there is at least one.
    fn rows(&self, name: &str) -> Result<impl Iterator<Item = Vec<f32>> + use<'a>> {
        // A model that was saved with a head for some task has its encoder under `bert`.
        let tensor = self.tensors.tensor(&format!("bert.{name}"));
        let tensor = tensor.or_else(|_| self.tensors.tensor(name))?;
        let decode: fn(&[u8]) -> Vec<f32> = match tensor.dtype() {
            Dtype::F32 => |row| floats(row, f32::from_le_bytes),
            Dtype::F16 => |row| floats(row, f16::from_le_bytes),
            Dtype::BF16 => |row| floats(row, bf16::from_le_bytes),
            other => return Err(format!("`{name}` holds {other}, not floats").into()),
        };
        let width = tensor.shape().last().filter(|_| !tensor.data().is_empty());
        let width = width.ok_or_else(|| format!("`{name}` is empty"))?;
        Ok(tensor.data().chunks_exact(width * tensor.dtype().bitsize() / 8).map(decode))
    }
}

fn floats<const N: usize, F: Into<f32>>(bytes: &[u8], read: impl Fn([u8; N]) -> F) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|&bytes| read(bytes).into()).collect()
}
