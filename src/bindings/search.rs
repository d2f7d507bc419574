//! What `KeywordIndex` and the memory stores forward.

use wasm_bindgen::prelude::*;

use crate::search;

#[wasm_bindgen(js_name = indexEntries)]
pub fn index_entries(entries: &str) -> Vec<u32> {
    search::index(entries)
}

#[wasm_bindgen(js_name = scoreEntries)]
pub fn score_entries(index: &[u32], query: &str) -> Vec<f32> {
    search::score(index, query)
}

#[wasm_bindgen(js_name = fingerprintText)]
pub fn fingerprint_text(text: &str) -> u64 {
    search::fingerprint(text)
}
