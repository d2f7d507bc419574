//! The sliding window's decisions, as JSON text in and out.

use wasm_bindgen::prelude::wasm_bindgen;

use crate::conversation::window::{self, History, Outline};
use crate::json::Json;
use crate::object;

/// Takes `[{ role, pinned, calls, results }]`, and gives `{ oldestResults?, surplus }` as indices into it.
#[wasm_bindgen(js_name = planReduction)]
pub fn plan_reduction(outlines: &str, window_size: usize) -> String {
    let outlines = Json::parse(outlines).unwrap_or_default();
    let outlines = outlines.items().iter().map(|outline| Outline {
        from_user: outline["role"].tag() == "user",
        pinned: outline["pinned"].is_true(),
        calls: outline["calls"].items(),
        results: outline["results"].items(),
    });
    let history = History(outlines.collect());
    object! { "oldestResults": history.oldest_results(), "surplus": history.surplus(window_size) }.stringify()
}

/// Takes a tool result's content, and gives it back shorter, or `undefined` if it cannot be shortened.
#[wasm_bindgen(js_name = shortenToolResult)]
pub fn shorten_tool_result(content: &str) -> Option<String> {
    Some(window::shorten_result(Json::parse_envelope(content).ok()?.items())?.stringify())
}
