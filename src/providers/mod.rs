//! Model protocols. No browser, no clock.
//!
//! A provider only translates: a [`Call`] into a [`Request`], its frames into model events, and a [`Refusal`] into a
//! failure. What cut, corrupt and unknown input mean is decided once, in `ReplyStream` and its [`Framing`], and what
//! an attempt does next in [`OpenReply`].

mod anthropic;
mod bedrock;
pub mod cache;
mod call;
mod claude;
mod eager_input;
mod emitter;
pub mod ending;
mod endpoint;
mod excerpt;
mod exchange;
mod framing;
mod google;
mod image;
pub mod installed;
pub mod left_out;
mod open_reply;
mod openai;
mod overlap;
mod redact;
pub mod refusal;
pub mod sampling;
pub mod schemas;
mod screening;
mod stream;
#[cfg(test)]
pub mod testing;
mod turns;

use crate::conversation::Usage;
use crate::failure::Failure;
use crate::json::Json;
use crate::options::Credentials;
use crate::wire::sigv4::BodyHasher;
use crate::wire::{Headers, HttpRequest};

pub use call::Call;
pub use emitter::{Emitter, ReplyStage};
pub use ending::camel_case;
pub use excerpt::excerpt;
pub use exchange::{Exchange, Head, MAX_ERROR_BODY_BYTES, check_header};
pub use framing::Framing;
pub use installed::protocol_named;
pub use open_reply::{Adjustment, Need, OpenReply, TRAILER_GRACE_MS};
pub use openai::library_options as openai_library_options;
pub use redact::Redactor;
pub use refusal::{Refusal, delay_in_headers};
pub use screening::MediaLimits;
pub use stream::SizeLimits;
pub use turns::TurnCache;

pub trait Protocol {
    /// The provider's name, for messages.
    fn label(&self) -> &'static str;

    fn request(&self, call: &Call) -> Result<Request, Failure>;

    fn media_limits(&self) -> MediaLimits {
        MediaLimits::NONE
    }

    /// Reads the reply to `request`.
    fn reader(&self, call: &Call, request: &Request) -> Box<dyn Reader>;

    /// Says what a refusal means, whether it came as an HTTP error or inside a stream.
    fn classify(&self, call: &Call, refusal: &Refusal) -> Failure;

    /// If [`Protocol::authorize`] needs the body's digest.
    fn body_hasher(&self, _call: &Call) -> Option<Box<dyn BodyHasher>> {
        None
    }

    /// Adds [`Call::credentials`] to the request. They may be empty: a proxy can hold the key.
    fn authorize(&self, call: &Call, request: &mut HttpRequest, _now_ms: u64) {
        if let Some(key) = call.credential(Credentials::apiKey) {
            request.headers.set("authorization", &["Bearer ", &key].concat());
        }
    }

    /// A request for the provider's own count of the call's input tokens, and the reply's member that has it.
    fn count_request(&self, _call: &Call) -> Option<(Request, &'static str)> {
        None
    }
}

#[derive(Clone)]
pub struct Request {
    /// What follows the base URL, with a leading slash.
    pub path: String,
    /// Besides the content type and credentials. Each one has to pass the provider's CORS rules.
    pub headers: Headers,
    pub body: Json,
    pub framing: Framing,
}

impl Request {
    pub fn new(path: &str, body: Json, framing: Framing) -> Request {
        Request { path: path.to_owned(), headers: Headers::default(), body, framing }
    }
}

/// Translates the frames of one reply.
pub trait Reader {
    /// Reads a frame, skipping what it does not know. `name` is the frame's event type, if the framing has one.
    fn read(&mut self, name: &str, data: &Json, out: &mut Emitter) -> Result<(), Rejection>;

    /// Called at `[DONE]`, which ends a stream without proving it whole.
    fn done(&mut self, _out: &mut Emitter) -> Result<(), Rejection> {
        Ok(())
    }

    /// Called once after the last frame of a reply that proved whole, for what was held back until then.
    fn finish(&mut self, _out: &mut Emitter) {}

    /// The tokens reported so far, for a protocol that reports them before the end.
    fn held_usage(&self) -> Option<Usage> {
        None
    }
}

/// Why a [`Reader`] cannot go on.
pub enum Rejection {
    /// The provider reported an error, with this body for [`Protocol::classify`].
    Reported(Json),
    /// The frames make no sense as a reply.
    Invalid(Failure),
}

impl From<Failure> for Rejection {
    fn from(failure: Failure) -> Rejection {
        Rejection::Invalid(failure)
    }
}
