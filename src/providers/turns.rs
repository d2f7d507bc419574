//! A call's history on its way into a request: repaired into turns, and those written as text.
//!
//! The requests of a run mostly differ only in their last turns, so each takes over the work of the one before.

use std::cell::RefCell;
use std::rc::Rc;

use crate::conversation::repair::{Repairer, Rules};
use crate::conversation::{Block, Message, Messages, shared_start};
use crate::json::Json;

/// Adds a turn to the request's list, as any number of items. They may depend on the turns before it, which it is given
/// too, and on the call's settings, but on nothing else.
pub type WriteTurn<'a> = &'a dyn Fn(&Message, &[Rc<Message>], &mut Vec<Json>);

/// Only calls with the same settings may share one.
#[derive(Default)]
pub struct TurnCache {
    repairer: RefCell<Repairer>,
    written: RefCell<Written>,
}

#[derive(Default)]
struct Written {
    turns: Messages,
    /// Where each of them ends in `text`.
    ends: Vec<usize>,
    text: Rc<String>,
}

impl TurnCache {
    pub fn repair(&self, messages: &[Rc<Message>], rules: &Rules) -> Messages {
        self.repairer.borrow_mut().repair(messages, rules)
    }

    /// The items of all the turns, to go in an array. Each is written as soon as it is made, so no tree of them is built.
    pub fn write(&self, turns: &[Rc<Message>], write_turn: WriteTurn) -> Json {
        let written = &mut *self.written.borrow_mut();
        let kept = shared_start(&written.turns, turns);
        written.turns = turns.to_vec();
        written.ends.truncate(kept);
        let text = Rc::make_mut(&mut written.text);
        text.truncate(written.ends.last().copied().unwrap_or(0));
        // Growing step by step would copy a long history many times over.
        text.reserve(turns.iter().skip(kept).map(|turn| likely_size(&turn.content)).sum());

        let mut items = Vec::new();
        for (index, turn) in turns.iter().enumerate().skip(kept) {
            write_turn(turn, turns.get(..index).unwrap_or_default(), &mut items);
            for item in items.iter().filter(|item| !matches!(item, Json::Absent)) {
                item.write(text);
                text.push(',');
            }
            items.clear();
            written.ends.push(text.len());
        }
        Json::written(&written.text)
    }
}

fn likely_size(blocks: &[Block]) -> usize {
    const AROUND_A_BLOCK: usize = 80;
    let inside = |block: &Block| match block {
        Block::Text(text) => text.escaped().len(),
        Block::ToolResult(result) => likely_size(&result.content),
        _ => 0,
    };
    blocks.iter().map(|block| AROUND_A_BLOCK + inside(block)).sum()
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;
    use crate::json::ToJson;

    #[test]
    fn turns_are_written_again_only_from_the_first_that_differs() {
        let (cache, calls) = (TurnCache::default(), Cell::new(0));
        let write = |turns: &[Rc<Message>]| {
            let items = cache.write(turns, &|turn, earlier, items| {
                calls.set(calls.get() + 1);
                items.extend(turn.content.iter().map(|_| earlier.len().to_json()));
            });
            (Json::from_iter([items]).stringify(), calls.take())
        };
        let list = r#"[{"role":"user","content":"a"},{"role":"user","content":[]},{"role":"user","content":"b"}]"#;
        let mut turns = Message::parse_list(list).unwrap();
        assert_eq!(write(&turns[..1]), ("[0]".to_owned(), 1));
        assert_eq!(write(&turns), ("[0,2]".to_owned(), 2));
        Rc::make_mut(&mut turns[1]).content = turns[0].content.clone();
        assert_eq!(write(&turns), ("[0,1,2]".to_owned(), 2));
        assert_eq!(write(&[]), ("[]".to_owned(), 0));
    }
}
