//! Writes an ONNX graph, step by step.

use rten_onnx::onnx::{
    AttributeProto, DataType, GraphProto, ModelProto, NodeProto, OperatorSetIdProto, TensorProto,
    ValueInfoProto,
};

use crate::ModelError;

/// The first set of operators that has `Gelu`.
const OPERATOR_SET: i64 = 20;

/// An input, a constant or a result.
#[derive(Clone)]
pub(super) struct Name(String);

/// A setting of an operator.
pub(super) enum Attribute {
    Float(&'static str, f32),
    Int(&'static str, i64),
    Ints(&'static str, &'static [i64]),
}

#[derive(Default)]
pub(super) struct Graph(GraphProto);

impl Graph {
    pub(super) fn input(&mut self, name: &str) -> Name {
        self.0.input.push(ValueInfoProto { name: Some(name.to_owned()), r#type: None });
        Name(name.to_owned())
    }

    /// A tensor, from its values in little-endian order.
    pub(super) fn constant(&mut self, kind: DataType, shape: &[usize], bytes: Vec<u8>) -> Name {
        let name = format!("constant {}", self.0.initializer.len());
        self.0.initializer.push(TensorProto {
            name: Some(name.clone()),
            data_type: Some(kind),
            dims: shape.iter().map(|&size| size as i64).collect(),
            raw_data: Some(bytes.into()),
            ..Default::default()
        });
        Name(name)
    }

    pub(super) fn floats(&mut self, shape: &[usize], values: &[f32]) -> Name {
        self.constant(DataType::FLOAT, shape, values.iter().flat_map(|v| v.to_le_bytes()).collect())
    }

    pub(super) fn ints(&mut self, values: &[i64]) -> Name {
        let bytes = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        self.constant(DataType::INT64, &[values.len()], bytes)
    }

    /// Applies an operator that has no settings and one result.
    pub(super) fn apply(&mut self, operator: &str, inputs: &[&Name]) -> Name {
        let [result] = self.apply_with(operator, inputs, None);
        result
    }

    pub(super) fn apply_with<const RESULTS: usize>(
        &mut self,
        operator: &str,
        inputs: &[&Name],
        attribute: Option<Attribute>,
    ) -> [Name; RESULTS] {
        let node = format!("{operator} {}", self.0.node.len());
        let results = std::array::from_fn(|place| Name(format!("{node}.{place}")));
        let named = |name: &str| AttributeProto { name: Some(name.into()), ..Default::default() };
        let attribute = attribute.map(|attribute| match attribute {
            Attribute::Float(name, value) => AttributeProto { f: Some(value), ..named(name) },
            Attribute::Int(name, value) => AttributeProto { i: Some(value), ..named(name) },
            Attribute::Ints(name, values) => AttributeProto { ints: values.into(), ..named(name) },
        });
        self.0.node.push(NodeProto {
            name: Some(node),
            op_type: Some(operator.to_owned()),
            input: inputs.iter().map(|name| name.0.clone()).collect(),
            output: results.iter().map(|name| name.0.clone()).collect(),
            attribute: attribute.into_iter().collect(),
            domain: None,
        });
        results
    }

    /// The bytes of an ONNX file.
    pub(super) fn finish(mut self, Name(output): Name) -> Result<Vec<u8>, ModelError> {
        self.0.output.push(ValueInfoProto { name: Some(output), r#type: None });
        let model = ModelProto {
            ir_version: Some(9),
            opset_import: vec![OperatorSetIdProto { domain: None, version: Some(OPERATOR_SET) }],
            graph: Some(self.0),
            ..Default::default()
        };
        Ok(model.write_buf()?)
    }
}
