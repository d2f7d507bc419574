//! What an attempt needs next, from its request to the end of its reply.
//!
//! Whoever has a network meets each [`Need`], and hands in what came of it, which gives the next need or a failure.
//! Events are taken after each step, the failing one included.

#[cfg(test)]
mod tests;

use crate::conversation::{ModelEvent, Usage};
use crate::failure::{Failure, Repair};
use crate::json::Json;

use super::stream::{ReplyStream, StreamError};
use super::{Exchange, Head, ReplyStage, Request};

/// How long usage may trail the proof of a whole reply.
pub const TRAILER_GRACE_MS: f64 = 1000.0;

#[cfg_attr(test, derive(Debug, PartialEq))]
pub enum Need {
    /// Send [`OpenReply::request`], for [`OpenReply::handle_head`].
    Send,
    /// Read, for [`OpenReply::handle_chunk`]. A stall fails the attempt, and comes sooner in mid-text.
    Chunk { is_mid_text: bool },
    /// Read, though the answer is whole, so a break is only the end of the body. The reads from one that
    /// `starts_grace` share [`TRAILER_GRACE_MS`]; when that is over, call [`OpenReply::finish`].
    Trailer { starts_grace: bool },
    /// Read what comes soon after these bytes, for [`OpenReply::handle_error_body`].
    ErrorBody(Vec<u8>),
    /// The reply is whole, and leaves these members in `modelState`.
    Nothing(Json),
}

pub struct OpenReply {
    pub request: Request,
    /// Of the answer to the latest request.
    pub head: Option<Head>,
    stream: ReplyStream,
    is_in_grace: bool,
}

impl OpenReply {
    /// The first need is [`Need::Send`]. A call that cannot be sent fails with members for `modelState`.
    pub fn new(exchange: &Exchange) -> Result<OpenReply, (Failure, Json)> {
        if let Some(obstacle) = &exchange.screening.obstacle {
            return Err(obstacle.clone());
        }
        let request = exchange.protocol.request(&exchange.call).map_err(|failure| (failure, Json::Absent))?;
        Ok(OpenReply { stream: exchange.stream(&request), request, head: None, is_in_grace: false })
    }

    /// The events of a made-up reply, which this one knows nothing of. An engine compiles a function on its first call,
    /// so rehearsing while the first request is out takes that time off the first words.
    pub fn rehearse(&self, exchange: &Exchange) -> Vec<ModelEvent> {
        exchange.stream(&self.request).rehearse()
    }

    pub fn handle_head(&mut self, head: Head) -> Need {
        if self.head.insert(head).is_success() { self.read_on() } else { Need::ErrorBody(Vec::new()) }
    }

    /// `None` is the end of the body.
    pub fn handle_chunk(&mut self, exchange: &Exchange, chunk: Option<&[u8]>, now_ms: u64) -> Result<Need, Failure> {
        let fed = match chunk {
            Some(chunk) => self.stream.feed(chunk),
            None => self.stream.end_of_body(),
        };
        self.is_in_grace &= !self.stream.take_reopening();
        match fed {
            Ok(()) if chunk.is_some() && self.stream.stage() != ReplyStage::Ended => Ok(self.read_on()),
            Ok(()) => self.finish(),
            Err(StreamError::Failed(failure)) => Err(failure),
            Err(StreamError::Reported(report)) => Err(exchange.refused(&self.head(), &report.stringify(), now_ms)),
            Err(StreamError::Foreign(start)) => Ok(Need::ErrorBody(start)),
        }
    }

    pub fn handle_error_body(&self, exchange: &Exchange, body: &str, now_ms: u64) -> Failure {
        exchange.not_a_reply(&self.head(), body, now_ms)
    }

    /// Takes no more of this body. A reply that the provider paused goes on with another request.
    pub fn finish(&mut self) -> Result<Need, Failure> {
        let Some(body) = self.stream.take_continuation() else { return self.stream.finish().map(Need::Nothing) };
        (self.request.body, self.head) = (body, None);
        Ok(Need::Send)
    }

    /// The events since the last call.
    pub fn take_events(&mut self) -> Vec<ModelEvent> {
        self.stream.take_events()
    }

    /// What the provider has counted, and no event has said yet.
    pub fn held_usage(&self) -> Option<Usage> {
        self.stream.held_usage()
    }

    fn read_on(&mut self) -> Need {
        match self.stream.stage() {
            ReplyStage::Proven => Need::Trailer { starts_grace: !std::mem::replace(&mut self.is_in_grace, true) },
            _ => Need::Chunk { is_mid_text: self.stream.is_mid_text() },
        }
    }

    fn head(&self) -> Head {
        self.head.clone().unwrap_or_default()
    }
}

/// What a failed attempt changes for the next one.
#[cfg_attr(test, derive(Debug, PartialEq))]
pub enum Adjustment<'a> {
    /// How far the provider's clock is ahead.
    ClockOffsetMs(f64),
    ModelState(&'a Json),
}

impl Adjustment<'_> {
    pub fn after(failure: &Failure, now_ms: f64) -> Option<Adjustment<'_>> {
        match failure.details.repair.as_ref()? {
            Repair::Clock { server_time_ms } => Some(Adjustment::ClockOffsetMs(*server_time_ms as f64 - now_ms)),
            Repair::Request(state) => Some(Adjustment::ModelState(state)),
            // Each attempt asks for credentials and samples anew.
            Repair::Credentials | Repair::Resample => None,
        }
    }
}
