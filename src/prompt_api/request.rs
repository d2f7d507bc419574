//! A Chat Completions request as prompts and a constraint.

use crate::json::{Json, ToJson};
use crate::object;
use crate::providers::schemas::repoint;

const TOOLS: &str = "These tools are available, each with the JSON Schema of its input:";
const HOW_TO_CALL: &str = "Reply with one JSON object. To use a tool, write {\"tool\": its name, \"input\": its input}. \
                           Its result comes in the next message.";
const HOW_TO_ANSWER: &str =
    "To speak to the user, write {\"answer\": your words}. Do that once you have what you need.";
const LEFT_OUT: &str = "[A file was left out here, because it cannot be sent to this model.]";

/// `Plan` in `local/built-in/engine.ts`.
pub fn plan(request: &Json) -> Json {
    let forced = &request["tool_choice"]["function"]["name"];
    let tools = request["tools"].items().iter().map(|tool| &tool["function"]);
    let tools: Vec<&Json> = tools.filter(|tool| forced.is_missing() || tool["name"] == *forced).collect();
    let may_answer = forced.is_missing() && request["tool_choice"].tag() != "required";
    let messages = request["messages"].items();

    let mut prompts = turns(messages, !tools.is_empty());
    // Only the last turn is prompted: what a session is created with, it never drops to make room.
    let input = prompts.pop();
    let system = system_prompt(messages, &tools, may_answer);
    let system = (!system.is_empty()).then(|| prompt("system", &system));
    let is_media = |part: &Json| part["text"].is_missing();
    object! {
        "initialPrompts": system.into_iter().chain(prompts).collect::<Json>(),
        "input": input.into_iter().collect::<Json>(),
        "constraint": (!tools.is_empty()).then(|| constraint(&tools, may_answer, true)),
        "looseConstraint": (!tools.is_empty()).then(|| constraint(&tools, may_answer, false)),
        "leavesOutMedia": messages.iter().any(|message| message["content"].items().iter().any(is_media)),
    }
}

fn system_prompt(messages: &[Json], tools: &[&Json], may_answer: bool) -> String {
    let mut text = messages.first().filter(|first| first["role"].tag() == "system").map(text_of).unwrap_or_default();
    if !tools.is_empty() {
        text.extend([if text.is_empty() { "" } else { "\n\n" }, TOOLS]);
        for tool in tools {
            let input = tool["parameters"].without(&["$schema"]);
            let described = object! { "name": tool["name"], "description": tool["description"], "input": input };
            text.extend(["\n", &described.stringify()]);
        }
        text.extend(["\n\n", HOW_TO_CALL, " ", if may_answer { HOW_TO_ANSWER } else { "You must use a tool now." }]);
    }
    text
}

/// Calls that were made together are shown one by one, each with its result, as this model would have made them.
fn turns(messages: &[Json], is_constrained: bool) -> Vec<Json> {
    let mut turns = Vec::new();
    let mut calls: &[Json] = &[];
    for message in messages {
        let text = text_of(message);
        match message["role"].tag() {
            "user" => turns.push(prompt("user", &text)),
            "assistant" => {
                calls = message["tool_calls"].items();
                if !text.is_empty() {
                    let said = if is_constrained { object! { "answer": text }.stringify() } else { text };
                    turns.push(prompt("assistant", &said));
                }
            }
            "tool" => {
                let call = calls.iter().find(|call| call["id"] == message["tool_call_id"]).unwrap_or(&Json::Absent);
                let (name, arguments) = (&call["function"]["name"], call["function"]["arguments"].decoded());
                let written = object! { "tool": name, "input": Json::parse(&arguments).ok() };
                turns.push(prompt("assistant", &written.stringify()));
                turns.push(prompt("user", &["The result of ", name.tag(), ":\n", &text].concat()));
            }
            _ => {}
        }
    }
    turns
}

fn prompt(role: &str, content: &str) -> Json {
    object! { "role": role, "content": content }
}

fn text_of(message: &Json) -> String {
    let mut text = message["content"].decoded();
    for part in message["content"].items() {
        let words = if part["text"].is_present() { &part["text"].decoded() } else { LEFT_OUT };
        text.extend([if text.is_empty() { "" } else { "\n" }, words]);
    }
    text
}

/// Unless it `checks_input`, it has none of the tools' own keywords, of which a browser may refuse any.
fn constraint(tools: &[&Json], may_answer: bool, checks_input: bool) -> Json {
    let calls = tools.iter().enumerate().map(|(index, tool)| {
        let input = if checks_input {
            moved(&tool["parameters"], index)
        } else {
            object! { "type": "object" }
        };
        exactly(object! { "tool": object! { "type": "string", "enum": [&tool["name"]] }, "input": input })
    });
    let answer = may_answer.then(|| exactly(object! { "answer": object! { "type": "string" } }));
    object! { "anyOf": calls.chain(answer).collect::<Json>() }
}

/// A tool's schema, with its references leading to its place in the constraint.
fn moved(schema: &Json, index: usize) -> Json {
    repoint(&schema.without(&["$schema", "$id"]), &mut |pointer| {
        let path = pointer.strip_prefix('#').filter(|path| path.is_empty() || path.starts_with('/'))?;
        Some(format!("#/anyOf/{index}/properties/input{path}"))
    })
}

fn exactly(properties: Json) -> Json {
    let required: Json = properties.members().iter().map(|(name, _)| name.to_json()).collect();
    object! { "type": "object", "properties": properties, "required": required, "additionalProperties": false }
}
