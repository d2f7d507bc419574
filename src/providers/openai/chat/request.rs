//! A call as the body of a Chat Completions request.

use crate::conversation::repair::{Rules, ToolIds};
use crate::conversation::{Media, MediaKind, Message, Role, Source, ToolUse};
use crate::json::{Json, Text, ToJson};
use crate::object;
use crate::providers::Call;
use crate::providers::openai::body;
use crate::providers::openai::content::{self, Part};
use crate::providers::openai::dialect::{Dialect, Quirk, Server};

use super::reasoning;

pub const PROTOCOL: &str = "openai-chat";

/// What Gemini takes in place of a signature, on a call that another model made.
const NO_SIGNATURE: &str = "skip_thought_signature_validator";

pub fn body(call: &Call) -> Json {
    let (config, dialect) = (call.config(), Dialect::of(call));
    let limit = if dialect.has(Quirk::OldTokenLimit) { "max_tokens" } else { "max_completion_tokens" };
    let function = |fields: Json| object! { "type": "function", "function": fields };
    let managed = object! {
        "model": call.model_id(),
        "messages": messages(call, &dialect),
        "stream": true,
        "frequency_penalty": config.frequencyPenalty(),
        "presence_penalty": config.presencePenalty(),
        "response_format": body::output_schema(call).map(|schema| object! { "type": "json_schema", "json_schema": schema }),
    };
    let managed = managed.with(limit, config.maxTokens()).merged(&body::tool_fields(call, function, &Json::Absent));
    let managed =
        managed.with("reasoning_effort", &body::required_effort(call, &dialect, &config.params()["reasoning_effort"]));
    let usage = (!dialect.has(Quirk::NoStreamOptions)).then(|| object! { "include_usage": true });
    body::assemble(call, &dialect, &managed).with("stream_options", &usage)
}

fn messages(call: &Call, dialect: &Dialect) -> Json {
    let tool_ids = if dialect.has(Quirk::MistralHistory) {
        ToolIds::NineAlphanumeric
    } else if dialect.model_is(&["kimi"]) {
        // It reads the tool's name out of its own ids, such as `functions.search:0`.
        ToolIds::Unchanged
    } else {
        ToolIds::Safe { max_len: 40 }
    };
    let keeps_reasoning = |message: &Message| dialect.takes_reasoning(PROTOCOL, message);
    let rules = Rules {
        tool_ids,
        keeps_reasoning: &keeps_reasoning,
        ends_with_user: dialect.has(Quirk::MistralHistory),
        ..Rules::default()
    };

    let system = content::system_prompt(call).map(|text| object! { "role": "system", "content": text });
    let turns = call.turns.write(&call.turns.repair(&call.messages, &rules), &|turn, _, sent| match turn.role {
        Role::User => add_user(call, dialect, turn, sent),
        Role::Assistant => sent.push(assistant(call, dialect, turn, keeps_reasoning(turn))),
    });
    [system.unwrap_or_default(), turns].to_json()
}

/// One `tool` message for each result, then a user message with the rest: a tool's own takes only text.
fn add_user(call: &Call, dialect: &Dialect, message: &Message, sent: &mut Vec<Json>) {
    let mut parts = Vec::new();
    for result in message.tool_results() {
        let (mut text, media) = content::tool_output(call, result, media_part);
        if text.is_empty() && !media.is_empty() {
            text = Text::literal("The result is attached to the next user message.");
        }
        sent.push(object! { "role": "tool", "tool_call_id": result.id, "content": text });
        parts.extend(media.into_iter().map(Part::Media));
    }
    parts.extend(content::parts(call, &message.content, media_part));

    let follows_results = message.tool_results().next().is_some();
    if follows_results && parts.is_empty() {
        return;
    }
    if follows_results && dialect.has(Quirk::MistralHistory) {
        sent.push(object! { "role": Role::Assistant, "content": "I have the results." });
    }
    sent.push(object! { "role": Role::User, "content": user_content(parts) });
}

/// Text alone goes as a string, which is all that some servers take.
fn user_content(parts: Vec<Part>) -> Json {
    if parts.iter().all(|part| matches!(part, Part::Text(_))) {
        return content::join(&content::split(parts).0, "\n").to_json();
    }
    let written = parts.into_iter().map(|part| match part {
        Part::Text(text) => object! { "type": "text", "text": text },
        Part::Media(form) => form,
    });
    written.collect()
}

fn media_part(call: &Call, media: &Media) -> Option<Json> {
    let (kind, value) = match (media.kind, &media.source) {
        (MediaKind::Image, _) => ("image_url", object! { "url": content::url(media)? }),
        (MediaKind::Audio, Source::Base64(bytes)) => ("input_audio", object! { "data": bytes, "format": media.format }),
        (MediaKind::Document, Source::FileId(id)) => ("file", object! { "file_id": id }),
        // Only OpenRouter takes a URL in place of a file's data.
        (MediaKind::Document, Source::Url(_)) if Server::of(call) != Server::OpenRouter => return None,
        (MediaKind::Document, _) => {
            ("file", object! { "file_data": content::url(media)?, "filename": content::file_name(media) })
        }
        _ => return None,
    };
    Some(object! { "type": kind }.with(kind, &value))
}

fn assistant(call: &Call, dialect: &Dialect, message: &Message, keeps_reasoning: bool) -> Json {
    let calls = message.tool_uses().enumerate().map(|(position, tool)| {
        let placeholder = (position == 0 && dialect.has(Quirk::SignedCalls)).then_some(Text::literal(NO_SIGNATURE));
        tool_call(tool, tool.signature.clone().or(placeholder))
    });
    let calls = calls.collect::<Json>().unless_empty();
    let text = content::join(&content::reply_texts(call, &message.content), "\n");
    // Null is what goes with calls and no text; without calls, it is refused.
    let text = if text.is_empty() && calls.is_present() { Json::Null } else { Json::String(text) };
    let mut sent = object! { "role": Role::Assistant, "content": text, "tool_calls": calls };
    if dialect.has(Quirk::AlwaysReasoning) {
        sent = sent.with("reasoning_content", &"");
    }
    if keeps_reasoning { reasoning::returned(sent, message) } else { sent }
}

fn tool_call(tool: &ToolUse, signature: Option<Text>) -> Json {
    object! {
        "id": tool.id,
        "type": "function",
        "function": object! { "name": tool.name, "arguments": tool.input.stringify() },
        "extra_content": signature.map(|signature| object! { "google": object! { "thought_signature": signature } }),
    }
}
