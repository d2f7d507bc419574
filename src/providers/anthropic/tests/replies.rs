use super::*;
use crate::conversation::Usage;
use crate::failure::{Class, Failure, NetworkKind};
use crate::providers::testing::{Outcome, sse};

const TRUNCATED: Class = Class::Network(NetworkKind::Truncated);
const TEXT: &str = "{'type':'text','text':''}";
const CALL: &str = "{'type':'tool_use','id':'a','name':'t','input':{}}";
const SEARCH: &str = "{'type':'server_tool_use','id':'s','name':'web_search','input':{}}";

fn begin(id: &str) -> String {
    let usage = "{'input_tokens':3,'output_tokens':1,'cache_read_input_tokens':7}";
    format!("{{'type':'message_start','message':{{'id':'{id}','usage':{usage}}}}}")
}

fn start(index: u8, block: &str) -> String {
    format!("{{'type':'content_block_start','index':{index},'content_block':{block}}}")
}

fn delta(index: u8, kind: &str, key: &str, value: &str) -> String {
    format!("{{'type':'content_block_delta','index':{index},'delta':{{'type':'{kind}_delta','{key}':{value}}}}}")
}

fn text(index: u8, words: &str) -> String {
    delta(index, "text", "text", &format!("'{words}'"))
}

fn input(index: u8, piece: &str) -> String {
    delta(index, "input_json", "partial_json", &format!("'{piece}'"))
}

fn stop(index: u8) -> String {
    format!("{{'type':'content_block_stop','index':{index}}}")
}

fn wire(events: &[String]) -> Vec<u8> {
    events.iter().flat_map(|event| sse(&[&quoted(event)])).collect()
}

fn whole(blocks: &[String], reason: &str) -> Vec<u8> {
    let usage = "{'input_tokens':10,'output_tokens':5,'cache_read_input_tokens':null}";
    let ending = format!("{{'type':'message_delta','delta':{{'stop_reason':'{reason}'}},'usage':{usage}}}");
    wire(&[&[begin("m")], blocks, &[ending, "{'type':'message_stop'}".into()]].concat())
}

fn read(bytes: &[u8]) -> Result<Outcome, Failure> {
    anthropic("{}", "{}", HELLO).replay(&[bytes])
}

fn rich_reply() -> Vec<u8> {
    let blocks = [
        start(0, "{'type':'thinking','thinking':''}"),
        delta(0, "thinking", "thinking", r"'hm\n'"),
        delta(0, "signature", "signature", "'sig'"),
        stop(0),
        start(1, "{'type':'redacted_thinking','data':'AAE='}"),
        stop(1),
        "{'type':'ping'}".into(),
        start(2, TEXT),
        text(2, "é😀"),
        delta(2, "novel", "what", "1"),
        stop(2),
        start(3, CALL),
        input(3, r"{\'n\':"),
        input(3, "1.50}"),
        stop(3),
        start(4, "{'type':'tool_use','id':'b','name':'t','input':{}}"),
        input(4, ""),
        stop(4),
    ];
    whole(&blocks, "tool_use")
}

#[test]
fn thinking_text_and_parallel_calls_are_read_and_later_counts_replace_earlier_ones() {
    let Outcome { content, reply, .. } = read(&rich_reply()).unwrap();
    let expected = r"[{'reasoning':{'text':'hm\n','signature':'sig'}},{'reasoning':{'redactedContent':'AAE='}},{'text':'é😀'},
        {'toolUse':{'name':'t','toolUseId':'a','input':{'n':1.50}}},{'toolUse':{'name':'t','toolUseId':'b','input':{}}}]";
    assert_eq!(content, json(expected));
    assert_eq!(
        reply.usage,
        Some(Usage { input: 10, output: 5, total: 15, cache_read: Some(7), cache_write: None, reasoning: None })
    );
    assert_eq!(
        reply.metadata["custom"]["belay"],
        json("{'version':1,'provider':'anthropic','model':'claude-sonnet-4-5'}")
    );
}

#[test]
fn any_split_gives_the_same_events_and_any_cut_is_truncated() {
    let (bytes, exchange) = (rich_reply(), anthropic("{}", "{}", HELLO));
    let expected = read(&bytes).unwrap().events;
    // The last event may lack its blank line.
    for at in 0..bytes.len() - 2 {
        let (head, tail) = bytes.split_at(at);
        assert_eq!(exchange.replay(&[head, tail]).unwrap().events, expected, "split at {at}");
        assert_eq!(exchange.replay(&[head]).err().unwrap().class, TRUNCATED, "cut at {at}");
    }
}

#[test]
fn the_calls_decide_between_tool_use_and_the_end_of_the_turn() {
    for (block, reason, expected) in [
        (CALL, "end_turn", "toolUse"),
        (TEXT, "tool_use", "endTurn"),
        (CALL, "max_tokens", "maxTokens"),
        (CALL, "refusal", "refusal"),
        (TEXT, "stop_sequence", "stopSequence"),
        (CALL, "model_context_window_exceeded", "modelContextWindowExceeded"),
        (TEXT, "some_day", "some_day"),
    ] {
        assert_eq!(read(&whole(&[start(0, block)], reason)).unwrap().reply.stop_reason.escaped(), expected);
    }
}

#[test]
fn a_repeated_start_is_harmless_but_a_second_answer_is_not() {
    let around =
        |id: &str, index: u8| whole(&[start(0, TEXT), text(0, "a"), begin(id), start(index, TEXT)], "end_turn");
    assert_eq!(read(&around("m", 1)).unwrap().content, json("[{'text':'a'}]"));
    assert_eq!(read(&around("m", 0)).err().unwrap().class, TRUNCATED);
    assert_eq!(read(&around("other", 1)).err().unwrap().class, TRUNCATED);
}

#[test]
fn a_stop_with_no_reason_before_it_proves_nothing() {
    let bytes = wire(&[begin("m"), start(0, TEXT), text(0, "half"), "{'type':'message_stop'}".into()]);
    assert_eq!(read(&bytes).err().unwrap().class, TRUNCATED);
}

#[test]
fn blocks_may_lack_a_start_and_be_stopped_late() {
    let blocks = [text(0, "a"), text(0, "b"), start(1, CALL), stop(0), input(1, r"{\'n\':1}"), stop(1)];
    let expected = "[{'text':'ab'},{'toolUse':{'name':'t','toolUseId':'a','input':{'n':1}}}]";
    assert_eq!(read(&whole(&blocks, "tool_use")).unwrap().content, json(expected));
}

#[test]
fn input_is_never_given_to_the_wrong_call() {
    let blocks = [start(0, CALL), input(1, "{}")];
    assert_eq!(read(&whole(&blocks, "tool_use")).err().unwrap().class, TRUNCATED);
}

#[test]
fn a_reply_may_come_whole_in_its_start() {
    let call = "{'type':'tool_use','id':'a','name':'t','input':{'n':1},'caller':{'tool_id':'code'}}";
    let message = format!("{{'id':'m','content':[{call}],'stop_reason':'tool_use','container':{{'id':'box'}}}}");
    let events = [format!("{{'type':'message_start','message':{message}}}"), "{'type':'message_stop'}".into()];
    let Outcome { content, reply, .. } = read(&wire(&events)).unwrap();
    assert_eq!(content.first()["toolUse"]["input"], json("{'n':1}"));
    let replay = "{'layout':[{'slot':'toolUse','caller':{'tool_id':'code'}}],'container':'box'}";
    assert_eq!(reply.metadata["custom"]["belay"]["replay"], json(replay));
}

#[test]
fn server_side_blocks_are_stored_and_never_become_calls() {
    let blocks = [start(0, SEARCH), input(0, r"{\'q\':1}"), start(1, "{'type':'novel'}"), start(2, TEXT), text(2, "a")];
    let Outcome { content, reply, .. } = read(&whole(&blocks, "end_turn")).unwrap();
    assert_eq!((content, reply.stop_reason), (json("[{'text':'a'}]"), "endTurn".into()));
    let layout =
        "[{'type':'server_tool_use','id':'s','name':'web_search','input':{'q':1}},{'type':'novel'},{'slot':'text'}]";
    assert_eq!(reply.metadata["custom"]["belay"]["replay"]["layout"], json(layout));
}

#[test]
fn a_paused_reply_is_sent_back_as_it_stands_ten_times_at_most() {
    let exchange = anthropic("{}", "{}", HELLO);
    let mut stream = exchange.stream(&exchange.protocol.request(&exchange.call).unwrap());
    let paused = whole(&[start(0, TEXT), start(1, SEARCH), start(2, TEXT), text(2, "So far ")], "pause_turn");
    for sent_before in 1..=10 {
        stream.feed(&paused).unwrap();
        assert!(stream.finish().is_err(), "a pause is not the end");
        let body = stream.take_continuation().unwrap();
        let expected = format!("[{{'role':'assistant','content':[{SEARCH},{{'type':'text','text':'So far'}}]}}]");
        assert_eq!(body["messages"].items()[sent_before..], *json(&expected).items());
    }
    assert!(format!("{:?}", stream.feed(&paused).unwrap_err()).contains("after 10 continuations"));
}
