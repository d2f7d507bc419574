//! Awaiting promises.
//!
//! `JsFuture` makes two closures for each promise, and a reply awaits one for each chunk. Here one closure serves all,
//! and a ticket tells it who is waiting.

use std::cell::{Cell, OnceCell, RefCell};

use futures::channel::oneshot;
use js_sys::{Function, Promise};
use wasm_bindgen::prelude::*;

use super::js::Fields;

type Outcome = Result<JsValue, JsValue>;

thread_local! {
    static SHIELD: OnceCell<Function> = const { OnceCell::new() };
    static WAITING: RefCell<Vec<(u32, oneshot::Sender<Outcome>)>> = const { RefCell::new(Vec::new()) };
    static LAST_TICKET: Cell<u32> = const { Cell::new(0) };
    static DELIVER: JsValue = Closure::<dyn FnMut(u32, bool, JsValue)>::new(deliver).into_js_value();
}

/// Awaits what a call returned, be it a promise or not.
pub async fn settle(returned: Outcome) -> Outcome {
    let (_ticket, outcome) = Ticket::take(&returned?)?;
    outcome.await.unwrap_or(Err(JsValue::UNDEFINED))
}

/// Has each awaited promise wrapped by `shield`, which keeps its callbacks from running after a panic.
pub fn shield_with(shield: JsValue) {
    let _ = SHIELD.with(|slot| slot.set(shield.unchecked_into()));
}

/// Dropping it ends the wait, so a promise that never settles holds nothing here.
struct Ticket(u32);

impl Ticket {
    fn take(awaited: &JsValue) -> Result<(Ticket, oneshot::Receiver<Outcome>), JsValue> {
        let ticket = Ticket(LAST_TICKET.get().wrapping_add(1));
        LAST_TICKET.set(ticket.0);
        let (sender, outcome) = oneshot::channel();
        WAITING.with_borrow_mut(|waiting| waiting.push((ticket.0, sender)));

        let mut promise = JsValue::from(Promise::resolve(awaited));
        if let Some(shield) = SHIELD.with(|shield| shield.get().cloned()) {
            promise = shield.call1(&JsValue::UNDEFINED, &promise)?;
        }
        let deliver: Function = DELIVER.with(JsValue::clone).unchecked_into();
        let callback = |is_fulfilled: bool| deliver.bind2(&JsValue::UNDEFINED, &ticket.0.into(), &is_fulfilled.into());
        promise.invoke("then", &[&callback(true), &callback(false)])?;
        Ok((ticket, outcome))
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        redeem(self.0);
    }
}

fn deliver(ticket: u32, is_fulfilled: bool, value: JsValue) {
    if let Some(sender) = redeem(ticket) {
        let _ = sender.send(if is_fulfilled { Ok(value) } else { Err(value) });
    }
}

fn redeem(ticket: u32) -> Option<oneshot::Sender<Outcome>> {
    WAITING.with_borrow_mut(|waiting| {
        let place = waiting.iter().position(|(known, _)| *known == ticket)?;
        Some(waiting.swap_remove(place).1)
    })
}
