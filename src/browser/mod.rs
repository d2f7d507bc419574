//! The platform: `fetch`, timers and events. It binds globals, not `window`, so workers and Node work too.
//!
//! Each request, timer and listener is a value whose `Drop` undoes it, so to cancel is to drop.

mod contact;
pub mod contract;
mod csp;
mod digest;
mod http;
mod js;
mod listener;
mod pace;
mod payload;
mod probe;
mod promise;
mod release;
mod thrown;
mod time;
mod url;

pub use contact::{back_online, gone_offline, has_answered, is_offline};
pub use csp::CspWatch;
pub use digest::install_digests;
pub use http::{Body, Client, Fault};
pub use listener::{Listener, aborted};
pub use payload::Payload;
pub use probe::probe;
pub use promise::{settle, shield_with};
pub use release::release_all;
pub use thrown::{recognise_thrown, says_overflow, was_caused_by_abort};
pub use time::{StallTimeout, epoch_ms, sleep};
pub use url::{is_relative, page_origin, resolve_url};
