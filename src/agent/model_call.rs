//! One model call, with the only retry loop there is. Whoever asks for a repeat, it happens here.

use std::pin::pin;

use crate::conversation::{Role, Usage, tokens};
use crate::json::Json;
use crate::race::unless;
use crate::retry::{GiveUp, Occasion};

use super::event::{Event, RetryAnswer, RetryPlan, text_or};
use super::host::{Host, unless_cancelled};
use super::limits::Spent;
use super::output::OutputForcing;
use super::sender::{Sender, Started};
use super::trials::Trials;
use super::values::{CallSoFar, Content, LoopError, Measurement, ModelReply, Outcome, Pulled, RetryHistory, Settings};

/// Gives the reply, or `None` if the invocation was cancelled first.
pub(super) async fn call_model<H: Host>(
    host: &H,
    settings: &Settings,
    spent: &mut Spent,
    forcing: &mut OutputForcing,
) -> Outcome<Option<ModelReply<H::Message>>, H> {
    let mut call = ModelCall::new(host, forcing);
    while !host.is_cancelled() {
        let outcome = match call.attempt(spent).await? {
            AttemptEnd::Replied(reply) => Ok(reply),
            AttemptEnd::Failed(error) => Err(call.note_failure(error, settings)),
            AttemptEnd::Cancelled => {
                host.after_model_call(call.so_far(), Err(&host.new_loop_error(LoopError::Cancelled))).await?;
                break;
            }
        };
        // Retry strategies, the conversation manager and the router are all hooks of this event.
        let answer = host.after_model_call(call.so_far(), outcome.as_ref()).await?;
        match outcome {
            _ if answer.retry => call.prepare_retry(answer.plan, outcome.as_ref().err()).await?,
            Ok(reply) => return Ok(Some(reply)),
            Err(error) => return call.give_up(&error, answer).await.map_or(Ok(None), Err),
        }
    }
    Ok(None)
}

/// All the attempts to get one reply.
struct ModelCall<'a, H: Host> {
    host: &'a H,
    sender: Sender<'a, H>,
    started_ms: f64,
    attempts: u32,
    /// Oldest first.
    errors: Vec<H::Error>,
    visit: Visit<H>,
    latest: LatestAttempt,
}

/// A call's attempts on one model. A router that turns to another begins a new visit.
struct Visit<H: Host> {
    attempts: u32,
    started_ms: Option<f64>,
    /// How many of the call's errors came from other models.
    earlier_errors: usize,
    budgets: H::Budgets,
    /// Each kind of repair, and of search, is made once.
    repairs: Vec<String>,
    /// A search for refused content, which the next attempt carries on.
    trials: Option<Trials<H::Error>>,
}

#[derive(Default)]
struct LatestAttempt {
    started_ms: f64,
    has_streamed: bool,
    /// It has streamed more than the start of a message.
    has_content: bool,
    is_retryable: bool,
    has_changed_request: bool,
}

enum AttemptEnd<H: Host> {
    Replied(ModelReply<H::Message>),
    Failed(H::Error),
    Cancelled,
}

impl<H: Host> Visit<H> {
    fn new(host: &H, earlier_errors: usize) -> Visit<H> {
        let budgets = host.new_budgets();
        Visit { attempts: 0, started_ms: None, earlier_errors, budgets, repairs: Vec::new(), trials: None }
    }

    /// Says whether this is the first repair of its kind.
    fn claim_repair(&mut self, kind: String) -> bool {
        let is_first = !self.repairs.contains(&kind);
        self.repairs.push(kind);
        is_first
    }
}

impl<'a, H: Host> ModelCall<'a, H> {
    fn new(host: &'a H, forcing: &'a mut OutputForcing) -> Self {
        ModelCall {
            host,
            sender: Sender::new(host, forcing),
            started_ms: host.now_ms(),
            attempts: 0,
            errors: Vec::new(),
            visit: Visit::new(host, 0),
            latest: LatestAttempt::default(),
        }
    }

    /// Fails only if the run has to stop. A model's failure is an [`AttemptEnd::Failed`].
    async fn attempt(&mut self, spent: &mut Spent) -> Outcome<AttemptEnd<H>, H> {
        let host = self.host;
        let permission = host.before_model_call(project_input_tokens(host).await?).await?;
        self.count_attempt();
        if let Some(text) = permission.denial() {
            let text = text_or(&text, "model call denied by hook");
            let (message, stop_reason) = (host.new_message(Role::Assistant, Content::Text(text))?, "endTurn".into());
            return Ok(AttemptEnd::Replied(ModelReply { message, stop_reason, input_replacement: None }));
        }
        if host.is_cancelled() {
            return Ok(AttemptEnd::Cancelled);
        }

        let started = match &mut self.visit.trials {
            None => self.sender.send(&Json::Absent)?,
            Some(trials) => {
                let started = unless_cancelled(host, trials.run(host, &mut self.sender)).await;
                self.visit.trials.take_if(|trials| trials.is_over());
                match started {
                    None => return Ok(AttemptEnd::Cancelled),
                    Some(Err(error)) => return Ok(AttemptEnd::Failed(error)),
                    Some(Ok(started)) => started,
                }
            }
        };
        let end = self.stream(started).await?;
        if let AttemptEnd::Replied(reply) = &end {
            account_for(host, reply, spent)?;
            host.emit(Event::ModelMessage(reply)).await?;
        }
        Ok(end)
    }

    fn count_attempt(&mut self) {
        self.latest = LatestAttempt { started_ms: self.host.now_ms(), ..LatestAttempt::default() };
        self.attempts += 1;
        self.visit.attempts += 1;
        self.visit.started_ms.get_or_insert(self.latest.started_ms);
    }

    /// Gives the consumer the reply as it comes.
    async fn stream(&mut self, Started { mut attempt, pulled }: Started<H>) -> Outcome<AttemptEnd<H>, H> {
        let host = self.host;
        let mut pulled = pulled.into_iter();
        // One wait for the whole attempt, since a real stream is a chunk for each word.
        let mut cancelled = pin!(host.cancelled());
        loop {
            let next = match pulled.next() {
                Some(held) => Some(Ok(held)),
                None => unless(cancelled.as_mut(), self.sender.pull(&mut attempt)).await,
            };
            match next {
                None => return host.abandon(attempt).map(|()| AttemptEnd::Cancelled),
                Some(Err(error)) => return Ok(AttemptEnd::Failed(error)),
                Some(Ok(Pulled::End(reply))) => return Ok(AttemptEnd::Replied(reply)),
                Some(Ok(Pulled::Update(batch))) => {
                    self.latest.has_streamed = true;
                    self.latest.has_content = self.latest.has_content || host.has_content(&batch);
                    host.emit(Event::ModelUpdates(&batch)).await?;
                }
            }
        }
    }

    /// Changes the request if that may help, which earns an attempt whatever the budgets say. Gives the error to report.
    fn note_failure(&mut self, mut error: H::Error, settings: &Settings) -> H::Error {
        let facts = self.host.inspect(&error);
        self.latest.is_retryable = facts.is_retryable;
        self.latest.has_changed_request = settings.retries_repairs
            && facts.repair.is_some_and(|kind| self.visit.claim_repair(kind))
            || facts.is_bad_request && self.sender.forcing.relent();
        if let Some(named) = facts.suspects.and_then(|suspects| self.begin_trials(&suspects, &error).err()) {
            error = named;
        }
        self.errors.push(error.clone());
        error
    }

    /// Fails if the culprit is known without a trial, and a person has to be told of it.
    fn begin_trials(&mut self, suspects: &Json, refusal: &H::Error) -> Outcome<(), H> {
        // A provider that has begun to answer has taken the request.
        if !(self.latest.has_changed_request || self.latest.has_content)
            // A passing fault does not end the search that it has cut short.
            && (self.visit.trials.is_none() || suspects["isLasting"].is_true())
            && let Some(trials) = Trials::begin(suspects, refusal)
            && self.visit.claim_repair(suspects["kind"].decoded())
        {
            if trials.is_over() {
                trials.conclude(self.host)?;
            }
            self.visit.trials = Some(trials);
            self.latest.has_changed_request = true;
        }
        Ok(())
    }

    fn so_far(&self) -> CallSoFar<'_, H> {
        CallSoFar {
            attempt: self.visit.attempts,
            started_ms: self.visit.started_ms.unwrap_or(self.started_ms),
            attempt_started_ms: self.latest.started_ms,
            errors: self.errors.get(self.visit.earlier_errors..).unwrap_or_default(),
            has_changed_request: self.latest.has_changed_request,
            budgets: &self.visit.budgets,
        }
    }

    /// Announces the next attempt, and waits until it is due.
    async fn prepare_retry(&mut self, plan: RetryPlan, error: Option<&H::Error>) -> Outcome<(), H> {
        let (host, attempt) = (self.host, self.visit.attempts);
        if plan.changes_model {
            self.visit = Visit::new(host, self.errors.len());
        }
        if host.is_cancelled() {
            return Ok(());
        }
        host.emit(Event::ModelRetry { attempt, plan, error, discard: self.latest.has_streamed }).await?;
        let wait_began_ms = host.now_ms();
        unless_cancelled(host, host.wait(plan)).await;
        host.measure(Measurement::Waited { ms: host.now_ms() - wait_began_ms })
    }

    /// Gives the error to throw, or `None` if a cancel comes while it is being diagnosed.
    async fn give_up(&self, error: &H::Error, answer: RetryAnswer<H::ErrorMaker>) -> Option<H::Error> {
        let host = self.host;
        if !host.is_cancelled() {
            unless_cancelled(host, host.diagnose(error, Occasion::GivingUp, None)).await?;
        }
        let usual_reason = if self.latest.is_retryable { GiveUp::Exhausted } else { GiveUp::NotRetryable };
        let history = RetryHistory {
            reason: answer.plan.gave_up.unwrap_or(usual_reason),
            attempts: self.attempts,
            errors: &self.errors,
            elapsed_ms: host.now_ms() - self.started_ms,
        };
        Some(host.conclude(error, history, answer.throws))
    }
}

/// A reply is paid for, and its guardrail obeyed, even if a hook then drops it.
fn account_for<H: Host>(host: &H, reply: &ModelReply<H::Message>, spent: &mut Spent) -> Outcome<(), H> {
    if let Some(usage) = Usage::from_json(&host.metadata(&reply.message)?["usage"]) {
        spent.add(&usage);
    }
    host.measure(Measurement::Reply(&reply.message))?;
    reply.input_replacement.as_ref().map_or(Ok(()), |replacement| host.redact_input(replacement))
}

/// The provider's own count up to its last reply, plus an estimate for what has been added since.
async fn project_input_tokens<H: Host>(host: &H) -> Outcome<Option<u64>, H> {
    let (known, added) = match host.latest_usage()? {
        Some((usage, 0)) => return Ok(Some(tokens::context_after(&usage))),
        Some((usage, added)) => (tokens::context_after(&usage), Some(added)),
        None => (0, None),
    };
    let counted = unless_cancelled(host, host.count_tokens(added)).await.flatten();
    Ok(counted.map(|counted| counted.saturating_add(known)))
}
