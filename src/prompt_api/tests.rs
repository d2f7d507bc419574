use super::*;
use crate::json::Json;

/// The tool's name, the content and the finish reason, from a reply that comes one character at a time.
fn read(text: &str, ending: PromptEnding) -> [String; 3] {
    let (mut sent, mut said) = (None, [String::new(), String::new(), String::new()]);
    let steps = text.char_indices().map(|(at, _)| (text.split_at(at).0, None)).chain([(text, Some(ending))]);
    for (text, ending) in steps {
        let (chunk, now_sent) = Reply { text, is_constrained: true, call_id: "id", sent, ending }.read();
        sent = now_sent;
        let choice = chunk["choices"].first();
        let function = &choice["delta"]["tool_calls"].first()["function"];
        said[0] += &function["name"].decoded();
        said[1] += &choice["delta"]["content"].or(&function["arguments"]).decoded();
        said[2] += &choice["finish_reason"].decoded();
    }
    said
}

#[test]
fn an_answer_comes_out_of_its_string() {
    let text = r#" { "answer" : "a \"b\"\n\\ \u00e9 \ud83d\ude00 é}" } "#;
    assert_eq!(read(text, PromptEnding::Whole), ["", "a \"b\"\n\\ é 😀 é}", "stop"]);
    assert_eq!(read(r#"{"answer":""}"#, PromptEnding::Whole), ["", "", "stop"]);
}

#[test]
fn a_calls_input_is_passed_on_as_written() {
    let input = r#"{"b": {"c": "} }"} , "a": 1.50 }"#;
    assert_eq!(
        read(&format!("{{\"tool\": \"t\",\n\"input\": {input}\n}}\n"), PromptEnding::Whole),
        ["t", input, "stop"]
    );
    assert_eq!(read(r#"{"input":{"answer":"x"},"tool":"t"}"#, PromptEnding::Whole), ["t", r#"{"answer":"x"}"#, "stop"]);
    assert_eq!(read(r#"{"tool":"a\u005fb","input":{}}"#, PromptEnding::Whole), ["a_b", "{}", "stop"]);
}

#[test]
fn half_a_reply_is_never_a_whole_one() {
    assert_eq!(read(r#"{"answer":"Once up"#, PromptEnding::Truncated), ["", "Once up", "length"]);
    for text in [
        r#"{"answer":"Once up"#,
        r#"{"tool":"t","input":{}"#,
        r#"{"answer":1}"#,
        r#"{"answer":"x","tool":"t"}"#,
        "Hello",
        "",
    ] {
        assert_eq!(read(text, PromptEnding::Whole)[2], "malformed_reply", "{text}");
    }
}

#[test]
fn a_forced_tool_is_the_only_choice_and_keeps_its_references() {
    let request = r##"{"messages": [], "tool_choice": {"function": {"name": "b"}}, "tools": [
        {"function": {"name": "a", "parameters": {}}},
        {"function": {"name": "b", "parameters": {"$id": "b", "properties": {"next": {"$ref": "#"}}}}}]}"##;
    let plan = plan(&Json::parse(request).unwrap());
    let [only] = plan["constraint"]["anyOf"].items() else { panic!("{plan:?}") };
    let input = r##"{"properties":{"next":{"$ref":"#/anyOf/0/properties/input"}}}"##;
    assert_eq!(only["properties"]["input"].stringify(), input);
}
