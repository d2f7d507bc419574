//! Reasoning, which this API lacks and each server has added in its own way. It goes back the way that it came.

use crate::conversation::{Block, Message};
use crate::json::{Json, Text, TextBuffer};
use crate::object;
use crate::providers::Emitter;
use crate::providers::openai::content::join;
use crate::providers::openai::dialect::Server;

/// Where the text comes in a delta. A server that fills both fills them alike.
const FIELDS: [&str; 2] = ["reasoning_content", "reasoning"];

/// Mistral's way: a part of this type, inside `content`.
const THINKING: &str = "thinking";

#[derive(Default)]
pub struct ReasoningReader {
    field: Option<&'static str>,
    details: Vec<Detail>,
}

/// An entry of OpenRouter's `reasoning_details`. It streams in fragments, and its signature is for the whole.
struct Detail {
    fields: Json,
    text: TextBuffer,
}

impl ReasoningReader {
    pub fn read(&mut self, delta: &Json, out: &mut Emitter) {
        if let Some((field, text)) = FIELDS.iter().find_map(|field| Some((*field, delta[field].filled()?))) {
            self.field = Some(field);
            out.reasoning_text(text);
        }
        for fragment in delta["reasoning_details"].items() {
            self.add_detail(fragment);
        }
    }

    pub fn read_part(&mut self, part: &Json, out: &mut Emitter) {
        for text in part[THINKING].items().iter().filter_map(|piece| piece["text"].filled()) {
            self.field = Some(THINKING);
            out.reasoning_text(text);
        }
    }

    fn add_detail(&mut self, fragment: &Json) {
        let text_key = text_key(fragment);
        let continues = |last: &Detail| {
            let is_same = last.fields["type"] == fragment["type"] && last.fields["index"] == fragment["index"];
            text_key.is_some() && is_same && last.fields["signature"].filled().is_none()
        };
        if !self.details.last().is_some_and(continues) {
            self.details.push(Detail { fields: fragment.clone(), text: TextBuffer::default() });
        }
        let (Some(detail), Some(key)) = (self.details.last_mut(), text_key) else { return };
        detail.text.push(&fragment[key].text().unwrap_or_default());
        if let Some(signature) = fragment["signature"].filled() {
            detail.fields = detail.fields.with("signature", &signature);
        }
    }

    /// What [`returned`] will need; absent if there was no reasoning and no call was signed.
    pub fn replay(&self, server: Server, has_signed_call: bool) -> Json {
        let whole = |Detail { fields, text }: &Detail| match text_key(fields) {
            Some(key) => fields.with(key, &text.text()),
            None => fields.clone(),
        };
        let details = self.details.iter().map(whole).collect::<Json>().unless_empty();
        if self.field.is_none() && details.is_missing() && !has_signed_call {
            return Json::Absent;
        }
        object! { "server": server.name(), "field": self.field, "details": details }.unless_empty()
    }
}

fn text_key(detail: &Json) -> Option<&'static str> {
    match detail["type"].tag() {
        "reasoning.text" => Some("text"),
        "reasoning.summary" => Some("summary"),
        _ => None,
    }
}

/// `sent`, with the reasoning of the message that it was made from.
pub fn returned(sent: Json, message: &Message) -> Json {
    let replay = &message.provenance()["replay"];
    if replay["details"].is_present() {
        return sent.with("reasoning_details", &replay["details"]);
    }
    let text_of = |block: &Block| if let Block::Reasoning(reasoning) = block { reasoning.text.clone() } else { None };
    let thought = join(&message.content.iter().filter_map(text_of).collect::<Vec<_>>(), "");
    let text_part = |text: Text| object! { "type": "text", "text": text };
    match replay["field"].tag() {
        _ if thought.is_empty() => sent,
        THINKING => {
            let thinking = object! { "type": THINKING, "thinking": [text_part(thought)] };
            sent.with("content", &[Some(thinking), sent["content"].filled().map(text_part)])
        }
        field if FIELDS.contains(&field) => sent.with(field, &thought),
        _ => sent,
    }
}
