//! Gemini's stream of candidates, as model events.

use crate::conversation::{ModelEvent, Reasoning, ToolStart, Usage};
use crate::json::{Json, Text};
use crate::object;
use crate::providers::{Call, Emitter, Reader, Rejection, Request, camel_case, ending, image};

use super::dialect::function_name;
use super::draft::Draft;
use super::errors::MISSING_SIGNATURE;
use super::partial_args::Pieces;
use super::replay::Recorder;

/// How often one reply is carried on with a continuation token, each time at the price of a request.
const MAX_CONTINUATIONS: usize = 10;

/// The members of a candidate that have no event of their own, and are handed on with the stop.
const REPORTS: [&str; 5] =
    ["citationMetadata", "finishMessage", "groundingMetadata", "safetyRatings", "urlContextMetadata"];

pub struct Events {
    request: Json,
    tool_specs: Vec<Json>,
    is_watched: bool,
    recorder: Recorder,
    /// How many blocks the message has so far. Blank ones are left out of it, so they do not count.
    blocks: usize,
    run: Run,
    /// A call whose arguments are still coming.
    call: Option<StreamedCall>,
    reports: Json,
    other_parts: Vec<Json>,
    sources: Vec<Json>,
    /// The latest `usageMetadata` of this request, and of each one before it that the reply took.
    usage: Json,
    earlier_usage: Vec<Json>,
}

/// The text or thought parts that make up the open block.
#[derive(Default)]
struct Run {
    is_thought: bool,
    is_counted: bool,
    is_signed: bool,
}

#[derive(Default)]
struct StreamedCall {
    head: Json,
    signature: Option<Text>,
    pieces: Pieces,
    draft: Draft,
}

impl Reader for Events {
    fn read(&mut self, _name: &str, data: &Json, out: &mut Emitter) -> Result<(), Rejection> {
        if data["error"].is_present() {
            return Err(Rejection::Reported(data.clone()));
        }
        // These are running totals, and Vertex AI sends the member with no counts until the end.
        let has_usage = data["usageMetadata"]["totalTokenCount"].is_present();
        if has_usage {
            self.usage = data["usageMetadata"].clone();
        }
        if !out.has_stopped() {
            match data["candidates"].items().iter().find(|candidate| candidate["index"].count().unwrap_or(0) == 0) {
                Some(candidate) => self.candidate(candidate, out)?,
                None if is_blocked(&data["promptFeedback"]) => {
                    out.stop(Text::literal("contentFiltered"), object! { "promptFeedback": data["promptFeedback"] });
                }
                None => {}
            }
        }
        if has_usage && out.has_stopped() {
            out.end();
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut Emitter) {
        if let Some(usage) = self.held_usage() {
            out.usage(usage);
        }
    }

    fn held_usage(&self) -> Option<Usage> {
        let sum = |name: &str| {
            let counts = self.earlier_usage.iter().chain([&self.usage]).filter_map(|usage| usage[name].count());
            counts.reduce(u64::saturating_add)
        };
        let both = |first: &str, second: &str| sum(first).unwrap_or(0).saturating_add(sum(second).unwrap_or(0));
        Some(Usage {
            input: both("promptTokenCount", "toolUsePromptTokenCount"),
            output: both("candidatesTokenCount", "thoughtsTokenCount"),
            total: sum("totalTokenCount")?,
            cache_read: sum("cachedContentTokenCount"),
            cache_write: None,
            reasoning: sum("thoughtsTokenCount"),
        })
    }
}

impl Events {
    pub fn new(call: &Call, request: &Request) -> Events {
        Events {
            request: request.body.clone(),
            tool_specs: call.tool_specs.clone(),
            is_watched: call.options().isWatched().is_true(),
            recorder: Recorder::new(call),
            blocks: 0,
            run: Run::default(),
            call: None,
            reports: Json::Absent,
            other_parts: Vec::new(),
            sources: Vec::new(),
            usage: Json::Absent,
            earlier_usage: Vec::new(),
        }
    }

    fn candidate(&mut self, candidate: &Json, out: &mut Emitter) -> Result<(), Rejection> {
        out.start();
        for part in candidate["content"]["parts"].items() {
            match part["text"].text() {
                _ if part["functionCall"].is_present() => self.function_call(part, out)?,
                Some(text) => self.text(text, part, out),
                None => self.other_part(part, out),
            }
        }
        for (name, report) in candidate.members().iter().filter(|(name, _)| REPORTS.iter().any(|known| name.is(known)))
        {
            self.sources.extend(report["groundingChunks"].items().iter().filter_map(citation));
            self.reports = self.reports.with(name.escaped(), &report.unless_empty().or(&self.reports[name.escaped()]));
        }
        match candidate["finishReason"].tag() {
            "" | "FINISH_REASON_UNSPECIFIED" => {}
            MISSING_SIGNATURE => {
                let message = candidate["finishMessage"].filled().unwrap_or(Text::literal(MISSING_SIGNATURE));
                let error = object! { "status": MISSING_SIGNATURE, "message": message };
                return Err(Rejection::Reported(object! { "error": error }));
            }
            "CONTINUATION"
                if candidate["continuationToken"].is_present() && self.earlier_usage.len() < MAX_CONTINUATIONS =>
            {
                self.earlier_usage.push(std::mem::take(&mut self.usage));
                out.continuation = Some(self.request.with("continuationToken", &candidate["continuationToken"]));
                out.end();
            }
            reason => self.stop(reason, out)?,
        }
        Ok(())
    }

    fn text(&mut self, text: Text, part: &Json, out: &mut Emitter) {
        let (is_thought, signature) = (part["thought"].is_true(), part["thoughtSignature"].filled());
        if text.is_empty() {
            if signature.is_some() {
                self.end_call(false, out);
                self.recorder.keep(part, self.blocks);
            }
            return;
        }
        self.end_call(false, out);
        // A block has room for one signature.
        if is_thought != self.run.is_thought || signature.is_some() && self.run.is_signed {
            self.end_run(out);
        }
        self.run.is_thought = is_thought;
        self.run.is_signed |= signature.is_some();
        if !self.run.is_counted && (!text.is_blank() || is_thought && signature.is_some()) {
            self.run.is_counted = true;
            self.blocks += 1;
        }
        if is_thought {
            return out.reasoning(Reasoning { text: Some(text), signature, redacted: None });
        }
        if signature.is_some() {
            let own_text = (!self.run.is_counted).then_some("");
            self.recorder.keep(&object! { "text": own_text, "thoughtSignature": signature }, self.blocks);
        }
        out.text(text);
    }

    fn function_call(&mut self, part: &Json, out: &mut Emitter) -> Result<(), Rejection> {
        let function = &part["functionCall"];
        let has_its_id = |call: &StreamedCall| function["id"].is_present() && call.head["id"] == function["id"];
        let is_named_again =
            self.call.as_ref().is_some_and(|call| has_its_id(call) && call.head["name"] == function["name"]);
        if function["name"].filled().is_some() && !is_named_again {
            self.end_call(false, out);
            self.end_run(out);
            self.call = Some(StreamedCall { head: function.clone(), ..StreamedCall::default() });
        }
        if self.is_watched {
            function["partialArgs"]
                .items()
                .iter()
                .filter_map(|piece| self.draft(piece))
                .for_each(|draft| out.push(draft));
        }
        if let Some(call) = &mut self.call {
            call.signature = part["thoughtSignature"].filled().or(call.signature.take());
            function["partialArgs"].items().iter().for_each(|piece| call.pieces.push(piece));
            if function["args"].unless_empty().is_present() {
                call.head = call.head.with("args", &function["args"]);
            }
        } else if function["args"].unless_empty().is_present() {
            // They may be those of the call before, which would then run without them.
            return Err(ending::nameless_call().into());
        }
        if !function["willContinue"].is_true() {
            self.end_call(true, out);
        }
        Ok(())
    }

    fn draft(&mut self, piece: &Json) -> Option<ModelEvent> {
        let call = self.call.as_mut()?;
        let (input, function) = (call.draft.add(piece)?, call.head["name"].text()?);
        let id = self.recorder.call_id(&call.head["id"], self.blocks + 1);
        Some(ModelEvent::draft(&id, &self.tool_name(function), &input))
    }

    /// Code that Gemini ran, an image that it drew, or a kind of part that is newer than this code.
    fn other_part(&mut self, part: &Json, out: &mut Emitter) {
        if part.without(&["thought", "thoughtSignature"]).members().is_empty() {
            return self.text(Text::default(), &part.with("text", &""), out);
        }
        self.end_call(false, out);
        self.end_run(out);
        self.other_parts.push(part.without(&["thoughtSignature"]));
        // An image that is a thought is only a draft.
        let data = if part["thought"].is_true() { &Json::Absent } else { &part["inlineData"] };
        let Some(image) = image::from_base64(&data["mimeType"].decoded(), data["data"].filled()) else {
            if data.or(&part["fileData"]).is_present() {
                out.note_answer();
            }
            return self.recorder.keep(part, self.blocks);
        };
        out.image(image);
        self.blocks += 1;
        if let Some(signature) = part["thoughtSignature"].filled() {
            self.recorder.keep(&object! { "thoughtSignature": signature }, self.blocks);
        }
    }

    fn end_run(&mut self, out: &mut Emitter) {
        out.close_block();
        self.run = Run::default();
    }

    /// Writes the call that is being streamed, if any. `is_closed` is whether Gemini said that it was complete.
    fn end_call(&mut self, is_closed: bool, out: &mut Emitter) {
        let Some(StreamedCall { head, signature, pieces, .. }) = self.call.take() else { return };
        self.blocks += 1;
        let id = self.recorder.call_id(&head["id"], self.blocks);
        out.tool_start(ToolStart { id, name: self.tool_name(head["name"].text().unwrap_or_default()), signature });
        out.tool_input(match &head["args"] {
            Json::String(written) => written.clone(),
            args if args.is_present() && pieces.is_empty() => args.stringify().into(),
            _ => pieces.assemble(is_closed).into(),
        });
        out.close_block();
    }

    /// The tool's own name, where Gemini had to be given another.
    fn tool_name(&self, function: Text) -> Text {
        let mut names = self.tool_specs.iter().filter_map(|spec| spec["name"].text());
        let renamed = function.escaped().starts_with('_').then(|| names.find(|name| function_name(name) == function));
        renamed.flatten().unwrap_or(function)
    }

    fn stop(&mut self, finish_reason: &str, out: &mut Emitter) -> Result<(), Rejection> {
        self.end_call(false, out);
        if self.run.is_counted && !self.run.is_thought && !self.sources.is_empty() {
            let citations = self.sources.drain(..).collect();
            out.push(ModelEvent::Citations { citations, content: Json::from_iter([]) });
        }
        let reason = ending::stop_reason(finish_reason, &self.reports["finishMessage"].decoded(), out.has_tool_use())?;
        let reason = reason.unwrap_or_else(|| camel_case(&finish_reason.to_ascii_lowercase()));
        let fields = self.reports.merged(&object! {
            "finishReason": (!matches!(finish_reason, "STOP" | "MAX_TOKENS")).then_some(finish_reason),
            "parts": Json::from_iter(self.other_parts.drain(..)).unless_empty(),
        });
        out.replay = self.recorder.record();
        out.stop(reason, fields.unless_empty());
        Ok(())
    }
}

fn is_blocked(feedback: &Json) -> bool {
    !matches!(feedback["blockReason"].tag(), "" | "BLOCK_REASON_UNSPECIFIED" | "BLOCKED_REASON_UNSPECIFIED")
}

/// A page, place or file that grounded the answer. Each kind is under a member of its own name.
fn citation(chunk: &Json) -> Option<Json> {
    let (_, source) = chunk.members().first()?;
    let url = source["uri"].filled()?;
    Some(object! {
        "location": object! { "type": "web", "url": url, "domain": source["domain"] },
        "source": url,
        "sourceContent": [source["text"].filled().map(|text| object! { "text": text })],
        "title": source["title"].text().unwrap_or_default(),
    })
}
