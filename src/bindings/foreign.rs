//! What a model that speaks through a JavaScript library shares with the native ones: history repair, classification,
//! redaction and the stall clock.
//!
//! `settings` is the JSON text of [`CallSettings`] and [`ForeignSettings`] together. Its protocol is the native one that
//! the library most likely speaks.

use std::cell::RefCell;

use futures::future::FutureExt;
use wasm_bindgen::prelude::*;

use crate::browser::contract::Returned;
use crate::browser::contract::model::{ForeignCall, ForeignExchange, ForeignWait, WrittenHistory};
use crate::browser::{StallTimeout, aborted, epoch_ms, resolve_url, settle};
use crate::conversation::rejected::Rejected;
use crate::conversation::repair::{Rules, ToolIds};
use crate::conversation::{Block, Media, Message, ModelEvent, Source, media};
use crate::failure::{Failure, Repair};
use crate::json::{Json, ToJson};
use crate::object;
use crate::options::{CallSettings, ForeignSettings, GivenSettings, Refusal};
use crate::providers::{Exchange, Framing, Head, Request, cache, left_out, openai_library_options, sampling, schemas};
use crate::race::within;
use crate::wire::Url;

use super::errors::{fields_of, made_or_thrown};
use super::history::HistoryReader;
use super::task::{Outbox, Task, WakeUp};

/// The shortest limit on tool ids that any provider but Mistral has.
const LONGEST_TOOL_ID: usize = 40;

/// The JSON text of `Prepared` in `vercel/prompt.ts`: messages, tools and settings that are fit for any
/// provider. Throws error fields.
#[wasm_bindgen(js_name = prepareForeignCall)]
pub fn prepare_foreign_call(caller: &ForeignCall, settings: &str, history: &WrittenHistory) -> Result<String, JsValue> {
    let (settings, exchange) = exchange(settings, history)?;
    let Exchange { call, screening, restorer, .. } = exchange;
    if let Some((failure, state)) = &screening.obstacle {
        caller.remember(&state.stringify())?;
        return Err(failure.clone().into());
    }
    let (origin, model_id) = (call.connection().library(), call.model_id());
    let is_claude = model_id.contains("claude");
    let is_mistral = origin.tag().contains("mistral") || model_id.contains("mistral.");
    let rejected = Rejected::read(call.options().modelState());
    let keeps_reasoning = |message: &Message| {
        let record = message.provenance();
        let is_ours = record["provider"].tag() == origin.tag() && record["model"].decoded() == model_id;
        // Reasoning of unknown origin would go without its signature, which Claude refuses.
        (is_ours || record["provider"].is_missing() && !is_claude) && !rejected.contains(message)
    };
    let rules = Rules {
        tool_ids: if is_mistral { ToolIds::NineAlphanumeric } else { ToolIds::Safe { max_len: LONGEST_TOOL_ID } },
        keeps_reasoning: &keeps_reasoning,
        ends_with_user: is_claude,
        ..Rules::default()
    };
    let mut messages = call.turns.repair(&call.messages, &rules);
    let preamble = cache::place(&call, call.config().cacheConfig(), &mut messages, &|_| true);
    let message = |message: &Message| {
        let replay = keeps_reasoning(message).then(|| &message.provenance()["replay"]);
        object! { "role": message.role, "content": blocks(&message.content), "replay": replay }
    };
    let given = GivenSettings(ForeignSettings(&settings).given());
    let options = given.providerOptions();
    let thinks = options
        .members()
        .iter()
        .any(|(_, own)| matches!(own["thinking"].or(&own["reasoningConfig"])["type"].tag(), "enabled" | "adaptive"));
    let openai = origin
        .tag()
        .strip_prefix("vercel:openai.")
        .map(|api| openai_library_options(&call, api == "chat", given.ttl().tag(), &options["openai"]));
    let prepared = object! {
        "sampling": sampling::allowed(&call, given.sampling(), "topP", thinks),
        "openai": openai.map(|options| options.unless_empty()),
        "messages": messages.iter().map(|turn| message(turn)).collect::<Json>(),
        "system": blocks(&preamble.system_prompt),
        "tools": call.tool_specs,
        "afterTools": preamble.after_tools.as_ref().map(block),
        "outputSchema": call.output_schema,
        "needsRestoring": !restorer.changes_nothing(),
        "warnings": call.take_warnings(),
    };
    Ok(prepared.stringify())
}

/// Undoes in a reply what [`prepare_foreign_call`] did to the call's schemas. Its methods throw error fields.
#[wasm_bindgen]
pub struct ForeignRestorer(RefCell<schemas::Restorer>);

#[wasm_bindgen]
impl ForeignRestorer {
    #[wasm_bindgen(constructor)]
    pub fn new(settings: &str, history: &WrittenHistory) -> Result<ForeignRestorer, JsValue> {
        let (settings, mut call) = HistoryReader::default().read(settings, history)?;
        Ok(ForeignRestorer(schemas::adapt(&mut call, CallSettings(&settings).protocol().tag()).into()))
    }

    /// Takes an event's JSON text, and gives that of the list of events which can go on.
    pub fn restore(&self, event: &str) -> Result<String, JsValue> {
        let event = Json::parse_envelope(event).map_err(|error| Failure::unreadable("The model's reply", error));
        let event = event.and_then(|event| ModelEvent::from_json(&event))?;
        Ok(self.0.borrow_mut().restore(vec![event]).to_json().stringify())
    }
}

/// `refusal` is the JSON text of a [`Refusal`].
///
/// Gives the error's fields. If less reasoning would mend the call, `call.remember` is told what to put in `modelState`.
#[wasm_bindgen(js_name = classifyForeignRefusal, unchecked_return_type = "FailureFields")]
pub fn classify_foreign_refusal(
    call: &ForeignCall,
    settings: &str,
    history: &WrittenHistory,
    refusal: &str,
) -> Returned {
    let refusal = Json::parse(refusal).unwrap_or_default();
    let refusal = Refusal(&refusal);
    let exchange = match exchange(settings, history) {
        Ok((_, exchange)) => exchange,
        Err(failure) => return Ok(failure.into()),
    };
    let mut head = Head { status: refusal.status().count().unwrap_or(200) as u16, ..Head::default() };
    for (name, value) in refusal.headers().members() {
        head.headers.set(name.escaped(), &value.decoded());
    }
    let failure = exchange.refused(&head, &refusal.body().decoded(), epoch_ms() as u64);
    let mut failure = redact_and_annotate(&exchange, failure, Some(&head));
    failure.details.url.take_if(|_| exchange.call.connection().baseUrl().is_missing());
    // The library writes and signs the request, so the other repairs are out of reach.
    failure.details.repair.take_if(|repair| match repair {
        Repair::Request(state) if state[sampling::STATE_KEY].is_present() => false,
        Repair::Request(state) => !exchange.call.messages.iter().any(|reply| Rejected::read(state).contains(reply)),
        Repair::Resample => false,
        Repair::Clock { .. } | Repair::Credentials => true,
    });
    if let Some(Repair::Request(state)) = &failure.details.repair {
        // The refusal matters more than a repair that fails.
        let _ = call.remember(&state.stringify());
    }
    Ok(failure.into())
}

/// Ends as `promise` does, unless `call.signal` aborts first or the server is silent for too long.
#[wasm_bindgen(js_name = startForeignWait, unchecked_return_type = "TaskOf<never, unknown>")]
pub fn start_foreign_wait(
    call: ForeignWait,
    #[wasm_bindgen(unchecked_param_type = "Promise<unknown>")] promise: JsValue,
    wake: WakeUp,
) -> Task {
    let wait = async move {
        let signal = call.signal();
        let stall_timeout = StallTimeout::new(call.stallTimeoutMs(), call.earlierStalls(), call.isMidText());
        match within(silence(&call.exchange(), stall_timeout), within(aborted(&signal), settle(Ok(promise)))).await {
            Some(Some(settled)) => settled,
            Some(None) => Err(signal.reason()),
            None => Err(made_or_thrown(call.newError(&fields_of(&stall_timeout.stalled()), &JsValue::UNDEFINED))),
        }
    };
    Task::new(wake, Outbox::default(), wait.boxed_local())
}

/// Ends once no byte has come for that long. Bytes are not waited for, only looked for whenever the time seems up.
async fn silence(exchange: &ForeignExchange, stall_timeout: StallTimeout) {
    let mut left = stall_timeout;
    while left.ms > 0.0 {
        let heard_before = exchange.heardAtMs();
        left.run_out().await;
        let heard_at_ms = exchange.heardAtMs().filter(|at_ms| Some(*at_ms) != heard_before);
        left.ms = heard_at_ms.map_or(0.0, |at_ms| (at_ms + stall_timeout.ms - epoch_ms()).min(stall_timeout.ms));
    }
}

/// Where the URL is unknown, messages name the provider in the host's place.
fn exchange(settings: &str, history: &WrittenHistory) -> Result<(Json, Exchange), Failure> {
    let (settings, call) = HistoryReader::default().read(settings, history)?;
    let url = call.connection().baseUrl().filled().and_then(|url| resolve_url(&url.decode()).ok());
    let url = url.unwrap_or_else(|| Url { host: ForeignSettings(&settings).label().decoded(), ..Url::default() });
    let exchange = Exchange::new(CallSettings(&settings).protocol().tag(), call, url)?;
    Ok((settings, exchange))
}

fn redact_and_annotate(exchange: &Exchange, failure: Failure, head: Option<&Head>) -> Failure {
    exchange.redact_and_annotate(failure, &Request::new("", Json::Absent, Framing::JSON), head)
}

fn blocks(content: &[Block]) -> Json {
    content.iter().map(block).collect()
}

/// The form that `vercel/prompt.ts` reads.
fn block(block: &Block) -> Json {
    let fields = match block {
        Block::Text(text) => return object! { "kind": "text", "text": text },
        Block::Json(value) => return object! { "kind": "text", "text": value.stringify() },
        Block::Citations(cited) => object! { "passages": cited["content"] },
        Block::GuardContent(guarded) => object! { "text": guarded["text"]["text"] },
        Block::Reasoning(reasoning) => object! { "text": reasoning.text },
        Block::ToolUse(call) => object! { "id": call.id, "name": call.name, "input": call.input },
        Block::ToolResult(result) => {
            object! { "id": result.id, "isError": result.is_error, "content": blocks(&result.content) }
        }
        Block::CachePoint { ttl } => object! { "ttl": ttl },
        Block::Media(media) => source(media).with("mediaType", &media::mime_type(media)),
    };
    // Only the library knows what its provider takes.
    let note = matches!(block, Block::Media(_) | Block::GuardContent(_)).then(|| left_out::note(block));
    fields.with("kind", &block.name()).with("note", &note)
}

fn source(media: &Media) -> Json {
    match &media.source {
        Source::Base64(bytes) if bytes.index().is_some() => object! { "held": bytes.index() },
        Source::Base64(bytes) => object! { "base64": bytes },
        Source::Url(url) | Source::S3 { uri: url, .. } => object! { "url": url },
        Source::FileId(id) => object! { "fileId": id },
        Source::Text(text) => object! { "texts": [text] },
        Source::Paragraphs(texts) => object! { "texts": texts },
    }
}
