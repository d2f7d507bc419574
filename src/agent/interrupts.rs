//! Which answers to interrupts are taken. The interrupts themselves are held by the run's checkpoint.

/// Where an interrupt stands. Answers are JSON text.
pub enum Standing<'a> {
    /// It was never raised, or its call has finished.
    Unknown,
    Open,
    Answered(&'a str),
}

/// Why `answer` cannot be taken, if it cannot.
pub fn objection_to(answer: &str, standing: Standing) -> Option<&'static str> {
    match standing {
        Standing::Unknown => Some("no interrupt found: it may have been answered"),
        // The same answer again is only a retry of a run that failed.
        Standing::Answered(earlier) if earlier != answer => Some("it has been answered already, and in another way"),
        Standing::Open | Standing::Answered(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_can_be_given_again_but_not_changed() {
        let standings = [Standing::Open, Standing::Answered("true"), Standing::Answered("false"), Standing::Unknown];
        assert_eq!(standings.map(|standing| objection_to("true", standing).is_none()), [true, true, false, false]);
    }
}
