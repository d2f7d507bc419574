//! Keeps out of a request what its model would refuse, so that one bad item does not fail every later turn.
//!
//! [`screen`] runs before a protocol writes its request. It applies the provider's known limits, and what earlier
//! refusals have taught. After a refusal, [`Screening::suspects`] lists what may have caused it, and the loop finds out
//! by trials (`retry::ContentSearch`). The stored history is never changed, and the model is told of each omission.

mod blocked;
mod items;
mod limits;
mod suspects;

use crate::conversation::digest::{Digest, Fingerprints};
use crate::conversation::{Messages, has_media, refused};
use crate::failure::Failure;
use crate::json::{Json, Text};

use super::Call;
use items::{Change, Item, Position, plainer_tool, tool_fingerprint};

pub use limits::MediaLimits;
pub use suspects::{explain_overflow, tool_at_fault};

const REFUSED: &str = "this model refused it";

/// What is kept of a call's screening.
pub struct Screening {
    model: Text,
    /// The history as it was given.
    history: Messages,
    tools: Vec<Json>,
    /// The fingerprints of the changes that were made, on record or not.
    changes: Vec<Json>,
    /// If an attachment that was only just sent cannot be: the call's failure, and what goes into `modelState` so that
    /// the next call leaves it out.
    pub obstacle: Option<(Failure, Json)>,
}

/// Replaces, in the call's messages and tools, what cannot be sent as it is.
///
/// `endpoint` tells the model from one of the same id elsewhere.
pub fn screen(call: &mut Call, endpoint: &str, limits: &MediaLimits) -> Screening {
    let model = Digest::of(endpoint.trim_end_matches('/')).and(&call.model_id()).text();
    let state = call.options().modelState().clone();
    let (history, tools) = (call.messages.clone(), call.tool_specs.clone());
    let mut screening = Screening { model, history, tools, changes: Vec::new(), obstacle: None };
    let (known, on_trial) = (refused::read(&state, screening.model.escaped()), call.options().trial().items());
    let blocked = blocked::messages(call);
    let has_refusals = !(known.is_empty() && on_trial.is_empty() && blocked.is_empty());
    if !has_refusals && !call.messages.iter().any(|message| has_media(&message.content)) {
        return screening;
    }

    let mut items = items::list(&screening.history);
    let (known, on_trial) = (Fingerprints::of(known), Fingerprints::of(on_trial));
    let mut pass = Pass { call, known, on_trial, changes: Vec::new(), obstacles: Vec::new() };
    let mut tools = screening.tools.clone();
    if has_refusals {
        items.iter_mut().for_each(|item| pass.apply_refusals(item, blocked.contains(&item.message_index)));
        tools = tools.iter().filter_map(|spec| pass.tool(spec)).collect();
    }
    limits.enforce(&mut items, &mut |item, reason| pass.exclude(item, reason));

    let Pass { changes, obstacles, .. } = pass;
    for item in items {
        item.apply(&mut call.messages);
    }
    (call.tool_specs, screening.changes) = (tools, changes);
    if !obstacles.is_empty() {
        let sentences: String = obstacles.iter().map(|(sentence, _)| sentence.as_str()).collect();
        let failure = Failure::other(&[&sentences, "Later requests to this model go without it."].concat());
        let added = obstacles.into_iter().map(|(_, fingerprint)| fingerprint).collect();
        screening.obstacle = Some((failure, screening.record(&state, added)));
    }
    screening
}

impl Screening {
    /// The record with `added` in it. What has left the history is forgotten, which bounds its size.
    fn record(&self, model_state: &Json, mut added: Vec<Json>) -> Json {
        let (model, changes) = (self.model.escaped(), Fingerprints::of(&self.changes));
        added.extend(refused::read(model_state, model).iter().filter(|known| changes.contains(known)).cloned());
        refused::write(model_state, model, added)
    }
}

/// One pass over a call's items.
struct Pass<'a> {
    call: &'a Call,
    known: Fingerprints,
    on_trial: Fingerprints,
    changes: Vec<Json>,
    /// A sentence on each new attachment that cannot be sent, with its fingerprint.
    obstacles: Vec<(String, Json)>,
}

impl Pass<'_> {
    fn apply_refusals(&mut self, item: &mut Item, is_blocked: bool) {
        let is_made_plainer = self.is_due(item.fingerprint(Change::Plainer));
        let fingerprint = item.fingerprint(Change::LeftOut);
        if self.is_due(fingerprint.clone()) || is_blocked {
            if self.known.contains(&fingerprint) || is_blocked {
                self.warn(&item.description(), REFUSED);
            }
            item.leave_out(REFUSED);
        } else if is_made_plainer {
            item.make_plainer();
        }
    }

    /// Leaves out an item that breaks a known limit. Whoever has only just attached it is told first.
    fn exclude(&mut self, item: &mut Item, reason: &str) {
        // With nowhere to remember that they were told, only the latest message can count as new.
        let remembers = self.call.options().modelState().is_present();
        let fingerprint = item.fingerprint(Change::LeftOut);
        if item.is_new_attachment() && (remembers || item.position == Position::Latest) {
            let sentence = format!("Belay cannot send {} to {}: {reason}. ", item.description(), self.call.model_id());
            self.obstacles.push((sentence, fingerprint.clone()));
        }
        self.changes.push(fingerprint);
        self.warn(&item.description(), reason);
        item.leave_out(reason);
    }

    fn tool(&mut self, spec: &Json) -> Option<Json> {
        let [plainer, left_out] = [Change::Plainer, Change::LeftOut].map(|change| tool_fingerprint(spec, change));
        let name = ["the tool \"", spec["name"].tag(), "\""].concat();
        if self.known.contains(&left_out) {
            self.warn(&name, REFUSED);
        } else if self.known.contains(&plainer) {
            self.call.warn(&format!("{} refused the schema of {name}, so it goes in words.", self.call.model_id()));
        }
        let is_made_plainer = self.is_due(plainer);
        // A request that names a tool cannot go without it.
        if self.is_due(left_out) && self.call.options().toolChoice()["tool"]["name"] != spec["name"] {
            return None;
        }
        Some(if is_made_plainer { plainer_tool(spec) } else { spec.clone() })
    }

    /// Whether a change is on record or on trial, and so to be made.
    fn is_due(&mut self, fingerprint: Json) -> bool {
        let is_due = self.known.contains(&fingerprint) || self.on_trial.contains(&fingerprint);
        if is_due {
            self.changes.push(fingerprint);
        }
        is_due
    }

    fn warn(&self, what: &str, reason: &str) {
        self.call.warn(&format!("Requests to {} leave out {what}: {reason}.", self.call.model_id()));
    }
}
