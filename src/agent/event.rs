//! What the loop tells hooks and the consumer, and what they can tell it back.

use crate::retry::GiveUp;

use super::{Input, ModelReply, ToolCall};

/// `V` is a value that the host owns.
pub enum Event<'a, V> {
    BeforeInvocation,
    AfterInvocation,
    MessageAdded(&'a V),
    BeforeModelCall {
        projected_input_tokens: Option<u64>,
    },
    /// A batch of stream updates and finished blocks, which the host hooks and yields one by one until a cancel.
    ModelUpdates(&'a V),
    ModelMessage(&'a ModelReply<V>),
    /// `retry` is what the event's field starts as.
    AfterModelCall {
        attempt: u32,
        outcome: Result<&'a ModelReply<V>, &'a V>,
        retry: bool,
    },
    ModelRetry {
        attempt: u32,
        plan: RetryPlan,
        error: Option<&'a V>,
        discard: bool,
    },
    BeforeTools(&'a V),
    BeforeToolCall {
        call: &'a ToolCall<V>,
        tool: Option<&'a V>,
    },
    ToolUpdate(&'a V),
    AfterToolCall {
        call: &'a ToolCall<V>,
        tool: Option<&'a V>,
        result: &'a V,
    },
    ToolResult(&'a V),
    AfterTools(&'a V),
    Interrupt(&'a V),
    AgentResult(&'a V),
}

/// An event's writable fields, as they stood at the next pull. Each event has a few of them.
pub struct Answer<V> {
    /// From `cancel`: its text, which is empty for `true`.
    pub cancel: Option<String>,
    /// A hook has raised an interrupt that has no answer yet.
    pub pause: bool,
    pub retry: bool,
    pub plan: RetryPlan,
    /// Makes what a retry strategy wants thrown in place of the last error.
    pub throws: Option<V>,
    /// The name and input of `toolUse`.
    pub tool_use: Option<(String, V)>,
    pub selected_tool: Option<V>,
    pub result: Option<V>,
    /// From `endTurn`, if it is a text, which is empty for `true`.
    pub end_turn_text: Option<String>,
    /// From `endTurn`, if it is a list of blocks.
    pub end_turn_blocks: Vec<V>,
    pub resume: Option<Input<V>>,
}

/// What a retry strategy recorded. Strategies never wait; the loop does.
#[derive(Clone, Copy, Default)]
pub struct RetryPlan {
    pub wait_ms: f64,
    /// End the wait early if the browser comes back online.
    pub until_online: bool,
    /// The next attempt goes to another model, and counts as a first one.
    pub restart: bool,
    pub gave_up: Option<GiveUp>,
}

impl<V> Default for Answer<V> {
    fn default() -> Answer<V> {
        Answer {
            cancel: None,
            pause: false,
            retry: false,
            plan: RetryPlan::default(),
            throws: None,
            tool_use: None,
            selected_tool: None,
            result: None,
            end_turn_text: None,
            end_turn_blocks: Vec::new(),
            resume: None,
        }
    }
}

/// A hook's own text, or `default` if it set `true`.
pub fn text_or<'a>(text: &'a str, default: &'a str) -> &'a str {
    if text.is_empty() { default } else { text }
}
