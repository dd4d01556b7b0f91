//! Real models, from the Hugging Face cache or the hub.

use iwant_meaning::{DEFAULT_MODEL, Hub, MULTILINGUAL_MODEL, Model, SentenceModel, Vector};

const TEXTS: [&str; 5] = [
    "sofa",
    "couch",
    "cordless hammer drill kit",
    "get rid of mice in the garage",
    "Crème brûlée torch, 2-pack (1/2 in.)",
];

async fn load(model: &str) -> SentenceModel {
    let hub = Hub::from_env();
    if hub.find(model).unwrap().is_none() {
        hub.download(model, crate::client(), |_, _| {}).await.unwrap();
    }
    SentenceModel::load(hub.find(model).unwrap().unwrap()).unwrap()
}

fn assert_similarities(vectors: &[Vector], expected: [f32; 4]) {
    for (pair, expected) in vectors.windows(2).zip(expected) {
        let similarity = pair[0].similarity(&pair[1]);
        assert!((similarity - expected).abs() < 0.04, "{similarity} is not {expected}");
    }
}

#[tokio::test]
#[ignore = "needs Hugging Face"]
async fn the_default_model_gives_a_text_one_vector_in_any_company() {
    let model = load(DEFAULT_MODEL).await;
    // Stored vectors lie under this name.
    assert_eq!(model.name(), "Xenova/all-MiniLM-L6-v2@31c36e646cc5");
    let together = model.embed(&TEXTS).unwrap();
    // As ONNX Runtime gives them, with float weights.
    assert_similarities(&together, [0.856, -0.043, 0.166, -0.015]);
    std::thread::scope(|scope| {
        for (text, expected) in TEXTS.iter().zip(&together) {
            scope.spawn(|| assert_eq!(model.embed(&[text]).unwrap()[0], *expected));
        }
    });
}

#[tokio::test]
#[ignore = "needs Hugging Face"]
async fn safetensors_give_the_vectors_that_onnx_gives() {
    let onnx = load(DEFAULT_MODEL).await.embed(&TEXTS).unwrap();
    let bare = load("sentence-transformers/all-MiniLM-L6-v2").await.embed(&TEXTS).unwrap();
    for (onnx, bare) in onnx.iter().zip(&bare) {
        assert!(onnx.similarity(bare) > 0.97, "{}", onnx.similarity(bare));
    }
}

#[tokio::test]
#[ignore = "needs Hugging Face"]
async fn the_multilingual_model_finds_a_thing_in_other_languages() {
    let model = load(MULTILINGUAL_MODEL).await;
    assert_eq!(model.name(), format!("{MULTILINGUAL_MODEL}@fc1b76f3a343"));
    let english = model.embed(&["washing machine", "red bicycle", "kitchen knife"]).unwrap();
    for translated in [
        ["Waschmaschine", "rotes Fahrrad", "Küchenmesser"],
        ["lavadora", "bicicleta roja", "cuchillo de cocina"],
        ["洗衣机", "红色自行车", "厨房刀"],
    ] {
        for (place, vector) in model.embed(&translated).unwrap().iter().enumerate() {
            for (other, english) in english.iter().enumerate() {
                let similarity = vector.similarity(english);
                assert_eq!(similarity > 0.6, place == other, "{}: {similarity}", translated[place]);
            }
        }
    }
}
