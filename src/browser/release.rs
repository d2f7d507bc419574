//! Lets a panic release what the runs held.
//!
//! A panic in wasm runs no destructors. A timer or listener that outlived it would call into an instance that is gone,
//! and a request would stay open.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

thread_local! {
    static HELD: RefCell<Vec<Weak<dyn Release>>> = const { RefCell::new(Vec::new()) };
}

/// A value that is dropped with its owner, or earlier by [`release_all`].
pub struct ReleasedOnPanic<T>(Rc<Cell<Option<T>>>);

trait Release {
    fn release(&self);
}

impl<T> Release for Cell<Option<T>> {
    fn release(&self) {
        self.take();
    }
}

impl<T: 'static> ReleasedOnPanic<T> {
    pub fn new(value: T) -> ReleasedOnPanic<T> {
        let slot = Rc::new(Cell::new(Some(value)));
        register(Rc::downgrade(&slot) as Weak<dyn Release>);
        ReleasedOnPanic(slot)
    }

    /// `None` once the value has been released.
    pub fn with<R>(&self, use_it: impl FnOnce(&mut T) -> R) -> Option<R> {
        let mut value = self.0.take()?;
        let result = use_it(&mut value);
        self.0.set(Some(value));
        Some(result)
    }
}

fn register(slot: Weak<dyn Release>) {
    HELD.with_borrow_mut(|held| {
        // Swept only when full, so that the sweeps add up to linear time.
        if held.len() == held.capacity() {
            held.retain(|slot| slot.strong_count() > 0);
            held.reserve(held.len());
        }
        held.push(slot);
    });
}

pub fn release_all() {
    let held = HELD.with(|held| held.try_borrow_mut().map(|mut held| std::mem::take(&mut *held)));
    held.iter().flatten().filter_map(Weak::upgrade).for_each(|slot| slot.release());
}
