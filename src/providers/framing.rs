//! How a reply's body divides into frames.
//!
//! The core has a decoder only as a trait object, so an app downloads those that its protocols name, and no other.

use crate::failure::Failure;
use crate::object;
use crate::wire::{WireError, event_stream, sse};

use super::SizeLimits;
use super::stream::{Frames, StreamError, cut};

#[derive(Clone, Copy)]
pub struct Framing(fn(SizeLimits) -> Box<dyn Decoder>);

impl Framing {
    pub const SERVER_SENT_EVENTS: Framing = Framing(|limits| Box::new(sse::Decoder::new(limits.event_bytes)));
    pub const AWS_EVENT_STREAM: Framing = Framing(|limits| Box::new(event_stream::Decoder::new(limits.event_bytes)));
    /// The whole body is one JSON object, and one frame with no name.
    pub const JSON: Framing = Framing(|_| Box::new(WholeBody(Vec::new())));

    pub(super) fn decoder(self, limits: SizeLimits) -> Box<dyn Decoder> {
        self.0(limits)
    }
}

pub(super) trait Decoder {
    /// Whether a body can start with these bytes; `None` if they do not show it yet.
    fn recognises(&self, start: &[u8]) -> Option<bool>;

    /// Takes bytes off the front of `chunk` until a frame has been read or `chunk` is empty.
    fn read(&mut self, chunk: &mut &[u8], frames: &mut Frames) -> Result<(), StreamError>;

    /// Reads what the end of the body has left.
    fn end(&mut self, frames: &mut Frames) -> Result<(), StreamError>;
}

impl Decoder for sse::Decoder {
    fn recognises(&self, start: &[u8]) -> Option<bool> {
        past_padding(start).map(|first| b"deir:".contains(first))
    }

    fn read(&mut self, chunk: &mut &[u8], frames: &mut Frames) -> Result<(), StreamError> {
        let event = self.next(chunk).map_err(|error| undecodable(error, frames.limits))?;
        event.map_or(Ok(()), |event| read_event(event, true, frames))
    }

    fn end(&mut self, frames: &mut Frames) -> Result<(), StreamError> {
        self.last().map_or(Ok(()), |event| read_event(event, false, frames))
    }
}

/// `closed` is false for an event that the end of the body may have cut.
fn read_event(event: &sse::Event, closed: bool, frames: &mut Frames) -> Result<(), StreamError> {
    if !event.stray.is_empty() {
        read_stray(&event.stray, !event.data.is_empty(), frames)?;
    }
    match (event.name.as_slice(), event.data.as_slice()) {
        (_, b"") | (b"ping" | b"keepalive" | b"keep-alive" | b"heartbeat", _) => Ok(()),
        (_, b"[DONE]") => {
            frames.out.end();
            Ok(frames.reader.done(&mut frames.out)?)
        }
        (name, data) => match frames.parse(data)? {
            Some(data) if name == b"error" => Err(StreamError::Reported(data)),
            Some(data) => frames.read(name, &data),
            None if !closed => Ok(()),
            None if name == b"error" => Err(StreamError::Reported(object! { "message": lossy(data) })),
            // Skipping it could leave a hole in the answer.
            None if !frames.out.stopped => Err(damaged("an event is not JSON").into()),
            None => Ok(()),
        },
    }
}

fn read_stray(lines: &[u8], has_data: bool, frames: &mut Frames) -> Result<(), StreamError> {
    match frames.parse(lines)? {
        Some(body) if body["error"].or(&body.first()["error"]).is_present() => Err(StreamError::Reported(body)),
        _ if !frames.seen_any && !has_data => Err(StreamError::Foreign(lines.to_vec())),
        _ => Ok(()),
    }
}

impl Decoder for event_stream::Decoder {
    fn recognises(&self, start: &[u8]) -> Option<bool> {
        // No binary frame starts with padding.
        start.first().map(|first| !first.is_ascii_graphic() && !is_padding(first))
    }

    fn read(&mut self, chunk: &mut &[u8], frames: &mut Frames) -> Result<(), StreamError> {
        let Some(frame) = self.next(chunk).map_err(|error| undecodable(error, frames.limits))? else { return Ok(()) };
        let payload = frames.parse(frame.payload)?;
        match frame.message_type {
            b"exception" | b"error" => {
                let text = if frame.payload.is_empty() { frame.error_message } else { frame.payload };
                let body = payload.unwrap_or_else(|| object! { "message": lossy(text) });
                Err(StreamError::Reported(body.with("__type", &lossy(frame.name))))
            }
            _ if frame.payload.is_empty() => Ok(()),
            _ => frames.read(frame.name, &payload.ok_or_else(|| damaged("a frame is not JSON"))?),
        }
    }

    fn end(&mut self, _: &mut Frames) -> Result<(), StreamError> {
        if self.is_mid_frame() { Err(cut().into()) } else { Ok(()) }
    }
}

struct WholeBody(Vec<u8>);

impl Decoder for WholeBody {
    fn recognises(&self, start: &[u8]) -> Option<bool> {
        past_padding(start).map(|first| *first == b'{')
    }

    fn read(&mut self, chunk: &mut &[u8], _: &mut Frames) -> Result<(), StreamError> {
        self.0.extend_from_slice(std::mem::take(chunk));
        Ok(())
    }

    fn end(&mut self, frames: &mut Frames) -> Result<(), StreamError> {
        let Some(reply) = frames.parse(&self.0)? else { return Err(cut().into()) };
        frames.read(b"", &reply)?;
        // The body is all there, so what is not a reply now never will be.
        if frames.out.stopped { Ok(()) } else { Err(StreamError::Foreign(std::mem::take(&mut self.0))) }
    }
}

fn is_padding(byte: &u8) -> bool {
    const BYTE_ORDER_MARK: [u8; 3] = [0xef, 0xbb, 0xbf];
    byte.is_ascii_whitespace() || BYTE_ORDER_MARK.contains(byte)
}

fn past_padding(bytes: &[u8]) -> Option<&u8> {
    bytes.iter().find(|byte| !is_padding(byte))
}

fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn undecodable(error: WireError, limits: SizeLimits) -> Failure {
    match error {
        WireError::TooLarge => limits.event_too_large(),
        WireError::Corrupt(how) => damaged(how),
    }
}

fn damaged(how: &str) -> Failure {
    Failure::truncated(&format!("The model's reply was damaged on the way: {how}."))
}
