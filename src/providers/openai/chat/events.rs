//! Chat Completions chunks as model events.
//!
//! The proof of a whole reply is a finish reason. It is not always the last word: some servers give one with each tool
//! call. So the message is closed only when the stream ends, and content after a finish reason needs a proof of its own.

use crate::failure::Failure;
use crate::json::{Json, Text};
use crate::object;
use crate::providers::openai::dialect::Server;
use crate::providers::openai::reply;
use crate::providers::{Call, Emitter, Reader, Rejection, camel_case, ending, image};

use super::calls::Calls;
use super::reasoning::ReasoningReader;

pub struct ChunkReader {
    server: Server,
    requires_finish_reason: bool,
    calls: Calls,
    reasoning: ReasoningReader,
    /// Deltas that came while a call's block was open.
    held: Vec<Json>,
    annotations: Vec<Json>,
    has_begun: bool,
    refused: bool,
    finish_reason: Option<String>,
    stop_reason: Text,
    usage: Json,
}

impl ChunkReader {
    pub fn new(call: &Call) -> ChunkReader {
        ChunkReader {
            server: Server::of(call),
            requires_finish_reason: !call.config().requireFinishReason().is_false(),
            calls: Calls::new(call),
            reasoning: ReasoningReader::default(),
            held: Vec::new(),
            annotations: Vec::new(),
            has_begun: false,
            refused: false,
            finish_reason: None,
            stop_reason: Text::default(),
            usage: Json::Absent,
        }
    }

    fn read_content(&mut self, delta: &Json, out: &mut Emitter) {
        self.reasoning.read(delta, out);
        let content = &delta["content"];
        if let Some(text) = content.filled() {
            out.text(text);
        }
        for part in content.items() {
            match part["text"].filled() {
                Some(text) => out.text(text),
                None => self.reasoning.read_part(part, out),
            }
        }
        for part in content.items().iter().chain(delta["images"].items()) {
            let url = part["image_url"]["url"].or(&part["image_url"]).filled();
            url.and_then(|url| image::from_url(&url.decode())).into_iter().for_each(|image| out.image(image));
        }
        if let Some(text) = delta["refusal"].filled() {
            self.refused = true;
            out.text(text);
        }
        self.annotations.extend_from_slice(delta["annotations"].items());
    }

    fn prove(&mut self, out: &mut Emitter) -> Result<(), Rejection> {
        self.calls.join_pieces();
        let (word, has_calls) = (self.finish_reason.as_deref().unwrap_or_default(), !self.calls.is_empty());
        self.stop_reason = match ending::stop_reason(word, "", has_calls)? {
            Some(reason) if reason.is("endTurn") && self.refused => Text::literal("refusal"),
            Some(reason) if !(has_calls && reason.is("stopSequence")) => reason,
            // Compatible servers have many words of their own for an ordinary end.
            _ if has_calls => Text::literal("toolUse"),
            _ if self.refused => Text::literal("refusal"),
            _ => camel_case(&word.to_ascii_lowercase()),
        };
        if !self.calls.are_named() && self.stop_reason.is("toolUse") {
            return Err(ending::nameless_call().into());
        }
        out.prove();
        Ok(())
    }

    /// The fragments of calls in a choice, which may be in the form that preceded `tool_calls`, or in a whole message.
    fn fragments(&self, choice: &Json) -> Json {
        let delta = &choice["delta"];
        match delta["tool_calls"].items() {
            [] if delta["function_call"].is_object() => {
                Json::from_iter([object! { "function": delta["function_call"] }])
            }
            [] if self.calls.is_empty() => choice["message"]["tool_calls"].clone(),
            _ => delta["tool_calls"].clone(),
        }
    }
}

impl Reader for ChunkReader {
    fn read(&mut self, _name: &str, chunk: &Json, out: &mut Emitter) -> Result<(), Rejection> {
        // With `n` above 1 in `params`, the other choices are other answers.
        let is_first = |choice: &&Json| matches!(choice["index"].tag(), "0" | "");
        let choice = chunk["choices"].items().iter().find(is_first).unwrap_or(&Json::Absent);
        let extras = &chunk["x_groq"];
        let error = chunk["error"].or(&choice["error"]).or(&extras["error"]);
        if error.unless_empty().is_present() {
            return Err(Rejection::Reported(object! { "error": error }));
        }
        if chunk["object"].tag() == "error" {
            return Err(Rejection::Reported(chunk.clone()));
        }
        let usage = chunk["usage"].or(&extras["usage"]).or(&choice["usage"]);
        if !usage.members().is_empty() {
            self.usage = usage.clone();
        }
        if choice.is_missing() {
            return Ok(());
        }

        self.has_begun = true;
        out.start();
        let delta = &choice["delta"];
        let fragments = self.fragments(choice);
        let is_repeat = out.has_stopped() && fragments.items().iter().all(|fragment| self.calls.have(fragment));
        let fragments = if is_repeat { &[] } else { fragments.items() };
        if out.has_stopped() && (!fragments.is_empty() || delta["content"].filled().is_some()) {
            self.finish_reason = None;
            out.withdraw_proof();
        }
        if !self.calls.is_streaming() {
            self.read_content(delta, out);
        } else if delta.members().len() > usize::from(!fragments.is_empty()) {
            self.held.push(delta.clone());
        }
        for fragment in fragments {
            self.calls.read(fragment, out);
        }
        match choice["finish_reason"].tag() {
            "" => Ok(()),
            word => {
                self.finish_reason = Some(word.to_owned());
                self.prove(out)
            }
        }
    }

    fn done(&mut self, out: &mut Emitter) -> Result<(), Rejection> {
        if self.finish_reason.is_some() || self.has_begun && !self.requires_finish_reason {
            return self.prove(out);
        }
        Err(Rejection::Invalid(Failure::truncated(
            "The model's reply ended without a finish reason, so it may have been cut short. \
             If this server never sends one, set the model option requireFinishReason to false.",
        )))
    }

    fn finish(&mut self, out: &mut Emitter) {
        self.calls.finish(out);
        for delta in std::mem::take(&mut self.held) {
            self.read_content(&delta, out);
        }
        reply::cite(self.annotations.iter().map(reply::citation).collect(), out);
        out.replay = self.reasoning.replay(self.server, self.calls.any_is_signed());
        out.stop(self.stop_reason.clone(), Json::Absent);
        if self.usage.is_present() {
            out.usage(reply::usage(&self.usage));
        }
    }
}
