//! What became of an action whose page ended before it had a result.

/// What the page that ended saw, and how the next one in its tab came.
#[derive(Clone, Copy, Debug)]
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
    /// Whether the action itself loaded this page, and the site took it well.
    pub fn proves_load(&self) -> bool {
        let was_only_start = self.starts == 1 || self.starts == 0 && self.had_destination;
        // A reload is of the page that is shown, so at another path that page had come.
        let has_come = self.kind == "navigate" || self.kind == "reload" && self.has_moved;
        was_only_start && has_come && self.is_expected && self.status < 400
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
            assert!(arrival.proves_load(), "{arrival:?}");
        }
        for arrival in [
            Arrival { kind: "reload", has_moved: false, ..LOADED },
            Arrival { kind: "reload", starts: 2, ..LOADED },
            Arrival { kind: "back_forward", ..LOADED },
            Arrival { starts: 2, ..LOADED },
            Arrival { starts: 0, had_destination: false, ..LOADED },
            Arrival { is_expected: false, ..LOADED },
            Arrival { status: 502, ..LOADED },
            Arrival { kind: "", ..LOADED },
        ] {
            assert!(!arrival.proves_load(), "{arrival:?}");
        }
    }
}
