//! An image that a model generated, in the JSON form of an `ImageBlock`.

use crate::json::{Json, Text};
use crate::object;

const DIGITS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/// `kind` is a media type or a format. `None` unless it is one that an `ImageBlock` can have.
pub fn from_base64(kind: &str, base64: Option<Text>) -> Option<Json> {
    Some(object! { "format": format_of(kind)?, "source": object! { "bytes": base64? } })
}

/// Reads a data URL, or one that points at the image.
pub fn from_url(url: &str) -> Option<Json> {
    if let Some(data) = url.strip_prefix("data:") {
        let (kind, base64) = data.split_once(";base64,")?;
        return from_base64(kind, Some(base64.into()));
    }
    let extension = url.split('?').next()?.rsplit('.').next()?;
    Some(object! { "format": format_of(extension).unwrap_or("png"), "source": object! { "url": url } })
}

fn format_of(kind: &str) -> Option<&'static str> {
    let kind = kind.to_ascii_lowercase();
    ["png", "jpeg", "jpg", "gif", "webp"].into_iter().find(|format| kind.trim_start_matches("image/") == *format)
}

/// Joins pieces of base64, each of which has its own padding.
pub fn join_base64(pieces: &[Text]) -> Text {
    let (mut joined, mut bits, mut held) = (String::new(), 0usize, 0);
    let digit = |value: usize| DIGITS.get(value & 63).map(|digit| char::from(*digit));
    for piece in pieces {
        let mut digits: Vec<_> = piece.decode().bytes().filter_map(|c| DIGITS.iter().position(|d| *d == c)).collect();
        // The last digit may have bits that belong to no byte.
        let spare = digits.len() * 6 % 8;
        let last = digits.pop().filter(|_| spare < 6).map(|value| (value >> spare, 6 - spare));
        for (value, width) in digits.into_iter().map(|value| (value, 6)).chain(last) {
            (bits, held) = (bits << width | value, held + width);
            if held >= 6 {
                held -= 6;
                joined.extend(digit(bits >> held));
            }
        }
    }
    joined.extend(digit(bits << (6 - held)).filter(|_| held > 0));
    while !joined.len().is_multiple_of(4) {
        joined.push('=');
    }
    joined.into()
}
