//! Keeps track of function calls, since gateways leave out or repeat any of the events that make one.

use crate::conversation::{ModelEvent, tool_input};
use crate::json::{Json, TextBuffer};
use crate::object;
use crate::providers::overlap::MAX_INTERLEAVED;

#[derive(Default)]
pub struct Calls {
    begun: Vec<Begun>,
    /// The items of those that have been handed on.
    finished: Vec<Json>,
}

struct Begun {
    index: Json,
    item: Json,
    deltas: TextBuffer,
    /// Its arguments were said to be done.
    is_closed: bool,
}

impl Calls {
    pub fn begin(&mut self, event: &Json) {
        let (index, item) = (event["output_index"].clone(), event["item"].clone());
        if self.latest(|call| call.index == index && agree(&call.item["call_id"], &item["call_id"])).is_none() {
            self.begun.push(Begun { index, item, deltas: TextBuffer::default(), is_closed: false });
        }
    }

    pub fn add_arguments(&mut self, event: &Json) {
        if let Some((call, piece)) = self.owner(event).zip(tool_input::piece(&event["delta"])) {
            call.deltas.push(&piece);
        }
    }

    /// Shows what an event adds to a call. The call itself waits for its item, which has the last word.
    pub fn draft(&mut self, event: &Json) -> Option<ModelEvent> {
        let Begun { item, .. } = self.owner(event)?;
        let input = tool_input::piece(&event["delta"]).unwrap_or_default();
        Some(ModelEvent::draft(&item["call_id"].filled()?, &item["name"].filled()?, &input))
    }

    pub fn close_arguments(&mut self, event: &Json) {
        let said = object! {
            "type": "function_call",
            "call_id": event["call_id"].filled(),
            "name": event["name"].filled(),
            "arguments": tool_input::piece(&event["arguments"]),
        };
        let is_late = || self.finished.last().is_some_and(|call| agree(&call["id"], &event["item_id"]));
        if event["name"].is_present() && !is_late() && self.owner(event).is_none() {
            self.begin(&event.with("item", &said.with("id", &event["item_id"])));
        }
        if let Some(call) = self.owner(event) {
            call.item = call.item.merged(&said);
            call.is_closed = true;
        }
    }

    /// Takes a finished item, and gives it with what only earlier events had; `None` if it has come before.
    pub fn finish(&mut self, item: &Json, index: &Json) -> Option<Json> {
        let is_same = |known: &Json| {
            agree(id_of(known), id_of(item)) && known["name"] == item["name"] && known["arguments"] == item["arguments"]
        };
        let is_repeat = self.finished.iter().rev().take(MAX_INTERLEAVED).any(is_same);
        let may_be =
            |call: &Begun| (index.is_missing() || call.index.is_missing()) && call.item["name"] == item["name"];
        let at = self.latest(|call| agree(&call.item["id"], &item["id"]));
        let at = at.or_else(|| self.latest(|call| agree(&call.item["call_id"], &item["call_id"])));
        let at = at.or_else(|| self.latest(|call| agree(&call.index, index)));
        let at = at.or_else(|| self.begun.iter().take(MAX_INTERLEAVED).position(|call| !is_repeat && may_be(call)));
        let earlier = at.map(|at| self.begun.remove(at).into_item()).unwrap_or_default();
        if is_repeat {
            return None;
        }
        self.finished.push(item.clone());
        let fill = |item: Json, key: &str| match tool_input::piece(&item[key]) {
            Some(_) => item,
            None => item.with(key, &earlier[key]),
        };
        Some(["call_id", "name", "arguments"].into_iter().fold(item.clone(), fill))
    }

    /// The calls in a final response's `output` that had no `done` event.
    pub fn missed<'a>(&self, output: &'a [Json]) -> Vec<&'a Json> {
        let calls = || output.iter().filter(|item| item["type"].tag() == "function_call");
        let is_known =
            |item: &Json| self.finished.iter().take(MAX_INTERLEAVED).any(|known| id_of(known) == id_of(item));
        let unknown: Vec<_> = calls().filter(|item| !is_known(item)).collect();
        // Where the ids do not add up, the order has to tell.
        let adds_up = unknown.len() + self.finished.len() == calls().count();
        if adds_up { unknown } else { calls().skip(self.finished.len()).collect() }
    }

    /// The calls that no item finished. One whose arguments are not known to be whole is marked as incomplete.
    pub fn left_open(&mut self) -> Vec<Json> {
        let item = |call: Begun| {
            let is_whole = call.is_closed || Json::parse(&call.deltas.text().decode()).is_ok();
            call.into_item().with("status", &if is_whole { "completed" } else { "incomplete" })
        };
        std::mem::take(&mut self.begun).into_iter().map(item).collect()
    }

    /// The call that an event about arguments is for.
    fn owner(&mut self, event: &Json) -> Option<&mut Begun> {
        let index = &event["output_index"];
        let at = self.latest(|call| agree(&call.item["id"], &event["item_id"]));
        let at =
            at.or_else(|| self.latest(|call| index.is_missing() || call.index.is_missing() || call.index == *index));
        self.begun.get_mut(at?)
    }

    fn latest(&self, matches: impl Fn(&Begun) -> bool) -> Option<usize> {
        self.begun.iter().enumerate().rev().take(MAX_INTERLEAVED).find(|(_, call)| matches(call)).map(|(at, _)| at)
    }
}

impl Begun {
    fn into_item(self) -> Json {
        let is_stated = self.is_closed && tool_input::piece(&self.item["arguments"]).is_some();
        if is_stated || self.deltas.is_empty() { self.item } else { self.item.with("arguments", &self.deltas.text()) }
    }
}

fn id_of(item: &Json) -> &Json {
    item["call_id"].or(&item["id"])
}

fn agree(one: &Json, other: &Json) -> bool {
    !one.tag().is_empty() && one == other
}
