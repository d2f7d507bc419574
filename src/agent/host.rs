//! What the loop needs from outside. In a page the host is the package's JavaScript; in tests it is a fake.

use std::pin::pin;

use futures::future::{Either, select};

use crate::conversation::{Role, Usage};
use crate::failure::Failure;
use crate::json::Json;
use crate::retry::GiveUp;

use super::{Answer, Event, RetryPlan, ToolTurn};

/// The error is whatever was thrown, and goes back to the user as that same value.
pub type Outcome<T, H> = Result<T, <H as Host>::Value>;

#[expect(async_fn_in_trait, reason = "everything runs on one thread")]
pub trait Host: Sized {
    /// Something that the host owns and the loop only passes along: a message, a tool, an input, an error.
    type Value: Clone;
    /// One request to the model. Dropping it ends the request.
    type Attempt;

    /// Runs the event's hooks, yields it, and waits for the next pull. Fails if a hook throws or the consumer leaves.
    async fn emit(&self, event: Event<'_, Self::Value>) -> Outcome<Answer<Self::Value>, Self>;

    // Cancellation and time.
    /// Takes a fresh cancel signal, as a pass ends.
    fn renew_signal(&self) -> Outcome<(), Self>;
    fn is_cancelled(&self) -> bool;
    async fn cancelled(&self);
    async fn wait(&self, plan: RetryPlan);
    fn now_ms(&self) -> f64;

    // The history, and values.
    fn append(&self, message: &Self::Value) -> Outcome<(), Self>;
    /// Replaces the content of the user's last message.
    fn redact_input(&self, replacement: &str) -> Outcome<(), Self>;
    fn new_message(&self, role: Role, content: Content<Self::Value>) -> Outcome<Self::Value, Self>;
    fn new_result(&self, stop_reason: &str, last_message: &Self::Value) -> Outcome<Self::Value, Self>;
    fn new_error(&self, failure: Failure) -> Self::Value;
    fn new_cancellation(&self) -> Self::Value;
    fn stringify(&self, values: &[Self::Value]) -> Outcome<String, Self>;
    fn metadata(&self, message: &Self::Value) -> Outcome<Json, Self>;

    // The model.
    /// The latest reply in the history that reported its usage, and how many messages follow it.
    fn latest_usage(&self) -> Outcome<Option<(Usage, usize)>, Self>;
    /// Counts the whole request, or only so many messages at the history's end. `None` if the model could not.
    async fn count_tokens(&self, last: Option<usize>) -> Option<u64>;
    fn start_attempt(&self) -> Outcome<Self::Attempt, Self>;
    async fn pull(&self, attempt: &mut Self::Attempt) -> Outcome<Pulled<Self::Value, ModelReply<Self::Value>>, Self>;
    fn inspect(&self, error: &Self::Value) -> ErrorFacts;
    /// Has a last look at why the network failed, and writes what it finds on the error.
    async fn diagnose(&self, error: &Self::Value);
    /// Gives the error to throw when retrying has ended.
    fn conclude(&self, error: &Self::Value, history: RetryHistory<Self::Value>) -> Self::Value;

    // Tools.
    fn runs_tools_in_sequence(&self) -> bool;
    fn tool_calls(&self, message: &Self::Value) -> Outcome<Vec<ToolCall<Self::Value>>, Self>;
    fn find_tool(&self, name: &str) -> Outcome<Option<Self::Value>, Self>;
    fn start_tool(&self, tool: &Self::Value, call: &ToolCall<Self::Value>) -> Outcome<Self::Value, Self>;
    /// What a tool throws ends it with an error result; this fails only if the run has to stop.
    async fn pull_tool(&self, running: &Self::Value) -> Outcome<Pulled<Self::Value, Self::Value>, Self>;
    fn error_result(&self, id: &str, text: &str) -> Outcome<Self::Value, Self>;
    /// The result, under the id of the call that it answers.
    fn result_for(&self, id: &str, result: &Self::Value) -> Outcome<Self::Value, Self>;

    // Progress.
    /// The tool turn that an earlier run left unfinished.
    fn held_turn(&self) -> Outcome<Option<ToolTurn<Self::Value>>, Self>;
    fn hold_turn(&self, turn: Option<&ToolTurn<Self::Value>>) -> Outcome<(), Self>;
    /// Lets the host store the history and the held turn. The run goes no further until it has.
    async fn record(&self, step: Step) -> Outcome<(), Self>;
    fn measure(&self, measurement: Measurement<Self::Value>) -> Outcome<(), Self>;
}

/// Runs `work` until it ends or the invocation is cancelled.
pub async fn unless_cancelled<H: Host, T>(host: &H, work: impl Future<Output = T>) -> Option<T> {
    match select(pin!(host.cancelled()), pin!(work)).await {
        Either::Left(_) => None,
        Either::Right((value, _)) => Some(value),
    }
}

pub enum Content<'a, V> {
    Text(&'a str),
    Blocks(&'a [V]),
}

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

#[derive(Default)]
pub struct ErrorFacts {
    pub is_retryable: bool,
    /// The name of the repair that the failed attempt has made.
    pub repair: Option<String>,
}

pub struct RetryHistory<'a, V> {
    pub reason: GiveUp,
    pub attempts: u32,
    /// Oldest first.
    pub errors: &'a [V],
    pub elapsed_ms: f64,
}

/// A point that a run can be carried on from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Input,
    Reply,
    ToolStarted(usize),
    ToolFinished(usize),
}

pub enum Measurement<'a, V> {
    InvocationStarted,
    CycleStarted,
    CycleEnded,
    Reply(&'a V),
    ToolCall { name: &'a str, duration_ms: f64, result: &'a V },
}
