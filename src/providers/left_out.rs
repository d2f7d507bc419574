//! Content that a request has no form for. It is never dropped in silence: the developer gets a warning, and the model
//! gets a note in its place.

use crate::conversation::{Block, MediaKind, Source};
use crate::json::Text;

use super::Call;

/// Warns that `recipient`, such as "Anthropic's system prompt", cannot take `block`, and gives the [`note`] for it.
pub fn leave_out(call: &Call, recipient: &str, block: &Block) -> Text {
    call.warn(&format!("{recipient} cannot take {} content, so it was left out of the request.", describe(block)));
    note(block)
}

/// What the model reads where `block` would have been.
pub fn note(block: &Block) -> Text {
    let name = match block {
        Block::Media(media) if !media.name.is_empty() => [" \"", &media.name.decode(), "\""].concat(),
        _ => String::new(),
    };
    format!("[The {}{name} was left out here, because it cannot be sent to this model.]", describe(block)).into()
}

/// The block's kind, with what is most likely to have kept it out.
fn describe(block: &Block) -> String {
    let kind = block.name();
    let Block::Media(media) = block else { return kind.to_owned() };
    match media.source {
        Source::S3 { .. } => ["S3 ", kind].concat(),
        Source::Url(_) => [kind, " URL"].concat(),
        Source::FileId(_) => ["uploaded ", kind].concat(),
        _ if media.kind == MediaKind::Document => [&media.format.decode(), " ", kind].concat(),
        _ => kind.to_owned(),
    }
}
