//! Reads a thrown JavaScript value, so that it can be classified.

use wasm_bindgen::JsValue;

use crate::failure::{Failure, overflow};
use crate::retry::{ErrorOutline, Place, recognise};

use super::js::Fields;

/// A chain of causes can be a cycle.
const DEEPEST_CAUSE: usize = 100;

/// The failure for a thrown value, with that value's own message.
pub fn recognise_thrown(error: &JsValue, place: Place) -> Failure {
    let causes = std::iter::successors(Some(error.clone()), |error| error.present("cause")).take(DEEPEST_CAUSE);
    let read = |error: JsValue| ErrorOutline {
        name: error.string("name").unwrap_or_default(),
        message: error.string("message").or_else(|| error.as_string()).unwrap_or_default(),
    };
    let chain: Vec<ErrorOutline> = causes.map(read).collect();
    let message = chain.iter().map(|thrown| thrown.message.as_str()).find(|message| !message.is_empty());
    let failure = Failure::new(recognise(&chain, place), message.unwrap_or("The model failed with no message."));
    // Node says why a connection failed.
    failure.with_code(&error.field("cause").string("code").unwrap_or_default())
}

/// Whether a model's own error, which is of no class of ours, says that the input did not fit.
pub fn says_overflow(error: &JsValue) -> bool {
    let is_throttle = error.number("status").or(error.number("statusCode")) == Some(429.0);
    let says = |key: &&str| error.string(key).is_some_and(|text| overflow::is_said_in(&text));
    !is_throttle && ["message", "code"].iter().any(says)
}

/// The platform tells its exceptions apart only by name.
pub fn was_caused_by_abort(error: &JsValue) -> bool {
    matches!(error.field("cause").string("name").as_deref(), Some("AbortError" | "TimeoutError"))
}
