//! A tool turn: all the calls in one reply, run together or in sequence, and then added to the history with their results.

use std::cell::RefCell;
use std::future::poll_fn;
use std::task::Poll;

use futures::future::{FutureExt, LocalBoxFuture};

use crate::conversation::{Message, Role};
use crate::failure::Failure;

use super::event::text_or;
use super::invocation::{AfterTools, Ending, add_messages, end_with};
use super::tool_call::{CANCELLED_BY_HOOK, call_tool};
use super::{Content, Event, Host, Outcome, Step, ToolCall};

const CANCELLED: &str = "Tool execution cancelled";
const INTERRUPTED: &str = "Tool execution interrupted";
const OUTCOME_UNKNOWN: &str = "The run was cut off while this tool was running, so its outcome is unknown.";

/// Plain data, which the host holds while the turn lasts, and which the loop can start from.
#[derive(Clone)]
pub struct ToolTurn<V> {
    /// The assistant's message. It enters the history only with its results.
    pub message: V,
    /// In the order of the message's calls.
    pub calls: Vec<CallState<V>>,
}

#[derive(Clone)]
pub enum CallState<V> {
    Waiting,
    Started,
    /// Stopped to ask a person. It starts again from its beginning.
    Paused,
    Done(V),
}

impl<V> ToolTurn<V> {
    pub fn new(message: V) -> ToolTurn<V> {
        ToolTurn { message, calls: Vec::new() }
    }
}

/// A turn in progress, shared by its calls.
pub(super) struct Running<'a, H: Host> {
    pub host: &'a H,
    turn: RefCell<ToolTurn<H::Value>>,
    calls: Vec<ToolCall<H::Value>>,
    /// The message's metadata, which marks the calls whose input was not JSON.
    reply: Message,
}

pub(super) async fn run_tools<H: Host>(host: &H, mut turn: ToolTurn<H::Value>) -> Outcome<AfterTools<H::Value>, H> {
    let message = turn.message.clone();
    let calls = host.tool_calls(&message)?;
    if calls.is_empty() {
        return Err(
            host.new_error(Failure::other("The model stopped to use a tool, but its reply holds no tool call."))
        );
    }
    turn.calls.resize(calls.len(), CallState::Waiting);
    let reply = Message { metadata: host.metadata(&message)?, ..Message::new(Role::Assistant, Vec::new()) };
    let running = Running { host, turn: RefCell::new(turn), calls, reply };

    if host.is_cancelled() {
        host.hold_turn(None)?;
        add_messages(host, &[message.clone(), running.results(CANCELLED)?], Some(Step::Reply)).await?;
        return Ok(AfterTools::End(Ending::new("cancelled", message)));
    }
    let finished = running.run(&message).await;
    host.hold_turn(None)?;
    let (results, answer) = finished?;
    add_messages(host, &[message, results.clone()], None).await?;

    let content = match &answer.end_turn_text {
        Some(text) => Content::Text(text_or(text, "Turn ended early by hook after tool execution")),
        None if answer.end_turn_blocks.is_empty() => return Ok(AfterTools::GoOn { results }),
        None => Content::Blocks(&answer.end_turn_blocks),
    };
    end_with(host, "endTurn", content).await.map(AfterTools::End)
}

impl<H: Host> Running<'_, H> {
    /// Gives the message with the results, and the hooks' answer to it.
    async fn run(&self, message: &H::Value) -> Outcome<(H::Value, super::Answer<H::Value>), H> {
        self.record(Step::Reply).await?;
        let denial = self.host.emit(Event::BeforeTools(message)).await?.cancel;
        let denial = denial.as_deref().map(|text| text_or(text, CANCELLED_BY_HOOK));

        let calls = self.calls.iter().enumerate().map(|(index, call)| self.settle(index, call, denial).boxed_local());
        let at_once = if self.host.runs_tools_in_sequence() || denial.is_some() { 1 } else { usize::MAX };
        let settled = drive(calls.collect(), at_once).await;

        // Hooks that opened something at `beforeTools` get to close it, even if the run is stopping.
        let results = self.results(INTERRUPTED)?;
        let answer = self.host.emit(Event::AfterTools(&results)).await;
        settled?;
        Ok((results, answer?))
    }

    /// Brings one call to its result. No call that may have run is run again.
    async fn settle(&self, index: usize, call: &ToolCall<H::Value>, denial: Option<&str>) -> Outcome<(), H> {
        let state = self.turn.borrow().calls.get(index).cloned();
        let invalid_input = self.reply.invalid_input(&call.id.as_str().into()).map(|text| text.decode().into_owned());
        let refusal = match state {
            Some(CallState::Done(_)) => return Ok(()),
            Some(CallState::Started) => Some(OUTCOME_UNKNOWN),
            _ => denial.or(self.host.is_cancelled().then_some(CANCELLED)).or(invalid_input.as_deref()),
        };
        let result = match refusal {
            Some(text) => self.host.error_result(&call.id, text)?,
            None => call_tool(self, index, call).await?,
        };
        self.advance(index, CallState::Done(result.clone()), Step::ToolFinished(index)).await?;
        self.host.emit(Event::ToolResult(&result)).await.map(drop)
    }

    pub async fn advance(&self, index: usize, state: CallState<H::Value>, step: Step) -> Outcome<(), H> {
        if let Some(call) = self.turn.borrow_mut().calls.get_mut(index) {
            *call = state;
        }
        self.record(step).await
    }

    async fn record(&self, step: Step) -> Outcome<(), H> {
        let turn = self.turn.borrow().clone();
        self.host.hold_turn(Some(&turn))?;
        self.host.record(step).await
    }

    /// The user message with a result for each call, in call order. One that has none gets the error `otherwise`.
    fn results(&self, otherwise: &str) -> Outcome<H::Value, H> {
        let states = self.turn.borrow().calls.clone();
        let mut results = Vec::new();
        for (call, state) in self.calls.iter().zip(states) {
            results.push(match state {
                CallState::Done(result) => result,
                _ => self.host.error_result(&call.id, otherwise)?,
            });
        }
        self.host.new_message(Role::User, Content::Blocks(&results))
    }
}

/// Runs the calls in order, `at_once` at a time. The first failure drops the rest, so that no further tool starts.
async fn drive<E>(mut calls: Vec<LocalBoxFuture<'_, Result<(), E>>>, at_once: usize) -> Result<(), E> {
    poll_fn(|context| {
        let mut busy = 0;
        while let Some(call) = calls.get_mut(busy).filter(|_| busy < at_once) {
            match call.poll_unpin(context)? {
                Poll::Ready(()) => drop(calls.remove(busy)),
                Poll::Pending => busy += 1,
            }
        }
        if calls.is_empty() { Poll::Ready(Ok(())) } else { Poll::Pending }
    })
    .await
}
