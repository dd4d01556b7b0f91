//! The crate through its public interface.

#![allow(clippy::unwrap_used)]

mod hub;
mod neighbours;
mod real;
mod sentence;
mod vector;

/// Values between -1 and 1.
fn noise(random: &mut fastrand::Rng, length: usize) -> Vec<f32> {
    (0..length).map(|_| random.f32() * 2.0 - 1.0).collect()
}

fn client() -> reqwest::ClientBuilder {
    iwant_webhook::outbound::Roots::default().client_builder().unwrap()
}
