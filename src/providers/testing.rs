//! Runs a provider without a network, for tests.

use crate::conversation::{Assembler, Message, ModelEvent, Reply};
use crate::failure::Failure;
use crate::json::Json;
use crate::wire::{Headers, Url};

use super::{Call, Exchange, Head, Need, OpenReply, Request};

/// `settings` is the JSON text of `{ config, connection, credentials, options }`, and `messages` that of a list.
pub fn exchange(protocol: &str, settings: &str, messages: &str) -> Exchange {
    let call = Call::new(&Json::parse(settings).unwrap(), Message::parse_list(messages).unwrap()).unwrap();
    let url = Url { scheme: "https".into(), host: "model.test".into(), path: "/".into(), query: String::new() };
    Exchange::new(protocol, call, url).unwrap()
}

pub struct Outcome {
    pub events: Vec<ModelEvent>,
    /// The message's content.
    pub content: Json,
    pub reply: Reply,
}

impl Request {
    /// The body as the provider reads it.
    pub fn sent_body(&self) -> Json {
        Json::parse_envelope(self.body.stringify()).unwrap()
    }
}

impl Exchange {
    pub fn body(&self) -> Json {
        self.protocol.request(&self.call).unwrap().sent_body()
    }

    /// Reads a reply that arrives in these pieces.
    pub fn replay(&self, pieces: &[&[u8]]) -> Result<Outcome, Failure> {
        let mut reply = OpenReply::new(self).map_err(|(failure, _)| failure)?;
        let (mut need, mut pieces) = (Need::Send, pieces.iter().copied());
        loop {
            need = match need {
                Need::Send => reply.handle_head(Head { status: 200, ..Head::default() }),
                Need::Chunk { .. } | Need::Trailer { .. } => reply.handle_chunk(self, pieces.next(), 0)?,
                Need::ErrorBody(mut body) => {
                    body.extend(pieces.flatten());
                    return Err(reply.handle_error_body(self, &String::from_utf8_lossy(&body), 0));
                }
                Need::Nothing(_) => break,
            }
        }

        let events = reply.take_events();
        let mut assembler = Assembler::default();
        let mut content = Vec::new();
        for event in &events {
            content.extend(assembler.push(event)?.filter(|block| block.kept).map(|block| block.data));
        }
        Ok(Outcome { events, content: content.into_iter().collect(), reply: assembler.finish()? })
    }

    /// The failure for an HTTP error.
    pub fn http_error(&self, status: u16, headers: &[(&str, &str)], body: &str) -> Failure {
        let mut head = Head { status, headers: Headers::default() };
        headers.iter().for_each(|(name, value)| head.headers.set(name, value));
        self.redact_and_annotate(self.refused(&head, body, 0), &self.protocol.request(&self.call).unwrap(), Some(&head))
    }
}

/// Frames each JSON text as a server-sent event.
pub fn sse(events: &[&str]) -> Vec<u8> {
    events.iter().flat_map(|event| ["data: ", event, "\n\n"]).collect::<String>().into_bytes()
}
