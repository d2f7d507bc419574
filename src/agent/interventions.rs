//! What the answers of intervention handlers add up to.
//!
//! Handlers are asked in order, and each answer gets a [`Ruling`] before the next is asked. A denial ends the round.
//! Otherwise the guidance that was collected is delivered together, by [`deliver_guidance`].

use crate::json::Json;

#[cfg(test)]
mod tests;

/// A point in the loop at which handlers are asked.
#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    BeforeInvocation,
    BeforeModelCall,
    AfterModelCall,
    BeforeToolCall,
    AfterToolCall,
}

// By the name of the handler's method.
strings!(Stage {
    BeforeInvocation = "beforeInvocation",
    BeforeModelCall = "beforeModelCall",
    AfterModelCall = "afterModelCall",
    BeforeToolCall = "beforeToolCall",
    AfterToolCall = "afterToolCall",
});

impl Stage {
    fn can_deny(self) -> bool {
        !matches!(self, Stage::AfterModelCall | Stage::AfterToolCall)
    }
}

/// What a handler wants done when it throws.
#[derive(Clone, Copy, PartialEq)]
pub enum OnError {
    Throw,
    Deny,
    Proceed,
}

strings!(OnError { Throw = "throw", Deny = "deny", Proceed = "proceed", });

pub enum HandlerOutcome<'a> {
    Proceed,
    Deny(&'a str),
    Guide(&'a str),
    Transform,
    Confirm,
    /// A person has responded to the handler's prompt.
    Confirmed {
        prompt: &'a str,
        is_approved: bool,
    },
    /// The handler, or its transform, threw an error with this message.
    Threw(&'a str),
    /// The handler returned this, which is not an action.
    Invalid(&'a str),
}

#[cfg_attr(test, derive(Debug, PartialEq))]
pub enum Ruling {
    Continue,
    /// Log this, and continue.
    Warn(String),
    /// Run the handler's transform, and continue.
    Apply,
    /// Get a person's response, pausing if there is none yet, and have that ruled on.
    Ask,
    /// Collect this line of guidance, and continue.
    Collect(String),
    /// Cancel the step with this text, and ask no further handler.
    Cancel(String),
    /// Fail the invocation with the handler's own error.
    Rethrow,
    /// Fail the invocation with this message.
    Fail(String),
}

pub fn rule(stage: Stage, handler: &str, on_error: OnError, answer: &HandlerOutcome) -> Ruling {
    let warn = |what: &str| Ruling::Warn(format!("handler=<{handler}>, event=<{}> | {what}", stage.name()));
    let deny = |reason: &str| match stage.can_deny() {
        true => Ruling::Cancel(format!("DENIED: {reason}")),
        false => warn("deny has no effect"),
    };
    match answer {
        HandlerOutcome::Proceed => Ruling::Continue,
        HandlerOutcome::Transform => Ruling::Apply,
        HandlerOutcome::Confirm if stage == Stage::BeforeToolCall => Ruling::Ask,
        HandlerOutcome::Confirm => warn("confirm has no effect"),
        HandlerOutcome::Confirmed { is_approved: true, .. } => Ruling::Continue,
        HandlerOutcome::Confirmed { prompt, .. } => Ruling::Cancel(format!("CONFIRMATION_FAILED: {prompt}")),
        HandlerOutcome::Deny(reason) => deny(reason),
        HandlerOutcome::Guide(_) if stage == Stage::AfterToolCall => warn("guide has no effect"),
        HandlerOutcome::Guide(feedback) => Ruling::Collect(format!("[{handler}] {feedback}")),
        HandlerOutcome::Threw(message) => match on_error {
            OnError::Throw => Ruling::Rethrow,
            // The step is over, so the only way to keep its output from getting past the guard is to stop.
            OnError::Deny if !stage.can_deny() => Ruling::Rethrow,
            OnError::Deny => deny(&format!("Handler threw: {message}")),
            OnError::Proceed => warn(&format!("proceeding, though the handler threw: {message}")),
        },
        // A forgotten `return` must not read as consent, whatever `onError` says.
        HandlerOutcome::Invalid(returned) => Ruling::Fail(format!(
            "Intervention handler '{handler}': {} must return proceed(), deny(), guide(), confirm() or transform() from \
             InterventionActions, but returned {returned}",
            stage.name()
        )),
    }
}

/// Whether a response, as a person may type it, is this word or its first letter.
pub fn says(response: &Json, word: &str) -> bool {
    let typed = response.decoded();
    [word.get(..1), Some(word)].into_iter().flatten().any(|form| typed.trim().eq_ignore_ascii_case(form))
}

/// The default reading of a response to `confirm`. Whatever is not clearly a yes is a no.
pub fn approves(response: &Json) -> bool {
    response.is_true() || says(response, "yes")
}

/// What `HumanInTheLoop`'s lists say of a tool.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    /// Ask, whatever a classifier says, and never trust it.
    AlwaysAsk,
    Free,
    Unlisted,
}

pub fn standing(tool: &str, allowed: &[Json], trusted: &[Json]) -> Standing {
    let lists = |names: &[Json], wanted: &str| names.iter().any(|name| name.decoded().trim() == wanted);
    if lists(allowed, &["!", tool].concat()) {
        Standing::AlwaysAsk
    } else if lists(allowed, "*") || lists(allowed, tool) || lists(trusted, tool) {
        Standing::Free
    } else {
        Standing::Unlisted
    }
}

/// How guidance reaches the model.
#[cfg_attr(test, derive(Debug, PartialEq))]
pub enum Delivery {
    /// In place of the step, which is cancelled with this text.
    Cancel(String),
    /// As a user message. With `retry`, the reply that prompted it is dropped and the model is asked again.
    Tell { text: String, retry: bool },
}

pub fn deliver_guidance(stage: Stage, lines: &[String]) -> Delivery {
    let text = lines.join("\n");
    match stage {
        Stage::BeforeModelCall | Stage::AfterModelCall => {
            Delivery::Tell { text, retry: stage == Stage::AfterModelCall }
        }
        _ => Delivery::Cancel(format!("GUIDANCE: {text}")),
    }
}
