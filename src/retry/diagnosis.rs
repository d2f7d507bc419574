//! Why `fetch` failed, as far as a page can find out, and how to say so.
//!
//! CORS, a dead host and a blip all throw the same `TypeError`. Three keyless requests tell some of them apart, but
//! nothing tells missing CORS headers from a gateway that fails without them, so each text claims only what was seen.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Diagnosis {
    Cors,
    HeaderBlocked,
    ReplyHidden,
    Unreachable,
    Offline,
    Csp,
}

/// When in a model call a diagnosis is wanted.
#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    /// One failure is probably a blip, and is worth no probes.
    FirstFailure,
    /// The attempt before this one failed too.
    Failure,
    GivingUp,
}

/// Which probes got a response.
#[derive(Clone, Copy)]
pub struct ProbeResults {
    /// With CORS, and the real request's header names.
    pub twin: bool,
    /// With CORS, and only a content type.
    pub control: bool,
    /// Without CORS: any HTTP response counts.
    pub reach: bool,
}

impl ProbeResults {
    pub fn diagnosis(self) -> Diagnosis {
        match self {
            ProbeResults { twin: true, .. } => Diagnosis::ReplyHidden,
            ProbeResults { control: true, .. } => Diagnosis::HeaderBlocked,
            ProbeResults { reach: true, .. } => Diagnosis::Cors,
            _ => Diagnosis::Unreachable,
        }
    }
}

/// What is known about a failed request besides its diagnosis.
#[derive(Default)]
pub struct DiagnosisFacts {
    /// The endpoint's origin, if it is known.
    pub origin: Option<String>,
    /// The page's origin, if this is a page.
    pub page: Option<String>,
    pub header_names: Vec<String>,
    pub has_answered: bool,
}

strings!(Diagnosis {
    Cors = "cors",
    HeaderBlocked = "header-blocked",
    ReplyHidden = "reply-hidden",
    Unreachable = "unreachable",
    Offline = "offline",
    Csp = "csp",
});

impl DiagnosisFacts {
    /// Not on a server, nor within the page's own origin.
    pub fn may_need_cors(&self) -> bool {
        self.page.is_some() && self.page != self.origin
    }

    /// What was seen, what probably causes it, and what to do.
    pub fn advice(&self, diagnosis: Option<Diagnosis>) -> String {
        let origin = self.origin.as_deref().unwrap_or("the model's endpoint");
        let page = self.page.as_deref().unwrap_or_default();
        let is_mixed_content = page.starts_with("https:") && origin.starts_with("http:");
        let if_cors = |words| if self.may_need_cors() { words } else { "" };
        match diagnosis {
            Some(Diagnosis::Cors) => format!(
                "A server answers at {origin}, but this page may not read its replies. Probably CORS is not set up \
                 there; a wrong key or a failing gateway can look the same. Have the server allow the origin {page}, \
                 or call it through a proxy on that origin."
            ),
            Some(Diagnosis::HeaderBlocked) => format!(
                "{origin} lets this page in, but not with the request's headers ({}), so its CORS rules probably \
                 refuse one of them. Add it to the server's Access-Control-Allow-Headers, or stop sending it.",
                self.header_names.join(", ")
            ),
            Some(Diagnosis::ReplyHidden) => format!(
                "{origin} answers a request with no key, but its reply to this one was lost, or hidden for lack of \
                 CORS headers. Most often that is a rejected key: check the key."
            ),
            Some(Diagnosis::Unreachable) if is_mixed_content => format!(
                "{origin} is unreachable, and browsers may keep an https page from calling a plain http URL. Check \
                 that the server is running, and serve it over https."
            ),
            Some(Diagnosis::Unreachable) => format!(
                "{origin} is unreachable: no answer came from there. Check the URL and its port, that the server is \
                 running, and its certificate.{}",
                // With a Cross-Origin-Resource-Policy, a live server fails every probe.
                if_cors(" If those are right, check its CORS headers.")
            ),
            Some(Diagnosis::Offline) => "The browser says that it is offline. Check the connection.".to_owned(),
            Some(Diagnosis::Csp) => format!(
                "The page's Content Security Policy (CSP) blocked the request. Add {origin} to its connect-src."
            ),
            None if self.has_answered => format!(
                "No response came from {origin}, which has answered before. It may be down{}.",
                if_cors(", or hiding an error such as an expired key for lack of CORS headers")
            ),
            None if !self.may_need_cors() => {
                format!("No response has come from {origin}. Likely causes are a wrong URL and a server that is down.")
            }
            None => format!(
                "No response has come from {origin}. Likely causes are CORS, a Content Security Policy (CSP), a wrong \
                 URL or key, and a server that is down; the browser's console may say which."
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_demanding_probe_that_got_through_decides() {
        let read = |twin, control, reach| ProbeResults { twin, control, reach }.diagnosis();
        assert_eq!(read(true, true, true), Diagnosis::ReplyHidden);
        // A Cross-Origin-Resource-Policy fails the probe that has no CORS, though the server is there.
        assert_eq!(read(true, true, false), Diagnosis::ReplyHidden);
        assert_eq!(read(false, true, true), Diagnosis::HeaderBlocked);
        assert_eq!(read(false, false, true), Diagnosis::Cors);
        assert_eq!(read(false, false, false), Diagnosis::Unreachable);
    }

    #[test]
    fn cors_is_blamed_only_where_it_applies() {
        for (diagnosis, has_answered) in [(None, false), (None, true), (Some(Diagnosis::Unreachable), false)] {
            let blames_cors = |page: Option<&str>| {
                let (origin, page) = (Some("https://api.test".into()), page.map(String::from));
                DiagnosisFacts { origin, page, has_answered, ..DiagnosisFacts::default() }
                    .advice(diagnosis)
                    .contains("CORS")
            };
            assert!(blames_cors(Some("https://app.test")));
            assert!(!blames_cors(Some("https://api.test")));
            assert!(!blames_cors(None));
        }
    }

    #[test]
    fn only_an_https_page_is_told_of_mixed_content() {
        let advice = |page: &str| {
            let facts = DiagnosisFacts {
                origin: Some("http://box:8080".into()),
                page: Some(page.into()),
                ..DiagnosisFacts::default()
            };
            facts.advice(Some(Diagnosis::Unreachable))
        };
        assert!(advice("https://app.test").contains("plain http"));
        assert!(!advice("http://app.test").contains("plain http"));
    }
}
