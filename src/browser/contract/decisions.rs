//! What retry strategies, routers, conversation managers and interventions ask Rust to decide, and the decisions.

use crate::failure::Class;
use crate::retry::{Budget, GiveUp, Jitter};

use super::convert::{get, put};
use super::{FromJs, ToJs, Unknown};

/// A [`Budget`] is only kept by JavaScript, never read, so TypeScript is not told its members. A missing one is unspent.
macro_rules! opaque_budget {
    ($($field:ident),*) => {
        typescript!("export type Budget = object | undefined");

        impl ToJs for Budget {
            fn to_js(&self) -> Unknown {
                let record = js_sys::Object::new().into();
                $(put(&record, stringify!($field), &self.$field);)*
                record
            }
        }

        impl FromJs for Budget {
            fn from_js(record: Unknown) -> Budget {
                Budget { $($field: get(&record, stringify!($field))),* }
            }
        }
    };
}

opaque_budget!(excused, last_delay_ms, failed_at_ms, was_offline, offline_ms, first_contact_ms, at_deadline);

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
        /// When the first attempt began.
        callStartedAt: Option<f64>,
        modelHasAnswered: bool,
        budget: Budget,
    }

    #[wasm_bindgen(typescript_type = "RouteOutline")]
    RouteOutline { candidates: u32, visits: Vec<RouteVisit>, }
    RouteVisit { candidate: f64, failed: bool, }
    #[wasm_bindgen(typescript_type = "CandidateFailure")]
    CandidateFailure {
        /// Absent if retrying gave up.
        waitMs: Option<f64>,
        class: Option<Class>,
        startedAt: f64,
        failingSince: Option<f64>,
        retryAfterMs: Option<f64>,
    }
}

records! {
    BackoffContext { attempt: u32, elapsedMs: f64, lastDelayMs: Option<f64> }
    RetryDecision { waitMs: Option<f64>, untilOnline: bool, gaveUp: Option<GiveUp>, maxAttempts: u32, budget: Budget }
    /// A wait to retry, a reason to throw a `RetryError`, or neither.
    VercelRetryDecision { waitMs: Option<f64>, gaveUp: Option<GiveUp>, maxAttempts: u32 }
    FailoverDecision { leave: bool, lastWaitMs: Option<f64>, failingSince: Option<f64> }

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
