//! What the end of a reply means. Providers borrow each other's words for it, so one table serves them all.

use std::rc::Rc;

use crate::conversation::{Message, Role};
use crate::failure::{Class, Failure, Repair};
use crate::json::Text;

use super::Call;

/// The stop reason for a provider's word, in any letter case; `None` if the word is unknown.
///
/// A word that reports a failure gives that, with the provider's `explanation` if it has one.
pub fn stop_reason(word: &str, explanation: &str, has_calls: bool) -> Result<Option<Text>, Failure> {
    let name = word.to_ascii_lowercase().replace('-', "_");
    let has = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    let failed = |class: Class, repair: Option<Repair>| {
        let mut failure = Failure::new(class, &format!("The model failed, with the finish reason \"{word}\"."));
        if !explanation.is_empty() {
            failure = failure.advising(explanation);
        }
        Err(failure.with_code(word).with_repair(repair))
    };
    Ok(Some(Text::literal(match name.as_str() {
        // The calls decide: they come with "stop" too, and "tool_calls" comes without any.
        "" | "stop" | "eos" | "end_turn" | "tool_calls" | "tool_use" | "function_call" if has_calls => "toolUse",
        "" | "stop" | "eos" | "end_turn" | "tool_calls" | "tool_use" | "function_call" => "endTurn",
        "length" | "max_tokens" | "model_length" | "continuation" => "maxTokens",
        "blocklist" | "model_armor" | "spii" => "contentFiltered",
        "stop_sequence" | "pause_turn" | "refusal" | "guardrail_intervened" | "model_context_window_exceeded" => {
            return Ok(Some(camel_case(&name)));
        }
        "insufficient_system_resource" | "server_timeout" => return failed(Class::Server, None),
        // Google has limited the account, under its policy on prohibited use.
        "pup_limited_disabled" => return failed(Class::Auth, None),
        "escalation" | "missing_thought_signature" => return failed(Class::Other, None),
        // What the model wrote was thrown away.
        _ if has(&["malformed", "unexpected_tool_call", "too_many_tool_calls", "schema_enforcement_failed"]) => {
            return failed(Class::Other, Some(Repair::Resample));
        }
        _ if has(&["content_filter", "safety", "recitation", "prohibited_content"]) => "contentFiltered",
        _ if has(&["error", "abort"]) => return failed(Class::Server, None),
        _ => return Ok(None),
    })))
}

/// The stop reason for the AI SDK's two words: its own, and the provider's, which counts where it says more.
///
/// Its providers finish even a body that was cut, so this is `None` unless the words prove the reply whole.
pub fn foreign_stop_reason(unified: &str, raw: &str, has_calls: bool) -> Result<Option<Text>, Failure> {
    match (unified, raw) {
        ("" | "interrupted", _) | ("other", "") => return Ok(None),
        ("error", _) => return stop_reason(unified, raw, has_calls),
        _ => {}
    }
    Ok(match stop_reason(raw, "", has_calls)? {
        // An unknown word goes on as it is: it may not mean that the answer is whole, and no tool runs on it.
        reason if unified == "other" => reason.or_else(|| Some(raw.into())),
        Some(reason) if matches!(reason.escaped(), "maxTokens" | "pauseTurn" | "modelContextWindowExceeded") => {
            Some(reason)
        }
        _ => stop_reason(unified, "", has_calls)?,
    })
}

/// Whether the model said all that it meant to. Structured output ends on `toolUse`.
pub fn is_whole(stop_reason: &str) -> bool {
    matches!(stop_reason, "endTurn" | "stopSequence" | "toolUse")
}

/// What a call makes of a reply with no text, tool call or image.
#[derive(Clone, Copy, Default)]
pub enum Silence {
    /// Whoever calls a model outside an agent gets what came.
    #[default]
    PassedOn,
    /// After tool results, or its own words, a model may have nothing to add.
    MayEndTurn,
    Fails,
}

impl Silence {
    pub fn of(call: &Call) -> Silence {
        let is_prompt = |last: &Rc<Message>| last.role == Role::User && last.tool_results().next().is_none();
        match (call.options().modelState().is_present(), call.messages.last().is_some_and(is_prompt)) {
            (false, _) => Silence::PassedOn,
            (true, false) => Silence::MayEndTurn,
            (true, true) => Silence::Fails,
        }
    }

    /// Fails if an empty reply with this stop reason would pass for an answer.
    pub fn check(self, stop_reason: &str) -> Result<(), Failure> {
        match (self, stop_reason) {
            (Silence::PassedOn, _) => Ok(()),
            (Silence::MayEndTurn, _) if is_whole(stop_reason) => Ok(()),
            // These say for themselves why there is no answer.
            (_, "maxTokens" | "modelContextWindowExceeded" | "pauseTurn") => Ok(()),
            (_, "contentFiltered" | "guardrailIntervened" | "refusal") => Ok(()),
            _ => Err(Failure::other(&format!(
                "The model's reply was empty, with the stop reason \"{stop_reason}\". Try again or reword the prompt. \
                 Some local servers do this when the input does not fit their context window."
            ))
            .with_code("empty_reply")
            .with_repair(Some(Repair::Resample))),
        }
    }
}

pub fn nameless_call() -> Failure {
    Failure::other("The model called a tool without naming it.").with_repair(Some(Repair::Resample))
}

/// Turns a stop reason such as `guardrail_intervened` into the public spelling.
pub fn camel_case(reason: &str) -> Text {
    let mut words = reason.split('_');
    let mut joined = words.next().unwrap_or_default().to_owned();
    for word in words {
        let mut letters = word.chars();
        joined.extend(letters.next().map(|first| first.to_ascii_uppercase()));
        joined.push_str(letters.as_str());
    }
    joined.into()
}
