//! Adding to the history, and ending an invocation on it.

use std::iter::from_fn;
use std::slice::from_ref;

use crate::conversation::Role;

use super::event::Event;
use super::host::Host;
use super::values::{Content, Outcome, Step};

pub(super) struct Ending<V> {
    pub stop_reason: String,
    pub last_message: V,
}

impl<V> Ending<V> {
    pub fn new(stop_reason: &str, last_message: V) -> Ending<V> {
        Ending { stop_reason: stop_reason.to_owned(), last_message }
    }
}

/// Adds an assistant message that no model wrote, as the invocation's last.
pub(super) async fn end_with<H: Host>(
    host: &H,
    stop_reason: &str,
    content: Content<'_, H>,
) -> Outcome<Ending<H::Message>, H> {
    let message = host.new_message(Role::Assistant, content)?;
    add_messages(host, from_ref(&message), Some(Step::End)).await?;
    Ok(Ending::new(stop_reason, message))
}

pub(super) async fn add_messages<H: Host>(host: &H, messages: &[H::Message], step: Option<Step>) -> Outcome<(), H> {
    add_each(host, &mut messages.iter().cloned(), &|| step).await
}

/// Adds the input and the steering that waits, in the order in which they were given.
pub(super) async fn add_input<H: Host>(host: &H, input: &[H::Message]) -> Outcome<(), H> {
    // One at a time, so that each is always in either the queue or the history.
    let steering = |only_earlier| from_fn(move || host.take_steering(only_earlier));
    let mut messages = steering(true).chain(input.iter().cloned()).chain(steering(false));
    add_each(host, &mut messages, &|| Some(Step::Input)).await
}

/// Adds an answer, which ends the run unless it `goes_on`. Then it is stored together with the input that follows.
pub(super) async fn add_answer<H: Host>(host: &H, answer: &H::Message, goes_on: &dyn Fn() -> bool) -> Outcome<(), H> {
    add_each(host, &mut std::iter::once(answer.clone()), &|| (!goes_on()).then_some(Step::End)).await
}

/// Adds all of the messages even if announcing one fails, so that a tool call is never left without its result.
async fn add_each<H: Host>(
    host: &H,
    messages: &mut dyn Iterator<Item = H::Message>,
    step: &dyn Fn() -> Option<Step>,
) -> Outcome<(), H> {
    let (mut announced, mut has_added) = (Ok(()), false);
    for message in messages {
        host.append(&message)?;
        has_added = true;
        if announced.is_ok() {
            announced = host.emit(Event::MessageAdded(&message)).await;
        }
    }
    if let Some(step) = step().filter(|_| has_added) {
        host.record(step).await?;
    }
    announced
}
