//! What the smaller parts take and give.

use crate::download::Format;
use crate::retry::Diagnosis;

use super::convert::Nothing;
use super::model::FailureFields;
use super::values::AbortSignal;
use super::{Later, Unknown};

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

interfaces! {
    /// A file to fetch, and the place that it goes to.
    #[wasm_bindgen(typescript_type = "Download")]
    Download {
        url: String,
        format: Option<Format>,
        signal: AbortSignal,
        stallTimeoutMs: Option<f64>,
        file: PartialFile,
    } & {
        /// Voids what the file holds.
        restart(validator: Option<String>, totalBytes: Option<f64>) -> Later<Nothing>;
        append(bytes: Unknown, totalBytes: Option<f64>) -> Later<Nothing>;
        /// A wait to try again begins.
        pause(reason: str) -> Later<Nothing>;
        newError(fields: FailureFields, cause: Unknown, diagnosis: Option<Diagnosis>, advice: Option<String>) -> Unknown;
    }

    /// See [`crate::download::Partial`].
    PartialFile { bytes: f64, validator: Option<String>, totalBytes: Option<f64>, }
}
