//! A call as the body of a Chat Completions request.

use crate::conversation::repair::{Rules, ToolIds, repair};
use crate::conversation::{Message, Role, ToolUse};
use crate::json::{Json, Text};
use crate::object;
use crate::providers::Call;
use crate::providers::openai::body;
use crate::providers::openai::content::{self, Part};
use crate::providers::openai::dialect::{Dialect, Quirk};

use super::{PROTOCOL, reasoning};

/// What Gemini takes in place of a signature, on a call that another model made.
const NO_SIGNATURE: &str = "skip_thought_signature_validator";

pub fn body(call: &Call) -> Json {
    let (config, dialect) = (&call.config, Dialect::of(call));
    let limit = if dialect.has(Quirk::OldTokenLimit) { "max_tokens" } else { "max_completion_tokens" };
    let function = |fields: Json| object! { "type": "function", "function": fields };
    let managed = object! {
        "model": call.model_id(),
        "messages": messages(call, &dialect),
        "stream": true,
        "frequency_penalty": config["frequencyPenalty"],
        "presence_penalty": config["presencePenalty"],
    };
    let managed = managed.with(limit, &config["maxTokens"]).merged(&body::tool_fields(call, function, &Json::Absent));
    let usage = (!dialect.has(Quirk::NoStreamOptions)).then(|| object! { "include_usage": true });
    body::assemble(call, &dialect, &managed).with("stream_options", &usage)
}

fn messages(call: &Call, dialect: &Dialect) -> Vec<Json> {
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

    let mut sent = Vec::new();
    sent.extend(content::system_prompt(call).map(|text| object! { "role": "system", "content": text }));
    for message in &repair(&call.messages, &rules) {
        match message.role {
            Role::User => add_user(call, dialect, message, &mut sent),
            Role::Assistant => sent.push(assistant(call, dialect, message, keeps_reasoning(message))),
        }
    }
    sent
}

/// One `tool` message for each result, then a user message with the rest: a tool's own takes only text.
fn add_user(call: &Call, dialect: &Dialect, message: &Message, sent: &mut Vec<Json>) {
    let mut parts = Vec::new();
    for result in message.tool_results() {
        let (mut text, media) = content::tool_output(call, result);
        if text.is_empty() && !media.is_empty() {
            text = Text::literal("The result is attached to the next user message.");
        }
        sent.push(object! { "role": "tool", "tool_call_id": result.id, "content": text });
        parts.extend(media);
    }
    parts.extend(content::parts(call, &message.content));

    let follows_results = message.tool_results().next().is_some();
    if follows_results && parts.is_empty() {
        return;
    }
    if follows_results && dialect.has(Quirk::MistralHistory) {
        sent.push(object! { "role": "assistant", "content": "I have the results." });
    }
    if parts.is_empty() {
        parts.push(Part::Text(Text::literal(content::LEFT_OUT)));
    }
    sent.push(object! { "role": "user", "content": parts.iter().map(part).collect::<Json>() });
}

fn part(part: &Part) -> Json {
    let (kind, value) = match part {
        Part::Text(text) => ("text", Json::String(text.clone())),
        Part::Image(url) => ("image_url", object! { "url": url }),
        Part::File { name, data_url } => ("file", object! { "file_data": data_url, "filename": name }),
        Part::Audio { format, base64 } => ("input_audio", object! { "data": base64, "format": format }),
    };
    object! { "type": kind }.with(kind, &value)
}

fn assistant(call: &Call, dialect: &Dialect, message: &Message, keeps_reasoning: bool) -> Json {
    let calls = message.tool_uses().enumerate().map(|(position, tool)| {
        let placeholder = (position == 0 && dialect.has(Quirk::SignedCalls)).then_some(Text::literal(NO_SIGNATURE));
        tool_call(tool, tool.signature.clone().or(placeholder))
    });
    let calls = calls.collect::<Json>().unless_empty();
    let text = content::join(&content::texts(call, &message.content, "assistant"), "\n");
    // Null is what goes with calls and no text; without calls, it is refused.
    let text = if text.is_empty() && calls.is_present() { Json::Null } else { Json::String(text) };
    let mut sent = object! { "role": "assistant", "content": text, "tool_calls": calls };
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
