use crate::Vector;

/// The model for English, on Hugging Face: all-MiniLM-L6-v2 with 8-bit weights (23 MB).
pub const DEFAULT_MODEL: &str = "Xenova/all-MiniLM-L6-v2";

/// The model for some fifty languages, on Hugging Face (480 MB).
pub const MULTILINGUAL_MODEL: &str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";

/// Why a model gave no vectors.
pub type ModelError = Box<dyn std::error::Error + Send + Sync>;

/// Turns texts into vectors that lie close together when the texts mean the same.
///
/// ```
/// use iwant_meaning::{Model, ModelError, Vector};
///
/// # fn my_embedding(_: &str) -> Vec<f32> { vec![0.6, 0.8] }
/// struct Mine;
///
/// impl Model for Mine {
///     fn name(&self) -> &str {
///         "mine-v1"
///     }
///
///     fn embed(&self, texts: &[&str]) -> Result<Vec<Vector>, ModelError> {
///         texts.iter().map(|text| Ok(Vector::new(&my_embedding(text))?)).collect()
///     }
/// }
/// ```
pub trait Model: Send + Sync {
    /// Identifies the weights. Vectors are stored under it, so it must change whenever they would.
    fn name(&self) -> &str;

    /// One vector for each text, in order, and all of one length. A text's vector must not depend
    /// on the other texts. The call blocks, and many may run at once.
    ///
    /// # Errors
    ///
    /// If the model cannot run. No text is a reason: cut one that is too long.
    fn embed(&self, texts: &[&str]) -> Result<Vec<Vector>, ModelError>;
}
