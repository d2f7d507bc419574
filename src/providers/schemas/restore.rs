//! Turns a reply's events into those of a model that had been sent each schema as it is.

use crate::conversation::ModelEvent;
use crate::conversation::tool_input::StreamedInput;
use crate::json::Text;
use crate::object;

use super::{Form, answer};

#[derive(Clone, Default)]
pub struct Restorer {
    forms: Vec<Form>,
    answer: Option<answer::Reader>,
    /// The call that is being read, if its input has to be changed. That takes all of it, so it goes on in one piece.
    open: Option<(Form, Text, StreamedInput)>,
    /// Someone watches, and the calls come with no drafts of their own.
    writes_drafts: bool,
}

impl Restorer {
    pub(super) fn new(forms: Vec<Form>, answer: Option<answer::Reader>, is_watched: bool) -> Restorer {
        Restorer { forms, answer, open: None, writes_drafts: is_watched }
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
            (ModelEvent::Draft(_), _) => {
                self.writes_drafts = false;
                return restored.push(self.described(event));
            }
            (ModelEvent::ToolInput(piece), Some((_, _, input))) => {
                input.push(piece);
                return self.draft(piece, restored);
            }
            (
                ModelEvent::BlockStart(_) | ModelEvent::BlockStop | ModelEvent::MessageStop { .. },
                Some((form, _, input)),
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
            self.open = form.map(|form| (form.clone(), call.id.clone(), StreamedInput::default()));
            // Ahead of its block, so that it is known from the start to be a drafted call.
            self.draft(&Text::default(), restored);
        }
        restored.push(event);
    }

    fn draft(&self, piece: &Text, restored: &mut Vec<ModelEvent>) {
        if let Some((form, id, _)) = self.open.as_ref().filter(|_| self.writes_drafts) {
            restored.push(self.described(ModelEvent::draft(id, &form.tool, piece)));
        }
    }

    /// A draft is the model's own text, so it says how that differs from the tool's input.
    fn described(&self, event: ModelEvent) -> ModelEvent {
        let ModelEvent::Draft(draft) = &event else { return event };
        let Some(form) = self.forms.iter().find(|form| form.tool.is(draft["name"].tag())) else { return event };
        ModelEvent::Draft(draft.merged(&object! { "wrapper": form.wrapper, "hasNulls": form.has_nulls }))
    }
}
