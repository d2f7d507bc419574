//! The body of a Converse request.

use crate::conversation::rejected::Rejected;
use crate::conversation::repair::{Rules, ToolIds};
use crate::conversation::{Block, MediaKind, Message, Messages};
use crate::json::{Json, Text};
use crate::object;
use crate::options::CacheConfig;
use crate::providers::claude::{Claude, may_force_tool, thinks, without_thinking};
use crate::providers::{Call, cache, eager_input, sampling};

use super::content::{self, Writer};
use super::guardrail;

/// Without a limit, Bedrock may stop Claude at 4,096 tokens. It takes the whole limit from each minute's quota before
/// it answers, so a large one gets requests throttled.
const ROOM_FOR_AN_ANSWER: u64 = 16_384;

/// Converse has no place for Anthropic's `eager_input_streaming`. This does the same for all tools.
const EAGER_INPUT_BETA: &str = "fine-grained-tool-streaming-2025-05-14";

pub fn body(call: &Call, streams: bool) -> Json {
    let config = call.config();
    let prompt = prompt(call);
    let mut fields = config.additionalRequestFields().clone();
    if is_forced(&prompt["toolConfig"]["toolChoice"]) {
        fields = without_thinking(call, &fields);
    }
    if streams && eager_input::is_wanted(call) && Claude::named(&call.model_id()).takes_eager_input_beta() {
        let others = fields["anthropic_beta"].items().iter().filter(|beta| beta.tag() != EAGER_INPUT_BETA);
        let betas: Json = others.cloned().chain([Json::String(Text::literal(EAGER_INPUT_BETA))]).collect();
        fields = fields.with("anthropic_beta", &betas);
    }
    let settings = object! {
        "inferenceConfig": inference_config(call, &fields).unless_empty(),
        "guardrailConfig": guardrail::settings(call, streams),
        "additionalModelRequestFields": fields.unless_empty(),
        "additionalModelResponseFieldPaths": config.additionalResponseFieldPaths().unless_empty(),
    };
    let body = prompt.merged(&settings).merged(config.additionalArgs());
    let Some(schema) = &call.output_schema else { return body };
    let structure = object! { "jsonSchema": object! { "name": "answer", "schema": schema.stringify() } };
    let format = object! { "type": "json_schema", "structure": structure };
    body.with("outputConfig", &body["outputConfig"].with("textFormat", &format))
}

/// `fields` are the model's own, as they are sent.
fn inference_config(call: &Call, fields: &Json) -> Json {
    let config = call.config();
    let all = object! {
        "maxTokens": config.maxTokens().count().or_else(|| default_max_tokens(call, fields)),
        "temperature": config.temperature(),
        "topP": config.topP(),
        "stopSequences": config.stopSequences().unless_empty(),
    };
    sampling::allowed(call, &all, "topP", thinks(fields))
}

/// `None` for other models than Claude, which differ too widely in what they take.
fn default_max_tokens(call: &Call, fields: &Json) -> Option<u64> {
    let budget = fields["thinking"].or(&fields["reasoning_config"])["budget_tokens"].count();
    // Only Claude takes a budget, so one gives away a model whose id does not.
    let limit = Claude::named(&call.model_id()).output_limit().or(budget.map(|_| 32_000))?;
    let budget = budget.unwrap_or(0);
    let most = if budget < limit { limit } else { u64::MAX };
    fields["max_tokens"].is_missing().then(|| budget.saturating_add(ROOM_FOR_AN_ANSWER).min(most))
}

/// What the model reads: messages, system prompt and tools.
pub fn prompt(call: &Call) -> Json {
    let mut messages = history(call);
    let preamble = cache::place(call, cache_config(call), &mut messages, &takes_a_cache_point);
    let sends_status = content::sends_status(call);
    let mut writer = Writer::new(call, sends_status, &[]);
    let turns = call.turns.write(&messages, &|turn, earlier, items| {
        items.push(Writer::new(call, sends_status, earlier).message(turn));
    });
    object! {
        "messages": [turns],
        "system": writer.system_prompt(&preamble.system_prompt).unless_empty(),
        "toolConfig": tool_config(call, &messages, preamble.after_tools.map(|point| writer.block(&point))),
    }
}

/// The messages as they are sent, one for one.
pub fn history(call: &Call) -> Messages {
    let model_id = call.model_id();
    let rejected = Rejected::read(call.options().modelState());
    let keeps_reasoning = |message: &Message| {
        let origin = message.provenance();
        let is_ours = origin["provider"].tag() == "bedrock" && origin["model"].decoded() == model_id;
        (is_ours || origin["provider"].is_missing()) && !rejected.contains(message)
    };
    let rules = Rules {
        tool_ids: if model_id.contains("mistral.") { ToolIds::NineAlphanumeric } else { ToolIds::Safe { max_len: 64 } },
        keeps_reasoning: &keeps_reasoning,
        signed_reasoning_only: is_claude(call),
        ends_with_user: !Claude::named(&model_id).takes_prefill() || thinks(call.config().additionalRequestFields()),
        plain_document_names: true,
    };
    call.turns.repair(&guardrail::with_latest_prompt_guarded(call), &rules)
}

fn is_claude(call: &Call) -> bool {
    let id = call.model_id();
    id.contains("claude") || id.contains("anthropic")
}

fn cache_config(call: &Call) -> &Json {
    let config = call.config().cacheConfig();
    if config.is_missing() || CacheConfig(config).strategy().tag() == "anthropic" || is_claude(call) {
        return config;
    }
    call.warn(&format!(
        "cacheConfig has no effect, as {} is not known to be a Claude model. If it is one, set strategy: 'anthropic'.",
        call.model_id(),
    ));
    &Json::Absent
}

/// Bedrock turns a document that is not a PDF into something that a cache point cannot follow.
fn takes_a_cache_point(block: &Block) -> bool {
    !matches!(block, Block::Media(media) if media.kind == MediaKind::Document && !media.format.is("pdf"))
}

fn tool_config(call: &Call, messages: &Messages, cache_point: Option<Json>) -> Option<Json> {
    if call.tool_specs.is_empty() {
        // Bedrock refuses a history with tool calls unless a tool is on offer, and has no way to forbid calling it.
        let placeholder = object! { "name": "noop", "description": "A placeholder that does nothing. Never call it." };
        let has_calls = messages.iter().any(|message| message.tool_uses().next().is_some());
        return has_calls.then(|| object! { "tools": [tool(&placeholder)] });
    }
    let mut tools: Vec<Json> = call.tool_specs.iter().map(tool).collect();
    tools.extend(cache_point);
    Some(object! { "tools": tools, "toolChoice": tool_choice(call) })
}

fn tool_choice(call: &Call) -> Json {
    let choice = call.options().toolChoice();
    if is_forced(choice) && !may_force_tool(call) {
        return object! { "auto": object! {} };
    }
    choice.unless_empty()
}

fn is_forced(tool_choice: &Json) -> bool {
    tool_choice["any"].or(&tool_choice["tool"]).is_present()
}

fn tool(spec: &Json) -> Json {
    let no_input = object! { "type": "object", "properties": object! {} };
    object! {
        "toolSpec": object! {
            "name": spec["name"],
            "inputSchema": object! { "json": spec["inputSchema"].or(&no_input) },
            "description": spec["description"].unless_empty(),
            "strict": spec["strict"],
        },
    }
}
