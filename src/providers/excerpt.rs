//! A request's body as errors and logs show it.

use crate::conversation::Reference;
use crate::json::Json;

use super::Redactor;

const MAX_BYTES: usize = 64 << 10;

/// What is kept of each end of a longer body, which leaves room for the note between them.
const END_BYTES: usize = MAX_BYTES / 2 - 32;

/// A string that starts with so much base64 is media, or as unreadable.
const MEDIA_BYTES: usize = 256;

/// Enough to tell a file's format.
const KEPT_OF_MEDIA: usize = 8;

/// The body's text without keys or media. Of a long one both ends are kept, which have the options and the newest turn.
pub fn excerpt(body: &Json, redactor: &Redactor) -> String {
    let text = without_media(&body.stringify());
    // Only the ends are searched for keys, but more of them than is kept, so that a key which straddles a cut is whole.
    let (start, end) = (redactor.redact(first(&text, MAX_BYTES)), redactor.redact(last(&text, MAX_BYTES)));
    if text.len() <= MAX_BYTES && start.len() <= MAX_BYTES {
        return start;
    }
    let (start, end) = (first(&start, END_BYTES), last(&end, END_BYTES));
    format!("{start}[… {} bytes left out …]{end}", text.len().saturating_sub(start.len() + end.len()))
}

fn first(text: &str, bytes: usize) -> &str {
    text.get(..text.floor_char_boundary(bytes)).unwrap_or_default()
}

fn last(text: &str, bytes: usize) -> &str {
    text.get(text.ceil_char_boundary(text.len().saturating_sub(bytes))..).unwrap_or_default()
}

/// JSON text with each string that is media shortened.
fn without_media(mut json: &str) -> String {
    let mut shown = String::new();
    while let Some((before, string, after)) = split_at_string(json) {
        shown.extend([before, "\"", shortened(string).as_deref().unwrap_or(string), "\""]);
        json = after;
    }
    shown + json
}

/// What is before the first string's quotes, between them and after them.
fn split_at_string(json: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = json.split_once('"')?;
    let mut end = 0;
    loop {
        match rest.as_bytes().get(end)? {
            b'"' => return Some((before, rest.get(..end)?, rest.get(end + 1..)?)),
            b'\\' => end += 2,
            _ => end += 1,
        }
    }
}

/// The start of a text that is base64 or refers to it, bare or in a data URL.
fn shortened(text: &str) -> Option<String> {
    let shown = |label: &str, start: &str, length: usize| format!("{label}{start}[… {length} characters in all]");
    if let Some((label, held, _)) = Reference::find(text) {
        return Some(shown(label, held.start, held.digit_count));
    }
    let comma = if text.starts_with("data:") { first(text, MEDIA_BYTES).find(',')? + 1 } else { 0 };
    let (label, data) = text.split_at_checked(comma)?;
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/-_".contains(&byte);
    let is_media = data.get(..MEDIA_BYTES)?.bytes().all(is_base64);
    is_media.then(|| shown(label, first(data, KEPT_OF_MEDIA), data.len()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::object;

    const KEY: &str = "dummy-key-0123456789";

    fn shown(body: &Json) -> String {
        excerpt(body, &Redactor::new(&object! { "apiKey": KEY }, &Json::Absent, "", &Json::Absent))
    }

    #[test]
    fn media_is_shortened_and_text_is_not() {
        let (data, prose) = ("iVBORw0K".repeat(100), "Some words. ".repeat(100));
        let body = object! { "bytes": data, "urls": [format!("data:image/png;base64,{data}")], "text": prose };
        let short = "iVBORw0K[… 800 characters in all]";
        let expected = format!(r#"{{"bytes":"{short}","urls":["data:image/png;base64,{short}"],"text":"{prose}"}}"#);
        assert_eq!(shown(&body), expected);
    }

    #[test]
    fn a_long_body_keeps_both_ends_and_no_part_of_a_key() {
        for shift in 0..30 {
            let text = format!("{}{}", " ".repeat(shift), format!("{KEY} é and more ").repeat(9000));
            let shown = shown(&object! { "first": true, "text": text, "last": true });
            assert!(shown.starts_with(r#"{"first":true"#) && shown.ends_with(r#""last":true}"#));
            assert!(shown.len() <= MAX_BYTES && shown.contains("bytes left out"));
            assert!(!shown.contains("dum") && !shown.contains("6789"));
        }
    }
}
