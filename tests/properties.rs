//! Seeded properties of all five protocols' readers, from the bytes of a body to the assembled message.
#![cfg(not(target_arch = "wasm32"))]
#![allow(clippy::unwrap_used, clippy::indexing_slicing, clippy::panic, reason = "test code")]

#[path = "properties/mod.rs"]
mod streams;

use belay::failure::{Class, NetworkKind};
use belay::json::Json;
use fastrand::Rng;
use streams::invariants::check_reply;
use streams::mangle::mangle;
use streams::partial_json::check_scanner;
use streams::reading::{Model, Reading};
use streams::{frames, split};

/// One reply in each protocol: reasoning, text of two- and four-byte characters, and two calls. Then the words that
/// mark the event which proves it whole.
const SAMPLES: [(&str, &str, &str); 5] = [
    ("anthropic", include_str!("properties/samples/anthropic.txt"), "message_stop\"}"),
    ("bedrock", include_str!("properties/samples/bedrock.txt"), "messageStop"),
    ("google", include_str!("properties/samples/google.txt"), "finishReason"),
    ("openai-chat", include_str!("properties/samples/openai-chat.txt"), "\"finish_reason\":\"tool_calls\""),
    ("openai-responses", include_str!("properties/samples/openai-responses.txt"), "\"response.completed\""),
];

fn model(protocol: &str) -> Model {
    Model::new(protocol, 0, &[], &Json::Absent).ok().unwrap()
}

fn assert_is_the_sample(reading: &Reading, case: &str) {
    let Ok(answer) = &reading.outcome else { panic!("{case}: {}", reading.transcript()) };
    let [thought, words, calls @ ..] = answer.message["content"].items() else { panic!("{case}") };
    let calls = calls.iter().map(|call| call["toolUse"]["name"].decoded() + &call["toolUse"]["input"].stringify());
    assert_eq!(thought["reasoning"]["text"].decoded(), "Hm", "{case}");
    assert_eq!(words["text"].decoded(), "Tromsø 😀", "{case}");
    assert_eq!(calls.collect::<Vec<_>>(), [r#"weather{"city":"Oslo"}"#, "clock{}"], "{case}");
    assert_eq!(answer.stop_reason, "toolUse", "{case}");
}

#[test]
fn any_split_of_a_stream_gives_the_same_events() {
    let mut random = Rng::with_seed(1);
    for (protocol, sample, _) in SAMPLES {
        let model = model(protocol);
        let expected = model.read(&[vec![&model.body_of(sample.as_bytes())]]);
        assert_is_the_sample(&expected, protocol);
        let endings: &[&str] = if protocol == "bedrock" { &["\n"] } else { &["\n", "\r\n", "\r"] };
        for ending in endings {
            let body = model.body_of(sample.replace('\n', ending).as_bytes());
            for _ in 0..100 {
                let reading = model.read(&[split(&body, &mut random)]);
                assert_eq!(reading.transcript(), expected.transcript(), "{protocol}, {ending:?}");
            }
        }
    }
}

#[test]
fn a_cut_at_any_byte_before_the_proof_is_truncated_and_after_it_never_a_shorter_answer() {
    for (protocol, sample, proof) in SAMPLES {
        let model = model(protocol);
        let body = model.body_of(sample.as_bytes());
        let mark = sample.find(proof).unwrap();
        let proven_at = model.body_of(&sample.as_bytes()[..mark + sample.split_at(mark).1.find('\n').unwrap()]).len();
        for cut in 0..=body.len() {
            let (reading, case) = (model.read(&[vec![&body[..cut]]]), format!("{protocol} cut at {cut}"));
            match &reading.outcome {
                Err(failure) => assert_eq!(failure.class, Class::Network(NetworkKind::Truncated), "{case}"),
                Ok(_) if cut < proven_at => panic!("{case} passed for whole"),
                Ok(_) => assert_is_the_sample(&reading, &case),
            }
        }
    }
}

/// Overwrites, inserts or removes a few bytes.
fn damage(bytes: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    let start = random.usize(..bytes.len());
    let end = bytes.len().min(start + random.usize(..4));
    let noise: Vec<u8> = (0..random.usize(..4)).map(|_| random.u8(..)).collect();
    bytes.splice(start..end, noise);
    bytes
}

#[test]
fn arbitrary_bytes_never_panic_a_reader() {
    let mut random = Rng::with_seed(2);
    for (protocol, sample, _) in SAMPLES {
        for _ in 0..300 {
            let noise: Vec<u8> = (0..random.usize(..200)).map(|_| random.u8(..)).collect();
            assert!(!check_reply(protocol, &noise), "{protocol} took {noise:?} for a reply");
            check_reply(protocol, &[&[random.u8(..)], &damage(sample.as_bytes(), &mut random)[..]].concat());
        }
    }
}

#[test]
fn events_in_any_order_and_shape_give_an_error_or_a_reply_that_can_be_sent_back() {
    let mut random = Rng::with_seed(3);
    for (protocol, sample, _) in SAMPLES {
        let words: Vec<_> = sample.split('"').skip(1).step_by(2).collect();
        let mut accepted = 0;
        for _ in 0..400 {
            let changes = 0..random.usize(1..12);
            let mangled = changes.fold(sample.as_bytes().to_vec(), |sample, _| mangle(&sample, &words, &mut random));
            accepted += usize::from(check_reply(protocol, &[&[random.u8(..4)], &mangled[..]].concat()));
        }
        assert!((40..390).contains(&accepted), "{protocol} accepted {accepted}, so one outcome is hardly tested");
    }
}

#[test]
fn damaged_frames_are_read_or_refused_whatever_their_checksums() {
    let mut random = Rng::with_seed(4);
    let stream = frames::from_lines(b"event a {}\nexception b {}\nerror c");
    let read: usize = (0..2000).map(|_| frames::check_decoder(&damage(&stream, &mut random))).sum();
    assert!(read > 2000, "{read}");
}

#[test]
fn damaged_json_gives_the_same_changes_however_it_arrives() {
    let mut random = Rng::with_seed(5);
    let sample = r#"{"a":[1.5e3,true,{"b":null}], "c\n":"Tromsø 😀 \ud83d\ude00\"","d":{}}"#.as_bytes();
    assert_eq!(check_scanner(sample), 4);
    let closed: usize = (0..2000).map(|_| check_scanner(&damage(sample, &mut random))).sum();
    assert!(closed > 1000, "{closed}");
}

/// What the fuzz targets have found.
mod findings {
    use super::*;

    #[test]
    fn an_anthropic_block_ignores_the_members_of_other_kinds() {
        let [(protocol, sample, _), ..] = SAMPLES;
        let text = [r#""signature":"x""#, r#""data":"x""#];
        let call = [r#""data":"x""#, r#""text":"x""#, r#""thinking":"x""#];
        for (kind, members) in [(r#""type":"text""#, &text[..]), (r#""type":"tool_use""#, &call)] {
            for member in members {
                let changed = sample.replace(kind, &format!("{kind},{member}"));
                assert_ne!(changed, sample);
                assert_is_the_sample(&model(protocol).read(&[vec![changed.as_bytes()]]), member);
            }
        }
    }

    #[test]
    fn a_web_page_is_never_retried_however_its_leading_blanks_arrive() {
        let page = format!("\u{feff}{}<html>", " \n".repeat(20));
        for (protocol, ..) in SAMPLES {
            for size in [1, 12, page.len()] {
                let failure = model(protocol).read(&[page.as_bytes().chunks(size).collect()]).outcome.err().unwrap();
                assert_eq!(failure.class, Class::Other, "{protocol} in pieces of {size}: {}", failure.message);
            }
        }
    }
}
