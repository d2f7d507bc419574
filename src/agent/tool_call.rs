//! One tool call, from its `beforeToolCall` to its `afterToolCall`.

use crate::failure::Failure;
use crate::json::Json;

use super::event::{Event, text_or};
use super::host::Host;
use super::values::{Outcome, Pulled, ToolCall, ToolTraits};

pub(super) const CANCELLED: &str = "Tool execution cancelled";
pub(super) const CANCELLED_BY_HOOK: &str = "Tool cancelled by hook";

/// Gives the result as the hooks left it, or `None` if the call paused. The tool runs only once `note_start` has ended.
pub(super) async fn call_tool<H: Host, Noted: Future<Output = Outcome<(), H>>>(
    host: &H,
    asked: &ToolCall<H::ToolInput>,
    note_start: impl Fn(ToolTraits) -> Noted,
) -> Outcome<Option<H::ToolResult>, H> {
    let listed = host.find_tool(&asked.name)?;
    let mut call = asked.clone();
    loop {
        let Some(before) = host.before_tool_call(&call, listed.as_ref()).await? else { return Ok(None) };
        if let Some((name, input)) = before.tool_use {
            call = ToolCall { name, input, ..call };
        }
        let tool = match before.selected_tool {
            Some(selected) => Some(selected),
            None if call.name == asked.name => listed.clone(),
            None => host.find_tool(&call.name)?,
        };

        let denial = before.permission.denial();
        if denial.is_none() && !host.is_cancelled() {
            note_start(tool.as_ref().map(|tool| host.traits(tool)).unwrap_or_default()).await?;
        }
        let result = match denial {
            Some(text) => refuse(host, &call.id, text_or(&text, CANCELLED_BY_HOOK))?,
            // A hook or the write may have taken long enough for someone to press Stop.
            None if host.is_cancelled() => refuse(host, &call.id, CANCELLED)?,
            None => {
                let Some(result) = execute(host, tool.as_ref(), &call).await? else { return Ok(None) };
                result
            }
        };

        let after = host.after_tool_call(&call, tool.as_ref(), &result).await?;
        if !after.retry || host.is_cancelled() {
            return sendable(host, &call.id, host.result_for(&call.id, &after.result.unwrap_or(result))?).map(Some);
        }
    }
}

/// The result of a call that goes no further. Told nothing of a child's work, the model would have it done again.
pub(super) fn refuse<H: Host>(host: &H, id: &str, why: &str) -> Outcome<H::ToolResult, H> {
    host.error_result(id, &[why, &host.work_so_far(id)?].concat())
}

async fn execute<H: Host>(
    host: &H,
    tool: Option<&H::Tool>,
    call: &ToolCall<H::ToolInput>,
) -> Outcome<Option<H::ToolResult>, H> {
    let running = host.start_tool(tool, call)?;
    loop {
        match host.pull_tool(&running).await? {
            Pulled::Update(update) => host.emit(Event::ToolUpdate(&update)).await?,
            Pulled::End(result) => return result.map(|result| host.result_for(&call.id, &result)).transpose(),
        }
    }
}

/// A result that no request could carry would fail every later invocation, so the model is told of it instead.
fn sendable<H: Host>(host: &H, id: &str, result: H::ToolResult) -> Outcome<H::ToolResult, H> {
    // Two levels down, as it will be in the history.
    let as_in_history = ["[[", &host.results_json(std::slice::from_ref(&result))?, "]]"].concat();
    match Json::parse_envelope(&as_in_history) {
        Ok(_) => Ok(result),
        Err(error) => host.error_result(id, &Failure::unreadable("Error: the tool's result", error).message),
    }
}
