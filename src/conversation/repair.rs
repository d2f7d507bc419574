//! Turns any history into one that providers accept. The stored history is left as it is.
//!
//! A history is damaged by a cancel, a trim, an edit or a change of provider, and one fault in it fails every later
//! turn. What comes out starts with the user and alternates, has no blank text and no empty message, and answers each
//! tool call once, in order, at the start of the next message.
//!
//! A turn's repair depends on the turns before it, never on later ones. So a history that has only grown starts with
//! the same bytes as last time, which prompt caches and signed reasoning rely on, and only its new
//! messages need repair.

mod names;
#[cfg(test)]
mod tests;

use std::rc::Rc;

use crate::json::{Json, Text};
use crate::object;

use super::digest::{Digest, Tally};
use super::{Block, Message, Messages, Reasoning, Role, ToolResult, media, shared_start};
use names::Names;

pub use names::{ToolIds, tool_name};

const BLANK: &str = "(empty)";
const EARLIER_TURNS: &str = "(The conversation begins here.)";
const CARRY_ON: &str = "Continue.";
const NO_RESULT: &str = "No result was recorded for this tool call, so its outcome is unknown.";

/// Where providers differ.
pub struct Rules<'a> {
    pub tool_ids: ToolIds,
    /// Whether a reply's reasoning blocks, and the signatures on its tool calls, go back.
    pub keeps_reasoning: &'a dyn Fn(&Message) -> bool,
    /// Reasoning that is neither signed nor redacted is dropped.
    pub signed_reasoning_only: bool,
    /// The model cannot carry on from an assistant message, so it is asked to in words.
    pub ends_with_user: bool,
    /// Document names are made unique, and cut down to letters, digits, single spaces, hyphens and brackets.
    pub plain_document_names: bool,
}

impl Default for Rules<'_> {
    fn default() -> Self {
        Rules {
            tool_ids: ToolIds::Unchanged,
            keeps_reasoning: &|_| true,
            signed_reasoning_only: false,
            ends_with_user: false,
            plain_document_names: false,
        }
    }
}

/// Repairs one history after another, all by the same rules, and does not repeat its work on the start that they share.
#[derive(Default)]
pub struct Repairer {
    latest: Messages,
    /// How many of those messages `saved` has taken.
    saved_count: usize,
    saved: Turns,
}

impl Repairer {
    /// A reply with reasoning or provenance is never merged with another, so it keeps its tracking id and metadata.
    pub fn repair(&mut self, messages: &[Rc<Message>], rules: &Rules) -> Messages {
        let unchanged = shared_start(&self.latest, messages);
        // A message that differs this time, as one with media always does, is likely to differ next time too.
        let stable = if unchanged < self.latest.len() { unchanged } else { messages.len() };
        if unchanged < self.saved_count {
            *self = Repairer::default();
        }
        self.saved.add(messages.get(self.saved_count..stable).unwrap_or_default(), rules);
        (self.latest, self.saved_count) = (messages.to_vec(), stable);

        let mut turns = self.saved.clone();
        turns.add(messages.get(stable..).unwrap_or_default(), rules);
        turns.finish(rules)
    }
}

/// A repair that has taken some of a history.
#[derive(Clone, Default)]
struct Turns {
    done: Messages,
    /// The last turn, which the next message may yet be merged into.
    open: Option<Rc<Message>>,
    /// Whether that has to stay as it is; remembered so that a long run of merges stays linear.
    is_sealed: bool,
    /// The ids of the last reply's calls, as they were given.
    calls: Vec<Text>,
    names: Names,
}

impl Turns {
    /// Cleans each message, and merges or separates neighbours of one role.
    fn add(&mut self, messages: &[Rc<Message>], rules: &Rules) {
        for message in messages {
            let turn = clean(message, rules);
            let is_reply = turn.role == Role::Assistant;
            if is_reply && says_nothing(&turn.content) {
                continue;
            }
            let is_sealed = is_reply && (turn.provenance()["provider"].is_present() || turn.has_reasoning());
            match &mut self.open {
                Some(last) if last.role != turn.role => {}
                Some(last) if !is_sealed && !self.is_sealed => {
                    Rc::make_mut(last).content.extend_from_slice(&turn.content);
                    continue;
                }
                Some(last) => {
                    let prompt = prompt_after(last);
                    self.begin(prompt, rules);
                }
                None if is_reply => self.begin(Message::new(Role::User, vec![words(EARLIER_TURNS)]).into(), rules),
                None => {}
            }
            self.is_sealed = is_sealed;
            self.begin(turn, rules);
        }
    }

    /// A final assistant message is the start of the answer, which only some models take and only in some shapes.
    fn finish(mut self, rules: &Rules) -> Messages {
        if let Some(last) = self.open.as_mut().filter(|last| last.role == Role::Assistant).map(Rc::make_mut) {
            let needs_prompt = rules.ends_with_user || last.tool_uses().next().is_some();
            match last.content.iter_mut().rfind(|block| !matches!(block, Block::CachePoint { .. })) {
                Some(Block::Text(text)) if !needs_prompt => *text = text.decode().trim_end().into(),
                _ => {
                    let prompt = prompt_after(last);
                    self.begin(prompt, rules);
                }
            }
        }
        self.close(rules);
        self.done
    }

    fn begin(&mut self, turn: Rc<Message>, rules: &Rules) {
        self.close(rules);
        self.open = Some(turn);
    }

    fn close(&mut self, rules: &Rules) {
        let Some(mut turn) = self.open.take() else { return };
        let calls = std::mem::take(&mut self.calls);
        if !calls.is_empty() || !is_only_words(&turn) {
            let turn = Rc::make_mut(&mut turn);
            match turn.role {
                Role::Assistant => self.calls = turn.tool_uses().map(|call| call.id.clone()).collect(),
                Role::User => answer(&calls, &mut turn.content),
            }
            self.names.rename(turn, rules);
        }
        self.done.push(turn);
    }
}

/// The user turn that a reply lacks. After tool calls it is left for [`answer`] to fill.
fn prompt_after(reply: &Message) -> Rc<Message> {
    let content = if reply.tool_uses().next().is_some() { Vec::new() } else { vec![words(CARRY_ON)] };
    Message::new(Role::User, content).into()
}

fn clean(message: &Rc<Message>, rules: &Rules) -> Rc<Message> {
    if is_only_words(message) {
        return Rc::clone(message);
    }
    let is_reply = message.role == Role::Assistant;
    let keeps_reasoning = is_reply && (rules.keeps_reasoning)(message);
    let is_signed =
        |index: usize| matches!(message.content.get(index), Some(Block::Reasoning(reasoning)) if reasoning.is_signed());
    let mut content = Vec::with_capacity(message.content.len());
    for (index, block) in message.content.iter().enumerate() {
        match block {
            Block::Reasoning(reasoning) => {
                let has_text = reasoning.text.as_ref().is_some_and(|text| !text.is_blank());
                if keeps_reasoning && (reasoning.is_signed() || has_text && !rules.signed_reasoning_only) {
                    content.push(block.clone());
                }
            }
            // Even blank, since taking it out counts as tampering with the reasoning around it.
            Block::Text(_) if keeps_reasoning && is_signed(index.wrapping_sub(1)) && is_signed(index + 1) => {
                content.push(block.clone());
            }
            Block::ToolUse(call) if is_reply => {
                let mut call = call.clone();
                call.name = tool_name(&call.name);
                call.signature.take_if(|_| !keeps_reasoning);
                if !call.input.is_object() {
                    call.input = object! { "value": call.input.is_present().then_some(&call.input) };
                }
                content.push(Block::ToolUse(call));
            }
            Block::ToolResult(result) if !is_reply => content.push(Block::ToolResult(clean_result(result))),
            _ => add_plain(block, &mut content),
        }
    }
    let (tracking_id, metadata) = (message.tracking_id.clone(), message.metadata.clone());
    Rc::new(Message { role: message.role, content, tracking_id, metadata })
}

fn clean_result(result: &ToolResult) -> ToolResult {
    let mut content = Vec::new();
    for block in &result.content {
        match block {
            Block::Json(_) => content.push(block.clone()),
            _ => add_plain(block, &mut content),
        }
    }
    fill_if_blank(&mut content);
    ToolResult { id: result.id.clone(), is_error: result.is_error, content }
}

/// Adds a block as content that may stand anywhere. A tool call or result that is out of place is told in words.
fn add_plain(block: &Block, content: &mut Vec<Block>) {
    let tell = |sentence: &[&str]| Block::Text(sentence.concat().into());
    match block {
        Block::Text(text) if text.is_blank() => {}
        Block::Citations(cited) if !cited["content"].items().iter().any(has_words) => {}
        Block::Reasoning(_) => {}
        Block::Json(value) => content.push(tell(&[&value.stringify()])),
        Block::ToolUse(call) => content.push(tell(&["Tool call: ", &call.name.decode(), " ", &call.input.stringify()])),
        Block::ToolResult(result) => {
            content.push(tell(&[if result.is_error { "Error" } else { "Result" }, " of an earlier tool call:"]));
            result.content.iter().for_each(|block| add_plain(block, content));
        }
        Block::Media(given) if media::is_empty(given) => {
            content.push(tell(&["(An empty ", given.kind.name(), " was attached.)"]));
        }
        Block::Media(given) => content.push(Block::Media(Box::new(media::with_true_format(given)))),
        _ => content.push(block.clone()),
    }
}

/// Makes a user turn start with one result for each of `calls`, in their order.
fn answer(calls: &[Text], content: &mut Vec<Block>) {
    // Some servers give parallel calls one id, so the nth result with an id answers the nth call with it.
    let key = |seen: &mut Tally, id: &Text| {
        let id = Digest::of(&id.decode());
        id.nth(seen.add(id, 1))
    };
    let (mut seen, mut places) = (Tally::default(), Tally::default());
    let mut answered = Vec::new();
    for id in calls {
        answered.push(Block::ToolResult(ToolResult {
            id: id.clone(),
            is_error: true,
            content: vec![words(NO_RESULT)],
        }));
        places.add(key(&mut seen, id), answered.len());
    }

    let mut seen = Tally::default();
    for block in std::mem::take(content) {
        let Block::ToolResult(result) = &block else {
            answered.push(block);
            continue;
        };
        match places.get(key(&mut seen, &result.id)).checked_sub(1).and_then(|index| answered.get_mut(index)) {
            Some(place) => *place = block,
            None => add_plain(&block, &mut answered),
        }
    }
    fill_if_blank(&mut answered);
    *content = answered;
}

fn fill_if_blank(content: &mut Vec<Block>) {
    if says_nothing(content) {
        content.insert(0, words(BLANK));
    }
}

fn says_nothing(content: &[Block]) -> bool {
    content.iter().all(|block| matches!(block, Block::CachePoint { .. }))
}

/// Most messages are, and can go as they stand.
fn is_only_words(message: &Message) -> bool {
    !message.content.is_empty()
        && message.content.iter().all(|block| matches!(block, Block::Text(text) if !text.is_blank()))
}

fn has_words(passage: &Json) -> bool {
    passage["text"].text().is_some_and(|text| !text.is_blank())
}

fn words(plain: &'static str) -> Block {
    Block::Text(Text::literal(plain))
}

impl Reasoning {
    fn is_signed(&self) -> bool {
        self.signature.is_some() || self.redacted.is_some()
    }
}

impl Message {
    /// Whether it has a reasoning block, or a tool call that carries a signature.
    pub fn has_reasoning(&self) -> bool {
        self.content.iter().any(|block| matches!(block, Block::Reasoning(_)))
            || self.tool_uses().any(|call| call.signature.is_some())
    }
}
