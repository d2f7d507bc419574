//! Tells a network failure from an abort and from a bug. In JavaScript, the first and the last are both a `TypeError`.

use crate::failure::{Class, NetworkKind};

/// How engines word a failure before the headers, in lower case.
const CONNECT_WORDINGS: [&str; 10] = [
    "failed to fetch",                                // Chromium
    "networkerror when attempting to fetch resource", // Firefox
    "load failed",                                    // WebKit, for a failed read too
    "the internet connection appears to be offline",  // Safari 16
    "fetch failed",                                   // Node
    "network request failed",                         // React Native
    "network request timed out",                      // React Native
    "network connection lost",                        // Cloudflare Workers
    "error sending request*",                         // Deno
    "unable to connect*",                             // Bun
];

/// How engines word a failure in the body.
const READ_WORDINGS: [&str; 5] = [
    "network error",                                  // Chromium
    "error in input stream",                          // Firefox
    "terminated",                                     // Node
    "error reading a body from connection*",          // Deno
    "the socket connection was closed unexpectedly*", // Bun
];

/// An error, or one of its causes.
pub struct ErrorOutline {
    pub name: String,
    pub message: String,
}

#[derive(Clone, Copy)]
pub struct Place {
    /// The platform's own `fetch` or `read` threw, on a request that we checked. Users' code has other `TypeError`s.
    pub is_platform: bool,
    /// The reply had begun.
    pub is_mid_reply: bool,
}

/// Classifies an error, given with its causes, outermost first. The caller has ruled out its own abort.
pub fn recognise(chain: &[ErrorOutline], place: Place) -> Class {
    if chain.iter().any(|thrown| matches!(thrown.name.as_str(), "AbortError" | "TimeoutError")) {
        return Class::Other;
    }
    let mut type_errors = chain.iter().filter(|thrown| thrown.name == "TypeError");
    let says = |wordings: &[&str]| type_errors.clone().any(|thrown| is_worded(&thrown.message, wordings));
    let (in_read, in_connect) = (says(&READ_WORDINGS), says(&CONNECT_WORDINGS));
    if !(in_read || in_connect || place.is_platform && type_errors.next().is_some()) {
        Class::Other
    } else if in_read || place.is_mid_reply {
        Class::Network(NetworkKind::Dropped)
    } else {
        Class::Network(NetworkKind::Connect)
    }
}

/// A wording that ends in a star matches as a prefix.
fn is_worded(message: &str, wordings: &[&str]) -> bool {
    let message = message.to_ascii_lowercase();
    // Sentry adds the host in brackets.
    let bare = message.strip_suffix(')').and_then(|rest| rest.rsplit_once('(')).map_or(&*message, |(bare, _)| bare);
    let bare = bare.trim_ascii().trim_end_matches('.');
    wordings.iter().any(|wording| wording.strip_suffix('*').map_or(bare == *wording, |start| bare.starts_with(start)))
}

#[cfg(test)]
mod tests {
    use super::*;

    const USERS: Place = Place { is_platform: false, is_mid_reply: false };
    const CONNECT: Class = Class::Network(NetworkKind::Connect);
    const DROPPED: Class = Class::Network(NetworkKind::Dropped);

    fn class(chain: &[(&str, &str)], place: Place) -> Class {
        let thrown = |(name, message): &(&str, &str)| ErrorOutline { name: (*name).into(), message: (*message).into() };
        recognise(&chain.iter().map(thrown).collect::<Vec<_>>(), place)
    }

    #[test]
    fn engines_wordings_are_known_with_or_without_a_host() {
        for (message, expected) in [
            ("Failed to fetch", CONNECT),
            ("NetworkError when attempting to fetch resource.", CONNECT),
            ("Load failed", CONNECT),
            ("fetch failed", CONNECT),
            ("error sending request for url (https://a.test/)", CONNECT),
            ("network error", DROPPED),
            ("Error in input stream", DROPPED),
            ("terminated", DROPPED),
        ] {
            assert_eq!(class(&[("TypeError", message)], USERS), expected, "{message}");
            assert_eq!(class(&[("Error", "outer"), ("TypeError", &format!("{message} (a.test:1)"))], USERS), expected);
        }
        assert_eq!(class(&[("TypeError", "Load failed")], Place { is_mid_reply: true, ..USERS }), DROPPED);
    }

    #[test]
    fn a_bug_is_no_network_failure() {
        for message in ["x is not a function", "Failed to fetch dynamically imported module: /a.js", "not terminated"] {
            assert_eq!(class(&[("TypeError", message)], USERS), Class::Other, "{message}");
        }
        assert_eq!(class(&[("Error", "Failed to fetch")], USERS), Class::Other);
    }

    #[test]
    fn the_platforms_type_errors_need_no_known_wording() {
        let platform = Place { is_platform: true, ..USERS };
        assert_eq!(class(&[("TypeError", "new words")], platform), CONNECT);
        assert_eq!(class(&[("RangeError", "new words")], platform), Class::Other);
    }

    #[test]
    fn an_abort_is_never_a_network_failure() {
        for name in ["AbortError", "TimeoutError"] {
            assert_eq!(class(&[(name, "stopped"), ("TypeError", "Failed to fetch")], USERS), Class::Other);
        }
    }
}
