//! The loop's host in a page: the package's `RunHost` object, with the browser's timers and native models beside it.

use std::cell::Cell;

use futures::future::FutureExt;
use wasm_bindgen::prelude::*;

use crate::agent::{
    self, Answer, CallState, Content, DeadEnd, ErrorFacts, Event, Host, Insistence, Limits, Measurement, ModelReply,
    Pulled, RetryHistory, RetryPlan, Settings, Step, ToolCall, ToolTraits, ToolTurn,
};
use crate::browser::js::{self, Fields, items, settle};
use crate::browser::{CspWatch, Occasion, aborted, back_online, epoch_ms, sleep, within};
use crate::conversation::{Role, Usage};
use crate::failure::Failure;
use crate::json::{Json, ToJson};

use super::attempt::Attempt;
use super::diagnose::diagnose;
use super::errors::to_error;
use super::events::{describe, read_answer, read_input, tool_use};
use super::task::{Outbox, Task};

type Thrown<T> = Result<T, JsValue>;

/// Runs an invocation. The task's events are those of [`describe`].
#[wasm_bindgen(js_name = startRun)]
pub fn start_run(host: JsValue, settings: &JsValue, input: &JsValue, wake: JsValue) -> Task {
    let limits = settings.field("limits");
    let settings = Settings {
        limits: Limits {
            turns: limits.number("turns"),
            total_tokens: limits.number("totalTokens"),
            output_tokens: limits.number("outputTokens"),
        },
        retries_repairs: settings.flag("retriesRepairs"),
        wants_output: settings.flag("wantsOutput"),
        is_durable: settings.flag("isDurable"),
    };
    let (input, outbox) = (read_input(input), Outbox::default());
    let host = PageHost { js: host, outbox: outbox.clone(), is_failing: Cell::default(), stalls: Cell::default() };
    Task::new(wake, outbox, async move { agent::run(&host, &settings, input).await }.boxed_local())
}

struct PageHost {
    js: JsValue,
    outbox: Outbox,
    /// The latest attempt ended in a network error.
    is_failing: Cell<bool>,
    /// How many attempts have stalled since the latest reply.
    stalls: Cell<u32>,
}

/// The package's `ModelAttempt`, and the attempt itself if it can be made here without going through the model's methods.
struct PageAttempt {
    js: JsValue,
    native: Option<Attempt>,
    csp: CspWatch,
}

impl PageAttempt {
    async fn next(&mut self) -> Thrown<Pulled<JsValue, JsValue>> {
        let Some(native) = &mut self.native else { return Ok(pulled(&settle(self.js.invoke("next", &[])).await?)) };
        Ok(match native.pull().await? {
            Pulled::Update(batch) => Pulled::Update(self.js.invoke("decode", &[&batch.into()])?),
            Pulled::End(reply) => Pulled::End(self.js.invoke("finish", &[&reply.into()])?),
        })
    }
}

impl Drop for PageAttempt {
    fn drop(&mut self) {
        let _ = self.js.invoke("close", &[]);
    }
}

impl PageHost {
    fn call(&self, method: &str, arguments: &[&JsValue]) -> Thrown<JsValue> {
        self.js.invoke(method, arguments)
    }

    fn tell(&self, method: &str, arguments: &[&JsValue]) -> Thrown<()> {
        self.call(method, arguments).map(drop)
    }

    fn inquiry_into(&self, error: &JsValue) -> Option<JsValue> {
        self.call("inquiryInto", &[error]).ok().filter(JsValue::is_object)
    }

    fn json(&self, value: &JsValue) -> Thrown<Json> {
        let text = self.stringify(std::slice::from_ref(value))?;
        Ok(Json::parse_envelope(text).unwrap_or_default().first().clone())
    }
}

/// Reads what an iterator's `next` gave.
fn pulled(step: &JsValue) -> Pulled<JsValue, JsValue> {
    if step.flag("done") { Pulled::End(step.field("value")) } else { Pulled::Update(step.field("value")) }
}

impl Host for PageHost {
    type Value = JsValue;
    type Attempt = PageAttempt;

    async fn emit(&self, event: Event<'_, JsValue>) -> Thrown<Answer<JsValue>> {
        Ok(read_answer(&self.outbox.send(describe(&event)).await?))
    }

    fn renew_signal(&self) -> Thrown<()> {
        self.tell("renewSignal", &[])
    }

    fn is_cancelled(&self) -> bool {
        self.js.field("signal").flag("aborted")
    }

    async fn cancelled(&self) {
        aborted(&self.js.field("signal")).await;
    }

    async fn wait(&self, plan: RetryPlan) {
        // Even a wait of nothing is a timer, so that a hook which always retries cannot freeze the page.
        if plan.until_online {
            within(back_online(), sleep(plan.wait_ms)).await;
        } else {
            sleep(plan.wait_ms).await;
        }
    }

    fn now_ms(&self) -> f64 {
        epoch_ms()
    }

    fn append(&self, message: &JsValue) -> Thrown<()> {
        self.tell("append", &[message])
    }

    fn last_message(&self) -> Option<JsValue> {
        self.js.present("lastMessage")
    }

    fn redact_input(&self, replacement: &str) -> Thrown<()> {
        self.tell("redactInput", &[&replacement.into()])
    }

    fn new_message(&self, role: Role, content: Content<JsValue>) -> Thrown<JsValue> {
        let content = match content {
            Content::Text(text) => js::array(&[js::object(&[("text", &text.into())])]),
            Content::Blocks(blocks) => js::array(blocks),
            Content::Result(result) => result.field("content"),
        };
        self.call("newMessage", &[&role.name().into(), &content])
    }

    fn new_result(&self, stop_reason: &str, last_message: &JsValue) -> Thrown<JsValue> {
        self.call("newResult", &[&stop_reason.into(), last_message])
    }

    fn new_error(&self, failure: Failure) -> JsValue {
        to_error(&self.js, &failure.into())
    }

    fn new_dead_end(&self, dead_end: DeadEnd) -> JsValue {
        let name = match dead_end {
            DeadEnd::Cancelled => "cancelled",
            DeadEnd::AwaitsAnswers => "awaitsAnswers",
            DeadEnd::NoOutput => "noOutput",
        };
        self.call("newDeadEnd", &[&name.into()]).unwrap_or_else(|thrown| thrown)
    }

    fn stringify(&self, values: &[JsValue]) -> Thrown<String> {
        Ok(js_sys::JSON::stringify(&js::array(values))?.into())
    }

    fn metadata(&self, message: &JsValue) -> Thrown<Json> {
        self.json(&message.field("metadata"))
    }

    fn latest_usage(&self) -> Thrown<Option<(Usage, usize)>> {
        let latest = self.json(&self.call("latestUsage", &[])?)?;
        Ok(Usage::from_json(&latest["usage"]).zip(latest["followedBy"].count().map(|count| count as usize)))
    }

    async fn count_tokens(&self, last: Option<usize>) -> Option<u64> {
        let count = settle(self.call("countTokens", &[&last.map(|count| count as f64).into()])).await;
        count.ok()?.as_f64().map(|count| count as u64)
    }

    fn start_attempt(&self, insistence: Insistence, trial: &Json) -> Thrown<PageAttempt> {
        let (asks, forces) = (insistence != Insistence::Offered, insistence == Insistence::Forced);
        let trial = trial.is_present().then(|| trial.stringify());
        let js =
            self.call("startAttempt", &[&asks.into(), &forces.into(), &self.stalls.get().into(), &trial.into()])?;
        Ok(PageAttempt { native: js.present("nativeCall").map(Attempt::new), js, csp: CspWatch::start() })
    }

    async fn pull(&self, attempt: &mut PageAttempt) -> Thrown<Pulled<JsValue, ModelReply<JsValue>>> {
        let step = attempt.next().await;
        match &step {
            Err(error) if error.string("kind").as_deref() == Some("stalled") => self.stalls.update(|count| count + 1),
            Ok(Pulled::End(_)) => self.stalls.set(0),
            _ => {}
        }
        let inquiry = step.as_ref().err().and_then(|error| self.inquiry_into(error));
        let was_failing = self.is_failing.replace(inquiry.is_some());
        if let Some(inquiry) = inquiry {
            let occasion = if was_failing { Occasion::Failure } else { Occasion::FirstFailure };
            diagnose(&inquiry, occasion, Some(&attempt.csp)).await;
        }
        Ok(match step? {
            Pulled::Update(batch) => Pulled::Update(batch),
            Pulled::End(reply) => Pulled::End(ModelReply {
                message: reply.field("message"),
                stop_reason: reply.string("stopReason").unwrap_or_default(),
                input_replacement: reply.field("redaction").string("userMessage"),
            }),
        })
    }

    fn has_content(&self, batch: &JsValue) -> bool {
        self.call("hasContent", &[batch]).is_ok_and(|answer| answer.is_truthy())
    }

    fn remember(&self, state: &Json) -> Thrown<()> {
        self.tell("remember", &[&state.stringify().into()])
    }

    fn abandon(&self, attempt: PageAttempt) -> Thrown<()> {
        let usage = attempt.native.as_ref().and_then(Attempt::usage_so_far).map(|usage| usage.to_json().stringify());
        self.tell("abandonAttempt", &[&usage.into()])
    }

    fn inspect(&self, error: &JsValue) -> ErrorFacts {
        let leads = self.call("leadsOf", &[error]).unwrap_or_default();
        let (repair, suspects) = (leads.string("repair"), leads.string("suspects"));
        let suspects = suspects.and_then(|suspects| Json::parse(&suspects).ok());
        let is_bad_request = error.string("name").as_deref() == Some("ModelError")
            && matches!(error.number("statusCode"), Some(400.0 | 422.0));
        ErrorFacts { is_retryable: error.flag("isRetryable"), is_bad_request, repair, suspects }
    }

    fn with_advice(&self, error: &JsValue, sentence: &str) -> JsValue {
        self.call("withAdvice", &[error, &sentence.into()]).unwrap_or_else(|thrown| thrown)
    }

    async fn diagnose(&self, error: &JsValue) {
        if let Some(inquiry) = self.inquiry_into(error) {
            diagnose(&inquiry, Occasion::GivingUp, None).await;
        }
    }

    fn conclude(&self, error: &JsValue, history: RetryHistory<JsValue>, throws: Option<JsValue>) -> JsValue {
        let history = (history.attempts > 1).then(|| {
            js::object(&[
                ("reason", &history.reason.name().into()),
                ("errors", &js::array(history.errors)),
                ("elapsedMs", &history.elapsed_ms.into()),
            ])
        });
        self.call("conclude", &[error, &history.unwrap_or_default(), &throws.unwrap_or_default()])
            .unwrap_or_else(|thrown| thrown)
    }

    fn runs_tools_in_sequence(&self) -> bool {
        self.js.flag("runsToolsInSequence")
    }

    fn tool_calls(&self, message: &JsValue) -> Thrown<Vec<ToolCall<JsValue>>> {
        let read = |block: &JsValue| ToolCall {
            id: block.string("toolUseId").unwrap_or_default(),
            name: block.string("name").unwrap_or_default(),
            input: block.field("input"),
        };
        Ok(items(&self.call("toolCalls", &[message])?).iter().map(read).collect())
    }

    fn find_tool(&self, name: &str) -> Thrown<Option<JsValue>> {
        Ok(Some(self.call("findTool", &[&name.into()])?).filter(|tool| !tool.is_undefined()))
    }

    fn traits(&self, tool: &JsValue) -> ToolTraits {
        ToolTraits {
            is_idempotent: tool.flag("idempotent"),
            delegates: tool.flag("delegate") && tool.flag("agent"),
            is_output: *tool == self.js.field("outputTool"),
        }
    }

    fn start_tool(&self, tool: Option<&JsValue>, call: &ToolCall<JsValue>) -> Thrown<JsValue> {
        self.call("startTool", &[tool.unwrap_or(&JsValue::UNDEFINED), &tool_use(call)])
    }

    async fn pull_tool(&self, running: &JsValue) -> Thrown<Pulled<JsValue, Option<JsValue>>> {
        let step = settle(running.invoke("next", &[])).await?;
        Ok(match pulled(&step) {
            Pulled::Update(event) => Pulled::Update(event),
            Pulled::End(_) => Pulled::End(step.present("value")),
        })
    }

    fn is_success(&self, result: &JsValue) -> bool {
        result.string("status").as_deref() == Some("success")
    }

    async fn keep_output(&self, call: &ToolCall<JsValue>) -> Thrown<()> {
        settle(self.js.field("outputTool").invoke("keep", &[&tool_use(call)])).await.map(drop)
    }

    fn error_result(&self, id: &str, text: &str) -> Thrown<JsValue> {
        self.call("errorResult", &[&id.into(), &text.into()])
    }

    fn result_for(&self, id: &str, result: &JsValue) -> Thrown<JsValue> {
        self.call("resultFor", &[&id.into(), result])
    }

    fn held_turn(&self) -> Thrown<Option<ToolTurn<JsValue>>> {
        let read = |call: &JsValue| match call.string("state").as_deref() {
            Some("waiting") => CallState::Waiting,
            Some("paused") => CallState::Paused,
            Some("done") => CallState::Done(call.field("result")),
            _ => CallState::Started { is_idempotent: call.flag("idempotent") },
        };
        let turn = self.call("heldTurn", &[])?;
        let calls = items(&turn.field("calls")).iter().map(read).collect();
        Ok(turn.present("message").map(|message| ToolTurn { message, calls }))
    }

    fn hold_turn(&self, turn: Option<&ToolTurn<JsValue>>) -> Thrown<()> {
        let write = |call: &CallState<JsValue>| {
            let (state, result) = match call {
                CallState::Waiting => ("waiting", &JsValue::UNDEFINED),
                CallState::Started { .. } => ("started", &JsValue::UNDEFINED),
                CallState::Paused => ("paused", &JsValue::UNDEFINED),
                CallState::Done(result) => ("done", result),
            };
            let idempotent = matches!(call, CallState::Started { is_idempotent: true }).then_some(true);
            js::object(&[("state", &state.into()), ("result", result), ("idempotent", &idempotent.into())])
        };
        let turn = turn.map(|turn| {
            let calls: Vec<JsValue> = turn.calls.iter().map(write).collect();
            js::object(&[("message", &turn.message), ("calls", &js::array(&calls))])
        });
        self.tell("holdTurn", &[&turn.unwrap_or_default()])
    }

    fn is_paused(&self) -> bool {
        self.js.field("progress").flag("isPaused")
    }

    fn take_raised(&self) -> Thrown<Vec<JsValue>> {
        Ok(items(&self.js.field("progress").invoke("takeRaised", &[])?))
    }

    async fn record(&self, step: Step) -> Thrown<()> {
        let (name, call) = match step {
            Step::Input => ("input", None),
            Step::Reply => ("reply", None),
            Step::ToolStarted(call) => ("toolStarted", Some(call as f64)),
            Step::ToolPaused(call) => ("toolPaused", Some(call as f64)),
            Step::ToolFinished(call) => ("toolFinished", Some(call as f64)),
            Step::End => ("end", None),
        };
        let stored = self.call("record", &[&js::object(&[("type", &name.into()), ("call", &call.into())])])?;
        // A run stands still while an event is out. A tool that is stored as started must not wait behind a slow hook.
        let _hold = matches!(step, Step::ToolStarted(_)).then(|| self.outbox.hold());
        // A host that stores nothing costs no turn of the event loop.
        if stored.is_undefined() { Ok(()) } else { settle(Ok(stored)).await.map(drop) }
    }

    fn measure(&self, measurement: Measurement<JsValue>) -> Thrown<()> {
        let trace = self.js.field("trace");
        let measured = match measurement {
            Measurement::InvocationStarted => trace.invoke("startInvocation", &[]),
            Measurement::CycleStarted => trace.invoke("startCycle", &[]),
            Measurement::CycleEnded => trace.invoke("endCycle", &[]),
            Measurement::Reply(message) => {
                let metadata = message.field("metadata");
                trace.invoke("addModelCall", &[&metadata.field("usage"), &metadata.field("metrics")])
            }
            Measurement::Waited { ms } => trace.invoke("addRetry", &[&ms.into()]),
        };
        measured.map(drop)
    }
}
