//! Downloads a model's file, with the retries and the diagnosis of a model call. Its bytes stay in JavaScript.

use futures::future::FutureExt;
use wasm_bindgen::prelude::*;

use crate::browser::contract::Returned;
use crate::browser::contract::parts::Download;
use crate::browser::{
    Client, CspWatch, Fault, StallTimeout, aborted, back_online, epoch_ms, is_offline, resolve_url, sleep,
};
use crate::download::{Answer, Format, GgufHeader, Partial, describe};
use crate::failure::{Class, Failure, NetworkKind};
use crate::race::{unless, within};
use crate::retry::{Budget, Diagnosis, FailedAttempt, Occasion, Policy, Verdict};
use crate::wire::{Headers, Url};

use super::diagnose::{FailedRequest, Finding, examine};
use super::errors::{fields_of, made_or_thrown};
use super::task::{Outbox, Task, WakeUp};

/// A file server has nothing to think about, so its silence is a dead connection.
const STALL_MS: f64 = 30e3;

/// Ends once the whole file has been appended, or fails with the signal's reason.
#[wasm_bindgen(js_name = startDownload, unchecked_return_type = "TaskOf<never, void>")]
pub fn start_download(download: Download, wake: WakeUp) -> Task {
    let run = async move {
        let signal = download.signal();
        unless(aborted(&signal), Transfer::new(download)?.run()).await.unwrap_or_else(|| Err(signal.reason()))
    };
    Task::new(wake, Outbox::default(), run.boxed_local())
}

/// What is wrong with a file that the app has given, if anything.
#[wasm_bindgen(js_name = checkModelFile)]
pub fn check_model_file(
    #[wasm_bindgen(unchecked_param_type = "Format")] format: &str,
    start: &[u8],
    size: f64,
) -> Option<String> {
    let format = Format::from_name(format)?;
    format.check_start(start).and_then(|()| format.check_size(size as u64)).err().map(|failure| failure.message)
}

struct Transfer {
    download: Download,
    url: Url,
    format: Format,
    partial: Partial,
    /// `None` for another format, and if the file was begun by an earlier download, when it has a stated length.
    header: Option<GgufHeader>,
    /// Where a reply last ended, with no error, before the end that the header gives.
    ended_early_at: Option<u64>,
    /// The server has answered this download, so its set-up is not what is broken.
    has_answered: bool,
}

/// Why an attempt ended early.
enum Stop {
    Fault(Fault),
    /// The file could not be written.
    Thrown(JsValue),
}

/// The failures since the download last got further than ever before.
struct Streak {
    from_bytes: u64,
    started_ms: f64,
    attempts: u32,
    budget: Budget,
}

impl Transfer {
    fn new(download: Download) -> Result<Transfer, JsValue> {
        let url = resolve_url(&download.url()).map_err(|problem| {
            let fields = fields_of(&Failure::other(&format!("its address {problem}.")));
            made_or_thrown(download.newError(&fields, &JsValue::UNDEFINED, &None, &None))
        })?;
        let file = download.file();
        let total_bytes = file.totalBytes().map(|bytes| bytes as u64);
        let partial = Partial { bytes: file.bytes() as u64, validator: file.validator(), total_bytes };
        let format = download.format().unwrap_or(Format::Gguf);
        Ok(Transfer { download, url, format, partial, header: None, ended_early_at: None, has_answered: false })
    }

    async fn run(mut self) -> Returned {
        let mut streak = Streak::new(self.partial.bytes);
        loop {
            let csp = CspWatch::start();
            let mut fault = match self.attempt().await {
                Ok(()) => return Ok(JsValue::UNDEFINED),
                Err(Stop::Thrown(thrown)) => return Err(thrown),
                Err(Stop::Fault(fault)) => fault,
            };
            if self.partial.bytes > streak.from_bytes {
                streak = Streak::new(self.partial.bytes);
            }
            streak.attempts += 1;

            let occasion = if streak.attempts > 1 { Occasion::Failure } else { Occasion::FirstFailure };
            let finding = self.examine(&fault, occasion, Some(&csp)).await;
            if finding.as_ref().is_some_and(|finding| finding.diagnosis == Some(Diagnosis::Csp)) {
                fault.failure.class = Class::Network(NetworkKind::Blocked);
                return Err(self.error(fault, finding));
            }
            let (wait_ms, until_online) = match self.decide(&mut streak, &fault.failure) {
                Verdict::RetryAfter { wait_ms } => (wait_ms, false),
                Verdict::RetryOnline { wait_ms } => (wait_ms, true),
                Verdict::GiveUp(_) => {
                    let finding = self.examine(&fault, Occasion::GivingUp, None).await;
                    return Err(self.error(fault, finding));
                }
            };
            self.download.pause(&fault.failure.message)?.settled().await?;
            if until_online {
                within(sleep(wait_ms), back_online()).await;
            } else {
                sleep(wait_ms).await;
            }
        }
    }

    async fn attempt(&mut self) -> Result<(), Stop> {
        let stall_timeout = StallTimeout { ms: self.download.stallTimeoutMs().unwrap_or(STALL_MS) };
        let client = Client { fetch: None, signal: JsValue::UNDEFINED, stall_timeout };
        let (answer, mut body) = loop {
            let mut headers = Headers::default();
            self.partial.range().iter().for_each(|range| headers.set("range", range));
            let (head, body) = client.get(&self.url, &headers).await?;
            self.has_answered = true;
            match self.partial.accept(&head, epoch_ms() as u64)? {
                Answer::Unusable => {}
                answer => break (answer, body),
            }
        };

        // Nothing is kept until the start of the file has been checked, so what is resumed has passed.
        let mut start = (answer == Answer::Whole).then(Vec::new);
        if start.is_some() {
            self.format.check_size(self.partial.total_bytes.unwrap_or(0))?;
        }
        while let Some(chunk) = body.next_chunk().await? {
            let Some(bytes) = &mut start else {
                self.append(&chunk).await?;
                continue;
            };
            bytes.extend(chunk.to_vec());
            if let Some(bytes) = start.take_if(|bytes| bytes.len() >= Format::START_BYTES) {
                self.begin(&bytes).await?;
            }
        }
        if let Some(bytes) = start {
            Partial { bytes: bytes.len() as u64, ..self.partial.clone() }.check_end()?;
            self.begin(&bytes).await?;
        }
        self.partial.check_end()?;
        Ok(self.check_header()?)
    }

    /// With no stated length, a cut looks like the end. And a server may itself have only half of the file.
    fn check_header(&mut self) -> Result<(), Failure> {
        let Partial { bytes, total_bytes, .. } = self.partial;
        if !self.header.as_ref().is_some_and(|header| header.is_cut_at(bytes)) {
            return Ok(());
        }
        let message = format!("It ended after {bytes} bytes, and its header promises more.");
        if total_bytes.is_none() && self.ended_early_at.replace(bytes) != Some(bytes) {
            return Err(Failure::truncated(&message));
        }
        Err(Failure::other(&[&message, " The server's file is incomplete."].concat()))
    }

    async fn begin(&mut self, start: &[u8]) -> Result<(), Stop> {
        self.format.check_start(start)?;
        self.header = (self.format == Format::Gguf).then(GgufHeader::default);
        self.download.restart(&self.partial.validator, &self.total_bytes())?.settled().await?;
        self.append(&start.into()).await
    }

    async fn append(&mut self, chunk: &js_sys::Uint8Array) -> Result<(), Stop> {
        self.partial.add(chunk.length().into());
        self.format.check_size(self.partial.bytes)?;
        if let Some(header) = self.header.as_mut().filter(|header| header.wants_more()) {
            header.push(&chunk.to_vec());
        }
        Ok(self.download.append(chunk, &self.total_bytes())?.settled().await?)
    }

    fn total_bytes(&self) -> Option<f64> {
        self.partial.total_bytes.map(|bytes| bytes as f64)
    }

    fn decide(&self, streak: &mut Streak, failure: &Failure) -> Verdict {
        // A page that begins offline is told so at once: a router may be waiting to try something else.
        let policy =
            if self.has_answered { Policy::default() } else { Policy { offline_ms: 0.0, ..Policy::default() } };
        let is_unanswered = !self.has_answered && matches!(failure.class, Class::Network(_));
        let failed = FailedAttempt {
            attempt: streak.attempts,
            class: if is_unanswered { Class::Network(NetworkKind::Connect) } else { failure.class },
            is_retryable: failure.class.is_retryable(),
            retry_after_ms: failure.details.retry_after_ms.map(|delay| delay as f64),
            elapsed_ms: epoch_ms() - streak.started_ms,
            has_answered: self.has_answered,
            is_offline: is_offline(Some(&self.url)),
        };
        policy.decide(&mut streak.budget, &failed, js_sys::Math::random(), &mut |_| None)
    }

    async fn examine(&self, fault: &Fault, occasion: Occasion, csp: Option<&CspWatch>) -> Option<Finding> {
        let Class::Network(kind) = fault.failure.class else { return None };
        let request = FailedRequest {
            url: Some(self.url.clone()),
            probe_headers: Some(Vec::new()),
            is_connect: kind == NetworkKind::Connect,
            has_answered: self.has_answered,
            is_unsent: false,
        };
        examine(request, occasion, csp).await
    }

    fn error(&self, Fault { mut failure, cause }: Fault, finding: Option<Finding>) -> JsValue {
        failure.message = [&describe(&self.url), ": ", &failure.message].concat();
        // Its retries have been made.
        failure.details.retryable = Some(false);
        let (diagnosis, advice) = finding.map(|found| (found.diagnosis, found.advice)).unzip();
        made_or_thrown(self.download.newError(&fields_of(&failure), &cause, &diagnosis.flatten(), &advice))
    }
}

impl Streak {
    fn new(from_bytes: u64) -> Streak {
        Streak { from_bytes, started_ms: epoch_ms(), attempts: 0, budget: Budget::default() }
    }
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Stop {
        Stop::Fault(fault)
    }
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Stop {
        Stop::Fault(failure.into())
    }
}

impl From<JsValue> for Stop {
    fn from(thrown: JsValue) -> Stop {
        Stop::Thrown(thrown)
    }
}
