use crate::conversation::Usage;
use crate::failure::{Class, Failure, Repair};
use crate::json::Json;
use crate::providers::openai::tests::{CHAT, HELLO, Setup, TRUNCATED, assert_splits_and_cuts, json, result, stored};
use crate::providers::testing::{Outcome, sse};

fn delta(delta: &str) -> String {
    format!(r#"{{"choices":[{{"delta":{delta},"finish_reason":""}}]}}"#)
}

fn finish(reason: &str) -> String {
    format!(r#"{{"choices":[{{"finish_reason":"{reason}"}}]}}"#)
}

/// A fragment of a call. `place` has its `index` and `id`, and `arguments` has single quotes for double.
fn fragment(place: &str, name: &str, arguments: &str) -> String {
    let (arguments, comma) = (arguments.replace('\'', "\\\""), if place.is_empty() { "" } else { "," });
    delta(&format!(r#"{{"tool_calls":[{{{place}{comma}"function":{{"name":"{name}","arguments":"{arguments}"}}}}]}}"#))
}

fn bytes(chunks: &[String]) -> Vec<u8> {
    sse(&chunks.iter().map(String::as_str).collect::<Vec<_>>())
}

fn read(chunks: &[String]) -> Result<Outcome, Failure> {
    Setup::new(CHAT).hello().replay(&[&bytes(chunks)])
}

/// The calls as `id:name(input)`, with `?` for an id that was made up.
fn calls(fragments: &[(&str, &str, &str)]) -> String {
    let chunks = fragments.iter().map(|(place, name, arguments)| fragment(place, name, arguments));
    let outcome = read(&chunks.chain([finish("stop")]).collect::<Vec<_>>()).unwrap();
    assert_eq!(outcome.reply.stop_reason.escaped(), "toolUse");
    let show = |block: &Json| {
        let (call, id) = (&block["toolUse"], block["toolUse"]["toolUseId"].tag());
        let id = if id.starts_with("call_") { "?" } else { id };
        format!("{id}:{}({})", call["name"].tag(), call["input"].stringify().replace('"', "'"))
    };
    outcome.content.items().iter().map(show).collect::<Vec<_>>().join(" ")
}

const A0: &str = r#""index":0,"id":"a""#;
const B0: &str = r#""index":0,"id":"b""#;
const B1: &str = r#""index":1,"id":"b""#;
const AT0: &str = r#""index":0,"id":"""#;
const AT1: &str = r#""index":1"#;

#[test]
fn parallel_calls_are_told_apart_however_the_server_marks_them() {
    let (a, b) = (r#""id":"a""#, r#""id":"b""#);
    let ways: [&[(&str, &str, &str)]; 7] = [
        &[(A0, "f", ""), (AT0, "", "{'x':1}"), (B1, "g", "{'y'"), (AT1, "", ":2}")],
        &[(A0, "f", "{'x'"), (B1, "g", "{'y'"), (AT0, "", ":1}"), (AT1, "", ":2}")],
        &[(A0, "f", "{'x':1}"), (B0, "g", "{'y'"), (AT0, "", ":2}")],
        &[(a, "f", "{'x'"), ("", "", ":1}"), (b, "g", "{'y'"), ("", "", ":2}")],
        &[(a, "f", "{'x'"), (b, "g", "{'y'"), (a, "f", ":1}"), (b, "g", ":2}")],
        &[(A0, "", "{'x'"), (AT0, "f", ":1}"), (AT1, "g", "{'y'"), (B1, "", ":2}")],
        &[(A0, "f", "{'x':1}"), (A0, "f", "{'x': 1}"), (B1, "g", "{'y':2}"), (r#""index":2"#, "", "")],
    ];
    for way in ways {
        assert_eq!(calls(way), "a:f({'x':1}) b:g({'y':2})", "{way:?}");
    }
}

#[test]
fn a_call_with_no_id_of_its_own_gets_one() {
    assert_eq!(calls(&[(AT0, "f", "{'x':1}"), (AT0, "f", "{'x':2}")]), "?:f({'x':1}) ?:f({'x':2})");
    assert_eq!(calls(&[(AT0, "f", ""), (AT0, "g", "{}")]), "?:f({}) ?:g({})");
    assert_eq!(calls(&[(B0, "f", ""), (B1, "g", "")]), "b:f({}) ?:g({})");

    let reply = bytes(&[fragment(AT0, "f", ""), fragment(AT1, "f", ""), finish("stop")]);
    let turns = [HELLO.to_owned(), HELLO.replace("first", "second")];
    let replies = turns.map(|turn| Setup::new(CHAT).with(&[&turn]).replay(&[&reply]).unwrap().content);
    let blocks = replies.iter().flat_map(Json::items);
    let ids: std::collections::HashSet<_> = blocks.map(|block| block["toolUse"]["toolUseId"].tag()).collect();
    assert_eq!(ids.len(), 4);
}

#[test]
fn arguments_that_parse_so_far_do_not_end_a_call() {
    assert_eq!(calls(&[(A0, "f", "1"), (AT0, "", "2")]), "a:f(12)");
}

#[test]
fn arguments_may_be_an_object() {
    let call = delta(r#"{"tool_calls":[{"id":"a","function":{"name":"f","arguments":{"x":"\"1\""}}}]}"#);
    assert_eq!(read(&[call, finish("stop")]).unwrap().content.first()["toolUse"]["input"], json(r#"{"x":"\"1\""}"#));
}

#[test]
fn a_call_that_is_never_named_is_sampled_again() {
    let failure = read(&[fragment(A0, "", "{}"), finish("tool_calls")]).err().unwrap();
    assert_eq!(failure.details.repair, Some(Repair::Resample));
}

#[test]
fn text_around_and_inside_a_call_is_kept_whatever_the_split_and_no_cut_passes() {
    let text = |text: &str| delta(&format!(r#"{{"role":"","content":"{text}"}}"#));
    let usage = r#"{"choices":[],"usage":{"prompt_tokens":1}}"#.to_owned();
    let chunks = [text("é"), fragment(A0, "f", "{'x'"), text("b"), fragment(AT0, "", ":1}"), finish("stop"), usage];
    let expected = r#"[{"text":"é"},{"toolUse":{"name":"f","toolUseId":"a","input":{"x":1}}},{"text":"b"}]"#;
    assert_eq!(read(&chunks).unwrap().content.stringify(), expected);
    assert_splits_and_cuts(&Setup::new(CHAT).hello(), &bytes(&chunks), &finish("stop"));
}

#[test]
fn a_call_after_a_finish_reason_is_kept_and_needs_its_own_proof() {
    let chunks = [fragment(A0, "f", "{}"), finish("tool_calls"), fragment(B1, "g", "")];
    let ending_with = |last: String| read(&[&chunks[..], &[last]].concat());
    assert_eq!(read(&chunks).err().unwrap().class, TRUNCATED);
    assert_eq!(ending_with("[DONE]".to_owned()).err().unwrap().class, TRUNCATED);
    assert_eq!(ending_with(finish("stop")).unwrap().content.items().len(), 2);
}

#[test]
fn done_is_no_proof_unless_the_user_says_so() {
    let (text, done) = (delta(r#"{"content":"a"}"#), "[DONE]".to_owned());
    let failure = read(&[text.clone(), done.clone()]).err().unwrap();
    assert!(failure.class == TRUNCATED && failure.message.contains("requireFinishReason"));

    let lenient = Setup::new(CHAT).config(r#"{"requireFinishReason":false}"#).hello();
    assert_eq!(
        lenient.replay(&[&bytes(&[text.clone(), done.clone()])]).unwrap().reply.stop_reason.escaped(),
        "endTurn"
    );
    for lone in [text, done] {
        assert_eq!(lenient.replay(&[&bytes(&[lone])]).err().unwrap().class, TRUNCATED);
    }
}

#[test]
fn finish_reasons_become_stop_reasons_or_failures() {
    let (text, call) = (delta(r#"{"content":"a"}"#), fragment(A0, "f", "{}"));
    let rows = [
        (&text, "STOP", "endTurn"),
        (&text, "tool_calls", "endTurn"),
        (&text, "model_length", "maxTokens"),
        (&text, "some_new_reason", "someNewReason"),
        (&delta(r#"{"refusal":"No."}"#), "stop", "refusal"),
        (&call, "length", "maxTokens"),
        (&call, "content_filter", "contentFiltered"),
    ];
    for (chunk, reason, expected) in rows {
        assert_eq!(read(&[chunk.clone(), finish(reason)]).unwrap().reply.stop_reason.escaped(), expected);
    }
    for reason in ["error", "insufficient_system_resource"] {
        assert_eq!(read(&[text.clone(), finish(reason)]).err().unwrap().class, Class::Server);
    }
}

#[test]
fn an_error_is_found_wherever_a_server_puts_it() {
    let bodies = [
        "error: {\"code\":429,\"message\":\"Busy\"}\n\ndata: [DONE]\n\n",
        "data: {\"object\":\"error\",\"code\":429,\"message\":\"Busy\"}\n\n",
        "data: {\"choices\":[{\"finish_reason\":\"error\",\"error\":{\"code\":429,\"message\":\"Busy\"}}]}\n\n",
    ];
    for body in bodies {
        let pieces = [b": OPENROUTER PROCESSING\n\ndata:\n\n", body.as_bytes()];
        let failure = Setup::new(CHAT).hello().replay(&pieces).err().unwrap();
        assert!(failure.class == Class::Throttled && failure.message.contains("Busy"), "{body}");
    }
}

#[test]
fn the_last_usage_is_kept_wherever_it_is() {
    let usage = r#""usage":{"prompt_tokens":7,"completion_tokens":2,"prompt_cache_hit_tokens":4}"#;
    let running = r#"{"choices":[{"delta":{"content":"a"}}],"usage":{"prompt_tokens":7,"completion_tokens":1}}"#;
    for last in
        [format!("{{{usage}}}"), format!(r#"{{"x_groq":{{{usage}}}}}"#), format!(r#"{{"choices":[{{{usage}}}]}}"#)]
    {
        let expected = Usage { input: 7, output: 2, total: 9, cache_read: Some(4), cache_write: None, reasoning: None };
        assert_eq!(read(&[running.to_owned(), finish("stop"), last]).unwrap().reply.usage, Some(expected));
    }
}

#[test]
fn other_choices_are_ignored() {
    let second = r#"{"choices":[{"index":1,"delta":{"content":"b"},"finish_reason":"length"}]}"#.to_owned();
    let outcome = read(&[delta(r#"{"content":"a"}"#), finish("stop"), second]).unwrap();
    assert_eq!((outcome.content, outcome.reply.stop_reason), (json(r#"[{"text":"a"}]"#), "endTurn".into()));
}

/// A reply that is made of these deltas and the text "a", as the history holds it.
fn reply_with(setup: &Setup, deltas: &[&str]) -> String {
    let chunks = deltas.iter().chain(&[r#"{"content":"a"}"#]).map(|text| delta(text)).chain([finish("stop")]);
    stored(&setup.hello().replay(&[&bytes(&chunks.collect::<Vec<_>>())]).unwrap())
}

fn sent_back(setup: &Setup, reply: &str) -> Json {
    setup.with(&[HELLO, reply, HELLO]).body()["messages"].items()[1].without(&["role"])
}

#[test]
fn reasoning_goes_back_the_way_it_came_and_only_to_its_source() {
    let thinking = r#"{"type":"thinking","thinking":[{"type":"text","text":"r"}]}"#;
    let fragments = [
        r#"{"reasoning":"r","reasoning_details":[{"type":"reasoning.text","text":"r","index":0}]}"#,
        r#"{"reasoning_details":[{"type":"reasoning.text","text":"s","signature":"S","index":0}]}"#,
        r#"{"reasoning_details":[{"type":"reasoning.encrypted","data":"D"}]}"#,
    ];
    let details = r#"[{"type":"reasoning.text","text":"rs","index":0,"signature":"S"},{"type":"reasoning.encrypted","data":"D"}]"#;
    let rows: [(&[&str], String); 4] = [
        (&[r#"{"reasoning_content":"r","reasoning":"r"}"#], r#"{"content":"a","reasoning_content":"r"}"#.into()),
        (&[r#"{"reasoning":"r"}"#], r#"{"content":"a","reasoning":"r"}"#.into()),
        (
            &[&format!(r#"{{"content":[{thinking}]}}"#)],
            format!(r#"{{"content":[{thinking},{{"type":"text","text":"a"}}]}}"#),
        ),
        (&fragments, format!(r#"{{"content":"a","reasoning_details":{details}}}"#)),
    ];
    for (deltas, expected) in rows {
        let source = Setup::new(CHAT).at("https://openrouter.ai/api/v1");
        let reply = reply_with(&source, deltas);
        assert_eq!(sent_back(&source, &reply), json(&expected));
        for other in [source.clone().at("https://api.groq.com/openai/v1"), source.config(r#"{"modelId":"n"}"#)] {
            assert_eq!(sent_back(&other, &reply), json(r#"{"content":"a"}"#));
        }
    }
}

#[test]
fn reasoning_that_is_refused_stays_out() {
    let setup = Setup::new(CHAT);
    let reply = reply_with(&setup, &[r#"{"reasoning_content":"r"}"#]);
    for said in ["property 'reasoning_content' is unsupported", "The block is bound to a different conversation"] {
        let failure = setup.with(&[HELLO, &reply, HELLO]).http_error(400, &[], said);
        assert_eq!(sent_back(&setup.clone().repaired(&failure), &reply), json(r#"{"content":"a"}"#));
    }
}

#[test]
fn deepseek_gets_reasoning_on_every_reply_even_behind_a_proxy() {
    let proxy = Setup::new(CHAT);
    let failure = proxy.hello().http_error(400, &[], "The `reasoning_content` must be passed back to the API.");
    for setup in [Setup::new(CHAT).at("https://api.deepseek.com"), proxy.repaired(&failure)] {
        assert_eq!(sent_back(&setup, &reply_with(&setup, &[]))["reasoning_content"], json(r#""""#));
    }
}

#[test]
fn gemini_gets_its_signature_back_and_a_placeholder_for_another_models_call() {
    let gemini = Setup::new(CHAT).at("https://generativelanguage.googleapis.com/v1beta/openai/");
    let signed =
        r#"{"tool_calls":[{"id":"a","function":{"name":"f"},"extra_content":{"google":{"thought_signature":"S"}}}]}"#;
    let signature = |source: &Setup, target: &Setup| {
        let sent = sent_back(target, &reply_with(source, &[signed]));
        sent["tool_calls"].first()["extra_content"]["google"]["thought_signature"].decoded()
    };
    assert_eq!(signature(&gemini, &gemini), "S");
    assert_eq!(signature(&Setup::new(CHAT), &gemini), "skip_thought_signature_validator");
    assert_eq!(signature(&gemini, &Setup::new(CHAT)), "");
}

#[test]
fn the_output_limit_has_the_name_that_the_server_knows() {
    let setup = Setup::new(CHAT).config(r#"{"maxTokens":5}"#);
    let limits = |setup: Setup| ["max_completion_tokens", "max_tokens"].map(|key| setup.hello().body()[key].count());
    assert_eq!(limits(setup.clone()), [Some(5), None]);
    for url in ["https://api.deepseek.com", "https://api.mistral.ai/v1", "http://localhost:11434/v1", "http://h:1234"] {
        assert_eq!(limits(setup.clone().at(url)), [None, Some(5)], "{url}");
    }

    let field = |name: &str| format!(r#"{{"type":"extra_forbidden","loc":["body","{name}"]}}"#);
    let refusal = format!(r#"{{"detail":[{},{}]}}"#, field("max_completion_tokens"), field("stream_options"));
    let repaired = setup.clone().repaired(&setup.hello().http_error(422, &[], &refusal));
    assert!(repaired.hello().body()["stream_options"].is_missing());
    assert_eq!(limits(repaired), [None, Some(5)]);
}

#[test]
fn ids_and_order_suit_the_server() {
    let id = "x".repeat(41);
    let call =
        format!(r#"{{"role":"assistant","content":[{{"toolUse":{{"toolUseId":"{id}","name":"f","input":{{}}}}}}]}}"#);
    let rows =
        [("/api", 40, "user assistant tool user"), ("https://api.mistral.ai", 9, "user assistant tool assistant user")];
    for (url, longest, roles) in rows {
        let body = Setup::new(CHAT).at(url).with(&[HELLO, &call, &result(&id), HELLO]).body();
        let sent = body["messages"].items();
        assert_eq!(sent.iter().map(|message| message["role"].tag()).collect::<Vec<_>>().join(" "), roles);
        assert_eq!(sent[1]["content"], Json::Null);
        assert_eq!(sent[1]["tool_calls"].first()["id"], sent[2]["tool_call_id"]);
        assert!((9..=longest).contains(&sent[2]["tool_call_id"].tag().len()));
    }
}

#[test]
fn content_that_cannot_be_sent_is_warned_of_and_leaves_no_empty_message() {
    let video = r#"{"role":"user","content":[{"video":{"format":"mp4","source":{"bytes":"AA=="}}}]}"#;
    let exchange = Setup::new(CHAT).with(&[video]);
    assert!(exchange.body()["messages"].first()["content"].tag().contains("video was left out"));
    assert!(exchange.call.take_warnings()[0].contains("OpenAI cannot take video"));
}
