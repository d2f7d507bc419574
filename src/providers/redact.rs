//! Keeps keys out of errors. Servers quote them back, whole or in part.

use crate::json::Json;
use crate::wire::{percent_decode, percent_encode};

use super::call::bare_key;

const MASK: &str = "[redacted]";

/// A shorter value is a placeholder such as `x`, and masking it would only garble the message.
const MIN_SECRET_BYTES: usize = 4;

/// A secret that is shorter is masked only where it stands as a word.
const DISTINCTIVE_BYTES: usize = 8;

/// What follows these is a secret, even one that a wrapped provider has kept from us.
const LABELS: [&str; 3] = ["Bearer ", "bearer ", "x-amz-security-token:"];

/// How the name of an option that holds a credential ends, in lower case.
const CREDENTIAL_OPTIONS: [&str; 6] = ["authorization", "token", "apikey", "api_key", "secret", "password"];

#[derive(Clone, Default)]
pub struct Redactor {
    secrets: Vec<String>,
    /// Leaves what merely looks like a key.
    pub only_known: bool,
}

impl Redactor {
    /// Knows each member of `credentials`, and what looks like a credential among `headers`, in `url`, and at any
    /// depth of `options`.
    pub fn new(credentials: &Json, headers: &Json, url: &str, options: &Json) -> Redactor {
        let mut redactor = Redactor::default();
        for (_, value) in credentials.members() {
            redactor.add(bare_key(&value.decoded()));
        }
        redactor.add_headers(headers);
        redactor.add_options(options);
        let authority = url.split('/').nth(2).unwrap_or_default();
        if let Some((_, password)) = authority.rsplit_once('@').and_then(|(user, _)| user.split_once(':')) {
            redactor.add(password);
        }
        for (name, value) in url.split(['?', '&', '#']).skip(1).filter_map(|pair| pair.split_once('=')) {
            if names_a_secret(name) {
                redactor.add(value);
                redactor.add(&percent_decode(value));
            }
        }
        redactor
    }

    fn add_headers(&mut self, headers: &Json) {
        for (_, value) in headers.members().iter().filter(|(name, _)| names_a_secret(name.escaped())) {
            // A scheme such as "Basic" may come first, and a key that was pasted badly has breaks in it.
            let value = value.decoded();
            let value = bare_key(&value);
            let secret = value.split_once(' ').filter(|(scheme, _)| scheme.len() <= DISTINCTIVE_BYTES);
            secret.map_or(value, |(_, secret)| secret).split_whitespace().for_each(|word| self.add(word));
        }
    }

    /// A tool that the provider runs, such as a remote MCP server, has its credentials in the request's body.
    fn add_options(&mut self, options: &Json) {
        options.items().iter().for_each(|item| self.add_options(item));
        for (name, value) in options.members() {
            let name = name.escaped().to_ascii_lowercase();
            if name == "headers" {
                self.add_headers(value);
            } else if CREDENTIAL_OPTIONS.iter().any(|ending| name.ends_with(ending)) {
                self.add(bare_key(&value.decoded()));
            }
            self.add_options(value);
        }
    }

    fn add(&mut self, secret: &str) {
        let secret = secret.trim();
        if secret.len() >= MIN_SECRET_BYTES {
            // As it is, in a URL, and in JSON from a server that escapes slashes.
            self.secrets.extend([secret.to_owned(), percent_encode(secret), secret.replace('/', "\\/")]);
        }
    }

    pub fn redact(&self, text: &str) -> String {
        let distinctive = self.masked().filter(|secret| secret.len() >= DISTINCTIVE_BYTES);
        let text = distinctive.fold(text.to_owned(), |text, secret| text.replace(secret.as_str(), MASK));
        let labels = LABELS.iter().filter(|_| !self.only_known);
        let text = labels.fold(text, |text, label| mask_after(label, &text));
        let ends_word = |c: char| !c.is_ascii_alphanumeric() && !"-_*".contains(c);
        let mut redacted = String::with_capacity(text.len());
        for piece in text.split_inclusive(ends_word) {
            let word = piece.trim_end_matches(ends_word);
            redacted.push_str(if self.gives_away(word) { MASK } else { word });
            redacted.push_str(piece.get(word.len()..).unwrap_or_default());
        }
        redacted
    }

    /// In data, a secret that is a plain word, such as `test`, is far more often that word.
    fn masked(&self) -> impl Iterator<Item = &String> {
        let is_word =
            |secret: &str| secret.len() < 2 * DISTINCTIVE_BYTES && secret.bytes().all(|b| b.is_ascii_alphabetic());
        self.secrets.iter().filter(move |secret| !(self.only_known && is_word(secret)))
    }

    /// Whether a word is a secret, the start of one, or one with stars for its middle, as OpenAI quotes a key.
    fn gives_away(&self, word: &str) -> bool {
        if self.only_known {
            return self.masked().any(|secret| secret == word);
        }
        // Three stars at a word's edge are Markdown.
        let has_stars = word.contains("****") || word.trim_matches('*').contains("***");
        let is_starred = has_stars && word.contains(|c: char| c.is_ascii_alphanumeric());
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

#[cfg(test)]
mod tests {
    use super::*;

    fn redactor(secrets: &str) -> Redactor {
        let secrets = Json::parse(secrets).unwrap();
        Redactor::new(&secrets["credentials"], &secrets["headers"], secrets["url"].tag(), &secrets["options"])
    }

    #[test]
    fn a_secret_is_known_wherever_it_was_given() {
        for secrets in [
            r#"{"credentials":{"apiKey":" 'bearer dummy-secret' "}}"#,
            r#"{"headers":{"Authorization":"Bearer Bearer \"dummy-secret\""}}"#,
            r#"{"headers":{"authorization":"Basic dummy-secret"}}"#,
            r#"{"url":"https://a.test/mcp?v=1&token=dummy%2Dsecret#top"}"#,
            r#"{"url":"https://me:dummy-secret@a.test"}"#,
            r#"{"options":{"mcp_servers":[{"authorization_token":"dummy-secret"}]}}"#,
            r#"{"options":{"tools":[{"headers":{"X-Key":"dummy-secret"}}]}}"#,
        ] {
            assert_eq!(redactor(secrets).redact("Bearer? No dummy-secret."), "Bearer? No [redacted].", "{secrets}");
        }
    }

    #[test]
    fn what_is_no_secret_stays() {
        let redactor = redactor(r#"{"headers":{"accept":"text"},"options":{"prompt_cache_key":"plain"}}"#);
        let text = "Some ***very plain*** text, in ***Markdown***.";
        assert_eq!(redactor.redact(text), text);
        assert_eq!(redactor.redact("sk-ab***yz or ****wxyz"), "[redacted] or [redacted]");
    }
}
