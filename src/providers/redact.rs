//! Keeps keys out of errors. Servers quote them back, whole or in part.

use crate::wire::{percent_decode, percent_encode};

use super::Call;

const MASK: &str = "[redacted]";

/// A shorter value is a placeholder such as `x`, and masking it would only garble the message.
const MIN_SECRET_BYTES: usize = 4;

/// A secret that is shorter is masked only where it stands as a word.
const DISTINCTIVE_BYTES: usize = 8;

/// What follows these is a secret, even one that a wrapped provider has kept from us.
const LABELS: [&str; 2] = ["Bearer ", "x-amz-security-token:"];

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
                // A scheme such as "Bearer" may come first, and a key that was pasted badly has breaks in it.
                let value = value.decoded();
                let secret = value.trim().split_once(' ').filter(|(scheme, _)| scheme.len() <= DISTINCTIVE_BYTES);
                secret.map_or(&*value, |(_, secret)| secret).split_whitespace().for_each(|word| redactor.add(word));
            }
        }
        for (name, value) in query.split('&').filter_map(|pair| pair.split_once('=')) {
            if names_a_secret(name) {
                redactor.add(value);
                redactor.add(&percent_decode(value));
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
        let text = LABELS.iter().fold(text, |text, label| mask_after(label, &text));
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

fn mask_after(label: &str, text: &str) -> String {
    let is_in_secret = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=._~-\\\r\n".contains(byte);
    let mut pieces = text.split(label);
    let mut masked = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        // A last backslash escapes the quote after it.
        let run = piece.get(..piece.bytes().take_while(is_in_secret).count()).unwrap_or_default();
        let length = run.len() - run.bytes().rev().take_while(|byte| *byte == b'\\').count();
        // Prose such as "Bearer authentication" stays.
        let (mask, length) = if length > 2 * DISTINCTIVE_BYTES { (MASK, length) } else { ("", 0) };
        masked.extend([label, mask, piece.get(length..).unwrap_or_default()]);
    }
    masked
}

pub fn names_a_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["auth", "key", "token", "secret", "cookie", "password", "sig", "code"].iter().any(|part| name.contains(part))
}
