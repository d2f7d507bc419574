//! Conversations that the server keeps. A request names the response that it follows, and holds only what is new.

use crate::conversation::{Block, MediaKind, Message, Role, Source, ToolUse, tokens};
use crate::failure::Repair;
use crate::json::{Json, Text};
use crate::object;
use crate::providers::openai::dialect::{Dialect, Quirk};
use crate::providers::{Call, Refusal};

use super::input;
use super::replay::PROTOCOL;

/// The last response's tool calls. The server takes nothing more until each has a result, and a run that is cancelled
/// or hits a limit leaves them without one, in a history that is then emptied.
const OPEN_CALLS_KEY: &str = "belay:openai-open-calls";
const VERSION: u64 = 1;

pub fn is_on(call: &Call) -> bool {
    call.config().stateful().is_true()
}

/// What goes in `modelState` after a response. `tokens` is how much of the window the conversation then takes.
pub fn state(response_id: &Text, call_ids: &[Text], tokens: Option<u64>) -> Json {
    let open = object! { "version": VERSION, "responseId": response_id, "ids": call_ids.to_vec(), "tokens": tokens };
    object! { "responseId": response_id }.with(OPEN_CALLS_KEY, &open)
}

/// Responses expire. If the one to follow has, the repair that starts afresh: both members of the state become null.
pub fn fresh_start(call: &Call, refusal: &Refusal) -> Option<Repair> {
    let is_lost = refusal.error()["code"].tag() == "previous_response_not_found"
        || refusal.says("response with id") && refusal.says("not found");
    (is_lost && is_on(call))
        .then(|| Repair::Request(object! { "responseId": Json::Null }.with(OPEN_CALLS_KEY, &Json::Null)))
}

/// Whether the server holds earlier turns, and the app has not said what is to become of them on overflow.
pub fn may_truncate(call: &Call) -> bool {
    let has_turns = is_on(call) && call.options().modelState()["responseId"].filled().is_some();
    has_turns && !call.config().params()["truncation"].is_present()
}

/// A request's `truncation`, once the conversation has overflowed the window.
pub fn truncation(call: &Call, dialect: &Dialect) -> Option<&'static str> {
    let is_due = dialect.has(Quirk::NeedsTruncation) && !dialect.has(Quirk::NoTruncation) && may_truncate(call);
    (is_due && !outweighs_conversation(call)).then(|| {
        call.warn("The conversation has overflowed the context window, so the server may drop its oldest turns.");
        "auto"
    })
}

/// Such input may be too large by itself, and making room for it would then cost every turn.
fn outweighs_conversation(call: &Call) -> bool {
    let input = call.messages.rsplit(|message| message.role == Role::Assistant).next().unwrap_or_default();
    let documents: usize = input.iter().map(|message| document_tokens(&message.content)).sum();
    let weight = (tokens::estimate(input, &[], &[]) + documents) as u64;
    call.options().modelState()[OPEN_CALLS_KEY]["tokens"].count().is_some_and(|held| weight > held)
}

/// As if each document were plain text. The usual estimate counts none.
fn document_tokens(blocks: &[Block]) -> usize {
    let of_block = |block: &Block| match block {
        Block::ToolResult(result) => document_tokens(&result.content),
        Block::Media(media) if media.kind == MediaKind::Document => match &media.source {
            Source::Base64(base64) => base64.byte_count() / 4,
            Source::Text(text) => text.utf16_len() / 4,
            Source::Paragraphs(texts) => texts.iter().map(Text::utf16_len).sum::<usize>() / 4,
            _ => 0,
        },
        _ => 0,
    };
    blocks.iter().map(of_block).sum()
}

/// The response to follow, and the input that it has not seen.
pub fn news(call: &Call, dialect: &Dialect) -> (Option<Text>, Json) {
    if call.options().modelState()[OPEN_CALLS_KEY] == Json::Null {
        call.warn("The server no longer has this conversation, so it goes on without its earlier turns.");
        let note = Block::Text(Text::literal("[Left out here: earlier turns, because the server has lost them.]"));
        let mut messages = vec![Message::new(Role::User, vec![note]).into()];
        messages.extend_from_slice(&call.messages);
        return (None, input::items(call, dialect, &messages, 0));
    }
    // The history is asked before the state, whose response may be one that a hook threw away.
    let in_history = call.messages.iter().enumerate().rev().find_map(|(at, message)| {
        let origin = message.provenance();
        let id = origin["replay"]["responseId"].filled().filter(|_| origin["provider"].tag() == PROTOCOL)?;
        Some((Some(id), message.tool_uses().map(|tool| tool.id.clone()).collect(), at + 1))
    });
    let (previous, open_calls, seen) = in_history.unwrap_or_else(|| {
        let state = call.options().modelState();
        let open = &state[OPEN_CALLS_KEY];
        let is_current = open["version"].count() == Some(VERSION) && open["responseId"] == state["responseId"];
        let ids: Vec<Text> = open["ids"].items().iter().filter(|_| is_current).filter_map(Json::text).collect();
        (state["responseId"].filled(), ids, 0)
    });

    // A stand-in for the server's side, so that repair pairs results with the open calls and supplies the missing.
    let mut messages = Vec::new();
    if !open_calls.is_empty() {
        let stand_in = |id| Block::ToolUse(ToolUse { id, name: Text::default(), input: object! {}, signature: None });
        messages.push(Message::new(Role::User, Vec::new()).into());
        messages.push(Message::new(Role::Assistant, open_calls.into_iter().map(stand_in).collect()).into());
    }
    let known = messages.len();
    messages.extend_from_slice(call.messages.get(seen..).unwrap_or_default());
    (previous, input::items(call, dialect, &messages, known))
}
