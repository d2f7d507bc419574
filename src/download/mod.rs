//! The rules for downloading a large file: where it may go on from, and whether it is the kind that was asked for.
//!
//! No browser, no clock. No message quotes a body or a whole address, since either may hold a token.

mod format;
mod gguf;
mod partial;
#[cfg(test)]
mod tests;

pub use format::Format;
pub use gguf::GgufHeader;
pub use partial::{Answer, Partial};

use crate::wire::Url;

/// An address as messages show it: its origin, and its last segment if that is plainly a file's name.
pub fn describe(url: &Url) -> String {
    let (folders, name) = url.path.rsplit_once('/').unwrap_or_default();
    let is_file_name = [".gguf", ".wasm", ".js"].iter().any(|ending| name.to_ascii_lowercase().ends_with(ending));
    match (is_file_name, folders.is_empty()) {
        (true, true) => [&url.origin(), "/", name].concat(),
        (true, false) => [&url.origin(), "/…/", name].concat(),
        (false, _) => url.origin(),
    }
}
