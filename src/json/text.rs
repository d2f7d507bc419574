//! Strings that stay in their JSON form.

use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;

use super::scan::{plain_run, unescaped_run, utf16_len};

/// A string as it stands between the quotes in JSON, sharing the buffer that it was parsed from. Clones are cheap.
#[derive(Clone)]
pub struct Text(Source);

#[derive(Clone)]
enum Source {
    Literal(&'static str),
    // Not `Rc<str>`, which is a word wider: every move of a `Json` would take more code.
    Slice { buffer: Rc<String>, start: usize, end: usize },
}

impl Text {
    /// For a name in the source code, which has nothing to escape.
    pub const fn literal(plain: &'static str) -> Text {
        Text(Source::Literal(plain))
    }

    #[inline]
    pub(super) fn slice(buffer: &Rc<String>, start: usize, end: usize) -> Text {
        Text(Source::Slice { buffer: Rc::clone(buffer), start, end })
    }

    fn from_escaped(escaped: String) -> Text {
        Text(Source::Slice { start: 0, end: escaped.len(), buffer: Rc::new(escaped) })
    }

    /// The string with its escapes, which is the string itself for names, ids and base64.
    pub fn escaped(&self) -> &str {
        match &self.0 {
            Source::Literal(plain) => plain,
            Source::Slice { buffer, start, end } => buffer.get(*start..*end).unwrap_or_default(),
        }
    }

    /// Whether this is the given name, which has nothing to escape.
    pub fn is(&self, name: &str) -> bool {
        match &self.0 {
            Source::Literal(plain) => *plain == name,
            Source::Slice { buffer, start, end } => buffer.as_bytes().get(*start..*end) == Some(name.as_bytes()),
        }
    }

    /// Where it starts and ends in what it was parsed from.
    #[inline(always)]
    pub(super) fn place(&self) -> Option<(usize, usize)> {
        let Source::Slice { start, end, .. } = self.0 else { return None };
        Some((start, end))
    }

    #[inline(always)]
    pub(super) fn escaped_len(&self) -> usize {
        match &self.0 {
            Source::Literal(plain) => plain.len(),
            Source::Slice { start, end, .. } => end - start,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.escaped_len() == 0
    }

    /// Empty, or only white space.
    pub fn is_blank(&self) -> bool {
        match self.escaped().trim_start().bytes().next() {
            Some(b'\\') => self.decode().trim_start().is_empty(),
            first => first.is_none(),
        }
    }

    /// The length that JavaScript reports.
    pub fn utf16_len(&self) -> usize {
        let mut rest = self.escaped();
        let mut length = utf16_len(rest);
        while let Some((_, escape)) = split_at_escape(rest) {
            // Each escape is one unit, be it a character or half of one.
            let taken = if escape.as_bytes().first() == Some(&b'u') { 5 } else { 1 };
            length -= taken;
            rest = escape.get(taken..).unwrap_or_default();
        }
        length
    }

    /// The string itself, with U+FFFD for each lone surrogate.
    pub fn decode(&self) -> Cow<'_, str> {
        let mut rest = self.escaped();
        if split_at_escape(rest).is_none() {
            return Cow::Borrowed(rest);
        }
        let mut out = String::with_capacity(rest.len());
        while let Some((plain, escape)) = split_at_escape(rest) {
            let (character, length) = unescape(escape);
            out.push_str(plain);
            out.push(character);
            rest = escape.get(length..).unwrap_or_default();
        }
        out.push_str(rest);
        Cow::Owned(out)
    }

    /// Writes the string in quotes, as it is.
    pub fn write(&self, out: &mut String) {
        out.push('"');
        out.push_str(self.escaped());
        out.push('"');
    }

    pub(super) fn write_well_formed(&self, out: &mut String) {
        let mut rest = self.escaped().as_bytes();
        while let Some([_backslash, escape @ ..]) = rest.get(unescaped_run(rest)..) {
            rest = match escape {
                [b'u', b'd' | b'D', ..] => return Text::from(&*self.decode()).write(out),
                [_, rest @ ..] => rest,
                [] => break,
            };
        }
        self.write(out);
    }
}

/// What is before the first backslash, and what is after it.
fn split_at_escape(escaped: &str) -> Option<(&str, &str)> {
    let at = unescaped_run(escaped.as_bytes());
    Some((escaped.get(..at)?, escaped.get(at + 1..)?))
}

/// Reads what follows a backslash, giving the character and the bytes that it took.
fn unescape(escape: &str) -> (char, usize) {
    let unit = |at: usize| escape.get(at..at + 4).and_then(|hex| u16::from_str_radix(hex, 16).ok());
    match escape.bytes().next().unwrap_or(b'\\') {
        b'b' => ('\u{8}', 1),
        b'f' => ('\u{c}', 1),
        b'n' => ('\n', 1),
        b'r' => ('\r', 1),
        b't' => ('\t', 1),
        b'u' => {
            let second = unit(7).filter(|_| escape.get(5..7) == Some("\\u"));
            match char::decode_utf16(unit(1).into_iter().chain(second)).next() {
                Some(Ok(character)) => (character, character.len_utf16() * 6 - 1),
                _ => (char::REPLACEMENT_CHARACTER, 5),
            }
        }
        itself => (char::from(itself), 1),
    }
}

impl From<&str> for Text {
    fn from(plain: &str) -> Text {
        let mut escaped = String::with_capacity(plain.len());
        let mut rest = plain;
        while let Some((run, special)) = rest.split_at_checked(plain_run(rest.as_bytes())) {
            escaped.push_str(run);
            match special.bytes().next() {
                None => break,
                Some(b'"') => escaped.push_str("\\\""),
                Some(b'\\') => escaped.push_str("\\\\"),
                Some(b'\n') => escaped.push_str("\\n"),
                Some(b'\r') => escaped.push_str("\\r"),
                Some(b'\t') => escaped.push_str("\\t"),
                Some(control) => escaped.push_str(&format!("\\u{control:04x}")),
            }
            rest = special.get(1..).unwrap_or_default();
        }
        Text::from_escaped(escaped)
    }
}

impl From<String> for Text {
    fn from(plain: String) -> Text {
        Text::from(plain.as_str())
    }
}

impl Default for Text {
    fn default() -> Text {
        Text::literal("")
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Text) -> bool {
        self.decode() == other.decode()
    }
}

#[cfg(test)]
impl std::fmt::Debug for Text {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.decode().fmt(formatter)
    }
}

/// Joins pieces of text without decoding them, so a surrogate pair that was split between two deltas becomes whole.
#[derive(Clone, Default)]
pub struct TextBuffer(String);

impl TextBuffer {
    pub fn push(&mut self, text: &Text) {
        self.0.push_str(text.escaped());
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Where the next piece will start, for [`TextBuffer::part`].
    pub fn end(&self) -> usize {
        self.0.len()
    }

    pub fn part(&self, range: Range<usize>) -> Text {
        Text::from_escaped(self.0.get(range).unwrap_or_default().to_owned())
    }

    /// The text so far.
    pub fn text(&self) -> Text {
        Text::from_escaped(self.0.clone())
    }
}
