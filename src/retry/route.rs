//! When a router leaves a model, and which one it tries next.

#[cfg(test)]
mod tests;

use crate::failure::{Class, NetworkKind};

/// How one model call ended on one candidate, its retries included.
#[derive(Clone, Copy, Debug)]
pub struct Visit {
    pub candidate: usize,
    pub failed: bool,
}

/// Where an invocation has been.
#[derive(Clone, Debug, Default)]
pub struct Route {
    pub candidates: usize,
    /// Oldest first.
    pub visits: Vec<Visit>,
    pub switches: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Failover {
    pub max_switches: u32,
    pub after_ms: f64,
}

/// A retry strategy's plan to try the current candidate again.
#[derive(Clone, Copy, Debug)]
pub struct PlannedRetry {
    pub wait_ms: f64,
    /// The server asked for the wait, so it cannot be cut short.
    pub is_servers_wish: bool,
}

/// The current candidate's latest attempt.
#[derive(Clone, Copy, Debug)]
pub struct CandidateFailure {
    pub class: Class,
    pub started_ms: f64,
    pub ended_ms: f64,
    /// `None` if retrying has given up.
    pub retry: Option<PlannedRetry>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Move {
    /// Leave the retry, or the error, as it is.
    Stay,
    /// Give the candidate one last attempt, after this shorter wait.
    LastChance { wait_ms: f64 },
    /// Ask the routing strategy for another candidate.
    Leave,
}

impl Route {
    /// A candidate gets one chance between two successes, so that no strategy can send a call round for ever.
    pub fn is_open(&self, candidate: usize) -> bool {
        !self.visits.iter().rev().take_while(|visit| visit.failed).any(|visit| visit.candidate == candidate)
    }

    /// The open candidate with the fewest failures since its own last success; of equals, the first.
    pub fn fallback(&self) -> Option<usize> {
        self.open().min_by_key(|&candidate| {
            let visits = self.visits.iter().rev().filter(|visit| visit.candidate == candidate);
            visits.take_while(|visit| visit.failed).count()
        })
    }

    fn open(&self) -> impl Iterator<Item = usize> {
        (0..self.candidates).filter(|&candidate| self.is_open(candidate))
    }
}

impl Failover {
    /// `route` does not show the failure yet. `failing_since_ms` is kept from one failure of a model call to the next.
    pub fn decide(&self, route: &Route, failure: &CandidateFailure, failing_since_ms: &mut Option<f64>) -> Move {
        // Time spent on a request that hung was time spent failing, but a reply that broke off was fine until then.
        let broke_off = matches!(failure.class, Class::Network(NetworkKind::Dropped | NetworkKind::Truncated));
        let since_ms = failing_since_ms.get_or_insert(if broke_off { failure.ended_ms } else { failure.started_ms });
        if route.switches >= self.max_switches {
            return Move::Stay;
        }
        let Some(retry) = failure.retry else { return Move::Leave };
        let left_ms = self.after_ms - (failure.ended_ms - *since_ms);
        // With nowhere else to go, a candidate keeps its whole budget.
        if retry.wait_ms < left_ms || route.open().count() < 2 {
            Move::Stay
        } else if left_ms <= 0.0 || retry.is_servers_wish {
            Move::Leave
        } else {
            // The next failure is overdue, even if the timer fires a little ahead of the clock.
            *since_ms = f64::MIN;
            Move::LastChance { wait_ms: left_ms.ceil() }
        }
    }
}
