//! The agent loop, as async functions over a [`Host`]. It reads top to bottom from [`run`].

mod event;
mod host;
pub mod interventions;
mod invocation;
mod limits;
mod model_call;
mod output;
mod tool_call;
mod tool_turn;
mod trials;

pub use event::{Answer, Event, RetryPlan};
pub use host::{
    Content, DeadEnd, ErrorFacts, Host, Measurement, ModelReply, Outcome, Pulled, RetryHistory, Step, ToolCall,
    ToolTraits,
};
pub use invocation::{Input, Settings, run};
pub use limits::Limits;
pub use output::Insistence;
pub use tool_turn::{CallState, ToolTurn};
