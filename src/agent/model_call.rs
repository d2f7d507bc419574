//! One model call, with the only retry loop there is. Whoever asks for a repeat, it happens here.

use std::pin::pin;

use crate::conversation::{Role, Usage, tokens};
use crate::json::Json;
use crate::race::unless;
use crate::retry::GiveUp;

use super::event::{Event, text_or};
use super::host::{Host, unless_cancelled};
use super::limits::Spent;
use super::output::Insistence;
use super::trials::{Started, Trials};
use super::values::{Content, DeadEnd, ErrorFacts, Measurement, ModelReply, Outcome, Pulled, RetryHistory, Settings};

enum Attempted<H: Host> {
    Replied(ModelReply<H::Message>),
    Failed(H::Error),
    Cancelled,
}

/// How much of an attempt the consumer has been given.
#[derive(Clone, Copy, PartialEq)]
enum Streamed {
    Nothing,
    Start,
    Content,
}

/// Gives the reply, or `None` if the invocation was cancelled first.
pub(super) async fn call_model<H: Host>(
    host: &H,
    settings: &Settings,
    spent: &mut Spent,
    insistence: &mut Insistence,
) -> Outcome<Option<ModelReply<H::Message>>, H> {
    let started_ms = host.now_ms();
    let mut errors = Vec::new();
    let mut repairs = Vec::new();
    let mut trials = None;
    // `attempt` starts again with each model that a router turns to.
    let (mut attempt, mut attempts) = (0, 0);
    while !host.is_cancelled() {
        (attempt, attempts) = (attempt + 1, attempts + 1);
        let mut streamed = Streamed::Nothing;
        let mut outcome = match make_attempt(host, spent, *insistence, &mut trials, &mut streamed).await? {
            Attempted::Replied(reply) => Ok(reply),
            Attempted::Failed(error) => Err(error),
            Attempted::Cancelled => {
                let outcome = Err(&host.new_dead_end(DeadEnd::Cancelled));
                host.after_model_call(attempt, outcome, false).await?;
                break;
            }
        };
        let error = outcome.as_ref().err();
        let facts = error.map_or_else(ErrorFacts::default, |error| host.inspect(error));

        let fresh_repair = facts.repair.filter(|repair| settings.retries_repairs && !repairs.contains(repair));
        let mut retry = fresh_repair.is_some() || facts.is_bad_request && insistence.relent();
        repairs.extend(fresh_repair);
        trials.take_if(|trials| trials.is_over());
        // A provider that has begun to answer has taken the request.
        if let Some((suspects, refusal)) = facts.suspects.zip(error).filter(|_| !retry && streamed != Streamed::Content)
            // A passing fault does not end the search that it has cut short.
            && (trials.is_none() || suspects["isLasting"].is_true())
            && !repairs.iter().any(|repair| repair == suspects["kind"].tag())
            && let Some(begun) = Trials::begin(&suspects, refusal)
        {
            repairs.push(suspects["kind"].decoded());
            match begun.is_over().then(|| begun.conclude(host)) {
                Some(Err(named)) => outcome = Err(named),
                _ => (trials, retry) = (Some(begun), true),
            }
        }
        let error = outcome.as_ref().err();
        errors.extend(error.cloned());
        let answer = host.after_model_call(attempt, outcome.as_ref(), retry).await?;
        let plan = answer.plan;
        if !answer.retry {
            if let Some(error) = error.filter(|_| !host.is_cancelled())
                && unless_cancelled(host, host.diagnose(error)).await.is_none()
            {
                break;
            }
            let reason =
                plan.gave_up.unwrap_or(if facts.is_retryable { GiveUp::Exhausted } else { GiveUp::NotRetryable });
            let history = RetryHistory { reason, attempts, errors: &errors, elapsed_ms: host.now_ms() - started_ms };
            return outcome.map(Some).map_err(|error| host.conclude(&error, history, answer.throws));
        }

        if !host.is_cancelled() {
            host.emit(Event::ModelRetry { attempt, plan, error, discard: streamed != Streamed::Nothing }).await?;
            let wait_began_ms = host.now_ms();
            unless_cancelled(host, host.wait(plan)).await;
            host.measure(Measurement::Waited { ms: host.now_ms() - wait_began_ms })?;
        }
        if plan.restart {
            attempt = 0;
            repairs.clear();
            trials = None;
        }
    }
    Ok(None)
}

/// Fails only if the run has to stop. A model's failure is an [`Attempted::Failed`].
async fn make_attempt<H: Host>(
    host: &H,
    spent: &mut Spent,
    insistence: Insistence,
    trials: &mut Option<Trials<H::Error>>,
    streamed: &mut Streamed,
) -> Outcome<Attempted<H>, H> {
    let projected_input_tokens = project_input_tokens(host).await?;
    if let Some(text) = host.before_model_call(projected_input_tokens).await?.denial() {
        let message = host.new_message(Role::Assistant, Content::Text(text_or(&text, "model call denied by hook")))?;
        return Ok(Attempted::Replied(ModelReply { message, stop_reason: "endTurn".into(), input_replacement: None }));
    }
    if host.is_cancelled() {
        return Ok(Attempted::Cancelled);
    }

    let Started { mut attempt, pulled } = match trials {
        None => Started::<H> { attempt: host.start_attempt(insistence, &Json::Absent)?, pulled: Vec::new() },
        Some(trials) => match unless_cancelled(host, trials.run(host, insistence)).await {
            None => return Ok(Attempted::Cancelled),
            Some(Err(error)) => return Ok(Attempted::Failed(error)),
            Some(Ok(started)) => started,
        },
    };
    let mut pulled = pulled.into_iter();
    // One wait for the whole attempt, since a real stream is a chunk for each word.
    let mut cancelled = pin!(host.cancelled());
    let reply = loop {
        let next = match pulled.next() {
            Some(held) => Some(Ok(held)),
            None => unless(cancelled.as_mut(), host.pull(&mut attempt)).await,
        };
        match next {
            None => return host.abandon(attempt).map(|()| Attempted::Cancelled),
            Some(Err(error)) => return Ok(Attempted::Failed(error)),
            Some(Ok(Pulled::End(reply))) => break reply,
            Some(Ok(Pulled::Update(batch))) => {
                let has_content = *streamed == Streamed::Content || host.has_content(&batch);
                *streamed = if has_content { Streamed::Content } else { Streamed::Start };
                host.emit(Event::ModelUpdates(&batch)).await?;
            }
        }
    };
    drop(attempt);

    if let Some(usage) = Usage::from_json(&host.metadata(&reply.message)?["usage"]) {
        spent.add(&usage);
    }
    host.measure(Measurement::Reply(&reply.message))?;
    if let Some(replacement) = &reply.input_replacement {
        host.redact_input(replacement)?;
    }
    host.emit(Event::ModelMessage(&reply)).await?;
    Ok(Attempted::Replied(reply))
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
