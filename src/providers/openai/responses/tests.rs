use crate::failure::{Class, Failure};
use crate::json::Json;
use crate::object;
use crate::providers::openai::tests::{
    HELLO, RESPONSES, Setup, TRUNCATED, assert_splits_and_cuts, json, result, stored,
};
use crate::providers::testing::{Outcome, sse};

const REASONING: &str = r#"{"type":"reasoning","id":"rs","summary":[{"text":"r"}],"encrypted_content":"E"}"#;
const MESSAGE: &str = r#"{"type":"message","id":"msg","phase":"commentary","content":[{"text":"é"}]}"#;
const CALL: &str = r#"{"type":"function_call","id":"fc","call_id":"a","name":"f","arguments":"{}"}"#;
const COMPLETED: &str = r#"{"type":"response.completed","response":{"id":"resp"}}"#;
const CONTENT: &str =
    r#"[{"reasoning":{"text":"r"}},{"text":"é"},{"toolUse":{"name":"f","toolUseId":"a","input":{}}}]"#;

fn item(stage: &str, item: &str) -> String {
    format!(r#"{{"type":"response.output_item.{stage}","item":{item}}}"#)
}

fn delta(kind: &str, text: &str) -> String {
    format!(r#"{{"type":"response.{kind}.delta","delta":"{text}"}}"#)
}

fn read(events: &[&str]) -> Result<Outcome, Failure> {
    Setup::new(RESPONSES).hello().replay(&[&sse(events)])
}

/// A reply that is made of these items, as the history holds it.
fn reply_of(setup: &Setup, items: &[&str]) -> String {
    let events: Vec<String> = items.iter().map(|done| item("done", done)).chain([COMPLETED.to_owned()]).collect();
    stored(&setup.hello().replay(&[&sse(&events.iter().map(String::as_str).collect::<Vec<_>>())]).unwrap())
}

/// The items after the first, each as its type or role, then its id and phase.
fn sent_back(setup: &Setup, reply: &str) -> String {
    let show = |item: &Json| {
        let words = [item["type"].or(&item["role"]).tag(), item["id"].tag(), item["phase"].tag()];
        words.into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(":")
    };
    let body = setup.with(&[HELLO, reply, &result("a")]).body();
    body["input"].items()[1..].iter().map(show).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_reply_is_the_same_from_deltas_from_finished_items_and_from_the_final_response() {
    let (thought, text) = (delta("reasoning_text", "r"), delta("output_text", "é"));
    let [reasoning, message, call] = [REASONING, MESSAGE, CALL].map(|done| item("done", done));
    let whole = format!(r#"{{"type":"response.completed","response":{{"output":[{REASONING},{MESSAGE},{CALL}]}}}}"#);
    let without_item_id = item("done", &CALL.replace(r#""id":"fc","#, ""));
    let ways: [&[&str]; 5] = [
        &[&thought, &reasoning, &text, &message, &item("added", CALL), &call, &whole],
        &[&reasoning, &message, &call, COMPLETED],
        &[&whole],
        &[&reasoning, &message, &item("added", CALL), &whole],
        // llama.cpp
        &[&thought, &text, &reasoning, &message, &without_item_id, COMPLETED],
    ];
    for way in ways {
        let outcome = read(way).unwrap();
        assert_eq!((outcome.content.stringify().as_str(), outcome.reply.stop_reason.escaped()), (CONTENT, "toolUse"));
    }
    assert_splits_and_cuts(&Setup::new(RESPONSES).hello(), &sse(ways[4]), COMPLETED);
}

#[test]
fn a_call_that_never_finishes_is_not_lost_in_silence() {
    assert_eq!(read(&[&item("added", CALL), COMPLETED]).err().unwrap().class, TRUNCATED);
}

#[test]
fn an_incomplete_response_never_asks_for_tools() {
    for (reason, expected) in
        [("max_output_tokens", "maxTokens"), ("content_filter", "contentFiltered"), ("new", "maxTokens")]
    {
        let end =
            format!(r#"{{"type":"response.incomplete","response":{{"incomplete_details":{{"reason":"{reason}"}}}}}}"#);
        assert_eq!(read(&[&item("done", CALL), &end]).unwrap().reply.stop_reason.escaped(), expected);
    }
}

#[test]
fn a_reply_at_the_limit_is_partial_if_the_server_has_no_way_to_say() {
    let exchange = Setup::new(RESPONSES).config(r#"{"maxTokens":3}"#).hello();
    for (tokens, details, expected) in
        [(3, "", "maxTokens"), (2, "", "endTurn"), (3, r#","incomplete_details":null"#, "endTurn")]
    {
        let end = COMPLETED.replace(r#""id":"resp""#, &format!(r#""usage":{{"output_tokens":{tokens}}}{details}"#));
        assert_eq!(exchange.replay(&[&sse(&[&end])]).unwrap().reply.stop_reason.escaped(), expected);
    }
}

#[test]
fn a_refusal_is_text_with_its_own_stop_reason() {
    let outcome = read(&[&delta("refusal", "No."), COMPLETED]).unwrap();
    assert_eq!((outcome.content, outcome.reply.stop_reason), (json(r#"[{"text":"No."}]"#), "refusal".into()));
}

#[test]
fn an_error_event_may_be_flat_or_nested() {
    let errors = [
        r#"{"type":"error","code":"insufficient_quota"}"#,
        r#"{"type":"error","error":{"type":"insufficient_quota"}}"#,
    ];
    for error in errors {
        assert_eq!(read(&[error]).err().unwrap().class, Class::Quota);
    }
}

#[test]
fn the_parts_of_a_summary_are_paragraphs() {
    let (part, text) = (r#"{"type":"response.reasoning_summary_part.added"}"#, delta("reasoning_summary_text", "r"));
    assert_eq!(
        read(&[part, &text, part, &text, COMPLETED]).unwrap().content,
        json(r#"[{"reasoning":{"text":"r\n\nr"}}]"#)
    );
}

#[test]
fn citations_follow_their_text_and_do_not_disturb_its_return() {
    let cited =
        MESSAGE.replace(r#""é""#, r#""é","annotations":[{"url":"https://a.test","title":"T"},{"file_id":"f"}]"#);
    let setup = Setup::new(RESPONSES);
    let reply = reply_of(&setup, &[REASONING, &cited, CALL]);
    let citation = r#"[{"location":{"type":"web","url":"https://a.test"},"source":"https://a.test","sourceContent":[],"title":"T"}]"#;
    assert_eq!(json(&reply)["content"].items()[2]["citations"]["citations"], json(citation));
    assert!(sent_back(&setup, &reply).starts_with("reasoning:rs message:msg"));
}

#[test]
fn reasoning_and_server_side_items_go_back_in_place_and_only_to_their_source() {
    let setup = Setup::new(RESPONSES);
    let reply = reply_of(&setup, &[REASONING, r#"{"type":"web_search_call","id":"ws"}"#, MESSAGE, CALL, REASONING]);
    let whole = "reasoning:rs web_search_call:ws message:msg:commentary function_call:fc function_call_output";
    assert_eq!(sent_back(&setup, &reply), whole);
    assert_eq!(setup.with(&[HELLO, &reply]).body()["input"].items()[1], json(REASONING));
    for other in [setup.clone().config(r#"{"modelId":"n"}"#), setup.at("https://a.openai.azure.com")] {
        assert_eq!(sent_back(&other, &reply), "message:commentary function_call function_call_output");
    }
}

#[test]
fn reasoning_that_is_only_an_id_is_not_sent_and_nor_are_the_ids_after_it() {
    let setup = Setup::new(RESPONSES);
    let reply = reply_of(&setup, &[&REASONING.replace(r#""E""#, "null"), CALL]);
    assert_eq!(sent_back(&setup, &reply), "function_call function_call_output");
}

#[test]
fn an_edited_reply_is_sent_as_edited() {
    let setup = Setup::new(RESPONSES);
    let reply = reply_of(&setup, &[REASONING, MESSAGE, CALL]);
    let reworded = setup.with(&[HELLO, &reply.replace('é', "new")]).body();
    assert_eq!(reworded["input"].items()[2]["content"].first()["text"].tag(), "new");
    assert_eq!(sent_back(&setup, &reply.replace(r#"{"text":"é"},"#, "")), "function_call function_call_output");
}

#[test]
fn refused_reasoning_is_dropped_once_and_later_reasoning_is_not() {
    let setup = Setup::new(RESPONSES);
    let reply = reply_of(&setup, &[REASONING, CALL]);
    let refuse = |setup: &Setup| {
        setup.with(&[HELLO, &reply]).http_error(400, &[], r#"{"error":{"code":"invalid_encrypted_content"}}"#)
    };
    let repaired = setup.clone().repaired(&refuse(&setup));
    assert_eq!(sent_back(&repaired, &reply), "function_call function_call_output");
    assert_eq!(refuse(&repaired).details.repair, None);
    let later = reply_of(&repaired, &[&REASONING.replace(r#""E""#, r#""F""#), CALL]);
    assert_eq!(sent_back(&repaired, &later), "reasoning:rs function_call:fc function_call_output");
}

#[test]
fn encrypted_reasoning_is_asked_for_where_it_is_needed_and_taken() {
    let include = |setup: Setup| setup.hello().body()["include"].stringify();
    let setup = Setup::new(RESPONSES);
    assert_eq!(
        include(setup.clone().config(r#"{"params":{"include":["x"]}}"#)),
        r#"["x","reasoning.encrypted_content"]"#
    );
    let failure = setup.hello().http_error(400, &[], "Encrypted content is not supported with this model.");
    for config in [r#"{"stateful":true}"#, r#"{"modelId":"gpt-4.1"}"#] {
        assert_eq!(include(setup.clone().config(config)), "null");
    }
    assert_eq!(include(setup.repaired(&failure)), "null");
}

#[test]
fn a_stateful_request_holds_only_what_the_server_has_not_seen() {
    let setup = Setup::new(RESPONSES).config(r#"{"stateful":true}"#);
    let reply = reply_of(&setup, &[REASONING, CALL]);
    let setup = setup.options(&object! { "modelState": object! { "responseId": "discarded" } });
    let body = setup.with(&[HELLO, &reply, &result("a")]).body();
    assert_eq!((body["previous_response_id"].tag(), body["store"].is_true()), ("resp", true));
    assert_eq!(body["input"], json(r#"[{"type":"function_call_output","call_id":"a","output":"ok"}]"#));
}

#[test]
fn a_call_that_a_stateful_run_left_open_is_answered_by_the_next() {
    let state = super::stateful::state(&"resp".into(), &["a".into()], None);
    let setup = Setup::new(RESPONSES).config(r#"{"stateful":true}"#).options(&object! { "modelState": state });
    let body = setup.hello().body();
    let [output, user] = body["input"].items() else { panic!("{body:?}") };
    assert_eq!(
        (body["previous_response_id"].tag(), output["call_id"].tag(), user["role"].tag()),
        ("resp", "a", "user")
    );
    assert!(output["output"].tag().starts_with("[ERROR] "));
}

#[test]
fn a_server_without_the_api_is_told_from_an_unknown_model() {
    let message = |body| Setup::new(RESPONSES).hello().http_error(404, &[], body).message;
    assert!(message("404 page not found").contains("api: 'chat'"));
    assert!(!message("The model `m` does not exist").contains("api: 'chat'"));
}
