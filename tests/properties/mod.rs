//! What holds for any bytes that a server may send. The property tests and the fuzz targets both check it.
#![allow(clippy::unwrap_used, clippy::indexing_slicing, clippy::panic, reason = "test code")]

pub mod frames;
pub mod invariants;
pub mod mangle;
pub mod partial_json;
pub mod reading;

use fastrand::Rng;

/// The bytes in pieces of random sizes, from single bytes to several events. Some are empty.
pub fn split<'a>(mut bytes: &'a [u8], random: &mut Rng) -> Vec<&'a [u8]> {
    let longest = [1, 7, 60, 500][random.usize(..4)];
    let mut pieces = Vec::new();
    while !bytes.is_empty() {
        pieces.push(bytes.split_off(..random.usize(..=longest).min(bytes.len())).unwrap());
    }
    pieces
}

/// Random numbers that follow from the input, so that a saved input fails in the same way again.
fn seeded_by(input: &[u8]) -> Rng {
    Rng::with_seed(input.iter().map(|byte| u64::from(*byte)).sum())
}
