//! A call's path, options and tools, as Gemini takes them.

use crate::json::Json;
use crate::object;
use crate::options::ModelConfig;
use crate::providers::{Call, Framing, Request, eager_input};
use crate::wire::percent_encode;

use super::content;
use super::dialect::{SHOWS_BUILT_IN_CALLS, function_name, is_before_gemini_3, is_vertex, shows_built_in_calls};

/// Google's SDK takes these beside the sampling settings, but the API has them outside `generationConfig`.
const TOP_LEVEL_PARAMS: [&str; 7] =
    ["cachedContent", "labels", "modelArmorConfig", "safetySettings", "serviceTier", "store", "toolConfig"];

pub fn generate(call: &Call) -> Request {
    let params = call.config().params();
    let top_level = params.members().iter().filter(|(key, _)| TOP_LEVEL_PARAMS.contains(&key.escaped()));
    let body = prompt(call).merged(&Json::Object(top_level.cloned().collect())).with("toolConfig", &tool_config(call));
    let body =
        body.merged(&object! { "generationConfig": generation_config(call.config()).merged(&response_format(call)) });
    Request::new(&path(call, "streamGenerateContent?alt=sse"), body, Framing::SERVER_SENT_EVENTS)
}

pub fn count_tokens(call: &Call) -> Request {
    // The Gemini API counts a system prompt and tools only as part of a whole request.
    let body = match is_vertex(call) {
        true => prompt(call),
        false => {
            object! { "generateContentRequest": prompt(call).merged(&object! { "model": model_name(call), "toolConfig": tool_config(call) }) }
        }
    };
    Request::new(&path(call, "countTokens"), body, Framing::JSON)
}

/// The model's resource name. Its id may already have the collection in front, as Google's own listings do.
fn model_name(call: &Call) -> String {
    let id = call.model_id();
    let named = id.split_once('/').filter(|(collection, _)| matches!(*collection, "models" | "tunedModels"));
    let (collection, id) = named.unwrap_or(("models", &id));
    [collection, "/", &percent_encode(id)].concat()
}

fn path(call: &Call, method: &str) -> String {
    let setting = |value: &Json| value.filled().map(|value| percent_encode(value.decode().trim()));
    let (usual_version, owner) = match (is_vertex(call), setting(call.connection().project())) {
        (false, _) => ("v1beta", String::new()),
        (true, None) => ("v1beta1", "publishers/google/".to_owned()),
        (true, Some(project)) => {
            let location = setting(call.connection().location()).unwrap_or_else(|| "global".to_owned());
            ("v1beta1", format!("projects/{project}/locations/{location}/publishers/google/"))
        }
    };
    let version = setting(call.connection().apiVersion());
    format!("/{}/{owner}{}:{method}", version.as_deref().unwrap_or(usual_version), model_name(call))
}

/// All that counts as input tokens.
fn prompt(call: &Call) -> Json {
    let declarations: Json = call.tool_specs.iter().map(declaration).collect();
    let mut tools = vec![object! { "functionDeclarations": declarations.unless_empty() }.unless_empty()];
    tools.extend_from_slice(call.config().builtInTools().items());
    object! {
        "contents": content::contents(call),
        "systemInstruction": content::system_instruction(call),
        "tools": Json::from_iter(tools).unless_empty(),
    }
}

fn declaration(spec: &Json) -> Json {
    object! {
        "name": spec["name"].text().as_ref().map(function_name),
        "description": spec["description"],
        // `parameters` takes only a subset of OpenAPI, and refuses most of what Zod writes.
        "parametersJsonSchema": spec["inputSchema"].unless_empty(),
    }
}

fn tool_config(call: &Call) -> Json {
    let mut config = call.config().params()["toolConfig"].without(&[SHOWS_BUILT_IN_CALLS]).merged(&tool_choice(call));
    // The Gemini API has no such setting.
    if eager_input::is_wanted(call) && is_vertex(call) && !is_before_gemini_3(call) {
        let calling = object! { "streamFunctionCallArguments": true }.merged(&config["functionCallingConfig"]);
        config = config.with("functionCallingConfig", &calling);
    }
    if !shows_built_in_calls(call) {
        return config.unless_empty();
    }
    // `AUTO` is refused with this setting. The mode that takes its place leaves the choice to the model too.
    let calling = &config["functionCallingConfig"];
    let calling = if calling["mode"].tag() == "AUTO" { calling.with("mode", &"VALIDATED") } else { calling.clone() };
    config.with("functionCallingConfig", &calling).with(SHOWS_BUILT_IN_CALLS, &true)
}

fn tool_choice(call: &Call) -> Json {
    let choice = call.options().toolChoice();
    let is_strict = call.tool_specs.iter().any(|spec| spec["strict"].is_true());
    if is_strict && choice["any"].or(&choice["tool"]).is_missing() {
        let own = &call.config().params()["toolConfig"]["functionCallingConfig"];
        return object! { "functionCallingConfig": object! { "mode": "VALIDATED" }.merged(own) };
    }
    if choice.is_missing() || call.tool_specs.is_empty() {
        return Json::Absent;
    }
    let mode = if choice["auto"].is_present() { "AUTO" } else { "ANY" };
    let names = choice["tool"]["name"].text().map(|name| [function_name(&name)]);
    object! { "functionCallingConfig": object! { "mode": mode, "allowedFunctionNames": names } }
}

fn response_format(call: &Call) -> Json {
    let Some(schema) = &call.output_schema else { return Json::Absent };
    object! { "responseMimeType": "application/json", "responseJsonSchema": schema }
}

fn generation_config(config: ModelConfig) -> Json {
    let common = object! {
        "maxOutputTokens": config.maxTokens(),
        "temperature": config.temperature(),
        "topP": config.topP(),
    };
    let settings = common.merged(&config.params().without(&TOP_LEVEL_PARAMS));
    let schema = &settings["responseSchema"];
    // A schema that says it is JSON Schema would be refused under this name.
    match schema["$schema"].is_present() {
        true => settings.without(&["responseSchema"]).with("responseJsonSchema", schema),
        false => settings,
    }
}
