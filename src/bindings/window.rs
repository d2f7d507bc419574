//! The conversation managers' decisions. Histories and plans cross as JSON text.

use wasm_bindgen::prelude::wasm_bindgen;

use crate::conversation::window::{self, History, Outline};
use crate::json::Json;
use crate::object;

/// Takes `[{ role, pinned, calls, results }]`, and gives `{ oldestResults?, surplus }` as indices into it.
#[wasm_bindgen(js_name = planReduction)]
pub fn plan_reduction(outlines: &str, window_size: usize) -> String {
    let outlines = Json::parse(outlines).unwrap_or_default();
    let history = read_history(&outlines);
    object! { "oldestResults": history.oldest_results(), "surplus": history.surplus(window_size) }.stringify()
}

/// Takes the same list, and gives `{ summarized, cut }` as indices into it.
#[wasm_bindgen(js_name = planSummary)]
pub fn plan_summary(outlines: &str, ratio: f64, spared: usize) -> String {
    let (summarized, cut) = read_history(&Json::parse(outlines).unwrap_or_default()).summarized(ratio, spared);
    object! { "summarized": summarized, "cut": cut }.stringify()
}

#[wasm_bindgen(js_name = isRecovering)]
pub fn is_recovering(attempt: u32, size: usize, last_size: Option<usize>) -> bool {
    window::is_recovering(attempt, size, last_size)
}

/// Takes a tool result's content, and gives it back shorter, or `undefined` if it cannot be shortened.
#[wasm_bindgen(js_name = shortenToolResult)]
pub fn shorten_tool_result(content: &str) -> Option<String> {
    Some(window::shorten_result(Json::parse_envelope(content).ok()?.items())?.stringify())
}

fn read_history(outlines: &Json) -> History<'_> {
    let outlines = outlines.items().iter().map(|outline| Outline {
        from_user: outline["role"].tag() == "user",
        pinned: outline["pinned"].is_true(),
        calls: outline["calls"].items(),
        results: outline["results"].items(),
    });
    History(outlines.collect())
}
