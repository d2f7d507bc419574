//! Reasoning that a provider has refused to take back, remembered in `modelState` so that it is not sent again.
//!
//! Replies are known by a fingerprint and not by position, so the record holds as the window slides and says nothing
//! of later replies. Each new refusal forgets the replies that have left the history, which bounds the record.

use std::rc::Rc;

use crate::failure::Repair;
use crate::json::Json;
use crate::object;

use super::digest::{Digest, Fingerprints};
use super::{Block, Message};

const KEY: &str = "belay:rejectedReasoning";
const VERSION: u64 = 1;

pub struct Rejected {
    fingerprints: Fingerprints,
    is_empty: bool,
}

impl Rejected {
    pub fn read(model_state: &Json) -> Rejected {
        let record = &model_state[KEY];
        let stored = if record["version"].count() == Some(VERSION) { record["replies"].items() } else { &[] };
        Rejected { fingerprints: Fingerprints::of(stored), is_empty: stored.is_empty() }
    }

    /// Whether this message's reasoning has been refused.
    pub fn contains(&self, message: &Message) -> bool {
        !self.is_empty && self.fingerprints.contains(&fingerprint(message))
    }

    /// The repair that adds the reasoning in `refused` to the record; `None` if that would change nothing.
    ///
    /// `history` is the call's whole history. `refused` is all of it, or the tail of what `repair` made of it.
    pub fn adding(&self, refused: &[Rc<Message>], history: &[Rc<Message>]) -> Option<Repair> {
        let has_any = |message: &Message| message.has_reasoning() || message.provenance()["replay"].is_present();
        let new = refused.iter().filter(|message| has_any(message) && !self.contains(message));
        let mut replies: Vec<Json> = new.map(|message| fingerprint(message)).collect();
        if replies.is_empty() {
            return None;
        }
        replies.extend(history.iter().filter(|message| self.contains(message)).map(|message| fingerprint(message)));
        Some(Repair::Request(object! {}.with(KEY, &object! { "version": VERSION, "replies": replies })))
    }
}

/// Made only of what `repair` leaves alone in a reply whose reasoning it keeps.
fn fingerprint(message: &Message) -> Json {
    let signatures = message.content.iter().filter_map(|block| match block {
        Block::Reasoning(reasoning) => reasoning.signature.as_ref().or(reasoning.redacted.as_ref()),
        Block::ToolUse(call) => call.signature.as_ref(),
        _ => None,
    });
    let reply = Digest::of(message.tracking_id.escaped()).and(&message.provenance()["replay"].stringify());
    Json::String(signatures.fold(reply, |digest, signature| digest.and(signature.escaped())).text())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::conversation::{Reasoning, Role};

    fn replies(numbers: std::ops::Range<usize>) -> Vec<Rc<Message>> {
        // One signature for all, as a local server may give.
        let thought = Block::Reasoning(Reasoning { signature: Some("same".into()), ..Reasoning::default() });
        let reply = Message::new(Role::Assistant, vec![thought]);
        numbers.map(|number| Rc::new(Message { tracking_id: number.to_string().into(), ..reply.clone() })).collect()
    }

    fn refuse(state: &Json, history: &[Rc<Message>], from: usize) -> Json {
        match Rejected::read(state).adding(&history[from..], history) {
            Some(Repair::Request(state)) => state,
            other => panic!("{other:?}"),
        }
    }

    fn verdicts(state: &Json, history: &[Rc<Message>]) -> String {
        history.iter().map(|message| if Rejected::read(state).contains(message) { 'x' } else { '.' }).collect()
    }

    #[test]
    fn a_refusal_follows_its_replies_as_the_window_slides_and_spares_later_ones() {
        let state = refuse(&Json::Absent, &replies(0..4), 2);
        assert_eq!(verdicts(&state, &replies(0..6)), "..xx..");
        assert_eq!(verdicts(&state, &replies(3..6)), "x..");
        assert_eq!(verdicts(&refuse(&state, &replies(3..6), 2), &replies(3..7)), "x.x.");
    }

    #[test]
    fn the_record_is_never_longer_than_the_history() {
        let state = (0..100).fold(Json::Absent, |state, start| refuse(&state, &replies(start..start + 5), 0));
        assert_eq!(state[KEY]["replies"].items().len(), 5);
    }

    #[test]
    fn there_is_no_repair_when_nothing_is_left_to_take_out() {
        let history = [replies(0..2), vec![Message::new(Role::User, Vec::new()).into()]].concat();
        assert_eq!(Rejected::read(&refuse(&Json::Absent, &history, 0)).adding(&history, &history), None);
    }

    #[test]
    fn a_record_of_a_later_version_is_ignored() {
        let state = refuse(&Json::Absent, &replies(0..1), 0);
        assert_eq!(verdicts(&state.with(KEY, &state[KEY].with("version", &2u64)), &replies(0..1)), ".");
    }
}
