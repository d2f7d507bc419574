//! Drives a provider's reader over the bytes of a reply, and decides what cut, corrupt and unknown input mean.
//!
//! Feed it each chunk and take the events, until its stage is [`ReplyStage::Ended`] or the body ends; then finish it.

use crate::conversation::{ModelEvent, Usage};
use crate::failure::Failure;
use crate::json::{Json, JsonError, Series, Text};
use crate::options::ModelConfig;

use super::framing::Decoder;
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

pub struct ReplyStream {
    framing: Framing,
    decoder: Box<dyn Decoder>,
    frames: Frames,
    received: usize,
    recognised: bool,
    restorer: Restorer,
}

/// The half of a [`ReplyStream`] that takes what its decoder lends.
pub(super) struct Frames {
    pub reader: Box<dyn Reader>,
    pub out: Emitter,
    pub limits: SizeLimits,
    pub seen_any: bool,
    series: Series,
    is_mid_text: bool,
}

impl ReplyStream {
    pub(super) fn new(framing: Framing, reader: Box<dyn Reader>, out: Emitter, limits: SizeLimits) -> ReplyStream {
        let frames = Frames { reader, out, limits, series: Series::default(), seen_any: false, is_mid_text: false };
        ReplyStream {
            framing,
            decoder: framing.decoder(limits),
            frames,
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
        self.frames.limits.check_reply(self.received)?;
        self.recognise(chunk)?;
        while !chunk.is_empty() && !self.frames.out.ended {
            self.decoder.read(&mut chunk, &mut self.frames)?;
        }
        Ok(())
    }

    /// Reads what the end of the body leaves in the decoder.
    pub fn end_of_body(&mut self) -> Result<(), StreamError> {
        self.decoder.end(&mut self.frames)
    }

    /// If the provider paused the reply: the body of the request that carries it on. Feed this stream the answer.
    pub fn take_continuation(&mut self) -> Option<Json> {
        let body = self.frames.out.continuation.take()?;
        self.frames.out.ended = false;
        self.decoder = self.framing.decoder(self.frames.limits);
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
        if !self.recognised
            && let Some(is_recognised) = self.decoder.recognises(chunk)
        {
            self.recognised = is_recognised;
            if !is_recognised {
                return Err(StreamError::Foreign(chunk.to_vec()));
            }
        }
        Ok(())
    }
}

impl Frames {
    pub fn read(&mut self, name: &[u8], data: &Json) -> Result<(), StreamError> {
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
    pub fn parse(&mut self, bytes: &[u8]) -> Result<Option<Json>, Failure> {
        match str::from_utf8(bytes).map(|source| self.series.parse(source)) {
            Ok(Ok(json)) => Ok(Some(json.clone())),
            Ok(Err(JsonError::TooDeep)) => Err(Failure::unreadable("The model's reply", JsonError::TooDeep)),
            _ => Ok(None),
        }
    }
}

pub(super) fn cut() -> Failure {
    Failure::truncated("The connection closed before the model's reply was complete.")
}
