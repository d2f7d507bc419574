//! Finds out what it can about a network error, and writes that on the error.

use wasm_bindgen::JsValue;

use crate::browser::js::{Fields, items};
use crate::browser::{CspWatch, Occasion, has_answered, is_offline, page_origin, probe, resolve_url};
use crate::retry::{Diagnosis, Scene};

/// `inquiry` is the package's `Inquiry` into the error. `csp` has been watching since the attempt began.
pub async fn diagnose(inquiry: &JsValue, occasion: Occasion, csp: Option<&CspWatch>) {
    let url = inquiry.string("url").and_then(|url| resolve_url(&url).ok());
    let header_names = inquiry.present("probeHeaders");
    let mut scene = Scene {
        origin: url.as_ref().map(|url| url.origin()),
        page: page_origin(),
        header_names: header_names.iter().flat_map(items).filter_map(|name| name.as_string()).collect(),
        has_answered: inquiry.flag("modelHasAnswered") || url.as_ref().is_some_and(has_answered),
    };
    let is_connect = inquiry.string("kind").as_deref() == Some("connect");

    // With no URL to match, a violation may be another script's, so it is not held against a model that has worked.
    let blocked = match csp.filter(|_| is_connect && (url.is_some() || !scene.has_answered)) {
        Some(csp) => csp.blocked_origin(url.as_ref()).await,
        None => None,
    };
    let diagnosis = match &url {
        _ if blocked.is_some() => Some(Diagnosis::Csp),
        _ if is_offline(url.as_ref()) => Some(Diagnosis::Offline),
        _ if !is_connect => return,
        Some(url) if header_names.is_some() && !scene.has_answered => {
            if scene.may_need_cors() {
                probe(url, &scene.header_names, occasion).await
            } else {
                // Where CORS does not apply, the failures themselves are the evidence.
                (occasion == Occasion::GivingUp).then_some(Diagnosis::Unreachable)
            }
        }
        _ => None,
    };

    // A guess at the causes is for the last error only. Most failures are blips.
    if diagnosis.is_some() || occasion == Occasion::GivingUp && !inquiry.flag("isUnsent") {
        scene.origin = blocked.or(scene.origin);
        let _ = inquiry.invoke("report", &[&diagnosis.map(Diagnosis::name).into(), &scene.advice(diagnosis).into()]);
    }
}
