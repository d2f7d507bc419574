//! What this page knows of its connection, and of the endpoints that it has called.

use std::cell::RefCell;

use crate::wire::Url;

use super::js::Fields;
use super::listener::next_event;
use super::time::sleep;

thread_local! {
    /// The origins that have given this page a readable response.
    static ANSWERED: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

pub fn has_answered(url: &Url) -> bool {
    ANSWERED.with_borrow(|origins| origins.contains(&url.origin()))
}

pub(super) fn note_answer(url: &Url) {
    if !has_answered(url) {
        ANSWERED.with_borrow_mut(|origins| origins.push(url.origin()));
    }
}

/// Whether the browser says that it is offline, and that would keep a request from `url`.
pub fn is_offline(url: Option<&Url>) -> bool {
    js_sys::global().field("navigator").field("onLine").as_bool() == Some(false) && !url.is_some_and(Url::is_loopback)
}

pub async fn back_online() {
    next_event(&js_sys::global(), "online").await;
}

/// Ends once the browser is offline, and still is after `grace_ms`.
pub async fn gone_offline(grace_ms: f64) {
    loop {
        if !is_offline(None) {
            next_event(&js_sys::global(), "offline").await;
        }
        sleep(grace_ms).await;
        if is_offline(None) {
            return;
        }
    }
}
