//! What to make of a file that a person attaches.
//!
//! Its bytes count first, and then its name. The type that the browser gives it never does: on a machine with Excel, that
//! of a CSV is `application/vnd.ms-excel`.

use crate::conversation::MediaKind;
use crate::conversation::media::{format_of_image, is_textual_type, type_of_format};

/// Bedrock's limit, which is the lowest.
const MOST_DOCUMENT_BYTES: u32 = 4_500_000;
/// As base64, this fills a request to Gemini.
const MOST_RECORDING_BYTES: u32 = 15_000_000;
/// Before it is scaled.
const MOST_PICTURE_BYTES: u32 = 50_000_000;

/// How to attach a file.
pub struct Plan<'a> {
    pub kind: MediaKind,
    /// Empty for a picture that no provider takes as it is.
    pub format: &'a str,
    pub most_bytes: u32,
    /// Set if it has to be text.
    pub encoding: Option<&'static str>,
    /// A picture that is stored on its side or mirrored, with a note to that effect which providers ignore.
    pub is_turned: bool,
}

/// `extension` is in lower case, and `head` is the start of the file. `None` if no model takes such a file.
pub fn plan<'a>(extension: &'a str, head: &[u8]) -> Option<Plan<'a>> {
    let named_type = type_of_format(extension, false);
    let text_format = if is_textual_type(named_type) { extension } else { "txt" };
    let has = |mark: &[u8]| after(head, mark).is_some();
    let of = |kind, format, most_bytes| Plan { kind, format, most_bytes, encoding: None, is_turned: false };
    let document = |format| of(MediaKind::Document, format, MOST_DOCUMENT_BYTES);
    let text = |encoding| Plan { encoding: Some(encoding), ..document(text_format) };
    let picture = |format| Plan { is_turned: is_turned(head), ..of(MediaKind::Image, format, MOST_PICTURE_BYTES) };
    let is_zip = head.starts_with(b"PK\x03\x04");

    if let Some(format) = format_of_image(head) {
        return Some(picture(format));
    }
    Some(match head {
        _ if head.starts_with(b"%PDF-") || extension == "pdf" && has(b"%PDF-") => document("pdf"),
        [0xff, 0xfe, ..] => text("utf-16le"),
        [0xfe, 0xff, ..] => text("utf-16be"),
        // Logs have escapes and form feeds, but no text has the lowest control characters.
        _ if head.iter().all(|byte| *byte > 6) => text("utf-8"),
        // A presentation may hold a whole workbook.
        _ if is_zip && has(b"ppt/slide") => return None,
        _ if is_zip && has(b"word/document") => document("docx"),
        _ if is_zip && has(b"xl/work") => document("xlsx"),
        _ if is_zip && matches!(extension, "docx" | "xlsx") => document(extension),
        [0xd0, 0xcf, ..] if matches!(extension, "doc" | "xls") => document(extension),
        // HEIC and AVIF both claim the brand `mif1`.
        _ if head.starts_with(b"BM") || after(head.get(..48).unwrap_or(head), b"mif1").is_some() => picture(""),
        _ if named_type.starts_with("image") || matches!(extension, "heic" | "tif" | "tiff") => picture(""),
        _ if named_type.starts_with("audio") => of(MediaKind::Audio, extension, MOST_RECORDING_BYTES),
        _ if named_type.starts_with("video") => of(MediaKind::Video, extension, MOST_RECORDING_BYTES),
        // It will be refused, in words that say how to save it.
        _ if is_textual_type(named_type) => text("utf-8"),
        _ => return None,
    })
}

/// Finds EXIF's entry for the orientation, in either byte order. A chance match only has the picture drawn again.
fn is_turned(head: &[u8]) -> bool {
    let value = after(head, b"\x01\x12\0\x03\0\0\0\x01\0").or_else(|| after(head, b"\x12\x01\x03\0\x01\0\0\0"));
    matches!(value, Some([2..=8, ..]))
}

/// What follows the first `mark`.
fn after<'a>(bytes: &'a [u8], mark: &[u8]) -> Option<&'a [u8]> {
    (0..bytes.len()).find_map(|at| bytes.get(at..)?.strip_prefix(mark))
}
