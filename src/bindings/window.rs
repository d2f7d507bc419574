//! The conversation managers' decisions. A history crosses as the JSON text of a list of [`options::Outline`].

use wasm_bindgen::prelude::wasm_bindgen;

use crate::browser::contract::decisions::{ReductionPlan, SummaryPlan};
use crate::browser::contract::{Returned, ToJs};
use crate::conversation::window::{self, Outline, Outlines};
use crate::conversation::{Usage, tokens};
use crate::json::Json;
use crate::options;

#[wasm_bindgen(js_name = planReduction, unchecked_return_type = "ReductionPlan")]
pub fn plan_reduction(outlines: &str, window_size: usize) -> Returned {
    let outlines = Json::parse(outlines).unwrap_or_default();
    let history = read_history(&outlines);
    let oldest = history.oldest_results().map(|index| index as u32);
    Ok(ReductionPlan { oldestResults: oldest, surplus: indices(history.surplus(window_size)) }.to_js())
}

#[wasm_bindgen(js_name = planSummary, unchecked_return_type = "SummaryPlan")]
pub fn plan_summary(outlines: &str, ratio: f64, spared: usize) -> Returned {
    let (summarized, cut) = read_history(&Json::parse(outlines).unwrap_or_default()).summarized(ratio, spared);
    Ok(SummaryPlan { summarized: indices(summarized), cut: cut as u32 }.to_js())
}

/// Takes the JSON text of a reply's usage.
#[wasm_bindgen(js_name = contextAfter)]
pub fn context_after(usage: &str) -> f64 {
    tokens::context_after(&Usage::from_json(&Json::parse(usage).unwrap_or_default()).unwrap_or_default()) as f64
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

fn read_history(outlines: &Json) -> Outlines<'_> {
    let outlines = outlines.items().iter().map(options::Outline).map(|outline| Outline {
        from_user: outline.role().tag() == "user",
        pinned: outline.pinned().is_true(),
        calls: outline.calls().items(),
        results: outline.results().items(),
    });
    Outlines(outlines.collect())
}

fn indices(indices: Vec<usize>) -> Vec<u32> {
    indices.iter().map(|index| *index as u32).collect()
}
