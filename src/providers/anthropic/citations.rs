//! Citations, in the public form.

use crate::json::Json;
use crate::object;

/// `None` for a kind of location that the public form lacks.
pub fn citation(given: &Json) -> Option<Json> {
    let span = |kind: &str, start: &str, end: &str| {
        object! {
            "type": kind,
            "documentIndex": given["document_index"].count().filter(|_| kind != "searchResult"),
            "searchResultIndex": given["search_result_index"].count(),
            "start": given[start],
            "end": given[end],
        }
    };
    let (location, source, title) = match given["type"].tag() {
        "char_location" => (span("documentChar", "start_char_index", "end_char_index"), "file_id", "document_title"),
        "page_location" => (span("documentPage", "start_page_number", "end_page_number"), "file_id", "document_title"),
        "content_block_location" => {
            (span("documentChunk", "start_block_index", "end_block_index"), "file_id", "document_title")
        }
        "search_result_location" => (span("searchResult", "start_block_index", "end_block_index"), "source", "title"),
        "web_search_result_location" => {
            (object! { "type": "web", "url": given["url"], "domain": domain(&given["url"].decoded()) }, "url", "title")
        }
        _ => return None,
    };
    let text = |key: &str| given[key].text().unwrap_or_default();
    Some(object! {
        "location": location,
        "source": text(source),
        "sourceContent": [object! { "text": text("cited_text") }],
        "title": text(title),
    })
}

fn domain(url: &str) -> Option<&str> {
    let authority = url.split_once("://")?.1.split(['/', '?', '#']).next()?;
    authority.rsplit('@').next()?.split(':').next()
}
