//! One call's dealings with a provider, less the I/O: the request as it is sent, and each failure as users see it.

use crate::failure::{Class, Failure, Repair};
use crate::wire::{Headers, HttpRequest, Url};

use super::redact::Redactor;
use super::refusal::delay_in_headers;
use super::schemas::{self, Restorer};
use super::{Call, Emitter, Limits, Protocol, Refusal, ReplyStream, Request, protocol_named};

pub const MAX_ERROR_BODY_BYTES: usize = 64 << 10;

const REQUEST_ID_HEADERS: [&str; 4] = ["x-amzn-requestid", "request-id", "x-request-id", "apim-request-id"];

/// A reply's status and headers.
#[derive(Clone, Default)]
pub struct Head {
    pub status: u16,
    pub headers: Headers,
}

pub struct Exchange {
    pub call: Call,
    pub protocol: &'static dyn Protocol,
    protocol_name: String,
    base_url: Url,
    redactor: Redactor,
    restorer: Restorer,
}

impl Exchange {
    pub fn new(protocol_name: &str, mut call: Call, base_url: Url) -> Result<Exchange, Failure> {
        let protocol = protocol_named(protocol_name).ok_or_else(|| Failure::other("The protocol is unknown."))?;
        let restorer = schemas::adapt(&mut call, protocol_name);
        let redactor = Redactor::new(&call.credentials, &call.connection["headers"], &base_url.href(), &call.config);
        Ok(Exchange { call, protocol, protocol_name: protocol_name.to_owned(), base_url, redactor, restorer })
    }

    /// Encodes and signs a request. Once this succeeds, `fetch` can fail only for the network's sake.
    pub fn prepare(&self, request: &Request, now_ms: u64) -> Result<HttpRequest, Failure> {
        let url = self.base_url.join(&request.path);
        let mut http = HttpRequest { url, headers: request.headers.clone(), body: request.body.stringify() };
        http.headers.set("content-type", "application/json");
        self.protocol.authorize(&self.call, &mut http, now_ms);
        for (name, value) in self.call.connection["headers"].members() {
            match value.text() {
                Some(value) => http.headers.set(name.escaped(), value.decode().trim()),
                None => http.headers.remove(name.escaped()),
            }
        }
        for (name, value) in http.headers.iter() {
            check_header(name, value)
                .map_err(|problem| Failure::other(&format!("The header \"{name}\" {problem}.")))?;
        }
        Ok(http)
    }

    pub fn stream(&self, request: &Request) -> ReplyStream {
        let out = Emitter::new(&self.protocol_name, &self.call);
        let reader = self.protocol.reader(&self.call, request);
        ReplyStream::new(request.framing, reader, out, Limits::of(&self.call.config)).restoring(self.restorer.clone())
    }

    /// The failure for an HTTP error, or for an error that the provider reported inside a stream.
    pub fn refused(&self, head: &Head, body: &str, now_ms: u64) -> Failure {
        let status = (!(200..300).contains(&head.status)).then_some(head.status);
        let refusal = Refusal::new(status, &head.headers, body);
        let mut failure = self.protocol.classify(&self.call, &refusal);
        if failure.class == Class::Other && failure.details.repair.is_none() {
            failure.details.repair = super::sampling::repair(&self.call, &refusal);
        }
        let said = if failure.message.is_empty() { "no explanation" } else { &failure.message };
        failure.message = match status {
            Some(status) => format!("{} answered HTTP {status}: {said}", self.base_url.host),
            None => format!("{} reported an error in its reply: {said}", self.base_url.host),
        };

        let details = &mut failure.details;
        details.body = Some(body.to_owned());
        if status.is_some() {
            details.retry_after_ms = delay_in_headers(&head.headers, now_ms).or(details.retry_after_ms);
            details.retryable = head.headers.get("x-should-retry").and_then(|word| word.parse().ok());
        }
        if details.repair == Some(Repair::Credentials) && !self.call.credentials["renewable"].is_true() {
            details.repair = None;
        }
        match remedy(failure.class, status) {
            Some(remedy) => failure.advising(remedy),
            None => failure,
        }
    }

    /// The failure for a success status on a body that is not the protocol at all.
    pub fn foreign(&self, head: &Head, body: &str, now_ms: u64) -> Failure {
        let refusal = Refusal::new(None, &head.headers, body);
        if refusal.body["error"].is_present() {
            return self.refused(head, body, now_ms);
        }
        let mut failure = Failure::other(&format!(
            "{} answered HTTP {} with something that is not a reply of the {} API: {} ({}). Check the endpoint's URL.",
            self.base_url.host,
            head.status,
            self.protocol.label(),
            refusal.message,
            head.headers.get("content-type").unwrap_or("no content type"),
        ));
        failure.details.body = Some(body.to_owned());
        failure
    }

    /// Adds what is known of the request and its reply, and takes the keys out. Every failure leaves through here.
    pub fn disclose(&self, mut failure: Failure, request: &Request, head: Option<&Head>) -> Failure {
        let redact = |text: &str| self.redactor.redact(text);
        failure.message = redact(&failure.message);
        let details = &mut failure.details;
        details.url = Some(redact(&self.base_url.join(&request.path).without_query()));
        details.code = details.code.as_deref().map(redact);
        details.body = details.body.as_deref().map(redact).map(|mut body| {
            body.truncate(body.floor_char_boundary(MAX_ERROR_BODY_BYTES));
            body
        });
        if let Some(head) = head {
            let mut headers = Headers::default();
            for (name, value) in head.headers.iter().filter(|(name, _)| *name != "set-cookie") {
                headers.set(name, &redact(value));
            }
            details.status = Some(head.status);
            details.request_id = REQUEST_ID_HEADERS.iter().find_map(|name| headers.get(name)).map(str::to_owned);
            details.headers = Some(headers);
        }
        failure
    }
}

fn remedy(class: Class, status: Option<u16>) -> Option<&'static str> {
    Some(match (class, status) {
        (Class::Auth, _) => "Check the key or credentials, and that they have access to this model.",
        (Class::Quota, _) => "Check the account's credit and usage limits.",
        (Class::Overflow, _) => "Shorten the input, or use a model with a larger context window.",
        (Class::Other, Some(404 | 405)) => "Check the endpoint's URL and the model id.",
        (Class::Other, Some(400 | 422)) => "Check the model's id and options, and the content that was sent.",
        _ => return None,
    })
}

/// Says what keeps a header from being sent, without its value: engines put that in their own message.
pub fn check_header(name: &str, value: &str) -> Result<(), &'static str> {
    if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte)) {
        return Err("has a name that HTTP does not allow");
    }
    if !value.trim().chars().all(|c| matches!(c, '\t' | ' '..='~' | '\u{a1}'..='\u{ff}')) {
        return Err("holds a line break or another character that HTTP does not allow; copy it again");
    }
    Ok(())
}
