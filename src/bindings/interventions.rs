//! Rulings on intervention handlers' answers, as JSON text. Each is an object of the effects to apply.

use wasm_bindgen::prelude::wasm_bindgen;

use crate::agent::interventions::{self, Answer, Delivery, OnError, Ruling, Stage, Standing};
use crate::json::Json;
use crate::object;

/// `kind` is an action's type, `approved`, `refused`, `threw` or `invalid`, and `text` is what goes with it.
#[wasm_bindgen(js_name = ruleOnIntervention)]
pub fn rule_on_intervention(stage: &str, handler: &str, on_error: &str, kind: &str, text: &str) -> Option<String> {
    let on_error = match on_error {
        "deny" => OnError::Deny,
        "proceed" => OnError::Proceed,
        _ => OnError::Throw,
    };
    let answer = match kind {
        "proceed" => Answer::Proceed,
        "deny" => Answer::Deny(text),
        "guide" => Answer::Guide(text),
        "transform" => Answer::Transform,
        "confirm" => Answer::Confirm,
        "approved" | "refused" => Answer::Confirmed { prompt: text, is_approved: kind == "approved" },
        "threw" => Answer::Threw(text),
        _ => Answer::Invalid(text),
    };
    let effects = match interventions::rule(Stage::named(stage)?, handler, on_error, &answer) {
        Ruling::Continue => object! {},
        Ruling::Warn(text) => object! { "warn": text },
        Ruling::Apply => object! { "apply": true },
        Ruling::Ask => object! { "ask": true },
        Ruling::Collect(line) => object! { "collect": line },
        Ruling::Cancel(text) => object! { "cancel": text },
        Ruling::Rethrow => object! { "rethrow": true },
        Ruling::Fail(message) => object! { "fail": message },
    };
    Some(effects.stringify())
}

/// `lines` is the JSON array of all that was collected.
#[wasm_bindgen(js_name = deliverGuidance)]
pub fn deliver_guidance(stage: &str, lines: &str) -> Option<String> {
    let lines: Vec<String> = Json::parse(lines).ok()?.items().iter().map(Json::decoded).collect();
    let effects = match interventions::deliver_guidance(Stage::named(stage)?, &lines) {
        Delivery::Cancel(text) => object! { "cancel": text },
        Delivery::Tell { text, retry } => object! { "tell": text, "retry": retry },
    };
    Some(effects.stringify())
}

/// `response` is JSON text.
#[wasm_bindgen(js_name = responseApproves)]
pub fn response_approves(response: &str) -> bool {
    interventions::approves(&Json::parse(response).unwrap_or_default())
}

#[wasm_bindgen(js_name = responseTrusts)]
pub fn response_trusts(response: &str) -> bool {
    interventions::says(&Json::parse(response).unwrap_or_default(), "trust")
}

/// `lists` is the JSON text of `{ allowed, trusted }`. Gives whether to ask, or nothing if they leave that open.
#[wasm_bindgen(js_name = mustAsk)]
pub fn must_ask(tool: &str, lists: &str) -> Option<bool> {
    let lists = Json::parse(lists).unwrap_or_default();
    match interventions::standing(tool, lists["allowed"].items(), lists["trusted"].items()) {
        Standing::Unlisted => None,
        listed => Some(listed == Standing::AlwaysAsk),
    }
}
