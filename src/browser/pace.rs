//! Keeps a page responsive while a reply arrives faster than it is used, or a large request is put together.
//!
//! Reading bytes that are already there takes only microtasks, and the page can neither paint nor take input between
//! those.

use js_sys::{Array, Function, Reflect};
use wasm_bindgen::{JsCast, JsValue};

use super::epoch_ms;
use super::js::Fields;
use super::listener::next_event;
use super::release::ReleasedOnPanic;

/// Half a frame. With a slow chunk and a collection on top, still under the 50 ms that browsers call a long task.
const BUSY_MS: f64 = 8.0;

/// A reply that has brought less than this since its last pause has been slow, not busy.
pub(super) const BUSY_BYTES: usize = 16 << 10;

pub(super) struct Pace {
    paused_at_ms: f64,
    bytes_since: usize,
    /// Kept, since opening and closing one takes longer than reading a hundred deltas.
    channel: Option<(JsValue, ReleasedOnPanic<CloseOnDrop>)>,
}

impl Pace {
    pub fn start() -> Pace {
        Pace { paused_at_ms: epoch_ms(), bytes_since: 0, channel: None }
    }

    pub fn count(&mut self, bytes: usize) {
        self.bytes_since += bytes;
    }

    pub async fn pause_if_busy(&mut self) {
        if self.bytes_since >= BUSY_BYTES && epoch_ms() - self.paused_at_ms >= BUSY_MS {
            // A platform with no channels has no page to hold up.
            let _ = self.next_task().await;
            (self.paused_at_ms, self.bytes_since) = (epoch_ms(), 0);
        }
    }

    /// Not a timer: browsers slow those to one a second in a hidden tab, and tests fake them.
    async fn next_task(&mut self) -> Result<(), JsValue> {
        let (channel, _) = match &mut self.channel {
            Some(open) => open,
            none => {
                let class = js_sys::global().field("MessageChannel");
                let channel = Reflect::construct(class.unchecked_ref::<Function>(), &Array::new())?;
                let open = ReleasedOnPanic::new(CloseOnDrop(channel.field("port1")));
                none.insert((channel, open))
            }
        };
        let receiver = channel.field("port1");
        receiver.invoke("start", &[])?;
        channel.field("port2").invoke("postMessage", &[&JsValue::NULL])?;
        next_event(&receiver, "message").await;
        Ok(())
    }
}

/// An open port keeps Node from exiting.
struct CloseOnDrop(JsValue);

impl Drop for CloseOnDrop {
    fn drop(&mut self) {
        let _ = self.0.invoke("close", &[]);
    }
}
