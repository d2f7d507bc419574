//! The members of a request's body that the two APIs share.

use crate::json::{Json, Text, ToJson};
use crate::object;
use crate::options::{AgentMetadata, CacheConfig};
use crate::providers::claude::{may_force_tool, thinks};
use crate::providers::{Call, sampling};

use super::dialect::{Dialect, Quirk};

/// The whole body. The user's `params` override the cache settings, and give way to all the rest.
pub fn assemble(call: &Call, dialect: &Dialect, managed: &Json) -> Json {
    let config = call.config();
    let sampling = object! { "temperature": config.temperature(), "top_p": config.topP() };
    let body = cache_fields(call, dialect).merged(config.params()).merged(&sampling).merged(managed);
    let has_sampling = body["temperature"].is_present() || body["top_p"].is_present();
    if !has_sampling || !dialect.has(Quirk::NoSampling) {
        return sampling::allowed(call, &body, "top_p", asks_for_thinking(&body));
    }
    call.warn_no_sampling();
    body.without(&["temperature", "top_p"])
}

/// In any of the spellings that gateways turn into Claude's `thinking`.
fn asks_for_thinking(body: &Json) -> bool {
    let reasoning = &body["reasoning"];
    let has_effort = !matches!(body["reasoning_effort"].or(&reasoning["effort"]).tag(), "" | "none");
    thinks(body) || has_effort || reasoning["enabled"].is_true() || reasoning["max_tokens"].is_present()
}

/// The `reasoning_effort` that a Chat request has to have, if any, in place of the one that was `given`.
pub fn required_effort(call: &Call, dialect: &Dialect, given: &Json) -> Option<&'static str> {
    if call.tool_specs.is_empty() || !dialect.has(Quirk::NoEffortWithTools) {
        return None;
    }
    if given.tag() != "none" {
        call.warn(&format!(
            "{} cannot reason and call tools on Chat Completions, so reasoning was turned off. The Responses API has both.",
            call.model_id(),
        ));
    }
    Some("none")
}

/// `tools` and `tool_choice`. `function` puts a function's fields in the API's own wrapping.
pub fn tool_fields(call: &Call, function: fn(Json) -> Json, defaults: &Json) -> Json {
    if call.tool_specs.is_empty() {
        return Json::Absent;
    }
    let ours = call.tool_specs.iter().map(|spec| {
        let no_input = object! { "type": "object", "properties": object! {} };
        let parameters = spec["inputSchema"].or(&no_input);
        let fields = object! { "name": spec["name"], "description": spec["description"], "parameters": parameters };
        function(fields.merged(defaults).merged(&object! { "strict": spec["strict"] }))
    });
    let server_side = call.config().params()["tools"].items().iter().cloned();
    let choice = call.options().toolChoice().members().first().map(|(kind, choice)| match kind.escaped() {
        "tool" if may_force_tool(call) => function(object! { "name": choice["name"] }),
        "any" if may_force_tool(call) => "required".to_json(),
        _ => "auto".to_json(),
    });
    object! { "tools": server_side.chain(ours).collect::<Json>(), "tool_choice": choice }
}

/// The schema that the reply's text has to fit, as both APIs describe it.
pub fn output_schema(call: &Call) -> Option<Json> {
    call.output_schema.as_ref().map(|schema| object! { "name": "answer", "schema": schema, "strict": true })
}

/// The same decisions, as the options of the AI SDK's provider. `given` are the user's own options for it.
pub fn library_options(call: &Call, is_chat: bool, ttl: &str, given: &Json) -> Json {
    let dialect = Dialect::of(call);
    let life = cache_life(call, &dialect, ttl);
    object! {
        "promptCacheOptions": given["promptCacheOptions"].or(&life["prompt_cache_options"]),
        "promptCacheRetention": given["promptCacheRetention"].or(&life["prompt_cache_retention"]),
        "reasoningEffort": is_chat.then(|| required_effort(call, &dialect, &given["reasoningEffort"])),
    }
}

/// OpenAI places its own cache points. All that a caller can choose is the key that routes to them, and their life.
fn cache_fields(call: &Call, dialect: &Dialect) -> Json {
    let cache = CacheConfig(call.config().cacheConfig());
    if cache.0.is_missing() {
        return Json::Absent;
    }
    // The prefix is Strands', so that a session keeps its cache when it moves between the two.
    let session = AgentMetadata(call.options().agentMetadata()).sessionId().filled();
    let key = match cache.cacheKey() {
        Json::Absent => session.map(|id| Text::from(["strands-", &id.decode()].concat())),
        key => key.filled(),
    };
    object! { "prompt_cache_key": key }.merged(&cache_life(call, dialect, cache.ttl().tag()))
}

/// The member that asks for `ttl`. Older models take the longest life of a cache, and newer ones the shortest too.
fn cache_life(call: &Call, dialect: &Dialect, ttl: &str) -> Json {
    let (version, may_ask) = (dialect.gpt_version(), !dialect.has(Quirk::NoCacheTtl));
    match ttl {
        "" => Json::Absent,
        "24h" if may_ask => object! { "prompt_cache_retention": ttl },
        "in_memory" if may_ask && version < Some((5, 5)) => object! { "prompt_cache_retention": ttl },
        "30m" if may_ask && version >= Some((5, 6)) => {
            object! { "prompt_cache_options": object! { "ttl": ttl } }
        }
        _ => {
            call.warn(&format!(
                "{} does not take \"{ttl}\" for cacheConfig.ttl, so it was left out. OpenAI may keep its cache for 24 hours.",
                call.model_id(),
            ));
            Json::Absent
        }
    }
}
