//! What a piece of media is.

use crate::json::Text;

use super::{Base64, Media, MediaKind, Source};

/// Far more than a camera writes. Each costs several reads of the store.
const MOST_JPEG_SEGMENTS: usize = 1000;

/// The media type for its format, in any letter case; `application/octet-stream` for one that is unknown.
pub fn mime_type(media: &Media) -> &'static str {
    type_of_format(&media.format.escaped().to_ascii_lowercase(), media.kind == MediaKind::Audio)
}

/// The same for a format in lower case. `is_audio` tells what a container holds.
pub fn type_of_format(format: &str, is_audio: bool) -> &'static str {
    match format {
        "png" => "image/png",
        "jpg" | "jpeg" => "image/jpeg",
        "gif" => "image/gif",
        "webp" => "image/webp",

        "mp3" | "mpga" => "audio/mpeg",
        "mpeg" if is_audio => "audio/mpeg",
        "m4a" => "audio/mp4",
        "mp4" if is_audio => "audio/mp4",
        "mka" => "audio/x-matroska",
        "mkv" if is_audio => "audio/x-matroska",
        "webm" if is_audio => "audio/webm",
        "aac" | "x-aac" => "audio/aac",
        "flac" => "audio/flac",
        "ogg" => "audio/ogg",
        "opus" => "audio/opus",
        "pcm" => "audio/pcm",
        "wav" => "audio/wav",

        "mp4" => "video/mp4",
        "mpeg" | "mpg" => "video/mpeg",
        "mkv" => "video/x-matroska",
        "mov" => "video/quicktime",
        "webm" => "video/webm",
        "flv" => "video/x-flv",
        "wmv" => "video/x-ms-wmv",
        "3gp" => "video/3gpp",

        "pdf" => "application/pdf",
        "txt" => "text/plain",
        "md" => "text/markdown",
        "csv" => "text/csv",
        "html" => "text/html",
        "json" => "application/json",
        "xml" => "application/xml",
        "doc" => "application/msword",
        "docx" => "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
        "xls" => "application/vnd.ms-excel",
        "xlsx" => "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        _ => "application/octet-stream",
    }
}

/// Whether a document's bytes are text.
pub fn is_textual(media: &Media) -> bool {
    is_textual_type(mime_type(media))
}

pub fn is_textual_type(mime_type: &str) -> bool {
    mime_type.starts_with("text/") || matches!(mime_type, "application/json" | "application/xml")
}

/// Whether it has no bytes, or only blank text. Providers refuse both.
pub fn is_empty(media: &Media) -> bool {
    match &media.source {
        Source::Base64(bytes) if is_textual(media) => {
            let is_blank = |bytes: &[u8]| bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes).trim_ascii().is_empty();
            // Its start nearly always settles it.
            is_blank(&decode(&bytes.digits(0..16).unwrap_or_default())) && is_blank(&decode(&bytes.all_digits()))
        }
        Source::Base64(bytes) => bytes.digit_count() == 0,
        Source::Text(text) => text.is_blank(),
        Source::Paragraphs(paragraphs) => paragraphs.iter().all(Text::is_blank),
        Source::Url(_) | Source::FileId(_) | Source::S3 { .. } => false,
    }
}

/// A document's text, if it is text or a text file in UTF-8.
pub fn document_text(media: &Media) -> Option<Text> {
    match &media.source {
        Source::Text(text) => Some(text.clone()),
        Source::Paragraphs(texts) => Some(texts.iter().map(Text::decode).collect::<Vec<_>>().join("\n\n").into()),
        Source::Base64(base64) if is_textual(media) => {
            // UTF-16 with no byte order mark is valid UTF-8 with a zero in each character.
            let text = String::from_utf8(decode(&base64.all_digits())).ok().filter(|text| !text.contains('\0'))?;
            Some(text.trim_start_matches('\u{feff}').into())
        }
        _ => None,
    }
}

/// The same under its name and context, to go as plain text.
pub fn document_in_words(media: &Media) -> Option<Text> {
    let text = document_text(media)?;
    let context = media.context.as_ref().map(|context| [" (", &context.decode(), ")"].concat()).unwrap_or_default();
    Some(["Document \"", &media.name.decode(), "\"", &context, ":\n", &text.decode()].concat().into())
}

/// The greater of an image's width and height, as its header gives them.
pub fn longest_side(base64: &Base64) -> Option<usize> {
    let byte = |at: usize| decode(&base64.digits(at / 3 * 4..at / 3 * 4 + 4)?).get(at % 3).copied().map(usize::from);
    let big_endian = |at: usize, bytes: usize| (at..at + bytes).try_fold(0, |sum, at| Some(sum << 8 | byte(at)?));
    let little_endian = |at: usize, bytes: usize| (at..at + bytes).try_rfold(0, |sum, at| Some(sum << 8 | byte(at)?));
    let (width, height) = match (image_format(base64)?, byte(15)? as u8) {
        ("png", _) => (big_endian(16, 4)?, big_endian(20, 4)?),
        ("gif", _) => (little_endian(6, 2)?, little_endian(8, 2)?),
        ("webp", b'X') => (little_endian(24, 3)? + 1, little_endian(27, 3)? + 1),
        ("webp", b'L') => ((little_endian(21, 2)? & 0x3fff) + 1, (little_endian(22, 3)? >> 6 & 0x3fff) + 1),
        ("webp", _) => (little_endian(26, 2)? & 0x3fff, little_endian(28, 2)? & 0x3fff),
        _ => {
            // A JPEG is segments, each a marker and a length, up to the one that starts the frame.
            let (mut at, mut segments_left) = (2, MOST_JPEG_SEGMENTS);
            while !matches!(big_endian(at, 2).filter(|marker| (0xffc0..0xffff).contains(marker))?, 0xffc0..=0xffc3) {
                at += 2 + big_endian(at + 2, 2)?;
                segments_left = segments_left.checked_sub(1)?;
            }
            (big_endian(at + 7, 2)?, big_endian(at + 5, 2)?)
        }
    };
    Some(width.max(height))
}

/// Gives an image the format that its bytes have, since a wrong label is refused in every later request too.
pub fn with_true_format(media: &Media) -> Media {
    let format = match &media.source {
        Source::Base64(bytes) if media.kind == MediaKind::Image => image_format(bytes),
        _ => None,
    };
    Media { format: format.map_or_else(|| media.format.clone(), Text::literal), ..media.clone() }
}

fn image_format(base64: &Base64) -> Option<&'static str> {
    format_of_image(&decode(&base64.digits(0..16)?))
}

/// The format of the image that starts with these bytes.
pub fn format_of_image(head: &[u8]) -> Option<&'static str> {
    Some(match head {
        [0x89, b'P', b'N', b'G', ..] => "png",
        [0xff, 0xd8, 0xff, ..] => "jpeg",
        [b'G', b'I', b'F', b'8', ..] => "gif",
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "webp",
        _ => return None,
    })
}

fn decode(base64: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(base64.len() / 4 * 3);
    let (mut bits, mut held) = (0u32, 0);
    for digit in base64.bytes() {
        let value = match digit {
            b'A'..=b'Z' => digit - b'A',
            b'a'..=b'z' => digit - b'a' + 26,
            b'0'..=b'9' => digit - b'0' + 52,
            b'+' => 62,
            b'/' => 63,
            _ => continue,
        };
        bits = bits << 6 | u32::from(value);
        held += 6;
        if held >= 8 {
            held -= 8;
            bytes.push((bits >> held) as u8);
        }
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::Json;

    fn media(kind: MediaKind, format: &str, base64: &str) -> Media {
        let source = Source::Base64(base64.into());
        Media { kind, format: format.into(), source, name: Text::default(), context: None, citations: Json::Absent }
    }

    #[test]
    fn an_image_takes_its_format_from_its_bytes() {
        let starts = [
            ("iVBORw0KGgoAAAANSUhEUg==", "png"),
            ("/9j/4AAQSkZJRgABAQ==", "jpeg"),
            ("R0lGODlhAQABAIAAAA==", "gif"),
            ("UklGRiQAAABXRUJQVlA4", "webp"),
            ("UklGRiQAAABXQVZFZm10", "label"),
            ("", "label"),
        ];
        for (base64, format) in starts {
            assert_eq!(with_true_format(&media(MediaKind::Image, "label", base64)).format.escaped(), format);
        }
    }

    #[test]
    fn a_container_is_typed_by_what_it_holds() {
        assert_eq!(mime_type(&media(MediaKind::Audio, "webm", "")), "audio/webm");
        assert_eq!(mime_type(&media(MediaKind::Video, "WebM", "")), "video/webm");
    }

    #[test]
    fn text_is_decoded_whatever_its_padding_and_without_a_byte_order_mark() {
        for (base64, text) in [("YQ==", "a"), ("YWI=", "ab"), ("YWJj", "abc"), ("77u/w6kK", "é\n")] {
            assert_eq!(document_text(&media(MediaKind::Document, "csv", base64)).unwrap().decode(), text);
        }
    }

    #[test]
    fn bytes_in_another_encoding_are_not_text() {
        // Windows-1252, and UTF-16 with a byte order mark and without.
        for base64 in ["Y2Fm6Q==", "//5hAGIA", "YQBiAA=="] {
            assert_eq!(document_text(&media(MediaKind::Document, "csv", base64)), None);
        }
    }

    #[test]
    fn an_image_s_size_is_read_from_its_header() {
        let headers = [
            ("iVBORw0KGgoAAAANSUhEUgAAH0EAAAAU", Some(8001)),
            ("R0lGODlhHgAoIwAAAAAAAAAA", Some(9000)),
            ("UklGRgAAAABXRUJQVlA4WAAAAAAAAAAAMyEACQAA", Some(8500)),
            ("UklGRgAAAABXRUJQVlA4TAAAAAAvY8DoBw==", Some(8100)),
            ("UklGRgAAAABXRUJQVlA4IAAAAAAAAACdASqAAuAB", Some(640)),
            ("/9j/4QAI/8D//////8IAEQgfgBeg", Some(8064)),
            ("/9j/4RAAAAAAAAAAAAAAAAAA", None),
        ];
        for (base64, side) in headers {
            assert_eq!(longest_side(&base64.into()), side, "{base64}");
        }
    }
}
