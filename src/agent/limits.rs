//! Budgets for one invocation.

use crate::conversation::Usage;

#[derive(Clone, Copy, Default)]
pub struct InvocationLimits {
    pub turns: Option<f64>,
    pub total_tokens: Option<f64>,
    pub output_tokens: Option<f64>,
}

#[derive(Default)]
pub struct Spent {
    pub turns: f64,
    total_tokens: f64,
    output_tokens: f64,
}

impl Spent {
    pub fn add(&mut self, usage: &Usage) {
        self.total_tokens += usage.total as f64;
        self.output_tokens += usage.output as f64;
    }
}

impl InvocationLimits {
    /// The stop reason of the first limit that has been reached.
    pub fn reached(&self, spent: &Spent) -> Option<&'static str> {
        let budgets = [
            (self.turns, spent.turns, "limitTurns"),
            (self.total_tokens, spent.total_tokens, "limitTotalTokens"),
            (self.output_tokens, spent.output_tokens, "limitOutputTokens"),
        ];
        budgets.into_iter().find(|(limit, spent, _)| limit.is_some_and(|limit| *spent >= limit)).map(|(.., stop)| stop)
    }
}
