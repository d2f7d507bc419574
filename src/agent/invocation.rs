//! The loop: take the input, call the model, run its tools, and repeat until it is done.

use std::slice::from_ref;

use crate::conversation::{Message, Role, provenance};

use super::event::text_or;
use super::limits::Spent;
use super::model_call::call_model;
use super::tool_turn::{AfterTools, close_turn, run_tools};
use super::{Content, DeadEnd, Event, Host, Insistence, Limits, Measurement, Outcome, Step, ToolTurn};

const CANCELLED_TEXT: &str = "Cancelled by user";

#[derive(Clone, Copy, Default)]
pub struct Settings {
    pub limits: Limits,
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

pub(super) struct Ending<V> {
    stop_reason: String,
    last_message: V,
}

impl<V> Ending<V> {
    pub fn new(stop_reason: &str, last_message: V) -> Ending<V> {
        Ending { stop_reason: stop_reason.to_owned(), last_message }
    }
}

/// Runs an invocation on this input, and again on any that a hook resumes it with. Gives the result.
pub async fn run<H: Host>(host: &H, settings: &Settings, mut input: Input<H::Value>) -> Outcome<H::Value, H> {
    loop {
        let denial = host.emit(Event::BeforeInvocation).await?.cancel;
        let ending = match &denial {
            Some(text) => end_with(host, "endTurn", Content::Text(text_or(text, "invocation denied by hook"))).await,
            None => converse(host, settings, &input).await,
        };
        host.measure(Measurement::CycleEnded)?;
        // Closing hooks get a signal that they can use, and a cancel while they run stops the pass that they resume.
        host.renew_signal()?;
        let resume = host.emit(Event::AfterInvocation).await?.resume;
        let ending = ending?;

        match resume {
            Some(next) if denial.is_none() => input = next,
            _ => {
                let result = host.new_result(&ending.stop_reason, &ending.last_message)?;
                if denial.is_none() {
                    host.emit(Event::AgentResult(&result)).await?;
                }
                return Ok(result);
            }
        }
    }
}

async fn converse<H: Host>(host: &H, settings: &Settings, input: &Input<H::Value>) -> Outcome<Ending<H::Value>, H> {
    let (mut messages, carries_on) = match input {
        Input::Messages(_) if host.is_paused() => return Err(host.new_dead_end(DeadEnd::AwaitsAnswers)),
        Input::Messages(messages) => (messages.as_slice(), false),
        Input::CarryOn => (&[][..], true),
    };
    host.measure(Measurement::InvocationStarted)?;
    if host.is_cancelled() {
        return Ok(Ending::new("cancelled", host.new_message(Role::Assistant, Content::Text(CANCELLED_TEXT))?));
    }
    // Input that no request could carry would fail every later invocation too.
    Message::parse_list(host.stringify(messages)?).map_err(|failure| host.new_error(failure))?;
    let mut unfinished = host.held_turn()?;
    if let Some(abandoned) = unfinished.take_if(|_| !carries_on) {
        close_turn(host, abandoned).await?;
    }

    let mut spent = Spent::default();
    let mut insistence = Insistence::default();
    loop {
        host.measure(Measurement::CycleStarted)?;
        spent.turns += 1.0;
        let mut turn = unfinished.take();
        if turn.is_none() {
            add_messages(host, std::mem::take(&mut messages), Some(Step::Input)).await?;
            let Some(reply) = call_model(host, settings, &mut spent, &mut insistence).await? else { break };
            if reply.stop_reason == "toolUse" {
                turn = Some(ToolTurn::new(reply.message));
            } else if !settings.wants_output {
                add_messages(host, from_ref(&reply.message), Some(Step::End)).await?;
                return Ok(Ending::new(&reply.stop_reason, reply.message));
            } else if !insistence.raise() {
                // The record of a block is what keeps its cause out of later requests.
                if provenance::is_block(&reply.stop_reason) {
                    add_messages(host, from_ref(&reply.message), Some(Step::End)).await?;
                }
                return Err(host.new_dead_end(DeadEnd::NoOutput));
            }
        }

        let after_tools = match turn {
            Some(turn) => run_tools(host, settings, turn).await?,
            None => AfterTools::GoOn,
        };
        match after_tools {
            AfterTools::End(ending) => return Ok(ending),
            AfterTools::Paused => return pause(host).await,
            AfterTools::GoOn if host.is_cancelled() => break,
            AfterTools::GoOn => {}
        }
        if let Some(stop_reason) = settings.limits.reached(&spent) {
            return end_here(host, stop_reason).await;
        }
    }
    end_with(host, "cancelled", Content::Text(CANCELLED_TEXT)).await
}

async fn pause<H: Host>(host: &H) -> Outcome<Ending<H::Value>, H> {
    let interrupts = host.take_raised()?;
    // Stored first, so that nobody is asked a question which a reload would forget.
    let ending = end_here(host, "interrupt").await?;
    for interrupt in &interrupts {
        host.emit(Event::Interrupt(interrupt)).await?;
    }
    Ok(ending)
}

/// Ends on the history as it stands.
async fn end_here<H: Host>(host: &H, stop_reason: &str) -> Outcome<Ending<H::Value>, H> {
    host.record(Step::End).await?;
    let last_message =
        host.last_message().map_or_else(|| host.new_message(Role::Assistant, Content::Blocks(&[])), Ok)?;
    Ok(Ending::new(stop_reason, last_message))
}

/// Adds an assistant message that no model wrote, as the invocation's last.
pub(super) async fn end_with<H: Host>(
    host: &H,
    stop_reason: &str,
    content: Content<'_, H::Value>,
) -> Outcome<Ending<H::Value>, H> {
    let message = host.new_message(Role::Assistant, content)?;
    add_messages(host, from_ref(&message), Some(Step::End)).await?;
    Ok(Ending::new(stop_reason, message))
}

/// Adds all of the messages even if announcing one fails, so that a tool call is never left without its result.
pub(super) async fn add_messages<H: Host>(host: &H, messages: &[H::Value], step: Option<Step>) -> Outcome<(), H> {
    let mut announced = Ok(());
    for message in messages {
        host.append(message)?;
        if announced.is_ok() {
            announced = host.emit(Event::MessageAdded(message)).await.map(drop);
        }
    }
    if let Some(step) = step.filter(|_| !messages.is_empty()) {
        host.record(step).await?;
    }
    announced
}
