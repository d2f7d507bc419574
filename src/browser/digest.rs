//! The SHA-256 of a request's body. Only Bedrock signs one, so this code comes with its part.

use std::cell::Cell;
use std::ops::Range;

use futures::future::{FutureExt, LocalBoxFuture};
use js_sys::{Array, Function, Reflect, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};

use crate::wire::sigv4::BodyHasher;

use super::Payload;
use super::contract::Thrown;
use super::js::{Fields, settle};
use super::pace::{BUSY_BYTES, Pace};

/// Less is hashed sooner than WebCrypto can answer. More would hold up the page, since WebCrypto first copies it whole.
const FOR_WEB_CRYPTO: Range<u32> = 64 << 10..16 << 20;

const HASHED_AT_ONCE: u32 = 512 << 10;

type Digest = LocalBoxFuture<'static, Thrown<Vec<u8>>>;
type Digester = fn(JsValue, Box<dyn BodyHasher>) -> Digest;

thread_local! {
    static INSTALLED: Cell<Option<Digester>> = const { Cell::new(None) };
}

/// For the part of a protocol that has a `body_hasher`.
pub fn install_digests() {
    INSTALLED.set(Some(|body, hasher| sha256(body, hasher).boxed_local()));
}

/// `None` unless [`install_digests`] has been called.
pub(super) fn digest(payload: &Payload, hasher: Box<dyn BodyHasher>) -> Option<Digest> {
    Some(INSTALLED.get()?(payload.0.clone(), hasher))
}

/// `hasher` is for the sizes that WebCrypto does not suit, and for an insecure context, which has none.
async fn sha256(mut body: JsValue, mut hasher: Box<dyn BodyHasher>) -> Thrown<Vec<u8>> {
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
