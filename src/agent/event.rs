//! What the loop tells hooks and the consumer, and what they can tell it back.

use crate::retry::GiveUp;

use super::values::{ModelReply, Values};

/// An event that takes no answer. Each of the others is a method of `Hooks`.
pub enum Event<'a, H: Values> {
    MessageAdded(&'a H::Message),
    /// The host hooks and yields these one by one, until a cancel.
    ModelUpdates(&'a H::Batch),
    ModelMessage(&'a ModelReply<H::Message>),
    ModelRetry {
        attempt: u32,
        plan: RetryPlan,
        error: Option<&'a H::Error>,
        discard: bool,
    },
    ToolUpdate(&'a H::Batch),
    ToolResult(&'a H::ToolResult),
    Interrupt(&'a H::Interrupt),
    AgentResult(&'a H::AgentResult),
}

/// A guard's answer. It has no default: a step goes ahead only if the host says so.
pub enum Permission {
    Proceed,
    /// With the hook's own text, which is empty if it gave none.
    Deny(String),
}

impl Permission {
    pub(super) fn denial(self) -> Option<String> {
        match self {
            Permission::Proceed => None,
            Permission::Deny(text) => Some(text),
        }
    }
}

pub struct CallPermission<H: Values> {
    pub permission: Permission,
    /// The call's name and input, as the hooks left them.
    pub tool_use: Option<(String, H::ToolInput)>,
    pub selected_tool: Option<H::Tool>,
}

pub struct CallReview<R> {
    pub result: Option<R>,
    pub retry: bool,
}

/// What a hook wants the invocation to end with.
pub enum EndTurn<B> {
    /// Empty if it gave none.
    Text(String),
    Blocks(Vec<B>),
}

pub struct RetryAnswer<T> {
    pub retry: bool,
    pub plan: RetryPlan,
    pub throws: Option<T>,
}

/// What a retry strategy recorded. Strategies never wait; the loop does.
#[derive(Clone, Copy, Default)]
pub struct RetryPlan {
    pub wait_ms: f64,
    /// End the wait early if the browser comes back online.
    pub until_online: bool,
    /// The next attempt goes to another model, and counts as a first one.
    pub changes_model: bool,
    pub gave_up: Option<GiveUp>,
}

/// A hook's own text, or `default` if it set `true`.
pub fn text_or<'a>(text: &'a str, default: &'a str) -> &'a str {
    if text.is_empty() { default } else { text }
}
