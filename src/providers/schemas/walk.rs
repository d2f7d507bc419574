//! Finding one's way in a JSON Schema. Only keywords are followed, so a field called `pattern` is just a field.

use crate::json::Json;

/// The keywords that hold a schema or a list of them.
const NESTING: &str = "items prefixItems additionalItems contains additionalProperties propertyNames \
                       unevaluatedItems unevaluatedProperties anyOf oneOf allOf not if then else";
/// The keywords that hold a schema for each of some names.
const NAMING: &str = "properties patternProperties dependentSchemas $defs definitions";

pub const DEFINITIONS: [&str; 2] = ["$defs", "definitions"];

/// Whether `word` is in a list with spaces between its words.
pub fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

/// The object with each member's value replaced, or left out where that is absent.
pub fn map_members(object: &Json, change: &mut dyn FnMut(&str, &Json) -> Json) -> Json {
    let mut members = object.members().to_vec();
    members.retain_mut(|(key, value)| {
        *value = change(key.escaped(), value);
        !matches!(value, Json::Absent)
    });
    Json::Object(members.into())
}

/// The schema with `change` made to each schema in it, and then to itself.
pub fn rewrite(schema: &Json, change: &mut dyn FnMut(Json) -> Json) -> Json {
    match schema {
        Json::Array(list) => list.iter().map(|each| rewrite(each, change)).collect(),
        Json::Object(_) => {
            let rewritten = map_members(schema, &mut |keyword, value| match value {
                Json::Object(_) if is_among(NAMING, keyword) => {
                    map_members(value, &mut |_, each| rewrite(each, change))
                }
                _ if is_among(NESTING, keyword) => rewrite(value, change),
                _ => value.clone(),
            });
            change(rewritten)
        }
        _ => schema.clone(),
    }
}

/// The schema with each reference that `change` has a new place for pointing there.
pub fn repoint(schema: &Json, change: &mut dyn FnMut(&str) -> Option<String>) -> Json {
    rewrite(schema, &mut |node| match node["$ref"].text().and_then(|pointer| change(&pointer.decode())) {
        Some(moved) => node.with("$ref", &moved),
        None => node,
    })
}

/// Each distinct reference in the schema.
pub fn references(schema: &Json) -> Vec<String> {
    let mut found = Vec::new();
    repoint(schema, &mut |pointer| {
        if !found.iter().any(|known| known == pointer) {
            found.push(pointer.to_owned());
        }
        None
    });
    found
}

/// What a reference such as `#/$defs/User` points at; absent if it is nothing in `root`.
pub fn resolve<'a>(root: &'a Json, pointer: &str) -> &'a Json {
    let mut steps = pointer.split('/');
    let start = if steps.next() == Some("#") { root } else { &Json::Absent };
    steps.fold(start, |place, step| match step.parse::<usize>().ok().and_then(|index| place.items().get(index)) {
        Some(item) => item,
        None => &place[&step.replace("~1", "/").replace("~0", "~")],
    })
}

/// These schemas, and all that they refer to or are made of: each one that may describe the same value.
pub fn alternatives<'a>(mut pending: Vec<&'a Json>, root: &'a Json) -> Vec<&'a Json> {
    let mut found: Vec<&Json> = Vec::new();
    while let Some(schema) = pending.pop() {
        if schema.is_object() && !found.iter().any(|known| std::ptr::eq(*known, schema)) {
            found.push(schema);
            pending.push(resolve(root, &schema["$ref"].decoded()));
            for keyword in ["anyOf", "oneOf", "allOf"] {
                pending.extend(schema[keyword].items());
            }
        }
    }
    found
}

pub fn has_type(schema: &Json, name: &str) -> bool {
    schema["type"].tag() == name || lists(&schema["type"], name)
}

pub fn lists(names: &Json, name: &str) -> bool {
    names.items().iter().any(|each| each.tag() == name)
}

/// The values of `enum` or `const`; none if the schema has neither.
pub fn choices(schema: &Json) -> &[Json] {
    match &schema["const"] {
        Json::Absent => schema["enum"].items(),
        only => std::slice::from_ref(only),
    }
}

pub fn type_of(value: &Json) -> &'static str {
    match value {
        Json::Absent | Json::Null => "null",
        Json::Bool(_) => "boolean",
        Json::Number(_) => "number",
        Json::String(_) => "string",
        Json::Array(_) | Json::Written(_) => "array",
        Json::Object(_) => "object",
    }
}

/// Whether the schema says that it takes some value of this type.
pub fn takes(schema: &Json, root: &Json, name: &str) -> bool {
    alternatives(vec![schema], root).iter().any(|each| match choices(each) {
        [] => has_type(each, name),
        values => values.iter().any(|value| type_of(value) == name),
    })
}

/// Moves a keyword into the description, where the model still reads it and the provider does not check it.
pub fn put_in_words(schema: &Json, keyword: &str) -> Json {
    let value = &schema[keyword];
    let value = value.text().map_or_else(|| value.stringify(), |text| text.decode().into_owned());
    let words = format!("{}\n{keyword}: {value}", schema["description"].decoded());
    schema.without(&[keyword]).with("description", &words.trim_start())
}
