//! One content block as it streams. It is kept whole too, since Anthropic wants some blocks back as it wrote them.

use crate::conversation::{ModelEvent, Reasoning, ToolStart, tool_input};
use crate::json::{Json, Text, TextBuffer};
use crate::object;
use crate::providers::Emitter;

use super::citations::citation;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Text,
    Thinking,
    ToolUse,
    /// A call that Anthropic runs itself, its result, or a block of a newer kind. None of these makes an event.
    ServerSide,
}

pub struct OpenBlock {
    pub kind: Kind,
    /// The block as it started, with what deltas have set since.
    fields: Json,
    /// Its text, thinking or input so far.
    streamed: TextBuffer,
    citations: Vec<Json>,
}

impl OpenBlock {
    pub fn start(fields: &Json, out: &mut Emitter) -> OpenBlock {
        let kind = match fields["type"].tag() {
            "text" => Kind::Text,
            "thinking" | "redacted_thinking" => Kind::Thinking,
            "tool_use" => Kind::ToolUse,
            _ => Kind::ServerSide,
        };
        let mut block =
            OpenBlock { kind, fields: fields.clone(), streamed: TextBuffer::default(), citations: Vec::new() };
        if kind == Kind::ServerSide {
            return block;
        }
        let text = |key: &str| fields[key].text().unwrap_or_default();
        let tool = (kind == Kind::ToolUse).then(|| ToolStart { id: text("id"), name: text("name"), signature: None });
        out.push(ModelEvent::BlockStart(tool));

        // A block may come whole, with no deltas.
        let words = match kind {
            Kind::Text => fields["text"].filled(),
            Kind::Thinking => fields["thinking"].filled().or(fields["text"].filled()),
            _ => return block,
        };
        if let Some(words) = words {
            block.add(words, out);
        }
        let (signature, redacted) = (fields["signature"].filled(), fields["data"].filled());
        if kind == Kind::Text {
            fields["citations"].items().iter().for_each(|given| block.cite(given, out));
        } else if signature.is_some() || redacted.is_some() {
            out.push(ModelEvent::Reasoning(Reasoning { text: None, signature, redacted }));
        }
        block
    }

    /// Takes a start that only carries this call on, as gateways send with each of its chunks. Says whether it was one.
    pub fn restart(&mut self, fields: &Json, has_same_index: bool) -> bool {
        let has = |key: &str| fields[key] == self.fields[key];
        let is_unwritten = self.streamed.is_empty() && self.given_input().is_none();
        let is_same = has("name") && has("id") && (has_same_index || is_unwritten);
        let goes_on = self.kind == Kind::ToolUse && has("type") && (is_same || fields["name"].filled().is_none());
        let adds_nothing = has("input") || fields["input"].unless_empty().is_missing();
        if goes_on && is_unwritten {
            self.fields = self.fields.with("input", &fields["input"]);
        }
        goes_on && (is_unwritten || adds_nothing)
    }

    /// The input that a call started with, unless that only stood in for what would be streamed.
    fn given_input(&self) -> Option<Text> {
        tool_input::piece(&self.fields["input"].unless_empty())
    }

    /// Adds a piece of its text, thinking or input.
    pub fn add(&mut self, piece: Text, out: &mut Emitter) {
        self.streamed.push(&piece);
        out.push(match self.kind {
            Kind::Text => ModelEvent::Text(piece),
            Kind::Thinking => ModelEvent::Reasoning(Reasoning { text: Some(piece), ..Reasoning::default() }),
            Kind::ToolUse => ModelEvent::ToolInput(piece),
            Kind::ServerSide => return,
        });
    }

    /// Takes a delta that sets something, where most add to it.
    pub fn amend(&mut self, delta: &Json, out: &mut Emitter) {
        match (self.kind, delta["type"].tag()) {
            (Kind::Text, "citations_delta") => self.cite(&delta["citation"], out),
            (Kind::Thinking, "signature_delta") => {
                let signature = delta["signature"].filled();
                self.fields = self.fields.with("signature", &delta["signature"]);
                out.push(ModelEvent::Reasoning(Reasoning { signature, ..Reasoning::default() }));
            }
            (Kind::ServerSide, _) => self.fields = self.fields.merged(&delta.without(&["type"])),
            _ => {}
        }
    }

    /// Gives the block as Anthropic would have sent it without streaming; absent if it is blank text.
    pub fn finish(mut self, out: &mut Emitter) -> Json {
        if let Some(input) = self.given_input().filter(|_| self.kind == Kind::ToolUse && self.streamed.is_empty()) {
            self.add(input, out);
        }
        if self.kind != Kind::ServerSide {
            out.push(ModelEvent::BlockStop);
        }
        let streamed = self.streamed.text();
        match self.kind {
            Kind::Text if streamed.is_blank() => Json::Absent,
            Kind::Text => {
                let citations = Json::Array(self.citations.into()).unless_empty();
                self.fields.with("text", &streamed).with("citations", &citations)
            }
            _ if streamed.is_empty() => self.fields,
            Kind::Thinking => self.fields.with("thinking", &streamed),
            _ => self.fields.with("input", &Json::parse(&streamed.decode()).unwrap_or_else(|_| object! {})),
        }
    }

    fn cite(&mut self, given: &Json, out: &mut Emitter) {
        self.citations.push(given.clone());
        if let Some(citation) = citation(given) {
            out.push(ModelEvent::Citations {
                citations: Json::Array([citation].into()),
                content: Json::Array([].into()),
            });
        }
    }
}

/// What a reply's stored layout says of a finished block: all of it, or a slot for a block that the message has.
pub fn layout_entry(block: &Json) -> Json {
    match block["type"].tag() {
        "text" => object! { "slot": "text" },
        "thinking" | "redacted_thinking" => object! { "slot": "reasoning" },
        "tool_use" => {
            object! { "slot": "toolUse", "caller": block["caller"]["tool_id"].is_present().then_some(&block["caller"]) }
        }
        _ => block.clone(),
    }
}
