//! AWS Signature Version 4, for a POST.

#[cfg(test)]
mod tests;

use hmac_sha256::{HMAC, Hash};

use super::HttpRequest;
use super::date::timestamp;
use super::http::{percent_decode_bytes, percent_encode_bytes};

const ALGORITHM: &str = "AWS4-HMAC-SHA256";

/// In the order that the signature wants. A proxy or the browser may change any other header on the way.
const SIGNED_HEADERS: [&str; 5] = ["content-type", "host", "x-amz-date", "x-amz-security-token", "x-amz-user-agent"];

/// SHA-256, behind a trait so that only an app which signs has the code.
pub trait BodyHasher {
    fn update(&mut self, bytes: &[u8]);
    fn finish(self: Box<Self>) -> Vec<u8>;
}

impl BodyHasher for Hash {
    fn update(&mut self, bytes: &[u8]) {
        Hash::update(self, bytes);
    }

    fn finish(self: Box<Self>) -> Vec<u8> {
        self.finalize().to_vec()
    }
}

pub fn body_hasher() -> Box<dyn BodyHasher> {
    Box::new(Hash::new())
}

pub struct Signer<'a> {
    pub access_key_id: &'a str,
    pub secret_access_key: &'a str,
    pub session_token: Option<&'a str>,
    pub region: &'a str,
    pub service: &'a str,
}

impl Signer<'_> {
    /// Sets `authorization`, and the headers that it vouches for.
    pub fn sign(&self, request: &mut HttpRequest, now_ms: u64) {
        let time = timestamp(now_ms);
        request.headers.set("x-amz-date", &time);
        if let Some(token) = self.session_token {
            request.headers.set("x-amz-security-token", token);
        }

        let (mut names, mut headers) = (Vec::new(), String::new());
        for name in SIGNED_HEADERS {
            // A page cannot set the host header: the browser takes it from the URL.
            let value = if name == "host" { Some(request.url.host.as_str()) } else { request.headers.get(name) };
            if let Some(value) = value {
                names.push(name);
                headers.push_str(&[name, ":", value, "\n"].concat());
            }
        }
        let names = names.join(";");
        let (path, query) = (canonical_path(&request.url.path), canonical_query(&request.url.query));
        let canonical_request = ["POST", &path, &query, &headers, &names, &hex(&request.body_digest)].join("\n");

        let scope = [time.get(..8).unwrap_or_default(), self.region, self.service, "aws4_request"];
        let credential_scope = scope.join("/");
        let statement = [ALGORITHM, &time, &credential_scope, &digest(&canonical_request)].join("\n");
        // Each part of the scope narrows the key, and the last key signs the statement.
        let secret = ["AWS4", self.secret_access_key].concat().into_bytes();
        let parts = scope.into_iter().chain([statement.as_str()]);
        let signature = hex(&parts.fold(secret, |key, part| HMAC::mac(part, key).to_vec()));

        let id = self.access_key_id;
        request.headers.set(
            "authorization",
            &format!("{ALGORITHM} Credential={id}/{credential_scope}, SignedHeaders={names}, Signature={signature}"),
        );
    }
}

/// The path as it is sent, encoded once more, and without empty segments.
fn canonical_path(path: &str) -> String {
    let mut canonical = String::new();
    for segment in path.split_inclusive('/').filter(|segment| *segment != "/") {
        canonical.push_str(&percent_encode_bytes(segment.trim_end_matches('/').as_bytes()));
        canonical.push_str(if segment.ends_with('/') { "/" } else { "" });
    }
    ["/", &canonical].concat()
}

/// The parameters in one strict encoding, ordered by name and then by value.
fn canonical_query(query: &str) -> String {
    let mut parameters = Vec::new();
    for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
        let (name, value) = parameter.split_once('=').unwrap_or((parameter, ""));
        let parameter = (reencode(name), reencode(value));
        parameters.insert(parameters.partition_point(|earlier| *earlier <= parameter), parameter);
    }
    let mut canonical = String::new();
    for (name, value) in &parameters {
        canonical.push_str(&[if canonical.is_empty() { "" } else { "&" }, name, "=", value].concat());
    }
    canonical
}

fn reencode(component: &str) -> String {
    percent_encode_bytes(&percent_decode_bytes(component))
}

fn digest(text: &str) -> String {
    hex(&Hash::hash(text.as_bytes()))
}

fn hex(bytes: &[u8]) -> String {
    let mut digits = String::new();
    for byte in bytes {
        digits.push_str(&format!("{byte:02x}"));
    }
    digits
}
