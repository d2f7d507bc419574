//! The runtime of `belay-agents`.
//!
//! Imports run one way: `bindings` → `browser` → `agent` → `retry`, `providers` → `wire`, `conversation`; `json`,
//! `failure`, `options` and `race` are the vocabulary that all of them share. Only the first two know of JavaScript.

#[macro_use]
mod declare;

pub mod agent;
pub mod attachments;
#[cfg(target_arch = "wasm32")]
pub mod bindings;
#[cfg(target_arch = "wasm32")]
pub mod browser;
pub mod conversation;
pub mod download;
pub mod failure;
pub mod json;
pub mod multiagent;
pub mod options;
pub mod page;
pub mod partial_json;
pub mod prompt_api;
pub mod providers;
pub mod race;
pub mod retry;
pub mod search;
pub mod wire;

/// 3 kB less download than the standard allocator.
#[cfg(target_arch = "wasm32")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();
