//! Event listeners that last as long as a value.

use futures::channel::oneshot;
use wasm_bindgen::prelude::*;

use super::js::Fields;
use super::release::ReleasedOnPanic;

#[must_use = "dropping a listener removes it"]
pub struct Listener {
    _added: ReleasedOnPanic<Added>,
}

struct Added {
    target: JsValue,
    name: JsValue,
    callback: Closure<dyn FnMut(JsValue)>,
}

impl Listener {
    /// On something that is no event target, such as Node's global object, it never fires.
    pub fn new(target: &JsValue, name: &str, callback: Box<dyn FnMut(JsValue)>) -> Listener {
        let added = Added { target: target.clone(), name: name.into(), callback: Closure::wrap(callback) };
        added.call("addEventListener");
        Listener { _added: ReleasedOnPanic::new(added) }
    }
}

impl Added {
    fn call(&self, method: &str) {
        if self.target.flag(method) {
            let _ = self.target.invoke(method, &[&self.name, self.callback.as_ref()]);
        }
    }
}

impl Drop for Added {
    fn drop(&mut self) {
        self.call("removeEventListener");
    }
}

pub(super) async fn next_event(target: &JsValue, name: &str) {
    // Dropping the sender is the message.
    let (sender, fired) = oneshot::channel::<()>();
    let mut sender = Some(sender);
    let _listener = Listener::new(target, name, Box::new(move |_| drop(sender.take())));
    let _ = fired.await;
}

/// Ends when the signal aborts; never, if there is no signal.
pub async fn aborted(signal: &JsValue) {
    if !signal.flag("aborted") {
        next_event(signal, "abort").await;
    }
}
