//! The events of a reply, which takes several requests if Anthropic pauses it.

use crate::conversation::{Usage, tool_input};
use crate::failure::Failure;
use crate::json::{Json, Text};
use crate::object;
use crate::providers::overlap::Overlap;
use crate::providers::{Emitter, Reader, Rejection, ending};

use super::block::{Kind, OpenBlock, layout_entry};
use super::request::in_container;

const MAX_CONTINUATIONS: usize = 10;

#[derive(Default)]
pub struct Events {
    /// The body of the latest request.
    request: Json,
    continuations: usize,
    /// Of the parts that have ended.
    usage: Usage,
    layout: Vec<Json>,
    container: Json,
    part: Part,
}

/// The answer to one request.
#[derive(Default)]
struct Part {
    id: Option<Json>,
    /// Its start was repeated, which is harmless unless its blocks are too.
    has_restarted: bool,
    /// Of the latest block.
    index: Option<u64>,
    open: Option<OpenBlock>,
    overlap: Overlap,
    blocks: Vec<Json>,
    usage: Usage,
    /// What says why it stopped.
    ending: Json,
}

impl Reader for Events {
    fn read(&mut self, name: &str, data: &Json, out: &mut Emitter) -> Result<(), Rejection> {
        match if name.is_empty() || name == "message" { data["type"].tag() } else { name } {
            name @ ("content_block_start" | "content_block_delta" | "content_block_stop") => {
                return self.part.read_or_hold(name, data, out);
            }
            "message_start" => return self.part.start(&data["message"], out),
            "message_delta" => {
                self.part.count(&data["usage"]);
                let known = data["delta"].members().iter().filter(|(_, value)| value.is_present());
                self.part.ending = self.part.ending.merged(&Json::Object(known.cloned().collect()));
            }
            "message_stop" => {
                self.part.overlap.release().try_for_each(|(name, data)| self.part.read_block(&name, &data, out))?;
                self.end_part(out)?;
            }
            _ if data["error"].is_present() => return Err(Rejection::Reported(data.clone())),
            _ => {}
        }
        Ok(())
    }

    fn held_usage(&self) -> Option<Usage> {
        Some(sum(self.usage, self.part.usage)).filter(|usage| *usage != Usage::default())
    }
}

impl Events {
    pub fn new(request: Json) -> Events {
        Events { request, ..Events::default() }
    }

    fn end_part(&mut self, out: &mut Emitter) -> Result<(), Failure> {
        let ending = &self.part.ending;
        if ending.is_missing() || ending["stop_reason"].is_missing() && self.part.open.is_some() {
            // A gateway does this when its own connection breaks.
            return Err(Failure::truncated("The model's reply was closed with no reason for stopping."));
        }
        self.part.close_block(out);
        let Part { blocks, usage, ending, .. } = std::mem::take(&mut self.part);
        self.usage = sum(self.usage, usage);
        self.layout.extend(blocks.iter().filter(|block| block.is_present()).map(layout_entry));
        self.container = ending["container"]["id"].or(&self.container).clone();

        let reason = match ending["stop_reason"].tag() {
            "pause_turn" | "compaction" if out.has_tool_use() => Text::literal("toolUse"),
            "pause_turn" | "compaction" => return self.carry_on(blocks, out),
            word => {
                let explanation = ending["stop_details"]["explanation"].decoded();
                ending::stop_reason(word, &explanation, out.has_tool_use())?.unwrap_or_else(|| word.into())
            }
        };
        if self.layout.iter().any(|entry| entry["slot"].is_missing() || entry["caller"].is_present()) {
            out.replay = object! { "layout": self.layout, "container": self.container };
        }
        out.usage(self.usage);
        out.stop(reason, object! { "stop_details": ending["stop_details"].unless_empty() }.unless_empty());
        out.end();
        Ok(())
    }

    /// Asks for the rest of a turn that Anthropic paused while it ran its own tools, or after it compacted the history.
    fn carry_on(&mut self, mut blocks: Vec<Json>, out: &mut Emitter) -> Result<(), Failure> {
        if self.continuations == MAX_CONTINUATIONS {
            return Err(Failure::other(&format!(
                "Anthropic's server-side tools were still at work after {MAX_CONTINUATIONS} continuations, which is a \
                 fixed limit. Give them a max_uses in anthropicTools."
            )));
        }
        self.continuations += 1;
        blocks.retain(Json::is_present);
        let mut messages = self.request["messages"].items().to_vec();
        if let Some(last) = blocks.last_mut() {
            // A request may not end in white space.
            *last = last.with("text", &last["text"].text().map(|text| Text::from(text.decode().trim_end())));
            messages.push(object! { "role": "assistant", "content": blocks });
        }
        self.request = in_container(&self.request.with("messages", &messages), &self.container);
        out.continuation = Some(self.request.clone());
        out.end();
        Ok(())
    }
}

impl Part {
    fn start(&mut self, message: &Json, out: &mut Emitter) -> Result<(), Rejection> {
        if let Some(id) = &self.id {
            self.has_restarted = true;
            return if *id == message["id"] { Ok(()) } else { Err(spliced()) };
        }
        self.id = Some(message["id"].clone());
        out.start();
        self.count(&message["usage"]);
        // When server-side code calls one of our tools, the whole reply is in here.
        for block in message["content"].items() {
            self.open_block(block, out);
        }
        if message["stop_reason"].is_present() {
            self.ending = message.clone();
        }
        Ok(())
    }

    fn read_or_hold(&mut self, name: &str, data: &Json, out: &mut Emitter) -> Result<(), Rejection> {
        let index = data["index"].count();
        if name == "content_block_start" {
            let is_in_call = self.open.as_ref().is_some_and(|block| block.kind == Kind::ToolUse);
            self.overlap.start(index, self.index.filter(|_| is_in_call));
        }
        if self.overlap.hold(index, name, data) { Ok(()) } else { self.read_block(name, data, out) }
    }

    fn read_block(&mut self, name: &str, data: &Json, out: &mut Emitter) -> Result<(), Rejection> {
        match name {
            "content_block_delta" => return self.delta(data, out),
            "content_block_start" => return self.start_block(data, out),
            _ if self.is_about_latest_block(data) => self.close_block(out),
            _ => {}
        }
        Ok(())
    }

    fn start_block(&mut self, data: &Json, out: &mut Emitter) -> Result<(), Rejection> {
        let index = data["index"].count();
        if self.has_restarted && index <= self.index {
            return Err(spliced());
        }
        let (fields, has_same_index) = (&data["content_block"], std::mem::replace(&mut self.index, index) == index);
        if self.open.as_mut().is_some_and(|block| block.restart(fields, has_same_index)) {
            return Ok(());
        }
        if fields["type"].tag() == "tool_use" && fields["name"].filled().is_none() {
            return Err(ending::nameless_call().into());
        }
        self.open_block(fields, out);
        Ok(())
    }

    fn delta(&mut self, data: &Json, out: &mut Emitter) -> Result<(), Rejection> {
        let delta = &data["delta"];
        let is_current = self.is_about_latest_block(data);
        let open = self.open.as_mut().filter(|_| is_current);
        let (kind, key) = match delta["type"].tag() {
            "text_delta" => (Kind::Text, "text"),
            "thinking_delta" => (Kind::Thinking, "thinking"),
            "input_json_delta" => (Kind::ToolUse, "partial_json"),
            _ => {
                open.into_iter().for_each(|block| block.amend(delta, out));
                return Ok(());
            }
        };
        let piece = tool_input::piece(&delta[key]).unwrap_or_default();
        match open {
            Some(block) if block.kind == kind || (block.kind, kind) == (Kind::ServerSide, Kind::ToolUse) => {
                block.add(piece, out);
            }
            _ if piece.is_empty() => {}
            // Skipping it, or adding it to another call, would run a tool on the wrong input.
            _ if kind == Kind::ToolUse => {
                return Err(Rejection::Invalid(Failure::truncated(
                    "The reply has input for a tool call that is not open.",
                )));
            }
            // Words whose block was never started are kept all the same.
            _ => {
                self.index = data["index"].count();
                self.open_block(&object! { "type": key }.with(key, &piece), out);
            }
        }
        Ok(())
    }

    /// llama.cpp stops all of its blocks at the end, so the event may be about an earlier one.
    fn is_about_latest_block(&self, data: &Json) -> bool {
        data["index"].count().is_none_or(|index| Some(index) == self.index)
    }

    fn open_block(&mut self, fields: &Json, out: &mut Emitter) {
        self.close_block(out);
        self.open = Some(OpenBlock::start(fields, out));
    }

    fn close_block(&mut self, out: &mut Emitter) {
        self.blocks.extend(self.open.take().map(|block| block.finish(out)));
    }

    /// A later count replaces an earlier one.
    fn count(&mut self, counts: &Json) {
        let usage = &mut self.usage;
        usage.input = counts["input_tokens"].count().unwrap_or(usage.input);
        usage.output = counts["output_tokens"].count().unwrap_or(usage.output);
        usage.cache_read = counts["cache_read_input_tokens"].count().or(usage.cache_read);
        usage.cache_write = counts["cache_creation_input_tokens"].count().or(usage.cache_write);
        usage.reasoning = counts["output_tokens_details"]["thinking_tokens"].count().or(usage.reasoning);
    }
}

fn sum(earlier: Usage, later: Usage) -> Usage {
    let optional = |a: Option<u64>, b: Option<u64>| b.map(|b| b.saturating_add(a.unwrap_or(0))).or(a);
    let (input, output) = (earlier.input.saturating_add(later.input), earlier.output.saturating_add(later.output));
    Usage {
        input,
        output,
        total: input.saturating_add(output),
        cache_read: optional(earlier.cache_read, later.cache_read),
        cache_write: optional(earlier.cache_write, later.cache_write),
        reasoning: optional(earlier.reasoning, later.reasoning),
    }
}

fn spliced() -> Rejection {
    Rejection::Invalid(Failure::truncated("A second reply began before the model's first was complete."))
}
