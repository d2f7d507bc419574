//! Content blocks, reduced to the few kinds of part that the two APIs know.

use crate::conversation::media::mime_type;
use crate::conversation::{Block, Media, MediaKind, Source, ToolResult};
use crate::json::{Json, Text, TextBuffer};
use crate::providers::Call;
use crate::providers::left_out::leave_out;

const LABEL: &str = "OpenAI";

pub enum Part {
    Text(Text),
    /// In the API's own form.
    Media(Json),
}

/// An API's form for media that is not text; `None` if it has none.
pub type MediaForm = fn(&Call, &Media) -> Option<Json>;

/// The media's own URL, or a data URL of its bytes.
pub fn url(media: &Media) -> Option<Text> {
    match &media.source {
        Source::Url(url) => Some(url.clone()),
        Source::Base64(bytes) => {
            Some(join(&["data:".into(), mime_type(media).into(), ";base64,".into(), bytes.text()], ""))
        }
        _ => None,
    }
}

/// A file with no name is refused.
pub fn file_name(media: &Media) -> Text {
    if media.name.is_blank() {
        join(&[MediaKind::Document.name().into(), media.format.clone()], ".")
    } else {
        media.name.clone()
    }
}

/// The parts that `blocks` make. Tool calls, their results and reasoning are not parts, and are left to the caller.
pub fn parts(call: &Call, blocks: &[Block], form: MediaForm) -> Vec<Part> {
    parts_for(LABEL, call, blocks, form)
}

fn parts_for(recipient: &str, call: &Call, blocks: &[Block], form: MediaForm) -> Vec<Part> {
    let mut parts = Vec::new();
    for block in blocks {
        let note = || Part::Text(leave_out(call, recipient, block));
        match block {
            Block::Text(text) => parts.push(Part::Text(text.clone())),
            Block::Json(json) => parts.push(Part::Text(json.stringify().into())),
            Block::Citations(cited) => {
                parts.extend(cited["content"].items().iter().filter_map(|item| item["text"].filled()).map(Part::Text));
            }
            Block::GuardContent(guarded) => parts.push(guarded["text"]["text"].filled().map_or_else(note, Part::Text)),
            Block::Media(media) => match &media.source {
                Source::Text(text) => parts.push(Part::Text(text.clone())),
                Source::Paragraphs(paragraphs) => parts.extend(paragraphs.iter().cloned().map(Part::Text)),
                _ => parts.push(form(call, media).map_or_else(note, Part::Media)),
            },
            Block::ToolUse(_) | Block::ToolResult(_) | Block::Reasoning(_) | Block::CachePoint { .. } => {}
        }
    }
    parts
}

/// The texts of an assistant's message, which can hold nothing else.
pub fn reply_texts(call: &Call, blocks: &[Block]) -> Vec<Text> {
    split(parts_for("An assistant's message to OpenAI", call, blocks, |_, _| None)).0
}

pub fn system_prompt(call: &Call) -> Option<Text> {
    let (texts, _) = split(parts_for("OpenAI's system prompt", call, &call.system_prompt, |_, _| None));
    Some(join(&texts, "\n")).filter(|text| !text.is_blank())
}

/// A result's text and its media. Neither API has a field for failure, so the text says it.
pub fn tool_output(call: &Call, result: &ToolResult, form: MediaForm) -> (Text, Vec<Json>) {
    let (texts, media) = split(parts(call, &result.content, form));
    let text = join(&texts, "\n");
    (if result.is_error { join(&["[ERROR]".into(), text], " ") } else { text }, media)
}

/// The texts, and the media.
pub fn split(parts: Vec<Part>) -> (Vec<Text>, Vec<Json>) {
    let (mut texts, mut media) = (Vec::new(), Vec::new());
    for part in parts {
        match part {
            Part::Text(text) => texts.push(text),
            Part::Media(form) => media.push(form),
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
