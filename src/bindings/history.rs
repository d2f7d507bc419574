//! Reading a history that JavaScript has written, into a call.

use std::cell::Cell;
use std::rc::Rc;

use crate::browser::contract::model::WrittenHistory;
use crate::conversation::{Message, Messages};
use crate::failure::Failure;
use crate::json::Json;
use crate::providers::{Call, TurnCache};

/// Keeps what it last read, so that of a history which has only grown, only the new messages are copied, parsed, repaired
/// and written. Clones share that.
#[derive(Clone, Default)]
pub struct HistoryReader(Rc<Cell<Option<Read>>>);

struct Read {
    settings: String,
    history: WrittenHistory,
    /// Without the places of their media, whose bytes may have changed though the text has not.
    messages: Messages,
    turns: Rc<TurnCache>,
}

impl HistoryReader {
    /// `settings` is the JSON text of `CallSettings`. Gives those too.
    pub fn read(&self, settings: &str, history: &WrittenHistory) -> Result<(Json, Call), Failure> {
        let parsed = Json::parse_envelope(settings)
            .map_err(|error| Failure::unreadable("A tool's schema or a model option", error))?;
        let (mut messages, mut turns, mut added) = (Vec::new(), Rc::default(), None);
        if let Some(earlier) = self.0.take() {
            // Should the comparison throw, all of it is read.
            added = history.addedTo(&earlier.history).unwrap_or(None);
            if added.is_some() {
                messages = earlier.messages;
            }
            if earlier.settings == settings {
                turns = earlier.turns;
            }
        }
        messages.append(&mut Message::parse_list(added.unwrap_or_else(|| history.json()))?);

        let mut call = Call::new(&parsed, Message::with_media(messages.clone(), Rc::new(history.clone()))?)?;
        call.turns = Rc::clone(&turns);
        self.0.set(Some(Read { settings: settings.to_owned(), history: history.clone(), messages, turns }));
        Ok((parsed, call))
    }
}
