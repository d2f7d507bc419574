//! Where a reader writes events. It opens and closes messages and blocks, so that readers need not keep track.

use crate::conversation::{ModelEvent, Reasoning, ToolStart, Usage, provenance};
use crate::failure::Failure;
use crate::json::{Json, Text};

use super::Call;
use super::ending::Silence;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum ReplyStage {
    #[default]
    Streaming,
    /// The protocol's proof of a whole reply has come. Usage may still follow.
    Proven,
    /// Nothing more will come, even if the server leaves the body open.
    Ended,
}

#[derive(Clone, Copy, PartialEq)]
enum BlockKind {
    Text,
    Reasoning,
    ToolUse,
}

#[derive(Default)]
pub struct Emitter {
    /// What the provider wants back with this message, besides its blocks. Set it before [`Emitter::stop`].
    pub replay: Json,
    /// Members to put in `modelState` if the reply proves whole.
    pub model_state: Json,
    /// The body of a request that carries this reply on. Set it, and call [`Emitter::end`] with no stop.
    pub continuation: Option<Json>,
    pub(super) events: Vec<ModelEvent>,
    pub(super) stopped: bool,
    pub(super) reopened: bool,
    pub(super) ended: bool,
    provider: String,
    model: String,
    started: bool,
    open: Option<BlockKind>,
    /// It has reasoning or an image, which only its source takes back.
    is_bound_to_origin: bool,
    has_tool_use: bool,
    has_answer: bool,
    silence: Silence,
    stop_reason: Text,
}

impl Emitter {
    pub(super) fn new(provider: &str, call: &Call) -> Emitter {
        Emitter {
            provider: provider.to_owned(),
            model: call.model_id(),
            silence: Silence::of(call),
            ..Emitter::default()
        }
    }

    /// Starts the message, unless it has started. Any other event does so too.
    pub fn start(&mut self) {
        if !std::mem::replace(&mut self.started, true) {
            self.events.push(ModelEvent::MessageStart);
        }
    }

    /// Writes an event as it is, for a protocol that marks its own blocks.
    pub fn push(&mut self, event: ModelEvent) {
        self.start();
        match &event {
            ModelEvent::Text(text) => self.has_answer = self.has_answer || !text.is_blank(),
            ModelEvent::Citations { content, .. } => self.has_answer |= content.first()["text"].filled().is_some(),
            ModelEvent::Reasoning(_) => self.is_bound_to_origin = true,
            ModelEvent::Image(_) => (self.has_answer, self.is_bound_to_origin) = (true, true),
            ModelEvent::BlockStart(Some(tool)) => {
                (self.has_answer, self.has_tool_use) = (true, true);
                self.is_bound_to_origin |= tool.signature.is_some();
            }
            _ => {}
        }
        self.events.push(event);
    }

    /// Adds to the open text block, opening one if need be.
    pub fn text(&mut self, text: Text) {
        self.open(BlockKind::Text);
        self.push(ModelEvent::Text(text));
    }

    /// Adds to the open reasoning block, opening one if need be.
    pub fn reasoning(&mut self, piece: Reasoning) {
        self.open(BlockKind::Reasoning);
        self.push(ModelEvent::Reasoning(piece));
    }

    pub fn reasoning_text(&mut self, text: Text) {
        self.reasoning(Reasoning { text: Some(text), ..Reasoning::default() });
    }

    /// Opens a tool call's block.
    pub fn tool_start(&mut self, tool: ToolStart) {
        self.close_block();
        self.open = Some(BlockKind::ToolUse);
        self.push(ModelEvent::BlockStart(Some(tool)));
    }

    pub fn tool_input(&mut self, input: Text) {
        self.push(ModelEvent::ToolInput(input));
    }

    /// Writes an image's whole block.
    pub fn image(&mut self, image: Json) {
        self.close_block();
        for event in [ModelEvent::BlockStart(None), ModelEvent::Image(image), ModelEvent::BlockStop] {
            self.push(event);
        }
    }

    /// Notes an answer that makes no block, such as speech.
    pub fn note_answer(&mut self) {
        self.has_answer = true;
    }

    /// Closes the block that [`Emitter::text`], [`Emitter::reasoning`] or [`Emitter::tool_start`] opened.
    pub fn close_block(&mut self) {
        if self.open.take().is_some() {
            self.push(ModelEvent::BlockStop);
        }
    }

    pub fn usage(&mut self, usage: Usage) {
        self.push(ModelEvent::Metadata { usage: Some(usage), metrics: Json::Absent, trace: Json::Absent });
    }

    /// Declares the reply whole. Call it on the protocol's proof, and on nothing else.
    pub fn stop(&mut self, reason: Text, additional_fields: Json) {
        self.close_block();
        self.stop_reason = reason.clone();
        let is_bound_to_origin =
            self.is_bound_to_origin || self.replay.is_present() || provenance::is_block(reason.escaped());
        let origin = is_bound_to_origin.then(|| provenance::origin(&self.provider, &self.model, &self.replay));
        self.push(ModelEvent::MessageStop { reason, additional_fields, provenance: origin.unwrap_or_default() });
        self.stopped = true;
    }

    /// Gives the proof, for a reader that calls [`Emitter::stop`] only in its `finish`.
    pub fn prove(&mut self) {
        self.stopped = true;
    }

    pub fn withdraw_proof(&mut self) {
        (self.stopped, self.reopened) = (false, true);
    }

    /// Declares that the protocol's last frame has come.
    pub fn end(&mut self) {
        self.ended = true;
    }

    pub fn has_stopped(&self) -> bool {
        self.stopped
    }

    pub fn has_tool_use(&self) -> bool {
        self.has_tool_use
    }

    /// Fails if the reply, now that it has stopped, is empty where it may not be.
    pub(super) fn check_answer(&self) -> Result<(), Failure> {
        if self.has_answer { Ok(()) } else { self.silence.check(self.stop_reason.escaped()) }
    }

    pub(super) fn stage(&self) -> ReplyStage {
        match (self.ended, self.stopped) {
            (true, _) => ReplyStage::Ended,
            (false, true) => ReplyStage::Proven,
            (false, false) => ReplyStage::Streaming,
        }
    }

    fn open(&mut self, kind: BlockKind) {
        if self.open != Some(kind) {
            self.close_block();
            self.open = Some(kind);
            self.push(ModelEvent::BlockStart(None));
        }
    }
}
