//! What a piece of media is.

use crate::json::Text;

use super::{Media, MediaKind, Source};

/// The media type for its format, in any letter case; `application/octet-stream` for one that is unknown.
pub fn mime_type(media: &Media) -> &'static str {
    let is_audio = media.kind == MediaKind::Audio;
    match media.format.escaped().to_ascii_lowercase().as_str() {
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
    let mime_type = mime_type(media);
    mime_type.starts_with("text/") || matches!(mime_type, "application/json" | "application/xml")
}

/// Whether it has no bytes, or only blank text. Providers refuse both.
pub fn is_empty(media: &Media) -> bool {
    match &media.source {
        Source::Base64(bytes) if is_textual(media) => {
            let is_blank = |bytes: &[u8]| bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes).trim_ascii().is_empty();
            // Its start nearly always settles it.
            is_blank(&decode(bytes.escaped().get(..16).unwrap_or_default())) && is_blank(&decode(&bytes.decode()))
        }
        Source::Base64(bytes) => bytes.is_empty(),
        Source::Text(text) => text.is_blank(),
        Source::Paragraphs(paragraphs) => paragraphs.iter().all(Text::is_blank),
        Source::Url(_) | Source::FileId(_) | Source::S3 { .. } => false,
    }
}

/// The text that base64 holds, read as UTF-8.
pub fn decode_text(base64: &Text) -> Text {
    String::from_utf8_lossy(&decode(&base64.decode())).trim_start_matches('\u{feff}').into()
}

/// Gives an image the format that its bytes have, since a wrong label is refused on every later turn too.
pub fn with_true_format(media: &Media) -> Media {
    let start = match &media.source {
        Source::Base64(bytes) if media.kind == MediaKind::Image => {
            decode(bytes.escaped().get(..16).unwrap_or_default())
        }
        _ => Vec::new(),
    };
    let format = match start.as_slice() {
        [0x89, b'P', b'N', b'G', ..] => "png",
        [0xff, 0xd8, 0xff, ..] => "jpeg",
        [b'G', b'I', b'F', b'8', ..] => "gif",
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P'] => "webp",
        _ => return media.clone(),
    };
    Media { format: Text::literal(format), ..media.clone() }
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
        for (base64, text) in
            [("YQ==", "a"), ("YWI=", "ab"), ("YWJj", "abc"), ("77u/w6kK", "é\n"), ("/w==", "\u{fffd}")]
        {
            assert_eq!(decode_text(&base64.into()).decode(), text);
        }
    }
}
