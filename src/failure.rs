//! Why an attempt failed, as data. The package turns each [`Failure`] into an error of the matching class.

pub mod overflow;

use crate::json::{Json, JsonError, MAX_DEPTH};
use crate::wire::Headers;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Network(NetworkKind),
    Throttled,
    Server,
    Overflow,
    Auth,
    Quota,
    /// Any other refusal, and anything that we cannot send or read.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NetworkKind {
    /// `fetch` failed.
    Connect,
    /// A read failed.
    Dropped,
    /// The body ended before the protocol's last event, or was damaged.
    Truncated,
    /// Nothing arrived for too long.
    Stalled,
    /// The page's Content Security Policy forbids the request.
    Blocked,
}

// A network failure goes by its kind.
strings!(Class {
    Network(NetworkKind::Connect) = "connect",
    Network(NetworkKind::Dropped) = "dropped",
    Network(NetworkKind::Truncated) = "truncated",
    Network(NetworkKind::Stalled) = "stalled",
    Network(NetworkKind::Blocked) = "blocked",
    Throttled = "throttled",
    Server = "server",
    Overflow = "overflow",
    Auth = "auth",
    Quota = "quota",
    Other = "other",
});

impl Class {
    pub fn named(name: &str) -> Class {
        Class::from_name(name).unwrap_or(Class::Other)
    }

    /// Whether the same request may succeed later.
    pub fn is_retryable(self) -> bool {
        match self {
            Class::Network(kind) => kind != NetworkKind::Blocked,
            Class::Throttled | Class::Server => true,
            Class::Overflow | Class::Auth | Class::Quota | Class::Other => false,
        }
    }
}

/// A change that should make the next attempt succeed. Each kind is tried once for a model call.
#[derive(Clone, PartialEq)]
#[cfg_attr(test, derive(Debug))]
pub enum Repair {
    /// Sign with the server's clock, which read this many milliseconds since 1970.
    Clock { server_time_ms: u64 },
    /// Ask the user's function for credentials again.
    Credentials,
    /// Send less: the members of this object go into `modelState`, where the next request finds them.
    Request(Json),
    /// The model wrote something that the provider could not use; sampling again may do.
    Resample,
}

impl Repair {
    pub fn name(&self) -> &'static str {
        match self {
            Repair::Clock { .. } => "clock",
            Repair::Credentials => "credentials",
            Repair::Request(_) => "request",
            Repair::Resample => "resample",
        }
    }
}

#[derive(Clone)]
#[cfg_attr(test, derive(Debug))]
pub struct Failure {
    pub class: Class,
    pub message: String,
    pub details: Box<Details>,
}

#[derive(Clone, Default)]
#[cfg_attr(test, derive(Debug))]
pub struct Details {
    pub status: Option<u16>,
    pub code: Option<String>,
    pub request_id: Option<String>,
    pub retry_after_ms: Option<u64>,
    /// The server's own word on retrying, which overrules the class.
    pub retryable: Option<bool>,
    pub repair: Option<Repair>,
    /// For a refusal that content may have caused: what `retry::ContentSearch` begins with.
    pub suspects: Json,
    /// The names of the request's headers, if its endpoint may be probed.
    pub probe_headers: Option<Vec<String>>,
    pub url: Option<String>,
    pub request_body: Option<String>,
    pub body: Option<String>,
    pub headers: Option<Headers>,
}

impl Failure {
    pub fn new(class: Class, message: &str) -> Failure {
        Failure { class, message: message.to_owned(), details: Box::default() }
    }

    pub fn other(message: &str) -> Failure {
        Failure::new(Class::Other, message)
    }

    pub fn network(kind: NetworkKind, message: &str) -> Failure {
        Failure::new(Class::Network(kind), message)
    }

    pub fn no_bedrock_credentials() -> Failure {
        Failure::new(
            Class::Auth,
            "BedrockModel has no credentials, and does not look for any in the environment. Pass \
             new BedrockModel({ apiKey }) or new BedrockModel({ clientConfig: { credentials } }) as the agent's model, \
             or set clientConfig.endpoint to a server of yours that adds them.",
        )
    }

    pub fn truncated(message: &str) -> Failure {
        Failure::network(NetworkKind::Truncated, message)
    }

    /// `what` is past a limit that the model option `option` sets.
    pub fn too_large(what: &str, limit: usize, option: &str) -> Failure {
        Failure::other(&format!("{what} is larger than the limit of {limit} bytes. Raise the model option {option}."))
    }

    /// `what` could not be parsed.
    pub fn unreadable(what: &str, error: JsonError) -> Failure {
        Failure::other(&match error {
            JsonError::TooDeep => format!("{what} has JSON nested more than {MAX_DEPTH} deep, which is a fixed limit."),
            JsonError::Malformed { at } => format!("{what} is not valid JSON (at byte {at})."),
        })
    }

    /// Sets the provider's code for the error, unless it is empty.
    pub fn with_code(mut self, code: &str) -> Failure {
        self.details.code = (!code.is_empty()).then(|| code.to_owned());
        self
    }

    pub fn with_retry_after(mut self, delay_ms: Option<u64>) -> Failure {
        self.details.retry_after_ms = delay_ms.or(self.details.retry_after_ms);
        self
    }

    pub fn with_repair(mut self, repair: Option<Repair>) -> Failure {
        self.details.repair = repair;
        self
    }

    /// Adds a sentence to the message.
    pub fn advising(mut self, sentence: &str) -> Failure {
        let stop = if self.message.ends_with(['.', '!', '?']) { " " } else { ". " };
        self.message = [&self.message, stop, sentence].concat();
        self
    }
}
