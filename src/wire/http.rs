//! A request as plain data.

/// Header names in lower case, with their values, in the order first set.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Headers(Vec<(String, String)>);

impl Headers {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.iter().find(|(known, _)| *known == name).map(|(_, value)| value)
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.remove(name);
        self.0.push((name.to_ascii_lowercase(), value.to_owned()));
    }

    pub fn remove(&mut self, name: &str) {
        self.0.retain(|(known, _)| !known.eq_ignore_ascii_case(name));
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }
}

/// An absolute URL in the normal form that the platform's `URL` gives.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Url {
    /// `http` or `https`.
    pub scheme: String,
    /// With the port, unless that is the scheme's default.
    pub host: String,
    /// Percent-encoded, and starting with a slash.
    pub path: String,
    /// Percent-encoded, without the question mark.
    pub query: String,
}

impl Url {
    /// Appends a protocol's path, and its query if it has one.
    ///
    /// People paste a base URL with a trailing slash, with the API's version, or with the whole path already on it.
    pub fn join(&self, target: &str) -> Url {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let base = self.path.trim_end_matches('/');
        let (base, path) = match (split_at_version(base), split_at_version(path)) {
            (Some((versioned, pasted)), Some((_, rest))) if starts_with_segments(rest, pasted) => (versioned, rest),
            _ => (base.strip_suffix(path).unwrap_or(base), path),
        };
        let separator = if self.query.is_empty() || query.is_empty() { "" } else { "&" };
        Url { path: [base, path].concat(), query: [&self.query, separator, query].concat(), ..self.clone() }
    }

    pub fn origin(&self) -> String {
        [&self.scheme, "://", &self.host].concat()
    }

    /// Whether the host is this machine, which can be reached offline.
    pub fn is_loopback(&self) -> bool {
        let name = self.host.split(':').next().unwrap_or_default();
        let is_address = name.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
        name.rsplit('.').next() == Some("localhost")
            || is_address && name.starts_with("127.")
            || self.host.starts_with("[::1]")
    }

    /// The URL for errors and logs: a query may hold a key.
    pub fn without_query(&self) -> String {
        self.origin() + &self.path
    }

    pub fn href(&self) -> String {
        let separator = if self.query.is_empty() { "" } else { "?" };
        [&self.without_query(), separator, &self.query].concat()
    }
}

/// A POST, ready to send with its body.
#[derive(Clone, Debug, Default)]
pub struct HttpRequest {
    pub url: Url,
    pub headers: Headers,
    /// The SHA-256 of the body, where a signature needs it.
    pub body_digest: Vec<u8>,
}

/// Encodes all but RFC 3986's unreserved characters, so the result is one path segment or one query value.
/// Splits a path after its last segment that is an API's version.
fn split_at_version(path: &str) -> Option<(&str, &str)> {
    let mut head = path;
    loop {
        let (earlier, segment) = head.rsplit_once('/')?;
        if matches!(segment, "v1" | "v1alpha" | "v1beta" | "v1beta1") {
            return path.split_at_checked(head.len());
        }
        head = earlier;
    }
}

fn starts_with_segments(path: &str, start: &str) -> bool {
    path.strip_prefix(start).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

pub fn percent_encode(text: &str) -> String {
    percent_encode_bytes(text.as_bytes())
}

pub fn percent_decode(text: &str) -> String {
    String::from_utf8_lossy(&percent_decode_bytes(text)).into_owned()
}

pub(super) fn percent_decode_bytes(component: &str) -> Vec<u8> {
    let digit = |at: Option<&u8>| char::from(*at?).to_digit(16);
    let (mut rest, mut decoded) = (component.as_bytes(), Vec::new());
    while let Some(byte) = rest.split_off_first() {
        decoded.push(match (byte, digit(rest.first()), digit(rest.get(1))) {
            (b'%', Some(high), Some(low)) => {
                rest = rest.get(2..).unwrap_or_default();
                (high * 16 + low) as u8
            }
            (b'+', ..) => b' ',
            _ => *byte,
        });
    }
    decoded
}

pub(super) fn percent_encode_bytes(bytes: &[u8]) -> String {
    let mut encoded = String::with_capacity(bytes.len());
    for &byte in bytes {
        if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) {
            encoded.push(char::from(byte));
        } else {
            encoded.push_str(&format!("%{byte:02X}"));
        }
    }
    encoded
}

#[cfg(test)]
mod tests {
    use super::*;

    fn joined(path: &str, query: &str, target: &str) -> String {
        Url { scheme: "https".into(), host: "a.test".into(), path: path.into(), query: query.into() }
            .join(target)
            .href()
    }

    #[test]
    fn a_base_url_works_as_people_paste_it() {
        for base in ["/v1", "/v1/", "/v1//", "/v1/chat/completions", "/v1/chat/completions/"] {
            assert_eq!(joined(base, "", "/chat/completions"), "https://a.test/v1/chat/completions");
        }
        for base in ["/", "/v1", "/v1/", "/v1/messages"] {
            assert_eq!(joined(base, "", "/v1/messages"), "https://a.test/v1/messages");
        }
    }

    #[test]
    fn a_pasted_version_is_kept_and_not_repeated() {
        for (base, version) in [("/v1", "v1"), ("/v1beta/models/", "v1beta"), ("/v1/models/m:go", "v1")] {
            assert_eq!(joined(base, "", "/v1beta/models/m:go"), format!("https://a.test/{version}/models/m:go"));
        }
        assert_eq!(joined("/v1/me/gateway", "", "/v1/messages"), "https://a.test/v1/me/gateway/v1/messages");
    }

    #[test]
    fn a_base_path_that_only_resembles_the_protocols_is_kept() {
        assert_eq!(joined("/api/model", "", "/model/m/converse"), "https://a.test/api/model/model/m/converse");
        assert_eq!(joined("/dev1", "", "/v1/messages"), "https://a.test/dev1/v1/messages");
    }

    #[test]
    fn both_queries_are_kept() {
        assert_eq!(joined("/", "a=1", "/m:go?alt=sse"), "https://a.test/m:go?a=1&alt=sse");
    }

    #[test]
    fn an_encoded_segment_cannot_leave_its_place() {
        assert_eq!(percent_encode("a:b/../é?#"), "a%3Ab%2F..%2F%C3%A9%3F%23");
    }
}
