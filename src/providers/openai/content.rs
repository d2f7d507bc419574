//! Content blocks, reduced to the few kinds of part that the two APIs know.

use crate::conversation::media::{decode_text, is_textual, mime_type};
use crate::conversation::{Block, Media, MediaKind, Source, ToolResult};
use crate::json::{Text, TextBuffer};
use crate::providers::Call;

pub const LABEL: &str = "OpenAI";

/// Stands in a message that had nothing else that could be sent.
pub const LEFT_OUT: &str = "[Content that this model cannot take was left out.]";

pub enum Part {
    Text(Text),
    /// A URL, which may be a data URL.
    Image(Text),
    File {
        name: Text,
        data_url: Text,
    },
    Audio {
        format: Text,
        base64: Text,
    },
}

/// The parts that `blocks` make. Tool calls, their results and reasoning are not parts, and are left to the caller.
pub fn parts(call: &Call, blocks: &[Block]) -> Vec<Part> {
    let mut parts = Vec::new();
    for block in blocks {
        match block {
            Block::Text(text) => parts.push(Part::Text(text.clone())),
            Block::Json(json) => parts.push(Part::Text(json.stringify().into())),
            Block::Citations(cited) => {
                parts.extend(cited["content"].items().iter().filter_map(|item| item["text"].filled()).map(Part::Text));
            }
            Block::GuardContent(guarded) => match guarded["text"]["text"].filled() {
                Some(text) => parts.push(Part::Text(text)),
                None => call.warn_unsupported(LABEL, block.name()),
            },
            Block::Media(media) => add_media(call, media, &mut parts),
            Block::ToolUse(_) | Block::ToolResult(_) | Block::Reasoning(_) | Block::CachePoint { .. } => {}
        }
    }
    parts
}

fn add_media(call: &Call, media: &Media, parts: &mut Vec<Part>) {
    let data_url =
        |base64: &Text| join(&["data:".into(), mime_type(media).into(), ";base64,".into(), base64.clone()], "");
    match (media.kind, &media.source) {
        (MediaKind::Image, Source::Base64(bytes)) => parts.push(Part::Image(data_url(bytes))),
        (MediaKind::Image, Source::Url(url)) => parts.push(Part::Image(url.clone())),
        (MediaKind::Audio, Source::Base64(bytes)) => {
            parts.push(Part::Audio { format: media.format.clone(), base64: bytes.clone() });
        }
        // As a file, most servers take a PDF at best. As text, all of them take it.
        (MediaKind::Document, Source::Base64(bytes)) if is_textual(media) => parts.push(Part::Text(decode_text(bytes))),
        (MediaKind::Document, Source::Base64(bytes)) => {
            parts.push(Part::File { name: media.name.clone(), data_url: data_url(bytes) });
        }
        (_, Source::Text(text)) => parts.push(Part::Text(text.clone())),
        (_, Source::Paragraphs(paragraphs)) => parts.extend(paragraphs.iter().cloned().map(Part::Text)),
        (kind, Source::S3 { .. }) => call.warn_unsupported(LABEL, &["S3 ", kind.name()].concat()),
        (kind, _) => call.warn_unsupported(LABEL, kind.name()),
    }
}

/// The text of `blocks`, for a place that takes nothing else. `place` names it in the warning about the rest.
pub fn texts(call: &Call, blocks: &[Block], place: &str) -> Vec<Text> {
    let (texts, media) = split(parts(call, blocks));
    for part in media {
        let kind = match part {
            Part::Image(_) => " image",
            Part::Audio { .. } => " audio",
            _ => " document",
        };
        call.warn_unsupported(LABEL, &[place, kind].concat());
    }
    texts
}

pub fn system_prompt(call: &Call) -> Option<Text> {
    Some(join(&texts(call, &call.system_prompt, "system"), "\n")).filter(|text| !text.is_blank())
}

/// A result's text and its media. Neither API has a field for failure, so the text says it.
pub fn tool_output(call: &Call, result: &ToolResult) -> (Text, Vec<Part>) {
    let (texts, media) = split(parts(call, &result.content));
    let text = join(&texts, "\n");
    (if result.is_error { join(&["[ERROR]".into(), text], " ") } else { text }, media)
}

fn split(parts: Vec<Part>) -> (Vec<Text>, Vec<Part>) {
    let (mut texts, mut media) = (Vec::new(), Vec::new());
    for part in parts {
        match part {
            Part::Text(text) => texts.push(text),
            other => media.push(other),
        }
    }
    (texts, media)
}

pub fn join(texts: &[Text], separator: &str) -> Text {
    if let [only] = texts {
        return only.clone();
    }
    let separator = Text::from(separator);
    let mut joined = TextBuffer::default();
    for text in texts {
        if !joined.is_empty() {
            joined.push(&separator);
        }
        joined.push(text);
    }
    joined.text()
}
