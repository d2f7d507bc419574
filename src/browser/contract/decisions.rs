//! What retry strategies, routers, conversation managers and interventions ask Rust to decide, and the decisions.

use crate::failure::Class;
use crate::retry::{GiveUp, Jitter};

borrowed! {
    /// Linear if it has no multiplier.
    #[wasm_bindgen(typescript_type = "BackoffOptions")]
    BackoffOptions { baseMs: Option<f64>, maxMs: Option<f64>, multiplier: Option<f64>, jitter: Option<Jitter> }
    #[wasm_bindgen(typescript_type = "RetryOptions")]
    RetryOptions {
        maxAttempts: Option<f64>,
        backoff: Option<CustomBackoff>,
        firstContactMs: Option<f64>,
        offlineMs: Option<f64>,
        maxElapsedMs: Option<f64>,
    }
    #[wasm_bindgen(typescript_type = "RouterOptions")]
    RouterOptions { maxSwitches: Option<f64>, failoverAfterMs: Option<f64> }
    /// A [`SpentBudget`] that has come back.
    #[wasm_bindgen(typescript_type = "HeldBudget")]
    HeldBudget {
        excused: u32,
        lastDelayMs: Option<f64>,
        failedAtMs: Option<f64>,
        wasOffline: bool,
        offlineMs: f64,
        firstContactMs: f64,
        atDeadline: bool,
    }
}

interfaces! {
    CustomBackoff {} & { nextDelay(context: BackoffContext) -> Option<f64>; }

    #[wasm_bindgen(typescript_type = "FailedAttempt")]
    FailedAttempt {
        attempt: u32,
        class: Option<Class>,
        isRetryable: bool,
        retryAfterMs: Option<f64>,
        url: Option<String>,
        elapsedMs: f64,
        modelHasAnswered: bool,
    }

    #[wasm_bindgen(typescript_type = "RouteOutline")]
    RouteOutline { candidates: u32, visits: Vec<RouteVisit>, }
    RouteVisit { candidate: f64, failed: bool, }
    #[wasm_bindgen(typescript_type = "PendingRetry")]
    PendingRetry {
        /// Absent if retrying gave up.
        waitMs: Option<f64>,
        failingMs: f64,
        retryAfterMs: Option<f64>,
    }
}

records! {
    BackoffContext { attempt: u32, elapsedMs: f64, lastDelayMs: Option<f64> }
    SpentBudget {
        excused: u32,
        lastDelayMs: Option<f64>,
        failedAtMs: Option<f64>,
        wasOffline: bool,
        offlineMs: f64,
        firstContactMs: f64,
        atDeadline: bool,
    }
    RetryDecision { waitMs: Option<f64>, untilOnline: bool, gaveUp: Option<GiveUp>, maxAttempts: u32, budget: SpentBudget }
    /// A wait to retry, a reason to throw a `RetryError`, or neither.
    VercelRetryDecision { waitMs: Option<f64>, gaveUp: Option<GiveUp>, maxAttempts: u32 }
    FailoverDecision { leave: bool, lastWaitMs: Option<f64> }

    /// Indices into the history.
    ReductionPlan { oldestResults: Option<u32>, surplus: Vec<u32> }
    SummaryPlan { summarized: Vec<u32>, cut: u32 }

    /// What to do about an intervention handler's answer. At most one is set.
    #[derive(Default)]
    InterventionEffects {
        warn: Option<String>,
        apply: Option<bool>,
        ask: Option<bool>,
        collect: Option<String>,
        cancel: Option<String>,
        rethrow: Option<bool>,
        fail: Option<String>,
    }
    GuidanceEffects { cancel: Option<String>, tell: Option<String>, retry: bool }
}
