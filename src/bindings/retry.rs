//! The decisions that the built-in backoffs and retry strategies forward.

use serde::Serialize;
use wasm_bindgen::prelude::*;

use crate::browser::js::Fields;
use crate::browser::{has_answered, is_offline, resolve_url};
use crate::failure::Class;
use crate::retry::{Backoff, Budget, Growth, Jitter, Policy, Setback, Turn, Verdict};

/// `backoff` is `{ baseMs, maxMs, multiplier, jitter }`, linear if it has no multiplier.
#[wasm_bindgen(js_name = backoffDelay)]
pub fn backoff_delay(backoff: &JsValue, attempt: u32, last_delay_ms: Option<f64>) -> f64 {
    let backoff = Backoff {
        growth: backoff.number("multiplier").map_or(Growth::Linear, |multiplier| Growth::Exponential { multiplier }),
        base_ms: backoff.number("baseMs").unwrap_or(1e3),
        max_ms: backoff.number("maxMs").unwrap_or(30e3),
        jitter: Jitter::named(&backoff.string("jitter").unwrap_or_default()),
    };
    backoff.delay_ms(attempt, last_delay_ms, js_sys::Math::random())
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Decision {
    wait_ms: Option<f64>,
    until_online: bool,
    gave_up: Option<&'static str>,
    max_attempts: u32,
    budget: Budget,
}

/// The default strategy's decision, with the budget to pass next time. Throws what the user's backoff throws.
#[wasm_bindgen(js_name = decideRetry)]
pub fn decide_retry(options: &JsValue, failed: &JsValue, budget: &JsValue) -> Result<JsValue, JsValue> {
    let policy = read_policy(options);
    let mut budget = read_budget(budget);
    let mut thrown = None;
    let mut custom_delay = |turn: Turn| {
        let delay = options.present("backoff")?.invoke("nextDelay", &[&serde_wasm_bindgen::to_value(&turn).ok()?]);
        delay.map_err(|error| thrown = Some(error)).ok()?.as_f64()
    };
    let (wait_ms, until_online, gave_up) =
        match policy.decide(&mut budget, &read_setback(failed), js_sys::Math::random(), &mut custom_delay) {
            Verdict::RetryAfter { wait_ms } => (Some(wait_ms), false, None),
            Verdict::RetryOnline { wait_ms } => (Some(wait_ms), true, None),
            Verdict::GiveUp(reason) => (None, false, Some(reason.name())),
        };
    let decision = Decision { wait_ms, until_online, gave_up, max_attempts: policy.max_attempts, budget };
    thrown.map_or_else(|| Ok(serde_wasm_bindgen::to_value(&decision).unwrap_or_default()), Err)
}

fn read_policy(options: &JsValue) -> Policy {
    let default = Policy::default();
    Policy {
        max_attempts: options.number("maxAttempts").map_or(default.max_attempts, |attempts| attempts as u32),
        first_contact_ms: options.number("firstContactMs").unwrap_or(default.first_contact_ms),
        offline_ms: options.number("offlineMs").unwrap_or(default.offline_ms),
        max_elapsed_ms: options.number("maxElapsedMs").unwrap_or(default.max_elapsed_ms),
    }
}

fn read_setback(failed: &JsValue) -> Setback {
    let url = failed.string("url").and_then(|url| resolve_url(&url).ok());
    Setback {
        attempt: failed.number("attempt").unwrap_or(1.0) as u32,
        class: Class::named(&failed.string("class").unwrap_or_default()),
        is_retryable: failed.flag("isRetryable"),
        retry_after_ms: failed.number("retryAfterMs").filter(|delay| *delay >= 0.0),
        elapsed_ms: failed.number("elapsedMs").unwrap_or(0.0),
        has_answered: failed.flag("modelHasAnswered") || url.as_ref().is_some_and(has_answered),
        is_offline: is_offline(url.as_ref()),
    }
}

fn read_budget(budget: &JsValue) -> Budget {
    Budget {
        excused: budget.number("excused").unwrap_or(0.0) as u32,
        last_delay_ms: budget.number("lastDelayMs"),
        failed_at_ms: budget.number("failedAtMs"),
        was_offline: budget.flag("wasOffline"),
        offline_ms: budget.number("offlineMs").unwrap_or(0.0),
        first_contact_ms: budget.number("firstContactMs").unwrap_or(0.0),
        at_deadline: budget.flag("atDeadline"),
    }
}
