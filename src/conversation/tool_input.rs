//! A tool call's input, from servers that do not simply stream its JSON once.

use std::borrow::Cow;

use crate::json::{Json, JsonError, Text, TextBuffer};

/// A piece of input as JSON text. Some servers send the object itself.
pub fn piece(json: &Json) -> Option<Text> {
    if json.is_object() { Some(json.stringify().into()) } else { json.filled() }
}

/// A call's input so far. Pieces are copied as they come, since each would keep its whole frame.
#[derive(Clone, Default)]
pub struct StreamedInput {
    joined: TextBuffer,
    ends: Vec<usize>,
}

impl StreamedInput {
    pub fn push(&mut self, piece: &Text) {
        self.joined.push(piece);
        self.ends.push(self.joined.end());
    }

    pub fn text(&self) -> Text {
        self.joined.text()
    }

    /// Pieces that are JSON as they stand are never read in another way.
    pub fn parse(&self) -> Result<Json, JsonError> {
        let parsed = Json::parse(&self.text().decode());
        let Err(error @ JsonError::Malformed { .. }) = parsed else { return parsed };
        let (mut statements, mut start) = (Statements::default(), 0);
        for &end in &self.ends {
            statements.push(&self.joined.part(start..end));
            start = end;
        }
        statements.value().cloned().ok_or(error)
    }
}

/// Follows the pieces of an input that may be stated more than once: with each piece holding all before it, again as a
/// whole, or beside a `{}` that stands in for it.
#[derive(Default)]
pub struct Statements {
    /// The object that is being written.
    open: String,
    depth: usize,
    in_string: bool,
    after_backslash: bool,
    /// What the finished objects say.
    value: Json,
    /// They disagree, or something else stands among them.
    is_spoilt: bool,
}

impl Statements {
    pub fn of(pieces: &[Text]) -> Statements {
        let mut statements = Statements::default();
        pieces.iter().for_each(|piece| statements.push(piece));
        statements
    }

    pub fn push(&mut self, piece: &Text) {
        let piece = piece.decode();
        if piece.trim_start().starts_with(&self.open) {
            self.open.clear();
            (self.depth, self.in_string, self.after_backslash) = (0, false, false);
        }
        // Most pieces of a long input lie within one of its strings: with nothing to decode, they hold no quote.
        if self.in_string && !self.after_backslash && matches!(piece, Cow::Borrowed(_)) {
            return self.open.push_str(&piece);
        }
        for character in piece.chars() {
            if self.depth == 0 && character != '{' {
                self.is_spoilt |= !character.is_ascii_whitespace();
                continue;
            }
            self.open.push(character);
            match character {
                _ if std::mem::take(&mut self.after_backslash) => {}
                '\\' => self.after_backslash = true,
                '"' => self.in_string = !self.in_string,
                '{' if !self.in_string => self.depth += 1,
                '}' if !self.in_string => self.depth -= 1,
                _ => {}
            }
            if self.depth == 0 {
                self.close();
            }
        }
    }

    /// Whether an object has been finished, and no other begun.
    pub fn is_closed(&self) -> bool {
        self.depth == 0 && (self.value.is_present() || self.is_spoilt)
    }

    /// The one input that all the statements agree on.
    pub fn value(&self) -> Option<&Json> {
        (self.is_closed() && !self.is_spoilt).then_some(&self.value)
    }

    fn close(&mut self) {
        match Json::parse(&std::mem::take(&mut self.open)) {
            Ok(value) if self.value.members().is_empty() => self.value = value,
            Ok(value) if value.members().is_empty() || value == self.value => {}
            _ => self.is_spoilt = true,
        }
    }
}
