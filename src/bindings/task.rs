//! A future that JavaScript polls.
//!
//! The handle owns the future, so a run advances only when it is pulled, and freeing the handle drops its request, its
//! timers and all that it held of the user's.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::{Rc, Weak};
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use futures::channel::oneshot;
use futures::future::{FutureExt, LocalBoxFuture};
use js_sys::Function;
use wasm_bindgen::prelude::*;

use crate::browser::contract::model::Polled;
use crate::browser::contract::{Returned, ToJs};

#[wasm_bindgen]
extern "C" {
    /// Called when a poll would get further.
    #[wasm_bindgen(typescript_type = "() => void")]
    pub type WakeUp;
}

type Reply = oneshot::Sender<Result<JsValue, JsValue>>;

#[wasm_bindgen]
pub struct Task {
    /// Taken out while it is polled.
    future: Cell<Option<LocalBoxFuture<'static, Result<JsValue, JsValue>>>>,
    outbox: Outbox,
    /// Where the answer to the latest event goes.
    reply: Cell<Option<Reply>>,
    waker: Waker,
}

/// Events on their way out, in order. Concurrent tools share it, which keeps their hooks from overlapping.
#[derive(Clone, Default)]
pub struct Outbox {
    queue: Rc<RefCell<VecDeque<(JsValue, Reply)>>>,
    holds: Rc<()>,
}

impl Outbox {
    /// Hands out an event, and waits for its answer.
    pub async fn send(&self, event: JsValue) -> Result<JsValue, JsValue> {
        let (reply, answer) = oneshot::channel();
        self.queue.borrow_mut().push_back((event, reply));
        answer.await.unwrap_or(Err(JsValue::UNDEFINED))
    }

    /// No event goes out while the returned value lives.
    pub fn hold(&self) -> Weak<()> {
        Rc::downgrade(&self.holds)
    }

    /// The next event whose sender is still waiting.
    fn next(&self) -> Option<(JsValue, Reply)> {
        if Rc::weak_count(&self.holds) > 0 {
            return None;
        }
        std::iter::from_fn(|| self.queue.borrow_mut().pop_front()).find(|(_, reply)| !reply.is_canceled())
    }
}

struct JsWaker(JsValue);

impl Wake for JsWaker {
    fn wake(self: Arc<Self>) {
        // It only resolves a promise.
        let _ = self.0.unchecked_ref::<Function>().call0(&JsValue::UNDEFINED);
    }
}

impl Task {
    pub(super) fn new(wake: WakeUp, outbox: Outbox, future: LocalBoxFuture<'static, Result<JsValue, JsValue>>) -> Task {
        Task {
            future: Cell::new(Some(future)),
            outbox,
            reply: Cell::new(None),
            waker: Arc::new(JsWaker(wake.into())).into(),
        }
    }

    fn send_reply(&self, reply: Result<JsValue, JsValue>) {
        if let Some(sender) = self.reply.take() {
            // Whoever sent the event may have been dropped since.
            let _ = sender.send(reply);
        }
    }
}

#[wasm_bindgen]
impl Task {
    /// Gives nothing until the next wake, if it can get no further.
    #[wasm_bindgen(unchecked_return_type = "Polled | undefined")]
    pub fn poll(&self) -> Returned {
        let polled = |done, failed, value| Ok(Polled { done, failed, value }.to_js());
        let Some(mut future) = self.future.take() else { return polled(Some(true), None, JsValue::UNDEFINED) };
        match future.poll_unpin(&mut Context::from_waker(&self.waker)) {
            Poll::Ready(Ok(result)) => return polled(Some(true), None, result),
            Poll::Ready(Err(error)) => return polled(None, Some(true), error),
            Poll::Pending => self.future.set(Some(future)),
        }
        let Some((event, reply)) = self.outbox.next() else { return Ok(JsValue::UNDEFINED) };
        self.reply.set(Some(reply));
        polled(None, None, event)
    }

    /// Answers the latest event.
    pub fn answer(&self, #[wasm_bindgen(unchecked_param_type = "unknown")] answer: JsValue) {
        self.send_reply(Ok(answer));
    }

    /// Makes the latest event fail with `error`.
    pub fn fail(&self, #[wasm_bindgen(unchecked_param_type = "unknown")] error: JsValue) {
        self.send_reply(Err(error));
    }
}
