//! `fetch`, and reading the body that it gives.

use js_sys::{ArrayBuffer, Function, Reflect, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{AbortController, RequestCache, RequestInit};

use crate::failure::Failure;
use crate::providers::Head;
use crate::race::within;
use crate::retry::Place;
use crate::wire::sigv4::BodyHasher;
use crate::wire::{Headers, HttpRequest, Url};

use super::contact::note_answer;
use super::contract::model::WrittenHistory;
use super::digest::digest;
use super::js::{self, Fields, settle};
use super::pace::Pace;
use super::release::ReleasedOnPanic;
use super::time::Watchdog;
use super::{Listener, Payload, StallTimeout, recognise_thrown};

/// A chunk is copied in pieces, so that a huge one neither holds up the page nor exhausts memory before a limit is met.
const LARGEST_PIECE: u32 = 16 << 10;

/// A failure, and the thrown value behind it if there is one.
pub struct Fault {
    pub failure: Failure,
    pub cause: JsValue,
}

impl From<Failure> for Fault {
    fn from(failure: Failure) -> Fault {
        Fault { failure, cause: JsValue::UNDEFINED }
    }
}

impl Fault {
    pub fn thrown(cause: JsValue, place: Place) -> Fault {
        Fault { failure: recognise_thrown(&cause, place), cause }
    }
}

pub struct Client {
    /// The user's own `fetch`, if they gave one.
    pub fetch: Option<JsValue>,
    /// Aborts the request at once, even while the run is not being pulled. It may be undefined.
    pub signal: JsValue,
    pub stall_timeout: StallTimeout,
}

/// A response's body. Dropping it closes the connection.
pub struct Body {
    reader: Option<JsValue>,
    /// What is left of a chunk that was too large for one piece.
    rest: Option<Uint8Array>,
    is_platform: bool,
    watchdog: Watchdog,
    pace: Pace,
    request: InFlight,
}

/// A request, a POST unless `init` is changed, that is aborted when it is dropped, unless it is done.
pub(super) struct InFlight {
    pub init: RequestInit,
    abort: ReleasedOnPanic<AbortOnDrop>,
    _follows_signal: Listener,
}

struct AbortOnDrop(Option<AbortController>);

impl Client {
    /// Looked up each time, since pages and their tests patch it.
    fn fetch(&self) -> JsValue {
        self.fetch.clone().unwrap_or_else(|| js_sys::global().field("fetch"))
    }

    /// Makes a body of `text`, with the media of `history` that it refers to. Gives its digest too, if there is a hasher.
    pub async fn payload(
        &self,
        text: String,
        history: &WrittenHistory,
        hasher: Option<Box<dyn BodyHasher>>,
    ) -> Result<(Payload, Vec<u8>), Fault> {
        let thrown = |cause| Fault::thrown(cause, Place { is_platform: false, is_mid_reply: false });
        let payload = Payload::new(&text, history, is_platform_fetch(&self.fetch())).await.map_err(thrown)?;
        let digest = match hasher.and_then(|hasher| digest(&payload, hasher)) {
            Some(digest) => digest.await.map_err(thrown)?,
            None => Vec::new(),
        };
        Ok((payload, digest))
    }

    pub async fn post(&self, request: &HttpRequest, payload: Payload) -> Result<(Head, Body), Fault> {
        self.send(&request.url, &request.headers, &|init| init.set_body(&payload.0)).await
    }

    /// For a file that the caller stores, so the browser's cache is spared a second copy.
    pub async fn get(&self, url: &Url, headers: &Headers) -> Result<(Head, Body), Fault> {
        let prepare = |init: &RequestInit| {
            init.set_method("GET");
            init.set_cache(RequestCache::NoStore);
        };
        self.send(url, headers, &prepare).await
    }

    async fn send(&self, url: &Url, headers: &Headers, prepare: &dyn Fn(&RequestInit)) -> Result<(Head, Body), Fault> {
        let fetch = self.fetch();
        let is_platform = is_platform_fetch(&fetch);
        let thrown = |cause| Fault::thrown(cause, Place { is_platform, is_mid_reply: false });

        let in_flight = InFlight::new(headers, &self.signal).map_err(thrown)?;
        prepare(&in_flight.init);
        let response = within(self.stall_timeout.run_out(), in_flight.send(&fetch, &url.href())).await;
        let response = response.ok_or_else(|| self.stall_timeout.stalled())?.map_err(thrown)?;

        let not_a_response = || Failure::other("The fetch function did not return a Response.");
        let status = response.number("status").ok_or_else(not_a_response)? as u16;
        note_answer(url);
        let reader = response.present("body").map(|body| body.invoke("getReader", &[])).transpose();
        let reader = reader.map_err(|cause| Fault::thrown(cause, Place { is_platform: false, is_mid_reply: true }))?;
        let (watchdog, pace) = (Watchdog::new(self.stall_timeout), Pace::start());
        let body = Body { reader, rest: None, is_platform, watchdog, pace, request: in_flight };
        Ok((Head { status, headers: read_headers(&response.field("headers")) }, body))
    }
}

impl Body {
    /// Sets how long the reads from now on may take.
    pub fn allow(&mut self, stall_timeout: StallTimeout) {
        if stall_timeout.ms != self.watchdog.stall_timeout.ms {
            self.watchdog = Watchdog::new(stall_timeout);
        }
    }

    /// The next bytes, or `None` at the end. Only the time spent in here counts towards a stall.
    pub async fn read(&mut self) -> Result<Option<Vec<u8>>, Fault> {
        self.pace.pause_if_busy().await;
        if self.rest.is_none() {
            self.rest = self.next_chunk().await?;
        }
        let Some(mut piece) = self.rest.take() else { return Ok(None) };
        if piece.length() > LARGEST_PIECE {
            self.rest = Some(piece.subarray(LARGEST_PIECE, piece.length()));
            piece = piece.subarray(0, LARGEST_PIECE);
        }
        let piece = piece.to_vec();
        self.pace.count(piece.len());
        Ok(Some(piece))
    }

    /// As [`Body::read`], for bytes that stay in JavaScript.
    pub async fn next_chunk(&mut self) -> Result<Option<Uint8Array>, Fault> {
        let Some(reader) = &self.reader else { return Ok(None) };
        let read = within(self.watchdog.run_out(), settle(reader.invoke("read", &[]))).await;
        let place = Place { is_platform: self.is_platform, is_mid_reply: true };
        let read =
            read.ok_or_else(|| self.watchdog.stall_timeout.stalled())?.map_err(|cause| Fault::thrown(cause, place))?;
        if read.flag("done") {
            self.reader = None;
            self.request.abort.with(|abort| abort.0.take());
            return Ok(None);
        }
        // Not `instanceof`, which fails for bytes from another realm.
        let chunk = read.field("value");
        if !ArrayBuffer::is_view(&chunk) || chunk.number("BYTES_PER_ELEMENT") != Some(1.0) {
            return Err(Failure::other("The fetch function returned a body that is not a stream of bytes.").into());
        }
        Ok(Some(chunk.unchecked_into()))
    }
}

impl Drop for Body {
    fn drop(&mut self) {
        // A user's `fetch` may not have passed the signal on.
        if let Some(Ok(cancelled)) = self.reader.take().map(|reader| reader.invoke("cancel", &[])) {
            let ignore = js_sys::global().field("Boolean");
            let _ = cancelled.invoke("catch", &[&ignore]);
        }
    }
}

impl InFlight {
    pub fn new(headers: &Headers, signal: &JsValue) -> Result<InFlight, JsValue> {
        let controller = AbortController::new()?;
        let fields = web_sys::Headers::new()?;
        headers.iter().try_for_each(|(name, value)| fields.set(name, value))?;
        let init = RequestInit::new();
        init.set_method("POST");
        init.set_headers(&fields);
        init.set_signal(Some(&controller.signal()));

        let follower = controller.clone();
        let _follows_signal = Listener::new(signal, "abort", Box::new(move |_| follower.abort()));
        Ok(InFlight { init, abort: ReleasedOnPanic::new(AbortOnDrop(Some(controller))), _follows_signal })
    }

    /// Gives the response.
    pub async fn send(&self, fetch: &JsValue, url: &str) -> Result<JsValue, JsValue> {
        let arguments = js::array(&[url.into(), self.init.clone().into()]);
        settle(Reflect::apply(fetch.unchecked_ref::<Function>(), &JsValue::UNDEFINED, arguments.unchecked_ref())).await
    }
}

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.0.iter().for_each(AbortController::abort);
    }
}

fn read_headers(source: &JsValue) -> Headers {
    let mut headers = Headers::default();
    for pair in js_sys::try_iter(source).into_iter().flatten().flatten().map_while(Result::ok) {
        headers.set(&pair.string("0").unwrap_or_default(), &pair.string("1").unwrap_or_default());
    }
    headers
}

/// A bound function also prints as native code, but under another name.
fn is_platform_fetch(fetch: &JsValue) -> bool {
    let source = || fetch.invoke("toString", &[]).ok().and_then(|source| source.as_string()).unwrap_or_default();
    fetch.string("name").as_deref() == Some("fetch") && source().contains("[native code]")
}
