//! Asking for a tool's input as it is written. Claude and Gemini otherwise keep back each value until it is whole.
//!
//! It is asked for only while someone watches, since it has a price: Claude's input is then not checked to be JSON, and
//! some gateways refuse the request. Their first refusal is remembered in `modelState`.

use crate::failure::{Class, Failure, Repair};
use crate::object;

use super::{Call, Refusal};

const STATE_KEY: &str = "belay:noEagerInput";
const VERSION: u64 = 1;

/// How the refusal of each provider's setting is worded, in lower case.
const REFUSALS: [&str; 6] =
    ["eager_input", "fine-grained", "beta flag", "anthropic_beta", "streamfunctioncall", "stream_function_call"];

pub fn is_wanted(call: &Call) -> bool {
    let record = &call.options().modelState()[STATE_KEY];
    let was_refused = record["version"].count() == Some(VERSION) && record["model"].decoded() == call.model_id();
    call.options().isWatched().is_true() && !call.tool_specs.is_empty() && !was_refused
}

/// The failure, with the repair that stops asking if that is what was refused.
pub fn with_repair(call: &Call, refusal: &Refusal, failure: Failure) -> Failure {
    // A library writes its own request.
    let was_asked = is_wanted(call) && call.connection().library().is_missing();
    if !was_asked || failure.class != Class::Other || !REFUSALS.iter().any(|words| refusal.says(words)) {
        return failure;
    }
    let record = object! { "version": VERSION, "model": call.model_id() };
    failure.with_repair(Some(Repair::Request(object! {}.with(STATE_KEY, &record))))
}
