//! Sorts the fragments of tool calls into calls.
//!
//! Blocks cannot overlap, but calls can, and nothing marks the end of one. So the first call streams as it comes, and
//! the others wait for the end of the reply.
//!
//! No mark can be trusted alone: an index or an id may be missing, shared by all calls, or new on each fragment. So a
//! fragment that might begin a call is kept as one, and only what it turns out to be decides whether it is.

use crate::conversation::ToolStart;
use crate::conversation::tool_input::{self, Statements};
use crate::json::{Json, Text};
use crate::providers::openai::reply::CallIds;
use crate::providers::overlap::MAX_INTERLEAVED;
use crate::providers::{Call, Emitter};

pub struct Calls {
    calls: Vec<PendingCall>,
    /// How many of them are known to be calls of their own.
    joined: usize,
    ids: CallIds,
    tool_names: Vec<Text>,
    is_streaming: bool,
}

#[derive(Default)]
struct PendingCall {
    index: Option<u64>,
    id: Option<Text>,
    /// The server gave an earlier call the same id.
    id_is_taken: bool,
    /// Its fragments came under different ids.
    has_many_ids: bool,
    name: Option<Text>,
    signature: Option<Text>,
    arguments: Vec<Text>,
    input: Statements,
    written: usize,
}

impl Calls {
    pub fn new(call: &Call) -> Calls {
        let tool_names = call.tool_specs.iter().filter_map(|spec| spec["name"].text()).collect();
        Calls { calls: Vec::new(), joined: 0, ids: CallIds::new(call), tool_names, is_streaming: false }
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

    /// Whether a fragment only says again what has come.
    pub fn have(&self, delta: &Json) -> bool {
        let fragment = PendingCall::read(delta);
        self.calls.iter().rev().take(MAX_INTERLEAVED).any(|call| fragment.repeats(call))
    }

    pub fn read(&mut self, delta: &Json, out: &mut Emitter) {
        self.add(PendingCall::read(delta));

        let Some(first) = self.calls.first_mut() else { return };
        if !self.is_streaming && first.id.is_some() && first.has_whole_name(&self.tool_names) {
            self.is_streaming = true;
            out.tool_start(first.start(self.ids.nth(0)));
        }
        if self.is_streaming {
            first.write_arguments(out);
        }
    }

    /// Joins what has turned out to be one call. For when the server says that the calls are complete.
    pub fn join_pieces(&mut self) {
        // Only once the nameless have found their calls is it known what each named one holds.
        self.join(|later, _| later.name.is_none());
        self.join(PendingCall::is_part_of);
        self.joined = self.calls.len();
    }

    fn join(&mut self, belong_together: fn(&PendingCall, &PendingCall) -> bool) {
        for later in self.calls.split_off(self.joined) {
            let recent = recent(&mut self.calls);
            let neighbour = recent.iter().rposition(|call| later.is_at(call));
            let mut earlier = recent.iter_mut().enumerate().rev();
            match earlier
                .find(|(at, call)| (Some(*at) == neighbour || later.has_id_of(call)) && belong_together(&later, call))
            {
                Some((_, call)) => call.absorb(later),
                None => self.calls.push(later),
            }
        }
    }

    /// Writes what had to wait.
    pub fn finish(&mut self, out: &mut Emitter) {
        for (position, call) in self.calls.iter_mut().enumerate() {
            if position > 0 || !self.is_streaming {
                out.tool_start(call.start(self.ids.nth(position)));
            }
            call.write_arguments(out);
        }
    }

    fn add(&mut self, mut fragment: PendingCall) {
        let recent = recent(&mut self.calls);
        let is_at = |call: &PendingCall| fragment.is_at(call);
        let namesake = recent.iter().rposition(|call| fragment.has_id_of(call));
        let owner = match namesake {
            // A name under a known id and a new index may be another call, from a server that gives them all one id.
            Some(_) => {
                let exact = recent.iter().rposition(|call| fragment.has_id_of(call) && is_at(call));
                exact.or(namesake.filter(|_| fragment.name.is_none()))
            }
            None if fragment.id.is_some() => recent.iter().rposition(|call| call.id.is_none() && is_at(call)),
            None => {
                let latest = recent.len().checked_sub(1).filter(|_| fragment.name.is_none());
                recent.iter().rposition(is_at).or(latest)
            }
        };
        match owner.and_then(|at| recent.get_mut(at)) {
            Some(call) if fragment.name.is_none() || call.name.is_none() => call.absorb(fragment),
            Some(call) if fragment.name == call.name && !fragment.starts_over(call) => call.absorb(fragment),
            None if fragment.id.is_none() && fragment.name.is_none() && fragment.arguments.is_empty() => {}
            owner => {
                if let Some(call) = owner
                    && let Some(name) = call.name_extended_by(&fragment, &self.tool_names)
                {
                    call.name = Some(name);
                    return call.absorb(fragment);
                }
                fragment.id_is_taken = namesake.is_some();
                self.calls.push(fragment);
            }
        }
    }
}

fn recent(calls: &mut [PendingCall]) -> &mut [PendingCall] {
    let oldest = calls.len().saturating_sub(MAX_INTERLEAVED);
    calls.get_mut(oldest..).unwrap_or_default()
}

impl PendingCall {
    fn read(delta: &Json) -> PendingCall {
        let arguments: Vec<Text> = tool_input::piece(&delta["function"]["arguments"]).into_iter().collect();
        PendingCall {
            index: delta["index"].count(),
            id: delta["id"].filled(),
            name: delta["function"]["name"].filled(),
            signature: delta["extra_content"]["google"]["thought_signature"].filled(),
            input: Statements::of(&arguments),
            arguments,
            ..PendingCall::default()
        }
    }

    fn is_at(&self, call: &PendingCall) -> bool {
        self.index.is_none() || self.index == call.index
    }

    fn has_id_of(&self, call: &PendingCall) -> bool {
        self.id.is_some() && self.id == call.id
    }

    fn starts_over(&self, call: &PendingCall) -> bool {
        call.input.is_closed() && self.arguments.first().is_some_and(|text| text.decode().trim_start().starts_with('{'))
    }

    /// A server that gives ids gives one to each call, so what comes without one is no new call.
    fn claims_to_be(&self, call: &PendingCall) -> bool {
        let has_id = self.has_id_of(call) || self.id.is_none() && call.id.is_some() && self.is_at(call);
        has_id && (self.name.is_none() || self.name == call.name)
    }

    fn repeats(&self, call: &PendingCall) -> bool {
        let is_same = || self.input.value().is_some() && self.input.value() == call.input.value();
        self.claims_to_be(call) && (self.arguments.is_empty() || is_same())
    }

    /// Two that each have a name, an id of their own and whole arguments are two calls, however alike.
    fn is_part_of(&self, call: &PendingCall) -> bool {
        let is_stand_in = |call: &PendingCall| call.input.value().is_some_and(|input| input.members().is_empty());
        if self.repeats(call) {
            true
        } else if self.name != call.name {
            false
        } else if self.arguments.is_empty() {
            call.has_many_ids || !call.arguments.is_empty() && !call.input.is_closed()
        } else if self.starts_over(call) {
            self.is_at(call) && self.claims_to_be(call) && (is_stand_in(self) || is_stand_in(call))
        } else {
            self.is_at(call) || call.arguments.is_empty()
        }
    }

    /// A name may come in pieces, so one that is the start of a tool's name may not be all of it.
    fn has_whole_name(&self, tools: &[Text]) -> bool {
        let Some(name) = &self.name else { return false };
        let may_grow = || tools.iter().any(|tool| tool != name && tool.escaped().starts_with(name.escaped()));
        !self.arguments.is_empty() && tools.contains(name) || !may_grow()
    }

    /// Its name so far, if the fragment has the next piece of that, or a longer start of it.
    fn name_extended_by(&self, fragment: &PendingCall, tools: &[Text]) -> Option<Text> {
        let (name, piece) = (self.name.as_ref()?, fragment.name.as_ref()?);
        let is_restated = piece.escaped().starts_with(name.escaped()) && !tools.contains(name);
        let longer = if is_restated { piece.clone() } else { [name.decode(), piece.decode()].concat().into() };
        let fits = tools.iter().any(|tool| tool.escaped().starts_with(longer.escaped()));
        (fits && !self.has_whole_name(tools)).then_some(longer)
    }

    fn absorb(&mut self, later: PendingCall) {
        if !(self.input.is_closed() && later.repeats(self)) {
            later.arguments.iter().for_each(|piece| self.input.push(piece));
            self.arguments.extend(later.arguments);
        }
        self.has_many_ids |= self.id.is_some() && later.id.is_some() && self.id != later.id;
        self.id = self.id.take().or(later.id);
        self.name = self.name.take().or(later.name);
        self.signature = self.signature.take().or(later.signature);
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
        // Only the first is looked at again, and each keeps its whole frame.
        self.arguments.truncate(1);
        self.written = self.arguments.len();
    }
}
