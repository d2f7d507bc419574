//! How long a server may stay silent before its reply is given up.
//!
//! Healthy models go silent for minutes while they think, write a tool's input or run a tool of their own, and a false
//! stall is paid for twice. Between two words they hardly ever do: that is what a dead connection looks like.

const DEFAULT_MS: f64 = 600e3;
const FIRST_MID_TEXT_MS: f64 = 45e3;
/// So that a server which really is that slow finishes in the end.
const GROWTH: f64 = 4.0;

#[derive(Clone, Copy, Default)]
pub struct StallPolicy {
    /// The model's `stallTimeoutMs`.
    pub timeout_ms: Option<f64>,
    /// How many attempts at this model call have stalled.
    pub earlier_stalls: u32,
}

impl StallPolicy {
    pub fn limit_ms(self, is_mid_text: bool) -> f64 {
        match self.timeout_ms {
            Some(ms) => ms,
            None if is_mid_text => {
                (0..self.earlier_stalls).fold(FIRST_MID_TEXT_MS, |ms, _| (ms * GROWTH).min(DEFAULT_MS))
            }
            None => DEFAULT_MS,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limits(timeout_ms: Option<f64>, is_mid_text: bool) -> [f64; 4] {
        [0, 1, 2, 1000].map(|earlier_stalls| StallPolicy { timeout_ms, earlier_stalls }.limit_ms(is_mid_text))
    }

    #[test]
    fn silence_in_mid_text_gets_longer_with_each_stall() {
        assert_eq!(limits(None, true), [45e3, 180e3, 600e3, 600e3]);
    }

    #[test]
    fn any_other_silence_gets_the_long_limit() {
        assert_eq!(limits(None, false), [600e3; 4]);
    }

    #[test]
    fn the_option_holds_for_every_silence() {
        for ms in [1e3, 600e3, 900e3] {
            assert_eq!([limits(Some(ms), true), limits(Some(ms), false)], [[ms; 4]; 2]);
        }
    }
}
