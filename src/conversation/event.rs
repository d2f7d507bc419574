//! The events that every model streams, and their public JSON form.

use crate::failure::Failure;
use crate::json::{Json, Text, ToJson};
use crate::object;

use super::tool_input;

#[derive(Clone)]
#[cfg_attr(test, derive(Debug, PartialEq))]
pub enum ModelEvent {
    MessageStart,
    BlockStart(Option<ToolStart>),
    Text(Text),
    ToolInput(Text),
    /// A piece of the input of a call that is held back until it is whole, as its public delta. It is only for showing,
    /// and is in no block.
    Draft(Json),
    Reasoning(Reasoning),
    Citations {
        citations: Json,
        content: Json,
    },
    /// A whole image, in the JSON form of an `ImageBlock`.
    Image(Json),
    BlockStop,
    MessageStop {
        reason: Text,
        additional_fields: Json,
        provenance: Json,
    },
    Metadata {
        usage: Option<Usage>,
        metrics: Json,
        trace: Json,
    },
    /// A guardrail asks for the input, the output or both to be replaced by these texts.
    Redaction {
        input: Option<Text>,
        output: Option<Text>,
        redacted_output: Option<Text>,
    },
}

#[derive(Clone)]
#[cfg_attr(test, derive(Debug, PartialEq))]
pub struct ToolStart {
    pub id: Text,
    pub name: Text,
    pub signature: Option<Text>,
}

/// A reasoning block, or a piece of one.
#[derive(Clone, Default)]
#[cfg_attr(test, derive(Debug, PartialEq))]
pub struct Reasoning {
    pub text: Option<Text>,
    pub signature: Option<Text>,
    /// Base64.
    pub redacted: Option<Text>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    pub input: u64,
    pub output: u64,
    pub total: u64,
    pub cache_read: Option<u64>,
    pub cache_write: Option<u64>,
    /// The part of the output that was reasoning.
    pub reasoning: Option<u64>,
}

impl ModelEvent {
    pub fn draft(id: &Text, name: &Text, input: &Text) -> ModelEvent {
        ModelEvent::Draft(object! { "type": "toolUseDraftDelta", "toolUseId": id, "name": name, "input": input })
    }

    /// Reads an event of a model that is written in JavaScript.
    pub fn from_json(json: &Json) -> Result<ModelEvent, Failure> {
        let (start, delta) = (&json["start"], &json["delta"]);
        let text = |json: &Json| json.text().unwrap_or_default();
        Ok(match (json["type"].tag(), delta["type"].tag()) {
            ("modelMessageStartEvent", _) => ModelEvent::MessageStart,
            ("modelContentBlockStartEvent", _) => {
                ModelEvent::BlockStart((start["type"].tag() == "toolUseStart").then(|| ToolStart {
                    id: text(&start["toolUseId"]),
                    name: text(&start["name"]),
                    signature: start["reasoningSignature"].filled(),
                }))
            }
            (_, "textDelta") => ModelEvent::Text(text(&delta["text"])),
            (_, "toolUseInputDelta") => ModelEvent::ToolInput(tool_input::piece(&delta["input"]).unwrap_or_default()),
            (_, "toolUseDraftDelta") => ModelEvent::Draft(delta.clone()),
            (_, "imageDelta") => ModelEvent::Image(delta["image"].clone()),
            (_, "reasoningContentDelta") => ModelEvent::Reasoning(Reasoning::from_json(delta)),
            (_, "citationsDelta") => {
                ModelEvent::Citations { citations: delta["citations"].clone(), content: delta["content"].clone() }
            }
            ("modelContentBlockStopEvent", _) => ModelEvent::BlockStop,
            ("modelMessageStopEvent", _) => ModelEvent::MessageStop {
                reason: text(&json["stopReason"]),
                additional_fields: json["additionalModelResponseFields"].clone(),
                provenance: json["provenance"].clone(),
            },
            ("modelMetadataEvent", _) => ModelEvent::Metadata {
                usage: Usage::from_json(&json["usage"]),
                metrics: json["metrics"].clone(),
                trace: json["trace"].clone(),
            },
            ("modelRedactionEvent", _) => ModelEvent::Redaction {
                input: json["inputRedaction"]["replaceContent"].text(),
                output: json["outputRedaction"]["replaceContent"].text(),
                redacted_output: json["outputRedaction"]["redactedContent"].text(),
            },
            ("modelContentBlockDeltaEvent", unknown) | (unknown, _) => {
                return Err(Failure::other(&format!("The model streamed an event of an unknown type, \"{unknown}\".")));
            }
        })
    }
}

impl ToJson for ModelEvent {
    fn to_json(&self) -> Json {
        let delta = |delta: Json| object! { "type": "modelContentBlockDeltaEvent", "delta": delta };
        match self {
            ModelEvent::MessageStart => object! { "type": "modelMessageStartEvent", "role": "assistant" },
            ModelEvent::BlockStart(tool) => object! {
                "type": "modelContentBlockStartEvent",
                "start": tool.as_ref().map(|tool| object! {
                    "type": "toolUseStart",
                    "name": tool.name,
                    "toolUseId": tool.id,
                    "reasoningSignature": tool.signature,
                }),
            },
            ModelEvent::Text(text) => delta(object! { "type": "textDelta", "text": text }),
            ModelEvent::ToolInput(input) => delta(object! { "type": "toolUseInputDelta", "input": input }),
            ModelEvent::Draft(draft) => delta(draft.clone()),
            ModelEvent::Reasoning(piece) => delta(object! { "type": "reasoningContentDelta" }.merged(&piece.to_json())),
            ModelEvent::Citations { citations, content } => {
                delta(object! { "type": "citationsDelta", "citations": citations, "content": content })
            }
            ModelEvent::Image(image) => delta(object! { "type": "imageDelta", "image": image }),
            ModelEvent::BlockStop => object! { "type": "modelContentBlockStopEvent" },
            ModelEvent::MessageStop { reason, additional_fields, provenance } => object! {
                "type": "modelMessageStopEvent",
                "stopReason": reason,
                "additionalModelResponseFields": additional_fields,
                "provenance": provenance,
            },
            ModelEvent::Metadata { usage, metrics, trace } => {
                object! { "type": "modelMetadataEvent", "usage": usage, "metrics": metrics, "trace": trace }
            }
            ModelEvent::Redaction { input, output, redacted_output } => object! {
                "type": "modelRedactionEvent",
                "inputRedaction": input.as_ref().map(|text| object! { "replaceContent": text }),
                "outputRedaction": output.as_ref().map(|text| object! {
                    "replaceContent": text,
                    "redactedContent": redacted_output,
                }),
            },
        }
    }
}

impl Reasoning {
    pub fn from_json(json: &Json) -> Reasoning {
        Reasoning {
            text: json["text"].text(),
            signature: json["signature"].filled(),
            redacted: json["redactedContent"].filled(),
        }
    }
}

impl ToJson for Reasoning {
    fn to_json(&self) -> Json {
        object! { "text": self.text, "signature": self.signature, "redactedContent": self.redacted }
    }
}

impl Usage {
    /// Reads the public form, which is Bedrock's too.
    pub fn from_json(json: &Json) -> Option<Usage> {
        json.is_object().then(|| Usage {
            input: json["inputTokens"].count().unwrap_or(0),
            output: json["outputTokens"].count().unwrap_or(0),
            total: json["totalTokens"].count().unwrap_or(0),
            cache_read: json["cacheReadInputTokens"].count(),
            cache_write: json["cacheWriteInputTokens"].count(),
            reasoning: json["reasoningTokens"].count(),
        })
    }
}

impl ToJson for Usage {
    fn to_json(&self) -> Json {
        object! {
            "inputTokens": self.input,
            "outputTokens": self.output,
            "totalTokens": self.total,
            "cacheReadInputTokens": self.cache_read,
            "cacheWriteInputTokens": self.cache_write,
            "reasoningTokens": self.reasoning.filter(|tokens| *tokens > 0),
        }
    }
}
