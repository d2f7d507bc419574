//! Content blocks in Bedrock's form.

use std::rc::Rc;

use crate::conversation::{Block, Media, MediaKind, Message, Reasoning, Role, Source, ToolResult};
use crate::json::{Json, Text};
use crate::object;
use crate::providers::Call;
use crate::providers::left_out::leave_out;

use super::citations;

pub const LABEL: &str = "Bedrock";

/// Whether a tool's result says how it went.
pub fn sends_status(call: &Call) -> bool {
    match *call.config().includeToolResultStatus() {
        Json::Bool(choice) => choice,
        // Some other models refuse the field.
        _ => call.model_id().contains("anthropic.claude"),
    }
}

/// Writes the blocks of one turn, in order.
pub struct Writer<'a> {
    call: &'a Call,
    sends_status: bool,
    earlier: &'a [Rc<Message>],
    /// How many have been written, since a citation names a document by its number in the request.
    documents: usize,
}

impl<'a> Writer<'a> {
    pub fn new(call: &'a Call, sends_status: bool, earlier: &'a [Rc<Message>]) -> Writer<'a> {
        Writer { call, sends_status, earlier, documents: 0 }
    }

    pub fn message(&mut self, message: &Message) -> Json {
        let is_reply = message.role == Role::Assistant;
        let mut content = self.blocks(&message.content, "An assistant's message to Bedrock", &|block| {
            !is_reply || !matches!(block, Block::Media(_))
        });
        // Bedrock refuses a document with no text beside it.
        if content.iter().all(|block| block["text"].is_missing())
            && let Some(place) = content.iter().position(|block| block["document"].is_present())
        {
            content.insert(place, object! { "text": "(attached)" });
        }
        object! { "role": message.role, "content": content }
    }

    pub fn system_prompt(&mut self, blocks: &[Block]) -> Json {
        let fits = |block: &Block| matches!(block, Block::Text(_) | Block::CachePoint { .. } | Block::GuardContent(_));
        Json::from_iter(self.blocks(blocks, "Bedrock's system prompt", &fits))
    }

    /// `fits` says which blocks `place` can hold.
    fn blocks(&mut self, blocks: &[Block], place: &str, fits: &dyn Fn(&Block) -> bool) -> Vec<Json> {
        let write = |block: &Block| match fits(block) {
            true => self.block(block),
            false => object! { "text": leave_out(self.call, place, block) },
        };
        blocks.iter().map(write).collect()
    }

    pub fn block(&mut self, block: &Block) -> Json {
        match block {
            Block::Text(text) => object! { "text": text },
            Block::Json(value) if value.is_object() => object! { "json": value },
            Block::Json(value) => object! { "text": value.stringify() },
            Block::ToolUse(call) => {
                object! { "toolUse": object! { "toolUseId": call.id, "name": call.name, "input": call.input } }
            }
            Block::ToolResult(result) => self.tool_result(result),
            Block::Reasoning(reasoning) => object! { "reasoningContent": reasoning_content(reasoning) },
            Block::CachePoint { ttl } => object! { "cachePoint": object! { "type": "default", "ttl": ttl } },
            Block::GuardContent(content) => object! { "guardContent": content },
            Block::Citations(cited) => {
                let prompts = self.earlier.iter().filter(|turn| turn.role == Role::User);
                let earlier: usize = prompts.map(|turn| documents_sent(&turn.content)).sum();
                citations::write(cited, (earlier + self.documents) as u64)
            }
            Block::Media(media) if takes(media) => self.media(media),
            Block::Media(_) => object! { "text": leave_out(self.call, LABEL, block) },
        }
    }

    fn tool_result(&mut self, result: &ToolResult) -> Json {
        let status = self.sends_status.then_some(if result.is_error { "error" } else { "success" });
        let fits = |block: &Block| !matches!(block, Block::Media(media) if media.kind == MediaKind::Audio);
        let content = self.blocks(&result.content, "A tool's result on Bedrock", &fits);
        object! { "toolResult": object! { "toolUseId": result.id, "content": content, "status": status } }
    }

    /// Media that Bedrock [`takes`].
    fn media(&mut self, media: &Media) -> Json {
        let s3 =
            |uri: &Text, owner: &Option<Text>| object! { "s3Location": object! { "uri": uri, "bucketOwner": owner } };
        let source = match &media.source {
            Source::Base64(bytes) => object! { "bytes": bytes },
            Source::Text(text) => object! { "bytes": base64(text.decode().as_bytes()) },
            Source::Paragraphs(texts) => {
                object! { "content": texts.iter().map(|text| object! { "text": text }).collect::<Json>() }
            }
            Source::S3 { uri, bucket_owner } => s3(uri, bucket_owner),
            Source::Url(uri) | Source::FileId(uri) => s3(uri, &None),
        };
        let is_document = media.kind == MediaKind::Document;
        self.documents += usize::from(is_document);
        let fields = object! {
            "name": is_document.then_some(&media.name),
            "format": format(media),
            "source": source,
            "context": media.context,
            "citations": media.citations,
        };
        object! {}.with(media.kind.name(), &fields)
    }
}

fn documents_sent(blocks: &[Block]) -> usize {
    let count = |block: &Block| match block {
        Block::ToolResult(result) => documents_sent(&result.content),
        Block::Media(media) => usize::from(media.kind == MediaKind::Document && takes(media)),
        _ => 0,
    };
    blocks.iter().map(count).sum()
}

/// Bedrock fetches from S3 and from nowhere else.
fn takes(media: &Media) -> bool {
    match &media.source {
        Source::Url(url) => url.decode().starts_with("s3://"),
        Source::FileId(_) => false,
        _ => true,
    }
}

fn reasoning_content(reasoning: &Reasoning) -> Json {
    if reasoning.redacted.is_some() {
        return object! { "redactedContent": reasoning.redacted };
    }
    let text = reasoning.text.clone().unwrap_or_default();
    object! { "reasoningText": object! { "text": text, "signature": reasoning.signature } }
}

pub fn format(media: &Media) -> String {
    let format = media.format.escaped().to_ascii_lowercase();
    match format.as_str() {
        "jpg" => "jpeg".to_owned(),
        "3gp" => "three_gp".to_owned(),
        // Bedrock has no format for either.
        "json" | "xml" => "txt".to_owned(),
        _ => format,
    }
}

fn base64(bytes: &[u8]) -> String {
    const DIGITS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let mut encoded = String::with_capacity(bytes.len().div_ceil(3) * 4);
    for group in bytes.chunks(3) {
        let bits = group.iter().fold(0, |bits, byte| bits << 8 | usize::from(*byte)) << (8 * (3 - group.len()));
        for place in 0..4 {
            let digit = DIGITS.get(bits >> (18 - 6 * place) & 63).filter(|_| place <= group.len());
            encoded.push(digit.map_or('=', |digit| char::from(*digit)));
        }
    }
    encoded
}
