//! Chat Completions.

mod calls;
mod events;
mod reasoning;
mod request;
#[cfg(test)]
mod tests;

use crate::failure::Failure;
use crate::providers::{Call, Framing, Protocol, Reader, Refusal, Request};
use crate::wire::HttpRequest;

use super::dialect::{Quirk, Server};
use super::errors::{self, Signs};

const SIGNS: Signs = Signs {
    unknown_fields: &[
        ("max_completion_tokens", Quirk::OldTokenLimit),
        ("stream_options", Quirk::NoStreamOptions),
        ("'temperature'", Quirk::NoSampling),
        ("'top_p'", Quirk::NoSampling),
        ("reasoning_content", Quirk::NoReasoning),
        ("reasoning_details", Quirk::NoReasoning),
        ("'reasoning'", Quirk::NoReasoning),
        ("tools with reasoning_effort", Quirk::NoEffortWithTools),
        ("prompt_cache_retention", Quirk::NoCacheTtl),
        ("prompt_cache_options", Quirk::NoCacheTtl),
    ],
    demands: &[
        ("reasoning_content", Quirk::AlwaysReasoning),
        ("prompt_cache_retention", Quirk::NoCacheTtl),
        ("with a length of 9", Quirk::MistralHistory),
        ("after role 'tool'", Quirk::MistralHistory),
        ("missing a thought_signature", Quirk::SignedCalls),
    ],
    // Claude's and Gemini's, behind a router.
    stale_reasoning: &["bound to a different conversation", "in `thinking` block", "corrupted thought signature"],
};

pub struct Chat;

impl Protocol for Chat {
    fn label(&self) -> &'static str {
        "OpenAI Chat Completions"
    }

    fn request(&self, call: &Call) -> Result<Request, Failure> {
        Ok(Request::new(&Server::path(call, "/chat/completions"), request::body(call), Framing::SERVER_SENT_EVENTS))
    }

    fn reader(&self, call: &Call, _request: &Request) -> Box<dyn Reader> {
        Box::new(events::ChunkReader::new(call))
    }

    fn classify(&self, call: &Call, refusal: &Refusal) -> Failure {
        errors::classify(call, refusal, &SIGNS)
    }

    fn authorize(&self, call: &Call, request: &mut HttpRequest, _now_ms: u64) {
        super::auth::authorize(call, request);
    }
}
