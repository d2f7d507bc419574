//! Chat Completions chunks as model events.
//!
//! The proof of a whole reply is a finish reason. It is not always the last word: some servers give one with each tool
//! call. So the message is closed only when the stream ends, and content after a finish reason needs a proof of its own.

use crate::failure::Failure;
use crate::json::{Json, Text};
use crate::object;
use crate::providers::openai::dialect::Server;
use crate::providers::openai::reply::{self, CallIds};
use crate::providers::{Call, Emitter, Reader, Rejection, camel_case};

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
    /// In lower case.
    finish_reason: Option<String>,
    usage: Json,
}

impl ChunkReader {
    pub fn new(call: &Call) -> ChunkReader {
        ChunkReader {
            server: Server::of(call),
            requires_finish_reason: !call.config["requireFinishReason"].is_false(),
            calls: Calls::new(CallIds::new(call)),
            reasoning: ReasoningReader::default(),
            held: Vec::new(),
            annotations: Vec::new(),
            has_begun: false,
            refused: false,
            finish_reason: None,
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
        if let Some(text) = delta["refusal"].filled() {
            self.refused = true;
            out.text(text);
        }
        self.annotations.extend_from_slice(delta["annotations"].items());
    }

    fn read_finish_reason(&mut self, reason: &str, out: &mut Emitter) -> Result<(), Rejection> {
        let reason = reason.to_ascii_lowercase();
        let failed = |code: &str| {
            let message = format!("The model stopped with the finish reason \"{reason}\".");
            Err(Rejection::Reported(object! { "error": object! { "code": code, "message": message } }))
        };
        match reason.as_str() {
            "error" | "abort" | "network_error" | "insufficient_system_resource" => return failed(&reason),
            _ if reason.contains("malformed_function_call") => return failed("tool_use_failed"),
            _ => self.finish_reason = Some(reason),
        }
        self.prove(out)
    }

    fn prove(&self, out: &mut Emitter) -> Result<(), Rejection> {
        if !self.calls.are_named() && self.stop_reason().is("toolUse") {
            return Err(reply::nameless_call());
        }
        out.prove();
        Ok(())
    }

    fn stop_reason(&self) -> Text {
        Text::literal(match self.finish_reason.as_deref().unwrap_or("stop") {
            "length" | "max_tokens" | "model_length" => "maxTokens",
            reason if reason.starts_with("content_filter") => "contentFiltered",
            // Calls come with "stop" too, and "tool_calls" comes without any.
            _ if !self.calls.is_empty() => "toolUse",
            _ if self.refused => "refusal",
            "stop" | "eos" | "tool_calls" | "function_call" => "endTurn",
            other => return camel_case(other),
        })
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
        let fragments = delta["tool_calls"].items();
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
            reason => self.read_finish_reason(reason, out),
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
        out.stop(self.stop_reason(), Json::Absent);
        if self.usage.is_present() {
            out.usage(reply::usage(&self.usage));
        }
    }
}
