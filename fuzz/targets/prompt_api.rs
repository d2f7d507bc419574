//! A reply of the browser's own model, read as it grows and read whole.
#![no_main]

use belay::prompt_api::{PromptEnding, Reply};
use serde_json::Value;

#[derive(Debug, Default, PartialEq)]
struct Message {
    tool: String,
    content: String,
    finish_reason: String,
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let whole = read(text, []);
    let growing = read(text, text.char_indices().map(|(at, _)| at));
    assert_eq!(whole.finish_reason, growing.finish_reason);
    if whole.finish_reason != "stop" {
        return;
    }
    assert_eq!(whole, growing);
    // serde_json keeps the last of two members with one name.
    if let Ok(Value::Object(reply)) = serde_json::from_str(text)
        && let (1, 1, Some(answer)) = (reply.len(), text.matches(':').count(), reply.get("answer"))
    {
        assert_eq!(answer.as_str(), Some(&*whole.content));
    }
});

/// Joins the chunks for the text up to each of the `cuts`, and for all of it.
fn read(text: &str, cuts: impl IntoIterator<Item = usize>) -> Message {
    let (mut message, mut sent) = (Message::default(), None);
    let steps = cuts.into_iter().map(|at| (&text[..at], None)).chain([(text, Some(PromptEnding::Whole))]);
    for (text, ending) in steps {
        let (chunk, next) = Reply { text, is_constrained: true, call_id: "c", sent, ending }.read();
        sent = next;
        let chunk: Value = serde_json::from_str(&chunk.stringify()).expect("a chunk is JSON");
        let at = |path: &str| chunk["choices"][0].pointer(path).and_then(Value::as_str).unwrap_or_default();
        message.tool += at("/delta/tool_calls/0/function/name");
        message.content += at("/delta/tool_calls/0/function/arguments");
        message.content += at("/delta/content");
        message.finish_reason += at("/finish_reason");
    }
    message
}
