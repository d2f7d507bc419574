//! What Gemini's errors mean. They are `google.rpc.Status`: a number, a name, a message and typed details.

use crate::conversation::rejected::Rejected;
use crate::failure::{Class, Failure, Repair};
use crate::json::Json;
use crate::providers::refusal::duration_ms;
use crate::providers::{Call, Refusal};

/// A finish reason, which is mended as the refusal of a signature is.
pub const MISSING_SIGNATURE: &str = "MISSING_THOUGHT_SIGNATURE";

pub fn classify(call: &Call, refusal: &Refusal) -> Failure {
    let error = refusal.error();
    let name = error["status"].tag();
    let detail = |member: &str| {
        let mut values = error["details"].items().iter().map(|detail| &detail[member]);
        values.find(|value| value.is_present()).map_or("", Json::tag)
    };
    let status = status_named(name).or(refusal.status).or_else(|| error["code"].count()?.try_into().ok());
    let class = match refusal.class_by_status(status) {
        _ if refusal.status == Some(402) || error["code"].count() == Some(402) => Class::Quota,
        // A bad key comes as a 400.
        _ if detail("reason").starts_with("API_KEY_") => Class::Auth,
        Class::Throttled if refusal.is_out_of_google_quota() => Class::Quota,
        class => class,
    };
    let repair = match class {
        Class::Other
            if name == MISSING_SIGNATURE || refusal.says("thought signature") || refusal.says("thought_signature") =>
        {
            Rejected::read(call.options().modelState()).adding(&call.messages, &call.messages)
        }
        Class::Auth if refusal.says("expired") => Some(Repair::Credentials),
        _ => None,
    };
    let delay_ms = duration_ms(detail("retryDelay")).filter(|_| class != Class::Quota);
    refusal.failure(class, name).with_retry_after(delay_ms).with_repair(repair)
}

fn status_named(name: &str) -> Option<u16> {
    Some(match name {
        "INVALID_ARGUMENT" | "FAILED_PRECONDITION" | "OUT_OF_RANGE" | MISSING_SIGNATURE => 400,
        "UNAUTHENTICATED" => 401,
        "PERMISSION_DENIED" => 403,
        "NOT_FOUND" => 404,
        "RESOURCE_EXHAUSTED" => 429,
        "INTERNAL" | "UNAVAILABLE" | "DEADLINE_EXCEEDED" => 500,
        _ => return None,
    })
}
