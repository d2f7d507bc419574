//! Turns a reply's events into those of a model that had been sent each schema as it is.

use crate::conversation::ModelEvent;
use crate::conversation::tool_input::StreamedInput;

use super::{Form, answer};

#[derive(Clone, Default)]
pub struct Restorer {
    forms: Vec<Form>,
    answer: Option<answer::Reader>,
    /// The call that is being read, if its input has to be changed. That takes all of it, so it goes on in one piece.
    open: Option<(Form, StreamedInput)>,
}

impl Restorer {
    pub(super) fn new(forms: Vec<Form>, answer: Option<answer::Reader>) -> Restorer {
        Restorer { forms, answer, open: None }
    }

    pub fn changes_nothing(&self) -> bool {
        self.forms.is_empty() && self.answer.is_none()
    }

    /// Takes the next events, and gives those that can go on.
    pub fn restore(&mut self, events: Vec<ModelEvent>) -> Vec<ModelEvent> {
        if self.changes_nothing() {
            return events;
        }
        let mut restored = Vec::new();
        for event in events {
            let events = match &mut self.answer {
                Some(answer) => answer.read(event),
                None => vec![event],
            };
            for event in events {
                self.read(event, &mut restored);
            }
        }
        restored
    }

    fn read(&mut self, event: ModelEvent, restored: &mut Vec<ModelEvent>) {
        match (&event, &mut self.open) {
            (ModelEvent::ToolInput(piece), Some((_, input))) => return input.push(piece),
            (
                ModelEvent::BlockStart(_) | ModelEvent::BlockStop | ModelEvent::MessageStop { .. },
                Some((form, input)),
            ) => {
                // What is not JSON goes on as it came, for the assembler to report.
                let parsed = input.parse().map(|input| form.restore(&input).stringify().into());
                restored.push(ModelEvent::ToolInput(parsed.unwrap_or_else(|_| input.text())));
                self.open = None;
            }
            _ => {}
        }
        if let ModelEvent::BlockStart(Some(call)) = &event {
            let form = self.forms.iter().find(|form| form.tool == call.name);
            self.open = form.map(|form| (form.clone(), StreamedInput::default()));
        }
        restored.push(event);
    }
}
