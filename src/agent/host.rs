//! What the loop needs from outside. In a page the host is the package's JavaScript; in tests it is a fake.
#![expect(async_fn_in_trait, reason = "everything runs on one thread")]

use crate::conversation::{Role, Usage};
use crate::failure::Failure;
use crate::json::Json;
use crate::race::unless;
use crate::retry::Occasion;

use super::event::{CallPermission, CallReview, EndTurn, Event, Permission, RetryAnswer, RetryPlan};
use super::output::OutputForcing;
use super::values::{
    Boundary, CallSoFar, CallState, Content, ErrorFacts, Input, LoopError, Measurement, ModelReply, Outcome, Pulled,
    RetryHistory, Step, ToolCall, ToolTraits, TurnOf, Values,
};

pub trait Host: Hooks + Signals + History + Models + Tools + Checkpoints {}

impl<H: Hooks + Signals + History + Models + Tools + Checkpoints> Host for H {}

/// Each method runs an event's hooks, yields it, waits for the next pull, and gives what was written to it by then.
/// It fails if a hook throws or the consumer leaves.
pub trait Hooks: Values {
    async fn emit(&self, event: Event<'_, Self>) -> Outcome<(), Self>;
    async fn before_invocation(&self) -> Outcome<Permission, Self>;
    /// Gives the input to resume with.
    async fn after_invocation(&self) -> Outcome<Option<Input<Self::Message>>, Self>;
    async fn before_model_call(&self, projected_input_tokens: Option<u64>) -> Outcome<Permission, Self>;
    async fn after_model_call(
        &self,
        call: CallSoFar<'_, Self>,
        outcome: Result<&ModelReply<Self::Message>, &Self::Error>,
    ) -> Outcome<RetryAnswer<Self::ErrorMaker>, Self>;
    /// `None` if a hook has raised an interrupt that has no answer yet.
    async fn before_tools(&self, message: &Self::Message) -> Outcome<Option<Permission>, Self>;
    /// Pauses in the same way.
    async fn before_tool_call(
        &self,
        call: &ToolCall<Self::ToolInput>,
        tool: Option<&Self::Tool>,
    ) -> Outcome<Option<CallPermission<Self>>, Self>;
    async fn after_tool_call(
        &self,
        call: &ToolCall<Self::ToolInput>,
        tool: Option<&Self::Tool>,
        result: &Self::ToolResult,
    ) -> Outcome<CallReview<Self::ToolResult>, Self>;
    async fn after_tools(&self, results: &Self::Message) -> Outcome<Option<EndTurn<Self::Block>>, Self>;
}

/// Cancellation and time.
pub trait Signals: Values {
    /// Takes a fresh cancel signal, as a pass ends.
    fn renew_signal(&self) -> Outcome<(), Self>;
    fn is_cancelled(&self) -> bool;
    async fn cancelled(&self);
    async fn wait(&self, plan: RetryPlan);
    fn now_ms(&self) -> f64;
}

/// The history, and the making of values.
pub trait History: Values {
    fn append(&self, message: &Self::Message) -> Outcome<(), Self>;
    fn last_message(&self) -> Option<Self::Message>;
    /// Replaces the content of the user's last message.
    fn redact_input(&self, replacement: &str) -> Outcome<(), Self>;
    fn new_message(&self, role: Role, content: Content<Self>) -> Outcome<Self::Message, Self>;
    fn new_result(&self, stop_reason: &str, last_message: &Self::Message) -> Outcome<Self::AgentResult, Self>;
    fn new_error(&self, failure: Failure) -> Self::Error;
    fn new_loop_error(&self, error: LoopError) -> Self::Error;
    fn messages_json(&self, messages: &[Self::Message]) -> Outcome<String, Self>;
    fn results_json(&self, results: &[Self::ToolResult]) -> Outcome<String, Self>;
    fn metadata(&self, message: &Self::Message) -> Outcome<Json, Self>;
}

pub trait Models: Values {
    /// One request to the model. Dropping it ends the request.
    type Attempt;

    /// The latest reply in the history that reported its usage, and how many messages follow it.
    fn latest_usage(&self) -> Outcome<Option<(Usage, usize)>, Self>;
    /// Counts the whole request, or only so many messages at the history's end. `None` if the model could not.
    async fn count_tokens(&self, last: Option<usize>) -> Option<u64>;
    fn new_budgets(&self) -> Self::Budgets;
    /// `trial` lists the changes that a `ContentSearch` wants tried, and is otherwise absent.
    fn start_attempt(&self, forcing: OutputForcing, earlier_stalls: u32, trial: &Json) -> Outcome<Self::Attempt, Self>;
    async fn pull(&self, attempt: &mut Self::Attempt) -> Outcome<Pulled<Self::Batch, ModelReply<Self::Message>>, Self>;
    /// Whether a batch has more than the start of a message.
    fn has_content(&self, batch: &Self::Batch) -> bool;
    /// Puts these members in `modelState`.
    fn remember(&self, state: &Json) -> Outcome<(), Self>;
    /// Ends a cancelled attempt, and keeps what it had streamed and used.
    fn abandon(&self, attempt: Self::Attempt) -> Outcome<(), Self>;
    fn inspect(&self, error: &Self::Error) -> ErrorFacts;
    /// A model's error as one that is not retried, with a sentence added.
    fn with_advice(&self, error: &Self::Error, sentence: &str) -> Self::Error;
    /// Looks into why the network failed, and writes what it finds on the error.
    async fn diagnose(&self, error: &Self::Error, occasion: Occasion, attempt: Option<&Self::Attempt>);
    /// Gives the error to throw when retrying has ended.
    fn conclude(
        &self,
        error: &Self::Error,
        history: RetryHistory<Self::Error>,
        throws: Option<Self::ErrorMaker>,
    ) -> Self::Error;
}

pub trait Tools: Values {
    type RunningTool;

    fn runs_tools_in_sequence(&self) -> bool;
    fn tool_calls(&self, message: &Self::Message) -> Outcome<Vec<ToolCall<Self::ToolInput>>, Self>;
    fn find_tool(&self, name: &str) -> Outcome<Option<Self::Tool>, Self>;
    fn traits(&self, tool: &Self::Tool) -> ToolTraits;
    fn start_tool(
        &self,
        tool: Option<&Self::Tool>,
        call: &ToolCall<Self::ToolInput>,
    ) -> Outcome<Self::RunningTool, Self>;
    /// Ends with a result, even if the tool threw, or with `None` if it paused. Fails only if the run has to stop.
    async fn pull_tool(
        &self,
        running: &Self::RunningTool,
    ) -> Outcome<Pulled<Self::Batch, Option<Self::ToolResult>>, Self>;
    fn is_success(&self, result: &Self::ToolResult) -> bool;
    /// Makes what this call gave the invocation's structured output.
    async fn keep_output(&self, call: &ToolCall<Self::ToolInput>) -> Outcome<(), Self>;
    fn error_result(&self, id: &str, text: &str) -> Outcome<Self::ToolResult, Self>;
    /// The result, under the id of the call that it answers.
    fn result_for(&self, id: &str, result: &Self::ToolResult) -> Outcome<Self::ToolResult, Self>;
}

/// What a run keeps outside the history.
pub trait Checkpoints: Values {
    /// The tool turn that an earlier invocation left unfinished.
    fn held_turn(&self) -> Outcome<Option<TurnOf<Self>>, Self>;
    /// With `None`, the turn's interrupts and their answers are forgotten too, so no approval outlives its call.
    fn hold_turn(&self, turn: Option<&TurnOf<Self>>) -> Outcome<(), Self>;
    /// Changes one call of the held turn. Fails if the call's own steps could not be recorded.
    fn hold_call(&self, index: usize, state: &CallState<Self::ToolResult>) -> Outcome<(), Self>;
    /// Sentences on the tools that the child serving this call has run. Empty if there are none.
    fn work_so_far(&self, id: &str) -> Outcome<String, Self>;
    /// Whether any input from `agent.steer` waits.
    fn is_steered(&self) -> bool;
    /// Takes the oldest. With `only_earlier`, it has to have come before this invocation began.
    fn take_steering(&self, only_earlier: bool) -> Option<Self::Message>;
    /// Whether the caller wants the pass to end here, with a checkpoint to go on from.
    fn stops_at(&self, _boundary: Boundary) -> Outcome<bool, Self> {
        Ok(false)
    }
    /// Whether an earlier run ended by pausing, and waits for answers.
    fn is_paused(&self) -> bool;
    /// The interrupts that this pass has raised, which from now on are the only open ones.
    fn take_raised(&self) -> Outcome<Vec<Self::Interrupt>, Self>;
    /// Lets the host store the history and the held turn. The run goes no further until it has.
    async fn record(&self, step: Step) -> Outcome<(), Self>;
    fn measure(&self, measurement: Measurement<Self::Message>) -> Outcome<(), Self>;
}

/// Runs `work` until it ends or the invocation is cancelled.
pub fn unless_cancelled<H: Host, T>(host: &H, work: impl Future<Output = T>) -> impl Future<Output = Option<T>> {
    unless(host.cancelled(), work)
}
