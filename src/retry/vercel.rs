//! The AI SDK's retry policy.

use super::policy::LONGEST_SERVER_DELAY_MS;
use super::{Backoff, GiveUp, Growth, Jitter};

const SCHEDULE: Backoff = Backoff {
    growth: Growth::Exponential { multiplier: 2.0 },
    base_ms: 2e3,
    max_ms: f64::INFINITY,
    jitter: Jitter::None,
};

#[derive(Clone, Copy, Debug)]
pub struct VercelPolicy {
    pub max_retries: u32,
}

/// A failed attempt.
#[derive(Clone, Copy, Debug)]
pub struct VercelFailedAttempt {
    /// Counted from 1.
    pub attempt: u32,
    pub is_retryable: bool,
    pub is_abort: bool,
    pub retry_after_ms: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum VercelVerdict {
    RetryAfter {
        wait_ms: f64,
    },
    /// Throw a `RetryError` with this reason.
    Wrap(GiveUp),
    /// Throw the error as it is.
    Rethrow,
}

impl Default for VercelPolicy {
    fn default() -> VercelPolicy {
        VercelPolicy { max_retries: 2 }
    }
}

impl VercelPolicy {
    pub fn decide(self, failed: &VercelFailedAttempt) -> VercelVerdict {
        if failed.is_abort || self.max_retries == 0 {
            VercelVerdict::Rethrow
        } else if failed.attempt > self.max_retries {
            VercelVerdict::Wrap(GiveUp::Exhausted)
        } else if failed.is_retryable {
            let scheduled_ms = SCHEDULE.delay_ms(failed.attempt, None, 0.0);
            let is_reasonable = |delay_ms: &f64| (0.0..scheduled_ms.max(LONGEST_SERVER_DELAY_MS)).contains(delay_ms);
            VercelVerdict::RetryAfter { wait_ms: failed.retry_after_ms.filter(is_reasonable).unwrap_or(scheduled_ms) }
        } else if failed.attempt == 1 {
            VercelVerdict::Rethrow
        } else {
            VercelVerdict::Wrap(GiveUp::NotRetryable)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::VercelVerdict::{Rethrow, RetryAfter, Wrap};
    use super::*;

    const BLIP: VercelFailedAttempt =
        VercelFailedAttempt { attempt: 1, is_retryable: true, is_abort: false, retry_after_ms: None };

    fn decide(max_retries: u32, failed: VercelFailedAttempt) -> VercelVerdict {
        VercelPolicy { max_retries }.decide(&failed)
    }

    #[test]
    fn a_servers_delay_counts_if_it_is_under_a_minute_or_under_the_wait() {
        for (attempt, delay_ms, wait_ms) in
            [(1, 0.0, 0.0), (1, 59e3, 59e3), (1, 60e3, 2e3), (2, -1.0, 4e3), (3, f64::NAN, 8e3), (6, 63e3, 63e3)]
        {
            let failed = VercelFailedAttempt { attempt, retry_after_ms: Some(delay_ms), ..BLIP };
            assert_eq!(decide(9, failed), RetryAfter { wait_ms });
        }
    }

    #[test]
    fn the_count_is_checked_before_the_error() {
        let refusal = |attempt| decide(2, VercelFailedAttempt { attempt, is_retryable: false, ..BLIP });
        assert_eq!([1, 2, 3].map(refusal), [Rethrow, Wrap(GiveUp::NotRetryable), Wrap(GiveUp::Exhausted)]);
    }

    #[test]
    fn nothing_is_wrapped_after_an_abort_or_with_no_retries() {
        assert_eq!(decide(2, VercelFailedAttempt { attempt: 3, is_abort: true, ..BLIP }), Rethrow);
        assert_eq!(decide(0, BLIP), Rethrow);
    }
}
