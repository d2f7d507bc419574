//! What runs when a part of the wasm is linked: `install_` and the part's name in scripts/lib/parts.js.

use wasm_bindgen::prelude::*;

use crate::browser::install_digests;
use crate::providers::installed;

#[wasm_bindgen]
pub fn install_anthropic() {
    installed::anthropic();
}

#[wasm_bindgen]
pub fn install_bedrock() {
    installed::bedrock();
    install_digests();
}

#[wasm_bindgen]
pub fn install_google() {
    installed::google();
}

#[wasm_bindgen]
pub fn install_openai_chat() {
    installed::openai_chat();
}

#[wasm_bindgen]
pub fn install_openai_responses() {
    installed::openai_responses();
}

#[wasm_bindgen]
pub fn install_vercel() {
    installed::for_libraries();
}
