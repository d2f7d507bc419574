//! Gives a reply back as the items that it came as.
//!
//! The server takes a reasoning item back only with the item that followed it, and knows that one by its id. So each
//! reply's outline is stored: reasoning and the items of server-side tools whole, and a slot for each text and call.
//! Slots are filled from the message, so that an edit to the history is what gets sent.

use crate::conversation::{Block, Message, ToolUse};
use crate::json::{Json, Text};
use crate::object;
use crate::providers::Call;
use crate::providers::openai::content;

pub const PROTOCOL: &str = "openai-responses";

const TEXT_SLOT: &str = "textSlot";
const CALL_SLOT: &str = "callSlot";

/// What to store of a finished item. `has_text` says whether a message left a block in the history.
pub fn outline(item: &Json, has_text: bool) -> Json {
    let filled = |key: &str| item[key].unless_empty();
    match item["type"].tag() {
        "message" if has_text => object! { "type": TEXT_SLOT, "id": filled("id"), "phase": filled("phase") },
        "function_call" => {
            object! { "type": CALL_SLOT, "id": filled("id"), "caller": filled("caller"), "namespace": filled("namespace") }
        }
        // With neither, it is only an id, of something that the server has not stored.
        "reasoning" if filled("encrypted_content").or(&filled("content")).is_missing() => Json::Absent,
        "reasoning" => object! {
            "type": "reasoning",
            "id": filled("id"),
            "summary": item["summary"].items().to_vec(),
            "content": filled("content"),
            "encrypted_content": filled("encrypted_content"),
        },
        _ => item.clone(),
    }
}

/// The outline as it is stored; absent if the message's blocks say it all.
pub fn stored(mut outline: &[Json]) -> Json {
    while let [rest @ .., last] = outline
        && last["type"].tag() == "reasoning"
    {
        outline = rest;
    }
    let matters = outline
        .iter()
        .any(|item| is_bound(item) || item["phase"].or(&item["caller"]).or(&item["namespace"]).is_present());
    if matters { outline.iter().cloned().collect() } else { Json::Absent }
}

/// Whether an item means something only to the model that wrote it.
fn is_bound(item: &Json) -> bool {
    !matches!(item["type"].tag(), TEXT_SLOT | CALL_SLOT | "message")
}

/// A reply in the history, with the outline that it goes back in.
pub struct Replay<'a> {
    message: &'a Message,
    texts: Vec<Text>,
    /// Empty if there is none, or if an edit has left the message with other blocks than it has slots for.
    outline: &'a [Json],
    /// If not, only the order and each text's `phase` go back: an id is refused without its reasoning.
    is_whole: bool,
}

impl<'a> Replay<'a> {
    pub fn new(call: &Call, message: &'a Message, takes_reasoning: bool) -> Replay<'a> {
        let origin = message.provenance();
        let outline = origin["replay"]["items"].items();
        // A picture that the model drew goes back in the item that it came in, if that goes back.
        let has_picture = takes_reasoning && slots(outline, "image_generation_call").next().is_some();
        let mut blocks = message.content.clone();
        blocks.retain(|block| !has_picture || !matches!(block, Block::Media(_)));
        let texts = content::reply_texts(call, &blocks);
        let fits = origin["provider"].tag() == PROTOCOL
            && slots(outline, TEXT_SLOT).count() == texts.len()
            && slots(outline, CALL_SLOT).count() == message.tool_uses().count();
        let outline = if fits { outline } else { &[] };
        Replay { message, texts, outline, is_whole: takes_reasoning && outline.iter().any(is_bound) }
    }

    pub fn add_to(&self, items: &mut Vec<Json>) {
        let (mut texts, mut calls) = (self.texts.iter(), self.message.tool_uses());
        if self.outline.is_empty() {
            let text = content::join(&self.texts, "\n");
            items.extend((!text.is_empty()).then(|| plain_text(&text, &Json::Absent)));
            items.extend(calls.map(function_call));
            return;
        }
        for item in self.outline {
            items.extend(match item["type"].tag() {
                TEXT_SLOT if self.is_whole => texts.next().map(|text| output_message(text, item)),
                TEXT_SLOT => texts.next().map(|text| plain_text(text, &item["phase"])),
                CALL_SLOT if self.is_whole => calls.next().map(|tool| item.merged(&function_call(tool))),
                CALL_SLOT => calls.next().map(|tool| function_call(tool).with("namespace", &item["namespace"])),
                _ => self.is_whole.then(|| item.clone()),
            });
        }
    }

    /// For each call in turn, the server-side program that made it, which its result has to name.
    pub fn callers(&self) -> Vec<Json> {
        slots(self.outline, CALL_SLOT).filter(|_| self.is_whole).map(|slot| slot["caller"].clone()).collect()
    }
}

fn slots<'a>(outline: &'a [Json], kind: &'static str) -> impl Iterator<Item = &'a Json> {
    outline.iter().filter(move |item| item["type"].tag() == kind)
}

fn plain_text(text: &Text, phase: &Json) -> Json {
    // OpenAI would infer the type, but llama.cpp does not.
    object! { "type": "message", "role": "assistant", "content": text, "phase": phase }
}

fn output_message(text: &Text, slot: &Json) -> Json {
    let part = object! { "type": "output_text", "text": text, "annotations": Vec::<Json>::new() };
    slot.merged(&object! { "type": "message", "role": "assistant", "status": "completed", "content": [part] })
}

fn function_call(tool: &ToolUse) -> Json {
    object! { "type": "function_call", "call_id": tool.id, "name": tool.name, "arguments": tool.input.stringify() }
}
