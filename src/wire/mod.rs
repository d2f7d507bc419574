//! Formats that providers share: HTTP's parts, server-sent events and AWS's event stream. No browser, no clock.

pub mod date;
pub mod event_stream;
mod http;
pub mod sigv4;
pub mod sse;

pub use http::{Headers, HttpRequest, Url, percent_decode, percent_encode};

/// Why a decoder cannot go on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WireError {
    /// One event is past the limit that the decoder was given.
    TooLarge,
    /// The bytes were damaged on the way; this says how.
    Corrupt(&'static str),
}
