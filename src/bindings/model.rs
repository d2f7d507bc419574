//! What the model classes call, apart from any agent.

use futures::future::FutureExt;
use wasm_bindgen::prelude::*;

use crate::agent::Pulled;
use crate::browser::contract::model::NativeCall;
use crate::browser::{Fault, aborted, epoch_ms, resolve_url, sleep};
use crate::conversation::{Block, Message, tokens};
use crate::failure::Failure;
use crate::json::Json;
use crate::options::StreamOptions;
use crate::providers;
use crate::race::within;

use super::attempt::{NativeAttempt, ProviderConnection, read_briefly};
use super::errors::to_error;
use super::history::HistoryReader;
use super::task::{Outbox, Task, WakeUp};

/// A count only improves on an estimate, so it must not hold up the call behind it.
const COUNT_TIMEOUT_MS: f64 = 5000.0;

/// One attempt on a native model, for `model.stream()`. Its events are batches, as JSON text.
#[wasm_bindgen(js_name = startNativeStream, unchecked_return_type = "TaskOf<string, void>")]
pub fn start_native_stream(call: NativeCall, wake: WakeUp) -> Task {
    let outbox = Outbox::default();
    let sender = outbox.clone();
    let signal = call.signal().unwrap_or_default();
    let stream = async move {
        let mut attempt = NativeAttempt::new(call, HistoryReader::default());
        while !signal.aborted() {
            match within(aborted(&signal), attempt.pull()).await {
                Some(pulled) if !signal.aborted() => match pulled? {
                    Pulled::Update(batch) => drop(sender.send(batch.into()).await?),
                    Pulled::End(_) => return Ok(JsValue::UNDEFINED),
                },
                _ => break,
            }
        }
        Err(signal.reason())
    };
    Task::new(wake, outbox, stream.boxed_local())
}

/// Asks the provider to count a call's input tokens. Ends with the number, or `undefined` if it has no way to.
#[wasm_bindgen(js_name = startTokenCount, unchecked_return_type = "TaskOf<never, number | undefined>")]
pub fn start_token_count(call: NativeCall, wake: WakeUp) -> Task {
    let count = async move {
        let late = || Err(Failure::other("The provider took too long to count tokens.").into());
        let counted = within(sleep(COUNT_TIMEOUT_MS), count_natively(&call)).await.unwrap_or_else(late);
        Ok(counted.map_err(|fault| to_error(&call, &fault))?.map(|count| count as f64).into())
    };
    Task::new(wake, Outbox::default(), count.boxed_local())
}

async fn count_natively(call: &NativeCall) -> Result<Option<u64>, Fault> {
    let connection = ProviderConnection::open(call, &HistoryReader::default()).await?;
    let Some((request, member)) = connection.exchange.protocol.count_request(&connection.exchange.call) else {
        return Ok(None);
    };
    let (head, mut body) = connection.send(&request).await.map_err(|fault| connection.report(fault, &request, None))?;
    let counted = read_briefly(&mut body, Vec::new()).await;
    if !head.is_success() {
        let failure = connection.exchange.refused(&head, &counted, epoch_ms() as u64);
        return Err(connection.report(failure.into(), &request, Some(&head)));
    }
    connection.log(&|log| log.finished("tokens counted"));
    Ok(Json::parse(&counted).unwrap_or_default()[member].count())
}

/// Takes the JSON texts of a list of messages and of `{ systemPrompt, toolSpecs }`. Throws error fields.
#[wasm_bindgen(js_name = estimateTokens)]
pub fn estimate_tokens(history: String, options: &str) -> Result<usize, JsValue> {
    let options = Json::parse_envelope(options).map_err(|error| Failure::unreadable("A tool's schema", error))?;
    let options = StreamOptions(&options);
    let system_prompt = Block::list(options.systemPrompt())?;
    Ok(tokens::estimate(&Message::parse_list(history)?, &system_prompt, options.toolSpecs().items()))
}

/// What is wrong with a base URL, if anything. A relative one is resolved only when it is used: this may be a server.
#[wasm_bindgen(js_name = checkEndpoint)]
pub fn check_endpoint(url: &str) -> Option<String> {
    if crate::browser::is_relative(url) { None } else { resolve_url(url).err().map(str::to_owned) }
}

/// What is wrong with a header, if anything.
#[wasm_bindgen(js_name = checkHeader)]
pub fn check_header(name: &str, value: &str) -> Option<String> {
    providers::check_header(name, value).err().map(str::to_owned)
}
