//! The exports that start a run, and that take answers for one.

use futures::future::FutureExt;
use wasm_bindgen::prelude::*;

use crate::agent::interrupts::{InterruptState, objection_to};
use crate::agent::{self, Input, InvocationLimits, Settings};
use crate::browser::contract::FromJs;
use crate::browser::contract::run::{RunHost, RunSettings};

use super::host::PageHost;
use super::task::{Outbox, Task, WakeUp};

/// Runs an invocation. With no messages, it carries on the run that is held.
#[wasm_bindgen(js_name = startRun, unchecked_return_type = "TaskOf<DescribedEvent | Batch, AgentResult>")]
pub fn start_run(
    host: RunHost,
    settings: &RunSettings,
    #[wasm_bindgen(unchecked_param_type = "Message[] | undefined")] messages: JsValue,
    wake: WakeUp,
) -> Task {
    let limits = settings.limits().unwrap_or_default();
    let settings = Settings {
        limits: InvocationLimits {
            turns: limits.turns(),
            total_tokens: limits.totalTokens(),
            output_tokens: limits.outputTokens(),
        },
        retries_repairs: settings.retriesRepairs(),
        wants_output: settings.wantsOutput(),
        is_durable: settings.isDurable(),
    };
    let (input, outbox) = (Option::from_js(messages).map_or(Input::CarryOn, Input::Messages), Outbox::default());
    let host = PageHost::new(host, outbox.clone());
    Task::new(wake, outbox, async move { agent::run(&host, &settings, input).await.map(Into::into) }.boxed_local())
}

/// Why an answer to an interrupt cannot be taken, if it cannot. Answers are JSON text.
#[wasm_bindgen(js_name = checkAnswer)]
pub fn check_answer(answer: &str, is_known: bool, earlier: Option<String>) -> Option<String> {
    let state = if is_known {
        earlier.as_deref().map_or(InterruptState::Open, InterruptState::Answered)
    } else {
        InterruptState::Unknown
    };
    objection_to(answer, state).map(str::to_owned)
}
