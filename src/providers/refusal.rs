//! An error that a provider reported, and the readings of it that providers share.
//!
//! A classifier goes by the structured code first, then by the status, and only last by the wording.

use crate::failure::{Class, Failure, overflow};
use crate::json::{Json, scaled_decimal};
use crate::wire::Headers;
use crate::wire::date::parse_http_date;

pub struct Refusal<'a> {
    /// `None` for an error inside a stream.
    pub status: Option<u16>,
    /// Those that the page is allowed to see.
    pub headers: &'a Headers,
    /// The body, out of the array that Google may wrap it in; absent if it is not JSON.
    pub body: Json,
    /// The provider's own words; empty if it gave none.
    pub message: String,
    lower_case: String,
}

impl<'a> Refusal<'a> {
    pub fn new(status: Option<u16>, headers: &'a Headers, text: &str) -> Refusal<'a> {
        let parsed = Json::parse(text).unwrap_or_default();
        let body = parsed.first().or(&parsed).clone();
        let message = message_in(&body).unwrap_or_else(|| describe(text));
        Refusal { status, headers, body, lower_case: message.to_ascii_lowercase(), message }
    }

    /// The object that has the error's code: the body's `error`, or the body itself.
    pub fn error(&self) -> &Json {
        if self.body["error"].is_object() { &self.body["error"] } else { &self.body }
    }

    /// Whether the message holds `wording`, which is in lower case.
    pub fn says(&self, wording: &str) -> bool {
        self.lower_case.contains(wording)
    }

    /// The class for an error whose code settles nothing. `status` may be one that the body gave.
    pub fn class_by_status(&self, status: Option<u16>) -> Class {
        match status {
            // Never an overflow: Bedrock's throttle says "Too many tokens".
            Some(429 | 529) => Class::Throttled,
            Some(401 | 403) => Class::Auth,
            Some(402) => Class::Quota,
            _ if overflow::is_said_in(&self.message) => Class::Overflow,
            Some(408 | 409 | 500..) => Class::Server,
            Some(_) => Class::Other,
            // The request was accepted, and then something broke.
            None => Class::Server,
        }
    }

    /// On either of Gemini's APIs. A daily limit has the message of a limit per minute, and even suggests a delay.
    pub fn is_out_of_google_quota(&self) -> bool {
        let mut violations = self.error()["details"].items().iter().flat_map(|detail| detail["violations"].items());
        violations.any(|violation| violation["quotaId"].tag().contains("PerDay"))
            || self.says("prepayment credits are depleted")
    }

    pub fn failure(&self, class: Class, code: &str) -> Failure {
        let delay = self.delay_in_message().filter(|_| class.is_retryable());
        Failure::new(class, &self.message).with_code(code).with_retry_after(delay)
    }

    /// The delay in a sentence such as "try again in 7m12.5s", which may be all that a page can see.
    fn delay_in_message(&self) -> Option<u64> {
        let leads = ["try again in ", "retry after ", "retry in ", "please wait "];
        leads.iter().find_map(|lead| duration_ms(self.lower_case.split_once(lead)?.1))
    }
}

/// Reads a leading duration such as `34.4s`, `7m12.5s`, `250ms` or `20 seconds`.
pub fn duration_ms(mut text: &str) -> Option<u64> {
    let mut total: Option<u64> = None;
    while text.starts_with(|first: char| first.is_ascii_digit()) {
        let (digits, rest) = text.split_at_checked(text.find(|c: char| !c.is_ascii_digit() && c != '.')?)?;
        let rest = rest.trim_start();
        let scale = match rest.as_bytes() {
            [b'm', b's', ..] | [b'm', b'i', b'l', ..] => 1,
            [b's', ..] => 1000,
            [b'm', ..] => 60_000,
            [b'h', ..] => 3_600_000,
            _ => break,
        };
        total = Some(total.unwrap_or(0).saturating_add(scaled_decimal(digits, scale)?));
        text = rest.trim_start_matches(|c: char| c.is_ascii_alphabetic());
    }
    total
}

/// The delay that a reply's headers ask for. One that is negative or unreadable is none.
pub fn delay_in_headers(headers: &Headers, now_ms: u64) -> Option<u64> {
    let number = |name: &str, scale: u64| scaled_decimal(headers.get(name)?.trim(), scale);
    let until_date = || {
        // The server's own clock is the one that its date is by.
        let now_ms = headers.get("date").and_then(parse_http_date).unwrap_or(now_ms);
        parse_http_date(headers.get("retry-after")?)?.checked_sub(now_ms)
    };
    number("retry-after-ms", 1)
        .or_else(|| number("retry-after", 1000))
        .or_else(until_date)
        .or_else(|| number("x-amz-retry-after", 1))
}

fn message_in(body: &Json) -> Option<String> {
    let error = &body["error"];
    let places = [&error["message"], &body["message"], &body["Message"], error, &body["detail"]];
    let message = places.into_iter().find_map(Json::filled)?.decode().into_owned();
    // OpenRouter's own message says only that the provider behind it failed.
    Some(match error["metadata"]["raw"].filled() {
        Some(reason) => format!("{message}: {}", reason.decode()),
        None => message,
    })
}

/// A body that is no JSON error, in a few words.
fn describe(text: &str) -> String {
    let brief =
        |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(300).collect::<String>();
    if !text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}').starts_with('<') {
        return brief(text);
    }
    match text.split_once("<title>").and_then(|(_, rest)| rest.split_once('<')) {
        Some((title, _)) => format!("an HTML page titled \"{}\"", brief(title)),
        None => "an HTML page".to_owned(),
    }
}
