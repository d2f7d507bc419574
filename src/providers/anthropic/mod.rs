//! Anthropic's Messages API.

mod block;
mod citations;
mod content;
mod errors;
mod events;
mod request;
#[cfg(test)]
mod tests;

use crate::failure::Failure;
use crate::json::Json;
use crate::options::Credentials;
use crate::wire::HttpRequest;

use super::{Call, Framing, Protocol, Reader, Refusal, Request, eager_input};

/// The members of a request that the counting endpoint knows. It refuses any other.
const COUNTED: [&str; 7] = ["model", "messages", "system", "tools", "tool_choice", "thinking", "mcp_servers"];

pub struct Anthropic;

impl Protocol for Anthropic {
    fn label(&self) -> &'static str {
        content::LABEL
    }

    fn request(&self, call: &Call) -> Result<Request, Failure> {
        Ok(with_headers(call, Request::new("/v1/messages", request::body(call), Framing::SERVER_SENT_EVENTS)))
    }

    fn reader(&self, _call: &Call, request: &Request) -> Box<dyn Reader> {
        Box::new(events::Events::new(request.body.clone()))
    }

    fn classify(&self, call: &Call, refusal: &Refusal) -> Failure {
        eager_input::with_repair(call, refusal, errors::classify(call, refusal))
    }

    fn authorize(&self, call: &Call, request: &mut HttpRequest, _now_ms: u64) {
        if let Some(key) = call.credential(Credentials::apiKey) {
            request.headers.set("x-api-key", &key);
        }
        if let Some(token) = call.credential(Credentials::authToken) {
            request.headers.set("authorization", &["Bearer ", &token].concat());
        }
    }

    fn count_request(&self, call: &Call) -> Option<(Request, &'static str)> {
        let whole = request::body(call);
        let body = COUNTED.iter().fold(Json::Absent, |body, &key| body.with(key, &whole[key]));
        Some((with_headers(call, Request::new("/v1/messages/count_tokens", body, Framing::JSON)), "input_tokens"))
    }
}

fn with_headers(call: &Call, mut request: Request) -> Request {
    request.headers.set("anthropic-version", "2023-06-01");
    // Without this, the reply has no CORS headers.
    request.headers.set("anthropic-dangerous-direct-browser-access", "true");
    let betas: Vec<&str> = call.config().betas().items().iter().map(|beta| beta.tag().trim()).collect();
    if !betas.is_empty() {
        request.headers.set("anthropic-beta", &betas.join(","));
    }
    request
}
