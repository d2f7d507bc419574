//! Keeps keys out of errors. Servers quote them back, whole or in part.

use crate::json::Json;
use crate::wire::percent_encode;

use super::Call;

const MASK: &str = "[redacted]";

/// A shorter value is a placeholder such as `x`, and masking it would only garble the message.
const MIN_SECRET_BYTES: usize = 4;

/// A secret that is shorter is masked only where it stands as a word.
const DISTINCTIVE_BYTES: usize = 8;

#[derive(Clone, Default)]
pub struct Redactor {
    secrets: Vec<String>,
}

impl Redactor {
    /// Knows the call's credentials, and what looks like one among its headers and in `query`.
    pub fn new(call: &Call, query: &str) -> Redactor {
        let mut redactor = Redactor::default();
        for (_, value) in call.credentials.members() {
            redactor.add(&value.decoded());
        }
        for (name, value) in call.connection["headers"].members() {
            if names_a_secret(name.escaped()) {
                // The last word, since a scheme such as "Bearer" may come first.
                redactor.add(Json::decoded(value).split_whitespace().last().unwrap_or_default());
            }
        }
        for (name, value) in query.split('&').filter_map(|pair| pair.split_once('=')) {
            if names_a_secret(name) {
                redactor.add(value);
            }
        }
        redactor
    }

    fn add(&mut self, secret: &str) {
        let secret = secret.trim();
        if secret.len() >= MIN_SECRET_BYTES {
            // As it is, in a URL, and in JSON from a server that escapes slashes.
            self.secrets.extend([secret.to_owned(), percent_encode(secret), secret.replace('/', "\\/")]);
        }
    }

    pub fn redact(&self, text: &str) -> String {
        let distinctive = self.secrets.iter().filter(|secret| secret.len() >= DISTINCTIVE_BYTES);
        let text = distinctive.fold(text.to_owned(), |text, secret| text.replace(secret.as_str(), MASK));
        let ends_word = |c: char| !c.is_ascii_alphanumeric() && !"-_*".contains(c);
        let mut redacted = String::with_capacity(text.len());
        for piece in text.split_inclusive(ends_word) {
            let word = piece.trim_end_matches(ends_word);
            redacted.push_str(if self.gives_away(word) { MASK } else { word });
            redacted.push_str(piece.get(word.len()..).unwrap_or_default());
        }
        redacted
    }

    /// Whether a word is a secret, the start of one, or one with stars for its middle, as OpenAI quotes a key.
    fn gives_away(&self, word: &str) -> bool {
        let is_starred = word.contains("***") && word.contains(|c: char| c.is_ascii_alphanumeric());
        let is_part = |secret: &String| secret == word || word.len() >= DISTINCTIVE_BYTES && secret.starts_with(word);
        is_starred || self.secrets.iter().any(is_part)
    }
}

pub fn names_a_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["auth", "key", "token", "secret", "cookie", "password", "sig", "code"].iter().any(|part| name.contains(part))
}
