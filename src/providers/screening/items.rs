//! The items of a request that a model can refuse one by one, and the two ways to change each.

use std::rc::Rc;

use crate::conversation::digest::Digest;
use crate::conversation::{Block, Media, MediaKind, Message, Role, Source, media};
use crate::json::{Json, Text};
use crate::object;

/// How much of an item's start and end goes into its fingerprint, beside its length. Hashing all would cost each turn.
const SAMPLE_BYTES: usize = 256;

/// The numbers are part of stored fingerprints.
#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    /// Sent in a plainer form, which loses nothing.
    Plainer = 0,
    LeftOut = 1,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Position {
    /// In a reply, or before one.
    Answered,
    /// After the last reply, in a message that others have followed: its run failed.
    Unanswered,
    /// In the last message, which is not a reply.
    Latest,
}

/// A block of a message or of a tool's result.
pub struct Item<'a> {
    given: &'a Block,
    /// What is to be sent in its place.
    replacement: Option<Block>,
    pub message_index: usize,
    block_index: usize,
    index_in_result: Option<usize>,
    pub position: Position,
    /// Its place among its message's media, from 1.
    attachment_number: usize,
    tracking_id: &'a Text,
    /// Its place among its message's items.
    ordinal: usize,
}

pub fn list(messages: &[Rc<Message>]) -> Vec<Item<'_>> {
    let answered = messages.iter().rposition(|message| message.role == Role::Assistant).map_or(0, |reply| reply + 1);
    let mut items = Vec::new();
    for (message_index, message) in messages.iter().enumerate() {
        let position = match message_index {
            index if index < answered => Position::Answered,
            index if index + 1 < messages.len() => Position::Unanswered,
            _ => Position::Latest,
        };
        let (first, mut attachment_number) = (items.len(), 0);
        for (block_index, block) in message.content.iter().enumerate() {
            let (blocks, is_in_result) = match block {
                Block::ToolResult(result) => (result.content.as_slice(), true),
                block => (std::slice::from_ref(block), false),
            };
            for (index, given) in blocks.iter().enumerate() {
                if matches!(given, Block::ToolResult(_) | Block::Reasoning(_)) {
                    continue;
                }
                attachment_number += usize::from(matches!(given, Block::Media(_)));
                items.push(Item {
                    given,
                    replacement: None,
                    message_index,
                    block_index,
                    index_in_result: is_in_result.then_some(index),
                    position,
                    attachment_number,
                    tracking_id: &message.tracking_id,
                    ordinal: items.len() - first,
                });
            }
        }
    }
    items
}

impl Item<'_> {
    /// The block as it is to be sent.
    pub fn block(&self) -> &Block {
        self.replacement.as_ref().unwrap_or(self.given)
    }

    pub fn replace(&mut self, block: Block) {
        self.replacement = Some(block);
    }

    /// Puts its replacement, if it has one, in a copy of the history that it is from.
    pub fn apply(self, messages: &mut [Rc<Message>]) -> Option<()> {
        let replacement = self.replacement?;
        let block = Rc::make_mut(messages.get_mut(self.message_index)?).content.get_mut(self.block_index)?;
        match (block, self.index_in_result) {
            (Block::ToolResult(result), Some(index)) => *result.content.get_mut(index)? = replacement,
            (block, _) => *block = replacement,
        }
        Some(())
    }

    /// Of the block as it was given. The same file sent again is another item, and gets another chance.
    pub fn fingerprint(&self, change: Change) -> Json {
        let text = text_of(self.given);
        let place = Digest::of(self.tracking_id.escaped()).nth(self.ordinal);
        Json::String(sample(place.nth(size_of(self.given, &text)), text.escaped()).nth(change as usize).text())
    }

    pub fn is_in_result(&self) -> bool {
        self.index_in_result.is_some()
    }

    pub fn media(&self) -> Option<&Media> {
        if let Block::Media(media) = self.block() { Some(media) } else { None }
    }

    /// Whether a person attached it, and has had no reply since.
    pub fn is_new_attachment(&self) -> bool {
        self.media().is_some() && self.position != Position::Answered && !self.is_in_result()
    }

    /// In characters of its text or its base64.
    pub fn size(&self) -> usize {
        size_of(self.given, &text_of(self.given))
    }

    /// What a person would know it by.
    pub fn description(&self) -> String {
        let what = match self.media() {
            Some(media) if !media.name.is_empty() => format!("the document \"{}\"", media.name.decode()),
            Some(media) => {
                format!("attachment {} ({} {})", self.attachment_number, media.format.decode(), media.kind.name())
            }
            None => match self.block() {
                Block::ToolUse(call) => ["a call of the tool \"", &call.name.decode(), "\""].concat(),
                Block::CachePoint { .. } => "a cache point".to_owned(),
                _ => "some text".to_owned(),
            },
        };
        if self.is_in_result() { what + " of a tool's result" } else { what }
    }

    /// Puts a note for the model in its place. A call's result then has no call, so history repair tells it in words.
    pub fn leave_out(&mut self, reason: &str) {
        self.replace(Block::Text(format!("[Left out here: {}, because {reason}.]", self.description()).into()));
    }

    /// JSON and text documents can go as text, which every model takes.
    pub fn plainer(&self) -> Option<Text> {
        match self.block() {
            Block::Json(value) => Some(value.stringify().into()),
            Block::Media(media) if media.kind == MediaKind::Document => media::document_in_words(media),
            _ => None,
        }
    }

    /// Says whether there was a plainer form.
    pub fn make_plainer(&mut self) -> bool {
        self.plainer().map(|text| self.replace(Block::Text(text))).is_some()
    }
}

/// What a block holds, in any one form, or of media only the ends.
fn text_of(block: &Block) -> Text {
    match block {
        Block::Text(text) => text.clone(),
        Block::Json(value) | Block::Citations(value) | Block::GuardContent(value) => value.stringify().into(),
        Block::ToolUse(call) => call.input.stringify().into(),
        Block::Media(media) => match &media.source {
            Source::Base64(base64) => base64.ends(SAMPLE_BYTES),
            Source::Text(text) | Source::Url(text) | Source::FileId(text) => text.clone(),
            Source::S3 { uri, .. } => uri.clone(),
            Source::Paragraphs(texts) => texts.first().cloned().unwrap_or_default(),
        },
        Block::CachePoint { .. } | Block::ToolResult(_) | Block::Reasoning(_) => Text::default(),
    }
}

fn size_of(block: &Block, text: &Text) -> usize {
    if let Block::Media(media) = block
        && let Source::Base64(base64) = &media.source
    {
        return base64.digit_count();
    }
    text.escaped().len()
}

fn sample(digest: Digest, text: &str) -> Digest {
    let start = text.get(..text.floor_char_boundary(SAMPLE_BYTES));
    let end = text.get(text.floor_char_boundary(text.len().saturating_sub(SAMPLE_BYTES))..);
    digest.and(start.unwrap_or_default()).and(end.unwrap_or_default())
}

/// A tool that has been edited is another item, and gets another chance.
pub fn tool_fingerprint(spec: &Json, change: Change) -> Json {
    Json::String(Digest::of(&spec.stringify()).nth(change as usize).text())
}

/// The tool with no more of a schema than its fields' names and simple types. The whole schema is in its description.
pub fn plainer_tool(spec: &Json) -> Json {
    let schema = &spec["inputSchema"];
    let field = |(name, field): &(Text, Json)| {
        let is_simple = matches!(field["type"].tag(), "string" | "number" | "integer" | "boolean");
        (name.clone(), object! { "type": is_simple.then_some(&field["type"]) })
    };
    let fields = Json::Object(schema["properties"].members().iter().map(field).collect());
    let rule = "\nIts input must fit this JSON Schema: ";
    object! {
        "name": spec["name"],
        "description": [&spec["description"].decoded(), rule, &schema.stringify()].concat(),
        "inputSchema": object! { "type": "object", "properties": fields, "required": schema["required"] },
    }
}
