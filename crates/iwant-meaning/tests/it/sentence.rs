//! Loading and running, on a tiny BERT with random weights.

use std::fs;

use iwant_meaning::{Model, SentenceModel, Vector};
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::json;
use tempfile::TempDir;

use crate::noise;

const WIDTH: usize = 16;

fn weights(prefix: &str, kind: Dtype) -> Vec<u8> {
    let tables = ["word", "position", "token_type"]
        .map(|table| (format!("embeddings.{table}_embeddings.weight"), vec![64, WIDTH]));
    let layer = |part: &str| format!("encoder.layer.0.{part}");
    let norms = ["embeddings".into(), layer("attention.output"), layer("output")]
        .map(|part| (format!("{part}.LayerNorm"), vec![WIDTH]));
    let dense = ["attention.output", "intermediate", "output"].map(|part| format!("{part}.dense"));
    let attention = ["query", "key", "value"].map(|part| format!("attention.self.{part}"));
    let linear = dense.iter().chain(&attention).map(|part| (layer(part), vec![WIDTH, WIDTH]));
    let with_bias = linear.chain(norms).flat_map(|(name, shape)| {
        [(format!("{name}.weight"), shape), (format!("{name}.bias"), vec![WIDTH])]
    });
    let encode = |value: f32| match kind {
        Dtype::F16 => half::f16::from_f32(value).to_le_bytes().to_vec(),
        Dtype::BF16 => half::bf16::from_f32(value).to_le_bytes().to_vec(),
        _ => value.to_le_bytes().to_vec(),
    };
    let mut random = fastrand::Rng::with_seed(1);
    let tensors: Vec<(_, _, Vec<u8>)> = with_bias
        .chain(tables)
        .map(|(name, shape)| {
            let values = noise(&mut random, shape.iter().product());
            (format!("{prefix}{name}"), shape, values.into_iter().flat_map(encode).collect())
        })
        .collect();
    let views = tensors
        .iter()
        .map(|(name, shape, bytes)| (name, TensorView::new(kind, shape.clone(), bytes).unwrap()));
    safetensors::serialize(views, None).unwrap()
}

/// The files of a model.
pub(crate) fn tiny_model() -> Vec<(&'static str, Vec<u8>)> {
    let config = json!({
        "model_type": "bert", "hidden_size": WIDTH, "num_attention_heads": 2,
        "num_hidden_layers": 1, "layer_norm_eps": 1e-12,
    });
    let tokenizer = json!({
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        "model": {
            "type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {"[UNK]": 0, "[CLS]": 1, "[SEP]": 2, "hand": 3, "saw": 4},
        },
    });
    vec![
        ("config.json", config.to_string().into()),
        ("tokenizer.json", tokenizer.to_string().into()),
        ("model.safetensors", weights("", Dtype::F32)),
    ]
}

/// Loads the tiny model with one file added or replaced.
fn load_with(file: &str, content: impl Into<Vec<u8>>) -> Result<SentenceModel, String> {
    let folder = TempDir::new().unwrap();
    fs::create_dir(folder.path().join("1_Pooling")).unwrap();
    for (file, content) in tiny_model().into_iter().chain([(file, content.into())]) {
        fs::write(folder.path().join(file), content).unwrap();
    }
    SentenceModel::load(&folder).map_err(|error| error.to_string())
}

fn plain() -> SentenceModel {
    load_with("README.md", "").unwrap()
}

fn embed(model: &SentenceModel, text: &str) -> Vector {
    model.embed(&[text]).unwrap().remove(0)
}

#[test]
fn any_text_gets_a_vector_from_its_first_tokens() {
    let model = plain();
    let long = "hand ".repeat(61);
    assert_ne!(embed(&model, &format!("{long} saw")), embed(&model, &format!("{long} hand")));
    assert_eq!(embed(&model, &format!("{long} saw saw")), embed(&model, &format!("{long} saw")));
    assert_eq!(model.embed(&["", " ", "\0", &"€".repeat(100_000)]).unwrap().len(), 4);
    assert_eq!(model.embed(&[]).unwrap(), []);
}

#[test]
fn weights_may_be_half_floats_or_saved_with_a_head() {
    let expected = embed(&plain(), "hand saw");
    for (prefix, kind) in [("", Dtype::F16), ("", Dtype::BF16), ("bert.", Dtype::F32)] {
        let model = load_with("model.safetensors", weights(prefix, kind)).unwrap();
        assert!(embed(&model, "hand saw").similarity(&expected) > 0.995, "{kind}");
        assert_ne!(model.name(), plain().name());
    }
}

#[test]
fn pooling_is_as_the_model_says_and_part_of_its_name() {
    let pooled = |settings| load_with("1_Pooling/config.json", settings).unwrap();
    let mean = pooled(r#"{"pooling_mode_cls_token": false, "pooling_mode_mean_tokens": true}"#);
    assert_eq!((mean.name(), embed(&mean, "saw")), (plain().name(), embed(&plain(), "saw")));
    for settings in [r#"{"pooling_mode_cls_token": true}"#, r#"{"pooling_mode": "cls"}"#] {
        let first = pooled(settings);
        assert_ne!(first.name(), mean.name());
        assert_ne!(embed(&first, "saw"), embed(&mean, "saw"));
    }
}

#[test]
fn what_cannot_be_run_is_refused_with_its_cause() {
    let whole = weights("", Dtype::F32);
    let cases: [(&str, &[u8], &str); _] = [
        ("model.safetensors", &whole[..whole.len() / 2], "model.safetensors cannot be used"),
        ("model.safetensors", &weights("other.", Dtype::F32), "word_embeddings"),
        ("model.safetensors", &weights("", Dtype::I32), "not floats"),
        ("tokenizer.json", b"<html>", "tokenizer.json cannot be used"),
        ("config.json", br#"{"model_type": "mpnet"}"#, "mpnet model needs one of onnx/"),
        ("config.json", br#"{"model_type": "bert"}"#, "num_hidden_layers"),
        ("modules.json", br#"[{"type": "sentence_transformers.models.Dense"}]"#, "Dense step"),
        ("modules.json", b"[]", "1_Pooling"),
        ("1_Pooling/config.json", br#"{"pooling_mode_max_tokens": true}"#, "mean and CLS"),
    ];
    for (file, content, cause) in cases {
        let refusal = load_with(file, content).unwrap_err();
        assert!(refusal.contains(cause), "{refusal}");
    }
}
