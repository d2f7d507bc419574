//! Drives a provider's reader over the bytes of a reply, and decides what cut, corrupt and unknown input mean.
//!
//! Feed it each chunk and take the events, until its stage is [`ReplyStage::Ended`] or the body ends; then finish it.

use crate::conversation::{ModelEvent, Usage};
use crate::failure::Failure;
use crate::json::{Json, JsonError, Series, Text};
use crate::object;
use crate::options::ModelConfig;
use crate::wire::{WireError, event_stream, sse};

use super::schemas::Restorer;
use super::{Emitter, Framing, Reader, Rejection, ReplyStage};

#[derive(Clone, Copy)]
pub struct SizeLimits {
    pub event_bytes: usize,
    pub reply_bytes: usize,
}

impl SizeLimits {
    pub fn of(config: ModelConfig) -> SizeLimits {
        let limit = |option: &Json, mebibytes: usize| {
            option.count().map_or(mebibytes << 20, |bytes| usize::try_from(bytes).unwrap_or(usize::MAX))
        };
        SizeLimits { event_bytes: limit(config.maxEventBytes(), 32), reply_bytes: limit(config.maxReplyBytes(), 128) }
    }

    pub fn check_reply(&self, bytes: usize) -> Result<(), Failure> {
        if bytes > self.reply_bytes {
            return Err(Failure::too_large("The model's reply", self.reply_bytes, "maxReplyBytes"));
        }
        Ok(())
    }

    pub fn event_too_large(&self) -> Failure {
        Failure::too_large("One event of the model's reply", self.event_bytes, "maxEventBytes")
    }
}

#[cfg_attr(test, derive(Debug))]
pub enum StreamError {
    /// The provider reported an error, with this body.
    Reported(Json),
    /// The body is not this protocol at all, and starts with these bytes.
    Foreign(Vec<u8>),
    Failed(Failure),
}

impl From<Failure> for StreamError {
    fn from(failure: Failure) -> StreamError {
        StreamError::Failed(failure)
    }
}

impl From<Rejection> for StreamError {
    fn from(rejection: Rejection) -> StreamError {
        match rejection {
            Rejection::Reported(body) => StreamError::Reported(body),
            Rejection::Invalid(failure) => StreamError::Failed(failure),
        }
    }
}

enum Decoder {
    Sse(sse::Decoder),
    Aws(event_stream::Decoder),
    Json(Vec<u8>),
}

pub struct ReplyStream {
    framing: Framing,
    decoder: Decoder,
    frames: Frames,
    limits: SizeLimits,
    received: usize,
    recognised: bool,
    restorer: Restorer,
}

/// The half of a [`ReplyStream`] that takes what its decoder lends.
struct Frames {
    reader: Box<dyn Reader>,
    out: Emitter,
    series: Series,
    seen_any: bool,
    is_mid_text: bool,
}

impl ReplyStream {
    pub(super) fn new(framing: Framing, reader: Box<dyn Reader>, out: Emitter, limits: SizeLimits) -> ReplyStream {
        let frames = Frames { reader, out, series: Series::default(), seen_any: false, is_mid_text: false };
        ReplyStream {
            framing,
            decoder: Decoder::new(framing, limits),
            frames,
            limits,
            received: 0,
            recognised: false,
            restorer: Restorer::default(),
        }
    }

    /// For the reply to a request whose schemas were rewritten.
    pub(super) fn restoring(self, restorer: Restorer) -> ReplyStream {
        ReplyStream { restorer, ..self }
    }

    pub fn stage(&self) -> ReplyStage {
        self.frames.out.stage()
    }

    /// Whether the latest frame, keep-alives apart, left off in the answer's text.
    pub fn is_mid_text(&self) -> bool {
        self.frames.is_mid_text
    }

    /// Whether, since the last call, more has come of a reply that had seemed whole.
    pub fn take_reopening(&mut self) -> bool {
        std::mem::take(&mut self.frames.out.reopened)
    }

    /// What the provider has counted, and the reader holds back until the reply is whole.
    pub fn held_usage(&self) -> Option<Usage> {
        self.frames.reader.held_usage()
    }

    /// The events since the last call. After an error, those that came before it.
    pub fn take_events(&mut self) -> Vec<ModelEvent> {
        self.restorer.restore(std::mem::take(&mut self.frames.out.events))
    }

    pub fn feed(&mut self, mut chunk: &[u8]) -> Result<(), StreamError> {
        self.received = self.received.saturating_add(chunk.len());
        self.limits.check_reply(self.received)?;
        self.recognise(chunk)?;
        let limits = self.limits;
        let undecodable = |error| match error {
            WireError::TooLarge => limits.event_too_large(),
            WireError::Corrupt(how) => damaged(how),
        };
        while !chunk.is_empty() && !self.frames.out.ended {
            match &mut self.decoder {
                Decoder::Sse(decoder) => {
                    if let Some(event) = decoder.next(&mut chunk).map_err(undecodable)? {
                        self.frames.server_sent(event, true)?;
                    }
                }
                Decoder::Aws(decoder) => {
                    if let Some(frame) = decoder.next(&mut chunk).map_err(undecodable)? {
                        self.frames.aws(&frame)?;
                    }
                }
                Decoder::Json(body) => body.extend_from_slice(std::mem::take(&mut chunk)),
            }
        }
        Ok(())
    }

    /// Reads what the end of the body leaves in the decoder.
    pub fn end_of_body(&mut self) -> Result<(), StreamError> {
        match &mut self.decoder {
            Decoder::Sse(decoder) => decoder.last().map_or(Ok(()), |event| self.frames.server_sent(event, false)),
            Decoder::Aws(decoder) if decoder.is_mid_frame() => Err(cut().into()),
            Decoder::Aws(_) => Ok(()),
            Decoder::Json(body) => {
                let Some(reply) = self.frames.parse(body)? else { return Err(cut().into()) };
                self.frames.read(b"", &reply)?;
                // The body is all there, so what is not a reply now never will be.
                if self.frames.out.stopped { Ok(()) } else { Err(StreamError::Foreign(std::mem::take(body))) }
            }
        }
    }

    /// If the provider paused the reply: the body of the request that carries it on. Feed this stream the answer.
    pub fn take_continuation(&mut self) -> Option<Json> {
        let body = self.frames.out.continuation.take()?;
        self.frames.out.ended = false;
        self.decoder = Decoder::new(self.framing, self.limits);
        self.recognised = false;
        Some(body)
    }

    /// Succeeds only if the protocol's proof came, with the members to put in `modelState`.
    pub fn finish(&mut self) -> Result<Json, Failure> {
        if !self.frames.out.stopped {
            return Err(cut());
        }
        self.frames.reader.finish(&mut self.frames.out);
        self.frames.out.check_answer()?;
        Ok(self.frames.out.model_state.clone())
    }

    /// Goes through the motions of reading a short reply. See [`OpenReply::rehearse`](super::OpenReply::rehearse).
    pub fn rehearse(mut self) -> Vec<ModelEvent> {
        self.recognised = true;
        // Only that the code runs matters, and not what it makes of this.
        let _ = self.feed(b"data: {}\n\ndata: {}\n\n");
        let _ = self.frames.read(b"", &Json::Absent);
        self.frames.out.text(Text::literal("a"));
        self.frames.out.stop(Text::default(), Json::Absent);
        let _ = self.finish();
        self.take_events()
    }

    /// Tells a web page or a bare JSON error from a stream by its first byte, so that neither is waited for or retried.
    fn recognise(&mut self, chunk: &[u8]) -> Result<(), StreamError> {
        const BYTE_ORDER_MARK: [u8; 3] = [0xef, 0xbb, 0xbf];
        let is_padding = |byte: &u8| byte.is_ascii_whitespace() || BYTE_ORDER_MARK.contains(byte);
        if self.recognised {
            return Ok(());
        }
        // No binary frame starts with padding.
        let is_binary = self.framing == Framing::AwsEventStream;
        let Some(first) = chunk.iter().find(|byte| is_binary || !is_padding(byte)) else { return Ok(()) };
        self.recognised = match self.framing {
            Framing::ServerSentEvents => b"deir:".contains(first),
            Framing::AwsEventStream => !first.is_ascii_graphic() && !is_padding(first),
            Framing::Json => *first == b'{',
        };
        if self.recognised { Ok(()) } else { Err(StreamError::Foreign(chunk.to_vec())) }
    }
}

impl Decoder {
    fn new(framing: Framing, limits: SizeLimits) -> Decoder {
        match framing {
            Framing::ServerSentEvents => Decoder::Sse(sse::Decoder::new(limits.event_bytes)),
            Framing::AwsEventStream => Decoder::Aws(event_stream::Decoder::new(limits.event_bytes)),
            Framing::Json => Decoder::Json(Vec::new()),
        }
    }
}

impl Frames {
    /// `closed` is false for an event that the end of the body may have cut.
    fn server_sent(&mut self, event: &sse::Event, closed: bool) -> Result<(), StreamError> {
        if !event.stray.is_empty() {
            self.stray(&event.stray, !event.data.is_empty())?;
        }
        match (event.name.as_slice(), event.data.as_slice()) {
            (_, b"") | (b"ping" | b"keepalive" | b"keep-alive" | b"heartbeat", _) => Ok(()),
            (_, b"[DONE]") => {
                self.out.end();
                Ok(self.reader.done(&mut self.out)?)
            }
            (name, data) => match self.parse(data)? {
                Some(data) if name == b"error" => Err(StreamError::Reported(data)),
                Some(data) => self.read(name, &data),
                None if !closed => Ok(()),
                None if name == b"error" => Err(StreamError::Reported(object! { "message": lossy(data) })),
                // Skipping it could leave a hole in the answer.
                None if !self.out.stopped => Err(damaged("an event is not JSON").into()),
                None => Ok(()),
            },
        }
    }

    fn stray(&mut self, lines: &[u8], has_data: bool) -> Result<(), StreamError> {
        match self.parse(lines)? {
            Some(body) if body["error"].or(&body.first()["error"]).is_present() => Err(StreamError::Reported(body)),
            _ if !self.seen_any && !has_data => Err(StreamError::Foreign(lines.to_vec())),
            _ => Ok(()),
        }
    }

    fn aws(&mut self, frame: &event_stream::Frame) -> Result<(), StreamError> {
        let payload = self.parse(frame.payload)?;
        match frame.message_type {
            b"exception" | b"error" => {
                let text = if frame.payload.is_empty() { frame.error_message } else { frame.payload };
                let body = payload.unwrap_or_else(|| object! { "message": lossy(text) });
                Err(StreamError::Reported(body.with("__type", &lossy(frame.name))))
            }
            _ if frame.payload.is_empty() => Ok(()),
            _ => self.read(frame.name, &payload.ok_or_else(|| damaged("a frame is not JSON"))?),
        }
    }

    fn read(&mut self, name: &[u8], data: &Json) -> Result<(), StreamError> {
        self.seen_any = true;
        let earlier = self.out.events.len();
        self.reader.read(str::from_utf8(name).unwrap_or_default(), data, &mut self.out)?;
        let mut events = self.out.events.iter().skip(earlier);
        self.is_mid_text = match events.rfind(|event| !matches!(event, ModelEvent::Metadata { .. })) {
            // Some models write a blank line before they think or call a tool.
            Some(ModelEvent::Text(text)) => self.is_mid_text || !text.is_blank(),
            // A frame that gives no event may start a tool that the provider runs itself.
            _ => false,
        };
        Ok(())
    }

    /// `None` if the bytes are not JSON.
    fn parse(&mut self, bytes: &[u8]) -> Result<Option<Json>, Failure> {
        match str::from_utf8(bytes).map(|source| self.series.parse(source)) {
            Ok(Ok(json)) => Ok(Some(json.clone())),
            Ok(Err(JsonError::TooDeep)) => Err(Failure::unreadable("The model's reply", JsonError::TooDeep)),
            _ => Ok(None),
        }
    }
}

fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn cut() -> Failure {
    Failure::truncated("The connection closed before the model's reply was complete.")
}

fn damaged(how: &str) -> Failure {
    Failure::truncated(&format!("The model's reply was damaged on the way: {how}."))
}
