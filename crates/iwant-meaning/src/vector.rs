use std::fmt;
use std::sync::Arc;

use rten_simd::{Isa, SimdOp};

/// Four times the widest models in use, and too few for a product to overflow an `i32`.
pub(crate) const MAX_DIMENSIONS: usize = 16_384;

/// The direction of an embedding, at one byte a dimension. Clones share their values.
#[derive(Clone, PartialEq, Eq)]
pub struct Vector {
    pub(crate) values: Arc<[i8]>,
    /// Its product with itself, which is never 0.
    pub(crate) square: i32,
}

/// Why numbers are no vector, or not one that fits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum VectorError {
    /// It has too many dimensions.
    #[error("a vector has at most {MAX_DIMENSIONS} dimensions, and this one has {0}")]
    TooLong(usize),
    /// It points nowhere.
    #[error("a vector's values must be finite, and not all zero")]
    NoDirection,
    /// It cannot be from the model that made the others.
    #[error("a vector of {found} dimensions does not go with those of {expected}")]
    Mismatch {
        /// The dimensions of the others.
        expected: usize,
        /// Its own.
        found: usize,
    },
}

impl Vector {
    /// The direction of an embedding, which need not be normalised.
    ///
    /// # Errors
    ///
    /// If it has no direction, or more than 16,384 dimensions.
    pub fn new(embedding: &[f32]) -> Result<Self, VectorError> {
        if !embedding.iter().all(|value| value.is_finite()) {
            return Err(VectorError::NoDirection);
        }
        Self::checked(quantise(embedding, i8::MAX).0.collect())
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote.
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, VectorError> {
        Self::checked(bytes.iter().map(|byte| byte.cast_signed()).collect())
    }

    fn checked(values: Arc<[i8]>) -> Result<Self, VectorError> {
        if values.len() > MAX_DIMENSIONS {
            return Err(VectorError::TooLong(values.len()));
        }
        match Product(&values, &values).dispatch() {
            0 => Err(VectorError::NoDirection),
            square => Ok(Self { values, square }),
        }
    }

    /// One signed byte for each dimension.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.values.iter().map(|value| value.cast_unsigned()).collect()
    }

    /// How many values it has.
    pub fn dimensions(&self) -> usize {
        self.values.len()
    }

    /// The cosine, from -1 to 1, or 0 if their dimensions differ. The sums are integers, so it is
    /// the same to the last bit on every processor.
    pub fn similarity(&self, other: &Self) -> f32 {
        self.similarity_to(&other.values, other.square)
    }

    pub(crate) fn similarity_to(&self, values: &[i8], square: i32) -> f32 {
        if values.len() != self.values.len() {
            return 0.0;
        }
        let product = f64::from(Product(&self.values, values).dispatch());
        (product / (f64::from(self.square) * f64::from(square)).sqrt()) as f32
    }
}

impl fmt::Debug for Vector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Vector").field("dimensions", &self.dimensions()).finish_non_exhaustive()
    }
}

/// The values in whole steps from `-steps` to `steps`, and the size of a step.
pub(crate) fn quantise(values: &[f32], steps: i8) -> (impl Iterator<Item = i8>, f32) {
    let largest = values.iter().fold(0.0, |largest, value| value.abs().max(largest));
    let step = largest / f32::from(steps);
    // Not `round`, which is a library call on the oldest processors that we build for.
    (values.iter().map(move |&value| (value / step + 0.5_f32.copysign(value)) as i8), step)
}

/// The dot product, compiled for each instruction set and chosen when it runs.
struct Product<'a>(&'a [i8], &'a [i8]);

impl SimdOp for Product<'_> {
    type Output = i32;

    #[inline(always)]
    fn eval<I: Isa>(self, _: I) -> i32 {
        self.0.iter().zip(self.1).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum()
    }
}
