//! A request's body as `fetch` takes it, with the media in place of the references to them.

use std::ops::Range;

use js_sys::{Array, Function, Reflect, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};

use crate::conversation::{MediaStore, Reference};
use crate::wire::sigv4::BodyHasher;

use super::contract::Thrown;
use super::contract::model::WrittenHistory;
use super::js::{Fields, settle};
use super::pace::{BUSY_BYTES, Pace};

/// Less is hashed sooner than WebCrypto can answer. More would hold up the page, since WebCrypto first copies it whole.
const FOR_WEB_CRYPTO: Range<u32> = 64 << 10..16 << 20;

const HASHED_AT_ONCE: u32 = 512 << 10;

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

    /// Its SHA-256. `hasher` is for the sizes that WebCrypto does not suit, and for an insecure context, which has none.
    pub async fn digest(&self, mut hasher: Box<dyn BodyHasher>) -> Thrown<Vec<u8>> {
        let mut body = self.0.clone();
        if body.is_string() {
            let class = js_sys::global().field("TextEncoder");
            let encoder = Reflect::construct(class.unchecked_ref::<Function>(), &Array::new())?;
            body = encoder.invoke("encode", &[&body])?;
        }
        let size = body.number("size").or(body.number("length")).unwrap_or_default() as u32;
        let web_crypto = js_sys::global().field("crypto").present("subtle").filter(|_| FOR_WEB_CRYPTO.contains(&size));
        let step = if web_crypto.is_some() { size } else { HASHED_AT_ONCE };
        let (mut at, mut pace) = (0, Pace::start());
        while at < size {
            let mut part = body.invoke("slice", &[&at.into(), &(at + step).into()])?;
            if part.present("arrayBuffer").is_some() {
                part = settle(part.invoke("arrayBuffer", &[])).await?;
            }
            if let Some(web_crypto) = web_crypto {
                let digest = settle(web_crypto.invoke("digest", &[&"SHA-256".into(), &part])).await?;
                return Ok(Uint8Array::new(&digest).to_vec());
            }
            pace.pause_if_busy().await;
            // In pieces, because an engine switches to its faster code only between calls.
            Uint8Array::new(&part).to_vec().chunks(4096).for_each(|piece| hasher.update(piece));
            pace.count(BUSY_BYTES);
            at += step;
        }
        Ok(hasher.finish())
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
