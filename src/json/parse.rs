//! A strict JSON parser: what it accepts, `JSON.parse` accepts too, so slices of the source can be passed on as they are.

use std::rc::Rc;

use super::scan::plain_run;
use super::{Json, Text};

/// The parser recurses, and a stack overflow in wasm cannot be caught.
pub const MAX_DEPTH: usize = 128;

/// How deep in a list of messages a user's own JSON can start.
const ENVELOPE_DEPTH: usize = 7;

#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(test, derive(Debug))]
pub enum JsonError {
    Malformed { at: usize },
    TooDeep,
}

impl Json {
    pub fn parse(source: &str) -> Result<Json, JsonError> {
        parse(&Rc::new(source.to_owned()), MAX_DEPTH)
    }

    /// Parses a structure of our own, in which users' JSON may still be [`MAX_DEPTH`] deep.
    pub fn parse_envelope(source: impl Into<String>) -> Result<Json, JsonError> {
        parse(&Rc::new(source.into()), MAX_DEPTH + ENVELOPE_DEPTH)
    }
}

pub(super) fn parse(buffer: &Rc<String>, max_depth: usize) -> Result<Json, JsonError> {
    let mut parser = Parser::new(buffer);
    match parser.value(max_depth) {
        Some(value) if parser.peek().is_none() => Ok(value),
        _ if parser.too_deep => Err(JsonError::TooDeep),
        _ => Err(JsonError::Malformed { at: parser.at }),
    }
}

pub(super) struct Parser<'a> {
    buffer: &'a Rc<String>,
    pub bytes: &'a [u8],
    pub at: usize,
    // The children of all open containers, so that each container is allocated once, at its final size.
    items: Vec<Json>,
    members: Vec<(Text, Json)>,
    too_deep: bool,
}

impl Parser<'_> {
    pub fn new(buffer: &Rc<String>) -> Parser<'_> {
        Parser { buffer, bytes: buffer.as_bytes(), at: 0, items: Vec::new(), members: Vec::new(), too_deep: false }
    }

    fn value(&mut self, depth_left: usize) -> Option<Json> {
        match self.peek()? {
            b'"' => self.string().map(Json::String),
            b'{' | b'[' if depth_left == 0 => {
                self.too_deep = true;
                None
            }
            b'{' => self.object(depth_left - 1),
            b'[' => self.array(depth_left - 1),
            b't' => self.word(b"true", Json::Bool(true)),
            b'f' => self.word(b"false", Json::Bool(false)),
            b'n' => self.word(b"null", Json::Null),
            _ => self.number().map(Json::Number),
        }
    }

    fn object(&mut self, depth_left: usize) -> Option<Json> {
        let first = self.members.len();
        self.at += 1;
        while !self.token(b'}') {
            if self.members.len() > first && !self.token(b',') || self.peek()? != b'"' {
                return None;
            }
            let key = self.string()?;
            if !self.token(b':') {
                return None;
            }
            let value = self.value(depth_left)?;
            self.members.push((key, value));
        }
        Some(Json::Object(self.members.drain(first..).collect()))
    }

    fn array(&mut self, depth_left: usize) -> Option<Json> {
        let first = self.items.len();
        self.at += 1;
        while !self.token(b']') {
            if self.items.len() > first && !self.token(b',') {
                return None;
            }
            let item = self.value(depth_left)?;
            self.items.push(item);
        }
        Some(Json::Array(self.items.drain(first..).collect()))
    }

    pub fn string(&mut self) -> Option<Text> {
        self.byte(b'"').then_some(())?;
        let start = self.at;
        let mut rest = self.bytes.get(start..)?;
        loop {
            rest = match rest.get(plain_run(rest)..)? {
                [b'"', rest @ ..] => {
                    self.at = self.bytes.len() - rest.len();
                    return Some(Text::slice(self.buffer, start, self.at - 1));
                }
                [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', rest @ ..] => rest,
                [b'\\', b'u', a, b, c, d, rest @ ..] if [a, b, c, d].into_iter().all(u8::is_ascii_hexdigit) => rest,
                rest => {
                    self.at = self.bytes.len() - rest.len();
                    return None;
                }
            };
        }
    }

    pub fn number(&mut self) -> Option<Text> {
        let start = self.at;
        self.byte(b'-');
        if !self.byte(b'0') {
            self.digits()?;
        }
        if self.byte(b'.') {
            self.digits()?;
        }
        if self.byte(b'e') || self.byte(b'E') {
            let _signed = self.byte(b'+') || self.byte(b'-');
            self.digits()?;
        }
        Some(Text::slice(self.buffer, start, self.at))
    }

    fn digits(&mut self) -> Option<()> {
        let start = self.at;
        while let Some(b'0'..=b'9') = self.bytes.get(self.at) {
            self.at += 1;
        }
        (self.at > start).then_some(())
    }

    fn word(&mut self, word: &[u8], value: Json) -> Option<Json> {
        word.iter().all(|byte| self.byte(*byte)).then_some(value)
    }

    /// The next byte that is not white space.
    #[inline(always)]
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.bytes.get(self.at)? {
                b' ' | b'\n' | b'\r' | b'\t' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    #[inline(always)]
    fn token(&mut self, expected: u8) -> bool {
        self.peek() == Some(expected) && self.byte(expected)
    }

    #[inline(always)]
    fn byte(&mut self, expected: u8) -> bool {
        let found = self.bytes.get(self.at) == Some(&expected);
        self.at += usize::from(found);
        found
    }
}
