//! Messages, stream events, and what can be worked out from them alone. No browser, no clock.

mod assembler;
mod base64;
pub(crate) mod digest;
mod event;
pub mod media;
mod message;
pub mod provenance;
pub mod refused;
pub mod rejected;
pub mod repair;
pub mod tokens;
pub mod tool_input;
pub mod window;

pub use assembler::{Assembler, FinishedBlock, Reply};
pub use base64::{Base64, MediaStore, Reference};
pub use event::{ModelEvent, Reasoning, ToolStart, Usage};
pub use message::{
    Block, Media, MediaKind, Message, Messages, Role, Source, ToolResult, ToolUse, has_media, shared_start,
};
