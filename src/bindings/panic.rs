//! Survives a panic. It leaves the instance damaged, so every live run fails and the next call gets a fresh one.
//! JavaScript owns the conversations, so nothing else is lost.

use js_sys::Function;
use wasm_bindgen::prelude::*;

use crate::browser::{release_all, shield_with};

/// Call it once on each instance. `report` is given a panic's message; `shield` is that of [`shield_with`].
#[wasm_bindgen(js_name = watchInstance)]
pub fn watch_instance(
    #[wasm_bindgen(unchecked_param_type = "(panic: string) => void")] report: JsValue,
    #[wasm_bindgen(unchecked_param_type = "(promise: Promise<unknown>) => object")] shield: JsValue,
) {
    shield_with(shield);
    std::panic::set_hook(Box::new(move |panic| {
        // Not the message, which may quote what the user sent.
        let place = panic.location().map(|place| format!("{}:{}", place.file(), place.line())).unwrap_or_default();
        // The instance has to be given up whatever comes of this.
        let _ = report.unchecked_ref::<Function>().call1(&JsValue::UNDEFINED, &format!("a panic at {place}").into());
        abandon_instance();
    }));
}

/// Ends every request, timer and listener, and has the next call start afresh.
#[wasm_bindgen(js_name = abandonInstance)]
pub fn abandon_instance() {
    wasm_bindgen::handler::schedule_reinit();
    release_all();
}
