//! What holds for a reply, whatever its bytes.

use belay::conversation::ModelEvent;
use belay::json::Json;
use belay::object;
use serde::de::IgnoredAny;

use super::reading::{Answer, KEY, Model, Reading};
use super::{seeded_by, split};

/// Separates the bodies of a reply that the provider pauses. It is ASCII's record separator.
const NEXT_BODY: u8 = 0x1e;

/// Checks one input: a byte that picks the model's options, then a sample. Says whether it was a whole reply.
pub fn check_reply(protocol: &str, input: &[u8]) -> bool {
    let Some((&variant, sample)) = input.split_first() else { return false };
    let model = Model::new(protocol, variant, &[], &Json::Absent).ok().unwrap();
    // Bytes that are not ASCII ask for the sample to be sent as it is, with no framing added.
    let body_of = |sample: &[u8]| if variant.is_ascii() { model.body_of(sample) } else { sample.to_vec() };
    let bodies: Vec<_> = sample.split(|byte| *byte == NEXT_BODY).map(body_of).collect();

    let whole = model.read(&bodies.iter().map(|body| vec![&body[..]]).collect::<Vec<_>>());
    let mut random = seeded_by(input);
    let pieces: Vec<_> = bodies.iter().map(|body| split(body, &mut random)).collect();
    let transcript = whole.transcript();
    assert_eq!(model.read(&pieces).transcript(), transcript, "the split changed what was read");
    assert_parses(&transcript);

    let Reading { events, outcome } = whole;
    match &outcome {
        Ok(answer) => {
            assert_well_ordered(&events, &transcript);
            assert_can_go_on(protocol, variant, answer);
        }
        Err(failure) => {
            let shown = [Some(&failure.message), failure.details.body.as_ref(), failure.details.code.as_ref()];
            assert!(!shown.into_iter().flatten().any(|text| text.contains(KEY)), "the key is in an error");
        }
    }
    outcome.is_ok()
}

pub fn assert_is_json(json: &Json) {
    assert_parses(&json.stringify());
}

/// By another parser than ours.
fn assert_parses(text: &str) {
    if let Err(error) = serde_json::from_str::<IgnoredAny>(text) {
        panic!("{error}: {text}");
    }
}

/// A message starts and stops once, and no block mixes kinds: the assembler would keep one and lose the other.
fn assert_well_ordered(events: &[ModelEvent], transcript: &str) {
    let (mut starts, mut stops, mut open) = (0, 0, None);
    for event in events {
        let kind = match event {
            ModelEvent::Text(text) | ModelEvent::ToolInput(text) if text.is_empty() => continue,
            ModelEvent::Text(_) | ModelEvent::Citations { .. } => "text",
            ModelEvent::Reasoning(_) => "reasoning",
            ModelEvent::Image(_) => "image",
            ModelEvent::ToolInput(_) => {
                assert_eq!(open, Some("call"), "a tool's input is outside its call: {transcript}");
                "call"
            }
            ModelEvent::Draft(_) | ModelEvent::Metadata { .. } | ModelEvent::Redaction { .. } => continue,
            boundary => {
                starts += usize::from(matches!(boundary, ModelEvent::MessageStart));
                stops += usize::from(matches!(boundary, ModelEvent::MessageStop { .. }));
                open = matches!(boundary, ModelEvent::BlockStart(Some(_))).then_some("call");
                continue;
            }
        };
        assert_eq!((starts, stops), (1, 0), "content is outside the message: {transcript}");
        assert_eq!(*open.get_or_insert(kind), kind, "a block holds two kinds of content: {transcript}");
    }
    assert_eq!((starts, stops), (1, 1), "the message does not start and stop once: {transcript}");
}

/// A reply that was accepted must not make the conversation's next request impossible.
fn assert_can_go_on(protocol: &str, variant: u8, answer: &Answer) {
    let ids = answer.message["content"].items().iter().filter_map(|block| block["toolUse"]["toolUseId"].text());
    let result =
        |id| object! { "toolResult": object! { "toolUseId": id, "status": "success", "content": Json::from_iter([]) } };
    let content: Json = ids.map(result).chain([object! { "text": "Go on" }]).collect();
    let later = [answer.message.clone(), object! { "role": "user", "content": content }];
    match Model::new(protocol, variant, &later, &answer.model_state) {
        Ok(next) => assert_is_json(&next.request.body),
        Err(failure) => panic!("after {} and {}: {}", answer.message.stringify(), answer.stop_reason, failure.message),
    }
}
