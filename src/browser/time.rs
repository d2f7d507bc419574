//! Waiting.

use std::future::poll_fn;
use std::task::Poll;

use futures::future::{FutureExt, LocalBoxFuture};
use gloo_timers::future::TimeoutFuture;

use crate::failure::{Failure, NetworkKind};
use crate::retry::StallPolicy;

use super::release::ReleasedOnPanic;

/// A timer that is set for longer fires at once.
const LONGEST_TIMER_MS: f64 = i32::MAX as f64;

pub fn epoch_ms() -> f64 {
    js_sys::Date::now()
}

pub async fn sleep(ms: f64) {
    let timer = ReleasedOnPanic::new(TimeoutFuture::new(ms.ceil().min(LONGEST_TIMER_MS) as u32));
    poll_fn(|context| timer.with(|timer| timer.poll_unpin(context)).unwrap_or(Poll::Pending)).await;
}

/// How long a server may stay silent.
#[derive(Clone, Copy)]
pub struct StallTimeout {
    pub ms: f64,
}

impl StallTimeout {
    const TICKS: u8 = 4;
    const LATE_MS: f64 = 500.0;

    pub fn new(timeout_ms: Option<f64>, earlier_stalls: u32, is_mid_text: bool) -> StallTimeout {
        StallTimeout { ms: StallPolicy { timeout_ms, earlier_stalls }.limit_ms(is_mid_text) }
    }

    /// The failure once it has run out.
    pub fn stalled(self) -> Failure {
        let message =
            format!("The model sent nothing for {} ms. To wait longer, set its stallTimeoutMs.", self.ms as u64);
        Failure::network(NetworkKind::Stalled, &message)
    }

    /// Ends once the page has been awake for that long.
    pub async fn run_out(self) {
        Watchdog::new(self).run_out().await;
    }
}

/// A timeout for one wait after another. They share a timer, since setting one costs more than reading a chunk.
pub(super) struct Watchdog {
    pub stall_timeout: StallTimeout,
    /// Set by this wait or an earlier one, so it fires no later than this wait's first tick.
    early_tick: Option<LocalBoxFuture<'static, ()>>,
}

impl Watchdog {
    pub fn new(stall_timeout: StallTimeout) -> Watchdog {
        Watchdog { stall_timeout, early_tick: None }
    }

    /// It counts timers and not the clock, so a laptop's sleep or a frozen tab costs one tick at most. If the last tick
    /// is the late one, the page has only just woken, and bytes that are waiting get one more tick to arrive.
    pub async fn run_out(&mut self) {
        let tick_ms = self.stall_timeout.ms / f64::from(StallTimeout::TICKS);
        let mut due_ms = epoch_ms() + tick_ms;
        self.early_tick.get_or_insert_with(|| sleep(tick_ms).boxed_local()).await;
        self.early_tick = None;
        if epoch_ms() < due_ms {
            sleep((due_ms - epoch_ms()).min(tick_ms)).await;
        }
        for _ in 1..StallTimeout::TICKS {
            due_ms = epoch_ms() + tick_ms;
            sleep(tick_ms).await;
        }
        if epoch_ms() > due_ms + StallTimeout::LATE_MS.min(tick_ms) {
            sleep(tick_ms).await;
        }
    }
}
