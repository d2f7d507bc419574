//! One tool call, from its `beforeToolCall` to its `afterToolCall`.

use crate::failure::Failure;
use crate::json::Json;

use super::event::text_or;
use super::tool_turn::Running;
use super::{CallState, Event, Host, Measurement, Outcome, Pulled, Step, ToolCall};

pub(super) const CANCELLED_BY_HOOK: &str = "Tool cancelled by hook";

/// Gives the result as the hooks left it.
pub(super) async fn call_tool<H: Host>(
    turn: &Running<'_, H>,
    index: usize,
    asked: &ToolCall<H::Value>,
) -> Outcome<H::Value, H> {
    let host = turn.host;
    let listed = host.find_tool(&asked.name)?;
    let mut call = asked.clone();
    loop {
        let before = host.emit(Event::BeforeToolCall { call: &call, tool: listed.as_ref() }).await?;
        if let Some((name, input)) = before.tool_use {
            call = ToolCall { name, input, ..call };
        }
        let tool = match before.selected_tool {
            Some(selected) => Some(selected),
            None if call.name == asked.name => listed.clone(),
            None => host.find_tool(&call.name)?,
        };

        let result = match before.cancel {
            Some(text) => host.error_result(&call.id, text_or(&text, CANCELLED_BY_HOOK))?,
            None => {
                turn.advance(index, CallState::Started, Step::ToolStarted(index)).await?;
                execute(host, tool.as_ref(), &call).await?
            }
        };

        let after = host.emit(Event::AfterToolCall { call: &call, tool: tool.as_ref(), result: &result }).await?;
        if !after.retry || host.is_cancelled() {
            return sendable(host, &call.id, host.result_for(&call.id, &after.result.unwrap_or(result))?);
        }
    }
}

async fn execute<H: Host>(host: &H, tool: Option<&H::Value>, call: &ToolCall<H::Value>) -> Outcome<H::Value, H> {
    let started_ms = host.now_ms();
    let result = match tool {
        None => host.error_result(&call.id, &format!("Tool '{}' not found in registry", call.name))?,
        Some(tool) => {
            let running = host.start_tool(tool, call)?;
            loop {
                match host.pull_tool(&running).await? {
                    Pulled::Update(update) => drop(host.emit(Event::ToolUpdate(&update)).await?),
                    Pulled::End(result) => break host.result_for(&call.id, &result)?,
                }
            }
        }
    };
    host.measure(Measurement::ToolCall { name: &call.name, duration_ms: host.now_ms() - started_ms, result: &result })?;
    Ok(result)
}

/// A result that no request could carry would fail every later invocation, so the model is told of it instead.
fn sendable<H: Host>(host: &H, id: &str, result: H::Value) -> Outcome<H::Value, H> {
    // Two levels down, as it will be in the history.
    let as_in_history = ["[[", &host.stringify(std::slice::from_ref(&result))?, "]]"].concat();
    match Json::parse_envelope(&as_in_history) {
        Ok(_) => Ok(result),
        Err(error) => host.error_result(id, &Failure::unreadable("Error: the tool's result", error).message),
    }
}
