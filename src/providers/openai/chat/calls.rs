//! Sorts the fragments of tool calls into calls.
//!
//! Blocks cannot overlap, but calls can, and nothing marks the end of one. So the first call streams as it comes, and
//! the others wait for the end of the reply.

use crate::conversation::ToolStart;
use crate::json::{Json, Text};
use crate::providers::Emitter;
use crate::providers::openai::content::join;
use crate::providers::openai::reply::{self, CallIds};

/// How many calls back a fragment's owner is looked for. Without a bound, a long list of calls takes quadratic time.
const MAX_INTERLEAVED: usize = 256;

pub struct Calls {
    calls: Vec<PendingCall>,
    ids: CallIds,
    is_streaming: bool,
}

#[derive(Default)]
struct PendingCall {
    index: Option<u64>,
    id: Option<Text>,
    /// The server gave an earlier call the same id.
    id_is_taken: bool,
    name: Option<Text>,
    signature: Option<Text>,
    arguments: Vec<Text>,
    written: usize,
}

impl Calls {
    pub fn new(ids: CallIds) -> Calls {
        Calls { calls: Vec::new(), ids, is_streaming: false }
    }

    pub fn is_empty(&self) -> bool {
        self.calls.is_empty()
    }

    /// Whether a call's block is open, so that nothing else can be written.
    pub fn is_streaming(&self) -> bool {
        self.is_streaming
    }

    pub fn are_named(&self) -> bool {
        self.calls.iter().rev().take(MAX_INTERLEAVED).all(|call| call.name.is_some())
    }

    pub fn any_is_signed(&self) -> bool {
        self.calls.iter().any(|call| call.signature.is_some())
    }

    pub fn read(&mut self, delta: &Json, out: &mut Emitter) {
        let fragment = PendingCall {
            index: delta["index"].count(),
            id: delta["id"].filled(),
            name: delta["function"]["name"].filled(),
            signature: delta["extra_content"]["google"]["thought_signature"].filled(),
            arguments: reply::arguments(&delta["function"]["arguments"]).into_iter().collect(),
            ..PendingCall::default()
        };
        self.add(fragment);

        let Some(first) = self.calls.first_mut() else { return };
        if !self.is_streaming && first.id.is_some() && first.name.is_some() {
            self.is_streaming = true;
            out.tool_start(first.start(self.ids.nth(0)));
        }
        if self.is_streaming {
            first.write_arguments(out);
        }
    }

    /// Writes the calls that had to wait.
    pub fn finish(&mut self, out: &mut Emitter) {
        for (position, call) in self.calls.iter_mut().enumerate().skip(usize::from(self.is_streaming)) {
            out.tool_start(call.start(self.ids.nth(position)));
            call.write_arguments(out);
        }
    }

    fn add(&mut self, mut fragment: PendingCall) {
        let oldest = self.calls.len().saturating_sub(MAX_INTERLEAVED);
        let recent = self.calls.get_mut(oldest..).unwrap_or_default();
        let has_id = |call: &PendingCall| fragment.id.is_some() && call.id == fragment.id;
        let has_index = |call: &PendingCall| fragment.index.is_none() || call.index == fragment.index;
        let namesake = recent.iter().rposition(has_id);
        let owner = match namesake {
            // A name under a known id and a new index is another call, from a server that gives them all one id.
            Some(_) => {
                let exact = recent.iter().rposition(|call| has_id(call) && has_index(call));
                exact.or(namesake.filter(|_| fragment.name.is_none()))
            }
            None if fragment.id.is_some() => recent.iter().rposition(|call| call.id.is_none() && has_index(call)),
            None => {
                let latest = recent.len().checked_sub(1).filter(|_| fragment.name.is_none());
                recent.iter().rposition(has_index).or(latest)
            }
        };
        match owner.and_then(|at| recent.get_mut(at)) {
            Some(call) if !fragment.comes_after(call) => call.absorb(fragment),
            // Some gateways end a call by sending it again, whole. It must not run twice.
            Some(call) if namesake.is_some() && fragment.repeats(call) => {}
            None if fragment.id.is_none() && fragment.name.is_none() && fragment.arguments.is_empty() => {}
            _ => {
                fragment.id_is_taken = namesake.is_some();
                self.calls.push(fragment);
            }
        }
    }
}

impl PendingCall {
    /// Whether this is a whole new call, from a server that sends those with nothing to tell them apart.
    fn comes_after(&self, call: &PendingCall) -> bool {
        let is_closed = call.arguments.last().is_some_and(|text| text.escaped().trim_end().ends_with('}'));
        let is_whole = |text: &Text| Json::parse(&text.decode()).is_ok_and(|json| json.is_object());
        let starts_over = || self.name != call.name || is_closed && self.arguments.first().is_some_and(is_whole);
        self.name.is_some() && call.name.is_some() && starts_over()
    }

    fn repeats(&self, call: &PendingCall) -> bool {
        let input = |call: &PendingCall| Json::parse(&join(&call.arguments, "").decode()).ok();
        self.name == call.name && input(self) == input(call)
    }

    fn absorb(&mut self, fragment: PendingCall) {
        self.id = self.id.take().or(fragment.id);
        self.name = self.name.take().or(fragment.name);
        self.signature = self.signature.take().or(fragment.signature);
        self.arguments.extend(fragment.arguments);
    }

    fn start(&self, spare_id: Text) -> ToolStart {
        ToolStart {
            id: self.id.clone().filter(|_| !self.id_is_taken).unwrap_or(spare_id),
            name: self.name.clone().unwrap_or_default(),
            signature: self.signature.clone(),
        }
    }

    fn write_arguments(&mut self, out: &mut Emitter) {
        for text in self.arguments.get(self.written..).unwrap_or_default() {
            out.tool_input(text.clone());
        }
        self.written = self.arguments.len();
    }
}
