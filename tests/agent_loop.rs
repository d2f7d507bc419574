//! The loop, on a scripted model and a simulated clock.
#![cfg(not(target_arch = "wasm32"))]
#![allow(clippy::unwrap_used, clippy::indexing_slicing, reason = "test code")]

mod fake_host;

use belay::agent::{CallState, Input, InvocationLimits, ModelReply, Pulled, Recovery, Settings, ToolTurn, run};
use belay::json::Json;
use belay::object;
use fake_host::{FakeHost, message, tool_result};
use futures::executor::block_on;
use futures::stream::{self, StreamExt};

#[derive(Clone)]
enum Script {
    Says(&'static str),
    /// Calls with these ids, each taking so many turns.
    Calls(Vec<(String, u64)>),
    /// Fails with this class, after an update if it is `dropped`.
    Fails(&'static str),
    NeedsRepair(&'static str),
}
use Script::*;

fn calls(calls: &[(&str, u64)]) -> Script {
    Calls(calls.iter().map(|(id, turns)| ((*id).to_owned(), *turns)).collect())
}

fn reply_to(calls: &[(String, u64)]) -> Json {
    let block = |(id, turns): &(String, u64)| {
        object! { "toolUse": object! { "toolUseId": id, "name": id.trim_end_matches(char::is_numeric), "input": object! { "turns": turns } } }
    };
    message("assistant", calls.iter().map(block).collect())
}

/// The last line of the script repeats.
fn scripted(script: Vec<Script>) -> FakeHost {
    FakeHost::new(move |host| {
        let usage = object! { "usage": object! { "outputTokens": 5u64, "totalTokens": 20u64 } };
        let reply = |message: Json, stop_reason: &str| {
            let message = message.with("metadata", &usage);
            let reply = ModelReply { message, stop_reason: stop_reason.into(), input_replacement: None };
            vec![Ok(Pulled::Update(Json::Null)), Ok(Pulled::End(reply))]
        };
        let steps = match &script[host.attempts.get().min(script.len() - 1)] {
            Says(text) => reply(message("assistant", vec![object! { "text": text }]), "endTurn"),
            Calls(calls) => reply(reply_to(calls), "toolUse"),
            Fails("dropped") => vec![Ok(Pulled::Update(Json::Null)), Err(object! { "class": "dropped" })],
            Fails(class) => vec![Err(object! { "class": class })],
            NeedsRepair(repair) => vec![Err(object! { "class": "auth", "repair": repair })],
        };
        stream::iter(steps).boxed_local()
    })
}

/// The stop reason, or the error as JSON text.
fn outcome(host: &FakeHost, settings: Settings) -> String {
    block_on(host.ask(settings)).map_or_else(|error| error.stringify(), |result| result["stopReason"].decoded())
}

fn ask(host: &FakeHost) -> String {
    outcome(host, Settings { retries_repairs: true, ..Settings::default() })
}

#[test]
fn a_failure_after_a_tool_repeats_the_model_call_and_not_the_tool() {
    let host = scripted(vec![calls(&[("a", 0)]), Fails("dropped"), Says("done")]);
    assert_eq!(ask(&host), "endTurn");
    assert_eq!(host.transcript(), ["u hi", "a call:a", "u a=ok", "a done"]);
    let expected = "beforeInvocation, messageAdded user, record Input, \
        beforeModelCall, updates, modelMessage, afterModelCall, record Reply, \
        beforeTools, beforeToolCall a, record ToolStarted(0), ran a, afterToolCall a, record ToolFinished(0), \
        toolResult a, afterTools, messageAdded assistant, messageAdded user, \
        beforeModelCall, updates, afterModelCall dropped, modelRetry 1 discard=true, waited 300, \
        beforeModelCall, updates, modelMessage, afterModelCall, \
        messageAdded assistant, record End, afterInvocation, agentResult";
    assert_eq!(host.logged("").join(", "), expected);
}

#[test]
fn the_last_error_is_thrown_with_the_history_of_its_attempts() {
    let exhausted = scripted(vec![Fails("connect")]);
    assert_eq!(ask(&exhausted), r#"{"class":"connect","history":"maxRetriesExceeded 6 34500"}"#);
    assert_eq!(exhausted.logged("modelRetry")[4], "modelRetry 5 discard=false");
    assert_eq!(exhausted.transcript(), ["u hi"]);

    assert_eq!(
        ask(&scripted(vec![Fails("server"), Fails("auth")])),
        r#"{"class":"auth","history":"errorNotRetryable 2 300"}"#
    );
    assert_eq!(ask(&scripted(vec![Fails("auth")])), r#"{"class":"auth"}"#);
}

#[test]
fn each_kind_of_repair_earns_one_attempt() {
    let mended = scripted(vec![NeedsRepair("clock"), NeedsRepair("credentials"), Says("done")]);
    assert_eq!((ask(&mended).as_str(), mended.logged("waited")), ("endTurn", vec!["waited 0".to_owned(); 2]));

    let stubborn = scripted(vec![NeedsRepair("clock")]);
    assert!(ask(&stubborn).contains("errorNotRetryable 2"));

    let without_retries = scripted(vec![NeedsRepair("clock"), Says("done")]);
    outcome(&without_retries, Settings::default());
    assert_eq!(without_retries.attempts.get(), 1);
}

#[test]
fn a_cancel_ends_the_wait_and_no_request_follows() {
    let host = scripted(vec![Fails("throttled")]).hooked(|host, event, _| {
        host.is_cancelled.set(host.is_cancelled.get() || event.starts_with("modelRetry"));
        Ok(())
    });
    assert_eq!(ask(&host), "cancelled");
    assert_eq!((host.attempts.get(), host.logged("waited").len()), (1, 0));
    assert_eq!(host.transcript(), ["u hi", "a Cancelled by user"]);
}

#[test]
fn results_arrive_as_tools_finish_and_are_stored_in_call_order() {
    for (runs_tools_in_sequence, finished) in
        [(false, ["toolResult b", "toolResult a"]), (true, ["toolResult a", "toolResult b"])]
    {
        let mut host = scripted(vec![calls(&[("a", 9), ("b", 0)]), Says("done")]);
        host.runs_tools_in_sequence = runs_tools_in_sequence;
        outcome(&host, Settings::default());
        assert_eq!(host.logged("toolResult"), finished);
        assert_eq!(host.transcript()[2], "u a=ok, b=ok");
    }
}

#[test]
fn limits_end_the_invocation_between_turns() {
    let none = InvocationLimits::default();
    for (limits, stop_reason, attempts) in [
        (InvocationLimits { turns: Some(2.0), total_tokens: Some(40.0), ..none }, "limitTurns", 2),
        (InvocationLimits { total_tokens: Some(41.0), ..none }, "limitTotalTokens", 3),
        (InvocationLimits { output_tokens: Some(5.0), ..none }, "limitOutputTokens", 1),
    ] {
        let host = scripted(vec![calls(&[("a", 0)])]);
        assert_eq!(outcome(&host, Settings { limits, ..Settings::default() }), stop_reason);
        assert_eq!(host.attempts.get(), attempts);
    }
}

#[test]
fn steering_follows_results_and_is_stored_together_with_the_answer_before_it() {
    let host = scripted(vec![calls(&[("a", 0)]), Says("first"), Says("second")]).hooked(|host, entry, _| {
        if entry == "afterModelCall" && host.attempts.get() < 3 {
            host.steering.borrow_mut().push(message("user", vec![object! { "text": "also" }]));
        }
        Ok(())
    });
    assert_eq!(ask(&host), "endTurn");
    assert_eq!(host.transcript(), ["u hi", "a call:a", "u a=ok", "u also", "a first", "u also", "a second"]);
    assert_eq!(host.logged("record End").len(), 1);
}

#[test]
fn a_started_call_is_carried_on_only_if_its_steps_were_stored() {
    let host = scripted(vec![Says("done")]);
    let message = reply_to(&["resumable1", "resumable2", "other"].map(|id| (id.to_owned(), 0)));
    let calls = [Recovery::Resumable, Recovery::Unknown, Recovery::Resumable].map(CallState::Started).to_vec();
    host.turn.replace(Some(ToolTurn { message, calls }));
    assert!(block_on(run(&host, &Settings::default(), Input::CarryOn)).is_ok());
    assert_eq!(results_in_brief(&host), "u resumable1=ok, resumable2=?, other=?");
}

/// A host whose last run was cut off with a call in each state.
fn cut_off() -> FakeHost {
    let host = scripted(vec![Says("done")]);
    let (ids, calls): (Vec<_>, _) = [
        ("done", CallState::Done(tool_result("done", "success", "earlier"))),
        ("started", CallState::Started(Recovery::Unknown)),
        ("idempotent1", CallState::Started(Recovery::Idempotent)),
        // A hook ran another tool in its place.
        ("idempotent2", CallState::Started(Recovery::Unknown)),
        ("paused", CallState::Paused),
        ("waiting", CallState::Waiting),
    ]
    .into_iter()
    .map(|(id, state)| ((id.to_owned(), 0), state))
    .unzip();
    host.turn.replace(Some(ToolTurn { message: reply_to(&ids), calls }));
    host
}

fn results_in_brief(host: &FakeHost) -> String {
    host.transcript()[1]
        .replace("The run was cut off while this tool was running, so its outcome is unknown.", "?")
        .replace("The run was cut off before this tool ran.", "-")
}

#[test]
fn carrying_on_a_held_turn_reruns_nothing_that_may_have_done_harm() {
    let host = cut_off();
    assert!(block_on(run(&host, &Settings::default(), Input::CarryOn)).is_ok());
    assert_eq!(host.logged("ran"), ["ran idempotent1", "ran paused", "ran waiting"]);
    assert_eq!(
        results_in_brief(&host),
        "u done=earlier, started=?, idempotent1=ok, idempotent2=?, paused=ok, waiting=ok"
    );
    assert!(host.turn.borrow().is_none());
}

#[test]
fn new_input_closes_a_held_turn_and_runs_none_of_it() {
    let host = cut_off();
    assert_eq!((ask(&host).as_str(), host.logged("ran").len()), ("endTurn", 0));
    assert_eq!(results_in_brief(&host), "u done=earlier, started=?, idempotent1=?, idempotent2=?, paused=-, waiting=-");
    assert_eq!(host.transcript()[2..], ["u hi", "a done"]);
}

#[test]
fn a_pause_lets_siblings_finish_and_is_stored_before_it_is_announced() {
    let host = scripted(vec![calls(&[("a", 0), ("b", 3)]), Says("done")]).hooked(|host, event, answer| {
        let is_first_pass = host.logged("interrupt").is_empty();
        answer.pause = is_first_pass && event == "beforeToolCall a";
        Ok(())
    });
    assert_eq!(ask(&host), "interrupt");
    assert!(host.logged("").join(", ").ends_with("afterTools, record End, interrupt, afterInvocation, agentResult"));
    assert_eq!(ask(&host), r#"{"class":"AwaitsAnswers"}"#);

    assert!(block_on(run(&host, &Settings::default(), Input::CarryOn)).is_ok());
    assert_eq!(host.logged("ran"), ["ran b", "ran a"]);
    assert_eq!(host.transcript(), ["u hi", "a call:a, call:b", "u a=ok, b=ok", "a done"]);
}

#[test]
fn structured_output_is_offered_then_forced_then_only_asked_for() {
    let settings = Settings { wants_output: true, ..Settings::default() };
    let host = scripted(vec![Says("prose"), Fails("other"), calls(&[("output", 0)])]);
    assert_eq!(outcome(&host, settings), "toolUse");
    assert_eq!(host.logged("output"), ["output Forced", "output Asked", "output from output"]);
    assert_eq!(outcome(&scripted(vec![Says("prose")]), settings), r#"{"class":"NoOutput"}"#);
}

#[test]
fn a_restart_counts_attempts_afresh_and_keeps_every_error() {
    let host = scripted(vec![Fails("auth")]).hooked(|host, event, answer| {
        if event.starts_with("afterModelCall") && host.attempts.get() < 3 {
            (answer.retry, answer.plan.changes_model) = (true, true);
        }
        Ok(())
    });
    assert!(ask(&host).contains("errorNotRetryable 3"));
    assert_eq!(host.logged("modelRetry"), ["modelRetry 1 discard=false"; 2]);
}

#[test]
fn any_schedule_of_faults_cancels_and_throwing_hooks_leaves_a_valid_history_and_runs_no_tool_twice() {
    let mut endings = std::collections::BTreeSet::new();
    for seed in 0..2000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut script: Vec<Script> = (0..random.usize(1..8))
            .map(|turn| match random.u8(..7) {
                0..3 => {
                    Calls((0..random.usize(1..4)).map(|call| (format!("{turn}.{call}"), random.u64(..4))).collect())
                }
                3 => Fails("auth"),
                _ => Fails(["connect", "dropped", "truncated", "server", "throttled"][random.usize(..5)]),
            })
            .collect();
        script.push(Says("done"));
        let (cancel_at, throw_at) = (random.usize(..120), random.usize(..120));
        let mut host = scripted(script).hooked(move |host, _, _| {
            let at = host.log.borrow().len();
            host.is_cancelled.set(host.is_cancelled.get() || at == cancel_at);
            if at != throw_at {
                return Ok(());
            }
            host.log.borrow_mut().push("threw".into());
            Err(object! { "class": "hook" })
        });
        host.runs_tools_in_sequence = random.bool();
        let ending = outcome(&host, Settings::default());
        endings.insert(ending.chars().take(14).collect::<String>());

        let ran = host.logged("ran");
        assert!(ran.iter().all(|tool| ran.iter().filter(|other| *other == tool).count() == 1), "seed {seed}");
        let mut after_throw = host.logged("").into_iter().skip_while(|entry| entry != "threw");
        assert!(after_throw.all(|entry| !entry.starts_with("ran") && entry != "beforeModelCall"), "seed {seed}");
        let ids = |message: Option<&Json>, kind: &str| -> Vec<String> {
            let blocks = message.map_or(&[][..], |message| message["content"].items());
            blocks.iter().filter_map(|block| Some(block[kind]["toolUseId"].text()?.decode().into_owned())).collect()
        };
        let history = host.history.borrow();
        for index in 0..history.len() {
            assert_eq!(ids(history.get(index), "toolUse"), ids(history.get(index + 1), "toolResult"), "seed {seed}");
        }
        // Only a throw leaves a turn held, and no call that ran is forgotten.
        let held = host.turn.borrow().as_ref().map(|turn| turn.message.clone());
        assert!(held.is_none() || !host.logged("threw").is_empty(), "seed {seed}");
        let known: Vec<String> =
            history.iter().chain(&held).flat_map(|message| ids(Some(message), "toolUse")).collect();
        assert!(ran.iter().all(|entry| known.iter().any(|id| *entry == format!("ran {id}"))), "seed {seed}");
    }
    assert!(endings.len() >= 4, "the schedules reached only {endings:?}");
}
