//! The default retry strategy's decisions.

use crate::failure::{Class, NetworkKind};

use super::{Backoff, Growth, Jitter};

/// A rate limit takes a while to lift.
const THROTTLED: Backoff =
    Backoff { growth: Growth::Exponential { multiplier: 2.0 }, base_ms: 4e3, max_ms: 240e3, jitter: Jitter::Full };

/// A blip costs a third of a second, and six attempts outlast 20 s of outage.
const FLAKY: Backoff =
    Backoff { growth: Growth::Exponential { multiplier: 3.0 }, base_ms: 400.0, max_ms: 30e3, jitter: Jitter::Equal };

/// Nobody watches a page for longer. The error says how long the server asked for.
pub(super) const LONGEST_SERVER_DELAY_MS: f64 = 60e3;
const SERVER_DELAY_JITTER_MS: f64 = 250.0;

/// The `online` event is only a hint, and some engines never send it.
const OFFLINE_POLL_MS: f64 = 3e3;

#[derive(Clone, Copy, Debug)]
pub struct Policy {
    pub max_attempts: u32,
    pub first_contact_ms: f64,
    pub offline_ms: f64,
    pub max_elapsed_ms: f64,
}

impl Default for Policy {
    fn default() -> Policy {
        Policy { max_attempts: 6, first_contact_ms: 12e3, offline_ms: 300e3, max_elapsed_ms: f64::INFINITY }
    }
}

/// A failed attempt.
#[derive(Clone, Copy, Debug)]
pub struct FailedAttempt {
    /// Counted from 1.
    pub attempt: u32,
    pub class: Class,
    /// The strategy's `isRetryable`, which a subclass may have overridden.
    pub is_retryable: bool,
    pub retry_after_ms: Option<f64>,
    /// Since the call's first attempt began.
    pub elapsed_ms: f64,
    /// The endpoint has given this page a readable response, so the set-up is not what is broken.
    pub has_answered: bool,
    /// The browser says so, and the endpoint is not on this machine.
    pub is_offline: bool,
}

/// What one strategy has spent on one model call.
#[derive(Clone, Copy, Debug, Default)]
pub struct Budget {
    /// Attempts that failed while offline, and do not count.
    pub excused: u32,
    pub last_delay_ms: Option<f64>,
    /// When the last attempt failed, on the clock of [`FailedAttempt::elapsed_ms`].
    pub failed_at_ms: Option<f64>,
    pub was_offline: bool,
    pub offline_ms: f64,
    pub first_contact_ms: f64,
    /// The last wait was cut short to end at the first-contact deadline.
    pub at_deadline: bool,
}

/// What a backoff is told.
#[derive(Clone, Copy, Debug)]
pub struct BackoffContext {
    pub attempt: u32,
    pub elapsed_ms: f64,
    pub last_delay_ms: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    RetryAfter {
        wait_ms: f64,
    },
    /// Retry when the browser is back online, or after this long.
    RetryOnline {
        wait_ms: f64,
    },
    GiveUp(GiveUp),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum GiveUp {
    NotRetryable,
    /// The attempts or the time ran out.
    Exhausted,
}

strings!(GiveUp {
    NotRetryable = "errorNotRetryable",
    Exhausted = "maxRetriesExceeded",
});

impl Policy {
    /// `custom_delay` is the user's backoff, which gives `None` if there is none. `random` is in `0..1`.
    pub fn decide(
        &self,
        budget: &mut Budget,
        failed: &FailedAttempt,
        random: f64,
        custom_delay: &mut dyn FnMut(BackoffContext) -> Option<f64>,
    ) -> Verdict {
        let is_offline = failed.is_offline && matches!(failed.class, Class::Network(_));
        budget.advance(failed.elapsed_ms, is_offline);
        if !failed.is_retryable || failed.retry_after_ms.is_some_and(|delay| delay > LONGEST_SERVER_DELAY_MS) {
            return Verdict::GiveUp(GiveUp::NotRetryable);
        }
        let wait_ms =
            if is_offline { self.offline_wait(budget) } else { self.online_wait(budget, failed, random, custom_delay) };
        match wait_ms.filter(|wait_ms| failed.elapsed_ms + wait_ms <= self.max_elapsed_ms) {
            Some(wait_ms) if is_offline => Verdict::RetryOnline { wait_ms },
            Some(wait_ms) => Verdict::RetryAfter { wait_ms },
            None => Verdict::GiveUp(GiveUp::Exhausted),
        }
    }

    fn offline_wait(&self, budget: &mut Budget) -> Option<f64> {
        let left_ms = self.offline_ms - budget.offline_ms;
        budget.excused += 1;
        (left_ms > 0.0).then(|| left_ms.min(OFFLINE_POLL_MS).ceil())
    }

    fn online_wait(
        &self,
        budget: &mut Budget,
        failed: &FailedAttempt,
        random: f64,
        custom_delay: &mut dyn FnMut(BackoffContext) -> Option<f64>,
    ) -> Option<f64> {
        let attempt = failed.attempt.saturating_sub(budget.excused).max(1);
        let is_first_contact = !failed.has_answered && failed.class == Class::Network(NetworkKind::Connect);
        let left_ms = if is_first_contact { self.first_contact_ms - budget.first_contact_ms } else { f64::INFINITY };
        if attempt >= self.max_attempts || left_ms <= 0.0 || is_first_contact && budget.at_deadline {
            return None;
        }

        let context = BackoffContext { attempt, elapsed_ms: failed.elapsed_ms, last_delay_ms: budget.last_delay_ms };
        let schedule = if failed.class == Class::Throttled { THROTTLED } else { FLAKY };
        let wait_ms = match failed.retry_after_ms {
            Some(delay_ms) => (delay_ms + random * SERVER_DELAY_JITTER_MS).round(),
            None => custom_delay(context).unwrap_or_else(|| schedule.delay_ms(attempt, None, random).round()),
        };
        budget.at_deadline = wait_ms >= left_ms;
        budget.last_delay_ms = Some(wait_ms.min(left_ms.ceil()));
        budget.last_delay_ms
    }
}

impl Budget {
    /// Charges the time since the last failure to the offline spell, or else to the first-contact clock.
    fn advance(&mut self, elapsed_ms: f64, is_offline: bool) {
        let since_ms = self.failed_at_ms.map_or(0.0, |failed_at_ms| elapsed_ms - failed_at_ms);
        if self.was_offline {
            self.offline_ms += since_ms;
        } else {
            self.first_contact_ms += since_ms;
        }
        self.failed_at_ms = Some(elapsed_ms);
        self.was_offline = is_offline;
        self.at_deadline &= !is_offline;
    }
}

#[cfg(test)]
mod tests;
