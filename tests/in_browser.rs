//! The runtime against a real engine's errors, streams and timers.
#![cfg(target_arch = "wasm32")]
#![allow(clippy::unwrap_used, clippy::indexing_slicing, reason = "test code")]

mod fake_host;

use belay::agent::interventions::{self, OnError, Ruling, Stage};
use belay::agent::{ModelReply, Pulled, Settings};
use belay::bindings::{HistoryReader, NativeAttempt};
use belay::browser::contract::model::NativeCall;
use belay::browser::{StallTimeout, epoch_ms, recognise_thrown, resolve_url, sleep};
use belay::failure::{Class, NetworkKind};
use belay::json::{Json, ToJson};
use belay::race::within;
use belay::retry::Place;
use fake_host::{FakeHost, message};
use futures::future::FutureExt;
use futures::stream::{self, StreamExt};
use wasm_bindgen::prelude::*;
use wasm_bindgen_test::{wasm_bindgen_test, wasm_bindgen_test_configure};

wasm_bindgen_test_configure!(run_in_browser);

#[wasm_bindgen(module = "/tests/in_browser.js")]
extern "C" {
    #[wasm_bindgen(js_name = flakyBedrock)]
    fn flaky_bedrock(fault: &str, patch_global: bool) -> Server;
    #[derive(Clone)]
    type Server;
    #[wasm_bindgen(method, js_name = nativeCall)]
    fn native_call(this: &Server, history: &str) -> NativeCall;
    #[wasm_bindgen(method)]
    fn restore(this: &Server);
    #[wasm_bindgen(method, getter, js_name = fetchedAt)]
    fn fetched_at(this: &Server) -> js_sys::Array;
    #[wasm_bindgen(js_name = realFailure)]
    async fn real_failure(kind: &str) -> JsValue;
}

fn field(object: &JsValue, key: &str) -> JsValue {
    js_sys::Reflect::get(object, &key.into()).unwrap()
}

fn parse(text: &str) -> Json {
    Json::parse_envelope(text).ok().unwrap()
}

/// A real attempt on the stand-in, read as the fake host's JSON.
fn attempt_on(server: &Server, host: &FakeHost) -> fake_host::Attempt {
    belay::providers::installed::bedrock();
    belay::browser::install_digests();
    let history = host.history.borrow().to_json().stringify();
    let attempt = NativeAttempt::new(server.native_call(&history), HistoryReader::default());
    let pull = |(mut attempt, mut content): (NativeAttempt, Vec<Json>)| async move {
        let step = match attempt.pull().await {
            Ok(Pulled::Update(batch)) => {
                content.extend(parse(&batch).items().iter().map(|item| item["block"].clone()));
                Ok(Pulled::Update(parse(&batch)))
            }
            Ok(Pulled::End(reply)) => Ok(Pulled::End(ModelReply {
                message: message("assistant", content.clone()),
                stop_reason: parse(&reply)["stopReason"].decoded(),
                input_replacement: None,
            })),
            Err(error) => Err(parse(&String::from(js_sys::JSON::stringify(&error).unwrap()))),
        };
        Some((step, (attempt, content)))
    };
    stream::unfold((attempt, Vec::new()), pull).boxed_local()
}

/// An agent on Bedrock whose guard denies its time tool, and whose second `fetch` meets `fault`.
fn guarded_agent(fault: &str, patch_global: bool, cancel_in_wait: bool) -> (FakeHost, Server) {
    let server = flaky_bedrock(fault, patch_global);
    let model = server.clone();
    let mut host = FakeHost::new(move |host| attempt_on(&model, host)).hooked(move |host, event, answer| {
        if event.starts_with("beforeToolCall") {
            let (stage, denial) =
                (Stage::from_name("beforeToolCall").unwrap(), interventions::HandlerOutcome::Deny("no clocks"));
            if let Ruling::Cancel(text) = interventions::rule(stage, "guard", OnError::Throw, &denial) {
                answer.cancel = Some(text);
            }
        }
        host.is_cancelled.set(host.is_cancelled.get() || cancel_in_wait && event.starts_with("modelRetry"));
        Ok(())
    });
    host.sleep = |ms| sleep(ms).boxed_local();
    (host, server)
}

fn fetch_times(server: &Server) -> Vec<f64> {
    server.restore();
    server.fetched_at().to_vec().iter().filter_map(JsValue::as_f64).collect()
}

#[wasm_bindgen_test]
async fn a_run_survives_a_failed_fetch_after_a_denied_tool() {
    for (fault, patch_global) in [("chromium", false), ("chromium", true), ("firefox", false), ("mid-body", true)] {
        let (host, server) = guarded_agent(fault, patch_global, false);
        let result = host.ask(Settings::default()).await.ok().unwrap();
        let times = fetch_times(&server);

        assert_eq!((result["stopReason"].tag(), times.len()), ("endTurn", 3), "{fault}");
        assert_eq!(host.transcript(), ["u hi", "a call:t1", "u t1=DENIED: no clocks", "a I may not look."]);
        assert!(host.logged("ran").is_empty());
        assert_eq!(host.logged("modelRetry"), [format!("modelRetry 1 discard={}", fault == "mid-body")]);
        assert!(times[2] - times[1] >= 295.0, "the wait of 300 ms was not kept");
    }
}

#[wasm_bindgen_test]
async fn without_a_strategy_the_failure_comes_through_with_its_cause() {
    let (mut host, server) = guarded_agent("chromium", false, false);
    host.policy = None;
    let error = host.ask(Settings::default()).await.err().unwrap();
    assert_eq!((error["class"].tag(), error["cause"].tag()), ("connect", "TypeError: Failed to fetch"));
    assert!(error["message"].decoded().starts_with("Failed to fetch"));
    assert_eq!(fetch_times(&server).len(), 2);
}

#[wasm_bindgen_test]
async fn an_abort_is_not_retried() {
    let (host, server) = guarded_agent("abort", false, false);
    assert_eq!(host.ask(Settings::default()).await.err().unwrap()["class"].tag(), "other");
    assert_eq!(fetch_times(&server).len(), 2);
}

#[wasm_bindgen_test]
async fn a_cancel_in_the_wait_sends_nothing_more() {
    let (host, server) = guarded_agent("chromium", false, true);
    assert_eq!(host.ask(Settings::default()).await.ok().unwrap()["stopReason"].tag(), "cancelled");
    sleep(400.0).await;
    assert_eq!(fetch_times(&server).len(), 2);
}

#[wasm_bindgen_test]
async fn the_engines_own_errors_are_told_apart() {
    let users_code = Place { is_platform: false, is_mid_reply: false };
    let connect = Class::Network(NetworkKind::Connect);
    for (kind, expected) in [
        ("fetch", connect),
        ("wrapped", connect),
        ("abort", Class::Other),
        ("timeout", Class::Other),
        ("bug", Class::Other),
        ("cycle", Class::Other),
        ("hostile", Class::Other),
    ] {
        assert_eq!(recognise_thrown(&field(&real_failure(kind).await, "error"), users_code).class, expected, "{kind}");
    }
}

#[wasm_bindgen_test]
async fn a_wait_too_long_for_a_timer_does_not_end_at_once() {
    assert!(within(sleep(30.0), sleep(1e15)).await.is_none());
}

#[wasm_bindgen_test]
async fn a_page_that_was_frozen_has_not_stalled() {
    let mut stall = StallTimeout { ms: 200.0 }.run_out().boxed_local();
    assert!(within(sleep(1.0), &mut stall).await.is_none());
    let thaw_ms = epoch_ms() + 400.0;
    while epoch_ms() < thaw_ms {}
    assert!(within(sleep(1.0), &mut stall).await.is_none());
    stall.await;
}

#[wasm_bindgen_test]
fn urls_resolve_as_the_page_would() {
    let origin = field(&field(&js_sys::global(), "location"), "origin").as_string().unwrap();
    assert_eq!(resolve_url("/api/llm").unwrap().href(), origin + "/api/llm");
    assert_eq!(resolve_url(" HTTPS://A.Test:443/v1\n").unwrap().href(), "https://a.test/v1");
    for broken in ["localhost:1234/v1", "api.example.test/v1", "ftp://a.test", "https://me:key@a.test", ""] {
        assert!(resolve_url(broken).is_err(), "{broken}");
    }
}
