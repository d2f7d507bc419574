//! The subsets of JSON Schema that providers can hold a model to.
//!
//! A rule that is outside the subset goes into the description. A schema whose values could not all be written inside
//! it, such as a record's, is not made strict at all.

use crate::conversation::digest::Digest;
use crate::json::{Json, ToJson};
use crate::object;

use super::Vendor;
use super::walk::{
    DEFINITIONS, choices, has_type, is_among, lists, map_members, put_in_words, references, repoint, resolve, rewrite,
    takes, type_of,
};

const KEYWORDS: &str =
    "type title description enum const anyOf properties required additionalProperties items $ref $defs definitions";
const OPENAI_KEYWORDS: &str = "pattern minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minItems maxItems";
const FORMATS: &str = "date-time time date duration email hostname ipv4 ipv6 uuid";
const OPENAI_MAX_NESTING: usize = 10;

const TOO_MANY: &str = "Claude takes 20 strict tools in a request, with 24 optional fields and 16 unions in all";
const OPEN_OBJECT: &str = "its schema has an object that takes any keys";
const ANY_VALUE: &str = "its schema has a place for any value";
const INTERSECTION: &str = "its schema has an intersection that is not one object";

/// What one request has used of the provider's limits on strict schemas.
#[derive(Clone, Copy)]
pub struct Allowance {
    vendor: Vendor,
    schemas: usize,
    optional_fields: usize,
    unions: usize,
}

impl Allowance {
    pub fn of(vendor: Vendor) -> Allowance {
        Allowance { vendor, schemas: 0, optional_fields: 0, unions: 0 }
    }

    /// The strict form of a schema with an object at its root, or why there is none.
    pub fn make_strict(&mut self, schema: &Json) -> Result<Json, &'static str> {
        if self.vendor == Vendor::Gemini {
            return Ok(rewrite(schema, &mut for_gemini));
        }
        let root = with_references_defined(&schema.without(&["$schema", "$id"]).with("type", &"object"));
        let mut writer = Writer { root: &root, used: *self, obstacle: None };
        let strict = writer.schema(&root, 0);
        let used = Allowance { schemas: self.schemas + 1, ..writer.used };
        match writer.obstacle {
            Some(obstacle) => return Err(obstacle),
            None if self.vendor != Vendor::Claude => {}
            None if is_recursive(&root) => return Err("its schema is recursive"),
            None if used.schemas > 20 || used.optional_fields > 24 || used.unions > 16 => return Err(TOO_MANY),
            None => *self = used,
        }
        Ok(strict)
    }
}

/// Gemini passes over what it cannot enforce, `const` included.
fn for_gemini(node: Json) -> Json {
    match node["const"] {
        Json::String(_) | Json::Number(_) => node.with("enum", &[&node["const"]]).without(&["const"]),
        _ => with_reference_alone(node),
    }
}

/// No strict subset lets a reference have anything beside it.
fn with_reference_alone(node: Json) -> Json {
    if node["$ref"].is_missing() || node.members().len() == 1 {
        return node;
    }
    node.without(&["$ref"]).with("anyOf", &[object! { "$ref": node["$ref"] }])
}

/// A reference may point only at the root or a definition, so what any other points at becomes a definition.
fn with_references_defined(root: &Json) -> Json {
    let name_for = |pointer: &str| {
        let steps: Vec<&str> = pointer.split('/').collect();
        let is_allowed = matches!(steps[..], [_] | [_, "$defs" | "definitions", _]);
        (!is_allowed).then(|| Digest::of(pointer).text())
    };
    let mut definitions = root["$defs"].clone();
    for pointer in references(root) {
        if let Some(name) = name_for(&pointer) {
            definitions = definitions.with(name.escaped(), resolve(root, &pointer));
        }
    }
    repoint(&root.with("$defs", &definitions), &mut |pointer| Some(["#/$defs/", name_for(pointer)?.escaped()].concat()))
}

/// Strikes off each reference that leads to no other. Any that are left lead round in a circle.
fn is_recursive(root: &Json) -> bool {
    let mut left = references(root);
    while let Some(end) =
        left.iter().position(|pointer| !references(resolve(root, pointer)).iter().any(|next| left.contains(next)))
    {
        left.swap_remove(end);
    }
    !left.is_empty()
}

struct Writer<'a> {
    root: &'a Json,
    used: Allowance,
    /// Why what has been written is of no use.
    obstacle: Option<&'static str>,
}

impl Writer<'_> {
    /// `nesting` is the number of objects around it.
    fn schema(&mut self, given: &Json, nesting: usize) -> Json {
        let mut node = self.merge_parts(given);
        if node["anyOf"].is_missing() {
            node = node.with("anyOf", &node["oneOf"]).without(&["oneOf"]);
        }
        if let Json::Array(positions) = &node["prefixItems"] {
            let mut kinds = positions.to_vec();
            if node["items"]["anyOf"] != node["prefixItems"] && !node["items"].members().is_empty() {
                kinds.push(node["items"].clone());
            }
            node = node.with("items", &object! { "anyOf": kinds });
        }

        if node["anyOf"].or(&node["$ref"]).is_present() {
            self.refuse_if(node["properties"].is_present(), INTERSECTION);
            self.refuse_if(
                node["$ref"].is_present() && resolve(self.root, &node["$ref"].decoded()).is_missing(),
                ANY_VALUE,
            );
            node = node.without(&["type"]);
        } else if has_type(&node, "object") || node["properties"].is_present() {
            node = self.close(&node, nesting);
        } else if node["type"].is_missing() {
            let values = choices(&node);
            let only = values.first().map(type_of).filter(|first| values.iter().all(|each| type_of(each) == *first));
            self.refuse_if(values.is_empty(), ANY_VALUE);
            node = node.with("type", &only);
        }
        self.refuse_if(has_type(&node, "array") && node["items"].is_missing(), ANY_VALUE);
        self.used.unions += usize::from(node["anyOf"].is_present() || !node["type"].items().is_empty());

        for (keyword, value) in node.clone().members() {
            let keyword = keyword.escaped();
            node = match keyword {
                "items" => node.with(keyword, &self.schema(value, nesting)),
                "anyOf" => {
                    node.with(keyword, &value.items().iter().map(|each| self.schema(each, nesting)).collect::<Json>())
                }
                _ if DEFINITIONS.contains(&keyword) => {
                    node.with(keyword, &map_members(value, &mut |_, each| self.schema(each, 1)))
                }
                _ if self.enforces(keyword, value) => node,
                _ => put_in_words(&node, keyword),
            };
        }
        with_reference_alone(node)
    }

    fn enforces(&self, keyword: &str, value: &Json) -> bool {
        match (keyword, self.used.vendor) {
            ("format", vendor) => is_among(FORMATS, value.tag()) || vendor == Vendor::Claude && value.tag() == "uri",
            ("minItems", Vendor::Claude) => matches!(value.count(), Some(0 | 1)),
            (_, vendor) => {
                is_among(KEYWORDS, keyword) || vendor == Vendor::OpenAi && is_among(OPENAI_KEYWORDS, keyword)
            }
        }
    }

    /// An `allOf` of closed objects would fit nothing, so they become one. On a string or a number, it only adds rules.
    fn merge_parts(&mut self, node: &Json) -> Json {
        let parts = node["allOf"].items();
        if node["type"].is_present() && !has_type(node, "object") {
            return node.clone();
        }
        parts.iter().fold(node.without(&["allOf"]), |whole, part| {
            let part = &self.merge_parts(part);
            let clashes = part["properties"].members().iter().any(|(name, field)| {
                let known = &whole["properties"][name.escaped()];
                known.is_present() && known != field
            });
            self.refuse_if(clashes || parts.len() > 1 && !has_type(part, "object"), INTERSECTION);
            let required = [whole["required"].items(), part["required"].items()].concat();
            part.merged(&whole)
                .with("properties", &whole["properties"].merged(&part["properties"]).unless_empty())
                .with("required", &required.to_json().unless_empty())
        })
    }

    fn close(&mut self, object: &Json, nesting: usize) -> Json {
        let is_openai = self.used.vendor == Vendor::OpenAi;
        let is_open = match object["additionalProperties"] {
            // At the root, no properties means no input.
            Json::Absent => nesting > 0 && object["properties"].members().is_empty(),
            ref others => !others.is_false(),
        };
        self.refuse_if(is_open || object["patternProperties"].is_present(), OPEN_OBJECT);
        self.refuse_if(is_openai && nesting >= OPENAI_MAX_NESTING, "its schema nests more than 10 objects");

        let properties = map_members(&object["properties"], &mut |name, field| {
            let strict = self.schema(field, nesting + 1);
            let is_optional = !lists(&object["required"], name);
            self.used.optional_fields += usize::from(is_optional);
            let needs_null = is_openai && is_optional && !takes(field, self.root, "null");
            if needs_null {
                object! { "anyOf": [strict, object! { "type": "null" }] }
            } else {
                strict
            }
        });
        let names = properties.members().iter().map(|(name, _)| name.to_json());
        let required: Json = names.filter(|name| is_openai || lists(&object["required"], name.tag())).collect();
        object.merged(&object! {
            "type": object["type"].or(&"object".to_json()),
            "properties": properties,
            "required": required,
            "additionalProperties": false,
        })
    }

    fn refuse_if(&mut self, applies: bool, obstacle: &'static str) {
        self.obstacle = self.obstacle.or(applies.then_some(obstacle));
    }
}
