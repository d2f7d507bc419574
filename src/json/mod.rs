//! JSON that passes through unchanged.
//!
//! Nearly all that the runtime reads, it writes again: history into a request, a delta into an event. So a parsed value
//! keeps its key order, and its strings and numbers stay slices of the source, never decoded unless someone asks.
//! That also spares the download a float parser, a float printer and a deserializer for each type.

mod parse;
mod scan;
mod series;
#[cfg(test)]
mod tests;
mod text;

use std::ops::Index;
use std::rc::Rc;

pub use parse::{JsonError, MAX_DEPTH};
pub use scan::{line_length, utf16_len};
pub use series::Series;
pub use text::{Text, TextBuffer};

/// An immutable JSON value. Clones are cheap.
#[derive(Clone, Default, PartialEq)]
#[cfg_attr(test, derive(Debug))]
pub enum Json {
    /// JavaScript's `undefined`: what a missing member reads as, and what [`object!`](crate::object) leaves out.
    #[default]
    Absent,
    Null,
    Bool(bool),
    Number(Text),
    String(Text),
    Array(Rc<[Json]>),
    Object(Rc<[(Text, Json)]>),
    /// Some of an array's items, as JSON text with commas between them. They can only be written again.
    Written(Text),
}

/// Builds a [`Json`] object from anything that is [`ToJson`], leaving out members that are `None` or absent.
#[macro_export]
macro_rules! object {
    ($($key:literal: $value:expr),* $(,)?) => {
        $crate::json::Json::object(concat!($($key, " "),*), &[$(&$value),*])
    };
}

impl Json {
    /// For [`object!`](crate::object). `keys` has a space between names: one string is less code than a list of them.
    #[inline(never)]
    pub fn object(mut keys: &'static str, values: &[&dyn ToJson]) -> Json {
        let mut members = Vec::with_capacity(values.len());
        for value in values {
            let length = keys.bytes().take_while(|byte| *byte != b' ').count();
            match value.to_json() {
                Json::Absent => {}
                value => members.push((Text::literal(keys.get(..length).unwrap_or_default()), value)),
            }
            keys = keys.get(length + 1..).unwrap_or_default();
        }
        Json::Object(members.into())
    }

    /// Absent or null, which providers use interchangeably.
    pub fn is_missing(&self) -> bool {
        matches!(self, Json::Absent | Json::Null)
    }

    pub fn is_present(&self) -> bool {
        !self.is_missing()
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Json::Bool(true))
    }

    pub fn is_false(&self) -> bool {
        matches!(self, Json::Bool(false))
    }

    pub fn is_object(&self) -> bool {
        matches!(self, Json::Object(_))
    }

    /// This value, or `other` where it is missing.
    pub fn or<'a>(&'a self, other: &'a Json) -> &'a Json {
        if self.is_missing() { other } else { self }
    }

    /// This value, or absent where it is null or an empty string, array or object.
    pub fn unless_empty(&self) -> Json {
        match self {
            Json::Null => Json::Absent,
            Json::String(text) if text.is_empty() => Json::Absent,
            Json::Array(items) if items.is_empty() => Json::Absent,
            Json::Object(members) if members.is_empty() => Json::Absent,
            _ => self.clone(),
        }
    }

    /// The string, if this is one.
    pub fn text(&self) -> Option<Text> {
        match self {
            Json::String(text) => Some(text.clone()),
            _ => None,
        }
    }

    /// The string, if this is one and is not empty.
    pub fn filled(&self) -> Option<Text> {
        self.text().filter(|text| !text.is_empty())
    }

    /// The string decoded; empty for any other value.
    pub fn decoded(&self) -> String {
        self.text().map(|text| text.decode().into_owned()).unwrap_or_default()
    }

    /// A string or number as it was written, to `match` on names and codes; empty for any other value.
    pub fn tag(&self) -> &str {
        match self {
            Json::String(text) | Json::Number(text) => text.escaped(),
            _ => "",
        }
    }

    /// The whole part of a number that is not negative and has no exponent.
    pub fn count(&self) -> Option<u64> {
        match self {
            Json::Number(digits) => scaled_decimal(digits.escaped(), 1),
            _ => None,
        }
    }

    /// An array's items; none for any other value.
    pub fn items(&self) -> &[Json] {
        match self {
            Json::Array(items) => items,
            _ => &[],
        }
    }

    pub fn first(&self) -> &Json {
        self.items().first().unwrap_or(&Json::Absent)
    }

    /// An object's members, in order; none for any other value.
    pub fn members(&self) -> &[(Text, Json)] {
        match self {
            Json::Object(members) => members,
            _ => &[],
        }
    }

    /// This object with the members of `other`, which win. A member keeps its place.
    pub fn merged(&self, other: &Json) -> Json {
        let mut members = self.members().to_vec();
        for (key, value) in other.members() {
            match members.iter_mut().find(|(known, _)| known == key) {
                Some((_, known)) => *known = value.clone(),
                None => members.push((key.clone(), value.clone())),
            }
        }
        Json::Object(members.into())
    }

    /// This object with one member set.
    pub fn with(&self, key: &str, value: &dyn ToJson) -> Json {
        match value.to_json() {
            Json::Absent => self.without(&[key]),
            value => self.merged(&Json::Object(Rc::new([(Text::from(key), value)]))),
        }
    }

    pub fn without(&self, keys: &[&str]) -> Json {
        let mut members = self.members().to_vec();
        members.retain(|(key, _)| !keys.contains(&key.escaped()));
        Json::Object(members.into())
    }

    /// The value as JSON text, with lone surrogates replaced: some providers refuse them.
    pub fn stringify(&self) -> String {
        let mut out = String::new();
        self.write(&mut out);
        out
    }

    /// Items that have been written to `buffer`, each followed by a comma.
    pub fn written(buffer: &Rc<String>) -> Json {
        buffer.len().checked_sub(1).map_or(Json::Absent, |end| Json::Written(Text::slice(buffer, 0, end)))
    }

    pub fn write(&self, out: &mut String) {
        match self {
            Json::Absent | Json::Null => out.push_str("null"),
            Json::Bool(value) => out.push_str(if *value { "true" } else { "false" }),
            Json::Number(digits) => out.push_str(digits.escaped()),
            Json::Written(items) => {
                // With room for what follows, which would otherwise have it all copied again.
                out.reserve(items.escaped_len() + items.escaped_len() / 8);
                out.push_str(items.escaped());
            }
            Json::String(text) => text.write_well_formed(out),
            Json::Array(items) => {
                out.push('[');
                for (index, item) in items.iter().enumerate() {
                    if index > 0 {
                        out.push(',');
                    }
                    item.write(out);
                }
                out.push(']');
            }
            Json::Object(members) => {
                out.push('{');
                for (index, (key, value)) in members.iter().enumerate() {
                    if index > 0 {
                        out.push(',');
                    }
                    key.write_well_formed(out);
                    out.push(':');
                    value.write(out);
                }
                out.push('}');
            }
        }
    }
}

/// Reads a plain decimal such as `4.77` and multiplies it by `scale`, rounding down and saturating.
pub fn scaled_decimal(digits: &str, scale: u64) -> Option<u64> {
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if whole.is_empty() || !whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let value = |digit: u8| u64::from(digit - b'0');
    let whole = whole.bytes().fold(0u64, |sum, digit| sum.saturating_mul(10).saturating_add(value(digit)));
    let fraction = fraction.bytes().rev().fold(0, |sum, digit| (sum + value(digit) * scale) / 10);
    Some(whole.saturating_mul(scale).saturating_add(fraction))
}

impl Index<&str> for Json {
    type Output = Json;

    /// A member, or [`Json::Absent`], so that paths need no checks along the way.
    fn index(&self, key: &str) -> &Json {
        // The last of two members with one name wins, as in `JSON.parse`.
        let Json::Object(members) = self else { return &Json::Absent };
        let mut members = &**members;
        while let [earlier @ .., (name, value)] = members {
            if name.escaped_len() == key.len() && name.is(key) {
                return value;
            }
            members = earlier;
        }
        &Json::Absent
    }
}

impl FromIterator<Json> for Json {
    fn from_iter<I: IntoIterator<Item = Json>>(items: I) -> Json {
        let mut present = Vec::new();
        for item in items {
            item.add_to(&mut present);
        }
        Json::array(present)
    }
}

/// The parts of `from_iter` that need not be generic, so that each `collect` in the crate shares one copy.
impl Json {
    #[inline(never)]
    fn add_to(self, items: &mut Vec<Json>) {
        if !matches!(self, Json::Absent) {
            items.push(self);
        }
    }

    #[inline(never)]
    fn array(items: Vec<Json>) -> Json {
        Json::Array(items.into())
    }
}

pub trait ToJson {
    fn to_json(&self) -> Json;
}

impl ToJson for Json {
    fn to_json(&self) -> Json {
        self.clone()
    }
}

impl ToJson for Text {
    fn to_json(&self) -> Json {
        Json::String(self.clone())
    }
}

impl ToJson for &str {
    fn to_json(&self) -> Json {
        Json::String(Text::from(*self))
    }
}

impl ToJson for String {
    fn to_json(&self) -> Json {
        self.as_str().to_json()
    }
}

impl ToJson for bool {
    fn to_json(&self) -> Json {
        Json::Bool(*self)
    }
}

impl ToJson for u64 {
    fn to_json(&self) -> Json {
        Json::Number(Text::from(self.to_string().as_str()))
    }
}

impl ToJson for usize {
    fn to_json(&self) -> Json {
        (*self as u64).to_json()
    }
}

impl<T: ToJson> ToJson for &T {
    fn to_json(&self) -> Json {
        T::to_json(self)
    }
}

impl<T: ToJson> ToJson for Option<T> {
    fn to_json(&self) -> Json {
        self.as_ref().map_or(Json::Absent, T::to_json)
    }
}

impl<T: ToJson> ToJson for Vec<T> {
    fn to_json(&self) -> Json {
        self.iter().map(T::to_json).collect()
    }
}

impl<T: ToJson, const N: usize> ToJson for [T; N] {
    fn to_json(&self) -> Json {
        self.iter().map(T::to_json).collect()
    }
}
