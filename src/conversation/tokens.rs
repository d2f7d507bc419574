//! Token counts that need no tokenizer.

use std::rc::Rc;

use crate::json::{Json, Text, utf16_len};

use super::{Block, Message, Usage};

/// A quarter of the length of text and half that of JSON, each rounded up. Media count for nothing.
pub fn estimate(messages: &[Rc<Message>], system_prompt: &[Block], tool_specs: &[Json]) -> usize {
    let history: usize = messages.iter().map(|message| of_blocks(&message.content)).sum();
    history + of_blocks(system_prompt) + tool_specs.iter().map(of_json).sum::<usize>()
}

/// How much of the context window a call and its reply took up.
pub fn context_after(usage: &Usage) -> u64 {
    // Some providers count cached tokens in the input, and some beside it. The total tells which.
    let counted = usage.input.saturating_add(usage.output);
    let cached = usage.cache_read.unwrap_or(0).saturating_add(usage.cache_write.unwrap_or(0));
    if usage.total == counted { counted } else { counted.saturating_add(cached) }
}

fn of_blocks(blocks: &[Block]) -> usize {
    blocks.iter().map(of_block).sum()
}

fn of_block(block: &Block) -> usize {
    let of_member = |json: &Json| json["text"].text().as_ref().map_or(0, of_text);
    match block {
        Block::Text(text) => of_text(text),
        Block::Json(json) => of_json(json),
        Block::ToolUse(call) => of_text(&call.name) + of_json(&call.input),
        Block::ToolResult(result) => of_blocks(&result.content),
        Block::Reasoning(reasoning) => reasoning.text.as_ref().map_or(0, of_text),
        Block::GuardContent(guarded) => of_member(&guarded["text"]),
        Block::Citations(cited) => cited["content"].items().iter().map(of_member).sum(),
        Block::CachePoint { .. } | Block::Media(_) => 0,
    }
}

fn of_text(text: &Text) -> usize {
    text.utf16_len().div_ceil(4)
}

fn of_json(json: &Json) -> usize {
    utf16_len(&json.stringify()).div_ceil(2)
}
