//! OpenAI's strict schemas have no optional fields, so the model writes null for one that it would have left out.

use crate::json::Json;

use super::walk::{alternatives, choices, lists, map_members, rewrite, takes};

/// Whether the schema has an optional field.
pub fn are_possible(schema: &Json) -> bool {
    let mut found = false;
    rewrite(schema, &mut |node| {
        found |= node["properties"].members().iter().any(|(name, _)| !lists(&node["required"], name.escaped()));
        node
    });
    found
}

/// The value without those nulls. A null that its schema takes is a value like any other, and stays.
pub fn removed(value: &Json, schemas: Vec<&Json>, root: &Json) -> Json {
    let mut schemas = alternatives(schemas, root);
    match value {
        Json::Array(items) => {
            let item = |(index, item)| {
                let described =
                    schemas.iter().map(|list| list["prefixItems"].items().get(index).unwrap_or(&list["items"]));
                removed(item, described.collect(), root)
            };
            items.iter().enumerate().map(item).collect()
        }
        Json::Object(_) => {
            if schemas.iter().any(|branch| is_written_for(value, branch)) {
                schemas.retain(|branch| is_written_for(value, branch));
            }
            map_members(value, &mut |name, member| {
                let fields: Vec<&Json> = schemas.iter().map(|object| &object["properties"][name]).collect();
                let is_left_out = member.is_missing()
                    && fields.iter().any(|field| field.is_present())
                    && !fields.iter().any(|field| takes(field, root, "null"));
                if is_left_out { Json::Absent } else { removed(member, fields, root) }
            })
        }
        _ => value.clone(),
    }
}

/// Tells a union's branches apart: a strict model writes all of one branch's fields, with its tag, and no others.
fn is_written_for(value: &Json, branch: &Json) -> bool {
    value.members().len() == branch["properties"].members().len()
        && value.members().iter().all(|(name, member)| {
            let field = &branch["properties"][name.escaped()];
            field.is_present() && (member.is_missing() || choices(field).is_empty() || choices(field).contains(member))
        })
}
