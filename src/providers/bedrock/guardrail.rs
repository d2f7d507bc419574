//! Guardrails: what is put before one, and what is redacted when it blocks.

use std::rc::Rc;

use crate::conversation::{Block, MediaKind, Message, Messages, ModelEvent, Role, Source, media};
use crate::json::{Json, Text, TextBuffer};
use crate::object;
use crate::options::{GuardrailConfig, GuardrailRedaction};
use crate::providers::{Call, Emitter};

use super::content;

/// The request's `guardrailConfig`.
pub fn settings(call: &Call, streams: bool) -> Option<Json> {
    let config = GuardrailConfig(call.config().guardrailConfig());
    config.0.is_object().then(|| {
        object! {
            "guardrailIdentifier": config.guardrailIdentifier().decoded().trim(),
            "guardrailVersion": config.guardrailVersion().decoded().trim(),
            "trace": config.trace().text().unwrap_or(Text::literal("enabled")),
            "streamProcessingMode": config.streamProcessingMode().text().filter(|_| streams),
        }
    })
}

/// The call's messages, with the user's last words marked as all that the guardrail need assess, if that was asked for.
///
/// This comes before the history is repaired, so that words which a repair adds are never taken for the user's.
pub fn with_latest_prompt_guarded(call: &Call) -> Messages {
    let mut messages = call.messages.clone();
    let wanted = GuardrailConfig(call.config().guardrailConfig()).guardLatestUserMessage().is_true();
    let is_prompt = |message: &Message| message.role == Role::User && message.content.iter().any(is_assessable);
    if let Some(prompt) = messages.iter_mut().rfind(|message| wanted && is_prompt(message)).map(Rc::make_mut) {
        for block in prompt.content.iter_mut().filter(|block| is_assessable(block)) {
            match guard_content(block) {
                Some(content) => *block = Block::GuardContent(content),
                None => call.warn("A Bedrock guardrail takes only PNG and JPEG bytes, so an image was sent unchecked."),
            }
        }
    }
    messages
}

fn is_assessable(block: &Block) -> bool {
    match block {
        Block::Text(text) => !text.is_blank(),
        Block::Media(media) => media.kind == MediaKind::Image,
        _ => false,
    }
}

fn guard_content(block: &Block) -> Option<Json> {
    match block {
        Block::Text(text) => Some(object! { "text": object! { "text": text } }),
        Block::Media(image) => {
            let Source::Base64(bytes) = &image.source else { return None };
            let format = content::format(&media::with_true_format(image));
            let image = object! { "format": format, "source": object! { "bytes": bytes } };
            matches!(format.as_str(), "png" | "jpeg").then(|| object! { "image": image })
        }
        _ => None,
    }
}

/// Asks for the redactions in `config`, if the guardrail blocked something.
pub fn redact(config: &Json, intervened: bool, assessment: &Json, out: &mut Emitter) {
    // Masking counts as intervening too. Only the trace tells the two apart, so without one we assume the worse.
    let blocked = if assessment.is_present() { holds_a_block(assessment) } else { intervened };
    if !blocked || config.is_missing() {
        return;
    }
    let redaction = GuardrailRedaction(GuardrailConfig(config).redaction());
    let message = |option: &Json, default| Some(option.text().unwrap_or(Text::literal(default)));
    if !redaction.input().is_false() {
        let input = message(redaction.inputMessage(), "[User input redacted.]");
        out.push(ModelEvent::Redaction { input, output: None, redacted_output: None });
    }
    if redaction.output().is_true() {
        let mut original = TextBuffer::default();
        for piece in assessment["modelOutput"].items() {
            original.push(&piece.text().unwrap_or_default());
        }
        let output = message(redaction.outputMessage(), "[Assistant output redacted.]");
        let redacted_output = (!original.is_empty()).then(|| original.text());
        out.push(ModelEvent::Redaction { input: None, output, redacted_output });
    }
}

/// Each kind of policy nests its findings in its own way. `detected` is optional in them.
fn holds_a_block(assessment: &Json) -> bool {
    assessment["action"].tag() == "BLOCKED" && !assessment["detected"].is_false()
        || assessment.items().iter().any(holds_a_block)
        || assessment.members().iter().any(|(_, member)| holds_a_block(member))
}
