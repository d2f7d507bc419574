//! What retry strategies, routers, conversation managers and interventions ask Rust to decide, and the decisions.

use crate::failure::Class;
use crate::retry::{Budget, Detour, GiveUp, Jitter};

use super::convert::{Object, get, put};
use super::{FromJs, ToJs, Unknown};

/// A value that JavaScript only keeps, so TypeScript is not told its members. A missing one is the default.
macro_rules! opaque {
    ($name:ident { $($field:ident),* }) => {
        typescript!("export type ", stringify!($name), " = object | undefined");

        impl ToJs for $name {
            fn to_js(&self) -> Unknown {
                let record = js_sys::Object::new().into();
                $(put(&record, stringify!($field), &self.$field);)*
                record
            }
        }

        impl FromJs for $name {
            fn from_js(record: Unknown) -> $name {
                $name { $($field: get(&record, stringify!($field))),* }
            }
        }
    };
}

opaque!(Budget { excused, last_delay_ms, failed_at_ms, was_offline, offline_ms, first_contact_ms, at_deadline });
opaque!(Detour { away, hurried, spent, is_mid_call, is_confirmed, is_refuted });

impl Object for u32 {}
impl Object for bool {}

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

    #[wasm_bindgen(typescript_type = "DetourOutline")]
    DetourOutline {
        /// With those of nested routers.
        models: Vec<RoutedModel>,
        /// The strategy's choice among them, once it has been asked.
        home: Option<u32>,
        switches: u32,
        detour: Detour,
        /// How the latest attempt ended. Absent before an attempt.
        ending: Option<AttemptEnding>,
    }
    RoutedModel { worksOffline: Option<bool>, endpoint: Option<String>, }
    AttemptEnding {
        /// Absent if the model answered.
        class: Option<Class>,
        willRetry: bool,
        untilOnline: bool,
    }
}

records! {
    BackoffContext { attempt: u32, elapsedMs: f64, lastDelayMs: Option<f64> }
    RetryDecision { waitMs: Option<f64>, untilOnline: bool, gaveUp: Option<GiveUp>, maxAttempts: u32, budget: Budget }
    /// A wait to retry, a reason to throw a `RetryError`, or neither.
    VercelRetryDecision { waitMs: Option<f64>, gaveUp: Option<GiveUp>, maxAttempts: u32 }
    FailoverDecision { leave: bool, lastWaitMs: Option<f64>, failingSince: Option<f64> }
    DetourDecision { away: Option<u32>, leavesWhenOffline: bool, detour: Detour }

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
