//! Chat Completions in terms of the browser's Prompt API, which takes plain turns and gives plain text.
//!
//! It has no tool calls, but can hold a reply to a JSON Schema. So where there are tools, each reply is
//! `{"answer": "…"}` or `{"tool": "…", "input": {…}}`, and earlier replies are shown in the same form.

mod reply;
mod request;
#[cfg(test)]
mod tests;

pub use reply::{PromptEnding, Reply};
pub use request::plan;
