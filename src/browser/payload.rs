//! A request's body as `fetch` takes it, with the media in place of the references to them.

use std::ops::Range;

use js_sys::Uint8Array;
use wasm_bindgen::JsValue;

use crate::conversation::{MediaStore, Reference};

use super::contract::Thrown;
use super::contract::model::WrittenHistory;
use super::pace::{BUSY_BYTES, Pace};

/// A string, bytes or a `Blob`.
pub struct Payload(pub(super) JsValue);

impl Payload {
    /// The platform would only encode a string again, but a user's `fetch` expects one.
    pub(super) async fn new(text: &str, history: &WrittenHistory, is_for_platform: bool) -> Thrown<Payload> {
        if history.mediaCount() == 0 || Reference::find(text).is_none() {
            return Ok(Payload(if is_for_platform { Uint8Array::from(text.as_bytes()).into() } else { text.into() }));
        }
        let (mut as_blob, mut pace) = (is_for_platform, Pace::start());
        loop {
            let (mut pieces, mut rest) = (Vec::new(), text);
            while let Some((before, Reference { index, .. }, after)) = Reference::find(rest) {
                pieces.push(before.into());
                let mut nth = 0;
                while let Some(piece) = history.piece(&(index as u32), &nth, &as_blob)? {
                    pieces.push(piece);
                    nth += 1;
                    pace.count(BUSY_BYTES);
                    pace.pause_if_busy().await;
                }
                rest = after;
            }
            pieces.push(rest.into());
            match history.join(&pieces, &as_blob)?.settled().await? {
                Some(body) => return Ok(Payload(body)),
                None => as_blob = false,
            }
        }
    }
}

impl MediaStore for WrittenHistory {
    fn count(&self) -> usize {
        self.mediaCount() as usize
    }

    fn read(&self, index: usize, bytes: Range<usize>) -> String {
        // It throws only if the bytes have been transferred away since, and then they are as good as empty.
        WrittenHistory::read(self, &(index as u32), &(bytes.start as u32), &(bytes.end as u32)).unwrap_or_default()
    }
}
