//! What the fuzz targets share. The checks themselves are those of the property tests.

#[path = "../../tests/properties/mod.rs"]
pub mod streams;

/// Declares the target for a protocol's reader. `$dictionary` names a file in `dictionaries/`.
#[macro_export]
macro_rules! reply_target {
    ($protocol:literal, $dictionary:literal) => {
        libfuzzer_sys::fuzz_target!(|input: &[u8]| {
            $crate::streams::invariants::check_reply($protocol, input);
        });
        libfuzzer_sys::fuzz_mutator!(|buffer: &mut [u8], size: usize, max_size: usize, seed: u32| {
            $crate::mutate(buffer, size, max_size, seed, include_str!(concat!("../dictionaries/", $dictionary)))
        });
    };
}

/// Changes an input's JSON or its bytes, each half of the time.
pub fn mutate(buffer: &mut [u8], size: usize, max_size: usize, seed: u32, dictionary: &str) -> usize {
    let mut random = fastrand::Rng::with_seed(seed.into());
    if size > 1 && random.bool() {
        let words: Vec<_> = dictionary.lines().filter_map(|line| line.strip_prefix('"')?.strip_suffix('"')).collect();
        let sample = streams::mangle::mangle(&buffer[1..size], &words, &mut random);
        if sample.len() < max_size {
            buffer[1..=sample.len()].copy_from_slice(&sample);
            return 1 + sample.len();
        }
    }
    libfuzzer_sys::fuzzer_mutate(buffer, size, max_size)
}
