//! Providers take only a plain object as a tool's input. Anything else goes inside one, as its only member.

use crate::json::{Json, Text};
use crate::object;
use crate::providers::Call;

use super::Vendor;
use super::walk::{DEFINITIONS, is_among, map_members, repoint, resolve, takes};

const REFUSED_AT_ROOT: &str = "oneOf anyOf allOf enum const not $ref items prefixItems";
/// What belongs to the document, and so stays at the root.
const OF_THE_DOCUMENT: &str = "$id $defs definitions";

/// The schema with a plain object at its root, and the name of the member that wraps the input, if it took that.
pub fn as_object(call: &Call, vendor: Vendor, schema: &Json) -> (Json, Option<String>) {
    // Each protocol has its own way to say that a tool takes no input.
    if schema.is_missing() || vendor == Vendor::Gemini && schema.members().is_empty() {
        return (schema.clone(), None);
    }
    let mut root = behind_reference(schema);
    let is_for_claude = vendor == Vendor::Claude || call.model_id().contains("claude");
    let is_plain = (root["type"].is_missing() || root["type"].tag() == "object")
        && !root.members().iter().any(|(keyword, _)| is_among(REFUSED_AT_ROOT, keyword.escaped()))
        && (!is_for_claude || root["properties"].members().iter().all(|(name, _)| suits_claude(name)));
    if !is_plain {
        let key = unused_key(schema);
        return (wrapped(schema, &key), Some(key));
    }
    if root["properties"].is_missing() && (vendor == Vendor::OpenAi || root["type"].is_missing()) {
        root = root.with("properties", &object! {});
    }
    (root.with("type", &"object"), None)
}

/// A root that only refers to a definition is that definition.
fn behind_reference(schema: &Json) -> Json {
    let target = resolve(schema, &schema["$ref"].decoded());
    let own = schema.without(&["$ref"]);
    let adds_nothing = |(keyword, _): &(Text, Json)| {
        is_among(OF_THE_DOCUMENT, keyword.escaped()) || is_among("$schema title description", keyword.escaped())
    };
    if target.is_object() && own.members().iter().all(adds_nothing) { target.merged(&own) } else { schema.clone() }
}

/// Claude checks the names of the root's properties, and no others.
fn suits_claude(name: &Text) -> bool {
    let name = name.escaped();
    (1..=64).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte))
}

/// A name that the schema does not use, so that input which lacks the wrapper is never taken to have it.
fn unused_key(schema: &Json) -> String {
    let (text, mut key) = (schema.stringify(), "value".to_owned());
    while text.contains(&format!("\"{key}\":")) {
        key.push('_');
    }
    key
}

fn wrapped(schema: &Json, key: &str) -> Json {
    let schema = repoint(schema, &mut |pointer| {
        let path = pointer.strip_prefix('#').filter(|path| path.is_empty() || path.starts_with('/'))?;
        let stays = path.split('/').nth(1).is_some_and(|first| DEFINITIONS.contains(&first));
        (!stays).then(|| format!("#/properties/{key}{path}"))
    });
    let part = |of_the_document: bool| {
        map_members(&schema.without(&["$schema"]), &mut |keyword, value| {
            if is_among(OF_THE_DOCUMENT, keyword) == of_the_document { value.clone() } else { Json::Absent }
        })
    };
    object! { "type": "object", "properties": object! {}.with(key, &part(false)), "required": [key] }
        .merged(&part(true))
}

/// What the wrapper holds, or all of the input if the model left the wrapper out. `root` is the wrapper's schema.
pub fn unwrapped(input: &Json, key: &str, root: &Json) -> Json {
    match input.members() {
        // Models are apt to write an object as a string of JSON where its schema has no `type` of its own.
        [(name, Json::String(text))] if name.is(key) && !takes(&root["properties"][key], root, "string") => {
            Json::parse(&text.decode()).unwrap_or_else(|_| input[key].clone())
        }
        [(name, value)] if name.is(key) => value.clone(),
        _ => input.clone(),
    }
}
