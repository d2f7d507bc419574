mod errors;
mod events;
mod request;

use serde_json::{Value, json};

use crate::json::Json;
use crate::providers::{Exchange, testing};

const CLAUDE: &str = "us.anthropic.claude-sonnet-4-6";
const NOVA: &str = "us.amazon.nova-lite-v1:0";

/// A call to Claude, unless `settings` name another model.
fn exchange(mut settings: Value, messages: Value) -> Exchange {
    if settings["config"]["modelId"].is_null() {
        settings["config"]["modelId"] = json!(CLAUDE);
    }
    testing::exchange("bedrock", &settings.to_string(), &messages.to_string())
}

fn hello() -> Value {
    json!([{ "role": "user", "content": "Hello" }])
}

fn value(json: &Json) -> Value {
    serde_json::from_str(&json.stringify()).unwrap()
}

/// A reply with signed reasoning, as Belay stores it.
fn thoughtful_reply(signature: &str, provider: &str, model: &str) -> Value {
    json!({
        "role": "assistant",
        "content": [{ "reasoning": { "text": "Hmm.\n", "signature": signature } }, { "text": "Yes." }],
        "metadata": { "custom": { "belay": { "version": 1, "provider": provider, "model": model } } },
    })
}

/// Each of `replies` between two prompts.
fn dialogue(replies: &[Value]) -> Value {
    let prompt = || hello()[0].clone();
    replies.iter().flat_map(|reply| [prompt(), reply.clone()]).chain([prompt()]).collect()
}

/// The reasoning signatures that a request sends back.
fn signatures(exchange: &Exchange) -> String {
    let body = exchange.body();
    let blocks = body["messages"].items().iter().flat_map(|message| message["content"].items());
    blocks.map(|block| block["reasoningContent"]["reasoningText"]["signature"].tag()).collect()
}
