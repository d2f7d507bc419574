//! The loop: take the input, call the model, run its tools, and repeat until it is done.

use std::slice::from_ref;

use crate::conversation::{Message, Role, provenance};

use super::event::{Event, text_or};
use super::history::{Ending, add_answer, add_input, add_messages, end_with};
use super::host::Host;
use super::limits::Spent;
use super::model_call::call_model;
use super::output::OutputForcing;
use super::tool_turn::{Next, close_turn, run_tools};
use super::values::{Boundary, Content, Input, LoopError, Measurement, Outcome, Settings, Step, ToolTurn, TurnOf};

const CANCELLED_TEXT: &str = "Cancelled by user";

/// Runs an invocation on this input, and again on any that a hook resumes it with. Gives the result.
pub async fn run<H: Host>(host: &H, settings: &Settings, mut input: Input<H::Message>) -> Outcome<H::AgentResult, H> {
    loop {
        let denial = host.before_invocation().await?.denial();
        let ending = match &denial {
            Some(text) => end_with(host, "endTurn", Content::Text(text_or(text, "invocation denied by hook"))).await,
            None => converse(host, settings, &input).await,
        };
        host.measure(Measurement::CycleEnded)?;
        // Closing hooks get a signal that they can use, and a cancel while they run stops the pass that they resume.
        host.renew_signal()?;
        let resume = host.after_invocation().await?;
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

async fn converse<H: Host>(host: &H, settings: &Settings, input: &Input<H::Message>) -> Outcome<Ending<H::Message>, H> {
    let (mut messages, carries_on) = match input {
        Input::Messages(_) if host.is_paused() => return Err(host.new_loop_error(LoopError::AwaitsAnswers)),
        Input::Messages(messages) => (messages.as_slice(), false),
        Input::CarryOn => (&[][..], true),
    };
    host.measure(Measurement::InvocationStarted)?;
    if host.is_cancelled() {
        return Ok(Ending::new("cancelled", host.new_message(Role::Assistant, Content::Text(CANCELLED_TEXT))?));
    }
    // Input that no request could carry would fail every later invocation too.
    Message::parse_list(host.messages_json(messages)?).map_err(|failure| host.new_error(failure))?;
    let mut unfinished = host.held_turn()?;
    if let Some(abandoned) = unfinished.take_if(|_| !carries_on) {
        close_turn(host, abandoned).await?;
    }

    let mut spent = Spent::default();
    let mut forcing = OutputForcing::default();
    loop {
        host.measure(Measurement::CycleStarted)?;
        spent.turns += 1.0;
        let next = if let Some(turn) = unfinished.take() {
            tool_cycle(host, settings, turn).await?
        } else {
            if host.is_steered() {
                // What the user has added may need other tools than the output's.
                forcing = OutputForcing::default();
            }
            add_input(host, std::mem::take(&mut messages)).await?;
            let Some(reply) = call_model(host, settings, &mut spent, &mut forcing).await? else { break };
            if reply.stop_reason == "toolUse" {
                if let Some(ending) = checkpoint(host, Boundary::AfterModel, &reply.message).await? {
                    return Ok(ending);
                }
                tool_cycle(host, settings, ToolTurn::new(reply.message)).await?
            } else if !settings.wants_output {
                Next::Answer(Ending::new(&reply.stop_reason, reply.message))
            } else if forcing.raise() || host.is_steered() {
                Next::GoOn
            } else {
                // The record of a block is what keeps its cause out of later requests.
                if provenance::is_block(&reply.stop_reason) {
                    add_messages(host, from_ref(&reply.message), Some(Step::End)).await?;
                }
                return Err(host.new_loop_error(LoopError::NoOutput));
            }
        };

        // Asked again after each wait, since steering may come during any.
        let goes_on = || host.is_steered() && !host.is_cancelled() && settings.limits.reached(&spent).is_none();
        let ending = match next {
            Next::End(ending) => return Ok(ending),
            Next::Paused => return pause(host).await,
            Next::GoOn if host.is_cancelled() => break,
            Next::GoOn => None,
            Next::Answer(ending) => add_answer(host, &ending.last_message, &goes_on).await.map(|()| Some(ending))?,
            Next::Output(_) if goes_on() => None,
            Next::Output(ending) => host.record(Step::End).await.map(|()| Some(ending))?,
        };
        if let Some(ending) = ending.filter(|_| !goes_on()) {
            return Ok(ending);
        }
        if let Some(stop_reason) = settings.limits.reached(&spent) {
            return end_here(host, stop_reason).await;
        }
    }
    end_with(host, "cancelled", Content::Text(CANCELLED_TEXT)).await
}

async fn tool_cycle<H: Host>(host: &H, settings: &Settings, turn: TurnOf<H>) -> Outcome<Next<H::Message>, H> {
    let reply = turn.message.clone();
    Ok(match run_tools(host, settings, turn).await? {
        Next::GoOn => checkpoint(host, Boundary::AfterTools, &reply).await?.map_or(Next::GoOn, Next::End),
        next => next,
    })
}

/// Ends the pass at a boundary, if the caller has asked for that. A cancel comes first.
async fn checkpoint<H: Host>(host: &H, at: Boundary, reply: &H::Message) -> Outcome<Option<Ending<H::Message>>, H> {
    if host.is_cancelled() || !host.stops_at(at)? {
        return Ok(None);
    }
    host.record(Step::End).await?;
    Ok(Some(Ending::new("checkpoint", reply.clone())))
}

async fn pause<H: Host>(host: &H) -> Outcome<Ending<H::Message>, H> {
    let interrupts = host.take_raised()?;
    // Stored first, so that nobody is asked a question which a reload would forget.
    let ending = end_here(host, "interrupt").await?;
    for interrupt in &interrupts {
        host.emit(Event::Interrupt(interrupt)).await?;
    }
    Ok(ending)
}

/// Ends on the history as it stands.
async fn end_here<H: Host>(host: &H, stop_reason: &str) -> Outcome<Ending<H::Message>, H> {
    host.record(Step::End).await?;
    let last_message =
        host.last_message().map_or_else(|| host.new_message(Role::Assistant, Content::Blocks(&[])), Ok)?;
    Ok(Ending::new(stop_reason, last_message))
}
