//! Gemini's `streamGenerateContent`, on the Gemini API and on Vertex AI.

mod content;
mod dialect;
mod draft;
mod errors;
mod events;
mod partial_args;
mod replay;
mod request;
#[cfg(test)]
mod tests;

use crate::failure::Failure;
use crate::options::Credentials;
use crate::wire::HttpRequest;

use super::{Call, MediaLimits, Protocol, Reader, Refusal, Request, eager_input};

pub struct Google;

impl Protocol for Google {
    fn label(&self) -> &'static str {
        content::LABEL
    }

    fn request(&self, call: &Call) -> Result<Request, Failure> {
        Ok(request::generate(call))
    }

    fn media_limits(&self) -> MediaLimits {
        MediaLimits { takes_text_files: true, ..MediaLimits::NONE }
    }

    fn reader(&self, call: &Call, request: &Request) -> Box<dyn Reader> {
        Box::new(events::Events::new(call, request))
    }

    fn classify(&self, call: &Call, refusal: &Refusal) -> Failure {
        eager_input::with_repair(call, refusal, errors::classify(call, refusal))
    }

    fn authorize(&self, call: &Call, request: &mut HttpRequest, _now_ms: u64) {
        if let Some(key) = call.credential(Credentials::apiKey) {
            request.headers.set("x-goog-api-key", &key);
        }
    }

    fn count_request(&self, call: &Call) -> Option<(Request, &'static str)> {
        Some((request::count_tokens(call), "totalTokens"))
    }
}
