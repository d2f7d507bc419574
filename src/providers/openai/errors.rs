//! What a refusal means, for both APIs and for every server that speaks them.

use crate::failure::{Class, Failure, Repair};
use crate::json::scaled_decimal;
use crate::providers::refusal::duration_ms;
use crate::providers::{Call, Refusal};

use super::dialect::{Dialect, Quirk};

/// Wordings, in lower case, by which a refusal shows what to send instead.
pub struct Signs {
    /// Fields that a server may not know. A complaint about such a field's value is the user's to mend.
    pub unknown_fields: &'static [(&'static str, Quirk)],
    pub demands: &'static [(&'static str, Quirk)],
    /// The reasoning that was sent back is no longer accepted.
    pub stale_reasoning: &'static [&'static str],
}

pub fn classify(call: &Call, refusal: &Refusal, signs: &Signs) -> Failure {
    let error = refusal.error();
    let (code, kind) = (error["code"].tag(), error["type"].tag());
    // In a stream, OpenRouter, vLLM and llama.cpp give the status that they would have sent as the code.
    let status = refusal.status.or_else(|| code.parse().ok().filter(|status| (400..600).contains(status)));
    let name = if code.is_empty() || !kind.is_empty() && code.parse::<u16>().is_ok() { kind } else { code };

    if asks_for_more_than_the_limit(refusal) {
        let advice = "Waiting will not help: shorten the input, lower maxTokens or raise the account's limit.";
        return refusal.failure(Class::Other, name).advising(advice);
    }
    let class = class_of(refusal, [code, kind], status);
    let repair = match class {
        Class::Auth if status == Some(401) => Some(Repair::Credentials),
        _ if matches!(code, "tool_use_failed" | "output_parse_failed") => Some(Repair::Resample),
        Class::Other => request_repair(call, refusal, signs),
        _ => None,
    };
    let delay = delay_in_details(refusal).filter(|_| class.is_retryable());
    refusal.failure(class, name).with_retry_after(delay).with_repair(repair)
}

fn class_of(refusal: &Refusal, codes: [&str; 2], status: Option<u16>) -> Class {
    let any_code = |known: &[&str]| codes.iter().any(|code| known.contains(code));
    let metadata = &refusal.error()["metadata"];
    if any_code(&[
        "insufficient_quota",
        "credit_balance_exhausted",
        "organization_usage_limit_exceeded",
        "organization_spend_limit_exceeded",
        "project_spend_limit_exceeded",
    ]) || refusal.is_out_of_google_quota()
    {
        Class::Quota
    } else if any_code(&["context_length_exceeded", "exceed_context_size_error"]) {
        Class::Overflow
    } else if any_code(&["rate_limit_exceeded", "rate_limit_error", "too_many_requests", "overloaded_error"])
        || metadata["limit_source"].tag() == "openrouter_in_flight_budget"
    {
        Class::Throttled
    } else if any_code(&["invalid_api_key", "authentication_error"]) || refusal.says("valid api key") {
        // Gemini answers a bad key with a 400.
        Class::Auth
    } else if status == Some(403) && metadata["reasons"].is_present() {
        // OpenRouter's moderation: nothing is wrong with the key.
        Class::Other
    } else {
        // Inside a stream these have no status, and would pass for the server's fault.
        let is_ours = |code: &&str| {
            code.starts_with("invalid_")
                || code.ends_with("_use_failed")
                || code.contains("content_")
                || code.contains("_policy")
                || code.starts_with("image_")
                || matches!(
                    *code,
                    "unsupported_image_media_type"
                        | "failed_to_download_image"
                        | "empty_image_file"
                        | "data_residency_mismatch"
                )
        };
        refusal.class_by_status(status.or(codes.iter().any(is_ours).then_some(400)))
    }
}

fn delay_in_details(refusal: &Refusal) -> Option<u64> {
    refusal.error()["details"].items().iter().find_map(|detail| duration_ms(detail["retryDelay"].tag()))
}

/// One request is larger than a whole minute's allowance: "Request too large … Limit 6000, Requested 9000".
fn asks_for_more_than_the_limit(refusal: &Refusal) -> bool {
    let number_after = |word: &str| {
        let (_, rest) = refusal.message.split_once(word)?;
        scaled_decimal(rest.split(|c: char| !c.is_ascii_digit()).next()?, 1)
    };
    refusal.says("request too large") && number_after("Requested ") > number_after("Limit ")
}

/// A way to send the request that the server may accept.
fn request_repair(call: &Call, refusal: &Refusal, signs: &Signs) -> Option<Repair> {
    const UNKNOWN: [&str; 6] =
        ["unsupported", "not supported", "unrecognized", "unknown", "extra_forb", "extra inputs"];
    let dialect = Dialect::of(call);
    // The whole body, since validators such as Mistral's name the field outside the message.
    let said = (refusal.body.stringify() + &refusal.message).to_ascii_lowercase();
    let says_any = |wordings: &[&str]| wordings.iter().any(|wording| said.contains(wording));
    if says_any(signs.stale_reasoning) {
        return dialect.rejected.adding(&call.messages, &call.messages);
    }
    let signs = if says_any(&UNKNOWN) { signs.unknown_fields } else { signs.demands };
    let quirks: Vec<Quirk> = signs.iter().filter(|(sign, _)| said.contains(sign)).map(|(_, quirk)| *quirk).collect();
    dialect.learning(&quirks)
}
