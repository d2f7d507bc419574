//! Changes a sample and keeps its JSON well formed. Changing bytes mostly tests the first check, for JSON at all.

use fastrand::Rng;
use serde_json::{Value, json};

/// Drops, repeats or moves a line, or changes one value in a line's JSON. `words` are the protocol's keys and tags.
pub fn mangle(sample: &[u8], words: &[&str], random: &mut Rng) -> Vec<u8> {
    let mut events = events_of(sample);
    if events.is_empty() {
        return Vec::new();
    }
    let [one, other] = [(); 2].map(|()| random.usize(..events.len()));
    match random.u8(..10) {
        0 => drop(events.remove(one)),
        1 => events.insert(one, events[other].clone()),
        2 => events.swap(one, other),
        _ => {
            let mut donor = json_in(&events[other]).map_or(Value::Null, |(_, value)| value);
            if let Some((place, mut value)) = json_in(&events[one]) {
                let donor = pick(&mut donor, random).take();
                change(pick(&mut value, random), donor, words, random);
                events[one].splice(place, value.to_string().into_bytes());
            }
        }
    }
    events.concat()
}

/// Each ends with a line that has JSON, and the line breaks after that.
fn events_of(sample: &[u8]) -> Vec<Vec<u8>> {
    let mut events: Vec<Vec<u8>> = Vec::new();
    for line in sample.split_inclusive(|byte| *byte == b'\n') {
        match events.last_mut() {
            Some(event) if line.trim_ascii().is_empty() || !event.contains(&b'{') => event.extend(line),
            _ => events.push(line.to_vec()),
        }
    }
    events
}

fn json_in(event: &[u8]) -> Option<(std::ops::Range<usize>, Value)> {
    let place = event.iter().position(|byte| *byte == b'{')?..event.iter().rposition(|byte| *byte == b'}')? + 1;
    Some((place.clone(), serde_json::from_slice(event.get(place)?).ok()?))
}

/// The value, or one at any depth inside it.
fn pick<'a>(value: &'a mut Value, random: &mut Rng) -> &'a mut Value {
    let size = value.as_array().map(Vec::len).or(value.as_object().map(|members| members.len())).unwrap_or(0);
    if size == 0 || random.u8(..5) == 0 {
        return value;
    }
    let at = random.usize(..size);
    match value {
        Value::Object(members) => pick(members.values_mut().nth(at).unwrap(), random),
        items => pick(&mut items[at], random),
    }
}

fn change(value: &mut Value, donor: Value, words: &[&str], random: &mut Rng) {
    let [key, word] = [(); 2].map(|()| words[random.usize(..words.len())]);
    let new = match random.u8(..12) {
        0..3 => donor,
        3..6 => json!(word),
        6 => json!([{ word: donor }]),
        7 => json!({ word: donor }),
        8 => json!(random.u8(..3)),
        9 => json!(random.bool()),
        _ => random
            .choice([json!(null), json!(""), json!(" "), json!({}), json!([]), json!(u64::MAX), json!(-0.5)])
            .unwrap(),
    };
    match value {
        Value::Object(members) if random.u8(..4) > 0 => drop(members.insert(key.to_owned(), new)),
        Value::Array(items) if random.bool() => items.push(new),
        _ => *value = new,
    }
}
