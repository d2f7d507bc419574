//! Reads a thrown JavaScript value, so that it can be classified.

use wasm_bindgen::JsValue;

use crate::failure::Failure;
use crate::retry::{Place, Thrown, recognise};

use super::js::Fields;

/// A chain of causes can be a cycle.
const DEEPEST_CAUSE: usize = 100;

/// The failure for a thrown value, with that value's own message.
pub fn recognise_thrown(error: &JsValue, place: Place) -> Failure {
    let causes = std::iter::successors(Some(error.clone()), |error| error.present("cause")).take(DEEPEST_CAUSE);
    let read = |error: JsValue| Thrown {
        name: error.string("name").unwrap_or_default(),
        message: error.string("message").or_else(|| error.as_string()).unwrap_or_default(),
    };
    let chain: Vec<Thrown> = causes.map(read).collect();
    let message = chain.iter().map(|thrown| thrown.message.as_str()).find(|message| !message.is_empty());
    let failure = Failure::new(recognise(&chain, place), message.unwrap_or("The model failed with no message."));
    // Node says why a connection failed.
    failure.with_code(&error.field("cause").string("code").unwrap_or_default())
}
