//! What became of an action whose page ended before it had a result.

/// What the page that ended saw, and how the next one in its tab came.
#[derive(Clone, Copy)]
pub struct Arrival<'a> {
    /// `navigate`, `reload` or `back_forward`, as the browser says. Empty if the action left no word in this tab.
    pub kind: &'a str,
    /// How many navigations began after the action. Safari on a phone tells of none.
    pub starts: u32,
    /// The action was known to lead somewhere.
    pub had_destination: bool,
    /// The page is at another path than the one that ended.
    pub has_moved: bool,
    /// It is at the destination, or came by a link or a redirect, and so not from the address bar.
    pub is_expected: bool,
    /// Its HTTP status, or zero if the browser does not say.
    pub status: u32,
}

impl Arrival<'_> {
    /// What the model is told in place of a success. No answer means "not done", since a request may have left.
    pub fn doubt(&self) -> Option<String> {
        let was_only_start = self.starts == 1 || self.starts == 0 && self.had_destination;
        let cause = match self.kind {
            // A reload is of the page that is shown, so at another path that page had come.
            "reload" if !(was_only_start && self.has_moved) => "The page was reloaded",
            "back_forward" => "The user went back or forward",
            "navigate" | "reload" if !(was_only_start && self.is_expected) => "Another page was opened",
            "navigate" | "reload" if self.status >= 400 => "The site answered with an error page",
            "navigate" | "reload" => return None,
            _ => "The run was cut off",
        };
        Some(
            [cause, " during this action, so its outcome is unknown. Find out if it took effect before you repeat it."]
                .concat(),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOADED: Arrival =
        Arrival { kind: "navigate", starts: 1, had_destination: true, has_moved: true, is_expected: true, status: 200 };

    #[test]
    fn only_the_page_that_the_action_loaded_is_a_success() {
        for arrival in [
            LOADED,
            Arrival { has_moved: false, ..LOADED },
            Arrival { had_destination: false, ..LOADED },
            Arrival { starts: 0, status: 0, ..LOADED },
            Arrival { kind: "reload", ..LOADED },
        ] {
            assert_eq!(arrival.doubt(), None);
        }
        for (arrival, cause) in [
            (Arrival { kind: "reload", has_moved: false, ..LOADED }, "reloaded"),
            (Arrival { kind: "reload", starts: 2, ..LOADED }, "reloaded"),
            (Arrival { kind: "back_forward", ..LOADED }, "went back"),
            (Arrival { starts: 2, ..LOADED }, "Another page"),
            (Arrival { starts: 0, had_destination: false, ..LOADED }, "Another page"),
            (Arrival { is_expected: false, ..LOADED }, "Another page"),
            (Arrival { status: 502, ..LOADED }, "error page"),
            (Arrival { kind: "", ..LOADED }, "cut off"),
        ] {
            assert!(arrival.doubt().is_some_and(|doubt| doubt.contains(cause)), "{cause}");
        }
    }
}
