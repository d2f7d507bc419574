//! What `PartialJson` forwards.

use wasm_bindgen::prelude::*;

use crate::browser::contract::parts::JsonScan;
use crate::browser::contract::{Returned, ToJs};
use crate::partial_json::{Scan, scan};

#[wasm_bindgen(js_name = scanJson, unchecked_return_type = "JsonScan")]
pub fn scan_json(state: Option<String>, text: &str) -> Returned {
    let Scan { changes, state, unread } = scan(state, text);
    Ok(JsonScan { changes, state, unread: unread as u32 }.to_js())
}
