//! The agent loop, as async functions over a [`Host`]. It reads top to bottom from [`run`].

mod event;
mod history;
mod host;
pub mod interrupts;
pub mod interventions;
mod invocation;
mod limits;
mod model_call;
mod output;
mod sender;
mod tool_call;
mod tool_turn;
mod trials;
mod values;

pub use event::{CallPermission, CallReview, EndTurn, Event, Permission, RetryAnswer, RetryPlan};
pub use host::{Checkpoints, History, Hooks, Host, Models, Signals, Tools};
pub use invocation::run;
pub use limits::InvocationLimits;
pub use output::OutputForcing;
pub use values::*;
