mod errors;
mod replies;
mod requests;

use crate::json::Json;
use crate::providers::Exchange;
use crate::providers::testing::exchange;

const HELLO: &str = "[{'role':'user','content':'Hello'}]";

/// Fixtures are written with single quotes, to be readable inside Rust strings.
fn quoted(fixture: &str) -> String {
    fixture.replace('\'', "\"")
}

fn json(fixture: &str) -> Json {
    Json::parse(&quoted(fixture)).unwrap()
}

fn anthropic(config: &str, options: &str, messages: &str) -> Exchange {
    let config = json("{'modelId':'claude-sonnet-4-5'}").merged(&json(config));
    let settings = crate::object! { "config": config, "options": json(options) };
    exchange("anthropic", &settings.stringify(), &quoted(messages))
}

/// A stored reply of the default model. `record` adds to its provenance.
fn own_reply(id: &str, content: &str, record: &str) -> String {
    let origin = json("{'version':1,'provider':'anthropic','model':'claude-sonnet-4-5'}").merged(&json(record));
    let metadata = format!("{{'custom':{{'belay':{}}}}}", origin.stringify());
    format!("{{'role':'assistant','trackingId':'{id}','content':{content},'metadata':{metadata}}}")
}

/// A history with a prompt before and after each reply.
fn around(replies: &[String]) -> String {
    let prompt = "{'role':'user','content':'Go on'}";
    format!("[{prompt}{}]", replies.iter().map(|reply| format!(",{reply},{prompt}")).collect::<String>())
}

/// The types of the blocks of each reply in a request.
fn reply_types(exchange: &Exchange) -> Vec<String> {
    let body = exchange.body();
    let replies = body["messages"].items().iter().filter(|message| message["role"].tag() == "assistant");
    let types = |reply: &Json| reply["content"].items().iter().map(|block| block["type"].decoded()).collect::<Vec<_>>();
    replies.map(|reply| types(reply).join(" ")).collect()
}
