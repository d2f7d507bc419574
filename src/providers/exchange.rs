//! One call's dealings with a provider, less the I/O: the request as it is sent, and each failure as users see it.

use crate::failure::{Class, Failure, Repair};
use crate::wire::{Headers, HttpRequest, Url, percent_decode};

use super::call::bare_key;
use super::endpoint::split_operation;
use super::redact::{Redactor, names_a_secret};
use super::refusal::delay_in_headers;
use super::schemas::{self, Restorer};
use super::screening::{Screening, explain_overflow, screen, tool_at_fault};
use super::stream::ReplyStream;
use super::{Call, Emitter, Protocol, Refusal, Request, SizeLimits, excerpt, protocol_named};

pub const MAX_ERROR_BODY_BYTES: usize = 64 << 10;

const REQUEST_ID_HEADERS: [&str; 4] = ["x-amzn-requestid", "request-id", "x-request-id", "apim-request-id"];

/// A reply's status and headers.
#[derive(Clone, Default)]
pub struct Head {
    pub status: u16,
    pub headers: Headers,
}

impl Head {
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }
}

pub struct Exchange {
    pub call: Call,
    pub protocol: &'static dyn Protocol,
    pub screening: Screening,
    protocol_name: String,
    base_url: Url,
    redactor: Redactor,
    pub restorer: Restorer,
}

impl Exchange {
    pub fn new(protocol_name: &str, mut call: Call, base_url: Url) -> Result<Exchange, Failure> {
        // Only an agent's default model can be without its protocol. It could send nothing, so no app has to load that.
        let protocol = protocol_named(protocol_name).ok_or_else(Failure::no_bedrock_credentials)?;
        let restorer = schemas::adapt(&mut call, protocol_name);
        let redactor =
            Redactor::new(call.credentials().0, call.connection().headers(), &base_url.href(), call.config().0);
        // A library writes its own request: its URL is unknown, and few of its providers take a text file.
        let (library, mut limits) = (call.connection().library().filled(), protocol.media_limits());
        limits.takes_text_files &= library.is_none();
        let endpoint = library.map_or_else(|| base_url.without_query(), |name| name.decode().into_owned());
        let screening = screen(&mut call, &endpoint, &limits);
        Ok(Exchange {
            call,
            protocol,
            screening,
            protocol_name: protocol_name.to_owned(),
            base_url,
            redactor,
            restorer,
        })
    }

    /// Where a request goes. One with no path is a library's, and the base URL is all of its URL.
    fn url_of(&self, request: &Request) -> Url {
        let mut base = self.base_url.clone();
        if let Some((path, model)) = split_operation(&self.base_url.path).filter(|_| !request.path.is_empty()) {
            let model_id = self.call.model_id();
            if let Some(named) = model.map(percent_decode).filter(|named| !model_id.ends_with(named)) {
                self.call.warn(&format!("The endpoint's URL names {named}, but the modelId, {model_id}, is used."));
            }
            base.path = path.to_owned();
            base.query = base.query.split('&').filter(|pair| *pair != "alt=sse").collect::<Vec<_>>().join("&");
        }
        base.join(&request.path)
    }

    /// A request's URL and body as errors and logs show them.
    pub fn show(&self, request: &Request) -> (String, Option<String>) {
        let body = request.body.is_present().then(|| excerpt(&request.body, &self.redactor));
        (self.redactor.redact(&self.url_of(request).without_query()), body)
    }

    /// Addresses and signs a request. Once this succeeds, `fetch` can fail only for the network's sake.
    pub fn prepare(&self, request: &Request, body_digest: Vec<u8>, now_ms: u64) -> Result<HttpRequest, Failure> {
        let url = self.url_of(request);
        let mut http = HttpRequest { url, headers: request.headers.clone(), body_digest };
        http.headers.set("content-type", "application/json");
        self.protocol.authorize(&self.call, &mut http, now_ms);
        for (name, value) in self.call.connection().headers().members() {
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

    /// The headers that a probe has to ask for, unless the model may not be probed.
    pub fn probe_headers(&self, http: &HttpRequest) -> Option<Vec<String>> {
        let names = http.headers.iter().map(|(name, _)| name.to_owned()).filter(|name| name != "content-type");
        (!self.call.config().diagnose().is_false()).then(|| names.collect())
    }

    pub(super) fn stream(&self, request: &Request) -> ReplyStream {
        let out = Emitter::new(&self.protocol_name, &self.call);
        let reader = self.protocol.reader(&self.call, request);
        ReplyStream::new(request.framing, reader, out, SizeLimits::of(self.call.config()))
            .restoring(self.restorer.clone())
    }

    /// The failure for an HTTP error, or for an error that the provider reported inside a stream.
    pub fn refused(&self, head: &Head, body: &str, now_ms: u64) -> Failure {
        let status = (!head.is_success()).then_some(head.status);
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
        if details.repair == Some(Repair::Credentials) && !self.call.credentials().renewable().is_true() {
            details.repair = None;
        }
        if failure.class == Class::Auth
            && let Some(advice) = self.pasting_advice()
        {
            failure = failure.advising(&advice);
        }
        failure.details.suspects = self.screening.suspects(&self.call, &refusal, &failure);
        // On OpenAI's APIs, the server's own tools are listed first.
        let is_openai = self.protocol_name.starts_with("openai");
        let tools_ahead = if is_openai { self.call.config().params()["tools"].items().len() } else { 0 };
        if failure.class == Class::Overflow {
            failure = explain_overflow(&self.call, failure);
        } else if let Some(name) = tool_at_fault(&self.call, &refusal, tools_ahead) {
            failure = failure.advising(&["That tool is \"", name, "\"."].concat());
        }
        match remedy(failure.class, status) {
            Some(remedy) => failure.advising(remedy),
            None => failure,
        }
    }

    /// A key that is given as one is cleaned, but not one in a header that the user or a library wrote.
    fn pasting_advice(&self) -> Option<String> {
        if self.call.connection().hidesKey().is_true() {
            return Some("The provider sends its key as given, so it must have no quotes and no \"Bearer\".".into());
        }
        let (name, _) = self.call.connection().headers().members().iter().find(|(name, value)| {
            let (name, value) = (name.escaped().to_ascii_lowercase(), value.decoded());
            let scheme = value.trim().split_once(' ').filter(|_| name.ends_with("authorization"));
            let key = scheme.map_or(&*value, |(_, key)| key).trim();
            names_a_secret(&name) && bare_key(key) != key
        })?;
        Some(format!("The key in the header {} was pasted with quotes or \"Bearer\": take that off.", name.escaped()))
    }

    /// The failure for an HTTP error, or for a success whose body is not the protocol at all.
    pub fn not_a_reply(&self, head: &Head, body: &str, now_ms: u64) -> Failure {
        let refusal = Refusal::new(None, &head.headers, body);
        if !head.is_success() || refusal.body["error"].is_present() {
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
    pub fn redact_and_annotate(&self, mut failure: Failure, request: &Request, head: Option<&Head>) -> Failure {
        let redact = |text: &str| self.redactor.redact(text);
        let path = self.url_of(request).path;
        if head.is_some_and(|head| matches!(head.status, 404 | 405)) && !path.is_empty() {
            failure = failure.advising(&format!("The request was a POST to {path}."));
        }
        failure.message = redact(&failure.message);
        let details = &mut failure.details;
        let (url, request_body) = self.show(request);
        (details.url, details.request_body) = (Some(url), request_body);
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
