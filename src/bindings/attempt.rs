//! The I/O of one attempt on a native model: it meets each [`Need`] of an [`OpenReply`] with the browser's `fetch`.

use std::sync::atomic::{AtomicBool, Ordering};

use futures::future::{FutureExt, LocalBoxFuture, join, lazy};
use wasm_bindgen::JsValue;

use crate::agent::Pulled;
use crate::browser::contract::Thrown;
use crate::browser::contract::model::{NativeCall, RequestLog};
use crate::browser::{Body, Client, Fault, StallTimeout, epoch_ms, resolve_url, sleep};
use crate::conversation::{Assembler, Usage};
use crate::failure::{Class, Failure};
use crate::json::{Json, ToJson};
use crate::options::{CallSettings, Connection};
use crate::providers::{Adjustment, Exchange, Head, MAX_ERROR_BODY_BYTES, Need, OpenReply, Request, TRAILER_GRACE_MS};
use crate::race::within;
use crate::retry::Place;

use super::errors::{pairs_of, to_error};
use super::history::HistoryReader;
use super::reply::{encode_batch, encode_reply};

const ERROR_BODY_MS: f64 = 2000.0;

const FROM_CREDENTIALS: &str = "That came from the function that gives the key or credentials.";

/// A call's way to its provider.
pub struct ProviderConnection {
    call: NativeCall,
    pub exchange: Exchange,
    client: Client,
    log: Option<RequestLog>,
}

impl ProviderConnection {
    pub async fn open(call: &NativeCall, reader: &HistoryReader) -> Result<ProviderConnection, Fault> {
        let stall_timeout = stall_timeout(call, false);
        let settings = within(stall_timeout.run_out(), async { call.settings()?.settled().await }).await;
        let settings = settings.ok_or_else(|| stall_timeout.stalled().advising(FROM_CREDENTIALS))?;
        let settings = settings.map_err(credentials_failed)?;
        let (settings, read) = reader.read(&settings, &call.history())?;

        let base_url = resolve_url(&Connection(CallSettings(&settings).connection()).baseUrl().decoded())
            .map_err(|problem| Failure::other(&format!("The model's endpoint {problem}.")))?;
        Ok(ProviderConnection {
            call: call.clone(),
            exchange: Exchange::new(CallSettings(&settings).protocol().tag(), read, base_url)?,
            client: Client {
                fetch: call.fetch().map(Into::into),
                signal: call.signal().unwrap_or_default().into(),
                stall_timeout,
            },
            log: call.log(),
        })
    }

    pub async fn send(&self, request: &Request) -> Result<(Head, Body), Fault> {
        let hasher = self.exchange.protocol.body_hasher(&self.exchange.call);
        let (payload, digest) = self.client.payload(request.body.stringify(), &self.call.history(), hasher).await?;
        let signing_time_ms = epoch_ms() + self.call.clockOffsetMs();
        let http = self.exchange.prepare(request, digest, signing_time_ms as u64)?;
        for warning in self.exchange.call.take_warnings() {
            // A logger that throws must not fail the request.
            let _ = self.call.warn(&warning);
        }
        self.log(&|log| {
            let (url, body) = self.exchange.show(request);
            log.sent(&url, &body, &pairs_of(&http.headers))
        });
        let (head, body) = self.client.post(&http, payload).await.map_err(|mut fault| {
            // A probe would not take the way that the user's own `fetch` takes, and so would show nothing about it.
            if self.client.fetch.is_none() {
                fault.failure.details.probe_headers = self.exchange.probe_headers(&http);
            }
            fault
        })?;
        self.log(&|log| log.answered(&head.status.into()));
        Ok((head, body))
    }

    /// Readies a fault for the user, and makes the repair that it calls for.
    pub fn report(&self, mut fault: Fault, request: &Request, head: Option<&Head>) -> Fault {
        fault.failure = self.exchange.redact_and_annotate(fault.failure, request, head);
        self.log(&|log| log.failed(&fault.failure.message));
        match Adjustment::after(&fault.failure, epoch_ms()) {
            // The fault in hand matters more than a repair that fails.
            Some(Adjustment::ClockOffsetMs(ms)) => drop(self.call.setClockOffset(&ms)),
            Some(Adjustment::ModelState(state)) => self.remember(state),
            None => {}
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

impl Drop for ProviderConnection {
    fn drop(&mut self) {
        self.log(&RequestLog::close);
    }
}

fn stall_timeout(call: &NativeCall, is_mid_text: bool) -> StallTimeout {
    StallTimeout::new(call.stallTimeoutMs(), call.earlierStalls(), is_mid_text)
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

pub struct NativeAttempt {
    call: NativeCall,
    reader: HistoryReader,
    transfer: Option<Box<Transfer>>,
}

impl NativeAttempt {
    /// Nothing is sent until the first pull.
    pub fn new(call: NativeCall, reader: HistoryReader) -> NativeAttempt {
        NativeAttempt { call, reader, transfer: None }
    }

    /// The tokens that the provider has reported, for an attempt that is cut short.
    pub fn usage_so_far(&self) -> Option<Usage> {
        let transfer = self.transfer.as_ref()?;
        transfer.reply.held_usage().or(transfer.assembler.usage())
    }

    /// Gives the JSON text of the next chunk's events, or at the end that of the reply.
    pub async fn pull(&mut self) -> Result<Pulled<String, String>, JsValue> {
        let pulled = async {
            let transfer = match &mut self.transfer {
                Some(transfer) => transfer,
                empty => {
                    empty.insert(Box::new(Transfer::new(ProviderConnection::open(&self.call, &self.reader).await?)?))
                }
            };
            let pulled = transfer.pull().await;
            pulled.map_err(|fault| {
                transfer.connection.report(fault, &transfer.reply.request, transfer.reply.head.as_ref())
            })
        };
        pulled.await.map_err(|fault| {
            if let Some(usage) = self.usage_so_far() {
                // The fault matters more than its count of tokens.
                let _ = self.call.noteUsage(&usage.to_json().stringify());
            }
            to_error(&self.call, &fault)
        })
    }
}

/// An attempt that has its credentials and its request.
struct Transfer {
    connection: ProviderConnection,
    reply: OpenReply,
    /// A fault waits here until the events before it have been pulled.
    need: Result<Need, Fault>,
    body: Option<Body>,
    grace: Option<LocalBoxFuture<'static, ()>>,
    mid_text_timeout: StallTimeout,
    assembler: Assembler,
}

impl Transfer {
    fn new(connection: ProviderConnection) -> Result<Transfer, Failure> {
        let reply = OpenReply::new(&connection.exchange).map_err(|(failure, state)| {
            connection.remember(&state);
            failure
        })?;
        let (mid_text_timeout, assembler) = (stall_timeout(&connection.call, true), Assembler::default());
        Ok(Transfer { connection, reply, need: Ok(Need::Send), body: None, grace: None, mid_text_timeout, assembler })
    }

    async fn pull(&mut self) -> Result<Pulled<String, String>, Fault> {
        loop {
            self.need = match std::mem::replace(&mut self.need, Ok(Need::Send))? {
                Need::Nothing(model_state) => return self.end(&model_state),
                need => self.meet(need).await,
            };
            if matches!(self.need, Ok(Need::Send | Need::Nothing(_)) | Err(_)) {
                self.body = None;
            }
            let events = self.reply.take_events();
            if !events.is_empty() {
                return Ok(Pulled::Update(encode_batch(&events, &mut self.assembler)?));
            }
        }
    }

    async fn meet(&mut self, need: Need) -> Result<Need, Fault> {
        let Transfer { connection, reply, grace, .. } = self;
        let chunk = match (need, &mut self.body) {
            (Need::Chunk { is_mid_text }, Some(body)) => {
                body.allow(if is_mid_text { self.mid_text_timeout } else { connection.client.stall_timeout });
                body.read().await?
            }
            (Need::Trailer { starts_grace }, Some(body)) => {
                grace.take_if(|_| starts_grace);
                match within(grace.get_or_insert_with(|| sleep(TRAILER_GRACE_MS).boxed_local()), body.read()).await {
                    Some(read) => read.unwrap_or(None),
                    None => return Ok(reply.finish()?),
                }
            }
            (Need::ErrorBody(start), Some(body)) => {
                let text = read_briefly(body, start).await;
                return Err(reply.handle_error_body(&connection.exchange, &text, epoch_ms() as u64).into());
            }
            (_, unsent) => {
                let sent = connection.send(&reply.request);
                let (head, body) = join(sent, lazy(|_| warm_up(reply, &connection.exchange))).await.0?;
                *unsent = Some(body);
                return Ok(reply.handle_head(head));
            }
        };
        Ok(reply.handle_chunk(&connection.exchange, chunk.as_deref(), epoch_ms() as u64)?)
    }

    fn end(&mut self, model_state: &Json) -> Result<Pulled<String, String>, Fault> {
        let reply = std::mem::take(&mut self.assembler).finish()?;
        // Only now, since the reply to a trial may be dropped once it has begun.
        self.connection.remember(model_state);
        self.connection.log(&|log| log.finished(reply.stop_reason.escaped()));
        Ok(Pulled::End(encode_reply(&reply)))
    }
}

/// Has the code that reads a reply compiled, once for each instance.
fn warm_up(reply: &OpenReply, exchange: &Exchange) {
    static IS_WARM: AtomicBool = AtomicBool::new(false);
    if !IS_WARM.swap(true, Ordering::Relaxed) {
        let _ = encode_batch(&reply.rehearse(exchange), &mut Assembler::default());
    }
}
