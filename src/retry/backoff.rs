//! How long to wait before an attempt.

#[derive(Clone, Copy, Debug)]
pub struct Backoff {
    pub growth: Growth,
    pub base_ms: f64,
    /// Applied before the jitter.
    pub max_ms: f64,
    pub jitter: Jitter,
}

#[derive(Clone, Copy, Debug)]
pub enum Growth {
    Linear,
    Exponential { multiplier: f64 },
}

/// How a delay `d` is spread, so that clients which failed together do not return together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Jitter {
    None,
    /// From 0 to `d`.
    Full,
    /// From half of `d` to `d`.
    Equal,
    /// From the base to three times the last delay.
    Decorrelated,
}

strings!(Jitter { None = "none", Full = "full", Equal = "equal", Decorrelated = "decorrelated", });

impl Backoff {
    /// The wait after the failure of `attempt`, counted from 1. `random` is in `0..1`.
    pub fn delay_ms(&self, attempt: u32, last_delay_ms: Option<f64>, random: f64) -> f64 {
        let factor = match self.growth {
            Growth::Linear => f64::from(attempt),
            Growth::Exponential { multiplier } => {
                multiplier.powi(i32::try_from(attempt.saturating_sub(1)).unwrap_or(i32::MAX)).min(f64::MAX)
            }
        };
        let delay = (self.base_ms * factor).min(self.max_ms);
        let (low, high) = match (self.jitter, last_delay_ms) {
            (Jitter::None, _) => (delay, delay),
            (Jitter::Equal, _) => (delay / 2.0, delay),
            (Jitter::Decorrelated, Some(last)) => (self.base_ms, (3.0 * last).min(self.max_ms).max(self.base_ms)),
            (Jitter::Full | Jitter::Decorrelated, _) => (0.0, delay),
        };
        low + random * (high - low)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn doubling(jitter: Jitter) -> Backoff {
        Backoff { growth: Growth::Exponential { multiplier: 2.0 }, base_ms: 1000.0, max_ms: 5000.0, jitter }
    }

    #[test]
    fn delays_grow_until_the_cap() {
        let delays = |backoff: Backoff| [1, 2, 3, 4, u32::MAX].map(|attempt| backoff.delay_ms(attempt, None, 0.5));
        assert_eq!(delays(doubling(Jitter::None)), [1000.0, 2000.0, 4000.0, 5000.0, 5000.0]);
        let linear = Backoff { growth: Growth::Linear, ..doubling(Jitter::None) };
        assert_eq!(delays(linear), [1000.0, 2000.0, 3000.0, 4000.0, 5000.0]);
        assert_eq!(delays(Backoff { base_ms: 0.0, ..doubling(Jitter::None) }), [0.0; 5]);
    }

    #[test]
    fn each_jitter_spreads_the_capped_delay() {
        let range = |jitter, last| [0.0, 1.0].map(|random| doubling(jitter).delay_ms(9, last, random));
        assert_eq!(range(Jitter::Full, None), [0.0, 5000.0]);
        assert_eq!(range(Jitter::Equal, None), [2500.0, 5000.0]);
        assert_eq!(range(Jitter::Decorrelated, None), [0.0, 5000.0]);
        assert_eq!(range(Jitter::Decorrelated, Some(1200.0)), [1000.0, 3600.0]);
        assert_eq!(range(Jitter::Decorrelated, Some(4000.0)), [1000.0, 5000.0]);
    }
}
