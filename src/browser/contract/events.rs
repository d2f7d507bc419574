//! The loop's events, as the arguments of their classes, and the answers made of their writable fields.

use wasm_bindgen::JsValue;

use crate::retry::GiveUp;

use super::convert::{Nothing, put};
use super::values::*;
use super::{FromJs, ToJs, Unknown};

pub trait Event: ToJs {
    const NAME: &str;
    type Answer: FromJs;

    fn described(&self) -> JsValue {
        describe(Self::NAME, self.to_js())
    }
}

#[inline(never)]
fn describe(name: &str, data: JsValue) -> JsValue {
    let described = js_sys::Object::new().into();
    put(&described, "type", name);
    put(&described, "data", &data);
    described
}

typescript!("export type DescribedEvent = { [K in keyof Events]: { type: K; data: Events[K]['data'] } }[keyof Events]");

events! {
    BeforeInvocation {} -> Permission;
    AfterInvocation {} -> Resumption;
    MessageAdded { message: Message } -> Nothing;
    BeforeModelCall { projectedInputTokens: Option<f64> } -> Permission;
    ModelMessage { message: Message, stopReason: String } -> Nothing;
    AfterModelCall { attemptCount: u32, stopData: Option<StopData>, error: Unknown, call: CallSoFar } -> RetryAnswer;
    ModelRetry { attempt: u32, delayMs: f64, offline: bool, error: Unknown, discard: bool } -> Nothing;
    BeforeTools { message: Message } -> ToolsPermission;
    BeforeToolCall { toolUse: ToolUse, tool: Option<Tool> } -> CallPermission;
    AfterToolCall { toolUse: ToolUse, tool: Option<Tool>, result: ToolResult, error: Unknown } -> CallReview;
    ToolFinished { result: ToolResult } -> Nothing;
    AfterTools { message: Message } -> TurnReview;
    Interrupted { interrupt: Interrupt } -> Nothing;
    Finished { result: AgentResult } -> Nothing;
}

records! {
    CallSoFar { startedAt: f64, attemptStartedAt: f64, errors: Vec<Unknown>, hasChangedRequest: bool, budgets: Budgets }
    StopData { message: Message, stopReason: String, redaction: Option<Redaction> }
}

interfaces! {
    /// Whatever does not say `proceed` denies. `cancel` only has the words for it.
    Permission { proceed: bool, cancel: Option<String>, }
    /// `pause` says that a hook has raised an interrupt which has no answer yet.
    ToolsPermission { permission: Permission, pause: bool, }
    CallPermission { permission: Permission, pause: bool, toolUse: Option<ToolUseBlock>, selectedTool: Option<Tool>, }
    CallReview { result: Option<ToolResult>, retry: bool, }
    /// An empty text stands for `endTurn = true`.
    TurnReview { endText: Option<String>, endBlocks: Vec<Block>, }
    RetryAnswer { retry: bool, plan: RetryPlan, }
    /// With no messages, the run that is held is carried on.
    Resumption { resumes: bool, messages: Option<Vec<Message>>, }
}

borrowed! {
    RetryPlan { waitMs: f64, untilOnline: bool, changesModel: bool, gaveUp: Option<GiveUp>, throws: Option<ErrorMaker> }
}
