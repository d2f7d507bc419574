//! One line of an outline. Whatever a page wrote is masked, stays on its line, and cannot pass for a ref.

use super::mask::{Secrets, is_unseen};

const NAME_LENGTH: usize = 150;

/// What a node is to a reader, which decides how soon it is cut. `KINDS` in `roles.ts` has the same order.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Text,
    Group,
    Item,
    Notice,
    Link,
    Control,
    Field,
}

impl Kind {
    pub const ALL: [Kind; 7] =
        [Kind::Text, Kind::Group, Kind::Item, Kind::Notice, Kind::Link, Kind::Control, Kind::Field];
}

#[derive(Default)]
pub struct Line {
    pub role: String,
    /// The page's own words.
    pub name: String,
    /// Each in brackets, after a space. The ref is the last.
    pub states: String,
    /// The page's own words: the text that the node starts with, or a field's value.
    pub text: String,
}

impl Line {
    /// Writes `most` of its text, after the first `skip`. If more is left, says where that starts.
    pub fn write(&self, kind: Kind, secrets: &Secrets, skip: usize, most: usize, out: &mut String) -> Option<usize> {
        let text = plain(&self.text, secrets);
        let is_named_by_text = self.name.is_empty() && matches!(kind, Kind::Link | Kind::Control);
        let name = short(if is_named_by_text { &self.text } else { &self.name }, secrets);
        out.push_str(&self.role);
        if !name.is_empty() {
            out.push_str(" \"");
            for letter in name.chars() {
                if matches!(letter, '"' | '\\') {
                    out.push('\\');
                }
                out.push(letter);
            }
            out.push('"');
        }
        out.push_str(&self.states);
        if text.is_empty() || kind != Kind::Field && without_spaces(&name).contains(&without_spaces(&text)) {
            return None;
        }
        out.push_str(": ");
        clip(&text, skip, most, out)
    }
}

/// A name, a title or an address, fit to be shown.
pub fn short(text: &str, secrets: &Secrets) -> String {
    let mut short = String::new();
    clip(&plain(text, secrets), 0, NAME_LENGTH, &mut short);
    short
}

/// On one line, without what a person would not see, and masked. It is clipped only later, which could split a secret.
pub fn plain(text: &str, secrets: &Secrets) -> String {
    let mut plain = String::new();
    let mut is_after_space = false;
    for letter in text.chars().filter(|letter| !is_unseen(*letter)) {
        if letter <= ' ' || letter.is_whitespace() {
            is_after_space = !plain.is_empty();
            continue;
        }
        if std::mem::take(&mut is_after_space) {
            plain.push(' ');
        }
        plain.push(letter);
    }
    without_refs(&secrets.mask(&plain))
}

/// Only the outline itself says `ref=` or `from=`.
fn without_refs(text: &str) -> String {
    let mut safe = String::new();
    for letter in text.chars() {
        let follows = |word: &[u8]| {
            let before = safe.trim_ascii_end().as_bytes();
            before.get(before.len().wrapping_sub(word.len())..).is_some_and(|end| end.eq_ignore_ascii_case(word))
        };
        let is_forged = letter == '=' && (follows(b"ref") || follows(b"from"));
        safe.push(if is_forged { ':' } else { letter });
    }
    safe
}

/// Lengths are in UTF-16 units, as JavaScript counts them.
fn clip(text: &str, skip: usize, most: usize, out: &mut String) -> Option<usize> {
    let mut at = 0;
    for letter in text.chars() {
        if at >= skip.saturating_add(most) {
            out.push('…');
            return Some(at);
        }
        if at >= skip {
            out.push(letter);
        }
        at += letter.len_utf16();
    }
    None
}

fn without_spaces(text: &str) -> String {
    let mut joined = String::new();
    text.split(' ').for_each(|word| joined.push_str(word));
    joined
}
