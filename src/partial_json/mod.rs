//! Reads JSON that is still arriving, and says how each piece changes its value.
//!
//! The caller keeps the state, which is a short string. So there is nothing to free, and a panic elsewhere loses nothing.

use crate::json::{Json, MAX_DEPTH};

/// An unfinished number is read again with each piece, so its length has to be bounded for the work to be linear.
const LONGEST_NUMBER: usize = 400;

// The state is a stack of what is expected next. It is empty once the value has ended, or has proved not to be JSON.
const VALUE: char = 'v';
const REST_OF_STRING: char = 's';
const FIRST_ITEM: char = 'a';
const NEXT_ITEM: char = 'b';
const FIRST_MEMBER: char = 'c';
const NEXT_MEMBER: char = 'd';
const KEY: char = 'e';
const COLON: char = 'f';

pub struct Scan {
    /// A JSON array. `[value]` adds a number or a literal, or opens an empty string, array or object. `1` opens a key,
    /// a string adds to the open key or string, and `0` closes an array or object.
    pub changes: String,
    pub state: String,
    /// How many UTF-16 units at the end of the text mean nothing yet, and have to come again with the next piece.
    pub unread: usize,
}

/// Reads the next piece. The first has no `state`. What is not JSON, or is nested too deep, ends the changes for good.
pub fn scan(state: Option<String>, text: &str) -> Scan {
    let state = state.unwrap_or_else(|| VALUE.into());
    let mut scan = Scan { changes: "[".into(), state, unread: 0 };
    // This is what the first half of a surrogate pair has become on its way here.
    let mut rest = text.strip_suffix(char::REPLACEMENT_CHARACTER).unwrap_or(text);
    let half_pair = usize::from(rest.len() < text.len());
    while !rest.is_empty() && scan.unread == 0 {
        rest = scan.step(rest).and_then(|taken| rest.get(taken..)).unwrap_or_else(|| {
            scan.state.clear();
            ""
        });
    }
    scan.unread += half_pair;
    scan.changes.push(']');
    scan
}

impl Scan {
    /// Gives the number of bytes that it has taken, or `None` if no more can be.
    fn step(&mut self, text: &str) -> Option<usize> {
        let (then, change): (&[char], _) = match (self.state.pop()?, *text.as_bytes().first()?) {
            (REST_OF_STRING, _) => return self.string(text),
            (expected, b' ' | b'\t' | b'\n' | b'\r') => (&[expected], ""),
            (FIRST_ITEM | NEXT_ITEM, b']') | (FIRST_MEMBER | NEXT_MEMBER, b'}') => (&[], "0"),
            (FIRST_ITEM, _) => {
                self.expect(&[NEXT_ITEM, VALUE]);
                return Some(0);
            }
            (NEXT_ITEM, b',') => (&[NEXT_ITEM, VALUE], ""),
            (FIRST_MEMBER | KEY, b'"') => (&[NEXT_MEMBER, COLON, REST_OF_STRING], "1"),
            (NEXT_MEMBER, b',') => (&[KEY], ""),
            (COLON, b':') => (&[VALUE], ""),
            (VALUE, b'"') => (&[REST_OF_STRING], "[\"\"]"),
            (VALUE, b'[') if self.state.len() < MAX_DEPTH => (&[FIRST_ITEM], "[[]]"),
            (VALUE, b'{') if self.state.len() < MAX_DEPTH => (&[FIRST_MEMBER], "[{}]"),
            (VALUE, _) => return self.scalar(text),
            _ => return None,
        };
        self.expect(then);
        self.write("", change, "");
        Some(1)
    }

    /// A number or a literal is added only once something follows it: `1` may be the start of `1000`.
    fn scalar(&mut self, text: &str) -> Option<usize> {
        let length = text.bytes().take_while(|byte| matches!(byte, b'+' | b'-'..=b'9' | b'E' | b'a'..=b'z')).count();
        let token = text.get(..length).filter(|_| length <= LONGEST_NUMBER)?;
        if length == text.len() {
            self.unread = length;
            self.expect(&[VALUE]);
        } else {
            Json::parse(token).ok()?;
            self.write("[", token, "]");
        }
        Some(length)
    }

    /// Passes on a string's whole characters, with their escapes as they are.
    fn string(&mut self, text: &str) -> Option<usize> {
        let (mut at, mut whole) = (0, 0);
        let taken = loop {
            let (length, is_half) = match text.as_bytes().get(at..)? {
                [b'"', ..] => {
                    whole = at;
                    break Some(at + 1);
                }
                [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => (2, false),
                [b'\\', b'u', digits @ ..] if !digits.iter().take(4).all(u8::is_ascii_hexdigit) => break None,
                [b'\\', b'u', first, second, _, _, ..] => (6, matches!((first | 32, second | 32), (b'd', b'8'..=b'b'))),
                [] | [b'\\'] | [b'\\', b'u', ..] => {
                    self.unread = text.len() - whole;
                    self.expect(&[REST_OF_STRING]);
                    break Some(text.len());
                }
                [b'\\' | ..b' ', ..] => break None,
                _ => (1, false),
            };
            whole = if is_half { at } else { at + length };
            at += length;
        };
        self.write("\"", text.get(..whole)?, "\"");
        taken
    }

    fn expect(&mut self, symbols: &[char]) {
        for symbol in symbols {
            self.state.push(*symbol);
        }
    }

    fn write(&mut self, before: &str, change: &str, after: &str) {
        if !change.is_empty() {
            let separator = if self.changes.len() > 1 { "," } else { "" };
            for part in [separator, before, change, after] {
                self.changes.push_str(part);
            }
        }
    }
}
