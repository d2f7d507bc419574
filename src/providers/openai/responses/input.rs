//! A history as the items of a request's `input`.

use crate::conversation::repair::{Rules, ToolIds, repair};
use crate::conversation::{Media, MediaKind, Message, Role, Source, ToolResult};
use crate::json::{Json, Text, ToJson};
use crate::object;
use crate::providers::Call;
use crate::providers::openai::content::{self, Part};
use crate::providers::openai::dialect::Dialect;

use super::replay::{PROTOCOL, Replay};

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
        let written = content::parts(call, &message.content, media_part).into_iter().map(|part| match part {
            Part::Text(text) => text_part(&text),
            Part::Media(form) => form,
        });
        let parts: Vec<Json> = written.collect();
        if !parts.is_empty() {
            items.push(object! { "role": "user", "content": parts });
        }
    }
    items
}

fn output(call: &Call, result: &ToolResult, caller: Option<&Json>) -> Json {
    let (text, mut parts) = content::tool_output(call, result, media_part);
    if !parts.is_empty() && !text.is_empty() {
        parts.insert(0, text_part(&text));
    }
    let output = if parts.is_empty() { text.to_json() } else { parts.to_json() };
    object! { "type": "function_call_output", "call_id": result.id, "output": output, "caller": caller }
}

fn media_part(_call: &Call, media: &Media) -> Option<Json> {
    Some(match (media.kind, &media.source) {
        (MediaKind::Image, Source::FileId(id)) => object! { "type": "input_image", "file_id": id },
        (MediaKind::Image, _) => object! { "type": "input_image", "image_url": content::url(media)? },
        (MediaKind::Document, Source::FileId(id)) => object! { "type": "input_file", "file_id": id },
        (MediaKind::Document, Source::Url(url)) => object! { "type": "input_file", "file_url": url },
        (MediaKind::Document, _) => {
            object! { "type": "input_file", "file_data": content::url(media)?, "filename": content::file_name(media) }
        }
        _ => return None,
    })
}

fn text_part(text: &Text) -> Json {
    object! { "type": "input_text", "text": text }
}
