//! The members of a request's body that the two APIs share.

use crate::json::{Json, Text, ToJson};
use crate::object;
use crate::providers::Call;
use crate::providers::claude::may_force_tool;

use super::dialect::{Dialect, Quirk};

/// The whole body. The user's `params` override the cache settings, and give way to all the rest.
pub fn assemble(call: &Call, dialect: &Dialect, managed: &Json) -> Json {
    let config = &call.config;
    let sampling = object! { "temperature": config["temperature"], "top_p": config["topP"] };
    let body = cache_fields(call).merged(&config["params"]).merged(&sampling).merged(managed);
    let has_sampling = body["temperature"].is_present() || body["top_p"].is_present();
    if !has_sampling || !dialect.has(Quirk::NoSampling) {
        return body;
    }
    call.warn_no_sampling();
    body.without(&["temperature", "top_p"])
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
    let server_side = call.config["params"]["tools"].items().iter().cloned();
    let choice = call.options["toolChoice"].members().first().map(|(kind, choice)| match kind.escaped() {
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

/// OpenAI places its own cache points. All that a caller can choose is the key that routes to them, and their life.
fn cache_fields(call: &Call) -> Json {
    let cache = &call.config["cacheConfig"];
    if cache.is_missing() {
        return Json::Absent;
    }
    // The prefix is Strands', so that a session keeps its cache when it moves between the two.
    let session = call.options["agentMetadata"]["sessionId"].filled();
    let key = match &cache["cacheKey"] {
        Json::Absent => session.map(|id| Text::from(["strands-", &id.decode()].concat())),
        key => key.filled(),
    };
    let retention = match cache["ttl"].tag() {
        "" => None,
        retention @ ("in_memory" | "24h") => Some(retention),
        _ => {
            call.warn("OpenAI takes only \"in_memory\" or \"24h\" for cacheConfig.ttl, so it was left out.");
            None
        }
    };
    object! { "prompt_cache_key": key, "prompt_cache_retention": retention }
}
