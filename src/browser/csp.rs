//! Notices when the page's Content Security Policy blocks a request, which `fetch` reports like any other failure.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use wasm_bindgen::JsValue;

use crate::wire::Url;

use super::js::Fields;
use super::{Listener, epoch_ms, page_origin, resolve_url, sleep};

/// Chromium and Firefox send the event just after the rejection.
const EVENT_LAG_MS: f64 = 15.0;

/// A violation longer before the failure is that of some other request.
const RELEVANT_MS: f64 = 1000.0;

thread_local! {
    /// How many failed requests have asked whether they were blocked.
    static FAILURES: Cell<u32> = const { Cell::new(0) };
}

pub struct CspWatch {
    /// The origins that were blocked, and when.
    blocked: Rc<RefCell<Vec<(String, f64)>>>,
    earlier_failures: u32,
    _listener: Listener,
}

impl CspWatch {
    pub fn start() -> CspWatch {
        let blocked = Rc::new(RefCell::new(Vec::new()));
        let noted = Rc::clone(&blocked);
        let note = move |event: JsValue| {
            let is = |key: &str, expected: &str| event.string(key).as_deref() == Some(expected);
            // A policy that only reports sends the event too.
            if is("disposition", "enforce")
                && is("effectiveDirective", "connect-src")
                && let Ok(url) = resolve_url(&event.string("blockedURI").unwrap_or_default())
            {
                noted.borrow_mut().push((url.origin(), epoch_ms()));
            }
        };
        let _listener = Listener::new(&js_sys::global(), "securitypolicyviolation", Box::new(note));
        CspWatch { blocked, earlier_failures: FAILURES.get(), _listener }
    }

    /// After a failed `fetch`: the origin that the policy has just blocked, if it is that of `url`.
    ///
    /// With no URL, any origin counts, unless another model's request has failed meanwhile: it may be that one's.
    pub async fn blocked_origin(&self, url: Option<&Url>) -> Option<String> {
        page_origin()?;
        let since_ms = epoch_ms() - RELEVANT_MS;
        FAILURES.set(FAILURES.get() + 1);
        sleep(EVENT_LAG_MS).await;
        if url.is_none() && FAILURES.get() > self.earlier_failures + 1 {
            return None;
        }
        let is_ours = |(origin, at_ms): &(String, f64)| url.map_or(*at_ms >= since_ms, |url| url.origin() == *origin);
        self.blocked.take().into_iter().rfind(is_ours).map(|(origin, _)| origin)
    }
}
