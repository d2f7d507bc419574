//! URLs, by the platform's parser.

use crate::wire::Url;

use super::js::Fields;

/// Parses a base URL as users type it, or says what is wrong with it. One that is relative goes by the page's.
pub fn resolve_url(text: &str) -> Result<Url, &'static str> {
    let text = text.trim();
    let parsed = if is_relative(text) {
        let page = js_sys::global().field("location").string("href");
        web_sys::Url::new_with_base(text, &page.ok_or("is relative, but there is no page for it to be relative to")?)
    } else {
        web_sys::Url::new(text)
    };
    // "localhost:1234/v1" parses, with "localhost" as its scheme.
    let url = parsed.ok().filter(|url| matches!(url.protocol().as_str(), "http:" | "https:"));
    let url = url.ok_or("must be a URL that starts with https:// or http://, or a path that starts with /")?;
    if !url.username().is_empty() || !url.password().is_empty() {
        return Err("holds a user name or password, which fetch refuses; send them in a header");
    }
    Ok(Url {
        scheme: url.protocol().trim_end_matches(':').to_owned(),
        host: url.host(),
        path: url.pathname(),
        query: url.search().trim_start_matches('?').to_owned(),
    })
}

/// Anything else without a scheme is far more likely a host that has lost its `https://`.
pub fn is_relative(text: &str) -> bool {
    text.trim().trim_start_matches('.').starts_with('/')
}

/// The origin of this page or worker; `None` on a server, where neither CORS nor a CSP applies.
pub fn page_origin() -> Option<String> {
    js_sys::global().field("location").string("origin")
}
