//! Rulings on intervention handlers' answers.

use wasm_bindgen::prelude::*;

use crate::agent::interventions::{self, Delivery, HandlerOutcome, OnError, Ruling, Stage, Standing};
use crate::browser::contract::decisions::{GuidanceEffects, InterventionEffects as Effects};
use crate::browser::contract::{Returned, ToJs};
use crate::json::Json;
use crate::options::ToolLists;

/// An action's type, or what else came of asking a handler.
#[derive(Clone, Copy)]
enum HandlerOutcomeKind {
    Proceed,
    Deny,
    Guide,
    Transform,
    Confirm,
    Approved,
    Refused,
    Threw,
    Invalid,
}

strings!(HandlerOutcomeKind {
    Proceed = "proceed",
    Deny = "deny",
    Guide = "guide",
    Transform = "transform",
    Confirm = "confirm",
    Approved = "approved",
    Refused = "refused",
    Threw = "threw",
    Invalid = "invalid",
});

/// `text` is what goes with the `kind` of answer.
#[wasm_bindgen(js_name = ruleOnIntervention, unchecked_return_type = "InterventionEffects")]
pub fn rule_on_intervention(
    #[wasm_bindgen(unchecked_param_type = "Stage")] stage: &str,
    handler: &str,
    #[wasm_bindgen(unchecked_param_type = "OnError")] on_error: &str,
    #[wasm_bindgen(unchecked_param_type = "HandlerOutcomeKind")] kind: &str,
    text: &str,
) -> Returned {
    let on_error = OnError::from_name(on_error).unwrap_or(OnError::Throw);
    let answer = match HandlerOutcomeKind::from_name(kind).unwrap_or(HandlerOutcomeKind::Invalid) {
        HandlerOutcomeKind::Proceed => HandlerOutcome::Proceed,
        HandlerOutcomeKind::Deny => HandlerOutcome::Deny(text),
        HandlerOutcomeKind::Guide => HandlerOutcome::Guide(text),
        HandlerOutcomeKind::Transform => HandlerOutcome::Transform,
        HandlerOutcomeKind::Confirm => HandlerOutcome::Confirm,
        HandlerOutcomeKind::Approved => HandlerOutcome::Confirmed { prompt: text, is_approved: true },
        HandlerOutcomeKind::Refused => HandlerOutcome::Confirmed { prompt: text, is_approved: false },
        HandlerOutcomeKind::Threw => HandlerOutcome::Threw(text),
        HandlerOutcomeKind::Invalid => HandlerOutcome::Invalid(text),
    };
    let mut effects = Effects::default();
    match interventions::rule(stage_named(stage)?, handler, on_error, &answer) {
        Ruling::Continue => {}
        Ruling::Warn(text) => effects.warn = Some(text),
        Ruling::Apply => effects.apply = Some(true),
        Ruling::Ask => effects.ask = Some(true),
        Ruling::Collect(line) => effects.collect = Some(line),
        Ruling::Cancel(text) => effects.cancel = Some(text),
        Ruling::Rethrow => effects.rethrow = Some(true),
        Ruling::Fail(message) => effects.fail = Some(message),
    }
    Ok(effects.to_js())
}

/// `lines` is the JSON array of all that was collected.
#[wasm_bindgen(js_name = deliverGuidance, unchecked_return_type = "GuidanceEffects")]
pub fn deliver_guidance(#[wasm_bindgen(unchecked_param_type = "Stage")] stage: &str, lines: &str) -> Returned {
    let lines: Vec<String> = Json::parse(lines).unwrap_or_default().items().iter().map(Json::decoded).collect();
    let effects = match interventions::deliver_guidance(stage_named(stage)?, &lines) {
        Delivery::Cancel(text) => GuidanceEffects { cancel: Some(text), tell: None, retry: false },
        Delivery::Tell { text, retry } => GuidanceEffects { cancel: None, tell: Some(text), retry },
    };
    Ok(effects.to_js())
}

fn stage_named(name: &str) -> Result<Stage, JsValue> {
    Stage::from_name(name).ok_or_else(|| name.into())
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

/// `lists` is the JSON text of [`ToolLists`]. Gives whether to ask, or nothing if they leave that open.
#[wasm_bindgen(js_name = mustAsk)]
pub fn must_ask(tool: &str, lists: &str) -> Option<bool> {
    let lists = Json::parse(lists).unwrap_or_default();
    match interventions::standing(tool, ToolLists(&lists).allowed().items(), ToolLists(&lists).trusted().items()) {
        Standing::Unlisted => None,
        listed => Some(listed == Standing::AlwaysAsk),
    }
}
