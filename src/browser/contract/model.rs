//! One request to a model, and its failure.

use crate::failure::Class;

use super::convert::{Nothing, Pair};
use super::values::{AbortSignal, Fetch};
use super::{Later, Unknown};

interfaces! {
    /// All that Rust needs for one request.
    #[wasm_bindgen(typescript_type = "NativeCall")]
    NativeCall {
        history: WrittenHistory,
        fetch: Option<Fetch>,
        signal: Option<AbortSignal>,
        stallTimeoutMs: Option<f64>,
        earlierStalls: u32,
        /// Absent unless someone reads it.
        log: Option<RequestLog>,
        clockOffsetMs: f64,
    } & {
        /// Asks for the credentials, and gives the JSON text of `CallSettings`.
        settings() -> Later<String>;
        setClockOffset(ms: f64) -> Nothing;
        remember(state: str) -> Nothing;
        warn(text: str) -> Nothing;
        /// The JSON text of what a failed attempt has used. Its error is made next.
        noteUsage(usage: str) -> Nothing;
        newError(fields: FailureFields, cause: Unknown) -> Unknown;
    }

    /// Messages as JSON text, and the media that are held back from it.
    #[wasm_bindgen(typescript_type = "WrittenHistory")]
    WrittenHistory { json: String, mediaCount: u32, } & {
        /// The JSON text of the messages after those of `earlier`, if it starts with exactly those.
        addedTo(earlier: WrittenHistory) -> Option<String>;
        /// The base64 of some of a medium's bytes.
        read(index: u32, start: u32, end: u32) -> String;
        /// A piece of a medium's base64, or nothing past the last.
        piece(index: u32, nth: u32, asBlob: bool) -> Option<Unknown>;
        /// Gives nothing if the browser has no room for the blob.
        join(pieces: Vec<Unknown>, asBlob: bool) -> Later<Option<Unknown>>;
    }

    RequestLog {} & {
        /// Only the headers can hold a key.
        sent(url: str, body: Option<String>, headers: Vec<Pair>) -> Nothing;
        answered(status: u32) -> Nothing;
        failed(message: str) -> Nothing;
        finished(stopReason: str) -> Nothing;
        close() -> Nothing;
    }

    /// A call that a JavaScript library makes.
    #[wasm_bindgen(typescript_type = "ForeignCall")]
    ForeignCall {} & {
        /// Puts the members of this JSON text in `modelState`.
        remember(state: str) -> Nothing;
    }

    /// One wait for that library.
    #[wasm_bindgen(typescript_type = "ForeignWait")]
    ForeignWait {
        signal: AbortSignal,
        stallTimeoutMs: Option<f64>,
        earlierStalls: u32,
        isMidText: bool,
        exchange: ForeignExchange,
    } & {
        newError(fields: FailureFields, cause: Unknown) -> Unknown;
    }
    ForeignExchange { heardAtMs: Option<f64>, }
}

records! {
    /// Under the names that the error classes use.
    FailureFields {
        class: Class,
        message: String,
        isRetryable: Option<bool>,
        statusCode: Option<u32>,
        code: Option<String>,
        requestId: Option<String>,
        retryAfterMs: Option<f64>,
        url: Option<String>,
        requestBody: Option<String>,
        responseBody: Option<String>,
        responseHeaders: Option<Vec<Pair>>,
        repair: Option<String>,
        suspects: Option<String>,
        probeHeaders: Option<Vec<String>>,
    }

    /// How far a task has got. With neither flag, `value` is an event.
    Polled { done: Option<bool>, failed: Option<bool>, value: Unknown }
}

typescript!("export type TaskOf<Event, Result> = Task & { readonly gives?: [Event, Result] }");
