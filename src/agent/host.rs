//! What the loop needs from outside. In a page the host is the package's JavaScript; in tests it is a fake.

use std::pin::pin;

use futures::future::{Either, select};

use crate::conversation::{Role, Usage};
use crate::failure::Failure;
use crate::json::Json;
use crate::retry::GiveUp;

use super::{Answer, Event, Insistence, RetryPlan, ToolTurn};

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
    fn last_message(&self) -> Option<Self::Value>;
    /// Replaces the content of the user's last message.
    fn redact_input(&self, replacement: &str) -> Outcome<(), Self>;
    fn new_message(&self, role: Role, content: Content<Self::Value>) -> Outcome<Self::Value, Self>;
    fn new_result(&self, stop_reason: &str, last_message: &Self::Value) -> Outcome<Self::Value, Self>;
    fn new_error(&self, failure: Failure) -> Self::Value;
    fn new_dead_end(&self, dead_end: DeadEnd) -> Self::Value;
    fn stringify(&self, values: &[Self::Value]) -> Outcome<String, Self>;
    fn metadata(&self, message: &Self::Value) -> Outcome<Json, Self>;

    // The model.
    /// The latest reply in the history that reported its usage, and how many messages follow it.
    fn latest_usage(&self) -> Outcome<Option<(Usage, usize)>, Self>;
    /// Counts the whole request, or only so many messages at the history's end. `None` if the model could not.
    async fn count_tokens(&self, last: Option<usize>) -> Option<u64>;
    /// `trial` lists the changes that a `ContentSearch` wants tried, and is otherwise absent.
    fn start_attempt(&self, insistence: Insistence, trial: &Json) -> Outcome<Self::Attempt, Self>;
    async fn pull(&self, attempt: &mut Self::Attempt) -> Outcome<Pulled<Self::Value, ModelReply<Self::Value>>, Self>;
    /// Whether a batch has more than the start of a message.
    fn has_content(&self, batch: &Self::Value) -> bool;
    /// Puts these members in `modelState`.
    fn remember(&self, state: &Json) -> Outcome<(), Self>;
    /// Ends a cancelled attempt, and keeps what it had streamed and used.
    fn abandon(&self, attempt: Self::Attempt) -> Outcome<(), Self>;
    fn inspect(&self, error: &Self::Value) -> ErrorFacts;
    /// A model's error as one that is not retried, with a sentence added.
    fn with_advice(&self, error: &Self::Value, sentence: &str) -> Self::Value;
    /// Has a last look at why the network failed, and writes what it finds on the error.
    async fn diagnose(&self, error: &Self::Value);
    /// Gives the error to throw when retrying has ended.
    fn conclude(
        &self,
        error: &Self::Value,
        history: RetryHistory<Self::Value>,
        throws: Option<Self::Value>,
    ) -> Self::Value;

    // Tools.
    fn runs_tools_in_sequence(&self) -> bool;
    fn tool_calls(&self, message: &Self::Value) -> Outcome<Vec<ToolCall<Self::Value>>, Self>;
    fn find_tool(&self, name: &str) -> Outcome<Option<Self::Value>, Self>;
    fn traits(&self, tool: &Self::Value) -> ToolTraits;
    fn start_tool(&self, tool: Option<&Self::Value>, call: &ToolCall<Self::Value>) -> Outcome<Self::Value, Self>;
    /// Ends with a result, even if the tool threw, or with `None` if it paused. Fails only if the run has to stop.
    async fn pull_tool(&self, running: &Self::Value) -> Outcome<Pulled<Self::Value, Option<Self::Value>>, Self>;
    fn is_success(&self, result: &Self::Value) -> bool;
    /// Makes what this call gave the invocation's structured output.
    async fn keep_output(&self, call: &ToolCall<Self::Value>) -> Outcome<(), Self>;
    fn error_result(&self, id: &str, text: &str) -> Outcome<Self::Value, Self>;
    /// The result, under the id of the call that it answers.
    fn result_for(&self, id: &str, result: &Self::Value) -> Outcome<Self::Value, Self>;

    // Progress.
    /// The tool turn that an earlier run left unfinished.
    fn held_turn(&self) -> Outcome<Option<ToolTurn<Self::Value>>, Self>;
    /// With `None`, the turn's interrupts and their answers are forgotten too, so no approval outlives its call.
    fn hold_turn(&self, turn: Option<&ToolTurn<Self::Value>>) -> Outcome<(), Self>;
    /// Whether an earlier run ended by pausing, and waits for answers.
    fn is_paused(&self) -> bool;
    /// The interrupts that this pass has raised, which from now on are the only open ones.
    fn take_raised(&self) -> Outcome<Vec<Self::Value>, Self>;
    /// Lets the host store the history and the held turn. The run goes no further until it has.
    async fn record(&self, step: Step) -> Outcome<(), Self>;
    fn measure(&self, measurement: Measurement<Self::Value>) -> Outcome<(), Self>;
}

/// Runs `work` until it ends or the invocation is cancelled.
pub async fn unless_cancelled<H: Host, T>(host: &H, work: impl Future<Output = T>) -> Option<T> {
    unless(host.cancelled(), work).await
}

/// Runs `work` until it ends or `stop` does. If both have, `stop` wins.
pub async fn unless<T>(stop: impl Future<Output = ()>, work: impl Future<Output = T>) -> Option<T> {
    match select(pin!(stop), pin!(work)).await {
        Either::Left(_) => None,
        Either::Right((value, _)) => Some(value),
    }
}

pub enum Content<'a, V> {
    Text(&'a str),
    Blocks(&'a [V]),
    /// What a tool's result holds.
    Result(&'a V),
}

/// An error of the loop's own.
#[derive(Clone, Copy, Debug)]
pub enum DeadEnd {
    /// What `afterModelCall` carries after a cancel.
    Cancelled,
    /// New input came while interrupts wait for answers.
    AwaitsAnswers,
    /// The model would not call the structured output tool.
    NoOutput,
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

#[derive(Clone, Copy, Default)]
pub struct ToolTraits {
    /// Running it twice does no harm.
    pub is_idempotent: bool,
    /// Its result is the invocation's answer.
    pub delegates: bool,
    /// Its input is the invocation's structured output.
    pub is_output: bool,
}

#[derive(Default)]
pub struct ErrorFacts {
    pub is_retryable: bool,
    /// The provider found fault with the request itself.
    pub is_bad_request: bool,
    /// The name of the repair that the failed attempt has made.
    pub repair: Option<String>,
    /// What in the request may have been refused.
    pub suspects: Option<Json>,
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
