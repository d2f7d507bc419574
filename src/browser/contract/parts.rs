//! What the smaller parts take and give.

use crate::prompt_api::PromptEnding;

interfaces! {
    /// See [`crate::prompt_api::Reply`].
    #[wasm_bindgen(typescript_type = "PromptReply")]
    PromptReply { text: String, isConstrained: bool, callId: String, sent: Option<u32>, ending: Option<PromptEnding>, }
}

records! {
    /// `chunk` is JSON text.
    PromptChunk { chunk: String, sent: Option<u32> }
    /// See [`crate::partial_json::Scan`].
    JsonScan { changes: String, state: String, unread: u32 }
    /// See [`crate::attachments::Plan`].
    AttachmentPlan { kind: String, format: String, mostBytes: u32, encoding: Option<String>, isTurned: bool }
}
