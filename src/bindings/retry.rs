//! The decisions that the built-in backoffs and retry strategies forward.

use wasm_bindgen::prelude::*;

use crate::browser::js::{self, Fields};
use crate::browser::{has_answered, is_offline, resolve_url};
use crate::failure::Class;
use crate::retry::{
    Backoff, Budget, Growth, Jitter, Policy, Setback, Turn, VercelPolicy, VercelSetback, VercelVerdict, Verdict,
};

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

/// The default strategy's decision, with the budget to pass next time. Throws what the user's backoff throws.
#[wasm_bindgen(js_name = decideRetry)]
pub fn decide_retry(options: &JsValue, failed: &JsValue, budget: &JsValue) -> js::Returned {
    let policy = read_policy(options);
    let mut budget = read_budget(budget);
    let mut thrown = None;
    let mut custom_delay = |turn: Turn| {
        let delay = options.present("backoff")?.invoke("nextDelay", &[&write_turn(turn)]);
        delay.map_err(|error| thrown = Some(error)).ok()?.as_f64()
    };
    let (wait_ms, until_online, gave_up) =
        match policy.decide(&mut budget, &read_setback(failed), js_sys::Math::random(), &mut custom_delay) {
            Verdict::RetryAfter { wait_ms } => (Some(wait_ms), false, None),
            Verdict::RetryOnline { wait_ms } => (Some(wait_ms), true, None),
            Verdict::GiveUp(reason) => (None, false, Some(reason.name())),
        };
    let decision = js::object(&[
        ("waitMs", &wait_ms.into()),
        ("untilOnline", &until_online.into()),
        ("gaveUp", &gave_up.into()),
        ("maxAttempts", &policy.max_attempts.into()),
        ("budget", &write_budget(&budget)),
    ]);
    thrown.map_or(Ok(decision), Err)
}

/// The AI SDK's decision: `{ waitMs, maxAttempts }` to retry, `{ gaveUp }` to throw a `RetryError`, or neither.
#[wasm_bindgen(js_name = decideVercelRetry)]
pub fn decide_vercel_retry(
    max_retries: Option<f64>,
    attempt: u32,
    error: &JsValue,
    is_retryable: bool,
) -> js::Returned {
    let policy = max_retries.map_or_else(VercelPolicy::default, |retries| VercelPolicy { max_retries: retries as u32 });
    let is_abort = matches!(error.field("cause").string("name").as_deref(), Some("AbortError" | "TimeoutError"));
    let setback = VercelSetback { attempt, is_retryable, is_abort, retry_after_ms: error.number("retryAfterMs") };
    Ok(match policy.decide(&setback) {
        VercelVerdict::RetryAfter { wait_ms } => {
            js::object(&[("waitMs", &wait_ms.into()), ("maxAttempts", &policy.max_retries.saturating_add(1).into())])
        }
        VercelVerdict::Wrap(reason) => js::object(&[("gaveUp", &reason.name().into())]),
        VercelVerdict::Rethrow => js::object(&[]),
    })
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

fn write_budget(budget: &Budget) -> JsValue {
    js::object(&[
        ("excused", &budget.excused.into()),
        ("lastDelayMs", &budget.last_delay_ms.into()),
        ("failedAtMs", &budget.failed_at_ms.into()),
        ("wasOffline", &budget.was_offline.into()),
        ("offlineMs", &budget.offline_ms.into()),
        ("firstContactMs", &budget.first_contact_ms.into()),
        ("atDeadline", &budget.at_deadline.into()),
    ])
}

fn write_turn(turn: Turn) -> JsValue {
    js::object(&[
        ("attempt", &turn.attempt.into()),
        ("elapsedMs", &turn.elapsed_ms.into()),
        ("lastDelayMs", &turn.last_delay_ms.into()),
    ])
}
