//! Responses events as model events.
//!
//! Deltas are shown as they come, but an item is what `output_item.done` says. Item ids are only hints: one gateway
//! changes them with each event, and llama.cpp leaves them out.

use crate::conversation::{ToolStart, tool_input};
use crate::failure::Failure;
use crate::json::{Json, Text, TextBuffer};
use crate::object;
use crate::providers::openai::content::join;
use crate::providers::openai::dialect::Server;
use crate::providers::openai::reply::{self, CallIds};
use crate::providers::{Call, Emitter, Reader, Rejection, ending, image};

use super::calls::Calls;
use super::{replay, stateful};

pub struct EventReader {
    server: Server,
    is_stateful: bool,
    is_watched: bool,
    output_limit: Option<u64>,
    spare_ids: CallIds,
    /// What has come as deltas of the message that is not done yet.
    streamed_text: TextBuffer,
    /// Whether any has, of such reasoning.
    streamed_reasoning: bool,
    reasoning_is_open: bool,
    refused: bool,
    calls: Calls,
    call_ids: Vec<Text>,
    has_cut_call: bool,
    items_done: usize,
    messages_done: usize,
    images_done: usize,
    outline: Vec<Json>,
}

impl EventReader {
    pub fn new(call: &Call, output_limit: Option<u64>) -> EventReader {
        EventReader {
            server: Server::of(call),
            is_stateful: stateful::is_on(call),
            is_watched: call.options().isWatched().is_true(),
            output_limit,
            spare_ids: CallIds::new(call),
            streamed_text: TextBuffer::default(),
            streamed_reasoning: false,
            reasoning_is_open: false,
            refused: false,
            calls: Calls::default(),
            call_ids: Vec::new(),
            has_cut_call: false,
            items_done: 0,
            messages_done: 0,
            images_done: 0,
            outline: Vec::new(),
        }
    }

    fn text(&mut self, text: Option<Text>, out: &mut Emitter) {
        let Some(text) = text else { return };
        self.streamed_text.push(&text);
        self.reasoning_is_open = false;
        out.text(text);
    }

    fn reasoning(&mut self, text: Option<Text>, out: &mut Emitter) {
        let Some(text) = text else { return };
        (self.streamed_reasoning, self.reasoning_is_open) = (true, true);
        out.reasoning_text(text);
    }

    fn draft(&mut self, event: &Json, out: &mut Emitter) {
        if self.is_watched
            && let Some(draft) = self.calls.draft(event)
        {
            out.push(draft);
        }
    }

    /// `index` is the item's place in the output, if the event gave it.
    fn item_done(&mut self, item: &Json, index: &Json, out: &mut Emitter) -> Result<(), Rejection> {
        self.items_done += 1;
        let mut has_text = false;
        match item["type"].tag() {
            "message" => has_text = self.message_done(item["content"].items(), out),
            "reasoning" => self.reasoning_done(item, out),
            "image_generation_call" => self.image_done(item, out),
            "function_call" => return self.calls.finish(item, index).map_or(Ok(()), |call| self.call_done(&call, out)),
            // The server's own tools, which are not ours to run.
            _ => {}
        }
        self.outline.extend(Some(replay::outline(item, has_text)).filter(Json::is_present));
        Ok(())
    }

    fn image_done(&mut self, item: &Json, out: &mut Emitter) {
        self.images_done += 1;
        let format = if item["output_format"].is_present() { item["output_format"].tag() } else { "png" };
        image::from_base64(format, item["result"].filled()).into_iter().for_each(|image| out.image(image));
    }

    /// Says whether the message has any words.
    fn message_done(&mut self, parts: &[Json], out: &mut Emitter) -> bool {
        let text = text_of(parts, "");
        self.refused |= parts.iter().any(|part| part["refusal"].filled().is_some());
        let (whole, streamed) = (text.clone().unwrap_or_default(), self.streamed_text.text());
        if whole.escaped() != streamed.escaped() {
            let rest = whole.decode().strip_prefix(&*streamed.decode()).map(Text::from);
            self.text(rest.filter(|rest| !rest.is_empty()), out);
        }
        self.streamed_text = TextBuffer::default();
        self.messages_done += 1;
        out.close_block();
        reply::cite(parts.iter().flat_map(|part| part["annotations"].items()).map(reply::citation).collect(), out);
        text.is_some_and(|text| !text.is_blank())
    }

    fn reasoning_done(&mut self, item: &Json, out: &mut Emitter) {
        if !self.streamed_reasoning {
            let text = text_of(item["summary"].items(), "\n\n").or_else(|| text_of(item["content"].items(), ""));
            self.reasoning(text, out);
        }
        self.streamed_reasoning = false;
        // llama.cpp says that reasoning is done only after the answer has begun.
        if std::mem::take(&mut self.reasoning_is_open) {
            out.close_block();
        }
    }

    fn call_done(&mut self, item: &Json, out: &mut Emitter) -> Result<(), Rejection> {
        let name = item["name"].filled().ok_or_else(ending::nameless_call)?;
        let id = item["call_id"].filled().or(item["id"].filled());
        let id = id.unwrap_or_else(|| self.spare_ids.nth(self.call_ids.len()));
        self.call_ids.push(id.clone());
        self.has_cut_call |= item["status"].tag() == "incomplete";
        out.tool_start(ToolStart { id, name, signature: None });
        if let Some(arguments) = tool_input::piece(&item["arguments"]) {
            out.tool_input(arguments);
        }
        out.close_block();
        self.outline.push(replay::outline(item, false));
        Ok(())
    }

    /// Reads the items that had no `done` event: from the final response, or else from the events that they did have.
    fn catch_up(&mut self, output: &[Json], out: &mut Emitter) -> Result<(), Rejection> {
        let after = |kind: &'static str, done| output.iter().filter(move |item| item["type"].tag() == kind).skip(done);
        let missed: Vec<&Json> = match self.items_done {
            0 => output.iter().collect(),
            _ => {
                let others =
                    after("image_generation_call", self.images_done).chain(after("message", self.messages_done));
                others.chain(self.calls.missed(output)).collect()
            }
        };
        missed.into_iter().try_for_each(|item| self.item_done(item, &Json::Absent, out))?;
        for call in self.calls.left_open() {
            match call["status"].tag() {
                "incomplete" => self.has_cut_call = true,
                _ => self.call_done(&call, out)?,
            }
        }
        Ok(())
    }

    /// llama.cpp calls every response completed and has no `incomplete_details`, so there the count has to tell.
    fn ran_out(&self, response: &Json) -> bool {
        let is_at_limit =
            self.output_limit.is_some() && response["usage"]["output_tokens"].count() >= self.output_limit;
        response["status"].tag() == "incomplete" || is_at_limit && response["incomplete_details"] == Json::Absent
    }

    fn response_done(&mut self, response: &Json, is_incomplete: bool, out: &mut Emitter) -> Result<(), Rejection> {
        if matches!(response["status"].tag(), "failed" | "cancelled") {
            return Err(failed(response));
        }
        self.catch_up(response["output"].items(), out)?;
        let reason = match response["incomplete_details"]["reason"].tag() {
            "content_filter" => "contentFiltered",
            // Whatever the cause, this is the start of an answer and must not pass for a whole one.
            _ if is_incomplete || self.ran_out(response) => "maxTokens",
            _ if self.has_cut_call => {
                return Err(Rejection::Invalid(Failure::truncated("The model's reply ended inside a tool call.")));
            }
            _ if !self.call_ids.is_empty() => "toolUse",
            _ if self.refused => "refusal",
            _ => "endTurn",
        };
        match response["id"].filled().filter(|_| self.is_stateful) {
            // A partial reply never joins the history, so the next request must not follow it either. To follow a
            // blocked one would be to send what was blocked again.
            Some(_) if matches!(reason, "maxTokens" | "contentFiltered") => {}
            Some(id) => {
                out.model_state = stateful::state(&id, &self.call_ids, response["usage"]["total_tokens"].count());
                out.replay = object! { "responseId": id };
            }
            None => {
                let items = replay::stored(&self.outline);
                if items.is_present() {
                    out.replay = object! { "server": self.server.name(), "items": items };
                }
            }
        }
        out.close_block();
        if response["usage"].is_object() {
            out.usage(reply::usage(&response["usage"]));
        }
        out.stop(Text::literal(reason), Json::Absent);
        out.end();
        Ok(())
    }
}

impl Reader for EventReader {
    fn read(&mut self, name: &str, event: &Json, out: &mut Emitter) -> Result<(), Rejection> {
        let kind = if event["type"].is_present() { event["type"].tag() } else { name };
        match kind {
            "response.output_text.delta" => self.text(event["delta"].filled(), out),
            "response.reasoning_summary_text.delta" | "response.reasoning_text.delta" | "response.reasoning.delta" => {
                self.reasoning(event["delta"].filled(), out);
            }
            "response.refusal.delta" => {
                self.refused = true;
                self.text(event["delta"].filled(), out);
            }
            "response.created" => out.start(),
            // Each part of a summary is a paragraph.
            "response.reasoning_summary_part.added" if self.reasoning_is_open => out.reasoning_text("\n\n".into()),
            "response.output_item.added" if event["item"]["type"].tag() == "function_call" => {
                self.calls.begin(event);
                self.draft(event, out);
            }
            "response.function_call_arguments.delta" => {
                self.calls.add_arguments(event);
                self.draft(event, out);
            }
            "response.function_call_arguments.done" => self.calls.close_arguments(event),
            "response.output_item.done" => self.item_done(&event["item"], &event["output_index"], out)?,
            "response.completed" | "response.incomplete" => {
                self.response_done(&event["response"], kind == "response.incomplete", out)?;
            }
            "response.failed" => return Err(failed(&event["response"])),
            _ if kind == "error" || event["error"].is_object() && !kind.starts_with("response.") => {
                return Err(Rejection::Reported(event.clone()));
            }
            _ => {}
        }
        Ok(())
    }
}

fn failed(response: &Json) -> Rejection {
    Rejection::Reported(object! { "error": response["error"].or(&object! { "message": "The response failed." }) })
}

fn text_of(parts: &[Json], separator: &str) -> Option<Text> {
    let texts: Vec<Text> = parts.iter().filter_map(|part| part["text"].or(&part["refusal"]).filled()).collect();
    (!texts.is_empty()).then(|| join(&texts, separator))
}
