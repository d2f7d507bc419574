//! What Belay stores with a reply, at `message.metadata.custom.belay`.
//!
//! ```json
//! { "version": 1, "provider": "anthropic", "model": "claude-sonnet-4-6", "replay": {}, "invalidInput": {} }
//! ```
//!
//! `provider` and `model` say where the reply's reasoning came from, since only that source takes it back. `replay` is
//! whatever else that provider wants returned. `invalidInput` maps the id of each tool call whose input was not JSON to
//! the error for the model; being stored, it keeps the call from running after a resume too. `blocked` is
//! `true` on a reply that the provider's filter stopped.

use crate::json::{Json, Text};
use crate::object;

use super::Message;

const VERSION: u64 = 1;

pub fn origin(provider: &str, model: &str, replay: &Json) -> Json {
    object! { "provider": provider, "model": model, "replay": replay }
}

/// Whether a stop reason says that the provider's filter stopped the reply.
pub fn is_block(stop_reason: &str) -> bool {
    matches!(stop_reason, "contentFiltered" | "refusal")
}

/// The value of `metadata.custom`; absent if there is nothing to store.
pub(super) fn custom_metadata(origin: &Json, invalid_input: &Json, stop_reason: &str) -> Json {
    let blocked = (origin.is_present() && is_block(stop_reason)).then_some(true);
    let record = origin.with("invalidInput", &invalid_input.unless_empty()).with("blocked", &blocked);
    if record.members().is_empty() {
        return Json::Absent;
    }
    object! { "belay": object! { "version": VERSION }.merged(&record) }
}

impl Message {
    /// The stored record; absent if there is none, or if a later version of Belay wrote it.
    pub fn provenance(&self) -> &Json {
        let record = &self.metadata["custom"]["belay"];
        if record["version"].count() == Some(VERSION) { record } else { &Json::Absent }
    }

    /// What to tell the model in place of running this call.
    pub fn invalid_input(&self, tool_use_id: &Text) -> Option<Text> {
        let invalid = self.provenance()["invalidInput"].members();
        invalid.iter().find(|(id, _)| id == tool_use_id).and_then(|(_, error)| error.text())
    }
}
