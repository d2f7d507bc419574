//! Adding to the history, and ending an invocation on it.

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

/// Adds all of the messages even if announcing one fails, so that a tool call is never left without its result.
pub(super) async fn add_messages<H: Host>(host: &H, messages: &[H::Message], step: Option<Step>) -> Outcome<(), H> {
    let mut announced = Ok(());
    for message in messages {
        host.append(message)?;
        if announced.is_ok() {
            announced = host.emit(Event::MessageAdded(message)).await;
        }
    }
    if let Some(step) = step.filter(|_| !messages.is_empty()) {
        host.record(step).await?;
    }
    announced
}
