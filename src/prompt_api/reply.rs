//! A reply's text as Chat Completions chunks.
//!
//! All of it is read again as it grows, so that the caller has only a number to keep. The model's window bounds it.

use crate::json::Json;
use crate::object;
use crate::partial_json::scan;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PromptEnding {
    Whole,
    /// The browser has cut it off, at its limit for one reply.
    Truncated,
}

strings!(PromptEnding { Whole = "whole", Truncated = "truncated", });

#[derive(Clone, Copy)]
pub struct Reply<'a> {
    /// All that has come.
    pub text: &'a str,
    pub is_constrained: bool,
    /// For the call, if it is one.
    pub call_id: &'a str,
    /// How many bytes of the answer or the input earlier chunks had, if there was any such chunk.
    pub sent: Option<usize>,
    pub ending: Option<PromptEnding>,
}

/// What a reply says so far. More text only adds to `content`.
struct Said {
    tool: Option<String>,
    content: String,
}

impl Reply<'_> {
    /// The next chunk, and the `sent` for the one after it.
    pub fn read(&self) -> (Json, Option<usize>) {
        let said = self.said();
        let (delta, sent) = match &said {
            Some(said) => (self.delta(said), Some(said.content.len())),
            None => (object! {}, self.sent),
        };
        let finish_reason = self.ending.map(|ending| match ending {
            PromptEnding::Truncated => "length",
            // The Chat reader has the model try once more on this word.
            PromptEnding::Whole if self.is_constrained && !self.proves(said.as_ref()) => "malformed_reply",
            PromptEnding::Whole => "stop",
        });
        (object! { "choices": [object! { "delta": delta, "finish_reason": finish_reason }] }, sent)
    }

    fn said(&self) -> Option<Said> {
        // This is what the first half of a surrogate pair has become on its way here.
        let text = if self.ending.is_some() { self.text } else { self.text.trim_end_matches('\u{fffd}') };
        if !self.is_constrained {
            return Some(Said { tool: None, content: text.to_owned() });
        }
        // A call with its members in another order, or an escape in its name, has to wait for the end.
        answer(text).or_else(|| call(text)).or_else(|| self.ending.and_then(|_| whole(text)))
    }

    /// Whether the whole text is JSON, and is the answer or the call that it began as.
    fn proves(&self, said: Option<&Said>) -> bool {
        said.zip(whole(self.text)).is_some_and(|(said, whole)| said.tool == whole.tool)
    }

    fn delta(&self, said: &Said) -> Json {
        let new = said.content.get(self.sent.unwrap_or(0)..).unwrap_or_default();
        let Some(name) = &said.tool else { return object! { "content": new } };
        let is_first = self.sent.is_none();
        let function = object! { "name": is_first.then_some(name), "arguments": new };
        let call = object! { "index": 0_usize, "id": is_first.then_some(self.call_id), "function": function };
        object! { "tool_calls": [call] }
    }
}

fn answer(text: &str) -> Option<Said> {
    let string = after(text, &["{", "\"answer\"", ":"])?;
    // The changes are the opening of a string, and then its whole characters.
    let changes = Json::parse(&scan(None, string).changes).ok()?;
    Some(Said { tool: None, content: changes.items().get(1)?.text()?.decode().into_owned() })
}

fn call(text: &str) -> Option<Said> {
    let named = after(text, &["{", "\"tool\"", ":", "\""])?;
    let (name, rest) = named.split_once('"').filter(|(name, _)| !name.contains('\\'))?;
    let input = after(rest, &[",", "\"input\"", ":"])?.trim();
    // The last brace may be the reply's own.
    Some(Said { tool: Some(name.to_owned()), content: input.strip_suffix('}').unwrap_or(input).trim_end().to_owned() })
}

fn whole(text: &str) -> Option<Said> {
    let reply = Json::parse(text).ok()?;
    Some(match reply["tool"].filled() {
        Some(name) => {
            Said { tool: Some(name.decode().into_owned()), content: reply["input"].or(&object! {}).stringify() }
        }
        None => Said { tool: None, content: reply["answer"].text()?.decode().into_owned() },
    })
}

/// What follows these tokens, each of which may have white space before it.
fn after<'a>(text: &'a str, tokens: &[&str]) -> Option<&'a str> {
    tokens.iter().try_fold(text, |rest, token| rest.trim_start().strip_prefix(token))
}
