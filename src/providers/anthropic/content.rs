//! Messages and their blocks, in Anthropic's form.

use crate::conversation::media::{is_textual, mime_type};
use crate::conversation::{Block, Media, MediaKind, Message, Reasoning, Role, Source};
use crate::json::{Json, Text};
use crate::object;
use crate::providers::Call;
use crate::providers::left_out::leave_out;

pub const LABEL: &str = "Anthropic";

/// `layout` lists a reply's blocks as Anthropic wrote them: its own in full, and `{ slot }` for each of the message's.
/// So the message stays the one source of its text, and an edit to it is sent.
pub fn message(call: &Call, message: &Message, layout: &Json) -> Json {
    let mut out = Vec::new();
    let mut blocks = message.content.iter().peekable();
    for entry in layout.items() {
        if entry["slot"].is_missing() {
            out.push(entry.clone());
        } else if let Some(block) = blocks.next_if(|block| slot(block) == entry["slot"].tag()) {
            add(call, message.role, block, &mut out);
            if let Some(last) = out.last_mut() {
                *last = last.merged(&entry.without(&["slot"]));
            }
        }
        while let Some(point) = blocks.next_if(|block| matches!(block, Block::CachePoint { .. })) {
            add(call, message.role, point, &mut out);
        }
    }
    blocks.for_each(|block| add(call, message.role, block, &mut out));
    object! { "role": message.role, "content": out }
}

pub fn system(call: &Call, prompt: &[Block]) -> Json {
    let mut out = Vec::new();
    for block in prompt {
        match block {
            Block::Text(_) | Block::CachePoint { .. } => add(call, Role::User, block, &mut out),
            _ => out.push(text(&leave_out(call, "Anthropic's system prompt", block))),
        }
    }
    Json::Array(out.into())
}

/// Marks the last of `items` that can end a cached prefix.
pub fn cache_up_to_here(items: &mut [Json], ttl: &Option<Text>) {
    if let Some(last) = items.iter_mut().rfind(|item| !item["type"].tag().ends_with("thinking")) {
        *last = last.with("cache_control", &object! { "type": "ephemeral", "ttl": ttl });
    }
}

fn slot(block: &Block) -> &'static str {
    if matches!(block, Block::Citations(_)) { "text" } else { block.name() }
}

fn add(call: &Call, role: Role, block: &Block, out: &mut Vec<Json>) {
    match block {
        Block::Text(words) => out.push(text(words)),
        Block::Json(value) => out.push(text(&value.stringify().into())),
        // Its citations point at documents by position, which does not survive trimming the history.
        Block::Citations(cited) => {
            let passage: String = cited["content"].items().iter().map(|part| part["text"].decoded()).collect();
            out.push(text(&passage.into()));
        }
        Block::Reasoning(Reasoning { redacted: Some(data), .. }) => {
            out.push(object! { "type": "redacted_thinking", "data": data });
        }
        Block::Reasoning(Reasoning { text, signature, .. }) => out.push(object! {
            "type": "thinking",
            "thinking": text.clone().unwrap_or_default(),
            "signature": signature.clone().unwrap_or_default(),
        }),
        Block::ToolUse(tool) => {
            out.push(object! { "type": "tool_use", "id": tool.id, "name": tool.name, "input": tool.input });
        }
        Block::ToolResult(result) => {
            let mut content = Vec::new();
            result.content.iter().for_each(|block| add(call, role, block, &mut content));
            let content = Json::from_iter(content);
            out.push(object! {
                "type": "tool_result",
                "tool_use_id": result.id,
                "content": if let [only] = content.items() { only["text"].or(&content) } else { &content },
                "is_error": result.is_error,
            });
        }
        Block::CachePoint { ttl } => cache_up_to_here(out, ttl),
        Block::Media(_) if role == Role::Assistant => {
            out.push(text(&leave_out(call, "An assistant's message to Anthropic", block)));
        }
        Block::Media(given) if takes(given) => out.push(media(given)),
        Block::Media(_) | Block::GuardContent(_) => out.push(text(&leave_out(call, LABEL, block))),
    }
}

fn text(words: &Text) -> Json {
    object! { "type": "text", "text": words }
}

fn takes(media: &Media) -> bool {
    let is_read_natively = media.kind == MediaKind::Image || mime_type(media) == "application/pdf";
    match media.source {
        Source::Text(_) | Source::Paragraphs(_) => true,
        Source::Base64(_) | Source::FileId(_) => is_read_natively || is_textual(media),
        Source::Url(_) => is_read_natively,
        Source::S3 { .. } => false,
    }
}

/// Media that Anthropic [`takes`].
fn media(media: &Media) -> Json {
    let source = match &media.source {
        Source::Base64(data) => object! { "type": "base64", "media_type": mime_type(media), "data": data },
        Source::Url(url) | Source::S3 { uri: url, .. } => object! { "type": "url", "url": url },
        Source::FileId(id) => object! { "type": "file", "file_id": id },
        Source::Text(words) => return text_document(media, words),
        Source::Paragraphs(paragraphs) => {
            let content: Json = paragraphs.iter().filter(|words| !words.is_blank()).map(text).collect();
            object! { "type": "content", "content": content }
        }
    };
    with_source(media, source)
}

/// Plain text, which compatible servers read too, unless it needs what only a document block has.
fn text_document(media: &Media, words: &Text) -> Json {
    if media.context.is_none() && !media.citations["enabled"].is_true() {
        return text(words);
    }
    with_source(media, object! { "type": "text", "media_type": "text/plain", "data": words })
}

fn with_source(media: &Media, source: Json) -> Json {
    object! {
        "type": media.kind.name(),
        "source": source,
        "title": Some(&media.name).filter(|name| !name.is_empty()),
        "context": media.context,
        "citations": media.citations.unless_empty(),
    }
}
