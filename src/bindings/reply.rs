//! A reply on its way to JavaScript.

use wasm_bindgen::prelude::*;

use crate::conversation::{Assembler, FinishedBlock, Message, ModelEvent, Reply, provenance};
use crate::failure::Failure;
use crate::json::{Json, ToJson};
use crate::object;
use crate::options::ModelConfig;
use crate::providers::ending::{self, Silence};
use crate::providers::{Call, SizeLimits};

/// Events, each followed by the block that it finished, as one JSON text for one `JSON.parse`.
///
/// The commonest events are short: `"…"` is a text delta, `["…"]` tool input and `[0,"…"]` reasoning text.
pub fn encode_batch(events: &[ModelEvent], assembler: &mut Assembler) -> Result<String, Failure> {
    let mut batch = String::with_capacity(events.len() * 32);
    for event in events {
        batch.push(if batch.is_empty() { '[' } else { ',' });
        let short_form = match event {
            ModelEvent::Text(text) => Some(("", text, "")),
            ModelEvent::ToolInput(input) => Some(("[", input, "]")),
            ModelEvent::Reasoning(piece) if piece.signature.is_none() && piece.redacted.is_none() => {
                piece.text.as_ref().map(|text| ("[0,", text, "]"))
            }
            _ => None,
        };
        match short_form {
            Some((before, text, after)) => {
                batch.push_str(before);
                text.write(&mut batch);
                batch.push_str(after);
            }
            None => event.to_json().write(&mut batch),
        }
        if let Some(block) = assembler.push(event)? {
            batch.push(',');
            block_json(&block).write(&mut batch);
        }
    }
    batch.push(']');
    Ok(batch)
}

fn block_json(block: &FinishedBlock) -> Json {
    object! { "block": block.data, "kept": block.kept }
}

pub fn encode_reply(reply: &Reply) -> String {
    let reply = object! {
        "stopReason": reply.stop_reason,
        "isPartial": reply.is_partial(),
        "metadata": reply.metadata,
        "inputReplacement": reply.input_replacement,
        "outputReplacement": reply.output_replacement,
    };
    reply.stringify()
}

#[wasm_bindgen(js_name = isWholeStopReason)]
pub fn is_whole_stop_reason(stop_reason: &str) -> bool {
    ending::is_whole(stop_reason)
}

#[wasm_bindgen(js_name = isBlockingStopReason)]
pub fn is_blocking_stop_reason(stop_reason: &str) -> bool {
    provenance::is_block(stop_reason)
}

/// The stop reason for an AI SDK finish reason, unless that is no proof of a whole reply. Throws error fields.
#[wasm_bindgen(js_name = readForeignEnding)]
pub fn read_foreign_ending(unified: &str, raw: &str, has_calls: bool) -> Result<Option<String>, JsValue> {
    let reason = ending::foreign_stop_reason(unified, raw, has_calls)?;
    Ok(reason.map(|reason| reason.decode().into_owned()))
}

/// Throws error fields if the call, given as JSON texts, may not have an empty reply with this stop reason.
#[wasm_bindgen(js_name = checkEmptyReply)]
pub fn check_empty_reply(settings: &str, history: &str, stop_reason: &str) -> Result<(), JsValue> {
    let settings = Json::parse_envelope(settings).unwrap_or_default();
    let call = Message::parse_list(history).and_then(|messages| Call::new(&settings, messages));
    call.and_then(|call| Silence::of(&call).check(stop_reason)).map_err(Into::into)
}

/// The assembler, for events that come from JavaScript. Its methods throw error fields.
#[wasm_bindgen]
pub struct ReplyAssembler {
    assembler: std::cell::RefCell<(Assembler, usize)>,
    limits: SizeLimits,
}

#[wasm_bindgen]
impl ReplyAssembler {
    /// `limits` is the JSON text of `{ maxEventBytes, maxReplyBytes }`.
    #[wasm_bindgen(constructor)]
    pub fn new(limits: &str) -> ReplyAssembler {
        ReplyAssembler {
            assembler: Default::default(),
            limits: SizeLimits::of(ModelConfig(&Json::parse(limits).unwrap_or_default())),
        }
    }

    /// Takes an event's JSON text, and gives that of the block which it finished.
    pub fn push(&self, event: &str) -> Result<Option<String>, JsValue> {
        let block = self.assemble(event)?;
        Ok(block.map(|block| block_json(&block).stringify()))
    }

    pub fn finish(&self) -> Result<String, JsValue> {
        let (assembler, _) = self.assembler.take();
        assembler.finish().map(|reply| encode_reply(&reply)).map_err(Into::into)
    }

    fn assemble(&self, event: &str) -> Result<Option<FinishedBlock>, Failure> {
        if event.len() > self.limits.event_bytes {
            return Err(self.limits.event_too_large());
        }
        let (assembler, received) = &mut *self.assembler.borrow_mut();
        *received = received.saturating_add(event.len());
        self.limits.check_reply(*received)?;
        let event = Json::parse_envelope(event).map_err(|error| Failure::unreadable("The model's reply", error))?;
        assembler.push(&ModelEvent::from_json(&event)?)
    }
}
