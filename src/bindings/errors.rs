//! Failures on their way to becoming JavaScript errors.

use serde::Serialize;
use wasm_bindgen::prelude::*;

use crate::browser::js::{Fields, Returned};
use crate::browser::{Fault, recognise_thrown};
use crate::failure::{Class, Failure, Repair};
use crate::retry::Place;

/// Under the names that the error classes use.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ErrorFields<'a> {
    class: &'a str,
    message: &'a str,
    is_retryable: Option<bool>,
    status_code: Option<u16>,
    code: Option<&'a str>,
    request_id: Option<&'a str>,
    retry_after_ms: Option<f64>,
    url: Option<&'a str>,
    response_body: Option<&'a str>,
    response_headers: Option<Vec<(&'a str, &'a str)>>,
    repair: Option<&'a str>,
    probe_headers: Option<&'a [String]>,
}

pub fn fields_of(failure: &Failure) -> JsValue {
    let details = &failure.details;
    let fields = ErrorFields {
        class: failure.class.name(),
        message: &failure.message,
        is_retryable: details.retryable,
        status_code: details.status,
        code: details.code.as_deref(),
        request_id: details.request_id.as_deref(),
        retry_after_ms: details.retry_after_ms.map(|delay| delay as f64),
        url: details.url.as_deref(),
        response_body: details.body.as_deref(),
        response_headers: details.headers.as_ref().map(|headers| headers.iter().collect()),
        repair: details.repair.as_ref().map(Repair::name),
        probe_headers: details.probe_headers.as_deref(),
    };
    serde_wasm_bindgen::to_value(&fields).unwrap_or_default()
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

#[wasm_bindgen(js_name = isRetryableClass)]
pub fn is_retryable_class(class: &str) -> bool {
    Class::named(class).is_retryable()
}
