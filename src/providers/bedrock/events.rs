//! Reads ConverseStream's frames, and Converse's one body as if it had been streamed.

use crate::conversation::{ModelEvent, Reasoning, ToolStart, Usage, tool_input};
use crate::failure::Failure;
use crate::json::{Json, Text};
use crate::object;
use crate::providers::overlap::Overlap;
use crate::providers::{Call, Emitter, Reader, Rejection, camel_case, ending, image};

use super::{citations, guardrail};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// Started, with nothing in it yet to say what it is.
    Empty,
    Text,
    Reasoning,
    /// Each piece is a block of its own, since a block holds only one.
    RedactedReasoning,
    ToolUse,
    /// Its pieces are gathered, and written as one when it ends.
    Image,
    /// A tool that Bedrock runs itself, its result, or a kind that we do not know.
    Skipped,
}

#[derive(Default)]
pub struct ConverseReader {
    guardrail: Json,
    /// The open block's `contentBlockIndex`, and its kind.
    index: Json,
    open: Option<Kind>,
    /// What the open call or image started with.
    start: Json,
    image_pieces: Vec<Text>,
    overlap: Overlap,
    has_content: bool,
    intervened: bool,
    assessed: bool,
}

impl Reader for ConverseReader {
    fn read(&mut self, name: &str, data: &Json, out: &mut Emitter) -> Result<(), Rejection> {
        match name {
            "metadata" => self.metadata(data, out),
            _ if out.has_stopped() => {}
            "contentBlockStart" | "contentBlockDelta" | "contentBlockStop" => {
                return self.read_or_hold(name, data, out);
            }
            "messageStart" if self.has_content => return Err(garbled("a second reply began inside the first")),
            "messageStart" => out.start(),
            "messageStop" => return self.stop(data, out),
            "" if data["stopReason"].is_present() => return self.whole_reply(data, out),
            _ => {}
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut Emitter) {
        // A connection that is cut before the trace must not let blocked content stay in the history.
        if !self.assessed {
            guardrail::redact(&self.guardrail, self.intervened, &Json::Absent, out);
        }
    }
}

impl ConverseReader {
    pub fn new(call: &Call) -> ConverseReader {
        ConverseReader { guardrail: call.config().guardrailConfig().clone(), ..ConverseReader::default() }
    }

    fn read_or_hold(&mut self, name: &str, data: &Json, out: &mut Emitter) -> Result<(), Rejection> {
        let index = data["contentBlockIndex"].count();
        if name == "contentBlockStart" {
            self.overlap.start(index, self.index.count().filter(|_| self.open == Some(Kind::ToolUse)));
        }
        if self.overlap.hold(index, name, data) { Ok(()) } else { self.read_block(name, data, out) }
    }

    fn read_block(&mut self, name: &str, data: &Json, out: &mut Emitter) -> Result<(), Rejection> {
        let index = &data["contentBlockIndex"];
        match name {
            "contentBlockDelta" => return self.delta(index, &data["delta"], out),
            "contentBlockStart" => self.start_block(index, &data["start"], out),
            _ if index.tag() == self.index.tag() || index.is_missing() => self.close_block(out),
            _ => {}
        }
        Ok(())
    }

    fn start_block(&mut self, index: &Json, start: &Json, out: &mut Emitter) {
        let call = &start["toolUse"];
        if self.open == Some(Kind::ToolUse) && index.tag() == self.index.tag() && *call == self.start {
            // A gateway may send the start again with each chunk.
            return;
        }
        if start.members().is_empty() {
            self.enter(index, Kind::Empty, out);
            out.push(ModelEvent::BlockStart(None));
        } else if call.is_present() && call["type"].tag() != "server_tool_use" {
            self.close_block(out);
            self.enter(index, Kind::ToolUse, out);
            self.start = call.clone();
            let text = |key: &str| call[key].text().unwrap_or_default();
            out.push(ModelEvent::BlockStart(Some(ToolStart {
                id: text("toolUseId"),
                name: text("name"),
                signature: None,
            })));
        } else if start["image"].is_present() {
            self.close_block(out);
            self.enter(index, Kind::Image, out);
            self.start = start["image"].clone();
        } else {
            self.enter(index, Kind::Skipped, out);
        }
    }

    fn delta(&mut self, index: &Json, delta: &Json, out: &mut Emitter) -> Result<(), Rejection> {
        if let Some(text) = delta["text"].text() {
            // Some models put empty text in the middle of a call.
            if !text.is_empty() || self.open != Some(Kind::ToolUse) {
                self.enter(index, Kind::Text, out);
                out.push(ModelEvent::Text(text));
            }
        } else if let Some(input) = tool_input::piece(&delta["toolUse"]["input"]) {
            match self.open.filter(|_| index.tag() == self.index.tag()) {
                Some(Kind::ToolUse) => out.push(ModelEvent::ToolInput(input)),
                Some(Kind::Skipped) => {}
                // Going on would run a tool with part of its input.
                _ => return Err(garbled("a tool's input came outside its call")),
            }
        } else if delta["image"]["error"].is_present() {
            return Err(Rejection::Reported(delta["image"].clone()));
        } else if delta["image"].is_present() && self.open == Some(Kind::Image) {
            let source = &delta["image"]["source"];
            self.image_pieces.extend(source["bytes"].filled());
            self.start = self.start.merged(&object! { "location": source["s3Location"] });
        } else if delta["citation"].is_present() {
            self.cite(index, std::slice::from_ref(&delta["citation"]), &[], out);
        } else {
            self.reason(index, Reasoning::from_json(&delta["reasoningContent"]), out);
        }
        Ok(())
    }

    fn reason(&mut self, index: &Json, piece: Reasoning, out: &mut Emitter) {
        let piece = Reasoning { text: piece.text.filter(|text| !text.is_empty()), ..piece };
        if piece.text.is_some() || piece.signature.is_some() || piece.redacted.is_some() {
            self.enter(index, if piece.redacted.is_some() { Kind::RedactedReasoning } else { Kind::Reasoning }, out);
            out.push(ModelEvent::Reasoning(piece));
        }
    }

    fn cite(&mut self, index: &Json, sources: &[Json], content: &[Json], out: &mut Emitter) {
        let citations: Json = sources.iter().map(citations::read).collect();
        self.enter(index, Kind::Text, out);
        if citations.items().is_empty() {
            content.iter().filter_map(|piece| piece["text"].text()).for_each(|text| out.push(ModelEvent::Text(text)));
        } else {
            out.push(ModelEvent::Citations { citations, content: Json::Array(content.into()) });
        }
    }

    /// Text and reasoning get no `contentBlockStart`, so a block begins where the index or the kind changes.
    fn enter(&mut self, index: &Json, kind: Kind, out: &mut Emitter) {
        let goes_on = self.open == Some(kind) && kind != Kind::RedactedReasoning || self.open == Some(Kind::Empty);
        if !goes_on || index.tag() != self.index.tag() {
            self.close_block(out);
            self.index = index.clone();
        }
        self.open = Some(kind);
        self.has_content = true;
    }

    fn close_block(&mut self, out: &mut Emitter) {
        match self.open.take() {
            None | Some(Kind::Skipped) => {}
            Some(Kind::Image) => self.take_image().into_iter().for_each(|image| out.image(image)),
            Some(_) => out.push(ModelEvent::BlockStop),
        }
    }

    fn take_image(&mut self) -> Option<Json> {
        let (format, location) = (&self.start["format"], &self.start["location"]);
        if location.is_present() {
            return Some(object! { "format": format, "source": object! { "location": location.with("type", &"s3") } });
        }
        let bytes = image::join_base64(&std::mem::take(&mut self.image_pieces));
        image::from_base64(format.tag(), Some(bytes).filter(|bytes| !bytes.is_empty()))
    }

    fn stop(&mut self, data: &Json, out: &mut Emitter) -> Result<(), Rejection> {
        self.overlap.release().try_for_each(|(name, data)| self.read_block(&name, &data, out))?;
        let word = data["stopReason"].tag();
        let reason = ending::stop_reason(word, "", out.has_tool_use())?.unwrap_or_else(|| camel_case(word));
        self.intervened = reason.is("guardrailIntervened");
        self.close_block(out);
        out.stop(reason, data["additionalModelResponseFields"].clone());
        Ok(())
    }

    fn metadata(&mut self, data: &Json, out: &mut Emitter) {
        let trace = &data["trace"];
        if out.has_stopped() || trace["guardrail"].is_present() {
            guardrail::redact(&self.guardrail, self.intervened, &trace["guardrail"], out);
            self.assessed = true;
        }
        let usage = Usage::from_json(&data["usage"]);
        out.push(ModelEvent::Metadata { usage, metrics: data["metrics"].clone(), trace: trace.clone() });
        if out.has_stopped() {
            out.end();
        }
    }

    fn whole_reply(&mut self, reply: &Json, out: &mut Emitter) -> Result<(), Rejection> {
        let index = &Json::Absent;
        for block in reply["output"]["message"]["content"].items() {
            let (call, thought, cited) = (&block["toolUse"], &block["reasoningContent"], &block["citationsContent"]);
            if call.is_present() {
                self.start_block(index, block, out);
                let input = call["input"].or(&object! {}).stringify();
                self.delta(index, &object! { "toolUse": object! { "input": input } }, out)?;
            } else if block["image"].is_present() {
                self.start_block(index, block, out);
                self.delta(index, block, out)?;
            } else if thought.is_present() || cited.is_present() || block["text"].is_present() {
                self.start_block(index, &Json::Absent, out);
                if cited.is_present() {
                    self.cite(index, cited["citations"].items(), cited["content"].items(), out);
                } else {
                    self.delta(index, &block.with("reasoningContent", thought["reasoningText"].or(thought)), out)?;
                }
            }
            self.close_block(out);
        }
        self.stop(reply, out)?;
        self.metadata(reply, out);
        Ok(())
    }
}

fn garbled(how: &str) -> Rejection {
    Rejection::Invalid(Failure::truncated(&format!("The model's reply was damaged on the way: {how}.")))
}
