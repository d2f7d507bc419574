//! The decisions that `ModelRouter` and `FallbackStrategy` forward.

use wasm_bindgen::prelude::*;

use crate::browser::contract::decisions::{self as js, FailoverDecision, RouteOutline, RouteVisit, RouterOptions};
use crate::browser::contract::{Returned, ToJs};
use crate::browser::epoch_ms;
use crate::failure::Class;
use crate::retry::{CandidateFailure, Failover, Move, PlannedRetry, Route, Visit};

#[wasm_bindgen(js_name = fallbackCandidate)]
pub fn fallback_candidate(route: &RouteOutline) -> Option<usize> {
    read_route(route).fallback()
}

#[wasm_bindgen(js_name = isCandidateOpen)]
pub fn is_candidate_open(route: &RouteOutline, candidate: usize) -> bool {
    read_route(route).is_open(candidate)
}

#[wasm_bindgen(js_name = decideFailover, unchecked_return_type = "FailoverDecision")]
pub fn decide_failover(
    options: &RouterOptions,
    route: &RouteOutline,
    switches: u32,
    failed: &js::CandidateFailure,
) -> Returned {
    let failover = Failover {
        max_switches: options.maxSwitches().map_or(u32::MAX, |switches| switches as u32),
        after_ms: options.failoverAfterMs().unwrap_or(f64::INFINITY),
    };
    let failure = CandidateFailure {
        class: failed.class().unwrap_or(Class::Other),
        started_ms: failed.startedAt(),
        ended_ms: epoch_ms(),
        retry: failed
            .waitMs()
            .map(|wait_ms| PlannedRetry { wait_ms, is_servers_wish: failed.retryAfterMs().is_some() }),
    };
    let mut since_ms = failed.failingSince();
    let decided = failover.decide(&Route { switches, ..read_route(route) }, &failure, &mut since_ms);
    let last_wait_ms = if let Move::LastChance { wait_ms } = decided { Some(wait_ms) } else { None };
    Ok(FailoverDecision { leave: matches!(decided, Move::Leave), lastWaitMs: last_wait_ms, failingSince: since_ms }
        .to_js())
}

fn read_route(route: &RouteOutline) -> Route {
    let visit = |visit: &RouteVisit| Visit {
        // A visit to no known candidate still counts as a success or a failure.
        candidate: Some(visit.candidate()).filter(|index| *index >= 0.0).map_or(usize::MAX, |index| index as usize),
        failed: visit.failed(),
    };
    Route { candidates: route.candidates() as usize, visits: route.visits().iter().map(visit).collect(), switches: 0 }
}
