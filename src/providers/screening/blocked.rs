//! A provider's filter refuses with a reply, not an error, and does so again for as long as the cause is in the history.

use crate::conversation::{Message, Role};
use crate::providers::Call;

/// The indices of the messages that the call's model is taken to have blocked.
pub fn messages(call: &Call) -> Vec<usize> {
    let model_id = call.model_id();
    let is_blocked = |reply: &Message| {
        let record = reply.provenance();
        record["blocked"].is_true() && record["model"].decoded() == model_id
    };
    let (mut blocked, mut turn_start, mut last_blocked_turn) = (Vec::new(), 0, 0..0);
    for (index, reply) in call.messages.iter().enumerate().filter(|(_, message)| message.role == Role::Assistant) {
        let earlier = std::mem::take(&mut last_blocked_turn);
        if is_blocked(reply) {
            // A reply that had begun may have been stopped for its own words, so its turn stays unless the next fails too.
            blocked.extend(earlier);
            if reply.content.is_empty() && turn_start < index {
                blocked.push(index - 1);
            }
            last_blocked_turn = turn_start..index + 1;
        }
        turn_start = index + 1;
    }
    blocked
}
