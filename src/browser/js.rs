//! Reaching into JavaScript values by name. Outside `browser`, that is done only through the `contract`.
//!
//! An exception that crosses Rust uncaught skips its destructors, and on a user's object even a getter can throw. So
//! every access here catches.

use std::cell::RefCell;

use js_sys::{Array, Function, Reflect};
use wasm_bindgen::{JsCast, JsValue};

pub use super::promise::settle;

const REMEMBERED_NAMES: usize = 128;

thread_local! {
    static NAMES: RefCell<Vec<(String, JsValue)>> =
        RefCell::new(vec![(String::new(), JsValue::from_str("")); REMEMBERED_NAMES]);
}

pub trait Fields {
    /// Undefined if this is not an object, or if a getter throws.
    fn field(&self, key: &str) -> JsValue;

    /// Calls a method.
    fn invoke(&self, method: &str, arguments: &[&JsValue]) -> Result<JsValue, JsValue>;

    fn present(&self, key: &str) -> Option<JsValue> {
        Some(self.field(key)).filter(|value| !value.is_null_or_undefined())
    }

    fn string(&self, key: &str) -> Option<String> {
        self.field(key).as_string()
    }

    fn number(&self, key: &str) -> Option<f64> {
        self.field(key).as_f64()
    }

    fn flag(&self, key: &str) -> bool {
        self.field(key).is_truthy()
    }
}

impl Fields for JsValue {
    fn field(&self, key: &str) -> JsValue {
        // Asked first, because throwing is slow.
        if self.is_null_or_undefined() {
            JsValue::UNDEFINED
        } else {
            Reflect::get(self, &name(key)).unwrap_or_default()
        }
    }

    fn invoke(&self, method: &str, arguments: &[&JsValue]) -> Result<JsValue, JsValue> {
        apply(self, method, &arguments.iter().collect())
    }
}

pub fn apply(object: &JsValue, method: &str, arguments: &Array) -> Result<JsValue, JsValue> {
    Reflect::apply(object.field(method).unchecked_ref::<Function>(), object, arguments)
}

/// Gives a fresh object a member, unless that is undefined.
pub fn set(object: &JsValue, key: &str, value: &JsValue) {
    if !value.is_undefined() {
        // Setting a fixed name on a fresh object cannot fail.
        let _ = Reflect::set(object, &name(key), value);
    }
}

pub fn array(items: &[JsValue]) -> JsValue {
    items.iter().collect::<Array>().into()
}

/// The items of an array that the package made; none for any other value.
pub fn items(array: &JsValue) -> Vec<JsValue> {
    array.dyn_ref::<Array>().map(Array::to_vec).unwrap_or_default()
}

/// A member's name as a JavaScript string. Making one costs far more than the access, so the latest are remembered.
fn name(key: &str) -> JsValue {
    let hash = key.bytes().fold(0usize, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
    NAMES.with_borrow_mut(|names| {
        let Some(slot) = names.get_mut(hash % REMEMBERED_NAMES) else { return key.into() };
        if slot.0 != key {
            *slot = (key.to_owned(), key.into());
        }
        slot.1.clone()
    })
}
