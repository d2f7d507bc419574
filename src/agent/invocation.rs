//! The loop: take the input, call the model, run its tools, and repeat until it is done.

use crate::conversation::{Message, Role};

use super::event::text_or;
use super::limits::Spent;
use super::model_call::call_model;
use super::tool_turn::run_tools;
use super::{Content, Event, Host, Limits, Measurement, Outcome, Step, ToolTurn};

const CANCELLED_TEXT: &str = "Cancelled by user";

#[derive(Clone, Copy, Default)]
pub struct Settings {
    pub limits: Limits,
    /// Whether a failure that the attempt has repaired is tried again. Off when the agent has no retry strategy.
    pub retries_repairs: bool,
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

/// Runs an invocation on these new messages, and again on any that a hook resumes it with. Gives the result.
pub async fn run<H: Host>(host: &H, settings: &Settings, mut input: Vec<H::Value>) -> Outcome<H::Value, H> {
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
            Some(messages) if denial.is_none() => input = messages,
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

async fn converse<H: Host>(host: &H, settings: &Settings, mut input: &[H::Value]) -> Outcome<Ending<H::Value>, H> {
    host.measure(Measurement::InvocationStarted)?;
    if host.is_cancelled() {
        return Ok(Ending::new("cancelled", host.new_message(Role::Assistant, Content::Text(CANCELLED_TEXT))?));
    }
    // Input that no request could carry would fail every later invocation too.
    Message::parse_list(&host.stringify(input)?).map_err(|failure| host.new_error(failure))?;

    let mut spent = Spent::default();
    let mut unfinished = host.held_turn()?;
    loop {
        host.measure(Measurement::CycleStarted)?;
        spent.turns += 1.0;
        let turn = match unfinished.take() {
            Some(turn) => turn,
            None => {
                take_input(host, std::mem::take(&mut input)).await?;
                let Some(reply) = call_model(host, settings, &mut spent).await? else { break };
                if reply.stop_reason != "toolUse" {
                    add_messages(host, std::slice::from_ref(&reply.message), Some(Step::Reply)).await?;
                    return Ok(Ending::new(&reply.stop_reason, reply.message));
                }
                ToolTurn::new(reply.message)
            }
        };

        let results = match run_tools(host, turn).await? {
            AfterTools::GoOn { results } => results,
            AfterTools::End(ending) => return Ok(ending),
        };
        if host.is_cancelled() {
            break;
        }
        if let Some(stop_reason) = settings.limits.reached(&spent) {
            return Ok(Ending::new(stop_reason, results));
        }
    }
    end_with(host, "cancelled", Content::Text(CANCELLED_TEXT)).await
}

pub(super) enum AfterTools<V> {
    GoOn { results: V },
    End(Ending<V>),
}

async fn take_input<H: Host>(host: &H, input: &[H::Value]) -> Outcome<(), H> {
    if input.is_empty() { Ok(()) } else { add_messages(host, input, Some(Step::Input)).await }
}

/// Adds an assistant message that no model wrote, as the invocation's last.
pub(super) async fn end_with<H: Host>(
    host: &H,
    stop_reason: &str,
    content: Content<'_, H::Value>,
) -> Outcome<Ending<H::Value>, H> {
    let message = host.new_message(Role::Assistant, content)?;
    add_messages(host, std::slice::from_ref(&message), Some(Step::Reply)).await?;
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
    if let Some(step) = step {
        host.record(step).await?;
    }
    announced
}
