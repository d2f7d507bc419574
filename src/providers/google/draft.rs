//! Writes the pieces of a call's arguments as JSON text while they come, for someone who watches.
//!
//! It takes them to be in the order of the document. The call itself is put together without that hope.

use crate::json::{Json, MAX_DEPTH, Text};

use super::partial_args::{Step, next_step};

#[derive(Default)]
pub struct Draft {
    /// Where the latest value is.
    path: Vec<Step>,
    is_in_string: bool,
}

impl Draft {
    /// The text that this piece adds.
    pub fn add(&mut self, piece: &Json) -> Option<Text> {
        let path = read_path(&piece["jsonPath"].decoded())?;
        let string = piece["stringValue"].text();
        let mut out = String::new();
        if path != self.path {
            self.move_to(path, &mut out);
            self.is_in_string = string.is_some();
            match string {
                Some(_) => out.push('"'),
                // The space says that a number has ended.
                None => {
                    piece["numberValue"].or(&piece["boolValue"]).or(&Json::Null).write(&mut out);
                    out.push(' ');
                }
            }
        }
        out.push_str(string.as_ref().filter(|_| self.is_in_string).map_or("", Text::escaped));
        Some(out.into())
    }

    /// Closes what the path leaves, and opens what it enters.
    fn move_to(&mut self, path: Vec<Step>, out: &mut String) {
        let shared = self.path.iter().zip(&path).take_while(|(old, new)| old == new).count();
        if self.is_in_string {
            out.push('"');
        }
        for step in self.path.iter().skip(shared + 1).rev() {
            out.push(if matches!(step, Step::Key(_)) { '}' } else { ']' });
        }
        for (depth, step) in path.iter().enumerate().skip(shared) {
            out.push(match step {
                _ if depth == shared && !self.path.is_empty() => ',',
                Step::Key(_) => '{',
                Step::Index(_) => '[',
            });
            if let Step::Key(key) = step {
                Text::from(key.as_str()).write(out);
                out.push(':');
            }
        }
        self.path = path;
    }
}

fn read_path(path: &str) -> Option<Vec<Step>> {
    let (mut rest, mut steps) = (path.strip_prefix('$')?, Vec::new());
    while !rest.is_empty() {
        steps.push(next_step(&mut rest).filter(|_| steps.len() < MAX_DEPTH)?);
    }
    Some(steps)
}
