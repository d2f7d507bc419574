use super::*;
use crate::failure::{Class, Failure};
use crate::wire::HttpRequest;

fn body(settings: Value, messages: Value) -> Value {
    value(&exchange(settings, messages).body())
}

/// What one user message becomes, and the warnings about it.
fn prompt(config: Value, content: Value) -> (Value, Vec<String>) {
    let exchange = exchange(json!({ "config": config }), json!([{ "role": "user", "content": content }]));
    (value(&exchange.body()["messages"].first()["content"]), exchange.call.take_warnings())
}

fn after_call(id: &str, result: Value) -> Value {
    json!([
        hello()[0],
        { "role": "assistant", "content": [{ "toolUse": { "toolUseId": id, "name": "a.b", "input": [1] } }] },
        { "role": "user", "content": [{ "toolResult": { "toolUseId": id, "status": "error", "content": result } }] },
    ])
}

fn document(name: &str, format: &str) -> Value {
    json!({ "document": { "name": name, "format": format, "source": { "bytes": "AAAA" } } })
}

fn prepared(settings: Value) -> Result<HttpRequest, Failure> {
    let exchange = exchange(settings, hello());
    exchange.prepare(&exchange.protocol.request(&exchange.call)?, Vec::new(), 0)
}

#[test]
fn the_model_id_is_one_segment_of_the_path() {
    let path = |config| prepared(json!({ "config": config })).map(|request| request.url.path);
    assert_eq!(path(json!({ "modelId": " arn:a/b?#\n" })).unwrap(), "/model/arn%3Aa%2Fb%3F%23/converse-stream");
    assert_eq!(path(json!({ "modelId": "m", "stream": false })).unwrap(), "/model/m/converse");
    assert!(path(json!({ "modelId": ".." })).is_err());
}

#[test]
fn a_key_is_a_bearer_token_and_a_key_pair_signs_for_the_service_bedrock() {
    let authorization = |credentials| {
        let request = prepared(json!({ "credentials": credentials, "connection": { "region": "eu-west-1" } })).unwrap();
        request.headers.get("authorization").map(str::to_owned)
    };
    assert_eq!(
        authorization(json!({ "apiKey": " key\n", "accessKeyId": "id", "secretAccessKey": "s" })).unwrap(),
        "Bearer key"
    );
    let signed = authorization(json!({ "accessKeyId": "id\n", "secretAccessKey": "s", "sessionToken": "" })).unwrap();
    assert!(
        signed.contains("=id/19700101/eu-west-1/bedrock/aws4_request, SignedHeaders=content-type;host;x-amz-date,")
    );
    assert_eq!(authorization(json!({})), None);
}

#[test]
fn only_an_endpoint_of_the_users_own_is_called_without_credentials() {
    let refusal = |base_url: &str, credentials: Value| {
        prepared(json!({ "connection": { "baseUrl": base_url }, "credentials": credentials }))
            .err()
            .map(|failure| failure.class)
    };
    for aws in
        ["https://bedrock-runtime.us-west-2.amazonaws.com", "https://bedrock-runtime-fips.us-east-1.amazonaws.com/"]
    {
        assert_eq!(refusal(aws, json!({ "apiKey": " " })), Some(Class::Auth));
        assert_eq!(refusal(aws, json!({ "apiKey": "key" })), None);
    }
    for own in ["/api/llm", "https://abc.execute-api.us-west-2.amazonaws.com/prod", "https://bedrock-runtime.corp.test"]
    {
        assert_eq!(refusal(own, json!({})), None);
        assert_eq!(refusal(own, json!({ "accessKeyId": "id" })), Some(Class::Auth));
    }
}

#[test]
fn options_go_to_their_places_and_additional_args_win() {
    let config = json!({
        "maxTokens": 9, "temperature": 0, "topP": 0.5, "stopSequences": ["x"],
        "guardrailConfig": { "guardrailIdentifier": "g", "guardrailVersion": "1", "streamProcessingMode": "async", "redaction": {} },
        "additionalRequestFields": { "top_k": 5 },
        "additionalResponseFieldPaths": ["/a"],
        "additionalArgs": { "additionalModelResponseFieldPaths": ["/b"], "requestMetadata": { "a": "b" } },
    });
    let expected = json!({
        "messages": [{ "role": "user", "content": [{ "text": "Hello" }] }],
        "inferenceConfig": { "maxTokens": 9, "temperature": 0, "stopSequences": ["x"] },
        "guardrailConfig": { "guardrailIdentifier": "g", "guardrailVersion": "1", "trace": "enabled", "streamProcessingMode": "async" },
        "additionalModelRequestFields": { "top_k": 5 },
        "additionalModelResponseFieldPaths": ["/b"],
        "requestMetadata": { "a": "b" },
    });
    assert_eq!(
        body(json!({ "config": config, "options": { "systemPrompt": " ", "toolSpecs": [] } }), hello()),
        expected
    );

    let unstreamed = json!({ "config": { "stream": false, "guardrailConfig": config["guardrailConfig"] } });
    assert_eq!(body(unstreamed, hello())["guardrailConfig"].get("streamProcessingMode"), None);
}

#[test]
fn a_forced_tool_turns_thinking_off() {
    let fields = |choice| {
        let config = json!({ "additionalRequestFields": { "thinking": { "type": "adaptive" }, "top_k": 5 } });
        let options = json!({ "toolSpecs": [{ "name": "t" }], "toolChoice": choice });
        body(json!({ "config": config, "options": options }), hello())["additionalModelRequestFields"].take()
    };
    assert_eq!(fields(json!({ "any": {} })), json!({ "top_k": 5 }));
    assert_eq!(fields(json!({ "tool": { "name": "t" } })), json!({ "top_k": 5 }));
    assert_eq!(fields(json!({ "auto": {} }))["thinking"], json!({ "type": "adaptive" }));
}

#[test]
fn what_the_newest_claude_refuses_is_left_out_aloud() {
    let sent = |model: &str| {
        let config = json!({ "modelId": model, "temperature": 1, "topP": 1, "maxTokens": 9 });
        let options = json!({ "toolSpecs": [{ "name": "t" }], "toolChoice": { "any": {} } });
        let history = json!([hello()[0], { "role": "assistant", "content": "It is " }]);
        let exchange = exchange(json!({ "config": config, "options": options }), history);
        let body = value(&exchange.body());
        let last = body["messages"].as_array().unwrap().last().unwrap();
        let warnings = exchange.call.take_warnings().len();
        json!([body["inferenceConfig"], body["toolConfig"]["toolChoice"], last["content"][0]["text"], warnings])
    };
    assert_eq!(sent("global.anthropic.claude-opus-5-5"), json!([{ "maxTokens": 9 }, { "auto": {} }, "Continue.", 2]));
    for older in ["us.anthropic.claude-sonnet-4-20250514-v1:0", "anthropic.claude-3-haiku-20240307-v1:0", NOVA] {
        assert_eq!(sent(older), json!([{ "maxTokens": 9, "temperature": 1, "topP": 1 }, { "any": {} }, "It is", 0]));
    }
}

#[test]
fn a_history_with_calls_gets_a_placeholder_tool_that_is_never_forced() {
    let sent = body(json!({ "options": { "toolChoice": { "any": {} } } }), after_call("1", json!([])));
    assert_eq!(sent["toolConfig"]["tools"][0]["toolSpec"]["name"], "noop");
    assert_eq!(sent["toolConfig"].get("toolChoice"), None);
}

#[test]
fn a_call_and_its_result_take_the_shapes_that_bedrock_insists_on() {
    let sent = body(json!({}), after_call("1", json!([{ "json": [1] }, { "json": { "a": 1 } }, { "text": " " }])));
    assert_eq!(
        sent["messages"][1]["content"][0]["toolUse"],
        json!({ "toolUseId": "1", "name": "a_b", "input": { "value": [1] } })
    );
    assert_eq!(
        sent["messages"][2]["content"][0]["toolResult"]["content"],
        json!([{ "text": "[1]" }, { "json": { "a": 1 } }])
    );
}

#[test]
fn a_tool_id_is_changed_only_where_the_model_would_refuse_it() {
    for (model, given, length) in [(CLAUDE, 64, 64), (CLAUDE, 65, 9), ("us.mistral.pixtral-large-2502-v1:0", 12, 9)] {
        let sent = body(json!({ "config": { "modelId": model } }), after_call(&"x".repeat(given), json!([])));
        let id = &sent["messages"][1]["content"][0]["toolUse"]["toolUseId"];
        assert_eq!(
            (id.as_str().unwrap().len(), id),
            (length, &sent["messages"][2]["content"][0]["toolResult"]["toolUseId"])
        );
    }
}

#[test]
fn a_results_status_goes_to_claude_unless_the_option_says_otherwise() {
    for (model, option, is_sent) in [
        (CLAUDE, json!("auto"), true),
        (NOVA, json!(null), false),
        (NOVA, json!(true), true),
        (CLAUDE, json!(false), false),
    ] {
        let sent = body(
            json!({ "config": { "modelId": model, "includeToolResultStatus": option } }),
            after_call("1", json!([])),
        );
        assert_eq!(sent["messages"][2]["content"][0]["toolResult"]["status"] == "error", is_sent, "{model} {option}");
    }
}

#[test]
fn reasoning_goes_back_only_to_the_model_that_wrote_it() {
    let mut by_hand = thoughtful_reply("d", "", "");
    by_hand["metadata"].take();
    let replies = [
        thoughtful_reply("a", "bedrock", CLAUDE),
        thoughtful_reply("b", "bedrock", NOVA),
        thoughtful_reply("c", "anthropic", CLAUDE),
        by_hand,
    ];
    assert_eq!(signatures(&exchange(json!({}), dialogue(&replies))), "ad");
    let first = &body(json!({}), dialogue(&replies))["messages"][1]["content"][0];
    assert_eq!(first, &json!({ "reasoningContent": { "reasoningText": { "text": "Hmm.\n", "signature": "a" } } }));
}

#[test]
fn unsigned_reasoning_is_kept_from_claude_and_redacted_reasoning_from_nobody() {
    let history = |reasoning| dialogue(&[json!({ "role": "assistant", "content": [{ "reasoning": reasoning }] })]);
    let sent = |model, reasoning| {
        body(json!({ "config": { "modelId": model } }), history(reasoning))["messages"][1]["content"].clone()
    };
    assert_eq!(sent(CLAUDE, json!({ "text": "r" })), Value::Null, "the message goes with it");
    assert_eq!(
        sent(NOVA, json!({ "text": "r" })),
        json!([{ "reasoningContent": { "reasoningText": { "text": "r" } } }])
    );
    for model in [CLAUDE, NOVA] {
        assert_eq!(
            sent(model, json!({ "redactedContent": "AAAA" })),
            json!([{ "reasoningContent": { "redactedContent": "AAAA" } }])
        );
    }
}

#[test]
fn documents_get_text_beside_them_and_names_and_formats_that_bedrock_takes() {
    let (sent, _) = prompt(json!({}), json!([document("a.json", "json"), document("a.json", "PDF")]));
    assert_eq!(sent[0], json!({ "text": "(attached)" }));
    let [first, second] = [1, 2].map(|index| &sent[index]["document"]);
    assert_eq!([&first["format"], &second["format"]], ["txt", "pdf"]);
    assert!(first["name"] != second["name"] && !first["name"].to_string().contains('.'), "{sent}");
}

#[test]
fn a_documents_text_is_sent_as_bytes() {
    for (text, bytes) in [("a", "YQ=="), ("ab", "YWI="), ("abc", "YWJj"), ("é\n\u{fffd}?", "w6kK77+9Pw==")] {
        let (sent, _) =
            prompt(json!({}), json!([{ "document": { "name": "n", "format": "txt", "source": { "text": text } } }]));
        assert_eq!(sent[1]["document"]["source"], json!({ "bytes": bytes }));
    }
}

#[test]
fn media_at_a_url_is_sent_only_from_s3_and_otherwise_left_out_aloud() {
    let video = |url: &str| json!([{ "video": { "format": "3gp", "source": { "url": url } } }]);
    let from_s3 = json!([{ "video": { "format": "three_gp", "source": { "s3Location": { "uri": "s3://b/v" } } } }]);
    assert_eq!(prompt(json!({}), video("s3://b/v")), (from_s3, vec![]));
    let (sent, warnings) = prompt(json!({}), video("https://a.test/v"));
    assert_eq!(
        sent,
        json!([{ "text": "[The video URL was left out here, because it cannot be sent to this model.]" }])
    );
    assert!(matches!(&warnings[..], [warning] if warning.starts_with("Bedrock cannot take video URL")));
}

#[test]
fn a_citation_goes_back_as_text_once_its_document_has_gone() {
    let location = json!({ "type": "documentChar", "documentIndex": 0, "start": 1 });
    let cited = json!({ "citations": [{ "location": location }], "content": [{ "text": "a" }, { "text": "b" }] });
    let sent = |first| {
        let history = json!([{ "role": "user", "content": [first] }, { "role": "assistant", "content": [{ "citations": cited }] }, hello()[0]]);
        body(json!({}), history)["messages"][1]["content"][0].take()
    };
    let location = json!({ "documentChar": { "documentIndex": 0, "start": 1 } });
    assert_eq!(sent(document("n", "pdf"))["citationsContent"]["citations"], json!([{ "location": location }]));
    assert_eq!(sent(json!({ "text": "Hello" })), json!({ "text": "ab" }));
}

#[test]
fn cache_points_go_to_claude_and_never_straight_after_a_document_that_is_not_a_pdf() {
    let place = |model: &str, strategy: &str, format: &str| {
        let config = json!({ "modelId": model, "cacheConfig": { "strategy": strategy, "ttl": "1h" } });
        let (sent, warnings) = prompt(config, json!([{ "text": "a" }, document("n", format)]));
        let point = json!({ "cachePoint": { "type": "default", "ttl": "1h" } });
        (sent.as_array().unwrap().iter().position(|block| *block == point), warnings.len())
    };
    assert_eq!(place(CLAUDE, "auto", "pdf"), (Some(2), 0));
    assert_eq!(place(CLAUDE, "auto", "txt"), (Some(1), 0));
    assert_eq!(place(NOVA, "auto", "pdf"), (None, 1));
    assert_eq!(place("arn:profile", "anthropic", "pdf"), (Some(2), 0));
}

fn guarded() -> Value {
    json!({ "guardrailConfig": { "guardLatestUserMessage": true } })
}

#[test]
fn the_guardrail_gets_the_users_own_last_words_and_not_a_result_or_a_repair() {
    let mut history = after_call("1", json!([{ "text": "r" }]));
    let orphan =
        json!({ "role": "user", "content": [{ "toolResult": { "toolUseId": "2", "content": [] } }, { "text": " " }] });
    history.as_array_mut().unwrap().splice(0..0, [hello()[0].clone(), json!({ "role": "assistant", "content": "Hi" })]);
    history.as_array_mut().unwrap().push(orphan);
    let sent = body(json!({ "config": guarded() }), history);
    assert_eq!(sent["messages"][2]["content"], json!([{ "guardContent": { "text": { "text": "Hello" } } }]));
    assert_eq!(sent.to_string().matches("guardContent").count(), 1);
}

#[test]
fn the_guardrail_gets_the_images_that_it_can_read_and_the_rest_are_warned_of() {
    let image = |format: &str, bytes: &str| json!({ "image": { "format": format, "source": { "bytes": bytes } } });
    let (jpeg, gif) = ("/9j/4AAQSkZJRgABAQ==", "R0lGODlhAQABAIAAAA==");
    let (sent, warnings) = prompt(guarded(), json!([image("png", jpeg), image("png", gif)]));
    assert_eq!(sent, json!([{ "guardContent": image("jpeg", jpeg) }, image("gif", gif)]));
    assert_eq!(warnings.len(), 1);
}

#[test]
fn a_token_count_is_asked_of_the_prompt_alone() {
    let exchange = exchange(
        json!({ "config": { "modelId": "m:0", "maxTokens": 5 }, "options": { "systemPrompt": "s" } }),
        hello(),
    );
    let (request, member) = exchange.protocol.count_request(&exchange.call).unwrap();
    assert_eq!((request.path.as_str(), member), ("/model/m%3A0/count-tokens", "inputTokens"));
    let converse =
        json!({ "messages": [{ "role": "user", "content": [{ "text": "Hello" }] }], "system": [{ "text": "s" }] });
    assert_eq!(value(&request.body), json!({ "input": { "converse": converse } }));
}
