//! Takes secrets out of text: what secret fields hold, card numbers, and codes that a text announces.

use super::fields::{announces_code, is_token};

const MASK: &str = "[secret]";

/// What the page's secret fields hold, without gaps.
pub struct Secrets(Vec<Vec<char>>);

impl Secrets {
    /// `values` has one on each line.
    pub fn new(values: &str) -> Secrets {
        let mut secrets = Vec::new();
        for value in values.split('\n') {
            let mut secret = letters_of(value);
            secret.retain(|letter| !is_gap(*letter));
            // A month, a CVC or a year would blot out prices and dates, and so show what it is.
            if secret.len() >= 4 && !matches!(*secret, ['2', '0', _, _]) {
                secrets.push(secret);
            }
        }
        Secrets(secrets)
    }

    pub fn mask(&self, text: &str) -> String {
        let letters = letters_of(text);
        let mut masked = String::new();
        // Secrets may overlap, so each place is tried, also inside one that was found.
        let mut hidden_until = 0;
        for (at, letter) in letters.iter().enumerate() {
            let (before, rest) = letters.split_at_checked(at).unwrap_or_default();
            let length = self.length_at(before, rest);
            if at >= hidden_until {
                if length > 0 { masked.push_str(MASK) } else { masked.push(*letter) }
            }
            hidden_until = hidden_until.max(at + length);
        }
        masked
    }

    /// A URL without its query, its fragment unless that is a route, and whatever in its path looks like a token.
    pub fn mask_address(&self, url: &str) -> String {
        let mut kept = String::new();
        // First, since a secret may hold a character at which the address is cut.
        for (index, part) in self.mask(url).split('#').take(2).enumerate() {
            if index > 0 {
                kept.push('#');
            }
            let is_path = index == 0 || part.starts_with('/') || part.starts_with("!/");
            let end = part.bytes().position(|byte| !is_path || b"?=&;".contains(&byte)).unwrap_or(part.len());
            for (index, segment) in part.get(..end).unwrap_or_default().split('/').enumerate() {
                if index > 0 {
                    kept.push('/');
                }
                kept.push_str(if is_token(segment) { MASK } else { segment });
            }
            if end < part.len() {
                kept.push_str(if is_path { "?…" } else { "…" });
            }
        }
        kept
    }

    /// The length of the secret that `rest` starts with, or zero.
    fn length_at(&self, before: &[char], rest: &[char]) -> usize {
        let mut longest = 0;
        for secret in &self.0 {
            let length = match_length(secret, rest);
            if secret.len() >= 8 || !is_in_word(before.last()) && !is_in_word(rest.get(length)) {
                longest = longest.max(length);
            }
        }
        if is_digit(rest.first()) && !is_digit(before.last()) {
            longest = longest.max(number_length(before, rest));
        }
        longest
    }
}

fn match_length(secret: &[char], text: &[char]) -> usize {
    let mut length = 0;
    for letter in secret {
        while length > 0 && text.get(length).is_some_and(|next| is_gap(*next)) {
            length += 1;
        }
        if !text.get(length).is_some_and(|next| next.eq_ignore_ascii_case(letter)) {
            return 0;
        }
        length += 1;
    }
    length
}

/// The length of the card number or the code that `text` starts with, or zero. Other numbers may follow it.
fn number_length(before: &[char], text: &[char]) -> usize {
    let mut digits = Vec::new();
    let (mut card, mut code, mut group, mut gap) = (0, 0, 0, 0);
    for (at, letter) in text.iter().enumerate() {
        if !letter.is_ascii_digit() {
            gap += 1;
            if !is_gap(*letter) || gap > 3 {
                break;
            }
            continue;
        }
        digits.push(*letter as u8 - b'0');
        (group, gap) = (group + 1, 0);
        if digits.len() > 19 {
            break;
        }
        if !is_digit(text.get(at + 1)) {
            if is_card(&digits) {
                card = at + 1;
            }
            if matches!(digits.len(), 3..=8) {
                code = at + 1;
            }
            // Only a card's last group is this short. Dates and lists of small numbers end here.
            if group < 3 {
                break;
            }
            group = 0;
        }
    }
    if card == 0 && code > 0 && is_announced(before) { code } else { card }
}

fn is_announced(before: &[char]) -> bool {
    let mut lead = String::new();
    for letter in before.iter().skip(before.len().saturating_sub(32)) {
        lead.push(*letter);
    }
    announces_code(&lead)
}

/// It starts as an issuer's numbers do, and passes Luhn's check.
fn is_card(digits: &[u8]) -> bool {
    let mut sum = 0;
    for (place, digit) in digits.iter().rev().enumerate() {
        sum += if place % 2 == 0 { *digit } else { digit * 2 % 10 + digit / 5 };
    }
    digits.len() >= 13 && matches!(digits, [3..=6, ..] | [2, 2..=7, ..] | [8, 1..=2, ..]) && sum.is_multiple_of(10)
}

fn letters_of(text: &str) -> Vec<char> {
    let mut letters = Vec::new();
    for letter in text.chars() {
        letters.push(letter);
    }
    letters
}

/// Soft hyphens, marks of direction, the glyphs of icon fonts, and the tags that can spell out hidden instructions.
pub fn is_unseen(letter: char) -> bool {
    matches!(letter, '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}'
        | '\u{e000}'..='\u{f8ff}' | '\u{feff}' | '\u{e0000}'..)
}

/// What people and pages put between the groups of a number.
fn is_gap(letter: char) -> bool {
    letter <= ' ' || letter.is_whitespace() || is_unseen(letter) || matches!(letter, '-' | '\u{200b}'..='\u{2015}')
}

fn is_digit(letter: Option<&char>) -> bool {
    letter.is_some_and(char::is_ascii_digit)
}

fn is_in_word(letter: Option<&char>) -> bool {
    letter.is_some_and(char::is_ascii_alphanumeric)
}
