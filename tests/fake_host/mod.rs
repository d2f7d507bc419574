//! A host for the loop in which every value is JSON, and time passes only when the loop waits.
#![allow(clippy::unwrap_used, dead_code, reason = "test code, of which each suite uses a part")]

use std::cell::{Cell, RefCell};
use std::task::Poll;

use belay::agent::*;
use belay::conversation::{Role, Usage};
use belay::failure::{Class, Failure};
use belay::json::{Json, ToJson};
use belay::object;
use belay::retry::{Budget, FailedAttempt, Occasion, Policy, Verdict};
use futures::future::{FutureExt, LocalBoxFuture, poll_fn};
use futures::stream::{LocalBoxStream, StreamExt};

pub type Attempt = LocalBoxStream<'static, Result<Pulled<Json, ModelReply<Json>>, Json>>;
/// Is given an event's entry in the log.
pub type Hook = Box<dyn Fn(&FakeHost, &str, &mut HookWrites) -> Result<(), Json>>;

/// What a test's hook can write to an event.
#[derive(Default)]
pub struct HookWrites {
    pub cancel: Option<String>,
    pub pause: bool,
    pub retry: bool,
    pub plan: RetryPlan,
}

impl HookWrites {
    fn permission(self) -> Permission {
        self.cancel.map_or(Permission::Proceed, Permission::Deny)
    }

    fn unless_paused(self) -> Option<Permission> {
        (!self.pause).then(|| self.permission())
    }
}

pub struct FakeHost {
    /// Starts each attempt.
    pub model: Box<dyn Fn(&FakeHost) -> Attempt>,
    /// Runs on each event, after the default retry policy.
    pub hook: Hook,
    pub policy: Option<Policy>,
    pub sleep: fn(f64) -> LocalBoxFuture<'static, ()>,
    pub runs_tools_in_sequence: bool,
    pub history: RefCell<Vec<Json>>,
    /// Events, tool runs, waits and records, in order.
    pub log: RefCell<Vec<String>>,
    pub turn: RefCell<Option<ToolTurn<Json, Json>>>,
    pub steering: RefCell<Vec<Json>>,
    pub is_cancelled: Cell<bool>,
    pub attempts: Cell<usize>,
    now_ms: Cell<f64>,
}

impl FakeHost {
    pub fn new(model: impl Fn(&FakeHost) -> Attempt + 'static) -> FakeHost {
        FakeHost {
            model: Box::new(model),
            hook: Box::new(|_, _, _| Ok(())),
            policy: Some(Policy::default()),
            sleep: |_| async {}.boxed_local(),
            runs_tools_in_sequence: false,
            history: RefCell::default(),
            log: RefCell::default(),
            turn: RefCell::default(),
            steering: RefCell::default(),
            is_cancelled: Cell::default(),
            attempts: Cell::default(),
            now_ms: Cell::default(),
        }
    }

    pub fn hooked(self, hook: impl Fn(&FakeHost, &str, &mut HookWrites) -> Result<(), Json> + 'static) -> Self {
        FakeHost { hook: Box::new(hook), ..self }
    }

    pub async fn ask(&self, settings: Settings) -> Result<Json, Json> {
        run(self, &settings, Input::Messages(vec![message("user", vec![object! { "text": "hi" }])])).await
    }

    /// The entries of the log that start with `prefix`.
    pub fn logged(&self, prefix: &str) -> Vec<String> {
        self.log.borrow().iter().filter(|entry| entry.starts_with(prefix)).cloned().collect()
    }

    /// Each message as its role's initial and its blocks: text as it is, `call:id` and `id=text`.
    pub fn transcript(&self) -> Vec<String> {
        let show = |block: &Json| match (&block["toolUse"], &block["toolResult"]) {
            (call, _) if call.is_present() => format!("call:{}", call["toolUseId"].tag()),
            (_, result) if result.is_present() => {
                format!("{}={}", result["toolUseId"].tag(), result["content"].first()["text"].decoded())
            }
            _ => block["text"].decoded(),
        };
        let line = |message: &Json| {
            let blocks: Vec<String> = message["content"].items().iter().map(show).collect();
            format!("{:.1} {}", message["role"].tag(), blocks.join(", "))
        };
        self.history.borrow().iter().map(line).collect()
    }

    fn note(&self, entry: String) {
        self.log.borrow_mut().push(entry);
    }

    async fn announce(&self, entry: &str, mut answer: HookWrites) -> Result<HookWrites, Json> {
        self.note(entry.into());
        (self.hook)(self, entry, &mut answer)?;
        take_turns().await;
        Ok(answer)
    }

    fn decide(&self, policy: Policy, call: &CallSoFar<Self>, error: &Json, answer: &mut HookWrites) {
        let class = Class::named(error["class"].tag());
        let (is_retryable, elapsed_ms) = (class.is_retryable(), self.now_ms.get() - call.started_ms);
        let failed = FailedAttempt {
            attempt: call.attempt,
            class,
            is_retryable,
            retry_after_ms: None,
            elapsed_ms,
            has_answered: true,
            is_offline: false,
        };
        let mut budget = call.budgets.get();
        if let Verdict::RetryAfter { wait_ms } = policy.decide(&mut budget, &failed, 0.5, &mut |_| None) {
            (answer.retry, answer.plan.wait_ms) = (true, wait_ms);
        }
        call.budgets.set(budget);
    }
}

pub fn message(role: &str, content: Vec<Json>) -> Json {
    object! { "role": role, "content": content }
}

pub fn tool_result(id: &str, status: &str, text: &str) -> Json {
    object! { "toolResult": object! { "toolUseId": id, "status": status, "content": [object! { "text": text }] } }
}

/// Lets the other calls of a turn run, as a real event or tool does.
async fn take_turns() {
    let mut has_yielded = false;
    poll_fn(|context| {
        context.waker().wake_by_ref();
        if std::mem::replace(&mut has_yielded, true) { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
}

impl Values for FakeHost {
    type Message = Json;
    type Block = Json;
    type Tool = Json;
    type ToolInput = Json;
    type ToolResult = Json;
    type Batch = Json;
    type Interrupt = Json;
    type AgentResult = Json;
    type Error = Json;
    type ErrorMaker = Json;
    type Budgets = Cell<Budget>;
}

impl Hooks for FakeHost {
    async fn emit(&self, event: Event<'_, Self>) -> Result<(), Json> {
        let entry = match event {
            Event::MessageAdded(message) => format!("messageAdded {}", message["role"].tag()),
            Event::ModelUpdates(_) => "updates".into(),
            Event::ModelMessage(_) => "modelMessage".into(),
            Event::ModelRetry { attempt, discard, .. } => format!("modelRetry {attempt} discard={discard}"),
            Event::ToolUpdate(_) => "toolUpdate".into(),
            Event::ToolResult(result) => format!("toolResult {}", result["toolResult"]["toolUseId"].tag()),
            Event::Interrupt(_) => "interrupt".into(),
            Event::AgentResult(_) => "agentResult".into(),
        };
        self.announce(&entry, HookWrites::default()).await.map(drop)
    }

    async fn before_invocation(&self) -> Result<Permission, Json> {
        self.announce("beforeInvocation", HookWrites::default()).await.map(HookWrites::permission)
    }

    async fn after_invocation(&self) -> Result<Option<Input<Json>>, Json> {
        self.announce("afterInvocation", HookWrites::default()).await.map(|_| None)
    }

    async fn before_model_call(&self, _tokens: Option<u64>) -> Result<Permission, Json> {
        self.announce("beforeModelCall", HookWrites::default()).await.map(HookWrites::permission)
    }

    async fn after_model_call(
        &self,
        call: CallSoFar<'_, Self>,
        outcome: Result<&ModelReply<Json>, &Json>,
    ) -> Result<RetryAnswer<Json>, Json> {
        let retry = call.has_changed_request;
        let (mut entry, mut answer) = ("afterModelCall".to_owned(), HookWrites { retry, ..HookWrites::default() });
        if let Err(error) = outcome {
            entry = format!("{entry} {}", error["class"].tag());
            self.policy.filter(|_| !retry).inspect(|policy| self.decide(*policy, &call, error, &mut answer));
        }
        let HookWrites { retry, plan, .. } = self.announce(&entry, answer).await?;
        Ok(RetryAnswer { retry, plan, throws: None })
    }

    async fn before_tools(&self, _message: &Json) -> Result<Option<Permission>, Json> {
        self.announce("beforeTools", HookWrites::default()).await.map(HookWrites::unless_paused)
    }

    async fn before_tool_call(
        &self,
        call: &ToolCall<Json>,
        _tool: Option<&Json>,
    ) -> Result<Option<CallPermission<Self>>, Json> {
        let answer = self.announce(&format!("beforeToolCall {}", call.id), HookWrites::default()).await?;
        Ok(answer.unless_paused().map(|permission| CallPermission { permission, tool_use: None, selected_tool: None }))
    }

    async fn after_tool_call(
        &self,
        call: &ToolCall<Json>,
        _tool: Option<&Json>,
        _result: &Json,
    ) -> Result<CallReview<Json>, Json> {
        let answer = self.announce(&format!("afterToolCall {}", call.id), HookWrites::default()).await?;
        Ok(CallReview { result: None, retry: answer.retry })
    }

    async fn after_tools(&self, _results: &Json) -> Result<Option<EndTurn<Json>>, Json> {
        self.announce("afterTools", HookWrites::default()).await.map(|_| None)
    }
}

impl Signals for FakeHost {
    fn renew_signal(&self) -> Result<(), Json> {
        self.is_cancelled.set(false);
        Ok(())
    }

    fn is_cancelled(&self) -> bool {
        self.is_cancelled.get()
    }

    async fn cancelled(&self) {
        poll_fn(|_| if self.is_cancelled.get() { Poll::Ready(()) } else { Poll::Pending }).await;
    }

    async fn wait(&self, plan: RetryPlan) {
        (self.sleep)(plan.wait_ms).await;
        self.note(format!("waited {}", plan.wait_ms));
        self.now_ms.set(self.now_ms.get() + plan.wait_ms);
    }

    fn now_ms(&self) -> f64 {
        self.now_ms.get()
    }
}

impl History for FakeHost {
    fn append(&self, message: &Json) -> Result<(), Json> {
        self.history.borrow_mut().push(message.clone());
        Ok(())
    }

    fn last_message(&self) -> Option<Json> {
        self.history.borrow().last().cloned()
    }

    fn redact_input(&self, replacement: &str) -> Result<(), Json> {
        *self.history.borrow_mut().last_mut().unwrap() = message("user", vec![object! { "text": replacement }]);
        Ok(())
    }

    fn new_message(&self, role: Role, content: Content<Self>) -> Result<Json, Json> {
        Ok(match content {
            Content::Text(text) => message(role.name(), vec![object! { "text": text }]),
            Content::Blocks(blocks) | Content::Results(blocks) => message(role.name(), blocks.to_vec()),
            Content::OfResult(result) => message(role.name(), result["toolResult"]["content"].items().to_vec()),
        })
    }

    fn new_result(&self, stop_reason: &str, last_message: &Json) -> Result<Json, Json> {
        Ok(object! { "stopReason": stop_reason, "lastMessage": last_message })
    }

    fn new_error(&self, failure: Failure) -> Json {
        object! { "class": failure.class.name(), "message": failure.message }
    }

    fn new_loop_error(&self, error: LoopError) -> Json {
        object! { "class": format!("{error:?}") }
    }

    fn results_json(&self, results: &[Json]) -> Result<String, Json> {
        self.messages_json(results)
    }

    fn messages_json(&self, values: &[Json]) -> Result<String, Json> {
        Ok(values.to_vec().to_json().stringify())
    }

    fn metadata(&self, message: &Json) -> Result<Json, Json> {
        Ok(message["metadata"].clone())
    }
}

impl Models for FakeHost {
    type Attempt = Attempt;

    fn latest_usage(&self) -> Result<Option<(Usage, usize)>, Json> {
        Ok(None)
    }

    async fn count_tokens(&self, _last: Option<usize>) -> Option<u64> {
        None
    }

    fn new_budgets(&self) -> Cell<Budget> {
        Cell::default()
    }

    fn start_attempt(&self, forcing: OutputForcing, _stalls: u32, _trial: &Json) -> Result<Attempt, Json> {
        if forcing != OutputForcing::Offered {
            self.note(format!("output {forcing:?}"));
        }
        let attempt = (self.model)(self);
        self.attempts.set(self.attempts.get() + 1);
        Ok(attempt)
    }

    async fn pull(&self, attempt: &mut Attempt) -> Result<Pulled<Json, ModelReply<Json>>, Json> {
        attempt.next().await.unwrap()
    }

    fn has_content(&self, _batch: &Json) -> bool {
        true
    }

    fn remember(&self, _state: &Json) -> Result<(), Json> {
        Ok(())
    }

    fn abandon(&self, _attempt: Attempt) -> Result<(), Json> {
        Ok(())
    }

    fn inspect(&self, error: &Json) -> ErrorFacts {
        let repair = error["repair"].text().map(|repair| repair.decode().into_owned());
        let class = Class::named(error["class"].tag());
        ErrorFacts {
            class: Some(class),
            is_retryable: class.is_retryable(),
            is_bad_request: class == Class::Other,
            repair,
            suspects: None,
        }
    }

    fn with_advice(&self, error: &Json, _sentence: &str) -> Json {
        error.clone()
    }

    async fn diagnose(&self, _error: &Json, _occasion: Occasion, _attempt: Option<&Attempt>) {}

    fn conclude(&self, error: &Json, history: RetryHistory<Json>, _throws: Option<Json>) -> Json {
        let summary = format!("{} {} {}", history.reason.name(), history.errors.len(), history.elapsed_ms);
        error.with("history", &(history.attempts > 1).then_some(summary))
    }
}

impl Tools for FakeHost {
    type RunningTool = Json;

    fn runs_tools_in_sequence(&self) -> bool {
        self.runs_tools_in_sequence
    }

    fn tool_calls(&self, message: &Json) -> Result<Vec<ToolCall<Json>>, Json> {
        let calls = message["content"].items().iter().map(|block| &block["toolUse"]).filter(|call| call.is_present());
        let read = |call: &Json| ToolCall {
            id: call["toolUseId"].decoded(),
            name: call["name"].decoded(),
            input: call["input"].clone(),
        };
        Ok(calls.map(read).collect())
    }

    fn find_tool(&self, name: &str) -> Result<Option<Json>, Json> {
        Ok((name != "missing").then(|| name.to_json()))
    }

    /// A tool is what its name says.
    fn traits(&self, tool: &Json) -> ToolTraits {
        let is = |name| tool.tag() == name;
        let recovery = match () {
            () if is("idempotent") => Recovery::Idempotent,
            () if is("resumable") => Recovery::Resumable,
            () => Recovery::Unknown,
        };
        ToolTraits { recovery, delegates: is("delegate"), is_output: is("output") }
    }

    fn start_tool(&self, _tool: Option<&Json>, call: &ToolCall<Json>) -> Result<Json, Json> {
        self.note(format!("ran {}", call.id));
        Ok(object! { "id": call.id, "turns": call.input["turns"] })
    }

    /// A tool takes as many turns as its input says.
    async fn pull_tool(&self, running: &Json) -> Result<Pulled<Json, Option<Json>>, Json> {
        for _ in 0..running["turns"].count().unwrap_or(0) {
            take_turns().await;
        }
        Ok(Pulled::End(Some(tool_result(running["id"].tag(), "success", "ok"))))
    }

    fn is_success(&self, result: &Json) -> bool {
        result["toolResult"]["status"].tag() == "success"
    }

    async fn keep_output(&self, call: &ToolCall<Json>) -> Result<(), Json> {
        self.note(format!("output from {}", call.id));
        Ok(())
    }

    fn error_result(&self, id: &str, text: &str) -> Result<Json, Json> {
        Ok(tool_result(id, "error", text))
    }

    fn result_for(&self, _id: &str, result: &Json) -> Result<Json, Json> {
        Ok(result.clone())
    }
}

impl Checkpoints for FakeHost {
    fn held_turn(&self) -> Result<Option<ToolTurn<Json, Json>>, Json> {
        Ok(self.turn.borrow().clone())
    }

    fn hold_turn(&self, turn: Option<&ToolTurn<Json, Json>>) -> Result<(), Json> {
        self.turn.replace(turn.cloned());
        Ok(())
    }

    fn hold_call(&self, index: usize, state: &CallState<Json>) -> Result<(), Json> {
        self.turn.borrow_mut().as_mut().unwrap().calls[index] = state.clone();
        Ok(())
    }

    fn work_so_far(&self, _id: &str) -> Result<String, Json> {
        Ok(String::new())
    }

    fn is_steered(&self) -> bool {
        !self.steering.borrow().is_empty()
    }

    fn take_steering(&self, only_earlier: bool) -> Option<Json> {
        (self.is_steered() && !only_earlier).then(|| self.steering.borrow_mut().remove(0))
    }

    fn is_paused(&self) -> bool {
        self.logged("record").last().is_some_and(|step| step == "record End") && self.turn.borrow().is_some()
    }

    fn take_raised(&self) -> Result<Vec<Json>, Json> {
        Ok(vec![Json::Null])
    }

    async fn record(&self, step: Step) -> Result<(), Json> {
        self.note(format!("record {step:?}"));
        Ok(())
    }

    fn measure(&self, _measurement: Measurement<Json>) -> Result<(), Json> {
        Ok(())
    }
}
