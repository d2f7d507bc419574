//! The bytes of media, which as a rule stay outside wasm memory: that never shrinks, and each copy holds up the page.
//!
//! A request's text has a reference in their place, which is swapped for them as it is sent. A reference stands between
//! two raw control characters. JSON allows none, so the parser refuses them and [`Text`] escapes them, and no text from
//! a user, a model or a tool can pass for one.

use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;

use crate::json::{Json, Text, TextBuffer, ToJson};

const MARK: &str = "\u{1}";

/// With fewer bytes, a medium costs less to copy than to refer to.
const SMALLEST_HELD: usize = 3 << 10;

/// Where a history's media are.
pub trait MediaStore {
    fn count(&self) -> usize;

    /// The base64 of some of a medium's bytes.
    fn read(&self, index: usize, bytes: Range<usize>) -> String;
}

#[derive(Clone)]
pub enum Base64 {
    Here(Text),
    /// Without a place, only its length is known, which is all that a check or an estimate needs.
    Held {
        bytes: usize,
        place: Option<(Rc<dyn MediaStore>, usize)>,
    },
}

impl Base64 {
    /// Reads base64 text, or the number of bytes that are held.
    pub(super) fn from_json(json: &Json) -> Option<Base64> {
        json.text().map(Base64::Here).or_else(|| Some(Base64::Held { bytes: json.count()? as usize, place: None }))
    }

    /// Says where held bytes are, and whether these were such.
    pub(super) fn locate(&mut self, store: &Rc<dyn MediaStore>, index: usize) -> bool {
        match self {
            Base64::Here(_) => return false,
            Base64::Held { bytes, .. } if *bytes < SMALLEST_HELD => {
                *self = store.read(index, 0..*bytes).as_str().into()
            }
            Base64::Held { place, .. } => *place = Some((Rc::clone(store), index)),
        }
        true
    }

    /// Its place in the store.
    pub fn index(&self) -> Option<usize> {
        if let Base64::Held { place: Some((_, index)), .. } = self { Some(*index) } else { None }
    }

    pub fn digit_count(&self) -> usize {
        match self {
            Base64::Here(text) => text.escaped().len(),
            Base64::Held { bytes, .. } => bytes.div_ceil(3) * 4,
        }
    }

    pub fn byte_count(&self) -> usize {
        match self {
            Base64::Here(text) => text.escaped().trim_end_matches('=').len() * 3 / 4,
            Base64::Held { bytes, .. } => *bytes,
        }
    }

    /// Whole groups of four digits, if it has them all.
    pub fn digits(&self, range: Range<usize>) -> Option<Cow<'_, str>> {
        match self {
            Base64::Here(text) => text.escaped().get(range).map(Cow::Borrowed),
            Base64::Held { place, .. } => {
                let (store, index) = place.as_ref().filter(|_| range.end <= self.digit_count())?;
                Some(store.read(*index, range.start / 4 * 3..range.end / 4 * 3).into())
            }
        }
    }

    /// Brings all of it in, as only a text file needs.
    pub fn all_digits(&self) -> Cow<'_, str> {
        match self {
            Base64::Here(text) => text.decode(),
            Base64::Held { .. } => self.digits(0..self.digit_count()).unwrap_or_default(),
        }
    }

    /// A text that starts and ends with the same `count` digits, which is at most 1,024.
    pub fn ends(&self, count: usize) -> Text {
        let digits = |start: usize| self.digits(start..start + count).unwrap_or_default();
        match self {
            Base64::Here(text) => text.clone(),
            Base64::Held { .. } => [digits(0), digits(self.digit_count().saturating_sub(count))].concat().into(),
        }
    }

    /// What stands for it in a request: the digits, or a [`Reference`].
    pub fn text(&self) -> Text {
        if let Base64::Here(text) = self {
            return text.clone();
        }
        let (index, start) = (self.index().unwrap_or_default(), self.digits(0..8).unwrap_or_default());
        let mut reference = TextBuffer::default();
        reference.push(&Text::literal(MARK));
        reference.push(&format!("{index} {} {start}", self.digit_count()).into());
        reference.push(&Text::literal(MARK));
        reference.text()
    }
}

/// What a request's text says of a held medium.
pub struct Reference<'a> {
    pub index: usize,
    pub digit_count: usize,
    /// Enough digits to tell its format.
    pub start: &'a str,
}

impl Reference<'_> {
    /// The text before the first reference, that reference, and the text after it.
    pub fn find(text: &str) -> Option<(&str, Reference<'_>, &str)> {
        let mark = MARK.chars().next()?;
        let (before, rest) = text.split_once(mark)?;
        let (reference, after) = rest.split_once(mark)?;
        let (index, rest) = reference.split_once(' ')?;
        let (digit_count, start) = rest.split_once(' ')?;
        Some((before, Reference { index: index.parse().ok()?, digit_count: digit_count.parse().ok()?, start }, after))
    }
}

impl From<&str> for Base64 {
    fn from(digits: &str) -> Base64 {
        Base64::Here(digits.into())
    }
}

impl ToJson for Base64 {
    fn to_json(&self) -> Json {
        Json::String(self.text())
    }
}

#[cfg(test)]
impl PartialEq for Base64 {
    fn eq(&self, other: &Base64) -> bool {
        self.text() == other.text()
    }
}

#[cfg(test)]
impl std::fmt::Debug for Base64 {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.text().fmt(formatter)
    }
}
