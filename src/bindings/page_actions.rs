//! What the tools that act on a page forward.

use wasm_bindgen::prelude::*;

use crate::page::arrival::Arrival;
use crate::search::fingerprint;

#[wasm_bindgen(js_name = provesLoad)]
pub fn proves_load(
    kind: &str,
    starts: u32,
    had_destination: bool,
    has_moved: bool,
    is_expected: bool,
    status: u32,
) -> bool {
    Arrival { kind, starts, had_destination, has_moved, is_expected, status }.proves_load()
}

/// Enough to tell whether a page has changed, and too short to give it back.
#[wasm_bindgen(js_name = digestText)]
pub fn digest_text(text: &str) -> u32 {
    (fingerprint(text) >> 32) as u32
}
