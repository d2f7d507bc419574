//! The decisions that `ModelRouter` and `FallbackStrategy` forward. A `route` is
//! `{ candidates: number, visits: [{ candidate: number, failed }], switches }`.

use wasm_bindgen::prelude::*;

use crate::browser::js::{self, Fields, items};
use crate::retry::{Failover, Move, PlannedRetry, Route, Visit};

#[wasm_bindgen(js_name = fallbackCandidate)]
pub fn fallback_candidate(route: &JsValue) -> Option<usize> {
    read_route(route).fallback()
}

#[wasm_bindgen(js_name = isCandidateOpen)]
pub fn is_candidate_open(route: &JsValue, candidate: usize) -> bool {
    read_route(route).is_open(candidate)
}

/// Gives `{ leave, lastWaitMs }`. `retry` is `{ waitMs, failingMs, retryAfterMs }`, with no wait if retrying gave up.
#[wasm_bindgen(js_name = decideFailover)]
pub fn decide_failover(options: &JsValue, route: &JsValue, retry: &JsValue) -> js::Returned {
    let failover = Failover {
        max_switches: options.number("maxSwitches").map_or(u32::MAX, |switches| switches as u32),
        after_ms: options.number("failoverAfterMs").unwrap_or(f64::INFINITY),
    };
    let retry = retry.number("waitMs").map(|wait_ms| PlannedRetry {
        wait_ms,
        is_servers_wish: retry.number("retryAfterMs").is_some(),
        failing_ms: retry.number("failingMs").unwrap_or(0.0),
    });
    Ok(match failover.decide(&read_route(route), retry) {
        Move::Stay => js::object(&[]),
        Move::LastChance { wait_ms } => js::object(&[("lastWaitMs", &wait_ms.into())]),
        Move::Leave => js::object(&[("leave", &JsValue::TRUE)]),
    })
}

fn read_route(route: &JsValue) -> Route {
    let visit = |visit: &JsValue| Visit {
        // A visit to no known candidate still counts as a success or a failure.
        candidate: visit.number("candidate").filter(|index| *index >= 0.0).map_or(usize::MAX, |index| index as usize),
        failed: visit.flag("failed"),
    };
    Route {
        candidates: route.number("candidates").unwrap_or(0.0) as usize,
        visits: items(&route.field("visits")).iter().map(visit).collect(),
        switches: route.number("switches").unwrap_or(0.0) as u32,
    }
}
