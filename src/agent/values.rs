//! What passes between the loop and its host.

use crate::failure::Class;
use crate::json::Json;
use crate::retry::GiveUp;

use super::limits::InvocationLimits;

/// What the host owns, and the loop only passes along.
pub trait Values: Sized {
    type Message: Clone;
    type Block;
    type Tool: Clone;
    type ToolInput: Clone;
    type ToolResult: Clone;
    /// Stream updates and finished blocks.
    type Batch;
    type Interrupt;
    type AgentResult;
    /// Whatever was thrown. It goes back to the user as that same value.
    type Error: Clone;
    /// Makes what a retry strategy wants thrown in place of the last error.
    type ErrorMaker;
    /// What retry strategies and the router have spent on one model. They write to it; a model call keeps it.
    type Budgets;
}

pub type Outcome<T, H> = Result<T, <H as Values>::Error>;

#[derive(Clone, Copy, Default)]
pub struct Settings {
    pub limits: InvocationLimits,
    /// Whether a failure that the attempt has repaired is tried again. Off when the agent has no retry strategy.
    pub retries_repairs: bool,
    /// The invocation ends only with structured output.
    pub wants_output: bool,
    /// Steps are stored, so a tool turn that fails is kept to be carried on.
    pub is_durable: bool,
}

pub enum Input<V> {
    Messages(Vec<V>),
    /// Carry on the run that was paused or cut off.
    CarryOn,
}

pub enum Content<'a, H: Values> {
    Text(&'a str),
    Blocks(&'a [H::Block]),
    Results(&'a [H::ToolResult]),
    /// What a tool's result holds.
    OfResult(&'a H::ToolResult),
}

/// An error of the loop's own.
#[derive(Clone, Copy, Debug)]
pub enum LoopError {
    /// What `afterModelCall` carries after a cancel.
    Cancelled,
    /// New input came while interrupts wait for answers.
    AwaitsAnswers,
    /// The model would not call the structured output tool.
    NoOutput,
}

strings!(LoopError { Cancelled = "cancelled", AwaitsAnswers = "awaitsAnswers", NoOutput = "noOutput", });

pub enum Pulled<Update, End> {
    Update(Update),
    End(End),
}

pub struct ModelReply<V> {
    pub message: V,
    pub stop_reason: String,
    /// What a guardrail wants in place of the user's last message.
    pub input_replacement: Option<String>,
}

#[derive(Clone)]
pub struct ToolCall<V> {
    pub id: String,
    pub name: String,
    pub input: V,
}

#[derive(Clone, Copy, Default)]
pub struct ToolTraits {
    pub recovery: Recovery,
    /// Its result is the invocation's answer.
    pub delegates: bool,
    /// Its input is the invocation's structured output.
    pub is_output: bool,
}

/// What can be done about a call that was cut off while it ran.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Recovery {
    /// Nothing: its outcome is unknown.
    #[default]
    Unknown,
    /// Running it twice does no harm.
    Idempotent,
    /// It records its own steps, and carries on from the last.
    Resumable,
}

pub struct ErrorFacts {
    /// `None` for what is not a model's error.
    pub class: Option<Class>,
    pub is_retryable: bool,
    /// The provider found fault with the request itself.
    pub is_bad_request: bool,
    /// The name of the repair that the failed attempt has made.
    pub repair: Option<String>,
    /// What in the request may have been refused.
    pub suspects: Option<Json>,
}

/// What hooks are told of a model call. All of it counts from when the call turned to its current model.
pub struct CallSoFar<'a, H: Values> {
    /// The one that has just ended, counted from 1.
    pub attempt: u32,
    pub started_ms: f64,
    pub attempt_started_ms: f64,
    /// Oldest first.
    pub errors: &'a [H::Error],
    /// The loop means to try again with a request that it has changed, so the event's `retry` starts as true.
    pub has_changed_request: bool,
    pub budgets: &'a H::Budgets,
}

pub struct RetryHistory<'a, V> {
    pub reason: GiveUp,
    pub attempts: u32,
    /// Oldest first.
    pub errors: &'a [V],
    pub elapsed_ms: f64,
}

/// A point that a run can be carried on from, or its end.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Input,
    Reply,
    ToolStarted(usize),
    ToolPaused(usize),
    ToolFinished(usize),
    End,
}

/// Where in a cycle with tools the option `checkpointing` can end a pass.
#[derive(Clone, Copy, PartialEq)]
pub enum Boundary {
    AfterModel,
    AfterTools,
}

pub enum Measurement<'a, V> {
    InvocationStarted,
    CycleStarted,
    CycleEnded,
    Reply(&'a V),
    /// A wait to retry has ended.
    Waited {
        ms: f64,
    },
}

/// Plain data, which the host holds while the turn lasts, and which the loop can start from.
#[derive(Clone)]
pub struct ToolTurn<M, R> {
    /// The assistant's message. It enters the history only with its results.
    pub message: M,
    /// In the order of the message's calls. Empty until the turn first runs.
    pub calls: Vec<CallState<R>>,
}

pub type TurnOf<H> = ToolTurn<<H as Values>::Message, <H as Values>::ToolResult>;

#[derive(Clone)]
pub enum CallState<R> {
    Waiting,
    Started(Recovery),
    /// Stopped to ask a person. It starts again from its beginning.
    Paused,
    Done(R),
}

impl<M, R> ToolTurn<M, R> {
    pub fn new(message: M) -> ToolTurn<M, R> {
        ToolTurn { message, calls: Vec::new() }
    }
}
