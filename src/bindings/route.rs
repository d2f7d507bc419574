//! The decisions that `ModelRouter` and `FallbackStrategy` forward.

use wasm_bindgen::prelude::*;

use crate::browser::contract::decisions::{
    self as js, DetourDecision, DetourOutline, FailoverDecision, RouteOutline, RouteVisit, RoutedModel, RouterOptions,
};
use crate::browser::contract::{Returned, ToJs};
use crate::browser::{epoch_ms, is_offline, resolve_url};
use crate::failure::Class;
use crate::retry::{CandidateFailure, Failover, Moment, Move, PlannedRetry, Route, Situation, Visit};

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
    let failover =
        Failover { max_switches: max_switches(options), after_ms: options.failoverAfterMs().unwrap_or(f64::INFINITY) };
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

#[wasm_bindgen(js_name = decideDetour, unchecked_return_type = "DetourDecision")]
pub fn decide_detour(options: &RouterOptions, outline: &DetourOutline) -> Returned {
    let works_offline: Vec<bool> = outline.models().iter().map(works_offline).collect();
    let now = Situation {
        works_offline: &works_offline,
        home: outline.home(),
        is_offline: is_offline(None),
        has_switches_left: outline.switches() < max_switches(options),
    };
    let moment = outline.ending().map_or(Moment::BeforeAttempt, |ending| match ending.class() {
        None => Moment::Answered,
        Some(class) => Moment::Failed {
            is_network: matches!(class, Class::Network(_)),
            may_pass: ending.willRetry() && !ending.untilOnline(),
        },
    });
    let mut detour = outline.detour();
    detour.advance(&now, moment);
    Ok(DetourDecision { away: detour.away, leavesWhenOffline: detour.leaves_when_offline(&now), detour }.to_js())
}

fn works_offline(model: &RoutedModel) -> bool {
    let is_loopback = |endpoint: String| resolve_url(&endpoint).is_ok_and(|url| url.is_loopback());
    model.worksOffline().unwrap_or_else(|| model.endpoint().is_some_and(is_loopback))
}

fn max_switches(options: &RouterOptions) -> u32 {
    options.maxSwitches().map_or(u32::MAX, |switches| switches as u32)
}

fn read_route(route: &RouteOutline) -> Route {
    let visit = |visit: &RouteVisit| Visit {
        // A visit to no known candidate still counts as a success or a failure.
        candidate: Some(visit.candidate()).filter(|index| *index >= 0.0).map_or(usize::MAX, |index| index as usize),
        failed: visit.failed(),
    };
    Route { candidates: route.candidates() as usize, visits: route.visits().iter().map(visit).collect(), switches: 0 }
}
