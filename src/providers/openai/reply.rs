//! The pieces of a reply that the two APIs share.

use crate::conversation::digest::Digest;
use crate::conversation::{ModelEvent, Usage};
use crate::json::{Json, Text};
use crate::object;
use crate::providers::{Call, Emitter};

/// Reads either API's usage. The input count includes cached tokens.
pub fn usage(json: &Json) -> Usage {
    let input = json["prompt_tokens"].or(&json["input_tokens"]).count().unwrap_or(0);
    let output = json["completion_tokens"].or(&json["output_tokens"]).count().unwrap_or(0);
    let details = json["prompt_tokens_details"].or(&json["input_tokens_details"]);
    let output_details = json["completion_tokens_details"].or(&json["output_tokens_details"]);
    let some = |tokens: &Json| tokens.count().filter(|tokens| *tokens > 0);
    Usage {
        input,
        output,
        total: json["total_tokens"].count().unwrap_or(input.saturating_add(output)),
        cache_read: some(details["cached_tokens"].or(&json["prompt_cache_hit_tokens"])),
        cache_write: some(&details["cache_write_tokens"]),
        reasoning: some(output_details["reasoning_tokens"].or(&json["reasoning_tokens"])),
    }
}

/// The citation for an annotation that points at a web page; absent for any other.
pub fn citation(annotation: &Json) -> Json {
    let page = annotation["url_citation"].or(annotation);
    let Some(url) = page["url"].filled() else { return Json::Absent };
    object! {
        "location": object! { "type": "web", "url": url },
        "source": url,
        "sourceContent": Vec::<Json>::new(),
        "title": page["title"].text().unwrap_or_default(),
    }
}

/// Writes a block of citations after the text that they are for, which stays one ordinary block.
pub fn cite(citations: Json, out: &mut Emitter) {
    if citations.items().is_empty() {
        return;
    }
    out.close_block();
    out.push(ModelEvent::BlockStart(None));
    out.push(ModelEvent::Citations { citations, content: [object! { "text": "" }].into_iter().collect() });
    out.push(ModelEvent::BlockStop);
}

/// Makes up ids for calls that come without one.
pub struct CallIds {
    /// From the last message's random id, so that no two turns share an id.
    seed: Digest,
}

impl CallIds {
    pub fn new(call: &Call) -> CallIds {
        let last = call.messages.last().map_or("", |message| message.tracking_id.escaped());
        CallIds { seed: Digest::of(last).nth(call.messages.len()) }
    }

    pub fn nth(&self, position: usize) -> Text {
        ["call_", self.seed.nth(position).text().escaped()].concat().into()
    }
}
