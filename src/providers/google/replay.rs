//! What Gemini wants back with a reply, beyond what its blocks can hold. It is stored as the provenance's `replay`:
//!
//! ```json
//! { "ownIds": true, "parts": [{ "block": 1, "part": { "text": "", "thoughtSignature": "…" } }] }
//! ```
//!
//! Each `part` stood after that many of the message's blocks: a signed empty text, code that Gemini ran, a draft of an
//! image. One that is only a signature was on the last of those blocks. `ownIds` says that Gemini named the calls.

use std::rc::Rc;

use crate::conversation::digest::Digest;
use crate::conversation::rejected::Rejected;
use crate::conversation::{Block, Message, Messages, Role, ToolUse};
use crate::json::{Json, Text};
use crate::object;
use crate::providers::{Call, left_out};

const INVENTED_ID_PREFIX: &str = "tooluse_";

/// Takes note of these things while a reply is read.
pub struct Recorder {
    parts: Vec<Json>,
    own_ids: bool,
    id_seed: Digest,
}

impl Recorder {
    pub fn new(call: &Call) -> Recorder {
        // Earlier ids go into the seed, so no turn repeats one of them however the window has slid.
        let mut id_seed = Digest::of(INVENTED_ID_PREFIX);
        for message in &call.messages {
            id_seed = id_seed.and(message.tracking_id.escaped());
            id_seed = message.tool_uses().fold(id_seed, |seed, earlier| seed.and(earlier.id.escaped()));
        }
        Recorder { parts: Vec::new(), own_ids: false, id_seed }
    }

    /// The id of the call that is the message's `block`th block: Gemini's own, or else one made up for it.
    pub fn call_id(&mut self, given: &Json, block: usize) -> Text {
        self.own_ids |= given.filled().is_some();
        given.filled().unwrap_or_else(|| [INVENTED_ID_PREFIX, self.id_seed.nth(block).text().escaped()].concat().into())
    }

    pub fn keep(&mut self, part: &Json, block: usize) {
        self.parts.push(object! { "block": block, "part": part });
    }

    pub fn record(&self) -> Json {
        let parts = Json::from_iter(self.parts.iter().cloned()).unless_empty();
        object! { "ownIds": self.own_ids.then_some(true), "parts": parts }.unless_empty()
    }
}

/// The call's messages, less all that is bound to another model or that Gemini has refused.
pub fn history(call: &Call) -> Messages {
    let (model, rejected) = (call.model_id(), Rejected::read(call.options().modelState()));
    let mut messages = call.messages.clone();
    for message in &mut messages {
        let origin = message.provenance();
        let is_unknown = origin["provider"].is_missing();
        let is_own = origin["provider"].tag() == "google" && origin["model"].decoded() == model;
        let goes_back = (is_own || is_unknown) && !rejected.contains(message);
        if goes_back && !(is_unknown && message.has_reasoning()) {
            continue;
        }
        let message = Rc::make_mut(message);
        if !goes_back {
            message.metadata = Json::Absent;
        }
        for block in &mut message.content {
            match block {
                Block::ToolUse(call) if !goes_back => call.signature = None,
                // Gemini 3 takes an image in a reply only with its signature.
                Block::Media(_) if !goes_back && message.role == Role::Assistant => {
                    *block = Block::Text(left_out::note(block));
                }
                // Left blank, it is dropped with the other blank blocks.
                Block::Reasoning(thought) if !goes_back => *thought = Default::default(),
                // Only Gemini signs calls, but a signed thought is most likely another provider's.
                Block::Reasoning(thought) if is_unknown => (thought.signature, thought.redacted) = (None, None),
                _ => {}
            }
        }
    }
    messages
}

/// Gemini wants the ids that it gave, and Vertex AI has refused any others.
pub fn has_own_id(reply: &Message, call: &ToolUse) -> bool {
    reply.provenance()["replay"]["ownIds"].is_true() && !call.id.escaped().starts_with(INVENTED_ID_PREFIX)
}

/// Puts what was recorded back among `blocks`, which has a part for each of the reply's blocks.
pub fn restore(reply: &Message, blocks: Vec<Json>) -> Json {
    let mut blocks = blocks.into_iter();
    let (mut parts, mut taken, mut last_block) = (Vec::new(), 0, 0);
    for kept in reply.provenance()["replay"]["parts"].items() {
        while let Some(block) = (taken < kept["block"].count().unwrap_or(0)).then(|| blocks.next()).flatten() {
            last_block = parts.len();
            parts.push(block);
            taken += 1;
        }
        let part = &kept["part"];
        match (part.members(), parts.get_mut(last_block)) {
            ([(key, _)], signed) if key.is("thoughtSignature") => {
                // The block may have been edited away since.
                if let Some(signed) = signed.filter(|signed| signed["text"].or(&signed["inlineData"]).is_present()) {
                    *signed = signed.merged(part);
                }
            }
            _ => parts.push(part.clone()),
        }
    }
    parts.into_iter().chain(blocks).collect()
}
