//! Citations. Bedrock names a location's kind by a wrapper key, where the public form has a `type`.

use crate::json::Json;
use crate::object;

/// The public form; absent for a citation that points nowhere.
pub fn read(citation: &Json) -> Json {
    let Some((kind, place)) = citation["location"].members().first() else { return Json::Absent };
    let kind = kind.escaped();
    object! {
        "location": object! { "type": kind.strip_suffix("Location").unwrap_or(kind) }.merged(place),
        "sourceContent": citation["sourceContent"].items().to_vec(),
        "source": citation["source"].text().unwrap_or_default(),
        "title": citation["title"].text().unwrap_or_default(),
    }
}

/// Bedrock's form of a citations block. It is sent as plain text if it cites anything but the `documents` before it.
pub fn write(block: &Json, documents: u64) -> Json {
    let mut citations = Vec::new();
    for citation in block["citations"].items() {
        let location = &citation["location"];
        if location["documentIndex"].count().is_none_or(|index| index >= documents) {
            let passages = block["content"].items().iter().map(|passage| passage["text"].decoded());
            return object! { "text": passages.collect::<String>() };
        }
        let location = object! {}.with(location["type"].tag(), &location.without(&["type"]));
        citations.push(citation.with("location", &location));
    }
    object! { "citationsContent": object! { "content": block["content"], "citations": citations } }
}
