//! Puts a reply together from its events. Every model's reply comes through here, native or not.

use crate::failure::Failure;
use crate::json::{Json, JsonError, Text, TextBuffer};
use crate::object;

use super::tool_input::StreamedInput;
use super::{ModelEvent, Reasoning, ToolStart, Usage, provenance};

/// How much of a bad tool input is quoted back to the model.
const QUOTED_INPUT_CHARS: usize = 200;

/// How many calls back a repeat is looked for. Without a bound, a long list takes quadratic time.
const MAX_CALLS_COMPARED: usize = 256;

#[derive(Default)]
pub struct Assembler {
    open: Option<OpenBlock>,
    /// The id, name and input of each call so far.
    calls: Vec<(Text, Text, Json)>,
    invalid_input: Vec<(Text, Json)>,
    origin: Json,
    stop_reason: Option<Text>,
    reply: Reply,
}

/// A content block in its JSON form.
pub struct FinishedBlock {
    pub data: Json,
    /// Blank text is streamed, but left out of the message: providers refuse to take it back. So is a call that the
    /// server sent twice, which must not run twice.
    pub kept: bool,
}

/// All of a reply but its blocks, which were handed out as they finished.
#[derive(Default)]
pub struct Reply {
    pub stop_reason: Text,
    pub usage: Option<Usage>,
    metrics: Json,
    /// The message's `metadata`.
    pub metadata: Json,
    /// What a guardrail wants in place of the user's last message.
    pub input_replacement: Option<Text>,
    /// What a guardrail wants in place of the reply's blocks.
    pub output_replacement: Option<Text>,
}

impl Reply {
    /// The model ran out of tokens, so this is the start of an answer and must not pass for a whole one.
    pub fn is_partial(&self) -> bool {
        self.stop_reason.is("maxTokens")
    }
}

#[derive(Default)]
struct OpenBlock {
    tool: Option<ToolStart>,
    tool_input: StreamedInput,
    image: Json,
    text: TextBuffer,
    reasoning_text: TextBuffer,
    reasoning: Reasoning,
    citations: Vec<Json>,
    cited: Vec<Json>,
}

impl Assembler {
    /// Takes the next event, and gives the block that it finished, if any.
    pub fn push(&mut self, event: &ModelEvent) -> Result<Option<FinishedBlock>, Failure> {
        match event {
            ModelEvent::MessageStart | ModelEvent::Draft(_) => {}
            ModelEvent::BlockStart(tool) => {
                let finished = self.close();
                self.block().tool.clone_from(tool);
                return finished;
            }
            ModelEvent::Text(text) => self.block().text.push(text),
            ModelEvent::ToolInput(input) => self.block().tool_input.push(input),
            ModelEvent::Image(image) => {
                let is_new = self.open.as_ref().is_none_or(OpenBlock::is_empty);
                let finished = if is_new { Ok(None) } else { self.close() };
                self.block().image = image.clone();
                return finished;
            }
            ModelEvent::Reasoning(piece) => self.block().add_reasoning(piece),
            ModelEvent::Citations { citations, content } => {
                self.block().citations.extend_from_slice(citations.items());
                self.block().cited.extend_from_slice(content.items());
            }
            ModelEvent::BlockStop => return self.close(),
            ModelEvent::MessageStop { reason, provenance, .. } => {
                self.stop_reason = Some(reason.clone());
                self.origin = provenance.clone();
                return self.close();
            }
            ModelEvent::Metadata { usage, metrics, .. } => {
                self.reply.usage = *usage;
                self.reply.metrics = metrics.clone();
            }
            ModelEvent::Redaction { input, output, .. } => {
                self.reply.input_replacement = input.clone().or(self.reply.input_replacement.take());
                self.reply.output_replacement = output.clone().or(self.reply.output_replacement.take());
            }
        }
        Ok(None)
    }

    pub fn usage(&self) -> Option<Usage> {
        self.reply.usage
    }

    pub fn finish(self) -> Result<Reply, Failure> {
        let cut = || Failure::truncated("The model's stream ended before the reply was complete.");
        let stop_reason = self.stop_reason.ok_or_else(cut)?;
        let custom =
            provenance::custom_metadata(&self.origin, &Json::Object(self.invalid_input.into()), stop_reason.escaped());
        let metadata = object! { "usage": self.reply.usage, "metrics": self.reply.metrics, "custom": custom };
        Ok(Reply { stop_reason, metadata: metadata.unless_empty(), ..self.reply })
    }

    fn block(&mut self) -> &mut OpenBlock {
        self.open.get_or_insert_default()
    }

    fn close(&mut self) -> Result<Option<FinishedBlock>, Failure> {
        let Some(block) = self.open.take() else { return Ok(None) };
        let Some(tool) = &block.tool else { return Ok(Some(block.into_content())) };
        let input = self.parse_input(&tool.id, &block.tool_input)?;
        let call =
            object! { "name": tool.name, "toolUseId": tool.id, "input": input, "reasoningSignature": tool.signature };
        let identity = (tool.id.clone(), tool.name.clone(), input);
        let is_repeat =
            !tool.id.is_empty() && self.calls.iter().rev().take(MAX_CALLS_COMPARED).any(|call| *call == identity);
        self.calls.push(identity);
        Ok(Some(FinishedBlock { data: object! { "toolUse": call }, kept: !is_repeat }))
    }

    fn parse_input(&mut self, id: &Text, streamed: &StreamedInput) -> Result<Json, Failure> {
        match streamed.parse() {
            Ok(input) => return Ok(input),
            Err(JsonError::TooDeep) => return Err(Failure::unreadable("A tool call's input", JsonError::TooDeep)),
            Err(JsonError::Malformed { .. }) if streamed.text().is_blank() => {}
            Err(JsonError::Malformed { .. }) => {
                let quoted: String = streamed.text().decode().chars().take(QUOTED_INPUT_CHARS).collect();
                let error = format!("Error: the tool was not run, because its input is not valid JSON: {quoted}");
                self.invalid_input.push((id.clone(), Json::String(error.into())));
            }
        }
        Ok(object! {})
    }
}

impl OpenBlock {
    fn is_empty(&self) -> bool {
        self.tool.is_none() && self.image.is_missing() && self.text.is_empty() && self.reasoning_text.is_empty()
    }

    fn add_reasoning(&mut self, piece: &Reasoning) {
        if let Some(text) = &piece.text {
            self.reasoning_text.push(text);
        }
        if piece.signature.is_some() {
            self.reasoning.signature.clone_from(&piece.signature);
        }
        if piece.redacted.is_some() {
            self.reasoning.redacted.clone_from(&piece.redacted);
        }
    }

    fn into_content(mut self) -> FinishedBlock {
        let text = self.text.text();
        self.reasoning.text = (!self.reasoning_text.is_empty()).then(|| self.reasoning_text.text());
        let data = if self.image.is_present() {
            object! { "image": self.image }
        } else if !matches!(self.reasoning, Reasoning { text: None, signature: None, redacted: None }) {
            object! { "reasoning": self.reasoning }
        } else if !self.citations.is_empty() {
            // Providers stream the cited passage as ordinary text, beside its citations.
            let content = if self.cited.is_empty() { vec![object! { "text": text }] } else { self.cited };
            object! { "citations": object! { "citations": self.citations, "content": content } }
        } else {
            return FinishedBlock { kept: !text.is_blank(), data: object! { "text": text } };
        };
        FinishedBlock { data, kept: true }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::conversation::{Message, Role};
    use crate::failure::{Class, NetworkKind};

    fn stop() -> ModelEvent {
        ModelEvent::MessageStop { reason: "endTurn".into(), additional_fields: Json::Absent, provenance: Json::Absent }
    }

    fn call(input: &str) -> [ModelEvent; 3] {
        let start = ToolStart { id: "1".into(), name: "t".into(), signature: None };
        [ModelEvent::BlockStart(Some(start)), ModelEvent::ToolInput(input.into()), stop()]
    }

    fn assemble(events: &[ModelEvent]) -> Result<(String, Reply), Failure> {
        let mut assembler = Assembler::default();
        let mut kept = Vec::new();
        for event in events {
            kept.extend(assembler.push(event)?.filter(|block| block.kept).map(|block| block.data.stringify()));
        }
        Ok((kept.join(" "), assembler.finish()?))
    }

    #[test]
    fn blocks_need_no_start_and_the_last_needs_no_stop() {
        let text = |text: &str| ModelEvent::Text(text.into());
        let events =
            [text("a"), text("b"), ModelEvent::BlockStop, text(" \n"), ModelEvent::BlockStop, text("c"), stop()];
        assert_eq!(assemble(&events).unwrap().0, r#"{"text":"ab"} {"text":"c"}"#);
    }

    #[test]
    fn a_stream_with_no_stop_is_truncated() {
        let failure = assemble(&[ModelEvent::Text("a".into()), ModelEvent::BlockStop]).err().unwrap();
        assert_eq!(failure.class, Class::Network(NetworkKind::Truncated));
    }

    #[test]
    fn tool_input_keeps_its_order_and_numbers() {
        let (blocks, reply) = assemble(&call(r#"{"b":1.50,"a":2}"#)).unwrap();
        assert_eq!(blocks, r#"{"toolUse":{"name":"t","toolUseId":"1","input":{"b":1.50,"a":2}}}"#);
        assert_eq!(reply.metadata, Json::Absent);
    }

    #[test]
    fn input_that_is_not_json_is_marked_and_blank_input_is_not() {
        for (input, marked) in [("{\"a\":", true), ("", false), (" ", false)] {
            let (blocks, reply) = assemble(&call(input)).unwrap();
            let message = Message { metadata: reply.metadata, ..Message::new(Role::Assistant, Vec::new()) };
            assert!(blocks.contains(r#""input":{}"#));
            assert_eq!(message.invalid_input(&"1".into()).is_some(), marked, "{input:?}");
        }
    }

    #[test]
    fn input_past_the_depth_limit_fails_the_reply() {
        assert!(assemble(&call(&"[".repeat(129))).err().unwrap().message.contains("128"));
    }
}
