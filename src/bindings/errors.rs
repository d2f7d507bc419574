//! Failures on their way to becoming JavaScript errors.

use wasm_bindgen::prelude::*;

use crate::browser::contract::model::{FailureFields, NativeCall};
use crate::browser::contract::{Returned, Thrown, ToJs};
use crate::browser::{self, Fault, recognise_thrown};
use crate::failure::{Class, Failure};
use crate::json::Json;
use crate::options::Secrets;
use crate::providers::{Redactor, excerpt};
use crate::retry::Place;
use crate::wire::Headers;

pub fn fields_of(failure: &Failure) -> FailureFields {
    let details = &failure.details;
    FailureFields {
        class: failure.class,
        message: failure.message.clone(),
        isRetryable: details.retryable,
        statusCode: details.status.map(u32::from),
        code: details.code.clone(),
        requestId: details.request_id.clone(),
        retryAfterMs: details.retry_after_ms.map(|delay| delay as f64),
        url: details.url.clone(),
        requestBody: details.request_body.clone(),
        responseBody: details.body.clone(),
        responseHeaders: details.headers.as_ref().map(pairs_of),
        repair: details.repair.as_ref().map(|repair| repair.name().to_owned()),
        suspects: details.suspects.is_present().then(|| details.suspects.stringify()),
        probeHeaders: details.probe_headers.clone(),
    }
}

pub fn pairs_of(headers: &Headers) -> Vec<[String; 2]> {
    headers.iter().map(|(name, value)| [name.to_owned(), value.to_owned()]).collect()
}

/// An export throws a failure as its fields, and the package makes the error.
impl From<Failure> for JsValue {
    fn from(failure: Failure) -> JsValue {
        fields_of(&failure).to_js()
    }
}

/// If making an error throws, what it threw is the error.
pub fn made_or_thrown(error: Thrown<JsValue>) -> JsValue {
    error.unwrap_or_else(|thrown| thrown)
}

pub fn to_error(call: &NativeCall, fault: &Fault) -> JsValue {
    made_or_thrown(call.newError(&fields_of(&fault.failure), &fault.cause))
}

/// The error fields for something that a model written in JavaScript threw.
#[wasm_bindgen(js_name = classifyThrown, unchecked_return_type = "FailureFields")]
pub fn classify_thrown(
    #[wasm_bindgen(unchecked_param_type = "unknown")] thrown: &JsValue,
    is_mid_reply: bool,
    was_aborted: bool,
) -> Returned {
    let failure = recognise_thrown(thrown, Place { is_platform: false, is_mid_reply });
    // An abort's reason can be anything, even a `TypeError` in an engine's words.
    Ok(if was_aborted { Failure::other(&failure.message) } else { failure }.into())
}

#[wasm_bindgen(js_name = saysOverflow)]
pub fn says_overflow(#[wasm_bindgen(unchecked_param_type = "unknown")] thrown: &JsValue) -> bool {
    browser::says_overflow(thrown)
}

#[wasm_bindgen(js_name = isRetryableClass)]
pub fn is_retryable_class(#[wasm_bindgen(unchecked_param_type = "Class")] class: &str) -> bool {
    Class::named(class).is_retryable()
}

/// `text` without the secrets, or nothing if it holds none. `secrets` is the JSON text of the package's `Secrets`.
#[wasm_bindgen(js_name = redactText)]
pub fn redact_text(secrets: &str, text: &str) -> Option<String> {
    Some(redactor_for(secrets).redact(text)).filter(|redacted| redacted != text)
}

/// The JSON text of a request that a library sent, as errors and logs show it.
#[wasm_bindgen(js_name = showRequestBody)]
pub fn show_request_body(secrets: &str, body: String) -> Option<String> {
    Some(excerpt(&Json::parse_envelope(body).ok()?, &redactor_for(secrets)))
}

fn redactor_for(secrets: &str) -> Redactor {
    let secrets = Json::parse_envelope(secrets).unwrap_or_default();
    let secrets = Secrets(&secrets);
    let url = secrets.url().decoded();
    let mut redactor = Redactor::new(secrets.credentials(), secrets.headers(), &url, secrets.options());
    redactor.only_known = secrets.onlyKnown().is_true();
    redactor
}
