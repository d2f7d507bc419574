//! Failures on their way to becoming JavaScript errors.

use js_sys::Array;
use wasm_bindgen::prelude::*;

use crate::browser::js::{self, Fields, Returned};
use crate::browser::{Fault, recognise_thrown};
use crate::failure::{Class, Failure, Repair, overflow};
use crate::json::Json;
use crate::providers::{Redactor, excerpt};
use crate::retry::Place;

/// Under the names that the error classes use.
pub fn fields_of(failure: &Failure) -> JsValue {
    let details = &failure.details;
    let header = |(name, value): (&str, &str)| js::array(&[name.into(), value.into()]);
    let headers = details.headers.as_ref().map(|headers| headers.iter().map(header).collect::<Array>());
    let probe_headers = details.probe_headers.as_ref().map(|names| names.iter().map(JsValue::from).collect::<Array>());
    js::object(&[
        ("class", &failure.class.name().into()),
        ("message", &failure.message.as_str().into()),
        ("isRetryable", &details.retryable.into()),
        ("statusCode", &details.status.into()),
        ("code", &details.code.as_deref().into()),
        ("requestId", &details.request_id.as_deref().into()),
        ("retryAfterMs", &details.retry_after_ms.map(|delay| delay as f64).into()),
        ("url", &details.url.as_deref().into()),
        ("requestBody", &details.request_body.as_deref().into()),
        ("responseBody", &details.body.as_deref().into()),
        ("responseHeaders", &headers.into()),
        ("repair", &details.repair.as_ref().map(Repair::name).into()),
        ("suspects", &details.suspects.is_present().then(|| details.suspects.stringify()).into()),
        ("probeHeaders", &probe_headers.into()),
    ])
}

/// Has `maker`, an object of the package with a `newError` method, make the error.
pub fn to_error(maker: &JsValue, fault: &Fault) -> JsValue {
    maker.invoke("newError", &[&fields_of(&fault.failure), &fault.cause]).unwrap_or_else(|thrown| thrown)
}

/// The error fields for something that a model written in JavaScript threw.
#[wasm_bindgen(js_name = classifyThrown)]
pub fn classify_thrown(thrown: &JsValue, is_mid_reply: bool, was_aborted: bool) -> Returned {
    let failure = recognise_thrown(thrown, Place { is_platform: false, is_mid_reply });
    // An abort's reason can be anything, even a `TypeError` in an engine's words.
    Ok(fields_of(&if was_aborted { Failure::other(&failure.message) } else { failure }))
}

/// Whether a model's own error, which is of no class of ours, says that the input did not fit.
#[wasm_bindgen(js_name = saysOverflow)]
pub fn says_overflow(thrown: &JsValue) -> bool {
    let is_throttle = thrown.number("status").or(thrown.number("statusCode")) == Some(429.0);
    let says = |key: &&str| thrown.string(key).is_some_and(|text| overflow::is_said_in(&text));
    !is_throttle && ["message", "code"].iter().any(says)
}

#[wasm_bindgen(js_name = isRetryableClass)]
pub fn is_retryable_class(class: &str) -> bool {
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
    let url = secrets["url"].decoded();
    let mut redactor = Redactor::new(&secrets["credentials"], &secrets["headers"], &url, &secrets["options"]);
    redactor.only_known = secrets["onlyKnown"].is_true();
    redactor
}
