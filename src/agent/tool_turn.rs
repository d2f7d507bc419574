//! A tool turn: all the calls in one reply, run together or in sequence, and then added to the history with their results.

use std::cell::RefCell;
use std::future::poll_fn;
use std::task::Poll;

use futures::future::{FutureExt, LocalBoxFuture};

use crate::conversation::{Message, Role};
use crate::failure::Failure;

use super::event::{EndTurn, Event, text_or};
use super::history::{Ending, add_messages, end_with};
use super::host::{Host, unless_cancelled};
use super::tool_call::{CANCELLED, CANCELLED_BY_HOOK, call_tool, refuse};
use super::values::{
    CallState, Content, Outcome, Recovery, Settings, Step, ToolCall, ToolTraits, ToolTurn, TurnOf, Values,
};

const INTERRUPTED: &str = "Tool execution interrupted";
const NOT_RUN: &str = "The run was cut off before this tool ran.";
const OUTCOME_UNKNOWN: &str = "The run was cut off while this tool was running, so its outcome is unknown.";
const SHARED_ID: &str = "Not run: another call has the same id, so an approval could not tell them apart.";
const DELEGATE_ALONE: &str = "Not run: a tool that answers the user directly must be the only call in its turn.";

/// How a cycle has ended.
pub(super) enum Next<V> {
    GoOn,
    Paused,
    /// A message for the history, which ends the run unless the user has steered it meanwhile.
    Answer(Ending<V>),
    /// The same for structured output, whose turn is in the history already.
    Output(Ending<V>),
    End(Ending<V>),
}

/// A turn in progress, shared by its calls.
struct Running<'a, H: Host> {
    host: &'a H,
    message: H::Message,
    calls: Vec<ToolCall<H::ToolInput>>,
    states: RefCell<Vec<CallState<H::ToolResult>>>,
    /// An earlier run began it.
    was_held: bool,
    /// The message's metadata, which marks the calls whose input was not JSON.
    reply: Message,
}

pub(super) async fn run_tools<H: Host>(host: &H, settings: &Settings, turn: TurnOf<H>) -> Outcome<Next<H::Message>, H> {
    let turn = Running::new(host, turn)?;
    if host.is_cancelled() {
        turn.commit(turn.results(Some(Unfinished::Cancelled))?, Some(Step::End)).await?;
        return Ok(Next::End(Ending::new("cancelled", turn.message)));
    }

    let (results, end_turn) = match turn.run(settings).await {
        Ok(Some(finished)) => finished,
        Ok(None) if host.is_cancelled() => (turn.results(Some(Unfinished::Cancelled))?, None),
        Ok(None) => return Ok(Next::Paused),
        Err(error) => {
            // What was stored, has run, or has been put to a person has to outlive a failure.
            if !(settings.is_durable || turn.was_held || turn.has_begun()) {
                host.hold_turn(None)?;
                host.record(Step::End).await?;
            }
            return Err(error);
        }
    };
    turn.commit(results, None).await?;

    let delegated = turn.success(|tool| tool.delegates)?;
    let content = match (&end_turn, &delegated) {
        (_, Some((_, result))) => {
            let ending = Ending::new("endTurn", host.new_message(Role::Assistant, Content::OfResult(result))?);
            return Ok(Next::Answer(ending));
        }
        (Some(EndTurn::Text(text)), _) => Content::Text(text_or(text, "Turn ended early by hook after tool execution")),
        (Some(EndTurn::Blocks(blocks)), _) => Content::Blocks(blocks),
        (None, None) => {
            let Some((call, _)) = turn.success(|tool| tool.is_output)? else { return Ok(Next::GoOn) };
            if turn.was_held {
                // The schema has to check the input again, and may hang.
                let Some(kept) = unless_cancelled(host, host.keep_output(call)).await else {
                    return Ok(Next::GoOn);
                };
                kept?;
            } else {
                host.keep_output(call).await?;
            }
            return Ok(Next::Output(Ending::new("toolUse", turn.message)));
        }
    };
    end_with(host, "endTurn", content).await.map(Next::End)
}

/// Adds a turn that was cut off to the history as it stands. Its user has moved on, so nothing more of it runs.
pub(super) async fn close_turn<H: Host>(host: &H, turn: TurnOf<H>) -> Outcome<(), H> {
    let turn = Running::new(host, turn)?;
    turn.commit(turn.results(Some(Unfinished::CutOff))?, None).await
}

type Success<'a, H> = (&'a ToolCall<<H as Values>::ToolInput>, <H as Values>::ToolResult);

/// What a call that has no result is told of in its place.
#[derive(Clone, Copy)]
enum Unfinished {
    Cancelled,
    CutOff,
    Interrupted,
}

impl<'a, H: Host> Running<'a, H> {
    fn new(host: &'a H, ToolTurn { message, calls: mut states }: TurnOf<H>) -> Outcome<Running<'a, H>, H> {
        let calls = host.tool_calls(&message)?;
        if calls.is_empty() {
            let failure = Failure::other("The model stopped to use a tool, but its reply holds no tool call.");
            return Err(host.new_error(failure));
        }
        let was_held = !states.is_empty();
        states.resize(calls.len(), CallState::Waiting);
        let reply = Message { metadata: host.metadata(&message)?, ..Message::new(Role::Assistant, Vec::new()) };
        Ok(Running { host, message, calls, states: RefCell::new(states), was_held, reply })
    }

    /// Gives the message with the results and the hooks' answer to it, or `None` if the turn paused.
    async fn run(&self, settings: &Settings) -> Outcome<Option<(H::Message, Option<EndTurn<H::Block>>)>, H> {
        let turn = ToolTurn { message: self.message.clone(), calls: self.states.borrow().clone() };
        self.host.hold_turn(Some(&turn))?;
        self.host.record(Step::Reply).await?;
        let Some(permission) = self.host.before_tools(&self.message).await? else { return Ok(None) };
        let denial = permission.denial();
        let mut denial = denial.as_deref().map(|text| text_or(text, CANCELLED_BY_HOOK));
        for call in self.calls.iter().filter(|_| self.calls.len() > 1) {
            denial = denial.or(self.traits(call)?.delegates.then_some(DELEGATE_ALONE));
        }

        // Side by side, a later call could ask under the id of an earlier one, which would then get its answer.
        let shares_ids = self.calls.iter().enumerate().any(|(index, call)| self.repeats_id(index, call));
        let in_sequence = shares_ids || self.host.runs_tools_in_sequence();
        let calls = self
            .calls
            .iter()
            .enumerate()
            .map(|(index, call)| self.finish_call(settings, index, call, denial).boxed_local());
        let settled = drive(calls.collect(), in_sequence || denial.is_some()).await;

        // Hooks that opened something at `beforeTools` get to close it, even if the run is stopping.
        let paused_in_sequence = in_sequence && settled.is_ok();
        let results = self.results((!paused_in_sequence).then_some(Unfinished::Interrupted))?;
        let answer = self.host.after_tools(&results).await;
        let (flow, answer) = (settled?, answer?);
        Ok((flow == Flow::Done).then_some((results, answer)))
    }

    /// Brings one call to its result. No call that may have run is run again, unless that does no harm.
    async fn finish_call(
        &self,
        settings: &Settings,
        index: usize,
        call: &ToolCall<H::ToolInput>,
        denial: Option<&str>,
    ) -> Outcome<Flow, H> {
        let invalid_input = self.reply.invalid_input(&call.id.as_str().into()).map(|text| text.decode().into_owned());
        let refusal = match self.state(index) {
            CallState::Done(_) => return Ok(Flow::Done),
            CallState::Started(how) if how == Recovery::Unknown || how != self.traits(call)?.recovery => {
                Some(OUTCOME_UNKNOWN)
            }
            _ if self.was_held && self.repeats_id(index, call) => Some(SHARED_ID),
            _ => denial.or(self.host.is_cancelled().then_some(CANCELLED)).or(invalid_input.as_deref()),
        };
        let result = match refusal {
            Some(text) => Some(refuse(self.host, &call.id, text)?),
            None => call_tool(self.host, call, |tool| self.note_start(settings, index, tool)).await?,
        };
        let Some(result) = result else {
            self.set_state(index, CallState::Paused)?;
            return self.host.record(Step::ToolPaused(index)).await.map(|()| Flow::Paused);
        };
        self.set_state(index, CallState::Done(result.clone()))?;
        self.host.record(Step::ToolFinished(index)).await?;
        self.host.emit(Event::ToolResult(&result)).await.map(|()| Flow::Done)
    }

    /// Writes ahead that a tool is about to run. If that fails it will not run, and is still known not to have.
    async fn note_start(&self, settings: &Settings, index: usize, tool: ToolTraits) -> Outcome<(), H> {
        let before = self.state(index);
        let recovery = match tool.recovery {
            // Its steps are kept only where they are stored.
            Recovery::Resumable if !settings.is_durable => Recovery::Unknown,
            recovery => recovery,
        };
        self.set_state(index, CallState::Started(recovery))?;
        let recorded = self.host.record(Step::ToolStarted(index)).await;
        if recorded.is_err() {
            self.set_state(index, before)?;
        }
        recorded
    }

    /// Moves the turn into the history.
    async fn commit(&self, results: H::Message, step: Option<Step>) -> Outcome<(), H> {
        self.host.hold_turn(None)?;
        add_messages(self.host, &[self.message.clone(), results], step).await
    }

    fn state(&self, index: usize) -> CallState<H::ToolResult> {
        self.states.borrow().get(index).cloned().unwrap_or(CallState::Waiting)
    }

    fn set_state(&self, index: usize, state: CallState<H::ToolResult>) -> Outcome<(), H> {
        self.host.hold_call(index, &state)?;
        if let Some(slot) = self.states.borrow_mut().get_mut(index) {
            *slot = state;
        }
        Ok(())
    }

    fn has_begun(&self) -> bool {
        self.states.borrow().iter().any(|state| !matches!(state, CallState::Waiting))
    }

    /// Interrupts go by a call's id, so the answer for one call would also pass any other with that id.
    fn repeats_id(&self, index: usize, call: &ToolCall<H::ToolInput>) -> bool {
        self.calls.iter().take(index).any(|earlier| earlier.id == call.id)
    }

    fn traits(&self, call: &ToolCall<H::ToolInput>) -> Outcome<ToolTraits, H> {
        Ok(self.host.find_tool(&call.name)?.map(|tool| self.host.traits(&tool)).unwrap_or_default())
    }

    /// The first call that succeeded, of a tool that `is_wanted`.
    fn success(&self, is_wanted: fn(ToolTraits) -> bool) -> Outcome<Option<Success<'_, H>>, H> {
        for (index, call) in self.calls.iter().enumerate() {
            if let CallState::Done(result) = self.state(index)
                && is_wanted(self.traits(call)?)
                && self.host.is_success(&result)
            {
                return Ok(Some((call, result)));
            }
        }
        Ok(None)
    }

    /// The user message with the results, in call order. A call that has none gets an error, if `otherwise` is given.
    fn results(&self, otherwise: Option<Unfinished>) -> Outcome<H::Message, H> {
        let mut results = Vec::new();
        for (index, call) in self.calls.iter().enumerate() {
            let text = match (self.state(index), otherwise) {
                (CallState::Done(result), _) => {
                    results.push(result);
                    continue;
                }
                (_, None) => continue,
                (_, Some(Unfinished::Interrupted)) => INTERRUPTED,
                (CallState::Started(_), _) => OUTCOME_UNKNOWN,
                (_, Some(Unfinished::Cancelled)) => CANCELLED,
                (_, Some(Unfinished::CutOff)) => NOT_RUN,
            };
            results.push(refuse(self.host, &call.id, text)?);
        }
        self.host.new_message(Role::User, Content::Results(&results))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Flow {
    Done,
    Paused,
}

/// Starts the calls in order. A failure drops the rest, so that no further tool starts; in sequence, so does a pause.
async fn drive<E>(mut calls: Vec<LocalBoxFuture<'_, Result<Flow, E>>>, in_sequence: bool) -> Result<Flow, E> {
    let mut flow = Flow::Done;
    poll_fn(|context| {
        let mut busy = 0;
        while let Some(call) = calls.get_mut(busy).filter(|_| busy == 0 || !in_sequence) {
            match call.poll_unpin(context)? {
                Poll::Ready(Flow::Paused) if in_sequence => return Poll::Ready(Ok(Flow::Paused)),
                Poll::Ready(ended) => {
                    drop(calls.remove(busy));
                    flow = if ended == Flow::Paused { ended } else { flow };
                }
                Poll::Pending => busy += 1,
            }
        }
        if calls.is_empty() { Poll::Ready(Ok(flow)) } else { Poll::Pending }
    })
    .await
}
