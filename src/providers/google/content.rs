//! A history as Gemini's `contents`.

use crate::conversation::repair::Rules;
use crate::conversation::{Block, Media, MediaKind, Message, Role, Source, ToolResult, ToolUse, media};
use crate::json::{Json, Text, ToJson};
use crate::object;
use crate::providers::Call;
use crate::providers::left_out::leave_out;

use super::dialect::{function_name, is_before_gemini_3, is_vertex, shows_built_in_calls};
use super::replay;

pub const LABEL: &str = "Gemini";

/// What Google says to send for a call that the model did not sign.
const NO_SIGNATURE: Text = Text::literal("skip_thought_signature_validator");

/// An uploaded file is known by this address, even when requests go through a proxy.
const FILES_ROOT: &str = "https://generativelanguage.googleapis.com/v1beta/";

/// The media that a function's response can hold.
const RESPONSE_TYPES: [&str; 5] = ["image/png", "image/jpeg", "image/webp", "application/pdf", "text/plain"];

fn takes(call: &Call, media: &Media) -> bool {
    let is_readable = media.kind != MediaKind::Document || matches!(mime_type(media), "text/plain" | "application/pdf");
    match &media.source {
        Source::Text(_) | Source::Paragraphs(_) => true,
        Source::Base64(_) | Source::Url(_) => is_readable,
        Source::FileId(id) => is_readable && id.decode().starts_with("files/") && !is_vertex(call),
        Source::S3 { .. } => false,
    }
}

pub fn contents(call: &Call) -> Json {
    let turns = call.turns.repair(&replay::history(call), &Rules { ends_with_user: true, ..Rules::default() });
    let writer = Writer::new(call);
    let contents = call.turns.write(&turns, &|turn, earlier, contents| match turn.role {
        Role::Assistant => contents.push(content("model", writer.reply(turn))),
        Role::User => writer.user_turn(turn, earlier.last().map(|reply| &**reply), contents),
    });
    [contents].to_json()
}

pub fn system_instruction(call: &Call) -> Json {
    let writer = Writer::new(call);
    let part = |block: &Block| match block {
        Block::Text(text) if text.is_blank() => Json::Absent,
        Block::Media(_) if writer.part(block)["text"].is_missing() => {
            object! { "text": leave_out(call, "Gemini's system prompt", block) }
        }
        _ => writer.part(block),
    };
    let parts: Json = call.system_prompt.iter().map(part).collect();
    if parts.items().is_empty() { Json::Absent } else { content("user", parts) }
}

fn content(role: &str, parts: Json) -> Json {
    object! { "role": role, "parts": parts }
}

struct Writer<'a> {
    call: &'a Call,
    is_before_gemini_3: bool,
    shows_built_in_calls: bool,
}

impl Writer<'_> {
    fn new(call: &Call) -> Writer<'_> {
        Writer { call, is_before_gemini_3: is_before_gemini_3(call), shows_built_in_calls: shows_built_in_calls(call) }
    }

    fn reply(&self, reply: &Message) -> Json {
        // Of parallel calls, only the first is ever signed.
        let mut stand_in = (!self.is_before_gemini_3).then_some(NO_SIGNATURE);
        let parts = reply.content.iter().map(|block| match block {
            Block::ToolUse(call) => object! {
                "functionCall": function(reply, call).with("args", &call.input),
                "thoughtSignature": call.signature.clone().or(stand_in.take()),
            },
            _ => self.part(block),
        });
        let parts = replay::restore(reply, parts.collect());
        if self.shows_built_in_calls {
            return parts;
        }
        parts.items().iter().filter(|part| part["toolCall"].or(&part["toolResponse"]).is_missing()).cloned().collect()
    }

    /// Gemini counts a turn's parts against the calls before it, so all but the results go in a turn of their own.
    fn user_turn(&self, turn: &Message, last_reply: Option<&Message>, contents: &mut Vec<Json>) {
        let (mut responses, mut rest) = (Vec::new(), Vec::new());
        if let Some(reply) = last_reply {
            for (call, result) in reply.tool_uses().zip(turn.tool_results()) {
                let response = function(reply, call).merged(&self.response(result, &mut rest));
                responses.push(object! { "functionResponse": response });
            }
        }
        rest.extend(turn.content.iter().skip(responses.len()).map(|block| self.part(block)));
        let (has_responses, rest) = (!responses.is_empty(), Json::from_iter(rest));
        if has_responses {
            contents.push(content("user", Json::from_iter(responses)));
        }
        if !has_responses || !rest.items().is_empty() {
            contents.push(content("user", rest));
        }
    }

    /// Media that a function's response cannot hold are added to `following`.
    fn response(&self, result: &ToolResult, following: &mut Vec<Json>) -> Json {
        let (mut values, mut attached) = (Vec::new(), Vec::new());
        for block in &result.content {
            let part = self.part(block);
            let fits = !self.is_before_gemini_3 && RESPONSE_TYPES.contains(&part["inlineData"]["mimeType"].tag());
            match (part["inlineData"].is_present(), part["fileData"].is_present()) {
                (false, false) => values.push(part),
                _ if fits => attached.push(part),
                _ => following.push(part),
            }
        }
        object! {
            "response": object! {}.with(if result.is_error { "error" } else { "output" }, &values),
            "parts": Json::from_iter(attached).unless_empty(),
        }
    }

    /// Absent for a block that is not sent.
    fn part(&self, block: &Block) -> Json {
        match block {
            Block::Text(text) => object! { "text": text },
            // In a response, Gemini reads `$ref` as the name of one of its parts, and refuses any other.
            Block::Json(value) if has_ref(value) => object! { "text": value.stringify() },
            Block::Json(value) => object! { "json": value },
            Block::Reasoning(thought) => object! {
                "text": thought.text.clone().unwrap_or_default(),
                "thought": true,
                "thoughtSignature": thought.signature,
            },
            Block::Citations(cited) => {
                let passages = cited["content"].items().iter().map(|passage| passage["text"].decoded());
                object! { "text": passages.collect::<String>() }
            }
            Block::Media(given) if takes(self.call, given) => media_part(given),
            // Gemini caches prefixes without being told where.
            Block::CachePoint { .. } => Json::Absent,
            _ => object! { "text": leave_out(self.call, LABEL, block) },
        }
    }
}

/// Media that Gemini [`takes`].
fn media_part(media: &Media) -> Json {
    let file = |uri: &Text| object! { "fileData": object! { "mimeType": mime_type(media), "fileUri": uri } };
    match &media.source {
        Source::Text(_) | Source::Paragraphs(_) => object! { "text": media::document_in_words(media) },
        Source::Base64(data) => object! { "inlineData": object! { "mimeType": mime_type(media), "data": data } },
        Source::Url(uri) | Source::S3 { uri, .. } => file(uri),
        Source::FileId(name) => file(&[FILES_ROOT, &name.decode()].concat().into()),
    }
}

/// Of the types of text, only the plain one is taken by every model and in every place.
fn mime_type(media: &Media) -> &'static str {
    if media::is_textual(media) { "text/plain" } else { media::mime_type(media) }
}

fn has_ref(value: &Json) -> bool {
    value.items().iter().any(has_ref) || value.members().iter().any(|(key, member)| key.is("$ref") || has_ref(member))
}

/// What a call and its response both carry.
fn function(reply: &Message, call: &ToolUse) -> Json {
    object! { "id": replay::has_own_id(reply, call).then_some(&call.id), "name": function_name(&call.name) }
}
