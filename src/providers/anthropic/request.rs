//! The body of a request.

use crate::conversation::rejected::Rejected;
use crate::conversation::repair::{Rules, ToolIds};
use crate::conversation::{Block, Message, Messages, Role};
use crate::json::Json;
use crate::object;
use crate::providers::claude::{Claude, may_force_tool, thinks, without_thinking};
use crate::providers::{Call, cache, eager_input, sampling};

use super::content;

const DEFAULT_MAX_TOKENS: u64 = 64_000;

pub fn body(call: &Call) -> Json {
    let config = call.config();
    let mut params = config.params().without(&["stream", "tools"]);
    let tool_choice = tool_choice(call);
    if is_forced(&tool_choice) {
        params = without_thinking(call, &params);
    }
    if let Some(schema) = &call.output_schema {
        let format = object! { "type": "json_schema", "schema": schema };
        params = params.with("output_config", &params["output_config"].with("format", &format));
    }

    let SentHistory { mut turns, rejected } = SentHistory::of(call);
    let preamble = cache::place(call, config.cacheConfig(), &mut turns, &|_| true);
    // The model would otherwise meet its obligation with a tool that Anthropic runs.
    let offers_server_tools = !is_forced(&tool_choice);
    let replay_of = |turn: &Message| {
        let is_wanted = offers_server_tools && is_from_here(turn) && !rejected.contains(turn);
        if is_wanted { turn.provenance()["replay"].clone() } else { Json::Absent }
    };
    let messages = call
        .turns
        .write(&turns, &|turn, _, items| items.push(content::message(call, turn, &replay_of(turn)["layout"])));

    let sampling = object! { "temperature": config.temperature(), "top_p": config.topP() };
    let body = object! {
        "model": call.model_id(),
        "max_tokens": config.maxTokens().count().unwrap_or(DEFAULT_MAX_TOKENS),
        "messages": [messages],
        "stream": true,
        "system": system(call, &preamble.system_prompt),
        "tools": tools(call, offers_server_tools, preamble.after_tools),
        "tool_choice": tool_choice,
        "stop_sequences": config.stopSequences(),
    };
    let body = body.merged(&sampling::allowed(call, &sampling, "top_p", thinks(&params))).merged(&params);

    // Code that Anthropic runs can call our tools, and waits in its container for their results.
    match turns.iter().rfind(|turn| turn.role == Role::Assistant) {
        Some(last) if last.tool_uses().next().is_some() => in_container(&body, &replay_of(last)["container"]),
        _ => body,
    }
}

/// The request with its server-side code run in the container `id`, if there is one.
pub fn in_container(body: &Json, id: &Json) -> Json {
    match &body["container"] {
        _ if id.is_missing() => body.clone(),
        settings if settings.is_object() => body.with("container", &settings.with("id", id)),
        _ => body.with("container", id),
    }
}

/// The conversation as it is sent: one turn for each of the request's messages.
pub struct SentHistory {
    pub turns: Messages,
    pub rejected: Rejected,
}

impl SentHistory {
    pub fn of(call: &Call) -> SentHistory {
        let model_id = call.model_id();
        let model = Claude::named(&model_id);
        let rejected = Rejected::read(call.options().modelState());
        let keeps_reasoning = |message: &Message| {
            let origin = message.provenance();
            let is_own = match origin["provider"].is_present() {
                true => is_from_here(message) && origin["model"].decoded() == model_id,
                // Strands records no origin. If the signature is another provider's, the refusal is repaired.
                false => model.is_claude(),
            };
            is_own && !rejected.contains(message)
        };
        let rules = Rules {
            tool_ids: ToolIds::Safe { max_len: 64 },
            keeps_reasoning: &keeps_reasoning,
            signed_reasoning_only: model.is_claude(),
            ends_with_user: !model.takes_prefill() || thinks(call.config().params()),
            ..Rules::default()
        };
        SentHistory { turns: call.turns.repair(&call.messages, &rules), rejected }
    }
}

fn is_from_here(message: &Message) -> bool {
    message.provenance()["provider"].tag() == "anthropic"
}

fn is_forced(tool_choice: &Json) -> bool {
    matches!(tool_choice["type"].tag(), "any" | "tool")
}

fn tool_choice(call: &Call) -> Json {
    let choice = call.options().toolChoice();
    let Some((kind, detail)) = choice.members().first().filter(|_| !call.tool_specs.is_empty()) else {
        return Json::Absent;
    };
    let choice = object! { "type": kind, "name": detail["name"] };
    if is_forced(&choice) && !may_force_tool(call) {
        return object! { "type": "auto" };
    }
    choice
}

fn tools(call: &Call, offers_server_tools: bool, cache_point: Option<Block>) -> Json {
    let no_input = object! { "type": "object" };
    let is_eager = eager_input::is_wanted(call) && Claude::named(&call.model_id()).is_claude();
    let own = call.tool_specs.iter().map(|spec| {
        object! {
            "name": spec["name"],
            "description": spec["description"],
            "input_schema": spec["inputSchema"].or(&no_input),
            "strict": spec["strict"],
            "eager_input_streaming": is_eager.then_some(true),
        }
    });
    let mut tools: Vec<Json> = own.collect();
    let server_tools = [call.config().anthropicTools().items(), call.config().params()["tools"].items()].concat();
    if offers_server_tools {
        tools.extend(server_tools);
    } else if !server_tools.is_empty() {
        call.warn("anthropicTools are left out of a request that forces a tool call.");
    }
    if let Some(Block::CachePoint { ttl }) = cache_point {
        content::cache_up_to_here(&mut tools, &ttl);
    }
    Json::Array(tools.into()).unless_empty()
}

fn system(call: &Call, prompt: &[Block]) -> Json {
    match (prompt, call.options().systemPrompt()) {
        ([_], text @ Json::String(_)) => text.clone(),
        _ => content::system(call, prompt).unless_empty(),
    }
}
