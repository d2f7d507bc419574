use super::*;
use crate::failure::{Class, NetworkKind};
use crate::object;
use crate::providers::testing::{exchange, sse};

const WORD: &str = r#"{"choices":[{"delta":{"content":"Hi"}}]}"#;
const THOUGHT: &str = r#"{"choices":[{"delta":{"reasoning_content":"Hm"}}]}"#;
const STOP: &str = r#"{"choices":[{"delta":{},"finish_reason":"stop"}]}"#;
const USAGE: &str = r#"{"choices":[],"usage":{"prompt_tokens":1,"completion_tokens":2}}"#;

struct Attempt(Exchange, OpenReply);

impl Attempt {
    fn answered(protocol: &str, status: u16) -> (Attempt, Need) {
        let exchange = exchange(protocol, r#"{"config":{"modelId":"m"}}"#, r#"[{"role":"user","content":"Hi"}]"#);
        let mut reply = OpenReply::new(&exchange).unwrap();
        let need = reply.handle_head(Head { status, ..Head::default() });
        (Attempt(exchange, reply), need)
    }

    fn chat() -> Attempt {
        Attempt::answered("openai-chat", 200).0
    }

    fn hear(&mut self, events: &[&str]) -> Result<Need, Failure> {
        self.1.handle_chunk(&self.0, Some(&sse(events)), 0)
    }
}

#[test]
fn the_short_stall_limit_applies_only_in_mid_text() {
    let (mut attempt, first) = Attempt::answered("openai-chat", 200);
    assert_eq!(first, Need::Chunk { is_mid_text: false });
    for (event, is_mid_text) in [(THOUGHT, false), (WORD, true), (THOUGHT, false)] {
        assert_eq!(attempt.hear(&[event]).unwrap(), Need::Chunk { is_mid_text });
    }
}

#[test]
fn all_that_trails_the_proof_shares_one_grace() {
    let mut attempt = Attempt::chat();
    assert_eq!(attempt.hear(&[WORD, STOP]).unwrap(), Need::Trailer { starts_grace: true });
    assert_eq!(attempt.hear(&["{}"]).unwrap(), Need::Trailer { starts_grace: false });
    assert!(matches!(attempt.hear(&[USAGE, "[DONE]"]), Ok(Need::Nothing(_))));
}

#[test]
fn a_reply_that_goes_on_after_its_proof_gets_a_new_grace() {
    let mut attempt = Attempt::chat();
    attempt.hear(&[WORD, STOP]).unwrap();
    assert_eq!(attempt.hear(&[WORD, STOP]).unwrap(), Need::Trailer { starts_grace: true });
    assert_eq!(attempt.hear(&[WORD]).unwrap(), Need::Chunk { is_mid_text: true });
    assert_eq!(attempt.1.finish().unwrap_err().class, Class::Network(NetworkKind::Truncated));
}

#[test]
fn a_whole_reply_needs_no_trailer() {
    let mut attempt = Attempt::chat();
    attempt.hear(&[WORD, STOP]).unwrap();
    assert!(matches!(attempt.1.finish(), Ok(Need::Nothing(_))));
}

#[test]
fn a_paused_reply_is_carried_on_by_another_request() {
    let (mut attempt, _) = Attempt::answered("anthropic", 200);
    let paused = [
        r#"{"type":"message_start","message":{"id":"a"}}"#,
        r#"{"type":"content_block_start","index":0,"content_block":{"type":"text","text":"So far"}}"#,
        r#"{"type":"content_block_stop","index":0}"#,
        r#"{"type":"message_delta","delta":{"stop_reason":"pause_turn"}}"#,
        r#"{"type":"message_stop"}"#,
    ];
    assert_eq!(attempt.hear(&paused).unwrap(), Need::Send);
    assert_eq!(attempt.1.request.sent_body()["messages"].items().len(), 2);
    assert!(attempt.1.head.is_none(), "a failure to send must not show the first answer's status");
}

#[test]
fn events_before_a_reported_error_are_kept() {
    let mut attempt = Attempt::chat();
    let failure = attempt.hear(&[WORD, r#"{"error":{"message":"Oops"}}"#]).unwrap_err();
    assert!(failure.message.contains("reported an error in its reply: Oops"));
    assert!(attempt.1.take_events().iter().any(|event| matches!(event, ModelEvent::Text(_))));
}

#[test]
fn a_body_that_is_no_reply_is_read_before_it_is_judged() {
    let (Attempt(exchange, refused), need) = Attempt::answered("openai-chat", 503);
    assert_eq!(need, Need::ErrorBody(Vec::new()));
    assert!(refused.handle_error_body(&exchange, "Busy", 0).message.contains("HTTP 503: Busy"));

    let Attempt(exchange, mut reply) = Attempt::chat();
    assert_eq!(reply.handle_chunk(&exchange, Some(b"<ht"), 0).unwrap(), Need::ErrorBody(b"<ht".to_vec()));
    assert!(reply.handle_error_body(&exchange, "<html>", 0).message.contains("not a reply"));
    assert!(reply.handle_error_body(&exchange, r#"{"error":{"message":"No"}}"#, 0).message.contains("reply: No"));
}

#[test]
fn only_the_clock_and_the_request_need_adjusting() {
    let state = object! { "omit": true };
    for (repair, adjustment) in [
        (Repair::Clock { server_time_ms: 400 }, Some(Adjustment::ClockOffsetMs(-600.0))),
        (Repair::Request(state.clone()), Some(Adjustment::ModelState(&state))),
        (Repair::Credentials, None),
        (Repair::Resample, None),
    ] {
        let mut failure = Failure::other("");
        failure.details.repair = Some(repair);
        assert_eq!(Adjustment::after(&failure, 1000.0), adjustment);
    }
}
