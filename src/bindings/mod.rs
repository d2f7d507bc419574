//! What JavaScript can call, and the JavaScript objects behind the loop's traits.
//!
//! Exports take `&self` and hold no borrow across a call into JavaScript, so hooks and tools can re-enter freely.
//! Users' JSON crosses as text; values that users can see, such as messages and errors, cross as themselves.

mod attachments;
mod attempt;
mod diagnose;
mod download;
mod errors;
mod foreign;
mod history;
mod hooks;
mod host;
mod interventions;
mod model;
mod page;
mod page_actions;
mod panic;
mod partial_json;
mod parts;
mod prompt_api;
mod reply;
mod retry;
mod route;
mod run;
mod schedule;
mod search;
mod task;
mod window;

pub use attempt::NativeAttempt;
pub use history::HistoryReader;
pub use task::Task;
