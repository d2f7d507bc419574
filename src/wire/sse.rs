//! Server-sent events, as model servers send them.
//!
//! A parser that follows the standard drops three things that matter here: a last event with no blank line after it,
//! the `error:` field of llama.cpp, and the bare JSON in which Gemini reports a failure.

use crate::json::line_length;

use super::WireError;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Default)]
pub struct Event {
    /// The `event:` field; `error` for an `error:` field.
    pub name: Vec<u8>,
    /// The `data:` fields, joined by line feeds.
    pub data: Vec<u8>,
    /// The lines that are no field of the standard.
    pub stray: Vec<u8>,
}

pub struct Decoder {
    max_event_bytes: usize,
    /// The start of a line whose end has not arrived.
    partial_line: Vec<u8>,
    after_carriage_return: bool,
    event: Event,
    handed_out: bool,
}

impl Decoder {
    pub fn new(max_event_bytes: usize) -> Decoder {
        let event = Event::default();
        Decoder { max_event_bytes, partial_line: Vec::new(), after_carriage_return: false, event, handed_out: false }
    }

    /// Takes bytes off the front of `input` until an event is whole or `input` is empty.
    pub fn next(&mut self, input: &mut &[u8]) -> Result<Option<&Event>, WireError> {
        self.forget_event();
        while let Some(first) = input.first() {
            if std::mem::take(&mut self.after_carriage_return) && *first == b'\n' {
                input.split_off_first();
                continue;
            }
            let length = line_length(input);
            let held = self.partial_line.len() + self.event.data.len() + self.event.stray.len();
            if held + length > self.max_event_bytes {
                return Err(WireError::TooLarge);
            }
            let piece = input.split_off(..length).unwrap_or_default();
            let Some(ending) = input.split_off_first() else {
                self.partial_line.extend_from_slice(piece);
                break;
            };
            self.after_carriage_return = *ending == b'\r';
            if !self.partial_line.is_empty() {
                self.partial_line.extend_from_slice(piece);
                self.event.add(&self.partial_line);
                self.partial_line.clear();
            } else if !piece.is_empty() {
                self.event.add(piece);
            } else if self.event.has_content() {
                self.handed_out = true;
                return Ok(Some(&self.event));
            } else {
                self.event.name.clear();
            }
        }
        Ok(None)
    }

    /// At the end of the body: the event that no blank line closed, which may be whole or cut.
    pub fn last(&mut self) -> Option<&Event> {
        self.forget_event();
        let line = std::mem::take(&mut self.partial_line);
        // A cut in the middle of a field's name is not a stray line.
        if ![&b"data"[..], b"event", b"error", b"id", b"retry"].iter().any(|field| field.starts_with(&line)) {
            self.event.add(&line);
        }
        self.handed_out = true;
        self.event.has_content().then_some(&self.event)
    }

    fn forget_event(&mut self) {
        if std::mem::take(&mut self.handed_out) {
            self.event.name.clear();
            self.event.data.clear();
            self.event.stray.clear();
        }
    }
}

impl Event {
    fn has_content(&self) -> bool {
        !self.data.is_empty() || !self.stray.is_empty()
    }

    fn add(&mut self, line: &[u8]) {
        let line = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line);
        match line {
            [b'd', b'a', b't', b'a', b':', value @ ..] => append_line(&mut self.data, value),
            [b'e', b'v', b'e', b'n', b't', b':', value @ ..] => value.trim_ascii().clone_into(&mut self.name),
            [b'e', b'r', b'r', b'o', b'r', b':', value @ ..] => {
                b"error".as_slice().clone_into(&mut self.name);
                append_line(&mut self.data, value);
            }
            [] | [b':', ..] | [b'i', b'd', b':', ..] | [b'r', b'e', b't', b'r', b'y', b':', ..] => {}
            _ => append_line(&mut self.stray, line),
        }
    }
}

fn append_line(field: &mut Vec<u8>, value: &[u8]) {
    if !field.is_empty() {
        field.push(b'\n');
    }
    field.extend_from_slice(value.trim_ascii());
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decode(pieces: &[&[u8]]) -> Vec<String> {
        let show = |event: &Event| String::from_utf8([&event.name[..], &event.data, &event.stray].join(&b'|')).unwrap();
        let mut decoder = Decoder::new(1024);
        let mut events = Vec::new();
        for mut piece in pieces.iter().copied() {
            while let Some(event) = decoder.next(&mut piece).unwrap() {
                events.push(show(event));
            }
        }
        events.extend(decoder.last().map(show));
        events
    }

    #[test]
    fn every_line_ending_and_every_split_give_the_same_events() {
        let stream = "\u{feff}: hello\n\nevent: a\nid: 1\ndata: é\ndata:2\n\nevent: lost\ndata:\n\nerror: bad\n\n{\n \"x\"}\n\ndata: end";
        for ending in ["\n", "\r\n", "\r"] {
            let bytes = stream.replace('\n', ending).into_bytes();
            for at in 0..=bytes.len() {
                let events = decode(&[&bytes[..at], &bytes[at..]]);
                assert_eq!(events, ["a|é\n2|", "error|bad|", "||{\n\"x\"}", "|end|"], "{ending:?} split at {at}");
            }
        }
    }

    #[test]
    fn a_cut_field_name_is_no_event() {
        assert_eq!(decode(&[b"data: 1\n\nda"]), ["|1|"]);
    }

    #[test]
    fn an_endless_line_or_event_is_refused() {
        for piece in [&b"xxxxxxxx"[..], b"data: xx\n"] {
            let mut decoder = Decoder::new(64);
            let refusal = (0..100).find_map(|_| decoder.next(&mut { piece }).err());
            assert_eq!(refusal, Some(WireError::TooLarge));
        }
    }
}
