//! What `BuiltInModel` forwards.

use wasm_bindgen::prelude::*;

use crate::browser::contract::parts::{PromptChunk, PromptReply};
use crate::browser::contract::{Returned, ToJs};
use crate::failure::Failure;
use crate::json::Json;
use crate::prompt_api::{Reply, plan};

/// Takes and gives JSON text. Throws error fields.
#[wasm_bindgen(js_name = planPrompt)]
pub fn plan_prompt(request: String) -> Result<String, JsValue> {
    let request = Json::parse_envelope(request).map_err(|error| Failure::unreadable("A tool's schema", error))?;
    Ok(plan(&request).stringify())
}

#[wasm_bindgen(js_name = readPromptReply, unchecked_return_type = "PromptChunk")]
pub fn read_prompt_reply(reply: &PromptReply) -> Returned {
    let (chunk, sent) = Reply {
        text: &reply.text(),
        is_constrained: reply.isConstrained(),
        call_id: &reply.callId(),
        sent: reply.sent().map(|sent| sent as usize),
        ending: reply.ending(),
    }
    .read();
    Ok(PromptChunk { chunk: chunk.stringify(), sent: sent.map(|sent| sent as u32) }.to_js())
}
