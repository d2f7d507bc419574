//! A history as the items of a request's `input`.

use crate::conversation::repair::{Rules, ToolIds, repair};
use crate::conversation::{Message, Role, ToolResult};
use crate::json::{Json, Text, ToJson};
use crate::object;
use crate::providers::Call;
use crate::providers::openai::content::{self, Part};
use crate::providers::openai::dialect::Dialect;

use super::PROTOCOL;
use super::replay::Replay;

/// The server already has the first `known` turns.
pub fn items(call: &Call, dialect: &Dialect, messages: &[Message], known: usize) -> Vec<Json> {
    // Reasoning goes back as the items that were recorded, not as the blocks that were shown.
    let rules = Rules { tool_ids: ToolIds::Safe { max_len: 64 }, keeps_reasoning: &|_| false, ..Rules::default() };
    let mut items = Vec::new();
    let mut callers = Vec::new();
    for message in repair(messages, &rules).iter().skip(known) {
        if message.role == Role::Assistant {
            let reply = Replay::new(call, message, dialect.takes_reasoning(PROTOCOL, message));
            reply.add_to(&mut items);
            callers = reply.callers();
            continue;
        }
        let mut callers = callers.iter();
        items.extend(message.tool_results().map(|result| output(call, result, callers.next())));
        let mut parts = wire_parts(call, &content::parts(call, &message.content));
        if parts.is_empty() && message.tool_results().next().is_none() {
            parts.push(text_part(&Text::literal(content::LEFT_OUT)));
        }
        if !parts.is_empty() {
            items.push(object! { "role": "user", "content": parts });
        }
    }
    items
}

fn output(call: &Call, result: &ToolResult, caller: Option<&Json>) -> Json {
    let (text, media) = content::tool_output(call, result);
    let mut parts = wire_parts(call, &media);
    if !parts.is_empty() && !text.is_empty() {
        parts.insert(0, text_part(&text));
    }
    let output = if parts.is_empty() { text.to_json() } else { parts.to_json() };
    object! { "type": "function_call_output", "call_id": result.id, "output": output, "caller": caller }
}

fn wire_parts(call: &Call, parts: &[Part]) -> Vec<Json> {
    let wire = |part: &Part| match part {
        Part::Text(text) => Some(text_part(text)),
        Part::Image(url) => Some(object! { "type": "input_image", "image_url": url }),
        Part::File { name, data_url } => {
            Some(object! { "type": "input_file", "file_data": data_url, "filename": name })
        }
        Part::Audio { .. } => {
            call.warn_unsupported("OpenAI's Responses API", "audio");
            None
        }
    };
    parts.iter().filter_map(wire).collect()
}

fn text_part(text: &Text) -> Json {
    object! { "type": "input_text", "text": text }
}
