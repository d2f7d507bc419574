//! Awaiting promises.

use std::cell::OnceCell;

use js_sys::{Function, Promise};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

thread_local! {
    static SHIELD: OnceCell<Function> = const { OnceCell::new() };
}

/// Awaits what a call returned, be it a promise or not.
pub async fn settle(returned: Result<JsValue, JsValue>) -> Result<JsValue, JsValue> {
    let mut promise = JsValue::from(Promise::resolve(&returned?));
    if let Some(shield) = SHIELD.with(|shield| shield.get().cloned()) {
        promise = shield.call1(&JsValue::UNDEFINED, &promise)?;
    }
    JsFuture::from(promise.unchecked_into::<Promise>()).await
}

/// Has each awaited promise wrapped by `shield`, which keeps its callbacks from running after a panic.
pub fn shield_with(shield: JsValue) {
    let _ = SHIELD.with(|slot| slot.set(shield.unchecked_into()));
}
