//! Reads a reply as an attempt does, with bytes in the place of `fetch`.

use belay::conversation::{Assembler, Message, ModelEvent};
use belay::failure::Failure;
use belay::json::Json;
use belay::object;
use belay::providers::{Call, Exchange, Head, Need, OpenReply, Request};
use belay::wire::Url;

use super::frames;

pub const KEY: &str = "dummy-key-0123456789";

/// Model options that change how a reply is read. The first are the defaults.
const CONFIGS: [&str; 4] = [
    "{}",
    r#"{"maxEventBytes":300}"#,
    r#"{"stream":false}"#,
    r#"{"maxTokens":5,"requireFinishReason":false,"stateful":true,"guardrailConfig":{"redaction":{"output":true}}}"#,
];

const TOOLS: &str = r#"[{"name":"weather","inputSchema":{}},{"name":"3d-plot","inputSchema":{}}]"#;

pub struct Model {
    pub exchange: Exchange,
    pub request: Request,
}

pub struct Reading {
    pub events: Vec<ModelEvent>,
    pub outcome: Result<Answer, Failure>,
}

pub struct Answer {
    pub message: Json,
    pub stop_reason: String,
    pub model_state: Json,
}

impl Model {
    /// `variant` picks the model's options. The history is a greeting, and then `later`.
    pub fn new(protocol: &str, variant: u8, later: &[Json], model_state: &Json) -> Result<Model, Failure> {
        let settings = object! {
            "config": Json::parse(CONFIGS[usize::from(variant) % CONFIGS.len()]).ok().unwrap().with("modelId", &"model"),
            "credentials": object! { "apiKey": KEY },
            "options": object! { "toolSpecs": Json::parse(TOOLS).ok().unwrap(), "modelState": model_state },
        };
        let history = [&[object! { "role": "user", "content": [object! { "text": "Hi" }] }], later].concat();
        let call = Call::new(&settings, Message::parse_list(Json::from_iter(history).stringify())?)?;
        let url = Url { scheme: "http".into(), host: "127.0.0.1:9".into(), path: "/".into(), query: String::new() };
        let exchange = Exchange::new(protocol, call, url)?;
        Ok(Model { request: exchange.protocol.request(&exchange.call)?, exchange })
    }

    /// The body that a sample stands for. Samples are text, so binary frames are written as lines.
    pub fn body_of(&self, sample: &[u8]) -> Vec<u8> {
        if self.request.path.ends_with("/converse-stream") { frames::from_lines(sample) } else { sample.to_vec() }
    }

    /// Each body is a list of pieces. A later one is read only if the provider pauses its reply.
    pub fn read(&self, bodies: &[Vec<&[u8]>]) -> Reading {
        let mut reply = OpenReply::new(&self.exchange).ok().unwrap();
        let finished = self.feed(&mut reply, bodies);
        let events = reply.take_events();
        let outcome = finished.and_then(|model_state| assemble(&events, model_state));
        let outcome =
            outcome.map_err(|failure| self.exchange.redact_and_annotate(failure, &self.request, reply.head.as_ref()));
        Reading { events, outcome }
    }

    fn feed(&self, reply: &mut OpenReply, bodies: &[Vec<&[u8]>]) -> Result<Json, Failure> {
        let (mut need, mut unsent, mut pieces) = (Need::Send, bodies.iter(), [].iter());
        loop {
            need = match need {
                Need::Send => {
                    super::invariants::assert_is_json(&reply.request.body);
                    pieces = unsent.next().map_or([].iter(), |body| body.iter());
                    reply.handle_head(Head { status: 200, ..Head::default() })
                }
                Need::Chunk { .. } | Need::Trailer { .. } => {
                    reply.handle_chunk(&self.exchange, pieces.next().copied(), 0)?
                }
                // How much of it had arrived depends on the split.
                Need::ErrorBody(_) => {
                    return Err(reply.handle_error_body(
                        &self.exchange,
                        &String::from_utf8_lossy(&bodies[0].concat()),
                        0,
                    ));
                }
                Need::Nothing(model_state) => return Ok(model_state),
            }
        }
    }
}

fn assemble(events: &[ModelEvent], model_state: Json) -> Result<Answer, Failure> {
    let mut assembler = Assembler::default();
    let mut content = Vec::new();
    for event in events {
        content.extend(assembler.push(event)?.filter(|block| block.kept).map(|block| block.data));
    }
    let reply = assembler.finish()?;
    let message = object! { "role": "assistant", "content": content, "metadata": reply.metadata };
    Ok(Answer { message, stop_reason: reply.stop_reason.decode().into_owned(), model_state })
}

impl Reading {
    /// All that a user could see of it, as text to compare.
    pub fn transcript(&self) -> String {
        let outcome = match &self.outcome {
            Ok(answer) => object! { "message": answer.message, "state": answer.model_state },
            Err(failure) => object! { "class": failure.class.name(), "message": failure.message },
        };
        object! { "events": self.events, "outcome": outcome }.stringify()
    }
}
