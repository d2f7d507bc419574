//! What Gemini takes, by model and by platform.

use crate::json::Text;
use crate::providers::Call;

pub const SHOWS_BUILT_IN_CALLS: &str = "includeServerSideToolInvocations";

/// Gemini wants a letter or an underscore first, where other providers take a digit or a hyphen too.
pub fn function_name(name: &Text) -> Text {
    let is_allowed = name.escaped().starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
    if is_allowed { name.clone() } else { ["_", &name.decode()].concat().into() }
}

pub fn is_vertex(call: &Call) -> bool {
    call.connection().vertex().is_true()
}

/// From Gemini 3 on, calls have to be signed, results may hold media, and built-in tools may stand beside functions.
pub fn is_before_gemini_3(call: &Call) -> bool {
    let model = call.model_id();
    model.contains("gemini-1.") || model.contains("gemini-2.")
}

/// Whether the calls of built-in tools are parts of the conversation. The Gemini API takes those tools beside functions
/// only if they are, and Vertex AI does not know the setting.
pub fn shows_built_in_calls(call: &Call) -> bool {
    let has_both = !call.tool_specs.is_empty() && !call.config().builtInTools().items().is_empty();
    let is_asked_for = call.config().params()["toolConfig"][SHOWS_BUILT_IN_CALLS].is_true();
    !is_vertex(call) && (is_asked_for || has_both && !is_before_gemini_3(call))
}
