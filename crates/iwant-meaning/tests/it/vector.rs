use iwant_meaning::{Vector, VectorError};

use crate::noise;

fn cosine(a: &[f32], b: &[f32]) -> f32 {
    let product = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    product(a, b) / (product(a, a) * product(b, b)).sqrt()
}

#[test]
fn similarity_is_the_cosine_at_any_length() {
    let mut random = fastrand::Rng::with_seed(1);
    for length in (1..100).chain([384, 1024]) {
        let (a, b) = (noise(&mut random, length), noise(&mut random, length));
        let (first, second) = (Vector::new(&a).unwrap(), Vector::new(&b).unwrap());
        assert!((first.similarity(&second) - cosine(&a, &b)).abs() < 0.01, "{length}");
        assert_eq!(first.similarity(&second), second.similarity(&first));
        assert_eq!(first.similarity(&first), 1.0);
        assert_eq!(Vector::from_bytes(&first.to_bytes()).unwrap(), first);
    }
}

#[test]
fn the_stored_form_is_a_signed_byte_for_each_dimension() {
    assert_eq!(Vector::new(&[-20.0, 0.0, 5.0]).unwrap().to_bytes(), [0x81, 0, 32]);
}

#[test]
fn the_longest_vectors_do_not_overflow() {
    let [low, high] = [0x80, 0x7f].map(|byte| Vector::from_bytes(&[byte; 16_384]).unwrap());
    assert_eq!((low.similarity(&low), low.similarity(&high)), (1.0, -1.0));
    assert_eq!(Vector::from_bytes(&[1; 16_385]), Err(VectorError::TooLong(16_385)));
    assert_eq!(low.similarity(&Vector::new(&[1.0]).unwrap()), 0.0);
}

#[test]
fn a_vector_needs_a_direction() {
    for values in [&[][..], &[0.0, 0.0], &[1.0, f32::NAN], &[f32::INFINITY]] {
        assert_eq!(Vector::new(values), Err(VectorError::NoDirection));
    }
}
