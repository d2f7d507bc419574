//! The loop's events on their way to the package's hooks, and their answers on the way back.

use futures::future::FutureExt;
use wasm_bindgen::JsValue;

use crate::agent::{
    CallPermission, CallReview, CallSoFar, EndTurn, Event, Hooks, Input, ModelReply, Permission, RetryAnswer,
    RetryPlan, ToolCall,
};
use crate::browser::contract::events::Event as _;
use crate::browser::contract::values::{Block, ErrorMaker, Message, Redaction, Tool, ToolInput, ToolResult};
use crate::browser::contract::{FromJs, Thrown, ToJs, events as js};

use super::host::{PageHost, tool_use};

impl PageHost {
    fn ask<E: js::Event>(&self, event: E) -> impl Future<Output = Thrown<E::Answer>> {
        self.outbox.send(event.described()).map(|answer| answer.map(FromJs::from_js))
    }
}

/// Fails closed: an answer that is missing, or that has lost a member, denies.
fn permission(answer: js::Permission) -> Permission {
    if answer.proceed() { Permission::Proceed } else { Permission::Deny(answer.cancel().unwrap_or_default()) }
}

impl Hooks for PageHost {
    fn emit(&self, event: Event<'_, Self>) -> impl Future<Output = Thrown<()>> {
        let described = match event {
            Event::MessageAdded(message) => js::MessageAdded { message: message.clone() }.described(),
            Event::ModelUpdates(batch) | Event::ToolUpdate(batch) => batch.to_js(),
            Event::ModelMessage(reply) => {
                js::ModelMessage { message: reply.message.clone(), stopReason: reply.stop_reason.clone() }.described()
            }
            Event::ModelRetry { attempt, plan, error, discard } => {
                let error = error.cloned().unwrap_or_default();
                js::ModelRetry { attempt, delayMs: plan.wait_ms, offline: plan.until_online, error, discard }
                    .described()
            }
            Event::ToolResult(result) => js::ToolFinished { result: result.clone() }.described(),
            Event::Interrupt(interrupt) => js::Interrupted { interrupt: interrupt.clone() }.described(),
            Event::AgentResult(result) => js::Finished { result: result.clone() }.described(),
        };
        self.outbox.send(described).map(|answer| answer.map(drop))
    }

    async fn before_invocation(&self) -> Thrown<Permission> {
        self.ask(js::BeforeInvocation {}).await.map(permission)
    }

    async fn after_invocation(&self) -> Thrown<Option<Input<Message>>> {
        let answer = self.ask(js::AfterInvocation {}).await?;
        Ok(answer.resumes().then(|| answer.messages().map_or(Input::CarryOn, Input::Messages)))
    }

    async fn before_model_call(&self, tokens: Option<u64>) -> Thrown<Permission> {
        self.ask(js::BeforeModelCall { projectedInputTokens: tokens.map(|tokens| tokens as f64) }).await.map(permission)
    }

    async fn after_model_call(
        &self,
        call: CallSoFar<'_, Self>,
        outcome: Result<&ModelReply<Message>, &JsValue>,
    ) -> Thrown<RetryAnswer<ErrorMaker>> {
        let stop_data = outcome.ok().map(|reply| js::StopData {
            message: reply.message.clone(),
            stopReason: reply.stop_reason.clone(),
            redaction: reply.input_replacement.clone().map(|text| Redaction { userMessage: text }),
        });
        let error = outcome.err().cloned().unwrap_or_default();
        let so_far = js::CallSoFar {
            startedAt: call.started_ms,
            attemptStartedAt: call.attempt_started_ms,
            errors: call.errors.to_vec(),
            hasChangedRequest: call.has_changed_request,
            budgets: call.budgets.clone(),
        };
        let answer = self
            .ask(js::AfterModelCall { attemptCount: call.attempt, stopData: stop_data, error, call: so_far })
            .await?;
        let plan = answer.plan();
        Ok(RetryAnswer {
            retry: answer.retry(),
            throws: plan.throws(),
            plan: RetryPlan {
                wait_ms: plan.waitMs().max(0.0),
                until_online: plan.untilOnline(),
                changes_model: plan.changesModel(),
                gave_up: plan.gaveUp(),
            },
        })
    }

    async fn before_tools(&self, message: &Message) -> Thrown<Option<Permission>> {
        let answer = self.ask(js::BeforeTools { message: message.clone() }).await?;
        Ok((!answer.pause()).then(|| permission(answer.permission())))
    }

    async fn before_tool_call(
        &self,
        call: &ToolCall<ToolInput>,
        tool: Option<&Tool>,
    ) -> Thrown<Option<CallPermission<Self>>> {
        let answer = self.ask(js::BeforeToolCall { toolUse: tool_use(call), tool: tool.cloned() }).await?;
        Ok((!answer.pause()).then(|| CallPermission {
            permission: permission(answer.permission()),
            tool_use: answer.toolUse().map(|call| (call.name(), call.input())),
            selected_tool: answer.selectedTool(),
        }))
    }

    async fn after_tool_call(
        &self,
        call: &ToolCall<ToolInput>,
        tool: Option<&Tool>,
        result: &ToolResult,
    ) -> Thrown<CallReview<ToolResult>> {
        let (tool, error) = (tool.cloned(), result.error());
        let answer =
            self.ask(js::AfterToolCall { toolUse: tool_use(call), tool, result: result.clone(), error }).await?;
        Ok(CallReview { result: answer.result(), retry: answer.retry() })
    }

    async fn after_tools(&self, results: &Message) -> Thrown<Option<EndTurn<Block>>> {
        let answer = self.ask(js::AfterTools { message: results.clone() }).await?;
        let blocks = Some(answer.endBlocks()).filter(|blocks| !blocks.is_empty());
        Ok(answer.endText().map(EndTurn::Text).or(blocks.map(EndTurn::Blocks)))
    }
}
