//! The loop's events as the arguments of their JavaScript classes, and those objects' writable fields read back.

use wasm_bindgen::JsValue;

use crate::agent::{Answer, Event, Input, ModelReply, RetryPlan, ToolCall};
use crate::browser::js::{Fields, items, object};
use crate::retry::GiveUp;

/// `{ type, …data }`, for the package to build the event from.
pub fn describe(event: &Event<JsValue>) -> JsValue {
    let named = |name: &str, data: &[(&str, &JsValue)]| object(&[("type", &name.into()), ("data", &object(data))]);
    let maybe = |value: Option<&JsValue>| value.cloned().unwrap_or_default();
    match *event {
        Event::BeforeInvocation => named("beforeInvocation", &[]),
        Event::AfterInvocation => named("afterInvocation", &[]),
        Event::MessageAdded(message) => named("messageAdded", &[("message", message)]),
        Event::BeforeModelCall { projected_input_tokens: tokens } => {
            named("beforeModelCall", &[("projectedInputTokens", &tokens.map(|tokens| tokens as f64).into())])
        }
        Event::ModelUpdates(batch) | Event::ToolUpdate(batch) => batch.clone(),
        Event::ModelMessage(reply) => {
            named("modelMessage", &[("message", &reply.message), ("stopReason", &reply.stop_reason.as_str().into())])
        }
        Event::AfterModelCall { attempt, outcome, retry } => named(
            "afterModelCall",
            &[
                ("attemptCount", &attempt.into()),
                ("stopData", &outcome.map(stop_data).unwrap_or_default()),
                ("error", &maybe(outcome.err())),
                ("retry", &retry.into()),
            ],
        ),
        Event::ModelRetry { attempt, plan, error, discard } => named(
            "modelRetry",
            &[
                ("attempt", &attempt.into()),
                ("delayMs", &plan.wait_ms.into()),
                ("offline", &plan.until_online.into()),
                ("error", &maybe(error)),
                ("discard", &discard.into()),
            ],
        ),
        Event::BeforeTools(message) => named("beforeTools", &[("message", message)]),
        Event::BeforeToolCall { call, tool } => {
            named("beforeToolCall", &[("toolUse", &tool_use(call)), ("tool", &maybe(tool))])
        }
        Event::AfterToolCall { call, tool, result } => named(
            "afterToolCall",
            &[
                ("toolUse", &tool_use(call)),
                ("tool", &maybe(tool)),
                ("result", result),
                ("error", &result.field("error")),
            ],
        ),
        Event::ToolResult(result) => named("toolResult", &[("result", result)]),
        Event::AfterTools(message) => named("afterTools", &[("message", message)]),
        Event::Interrupt(interrupt) => named("interrupt", &[("interrupt", interrupt)]),
        Event::AgentResult(result) => named("agentResult", &[("result", result)]),
    }
}

pub fn tool_use(call: &ToolCall<JsValue>) -> JsValue {
    object(&[("name", &call.name.as_str().into()), ("toolUseId", &call.id.as_str().into()), ("input", &call.input)])
}

fn stop_data(reply: &ModelReply<JsValue>) -> JsValue {
    let redaction = reply.input_replacement.as_deref().map(|text| object(&[("userMessage", &text.into())]));
    let stop_reason = reply.stop_reason.as_str().into();
    object(&[("message", &reply.message), ("stopReason", &stop_reason), ("redaction", &redaction.unwrap_or_default())])
}

/// Reads the plain object that the package made of an event's writable fields.
pub fn read_answer(answer: &JsValue) -> Answer<JsValue> {
    if answer.is_undefined() {
        return Answer::default();
    }
    // Whatever is truthy counts, so that a guard which sets an odd value still stops the call.
    let switch = |key: &str| answer.flag(key).then(|| answer.string(key).unwrap_or_default());
    let end_turn = answer.field("endTurn");
    let gave_up = answer.string("gaveUp");
    Answer {
        cancel: switch("cancel"),
        pause: answer.flag("pause"),
        retry: answer.flag("retry"),
        throws: answer.present("throws"),
        plan: RetryPlan {
            wait_ms: answer.number("waitMs").unwrap_or(0.0).max(0.0),
            until_online: answer.flag("untilOnline"),
            restart: answer.flag("restart"),
            gave_up: [GiveUp::NotRetryable, GiveUp::Exhausted]
                .into_iter()
                .find(|why| gave_up.as_deref() == Some(why.name())),
        },
        tool_use: answer.present("toolUse").map(|call| (call.string("name").unwrap_or_default(), call.field("input"))),
        selected_tool: answer.present("selectedTool"),
        result: answer.present("result"),
        end_turn_text: switch("endTurn").filter(|_| !end_turn.is_array()),
        end_turn_blocks: items(&end_turn),
        resume: answer.present("resume").as_ref().map(read_input),
    }
}

/// A list of messages; anything else carries on the held run.
pub fn read_input(input: &JsValue) -> Input<JsValue> {
    if input.is_array() { Input::Messages(items(input)) } else { Input::CarryOn }
}
