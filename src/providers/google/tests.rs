use crate::conversation::{ModelEvent, Usage};
use crate::failure::{Class, Failure, NetworkKind, Repair};
use crate::json::Json;
use crate::object;
use crate::providers::Exchange;
use crate::providers::testing::{Outcome, exchange, sse};

const GEMINI_3: &str = r#"{"config":{"modelId":"gemini-3-pro"}}"#;
const GEMINI_2: &str = r#"{"config":{"modelId":"gemini-2.5-flash"}}"#;
const HELLO: &str = r#"{"role":"user","content":[{"text":"Hello"}]}"#;

fn google(settings: &str, messages: &[&str]) -> Exchange {
    exchange("google", settings, &format!("[{}]", messages.join(",")))
}

fn json(text: &str) -> Json {
    Json::parse(text).unwrap()
}

/// A chunk for each part, and a last one with `ending` in its candidate.
fn stream(parts: &[&str], ending: &str) -> Vec<u8> {
    let chunk = |part: &&str| format!(r#"{{"candidates":[{{"content":{{"parts":[{part}]}}}}]}}"#);
    let chunks: Vec<_> = parts.iter().map(chunk).chain([format!(r#"{{"candidates":[{{{ending}}}]}}"#)]).collect();
    sse(&chunks.iter().map(String::as_str).collect::<Vec<_>>())
}

fn read(parts: &[&str]) -> Outcome {
    google(GEMINI_3, &[HELLO]).replay(&[&stream(parts, r#""finishReason":"STOP""#)]).unwrap()
}

fn stored(outcome: &Outcome) -> String {
    object! { "role": "assistant", "content": outcome.content, "metadata": outcome.reply.metadata }.stringify()
}

/// The parts that go back for a stored reply.
fn returned(settings: &str, reply: &str) -> Json {
    google(settings, &[HELLO, reply, HELLO]).body()["contents"].items()[1]["parts"].clone()
}

fn stop_fields(outcome: &Outcome) -> Json {
    let fields = |event: &ModelEvent| match event {
        ModelEvent::MessageStop { additional_fields, .. } => Some(additional_fields.clone()),
        _ => None,
    };
    outcome.events.iter().find_map(fields).unwrap()
}

const THOUGHT: &str = r#"{"text":"Hmm","thought":true}"#;
const SIGNED_CALL: &str = r#"{"functionCall":{"name":"a","args":{"z":1.50,"b":2}},"thoughtSignature":"c2ln"}"#;
const CALL: &str = r#"{"functionCall":{"name":"b","args":{}}}"#;
const CODE: &str = r#"{"executableCode":{"language":"PYTHON","code":"1"},"thoughtSignature":"Y29kZQ=="}"#;

#[test]
fn each_part_goes_back_in_its_place_with_its_signature() {
    let replies: [&[&str]; 6] = [
        &[THOUGHT, r#"{"text":"Hi"}"#, SIGNED_CALL, CALL],
        &[r#"{"text":"Hi"}"#, r#"{"text":"","thoughtSignature":"ZW5k"}"#],
        &[r#"{"text":"a","thoughtSignature":"MQ=="}"#, r#"{"text":"b","thoughtSignature":"Mg=="}"#],
        &[
            r#"{"text":"a","thought":true,"thoughtSignature":"MQ=="}"#,
            r#"{"text":"b","thought":true,"thoughtSignature":"Mg=="}"#,
        ],
        &[
            CODE,
            r#"{"text":"a"}"#,
            r#"{"codeExecutionResult":{}}"#,
            r#"{"text":"b","thoughtSignature":"MQ=="}"#,
            SIGNED_CALL,
        ],
        &[r#"{"somethingNew":1}"#, r#"{"text":"a"}"#],
    ];
    for parts in replies {
        assert_eq!(returned(GEMINI_3, &stored(&read(parts))).stringify(), format!("[{}]", parts.join(",")));
    }
}

#[test]
fn blank_blocks_and_split_text_do_not_move_a_signature() {
    let parts = [
        r#"{"text":" ","thought":true}"#,
        r#"{"text":"\n"}"#,
        CODE,
        r#"{"text":"a","thoughtSignature":"MQ=="}"#,
        r#"{"text":"b"}"#,
    ];
    let expected = format!(r#"[{CODE},{{"text":"ab","thoughtSignature":"MQ=="}}]"#);
    assert_eq!(returned(GEMINI_3, &stored(&read(&parts))), json(&expected));
}

#[test]
fn another_model_gets_no_thoughts_and_a_stand_in_on_the_first_call_only() {
    let reply = stored(&read(&[THOUGHT, CODE, SIGNED_CALL, CALL]));
    let first = SIGNED_CALL.replace("c2ln", "skip_thought_signature_validator");
    assert_eq!(returned(r#"{"config":{"modelId":"gemini-flash-latest"}}"#, &reply), json(&format!("[{first},{CALL}]")));
    assert!(!returned(GEMINI_2, &reply).stringify().contains("thought"));
}

#[test]
fn a_refused_signature_is_dropped_once_and_stays_dropped() {
    let reply = stored(&read(&[THOUGHT, SIGNED_CALL, r#"{"text":"","thoughtSignature":"ZW5k"}"#]));
    let refuse = |settings: &str| {
        let body = r#"{"error":{"code":400,"message":"Corrupted thought signature.","status":"INVALID_ARGUMENT"}}"#;
        google(settings, &[HELLO, &reply, HELLO]).http_error(400, &[], body).details.repair
    };
    let Some(Repair::Request(state)) = refuse(GEMINI_3) else { panic!("no repair") };
    let settings = json(GEMINI_3).with("options", &object! { "modelState": state }).stringify();
    let expected = SIGNED_CALL.replace("c2ln", "skip_thought_signature_validator");
    assert_eq!(returned(&settings, &reply), json(&format!("[{expected}]")));
    assert_eq!(refuse(&settings), None);
}

#[test]
fn invented_ids_follow_from_the_call_and_never_repeat() {
    let ids = |history: &[&str]| {
        let outcome = google(GEMINI_3, history).replay(&[&stream(&[CALL, CALL], r#""finishReason":"STOP""#)]).unwrap();
        (
            outcome.content.items().iter().map(|block| block["toolUse"]["toolUseId"].decoded()).collect(),
            stored(&outcome),
        )
    };
    let (mut seen, mut reply): (Vec<String>, _) = ids(&[HELLO]);
    assert_eq!(seen, ids(&[HELLO]).0);
    // A window that holds one reply, so that each call has as many messages as the last.
    for _ in 0..50 {
        let (more, next) = ids(&[HELLO, &reply, HELLO]);
        seen.extend(more);
        reply = next;
    }
    assert_eq!(seen.iter().collect::<std::collections::HashSet<_>>().len(), 102);
}

#[test]
fn only_the_ids_that_gemini_gave_go_back() {
    let reply = stored(&read(&[r#"{"functionCall":{"id":"own","name":"a"}}"#, CALL]));
    let body = google(GEMINI_3, &[HELLO, &reply]).body();
    for (turn, kind) in [(1, "functionCall"), (2, "functionResponse")] {
        let ids: Vec<_> =
            body["contents"].items()[turn]["parts"].items().iter().map(|part| part[kind]["id"].tag()).collect();
        assert_eq!(ids, ["own", ""]);
    }
}

#[test]
fn a_name_that_starts_with_a_digit_is_changed_on_the_wire_only() {
    let options = r#"{"options":{"toolSpecs":[{"name":"3d"}],"toolChoice":{"tool":{"name":"3d"}}}}"#;
    let exchange = google(options, &[HELLO]);
    assert_eq!(exchange.body().stringify().matches(r#""_3d""#).count(), 2);
    let outcome = exchange.replay(&[&stream(&[r#"{"functionCall":{"name":"_3d"}}"#], r#""finishReason":"STOP""#)]);
    assert_eq!(outcome.unwrap().content.first()["toolUse"]["name"].tag(), "3d");
}

const STREAMED_CALL: [&str; 4] = [
    r#"{"functionCall":{"name":"a","willContinue":true}}"#,
    r#"{"functionCall":{"partialArgs":[{"jsonPath":"$.s","stringValue":"é","willContinue":true}],"willContinue":true}}"#,
    r#"{"functionCall":{"partialArgs":[{"jsonPath":"$.s","stringValue":"!"}],"willContinue":true},"thoughtSignature":"c2ln"}"#,
    r#"{"functionCall":{}}"#,
];

#[test]
fn streamed_arguments_make_one_call_and_half_of_them_an_invalid_one() {
    let call = read(&STREAMED_CALL).content.first()["toolUse"].without(&["toolUseId"]);
    assert_eq!(call, json(r#"{"name":"a","input":{"s":"é!"},"reasoningSignature":"c2ln"}"#));
    assert_eq!(read(&STREAMED_CALL[..2]).reply.metadata["custom"]["belay"]["invalidInput"].members().len(), 1);
}

#[test]
fn any_split_gives_the_same_events_and_any_cut_is_truncated() {
    let bytes = stream(&[&[THOUGHT, r#"{"text":"é"}"#, CODE], &STREAMED_CALL[..]].concat(), r#""finishReason":"STOP""#);
    let exchange = google(GEMINI_3, &[HELLO]);
    let whole = exchange.replay(&[&bytes]).unwrap().events;
    for at in 0..bytes.len() {
        assert_eq!(exchange.replay(&[&bytes[..at], &bytes[at..]]).unwrap().events, whole);
        if at < bytes.trim_ascii_end().len() {
            assert_eq!(exchange.replay(&[&bytes[..at]]).err().unwrap().class, Class::Network(NetworkKind::Truncated));
        }
    }
}

#[test]
fn only_stop_lets_a_call_run() {
    let end =
        |reason: &str| google(GEMINI_3, &[HELLO]).replay(&[&stream(&[CALL], &format!(r#""finishReason":"{reason}""#))]);
    let reasons = [
        ("STOP", "toolUse"),
        ("MAX_TOKENS", "maxTokens"),
        ("CONTINUATION", "maxTokens"),
        ("SAFETY", "contentFiltered"),
        ("IMAGE_RECITATION", "contentFiltered"),
        ("PROHIBITED_CONTENT", "contentFiltered"),
        ("SPII", "contentFiltered"),
        ("NO_IMAGE", "noImage"),
    ];
    for (given, expected) in reasons {
        assert_eq!(end(given).unwrap().reply.stop_reason.escaped(), expected);
    }
    for given in ["MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL", "TOO_MANY_TOOL_CALLS"] {
        let failure = end(given).err().unwrap();
        assert_eq!((failure.class, failure.details.repair), (Class::Other, Some(Repair::Resample)));
    }
    for given in ["", "FINISH_REASON_UNSPECIFIED"] {
        assert_eq!(end(given).err().unwrap().class, Class::Network(NetworkKind::Truncated));
    }
}

#[test]
fn a_blocked_prompt_is_a_whole_reply() {
    let outcome =
        google(GEMINI_3, &[HELLO]).replay(&[&sse(&[r#"{"promptFeedback":{"blockReason":"SAFETY"}}"#])]).unwrap();
    assert_eq!(outcome.reply.stop_reason.escaped(), "contentFiltered");
    assert_eq!(stop_fields(&outcome)["promptFeedback"]["blockReason"].tag(), "SAFETY");
}

#[test]
fn usage_is_the_last_running_total_with_thoughts_on_top_and_other_candidates_are_skipped() {
    let bytes = sse(&[
        r#"{"candidates":[{"index":1,"content":{"parts":[{"text":"no"}]},"finishReason":"STOP"}],"usageMetadata":{"totalTokenCount":9}}"#,
        r#"{"candidates":[{"content":{"parts":[{"text":"yes"}]},"finishReason":"STOP"}],"usageMetadata":{"trafficType":"X"}}"#,
        r#"{"usageMetadata":{"promptTokenCount":100,"toolUsePromptTokenCount":7,"candidatesTokenCount":10,"thoughtsTokenCount":5,"cachedContentTokenCount":40,"totalTokenCount":122}}"#,
    ]);
    let outcome = google(GEMINI_3, &[HELLO]).replay(&[&bytes]).unwrap();
    assert_eq!(outcome.content, json(r#"[{"text":"yes"}]"#));
    assert_eq!(
        outcome.reply.usage,
        Some(Usage { input: 107, output: 15, total: 122, cache_read: Some(40), cache_write: None, reasoning: Some(5) })
    );
}

#[test]
fn a_grounded_answer_cites_its_sources_and_server_side_parts_are_handed_on() {
    let ending = r#""finishReason":"STOP","groundingMetadata":{"groundingChunks":[{"web":{"uri":"https://a.test","title":"A"}}]}"#;
    let outcome = google(GEMINI_3, &[HELLO]).replay(&[&stream(&[CODE, r#"{"text":"So."}"#], ending)]).unwrap();
    let source = r#"{"location":{"type":"web","url":"https://a.test"},"source":"https://a.test","sourceContent":[],"title":"A"}"#;
    assert_eq!(
        outcome.content,
        json(&format!(r#"[{{"citations":{{"citations":[{source}],"content":[{{"text":"So."}}]}}}}]"#))
    );
    assert_eq!(outcome.reply.stop_reason.escaped(), "endTurn");
    let fields = stop_fields(&outcome);
    assert!(fields["groundingMetadata"].is_object() && fields["parts"].first()["executableCode"].is_object());
    assert_eq!(returned(GEMINI_3, &stored(&outcome)), json(&format!(r#"[{CODE},{{"text":"So."}}]"#)));
}

#[test]
fn results_have_a_turn_to_themselves_and_hold_media_only_from_gemini_3() {
    let history = [
        HELLO,
        r#"{"role":"assistant","content":[{"toolUse":{"toolUseId":"1","name":"a","input":{}}}]}"#,
        r#"{"role":"user","content":[{"text":"Then?"},{"toolResult":{"toolUseId":"1","status":"error","content":[{"json":5},{"image":{"format":"png","source":{"bytes":"AA=="}}}]}}]}"#,
    ];
    let tail = |settings| {
        let body = google(settings, &history).body();
        body["contents"].items()[2..].iter().map(|turn| turn["parts"].stringify()).collect::<Vec<_>>()
    };
    let (image, response) =
        (r#"{"inlineData":{"mimeType":"image/png","data":"AA=="}}"#, r#""name":"a","response":{"error":[{"json":5}]}"#);
    assert_eq!(
        tail(GEMINI_3),
        [format!(r#"[{{"functionResponse":{{{response},"parts":[{image}]}}}}]"#), r#"[{"text":"Then?"}]"#.into()]
    );
    assert_eq!(
        tail(GEMINI_2),
        [format!(r#"[{{"functionResponse":{{{response}}}}}]"#), format!(r#"[{image},{{"text":"Then?"}}]"#)]
    );
}

#[test]
fn a_text_document_goes_as_words_with_its_context() {
    let document = r#"{"document":{"name":"a","format":"txt","context":"A draft","source":{"text":"Hi"}}}"#;
    let body = google(GEMINI_3, &[&format!(r#"{{"role":"user","content":[{document}]}}"#)]).body();
    assert_eq!(body["contents"].first()["parts"].first()["text"].decoded(), "Document \"a\" (A draft):\nHi");
}

#[test]
fn content_that_gemini_cannot_take_is_named_in_a_warning_and_leaves_no_empty_turn() {
    let blocks = [
        (r#"{"video":{"format":"mp4","source":{"location":{"uri":"s3://a/b"}}}}"#, "S3 video"),
        (r#"{"document":{"name":"a","format":"docx","source":{"bytes":"AA=="}}}"#, "docx document"),
        (r#"{"guardContent":{"text":{"text":"a"}}}"#, "guardContent"),
    ];
    for (block, name) in blocks {
        let exchange = google(GEMINI_3, &[&format!(r#"{{"role":"user","content":[{block}]}}"#)]);
        assert!(
            exchange.body()["contents"].first()["parts"].first()["text"].tag().starts_with(&format!("[The {name} "))
        );
        assert_eq!(
            exchange.call.take_warnings(),
            [format!("Gemini cannot take {name} content, so it was left out of the request.")]
        );
    }
}

fn refusal(code: u16, status: &str, message: &str, details: &str) -> String {
    format!(r#"{{"error":{{"code":{code},"status":"{status}","message":"{message}","details":[{details}]}}}}"#)
}

/// An error as an HTTP status, in Google's array, as an event, and as bare JSON after an event.
fn in_every_form(code: u16, body: &str) -> [Failure; 4] {
    let exchange = google(GEMINI_3, &[HELLO]);
    let start = sse(&[r#"{"candidates":[{"content":{"parts":[{"text":"a"}]}}]}"#]);
    [
        exchange.http_error(code, &[], body),
        exchange.http_error(code, &[], &format!("[{body}]")),
        exchange.replay(&[&start, &sse(&[body])]).err().unwrap(),
        exchange.replay(&[&start, body.as_bytes()]).err().unwrap(),
    ]
}

#[test]
fn an_error_has_one_class_in_every_form() {
    let delay = r#"{"@type":"type.googleapis.com/google.rpc.RetryInfo","retryDelay":"34.4s"}"#;
    let daily = format!(
        r#"{delay},{{"violations":[{{"quotaId":"RequestsPerMinute"}},{{"quotaId":"RequestsPerDayPerProject"}}]}}"#
    );
    let rows = [
        (429, "RESOURCE_EXHAUSTED", "You exceeded your current quota", delay, Class::Throttled, Some(34_400)),
        (429, "RESOURCE_EXHAUSTED", "Input exceeds the maximum number of tokens a minute", "", Class::Throttled, None),
        (429, "RESOURCE_EXHAUSTED", "You exceeded your current quota", &daily, Class::Quota, None),
        (429, "RESOURCE_EXHAUSTED", "Your prepayment credits are depleted.", "", Class::Quota, None),
        (402, "RESOURCE_EXHAUSTED", "Pay", "", Class::Quota, None),
        (500, "INTERNAL", "Oops", "", Class::Server, None),
        (503, "UNAVAILABLE", "Overloaded", "", Class::Server, None),
        (504, "", "Late", "", Class::Server, None),
        (400, "INVALID_ARGUMENT", "API key not valid", r#"{"reason":"API_KEY_INVALID"}"#, Class::Auth, None),
        (403, "PERMISSION_DENIED", "No", "", Class::Auth, None),
        (400, "FAILED_PRECONDITION", "User location is not supported", "", Class::Other, None),
        (404, "NOT_FOUND", "No such model", "", Class::Other, None),
        (400, "INVALID_ARGUMENT", "The count exceeds the maximum number of tokens allowed", "", Class::Overflow, None),
    ];
    for (code, status, message, details, class, delay_ms) in rows {
        for failure in in_every_form(code, &refusal(code, status, message, details)) {
            assert_eq!((failure.class, failure.details.retry_after_ms), (class, delay_ms), "{message}");
            assert!(failure.message.contains(message));
        }
    }
}
