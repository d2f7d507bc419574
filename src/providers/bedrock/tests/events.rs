use super::*;
use crate::conversation::{ModelEvent, Usage};
use crate::failure::{Class, Failure, NetworkKind};
use crate::providers::ReplyStage;
use crate::providers::testing::Outcome;
use crate::wire::event_stream::encode;

type Frame = Vec<u8>;

fn event(name: &str, payload: Value) -> Frame {
    encode(&[(":message-type", "event"), (":event-type", name)], payload.to_string().as_bytes())
}

fn delta(index: u32, delta: Value) -> Frame {
    event("contentBlockDelta", json!({ "contentBlockIndex": index, "delta": delta, "p": "abcdef" }))
}

fn text(index: u32, text: &str) -> Frame {
    delta(index, json!({ "text": text }))
}

fn start(index: u32, start: Value) -> Frame {
    event("contentBlockStart", json!({ "contentBlockIndex": index, "start": start }))
}

fn call(index: u32) -> Frame {
    start(index, json!({ "toolUse": { "toolUseId": format!("id{index}"), "name": "t" } }))
}

fn input(index: u32, input: &str) -> Frame {
    delta(index, json!({ "toolUse": { "input": input } }))
}

fn close(index: u32) -> Frame {
    event("contentBlockStop", json!({ "contentBlockIndex": index }))
}

fn stop(reason: &str) -> Frame {
    event("messageStop", json!({ "stopReason": reason }))
}

fn read_with(config: Value, frames: &[Frame]) -> Result<Outcome, Failure> {
    exchange(json!({ "config": config }), hello()).replay(&[&frames.concat()])
}

fn read(frames: &[Frame]) -> Outcome {
    read_with(json!({}), frames).unwrap()
}

fn is_truncated(outcome: Result<Outcome, Failure>) -> bool {
    outcome.is_err_and(|failure| failure.class == Class::Network(NetworkKind::Truncated))
}

fn usage() -> Value {
    json!({ "inputTokens": 1, "outputTokens": 2, "totalTokens": 10, "cacheReadInputTokens": 3, "cacheWriteInputTokens": 4 })
}

fn citation() -> Value {
    json!({ "title": "T", "sourceContent": [{ "text": "s" }], "location": { "searchResultLocation": { "start": 1 } } })
}

fn full_reply() -> Vec<Frame> {
    vec![
        event("messageStart", json!({ "role": "assistant" })),
        delta(0, json!({ "reasoningContent": { "text": "Hmm.\n" } })),
        delta(0, json!({ "reasoningContent": { "signature": "sig" } })),
        close(0),
        delta(1, json!({ "reasoningContent": { "redactedContent": "AAAA" } })),
        close(1),
        text(2, "é"),
        text(2, "😀"),
        close(2),
        delta(3, json!({ "citation": citation() })),
        text(3, "Cited"),
        close(3),
        call(4),
        input(4, "{\"a\":"),
        input(4, "1}"),
        close(4),
        call(5),
        input(5, ""),
        close(5),
        stop("tool_use"),
        event("metadata", json!({ "usage": usage(), "metrics": { "latencyMs": 5 } })),
    ]
}

#[test]
fn a_stream_gives_its_blocks_its_usage_and_the_origin_of_its_reasoning() {
    let Outcome { content, reply, .. } = read(&full_reply());
    let cited = json!({ "location": { "type": "searchResult", "start": 1 }, "sourceContent": [{ "text": "s" }], "source": "", "title": "T" });
    let expected = json!([
        { "reasoning": { "text": "Hmm.\n", "signature": "sig" } },
        { "reasoning": { "redactedContent": "AAAA" } },
        { "text": "é😀" },
        { "citations": { "citations": [cited], "content": [{ "text": "Cited" }] } },
        { "toolUse": { "name": "t", "toolUseId": "id4", "input": { "a": 1 } } },
        { "toolUse": { "name": "t", "toolUseId": "id5", "input": {} } },
    ]);
    assert_eq!(value(&content), expected);
    assert!(reply.stop_reason.is("toolUse"));
    assert_eq!(
        reply.usage,
        Some(Usage { input: 1, output: 2, total: 10, cache_read: Some(3), cache_write: Some(4), reasoning: None })
    );
    assert_eq!(
        value(&reply.metadata["custom"]["belay"]),
        json!({ "version": 1, "provider": "bedrock", "model": CLAUDE })
    );
}

#[test]
fn any_split_gives_the_same_events() {
    let (bytes, exchange) = (full_reply().concat(), exchange(json!({}), hello()));
    let whole = read(&full_reply()).events;
    assert_eq!(exchange.replay(&bytes.chunks(1).collect::<Vec<_>>()).unwrap().events, whole);
    for at in 0..bytes.len() {
        assert_eq!(exchange.replay(&[&bytes[..at], &bytes[at..]]).unwrap().events, whole, "split at {at}");
    }
}

#[test]
fn any_cut_is_truncated_but_the_one_that_only_loses_the_usage() {
    let frames = full_reply();
    let (bytes, proof) = (frames.concat(), frames[..frames.len() - 1].concat().len());
    let exchange = exchange(json!({}), hello());
    for at in 0..bytes.len() {
        assert_eq!(is_truncated(exchange.replay(&[&bytes[..at]])), at != proof, "cut at {at}");
    }
    assert_eq!(exchange.replay(&[&bytes[..proof]]).unwrap().content, read(&frames).content);
}

#[test]
fn reading_ends_at_the_metadata_that_follows_the_stop_and_at_no_other() {
    let exchange = exchange(json!({}), hello());
    let mut stream = exchange.stream(&exchange.protocol.request(&exchange.call).unwrap());
    let metadata = event("metadata", json!({ "usage": usage() }));
    for (frame, stage) in
        [(&metadata, ReplyStage::Streaming), (&stop("end_turn"), ReplyStage::Proven), (&metadata, ReplyStage::Ended)]
    {
        stream.feed(frame).unwrap();
        assert_eq!(stream.stage(), stage);
    }
}

#[test]
fn a_block_ends_where_the_index_or_the_kind_changes() {
    let redacted = |bytes: &str| delta(2, json!({ "reasoningContent": { "redactedContent": bytes } }));
    let thought = delta(0, json!({ "reasoningContent": { "text": "r" } }));
    let outcome = read(&[thought, text(0, "a"), text(1, "b"), redacted("AA=="), redacted("BB=="), stop("end_turn")]);
    let expected = json!([
        { "reasoning": { "text": "r" } },
        { "text": "a" },
        { "text": "b" },
        { "reasoning": { "redactedContent": "AA==" } },
        { "reasoning": { "redactedContent": "BB==" } },
    ]);
    assert_eq!(value(&outcome.content), expected);
}

#[test]
fn empty_text_and_a_late_stop_of_another_block_leave_a_call_whole() {
    let outcome =
        read(&[call(1), input(1, "{\"a\""), text(0, ""), close(0), input(1, ":1}"), close(1), stop("tool_use")]);
    assert_eq!(
        value(&outcome.content),
        json!([{ "toolUse": { "name": "t", "toolUseId": "id1", "input": { "a": 1 } } }])
    );
}

#[test]
fn frames_out_of_order_are_never_put_together_as_a_reply() {
    let begin = event("messageStart", json!({}));
    let spliced = [begin.clone(), text(0, "a"), begin.clone(), text(0, "b"), stop("end_turn")];
    let mixed = [call(0), close(0), call(1), input(0, "{}"), input(1, "{}"), stop("tool_use")];
    let headless = [input(0, "{}"), stop("tool_use")];
    for frames in [&spliced[..], &mixed, &headless] {
        assert!(is_truncated(read_with(json!({}), frames)));
    }
    assert_eq!(
        value(&read(&[begin.clone(), begin, text(0, "a"), stop("end_turn"), text(0, "b")]).content),
        json!([{ "text": "a" }])
    );
}

#[test]
fn bedrocks_own_tools_and_unknown_things_are_skipped() {
    let outcome = read(&[
        start(0, json!({ "toolUse": { "toolUseId": "1", "name": "nova_grounding", "type": "server_tool_use" } })),
        input(0, "{}"),
        close(0),
        start(1, json!({ "toolResult": { "toolUseId": "1" } })),
        delta(1, json!({ "toolResult": [{ "text": "found" }] })),
        close(1),
        event("somethingNew", json!({ "a": 1 })),
        text(2, "a"),
        delta(2, json!({ "somethingNew": {} })),
        delta(2, json!({ "citation": {} })),
        text(2, "b"),
        stop("tool_use"),
    ]);
    assert_eq!(value(&outcome.content), json!([{ "text": "ab" }]));
    assert!(outcome.reply.stop_reason.is("endTurn"));
}

#[test]
fn stop_reasons_take_the_public_spelling_and_calls_decide_an_ordinary_one() {
    for (reason, expected) in [
        ("end_turn", "toolUse"),
        ("max_tokens", "maxTokens"),
        ("stop_sequence", "stopSequence"),
        ("guardrail_intervened", "guardrailIntervened"),
        ("content_filtered", "contentFiltered"),
        ("some_new_reason", "someNewReason"),
        ("model_context_window_exceeded", "modelContextWindowExceeded"),
    ] {
        assert_eq!(read(&[call(0), close(0), stop(reason)]).reply.stop_reason.escaped(), expected);
    }
}

#[test]
fn a_reply_that_is_not_streamed_gives_what_its_stream_would() {
    let content = json!([
        { "reasoningContent": { "reasoningText": { "text": "Hmm.\n", "signature": "sig" } } },
        { "reasoningContent": { "redactedContent": "AAAA" } },
        { "text": "é😀" },
        { "citationsContent": { "citations": [citation()], "content": [{ "text": "Cited" }] } },
        { "toolUse": { "toolUseId": "s", "name": "nova_grounding", "type": "server_tool_use", "input": {} } },
        { "toolResult": { "toolUseId": "s", "content": [] } },
        { "toolUse": { "toolUseId": "id4", "name": "t", "input": { "a": 1 } } },
        { "toolUse": { "toolUseId": "id5", "name": "t" } },
    ]);
    let body = json!({ "output": { "message": { "content": content } }, "stopReason": "tool_use", "usage": usage(), "metrics": { "latencyMs": 5 } });
    let bytes = body.to_string().into_bytes();
    let converse = |bytes: &[u8]| read_with(json!({ "stream": false }), &[bytes.to_vec()]);
    let (whole, streamed) = (converse(&bytes).unwrap(), read(&full_reply()));
    assert_eq!((whole.content, whole.reply.metadata), (streamed.content, streamed.reply.metadata));
    assert!((0..bytes.len()).all(|at| is_truncated(converse(&bytes[..at]))));
    assert!(converse(br#"{"Output":{"__type":"UnknownOperationException"}}"#).err().unwrap().message.contains("URL"));
}

/// What replaces the input and the output. `trace` is `None` for a stream that is cut before its metadata.
fn redactions(redaction: Value, reason: &str, trace: Option<Value>) -> [String; 2] {
    let mut frames = vec![text(0, "No."), stop(reason)];
    frames.extend(trace.map(|trace| event("metadata", json!({ "trace": trace }))));
    let reply = read_with(json!({ "guardrailConfig": { "redaction": redaction } }), &frames).unwrap().reply;
    [reply.input_replacement, reply.output_replacement].map(|text| text.unwrap_or_default().decode().into_owned())
}

fn trace(finding: Value) -> Value {
    json!({ "guardrail": { "modelOutput": ["b", "ad"], "outputAssessments": { "g": [{ "topicPolicy": { "topics": [finding] } }] } } })
}

#[test]
fn a_block_is_redacted_as_the_options_say() {
    let blocked = |redaction| {
        redactions(redaction, "guardrail_intervened", Some(trace(json!({ "action": "BLOCKED", "detected": true }))))
    };
    assert_eq!(blocked(json!({})), ["[User input redacted.]", ""]);
    assert_eq!(blocked(json!({ "input": false, "output": true })), ["", "[Assistant output redacted.]"]);
    assert_eq!(blocked(json!({ "output": true, "inputMessage": "in", "outputMessage": "out" })), ["in", "out"]);
}

#[test]
fn masking_is_not_redacted_but_an_intervention_that_may_be_a_block_is() {
    for (reason, trace, is_redacted) in [
        ("guardrail_intervened", Some(trace(json!({ "action": "ANONYMIZED", "detected": true }))), false),
        ("guardrail_intervened", Some(trace(json!({ "action": "BLOCKED", "detected": false }))), false),
        ("guardrail_intervened", Some(trace(json!({ "action": "BLOCKED" }))), true),
        ("guardrail_intervened", Some(json!({ "promptRouter": {} })), true),
        ("guardrail_intervened", None, true),
        ("end_turn", Some(trace(json!({ "action": "BLOCKED" }))), true),
        ("end_turn", Some(json!({})), false),
        ("end_turn", None, false),
    ] {
        assert_eq!(!redactions(json!({}), reason, trace.clone())[0].is_empty(), is_redacted, "{reason} {trace:?}");
    }
}

#[test]
fn a_redaction_carries_what_the_model_wrote_and_needs_a_guardrail_config() {
    let frames =
        [stop("guardrail_intervened"), event("metadata", json!({ "trace": trace(json!({ "action": "BLOCKED" })) }))];
    let originals = |config| {
        let original = |event| {
            if let ModelEvent::Redaction { redacted_output, .. } = event { Some(redacted_output) } else { None }
        };
        read_with(config, &frames).unwrap().events.into_iter().filter_map(original).collect::<Vec<_>>()
    };
    assert_eq!(
        originals(json!({ "guardrailConfig": { "redaction": { "output": true } } })),
        [None, Some("bad".into())]
    );
    assert_eq!(originals(json!({})), []);
}
