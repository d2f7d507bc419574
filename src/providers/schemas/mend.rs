//! Says what a schema means in other words, wherever a provider refuses the words that it has.

use crate::json::Json;
use crate::object;
use crate::providers::Call;

use super::Vendor;
use super::walk::{has_type, is_among, lists, map_members, put_in_words, resolve, rewrite};

/// The input schema of the tool `spec`.
pub fn mended(call: &Call, vendor: Vendor, spec: &Json) -> Json {
    let given = &spec["inputSchema"];
    let schema = rewrite(given, &mut |mut node| {
        let pointer = node["$ref"].decoded();
        if pointer.starts_with("#/") && !pointer.contains('%') && resolve(given, &pointer).is_missing() {
            let tool = spec["name"].tag();
            call.warn(&format!("The schema of the tool '{tool}' lacks {pointer}, so any value is allowed there."));
            node = put_in_words(&node, "$ref");
        }
        node = in_current_draft(node);
        if vendor != Vendor::Claude && has_type(&node, "array") {
            node = with_items(node);
        }
        if vendor == Vendor::OpenAi && needs_backtracking_or_unicode(&node["pattern"].decoded()) {
            node = put_in_words(&node, "pattern");
        }
        if vendor == Vendor::OpenAi && node["propertyNames"].is_present() {
            let says_nothing = node["propertyNames"] == object! { "type": "string" };
            node = if says_nothing { node.without(&["propertyNames"]) } else { put_in_words(&node, "propertyNames") };
        }
        node
    });
    // It may name a draft that the schema is no longer written in.
    if schema == *given { schema } else { schema.without(&["$schema"]) }
}

/// Claude checks a schema against draft 2020-12, and MCP servers write all the drafts before it.
fn in_current_draft(mut node: Json) -> Json {
    if let Json::Array(_) = node["items"] {
        let (positions, rest) = (node["items"].unless_empty(), node["additionalItems"].clone());
        node = node.with("prefixItems", &positions).with("items", &rest).without(&["additionalItems"]);
    }
    if let Some(pointer) = node["$ref"].text() {
        node = node.with("$ref", &through_current_tuples(&pointer.decode()));
    }
    for (flag, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        node = match node[flag] {
            Json::Bool(true) => node.with(flag, &node[bound]).without(&[bound]),
            Json::Bool(false) => node.without(&[flag]),
            _ => node,
        };
    }
    // A field once said for itself whether it was required.
    for (name, field) in node["properties"].clone().members() {
        if let Json::Bool(is_required) = field["required"] {
            let mut required = node["required"].items().to_vec();
            if is_required && !lists(&node["required"], name.escaped()) {
                required.push(Json::String(name.clone()));
            }
            let properties = node["properties"].with(&name.decode(), &field.without(&["required"]));
            node = node.with("properties", &properties).with("required", &required);
        }
    }
    // Go and Python write null for a keyword that is not set.
    map_members(&node, &mut |keyword, value| match value {
        Json::Null if !is_among("const default", keyword) => Json::Absent,
        _ => value.clone(),
    })
}

fn through_current_tuples(pointer: &str) -> String {
    let mut steps = pointer.split("/items/");
    let mut moved = steps.next().unwrap_or_default().to_owned();
    for rest in steps {
        let is_position = rest.starts_with(|first: char| first.is_ascii_digit());
        moved.push_str(if is_position { "/prefixItems/" } else { "/items/" });
        moved.push_str(rest);
    }
    moved
}

/// OpenAI and Gemini want each array to have `items`, and that to be an object.
fn with_items(array: Json) -> Json {
    let positions = &array["prefixItems"];
    match array["items"] {
        Json::Object(_) => array,
        // With no room for more, `items` applies to nothing. A server that ignores `prefixItems` goes by it, though.
        Json::Bool(false) => array.with("items", &object! { "anyOf": positions.unless_empty() }).merged(
            &object! { "maxItems": positions.items().len() }.merged(&object! { "maxItems": array["maxItems"] }),
        ),
        _ => array.with("items", &object! {}),
    }
}

/// Whether a pattern has a lookaround, a backreference or a Unicode property, which servers' engines lack.
fn needs_backtracking_or_unicode(pattern: &str) -> bool {
    let mut rest = pattern.as_bytes();
    loop {
        rest = match rest {
            [b'\\', b'1'..=b'9' | b'k' | b'p' | b'P', ..]
            | [b'(', b'?', b'=' | b'!', ..]
            | [b'(', b'?', b'<', b'=' | b'!', ..] => return true,
            [b'\\', _, rest @ ..] | [_, rest @ ..] => rest,
            [] => return false,
        };
    }
}
