//! Structured output as the provider's own response format.
//!
//! The loop knows of one way to get structured output: a call of the output tool. So that tool's schema is sent as the
//! format, a whole reply in JSON is read as a call of it, and such a call goes back as the text that it was.

use std::rc::Rc;

use crate::conversation::digest::Digest;
use crate::conversation::{Block, ModelEvent, ToolResult, ToolStart, ToolUse};
use crate::json::{Json, Text, TextBuffer};
use crate::providers::Call;

use super::Vendor;

pub const OUTPUT_TOOL: &str = "strands_structured_output";

/// Marks the id of a call that the model wrote as text.
const ID_PREFIX: &str = "belay_answer_";

fn is_native(call: &Call) -> bool {
    call.config().structuredOutput().tag() == "native"
}

/// Whether the output tool is to be sent as a format. It stays a tool for a request that forces one, which is how the
/// loop follows up a reply in prose.
pub fn is_wanted(call: &Call, vendor: Vendor) -> bool {
    let choice = call.options().toolChoice();
    let is_offered = call.tool_specs.iter().any(|spec| spec["name"].tag() == OUTPUT_TOOL);
    if !is_native(call) || !is_offered || choice["tool"].or(&choice["any"]).is_present() {
        return false;
    }
    let takes_one_or_other = match vendor {
        Vendor::Gemini => call.model_id().contains("gemini-2"),
        _ => call.connection().baseUrl().tag().contains(".groq.com"),
    };
    if takes_one_or_other && call.tool_specs.len() > 1 {
        let model = call.model_id();
        call.warn(&format!("{model} takes no response format beside tools, so structured output is a tool too."));
        return false;
    }
    true
}

/// Turns the calls that [`Reader`] made, and their results, into plain turns.
pub fn put_back_as_text(call: &mut Call) {
    if !is_native(call) {
        return;
    }
    let is_ours = |id: &Text| id.escaped().starts_with(ID_PREFIX);
    let text = |words: &str| Block::Text(words.into());
    let needs_change = |block: &Block| match block {
        Block::ToolUse(ToolUse { id, .. }) | Block::ToolResult(ToolResult { id, .. }) => is_ours(id),
        _ => false,
    };
    for message in call.messages.iter_mut().filter(|message| message.content.iter().any(needs_change)).map(Rc::make_mut)
    {
        for block in std::mem::take(&mut message.content) {
            match block {
                Block::ToolUse(answer) if is_ours(&answer.id) => message.content.push(text(&answer.input.stringify())),
                Block::ToolResult(result) if is_ours(&result.id) && result.is_error => {
                    message.content.push(text("That answer was not accepted. Correct it, and give all of it again."));
                    message.content.extend(result.content);
                }
                Block::ToolResult(result) if is_ours(&result.id) => message.content.push(text("Answer received.")),
                block => message.content.push(block),
            }
        }
    }
}

/// Holds back text that starts as JSON until the reply's end shows whether it is the answer.
#[derive(Clone)]
pub struct Reader {
    id: Text,
    held: Vec<ModelEvent>,
    state: State,
    is_watched: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// In a block that has shown nothing yet.
    Undecided,
    /// In reasoning or prose.
    Passing,
    Holding,
    /// The reply calls a tool, so it is not the last.
    Off,
}

impl Reader {
    pub fn new(call: &Call) -> Reader {
        let seed = call.messages.iter().fold(Digest::of(ID_PREFIX), |seed, each| seed.and(each.tracking_id.escaped()));
        let id = [ID_PREFIX, seed.text().escaped()].concat().into();
        Reader { id, held: Vec::new(), state: State::Undecided, is_watched: call.options().isWatched().is_true() }
    }

    /// Takes the next event, and gives those that can go on.
    pub fn read(&mut self, mut event: ModelEvent) -> Vec<ModelEvent> {
        self.state = match (&mut event, self.state) {
            (ModelEvent::MessageStart | ModelEvent::Metadata { .. } | ModelEvent::Draft(_), _) => return vec![event],
            (ModelEvent::MessageStop { reason, .. }, state) => {
                if state == State::Holding && reason.is("endTurn") && self.make_call() {
                    *reason = Text::literal("toolUse");
                }
                State::Off
            }
            (ModelEvent::BlockStart(Some(_)), _) => State::Off,
            // The next block may come with no start.
            (ModelEvent::BlockStop, State::Passing) => {
                self.state = State::Undecided;
                return vec![event];
            }
            (ModelEvent::Text(text), State::Undecided) if !text.is_blank() => {
                if text.decode().trim_start().starts_with('{') { State::Holding } else { State::Passing }
            }
            (ModelEvent::Reasoning(_), State::Undecided) => State::Passing,
            (_, state) => state,
        };
        let mut drafts = Vec::new();
        if let (ModelEvent::Text(piece), State::Holding, true) = (&event, self.state, self.is_watched) {
            drafts.push(ModelEvent::draft(&self.id, &Text::literal(OUTPUT_TOOL), piece));
        }
        self.held.push(event);
        if matches!(self.state, State::Passing | State::Off) { std::mem::take(&mut self.held) } else { drafts }
    }

    /// Puts a call in the place of the text that is held, if that is JSON.
    fn make_call(&mut self) -> bool {
        let (mut text, mut events) = (TextBuffer::default(), Vec::new());
        for event in &self.held {
            match (event, events.last()) {
                (ModelEvent::Text(piece), _) => text.push(piece),
                // A block that held only text goes with it.
                (ModelEvent::BlockStop, None | Some(ModelEvent::BlockStart(_) | ModelEvent::BlockStop)) => {
                    events.pop_if(|last| matches!(last, ModelEvent::BlockStart(_)));
                }
                _ => events.push(event.clone()),
            }
        }
        let is_json = Json::parse(&text.text().decode()).is_ok();
        if is_json {
            let start = ToolStart { id: self.id.clone(), name: Text::literal(OUTPUT_TOOL), signature: None };
            events.extend([
                ModelEvent::BlockStart(Some(start)),
                ModelEvent::ToolInput(text.text()),
                ModelEvent::BlockStop,
            ]);
            self.held = events;
        }
        is_json
    }
}
