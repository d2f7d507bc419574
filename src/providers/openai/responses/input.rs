//! A history as the items of a request's `input`.

use crate::conversation::repair::{Rules, ToolIds};
use crate::conversation::{Media, MediaKind, Message, Messages, Role, Source, ToolResult};
use crate::json::{Json, Text, ToJson};
use crate::object;
use crate::providers::Call;
use crate::providers::openai::content::{self, Part};
use crate::providers::openai::dialect::Dialect;

use super::replay::{PROTOCOL, Replay};

/// The server already has the first `known` turns.
pub fn items(call: &Call, dialect: &Dialect, messages: &Messages, known: usize) -> Json {
    // Reasoning goes back as the items that were recorded, not as the blocks that were shown.
    let rules = Rules { tool_ids: ToolIds::Safe { max_len: 64 }, keeps_reasoning: &|_| false, ..Rules::default() };
    let turns = call.turns.repair(messages, &rules);
    let items = call.turns.write(turns.get(known..).unwrap_or_default(), &|turn, earlier, items| {
        let replay = |reply| Replay::new(call, reply, dialect.takes_reasoning(PROTOCOL, reply));
        if turn.role == Role::Assistant {
            return replay(turn).add_to(items);
        }
        let asking = earlier.last().filter(|_| turn.tool_results().next().is_some());
        add_user(call, turn, &asking.map(|reply| replay(reply).callers()).unwrap_or_default(), items);
    });
    [items].to_json()
}

fn add_user(call: &Call, turn: &Message, callers: &[Json], items: &mut Vec<Json>) {
    let mut callers = callers.iter();
    items.extend(turn.tool_results().map(|result| output(call, result, callers.next())));
    let written = content::parts(call, &turn.content, media_part).into_iter().map(|part| match part {
        Part::Text(text) => text_part(&text),
        Part::Media(form) => form,
    });
    let parts: Json = written.collect();
    if !parts.items().is_empty() {
        items.push(object! { "role": Role::User, "content": parts });
    }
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
