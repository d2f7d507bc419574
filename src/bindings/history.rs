//! Reading a history that JavaScript has written.

use std::cell::Cell;
use std::rc::Rc;

use crate::browser::contract::model::WrittenHistory;
use crate::conversation::Message;
use crate::failure::Failure;
use crate::json::Json;

/// Keeps what it last parsed, so that of a history which has only grown, only the new messages are copied and parsed.
/// Clones share that.
#[derive(Clone, Default)]
pub struct HistoryReader(Rc<Cell<Option<Parsed>>>);

/// A history, and its messages.
type Parsed = (WrittenHistory, Vec<Json>);

impl HistoryReader {
    pub fn read(&self, history: &WrittenHistory) -> Result<Vec<Message>, Failure> {
        // Should the comparison throw, all of it is read.
        let grown = self.0.take().and_then(|(earlier, list)| Some((list, history.addedTo(&earlier).ok()??)));
        let (mut list, unread) = grown.unwrap_or_else(|| (Vec::new(), history.json()));
        list.extend_from_slice(Message::parse_json(unread)?.items());
        let messages = Message::with_media(&list, Rc::new(history.clone()));
        self.0.set(Some((history.clone(), list)));
        messages
    }
}
