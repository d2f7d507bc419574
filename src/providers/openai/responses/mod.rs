//! The Responses API.

mod calls;
mod events;
mod input;
mod replay;
mod stateful;
#[cfg(test)]
mod tests;

use crate::failure::{Class, Failure};
use crate::json::Json;
use crate::object;
use crate::providers::{Call, Framing, Protocol, Reader, Refusal, Request};
use crate::wire::HttpRequest;

use super::dialect::{Dialect, Quirk, Server};
use super::errors::{self, Signs};
use super::{body, content};

const ENCRYPTED_REASONING: &str = "reasoning.encrypted_content";

const SIGNS: Signs = Signs {
    unknown_fields: &[
        ("'temperature'", Quirk::NoSampling),
        ("'top_p'", Quirk::NoSampling),
        ("encrypted content is not supported", Quirk::NoInclude),
        ("'include'", Quirk::NoInclude),
        ("\"include\"", Quirk::NoInclude),
        ("prompt_cache_retention", Quirk::NoCacheTtl),
        ("prompt_cache_options", Quirk::NoCacheTtl),
        ("truncation", Quirk::NoTruncation),
    ],
    demands: &[("prompt_cache_retention", Quirk::NoCacheTtl)],
    stale_reasoning: &[
        "invalid_encrypted_content",
        "could not be verified",
        "item with id",
        "was provided without its required",
        "no tool output found",
        "bound to a different conversation",
    ],
};

pub struct Responses;

impl Protocol for Responses {
    fn label(&self) -> &'static str {
        "OpenAI Responses"
    }

    fn request(&self, call: &Call) -> Result<Request, Failure> {
        Ok(Request::new(&Server::path(call, "/responses"), request_body(call), Framing::SERVER_SENT_EVENTS))
    }

    fn reader(&self, call: &Call, request: &Request) -> Box<dyn Reader> {
        Box::new(events::EventReader::new(call, request.body["max_output_tokens"].count()))
    }

    fn classify(&self, call: &Call, refusal: &Refusal) -> Failure {
        let failure = errors::classify(call, refusal, &SIGNS);
        if let Some(repair) = stateful::fresh_start(call, refusal) {
            return failure.with_repair(Some(repair));
        }
        if failure.class == Class::Overflow && stateful::may_truncate(call) {
            return failure.with_repair(Dialect::of(call).learning(&[Quirk::NeedsTruncation]));
        }
        // A 404 that names no model and no item is about the path.
        let lacks_the_path = refusal.status == Some(404) && !refusal.says("model") && !refusal.says(" id ");
        if lacks_the_path {
            failure.advising("Many servers speak only Chat Completions: try api: 'chat'.")
        } else {
            failure
        }
    }

    fn authorize(&self, call: &Call, request: &mut HttpRequest, _now_ms: u64) {
        super::auth::authorize(call, request);
    }

    fn count_request(&self, call: &Call) -> Option<(Request, &'static str)> {
        const COUNTED: [&str; 6] = ["model", "input", "instructions", "tools", "tool_choice", "previous_response_id"];
        let whole = request_body(call);
        let body = COUNTED.iter().fold(object! {}, |body, key| body.with(key, &whole[key]));
        Some((Request::new(&Server::path(call, "/responses/input_tokens"), body, Framing::JSON), "input_tokens"))
    }
}

fn request_body(call: &Call) -> Json {
    let (config, dialect) = (call.config(), Dialect::of(call));
    let is_stateful = stateful::is_on(call);
    let (previous, input) = if is_stateful {
        stateful::news(call, &dialect)
    } else {
        (None, input::items(call, &dialect, &call.messages, 0))
    };

    // Unless it is stored, reasoning can only be given back in its encrypted form.
    let asked = config.params()["include"].items().iter().filter(|field| field.tag() != ENCRYPTED_REASONING).cloned();
    let include = (!is_stateful && !dialect.has(Quirk::NoInclude))
        .then(|| asked.chain([Json::String(ENCRYPTED_REASONING.into())]).collect::<Json>());
    let format = body::output_schema(call).map(|schema| object! { "type": "json_schema" }.merged(&schema));
    let managed = object! {
        "model": call.model_id(),
        "input": input,
        "stream": true,
        "store": is_stateful,
        "previous_response_id": previous,
        "truncation": stateful::truncation(call, &dialect),
        "instructions": content::system_prompt(call),
        "max_output_tokens": config.maxTokens(),
        "include": include,
        "text": format.map(|format| config.params()["text"].with("format", &format)),
    };
    // Left to itself, the API makes a schema strict, and with that each optional field required.
    let function = |fields: Json| object! { "type": "function" }.merged(&fields);
    body::assemble(call, &dialect, &managed.merged(&body::tool_fields(call, function, &object! { "strict": false })))
}
