//! One attempt on a native model: a provider's protocol, joined to the browser's `fetch`. It never retries.

use std::pin::Pin;

use futures::future::FutureExt;
use wasm_bindgen::JsValue;

use crate::agent::Pulled;
use crate::browser::contract::Thrown;
use crate::browser::contract::model::{NativeCall, RequestLog};
use crate::browser::{Body, Client, Fault, Patience, epoch_ms, resolve_url, sleep, within};
use crate::conversation::{Assembler, Message, Usage};
use crate::failure::{Class, Failure, Repair};
use crate::json::Json;
use crate::options::{CallSettings, Connection};
use crate::providers::{Call, Exchange, Head, MAX_ERROR_BODY_BYTES, Progress, ReplyStream, Request, StreamError};
use crate::retry::Place;

use super::errors::to_error;
use super::reply::{encode_batch, encode_reply};

/// How long usage may trail the proof of a whole reply.
const TRAILER_GRACE_MS: f64 = 1000.0;
const ERROR_BODY_MS: f64 = 2000.0;

const FROM_CREDENTIALS: &str = "That came from the function that gives the key or credentials.";

/// A call's way to its provider.
pub struct Line {
    call: NativeCall,
    pub exchange: Exchange,
    client: Client,
    log: Option<RequestLog>,
}

impl Line {
    pub async fn open(call: &NativeCall) -> Result<Line, Fault> {
        let patience = patience(call, false);
        let settings = within(patience.run_out(), async { call.settings()?.settled().await }).await;
        let settings = settings.ok_or_else(|| patience.stalled().advising(FROM_CREDENTIALS))?;
        let settings = settings.map_err(credentials_failed)?;
        let settings = Json::parse_envelope(settings)
            .map_err(|error| Failure::unreadable("A tool's schema or a model option", error))?;
        let messages = Message::parse_list(call.history())?;

        let base_url = resolve_url(&Connection(CallSettings(&settings).connection()).baseUrl().decoded())
            .map_err(|problem| Failure::other(&format!("The model's endpoint {problem}.")))?;
        Ok(Line {
            call: call.clone(),
            exchange: Exchange::new(
                CallSettings(&settings).protocol().tag(),
                Call::new(&settings, messages)?,
                base_url,
            )?,
            client: Client {
                fetch: call.fetch().map(Into::into),
                signal: call.signal().unwrap_or_default().into(),
                patience,
            },
            log: call.log(),
        })
    }

    /// Sends a request, and gives the body if the status is a success.
    pub async fn send(&self, request: &Request, head: &mut Option<Head>) -> Result<Body, Fault> {
        let signing_time_ms = epoch_ms() + self.call.clockOffsetMs();
        *head = None;
        let http = self.exchange.prepare(request, signing_time_ms as u64)?;
        for warning in self.exchange.call.take_warnings() {
            // A logger that throws must not fail the request.
            let _ = self.call.warn(&warning);
        }
        self.log(&|log| {
            let (url, body) = self.exchange.show(request);
            log.sent(&url, &body)
        });
        let (answered, mut body) = self.client.post(&http).await.map_err(|mut fault| {
            // A probe would not take the way that the user's own `fetch` takes, and so would show nothing about it.
            if self.client.fetch.is_none() && !self.exchange.call.config().diagnose().is_false() {
                let names = http.headers.iter().map(|(name, _)| name.to_owned());
                fault.failure.details.probe_headers = Some(names.filter(|name| name != "content-type").collect());
            }
            fault
        })?;
        let head = head.insert(answered);
        self.log(&|log| log.answered(&head.status.into()));
        if (200..300).contains(&head.status) {
            return Ok(body);
        }
        Err(self.exchange.refused(head, &read_briefly(&mut body, Vec::new()).await, epoch_ms() as u64).into())
    }

    /// Readies a fault for the user, and makes the repair that it calls for.
    pub fn report(&self, mut fault: Fault, request: &Request, head: Option<&Head>) -> Fault {
        fault.failure = self.exchange.disclose(fault.failure, request, head);
        self.log(&|log| log.failed(&fault.failure.message));
        match &fault.failure.details.repair {
            Some(Repair::Clock { server_time_ms }) => {
                // The fault in hand matters more than a repair that fails.
                let _ = self.call.setClockOffset(&(*server_time_ms as f64 - epoch_ms()));
            }
            Some(Repair::Request(state)) => self.remember(state),
            Some(Repair::Credentials | Repair::Resample) | None => {}
        }
        fault
    }

    pub fn log(&self, write: &dyn Fn(&RequestLog) -> Thrown<()>) {
        if let Some(log) = &self.log {
            // A logger that throws must not fail the request.
            let _ = write(log);
        }
    }

    fn remember(&self, state: &Json) {
        if state.is_present() {
            // The reply or the fault stands without it: at worst, a later request learns the same again.
            let _ = self.call.remember(&state.stringify());
        }
    }
}

impl Drop for Line {
    fn drop(&mut self) {
        self.log(&RequestLog::close);
    }
}

fn patience(call: &NativeCall, is_mid_text: bool) -> Patience {
    Patience::new(call.stallTimeoutMs(), call.earlierStalls(), is_mid_text)
}

/// A network failure in the user's function must not be blamed on the model's endpoint.
fn credentials_failed(thrown: JsValue) -> Fault {
    let mut fault = Fault::thrown(thrown, Place { is_platform: false, is_mid_reply: false });
    if matches!(fault.failure.class, Class::Network(_)) {
        fault.failure = fault.failure.advising(FROM_CREDENTIALS);
    }
    fault
}

/// Reads what arrives soon of a body that is not a reply. It may never end, and a failure now changes nothing.
pub async fn read_briefly(body: &mut Body, mut bytes: Vec<u8>) -> String {
    let read = async {
        while bytes.len() <= MAX_ERROR_BODY_BYTES
            && let Ok(Some(chunk)) = body.read().await
        {
            bytes.extend(chunk);
        }
    };
    within(sleep(ERROR_BODY_MS), read).await;
    // Some more than is kept, so that a key which straddles the cut is still whole when it is redacted.
    bytes.truncate(MAX_ERROR_BODY_BYTES * 2);
    String::from_utf8_lossy(&bytes).into_owned()
}

pub struct Attempt {
    call: NativeCall,
    reading: Option<Box<Reading>>,
}

impl Attempt {
    /// Nothing is sent until the first pull.
    pub fn new(call: NativeCall) -> Attempt {
        Attempt { call, reading: None }
    }

    /// The tokens that the provider has reported, for an attempt that is cut short.
    pub fn usage_so_far(&self) -> Option<Usage> {
        let reading = self.reading.as_ref()?;
        reading.stream.held_usage().or(reading.assembler.usage())
    }

    /// Gives the JSON text of the next chunk's events, or at the end that of the reply.
    pub async fn pull(&mut self) -> Result<Pulled<String, String>, JsValue> {
        let pulled = async {
            let reading = match &mut self.reading {
                Some(reading) => reading,
                empty => empty.insert(Box::new(Reading::new(Line::open(&self.call).await?)?)),
            };
            reading.pull().await
        };
        pulled.await.map_err(|fault| to_error(&self.call, &fault))
    }
}

struct Reading {
    line: Line,
    request: Request,
    head: Option<Head>,
    body: Option<Body>,
    stream: ReplyStream,
    assembler: Assembler,
    mid_text_patience: Patience,
    /// What a whole reply leaves in `modelState`.
    model_state: Json,
    grace: Option<Pin<Box<dyn Future<Output = ()>>>>,
    /// How the attempt ended, held back until the events before that have been pulled.
    ending: Option<Result<(), Fault>>,
}

impl Reading {
    fn new(line: Line) -> Result<Reading, Failure> {
        if let Some((failure, state)) = &line.exchange.screening.obstacle {
            line.remember(state);
            return Err(failure.clone());
        }
        let request = line.exchange.protocol.request(&line.exchange.call)?;
        let stream = line.exchange.stream(&request);
        let (assembler, mid_text_patience) = (Assembler::default(), patience(&line.call, true));
        Ok(Reading {
            line,
            request,
            head: None,
            body: None,
            stream,
            assembler,
            mid_text_patience,
            model_state: Json::Absent,
            grace: None,
            ending: None,
        })
    }

    async fn pull(&mut self) -> Result<Pulled<String, String>, Fault> {
        let pulled = self.next_batch().await;
        pulled.map_err(|fault| self.line.report(fault, &self.request, self.head.as_ref()))
    }

    async fn next_batch(&mut self) -> Result<Pulled<String, String>, Fault> {
        loop {
            if let Some(ending) = self.ending.take() {
                ending?;
                let reply = std::mem::take(&mut self.assembler).finish()?;
                // Only now, since the reply to a trial may be dropped once it has begun.
                self.line.remember(&self.model_state);
                self.line.log(&|log| log.finished(reply.stop_reason.escaped()));
                return Ok(Pulled::End(encode_reply(&reply)));
            }
            self.ending = self.read_chunk().await.map(|is_over| is_over.then_some(())).transpose();
            if self.ending.is_some() {
                self.body = None;
            }
            let events = self.stream.take_events();
            if !events.is_empty() {
                return Ok(Pulled::Update(encode_batch(&events, &mut self.assembler)?));
            }
        }
    }

    /// Feeds the stream one chunk, and says whether the reply is over.
    async fn read_chunk(&mut self) -> Result<bool, Fault> {
        let body = match &mut self.body {
            Some(body) => body,
            unsent => unsent.insert(self.line.send(&self.request, &mut self.head).await?),
        };
        let chunk = if self.stream.progress() == Progress::Proven {
            // The answer is whole, so a connection that now breaks or hangs costs only its usage figures.
            let grace = self.grace.get_or_insert_with(|| sleep(TRAILER_GRACE_MS).boxed_local());
            match within(grace, body.read()).await {
                Some(read) => read.unwrap_or(None),
                None => return self.finish(),
            }
        } else {
            body.allow(if self.stream.is_mid_text() { self.mid_text_patience } else { self.line.client.patience });
            body.read().await?
        };

        let fed = match &chunk {
            Some(chunk) => self.stream.feed(chunk),
            None => self.stream.end_of_body(),
        };
        if self.stream.take_reopening() {
            self.grace = None;
        }
        let (exchange, now_ms) = (&self.line.exchange, epoch_ms() as u64);
        let head = || self.head.clone().unwrap_or_default();
        match fed {
            Ok(()) if chunk.is_some() && self.stream.progress() != Progress::Ended => Ok(false),
            Ok(()) => self.finish(),
            Err(StreamError::Failed(failure)) => Err(failure.into()),
            Err(StreamError::Reported(report)) => Err(exchange.refused(&head(), &report.stringify(), now_ms).into()),
            Err(StreamError::Foreign(start)) => {
                Err(exchange.foreign(&head(), &read_briefly(body, start).await, now_ms).into())
            }
        }
    }

    fn finish(&mut self) -> Result<bool, Fault> {
        if let Some(body) = self.stream.take_continuation() {
            self.request.body = body;
            self.body = None;
            return Ok(false);
        }
        self.model_state = self.stream.finish()?;
        Ok(true)
    }
}
