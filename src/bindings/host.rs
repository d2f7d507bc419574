//! The loop's host in a page: the package's `RunHost`, with the browser's timers and native models beside it.

use std::future::pending;

use wasm_bindgen::{JsCast, JsValue};

use crate::agent::{
    Boundary, CallState, Checkpoints, Content, ErrorFacts, History, LoopError, Measurement, ModelReply, Models,
    OutputForcing, Pulled, Recovery, RetryHistory, RetryPlan, Signals, Step, ToolCall, ToolTraits, ToolTurn, Tools,
    Values,
};
use crate::browser::contract::run::{self as js, CallStage};
use crate::browser::contract::values::{
    AgentResult, Batch, Block, Budgets, ErrorMaker, Interrupt, Message, ModelError, Tool, ToolInput, ToolResult,
    ToolUse,
};
use crate::browser::contract::{FromJs, Thrown, ToJs};
use crate::browser::{CspWatch, aborted, back_online, epoch_ms, gone_offline, sleep};
use crate::conversation::{Role, Usage};
use crate::failure::{Class, Failure, NetworkKind};
use crate::json::{Json, ToJson};
use crate::race::within;
use crate::retry::Occasion;

use super::attempt::NativeAttempt;
use super::diagnose::diagnose;
use super::errors::{fields_of, made_or_thrown};
use super::history::HistoryReader;
use super::task::Outbox;

/// How long a reply may be silent offline, when there is a model to turn to. One that still flows proves the browser wrong.
const OFFLINE_SILENCE_MS: f64 = 2000.0;

pub struct PageHost {
    js: js::RunHost,
    signals: js::Signals,
    history: js::History,
    models: js::Models,
    tools: js::Tools,
    checkpoints: js::Checkpoints,
    history_reader: HistoryReader,
    pub outbox: Outbox,
}

impl PageHost {
    pub fn new(js: js::RunHost, outbox: Outbox) -> PageHost {
        PageHost {
            signals: js.signals(),
            history: js.history(),
            models: js.models(),
            tools: js.tools(),
            checkpoints: js.checkpoints(),
            history_reader: HistoryReader::default(),
            js,
            outbox,
        }
    }

    async fn time_to_leave(&self, grace_ms: f64) {
        if self.models.leavesWhenOffline() { gone_offline(grace_ms).await } else { pending().await }
    }
}

pub struct PageAttempt {
    way: Way,
    csp: CspWatch,
}

enum Way {
    Native(js::NativeReply, NativeAttempt),
    Stream(js::ModelStream),
}

impl PageAttempt {
    async fn pull(&mut self) -> Thrown<Pulled<Batch, ModelReply<Message>>> {
        let reply = match &mut self.way {
            Way::Native(builder, attempt) => match attempt.pull().await? {
                Pulled::Update(batch) => return builder.decode(&batch).map(Pulled::Update),
                Pulled::End(ending) => builder.finish(&ending)?,
            },
            Way::Stream(stream) => {
                let step = stream.next()?.settled().await?;
                if let Some(batch) = step.batch() {
                    return Ok(Pulled::Update(batch));
                }
                step.reply().unwrap_or_default()
            }
        };
        let input_replacement = reply.redaction().userMessage();
        Ok(Pulled::End(ModelReply { message: reply.message(), stop_reason: reply.stopReason(), input_replacement }))
    }
}

impl Drop for PageAttempt {
    fn drop(&mut self) {
        if let Way::Stream(stream) = &self.way {
            // The attempt has its outcome already, and a drop has nobody to tell.
            let _ = stream.close();
        }
    }
}

pub fn tool_use(call: &ToolCall<ToolInput>) -> ToolUse {
    ToolUse { name: call.name.clone(), toolUseId: call.id.clone(), input: call.input.clone() }
}

fn to_json(value: JsValue) -> Thrown<Json> {
    let list: String = js_sys::JSON::stringify(&[value].to_js())?.into();
    Ok(Json::parse_envelope(list).unwrap_or_default().first().clone())
}

impl Values for PageHost {
    type Message = Message;
    type Block = Block;
    type Tool = Tool;
    type ToolInput = ToolInput;
    type ToolResult = ToolResult;
    type Batch = Batch;
    type Interrupt = Interrupt;
    type AgentResult = AgentResult;
    type Error = JsValue;
    type ErrorMaker = ErrorMaker;
    type Budgets = Budgets;
}

impl Signals for PageHost {
    fn renew_signal(&self) -> Thrown<()> {
        self.signals.renew()
    }

    fn is_cancelled(&self) -> bool {
        self.signals.signal().aborted()
    }

    async fn cancelled(&self) {
        aborted(&self.signals.signal()).await;
    }

    async fn wait(&self, plan: RetryPlan) {
        // Even a wait of nothing is a timer, so that a hook which always retries cannot freeze the page.
        if plan.until_online {
            within(back_online(), sleep(plan.wait_ms)).await;
        } else {
            within(self.time_to_leave(0.0), sleep(plan.wait_ms)).await;
        }
    }

    fn now_ms(&self) -> f64 {
        epoch_ms()
    }
}

impl History for PageHost {
    fn append(&self, message: &Message) -> Thrown<()> {
        self.history.append(message)
    }

    fn last_message(&self) -> Option<Message> {
        self.history.last()
    }

    fn redact_input(&self, replacement: &str) -> Thrown<()> {
        self.history.redactInput(replacement)
    }

    fn new_message(&self, role: Role, content: Content<Self>) -> Thrown<Message> {
        let blocks = match content {
            Content::Text(text) => vec![self.history.newText(text)?],
            Content::Blocks(blocks) => blocks.to_vec(),
            Content::Results(results) => results.iter().map(|result| Block::from_js(result.to_js())).collect(),
            Content::OfResult(result) => result.content(),
        };
        self.history.newMessage(&role, &blocks)
    }

    fn new_result(&self, stop_reason: &str, last_message: &Message) -> Thrown<AgentResult> {
        self.js.newResult(stop_reason, last_message)
    }

    fn new_error(&self, failure: Failure) -> JsValue {
        made_or_thrown(self.js.newError(&fields_of(&failure), &JsValue::UNDEFINED))
    }

    fn new_loop_error(&self, error: LoopError) -> JsValue {
        made_or_thrown(self.js.newLoopError(&error))
    }

    fn messages_json(&self, messages: &[Message]) -> Thrown<String> {
        self.history.write(&messages.iter().map(ToJs::to_js).collect())
    }

    fn results_json(&self, results: &[ToolResult]) -> Thrown<String> {
        self.history.write(&results.iter().map(ToJs::to_js).collect())
    }

    fn metadata(&self, message: &Message) -> Thrown<Json> {
        to_json(message.metadata().into())
    }
}

impl Models for PageHost {
    type Attempt = PageAttempt;

    fn latest_usage(&self) -> Thrown<Option<(Usage, usize)>> {
        let Some(latest) = self.history.latestUsage()? else { return Ok(None) };
        Ok(Usage::from_json(&to_json(latest.usage().into())?).map(|usage| (usage, latest.followedBy() as usize)))
    }

    async fn count_tokens(&self, last: Option<usize>) -> Option<u64> {
        // A count is only a hint to hooks, so a model that fails to give one is still called.
        let count = self.models.countTokens(&last.map(|count| count as f64)).ok()?.settled().await.ok()?;
        count.map(|count| count as u64)
    }

    fn new_budgets(&self) -> Budgets {
        self.models.newBudgets().unwrap_or_default()
    }

    fn start_attempt(&self, forcing: OutputForcing, earlier_stalls: u32, trial: &Json) -> Thrown<PageAttempt> {
        let (asks, forces) = (forcing != OutputForcing::Offered, forcing == OutputForcing::Forced);
        let trial = trial.is_present().then(|| trial.stringify());
        let request = self.models.newRequest(&asks, &forces, &earlier_stalls, &trial)?;
        let way = match request.forRust()? {
            Some(reply) => {
                Way::Native(reply.clone(), NativeAttempt::new(reply.nativeCall(), self.history_reader.clone()))
            }
            None => Way::Stream(request.stream()?),
        };
        Ok(PageAttempt { way, csp: CspWatch::start() })
    }

    async fn pull(&self, attempt: &mut PageAttempt) -> Thrown<Pulled<Batch, ModelReply<Message>>> {
        let offline = || Err(self.new_error(Failure::network(NetworkKind::Dropped, "The browser went offline.")));
        within(self.time_to_leave(OFFLINE_SILENCE_MS), attempt.pull()).await.unwrap_or_else(offline)
    }

    fn has_content(&self, batch: &Batch) -> bool {
        // A batch that cannot be read fails the run when it is emitted.
        self.models.hasContent(batch).unwrap_or(false)
    }

    fn remember(&self, state: &Json) -> Thrown<()> {
        self.models.remember(&state.stringify())
    }

    fn abandon(&self, attempt: PageAttempt) -> Thrown<()> {
        let usage = if let Way::Native(_, attempt) = &attempt.way { attempt.usage_so_far() } else { None };
        self.models.abandonAttempt(&usage.map(|usage| usage.to_json().stringify()))
    }

    fn inspect(&self, error: &JsValue) -> ErrorFacts {
        // An error that cannot be looked into is still the one that the user has to get, so this does not fail.
        let (class, error) = (self.models.classOf(error).unwrap_or_default(), error.unchecked_ref::<ModelError>());
        let hints = error.retryHints();
        ErrorFacts {
            class,
            is_retryable: error.isRetryable(),
            is_bad_request: class == Some(Class::Other) && matches!(error.statusCode(), Some(400.0 | 422.0)),
            repair: hints.repair(),
            suspects: hints.suspects().and_then(|suspects| Json::parse(&suspects).ok()),
        }
    }

    fn with_advice(&self, error: &JsValue, sentence: &str) -> JsValue {
        made_or_thrown(self.models.withAdvice(error.unchecked_ref(), sentence))
    }

    fn diagnose(&self, error: &JsValue, occasion: Occasion, attempt: Option<&PageAttempt>) -> impl Future<Output = ()> {
        diagnose(&self.models, error, occasion, attempt.map(|attempt| &attempt.csp))
    }

    fn conclude(&self, error: &JsValue, history: RetryHistory<JsValue>, throws: Option<ErrorMaker>) -> JsValue {
        let history = (history.attempts > 1).then(|| js::RetryHistory {
            reason: history.reason,
            errors: history.errors.to_vec(),
            elapsedMs: history.elapsed_ms,
        });
        made_or_thrown(self.models.conclude(error, &history, &throws))
    }
}

impl Tools for PageHost {
    type RunningTool = js::RunningTool;

    fn runs_tools_in_sequence(&self) -> bool {
        self.tools.runInSequence()
    }

    fn tool_calls(&self, message: &Message) -> Thrown<Vec<ToolCall<ToolInput>>> {
        let calls = self.tools.callsIn(message)?;
        Ok(calls.iter().map(|call| ToolCall { id: call.toolUseId(), name: call.name(), input: call.input() }).collect())
    }

    fn find_tool(&self, name: &str) -> Thrown<Option<Tool>> {
        self.tools.find(name)
    }

    fn traits(&self, tool: &Tool) -> ToolTraits {
        let is_output = self.tools.outputTool().is_some_and(|output| *output == **tool);
        ToolTraits { recovery: recovery(tool.idempotent(), tool.resumable()), delegates: tool.delegates(), is_output }
    }

    fn start_tool(&self, tool: Option<&Tool>, call: &ToolCall<ToolInput>) -> Thrown<js::RunningTool> {
        self.tools.start(&tool.cloned(), &tool_use(call))
    }

    async fn pull_tool(&self, running: &js::RunningTool) -> Thrown<Pulled<Batch, Option<ToolResult>>> {
        let step = running.next()?.settled().await?;
        Ok(step.batch().map_or_else(|| Pulled::End(step.result()), Pulled::Update))
    }

    fn is_success(&self, result: &ToolResult) -> bool {
        result.status() == "success"
    }

    async fn keep_output(&self, call: &ToolCall<ToolInput>) -> Thrown<()> {
        self.tools.keepOutput(&tool_use(call))?.settled().await
    }

    fn error_result(&self, id: &str, text: &str) -> Thrown<ToolResult> {
        self.tools.errorResult(id, text)
    }

    fn result_for(&self, id: &str, result: &ToolResult) -> Thrown<ToolResult> {
        self.tools.resultFor(id, result)
    }
}

fn recovery(is_idempotent: bool, is_resumable: bool) -> Recovery {
    match (is_idempotent, is_resumable) {
        (_, true) => Recovery::Resumable,
        (true, false) => Recovery::Idempotent,
        (false, false) => Recovery::Unknown,
    }
}

fn call_to_hold(call: &CallState<ToolResult>) -> js::CallToHold {
    let (state, result) = match call {
        CallState::Waiting => (CallStage::Waiting, None),
        CallState::Started(_) => (CallStage::Started, None),
        CallState::Paused => (CallStage::Paused, None),
        CallState::Done(result) => (CallStage::Done, Some(result.clone())),
    };
    let is = |wanted| matches!(call, CallState::Started(recovery) if *recovery == wanted).then_some(true);
    js::CallToHold { state, result, idempotent: is(Recovery::Idempotent), resumable: is(Recovery::Resumable) }
}

impl Checkpoints for PageHost {
    fn held_turn(&self) -> Thrown<Option<ToolTurn<Message, ToolResult>>> {
        let read = |call: &js::HeldCall| match call.state() {
            Some(CallStage::Waiting) => CallState::Waiting,
            Some(CallStage::Paused) => CallState::Paused,
            Some(CallStage::Done) => CallState::Done(call.result()),
            Some(CallStage::Started) | None => CallState::Started(recovery(call.idempotent(), call.resumable())),
        };
        let turn = self.checkpoints.turn();
        Ok(turn.map(|turn| ToolTurn { message: turn.message(), calls: turn.calls().iter().map(read).collect() }))
    }

    fn hold_turn(&self, turn: Option<&ToolTurn<Message, ToolResult>>) -> Thrown<()> {
        self.checkpoints.hold(&turn.map(|turn| js::TurnToHold {
            message: turn.message.clone(),
            calls: turn.calls.iter().map(call_to_hold).collect(),
        }))
    }

    fn hold_call(&self, index: usize, state: &CallState<ToolResult>) -> Thrown<()> {
        self.checkpoints.holdCall(&(index as u32), &call_to_hold(state))
    }

    fn work_so_far(&self, id: &str) -> Thrown<String> {
        self.checkpoints.workSoFar(id)
    }

    fn is_steered(&self) -> bool {
        self.checkpoints.isSteered()
    }

    fn take_steering(&self, only_earlier: bool) -> Option<Message> {
        // It only takes from a list.
        self.checkpoints.takeSteering(&only_earlier).unwrap_or_default()
    }

    fn stops_at(&self, boundary: Boundary) -> Thrown<bool> {
        self.checkpoints.stopsAt(&(boundary == Boundary::AfterTools))
    }

    fn is_paused(&self) -> bool {
        self.checkpoints.isPaused()
    }

    fn take_raised(&self) -> Thrown<Vec<Interrupt>> {
        self.checkpoints.takeRaised()
    }

    async fn record(&self, step: Step) -> Thrown<()> {
        // A host that stores nothing costs no turn of the event loop.
        let Some(stored) = self.checkpoints.record(&(step == Step::End))? else { return Ok(()) };
        // A run stands still while an event is out. A tool that is stored as started must not wait behind a slow hook.
        let _hold = matches!(step, Step::ToolStarted(_)).then(|| self.outbox.hold());
        stored.settled().await
    }

    fn measure(&self, measurement: Measurement<Message>) -> Thrown<()> {
        let trace = self.js.trace();
        match measurement {
            Measurement::InvocationStarted => trace.startInvocation(),
            Measurement::CycleStarted => trace.startCycle(),
            Measurement::CycleEnded => trace.endCycle(),
            Measurement::Reply(message) => {
                let metadata = message.metadata();
                trace.addModelCall(&metadata.usage(), &metadata.metrics())
            }
            Measurement::Waited { ms } => trace.addRetry(&ms),
        }
    }
}
