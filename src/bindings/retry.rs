//! The decisions that the built-in backoffs and retry strategies forward.

use wasm_bindgen::prelude::*;

use crate::browser::contract::decisions::{
    self as js, BackoffOptions, RetryDecision, RetryOptions, VercelRetryDecision,
};
use crate::browser::contract::values::ModelError;
use crate::browser::contract::{Returned, ToJs};
use crate::browser::{epoch_ms, has_answered, is_offline, resolve_url, was_caused_by_abort};
use crate::failure::Class;
use crate::retry::{
    Backoff, BackoffContext, FailedAttempt, Growth, Jitter, Policy, VercelFailedAttempt, VercelPolicy, VercelVerdict,
    Verdict,
};

#[wasm_bindgen(js_name = backoffDelay)]
pub fn backoff_delay(backoff: &BackoffOptions, attempt: u32, last_delay_ms: Option<f64>) -> f64 {
    let backoff = Backoff {
        growth: backoff.multiplier().map_or(Growth::Linear, |multiplier| Growth::Exponential { multiplier }),
        base_ms: backoff.baseMs().unwrap_or(1e3),
        max_ms: backoff.maxMs().unwrap_or(30e3),
        jitter: backoff.jitter().unwrap_or(Jitter::Full),
    };
    backoff.delay_ms(attempt, last_delay_ms, js_sys::Math::random())
}

/// The default strategy's decision, with the budget to pass next time. Throws what the user's backoff throws.
#[wasm_bindgen(js_name = decideRetry, unchecked_return_type = "RetryDecision")]
pub fn decide_retry(options: &RetryOptions, failed: &js::FailedAttempt) -> Returned {
    let policy = read_policy(options);
    let mut budget = failed.budget();
    let mut thrown = None;
    let mut custom_delay = |BackoffContext { attempt, elapsed_ms, last_delay_ms }| {
        let context = js::BackoffContext { attempt, elapsedMs: elapsed_ms, lastDelayMs: last_delay_ms };
        let delay = options.backoff()?.nextDelay(&context);
        delay.map_err(|error| thrown = Some(error)).ok()?
    };
    let (wait_ms, until_online, gave_up) =
        match policy.decide(&mut budget, &read_failed(failed), js_sys::Math::random(), &mut custom_delay) {
            Verdict::RetryAfter { wait_ms } => (Some(wait_ms), false, None),
            Verdict::RetryOnline { wait_ms } => (Some(wait_ms), true, None),
            Verdict::GiveUp(reason) => (None, false, Some(reason)),
        };
    let decision = RetryDecision {
        waitMs: wait_ms,
        untilOnline: until_online,
        gaveUp: gave_up,
        maxAttempts: policy.max_attempts,
        budget,
    };
    thrown.map_or(Ok(decision.to_js()), Err)
}

/// The AI SDK's decision.
#[wasm_bindgen(js_name = decideVercelRetry, unchecked_return_type = "VercelRetryDecision")]
pub fn decide_vercel_retry(max_retries: Option<f64>, attempt: u32, error: &ModelError, is_retryable: bool) -> Returned {
    let policy = max_retries.map_or_else(VercelPolicy::default, |retries| VercelPolicy { max_retries: retries as u32 });
    let is_abort = was_caused_by_abort(error);
    let failed = VercelFailedAttempt { attempt, is_retryable, is_abort, retry_after_ms: error.retryAfterMs() };
    let (wait_ms, gave_up) = match policy.decide(&failed) {
        VercelVerdict::RetryAfter { wait_ms } => (Some(wait_ms), None),
        VercelVerdict::Wrap(reason) => (None, Some(reason)),
        VercelVerdict::Rethrow => (None, None),
    };
    Ok(VercelRetryDecision { waitMs: wait_ms, gaveUp: gave_up, maxAttempts: policy.max_retries.saturating_add(1) }
        .to_js())
}

fn read_policy(options: &RetryOptions) -> Policy {
    let default = Policy::default();
    Policy {
        max_attempts: options.maxAttempts().map_or(default.max_attempts, |attempts| attempts as u32),
        first_contact_ms: options.firstContactMs().unwrap_or(default.first_contact_ms),
        offline_ms: options.offlineMs().unwrap_or(default.offline_ms),
        max_elapsed_ms: options.maxElapsedMs().unwrap_or(default.max_elapsed_ms),
    }
}

fn read_failed(failed: &js::FailedAttempt) -> FailedAttempt {
    let url = failed.url().and_then(|url| resolve_url(&url).ok());
    FailedAttempt {
        attempt: failed.attempt(),
        class: failed.class().unwrap_or(Class::Other),
        is_retryable: failed.isRetryable(),
        retry_after_ms: failed.retryAfterMs().filter(|delay| *delay >= 0.0),
        elapsed_ms: failed.callStartedAt().map_or(0.0, |started_ms| epoch_ms() - started_ms),
        has_answered: failed.modelHasAnswered() || url.as_ref().is_some_and(has_answered),
        is_offline: is_offline(url.as_ref()),
    }
}
