//! Which answers to interrupts are taken. The interrupts themselves are held by the run's checkpoint.

/// Where an interrupt stands. Answers are JSON text.
pub enum InterruptState<'a> {
    /// It was never raised, or its call has finished.
    Unknown,
    Open,
    Answered(&'a str),
}

/// Why `answer` cannot be taken, if it cannot.
pub fn objection_to(answer: &str, state: InterruptState) -> Option<&'static str> {
    match state {
        InterruptState::Unknown => Some("no interrupt found: it may have been answered"),
        // The same answer again is only a retry of a run that failed.
        InterruptState::Answered(earlier) if earlier != answer => {
            Some("it has been answered already, and in another way")
        }
        InterruptState::Open | InterruptState::Answered(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_can_be_given_again_but_not_changed() {
        let states = [
            InterruptState::Open,
            InterruptState::Answered("true"),
            InterruptState::Answered("false"),
            InterruptState::Unknown,
        ];
        assert_eq!(states.map(|state| objection_to("true", state).is_none()), [true, true, false, false]);
    }
}
