//! Consoles and `curl` examples show the URL of one operation, and people paste that as the base URL.

/// How such a URL ends, and how much of that belongs to the base. A proxy may well be at `/api/messages`, so a plain
/// word counts only after a version.
const OPERATIONS: [(&str, &str); 5] = [
    ("/chat/completions", ""),
    ("/v1/completions", "/v1"),
    ("/v1/responses", "/v1"),
    ("/openai/responses", "/openai"),
    ("/v1/messages", "/v1"),
];

/// What comes before a model's id, and the operations that may follow it: Bedrock's, and Gemini's.
const MODEL_OPERATIONS: [(&str, &[&str]); 2] = [
    ("/model/", &["/converse", "/converse-stream", "/invoke", "/invoke-with-response-stream"]),
    ("/models/", &[":generateContent", ":streamGenerateContent"]),
];

/// A path without any protocol's operation at its end, and the model that the operation named, if it named one.
pub fn split_operation(path: &str) -> Option<(&str, Option<&str>)> {
    let path = path.trim_end_matches('/');
    if let Some((ending, kept)) = OPERATIONS.iter().find(|(ending, _)| path.ends_with(ending)) {
        return Some((path.get(..path.len() - ending.len() + kept.len())?, None));
    }
    MODEL_OPERATIONS.iter().find_map(|(before, operations)| {
        let (base, model) = operations.iter().find_map(|name| path.strip_suffix(name))?.rsplit_once(before)?;
        Some((base, Some(model)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_operation_is_taken_off() {
        for path in ["/v1/chat/completions/", "/v1/completions", "/v1/responses", "/v1/messages"] {
            assert_eq!(split_operation(path), Some(("/v1", None)));
        }
        assert_eq!(split_operation("/aws/model/a%3A0/converse"), Some(("/aws", Some("a%3A0"))));
        assert_eq!(split_operation("/v1beta/models/g:generateContent"), Some(("/v1beta", Some("g"))));
    }

    #[test]
    fn a_proxy_with_a_like_name_is_left_alone() {
        for path in ["/", "/v1", "/api/messages", "/api/responses", "/api/invoke", "/model/x"] {
            assert_eq!(split_operation(path), None);
        }
    }
}
